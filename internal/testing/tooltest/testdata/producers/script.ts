import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { Client, EndedError, NoMessageError, QueueError, UnsuccessfulError, type EveryParams, type Sundry } from "./fixture.js";

// As many applications do. It would spoil ids.
pg.types.setTypeParser(20, () => "not parsed");
const pool = new pg.Pool({ connectionString: process.env["DATABASE_URL"] });
const client = new Client(pool);
const read = async (sql: string) => (await pool.query(`SELECT (${sql})::text AS text`)).rows[0].text;
const refused = (call: Promise<unknown>, words: RegExp) => assert.rejects(call, (error) => (assert.ok(error instanceof QueueError, String(error)), assert.match(error.message, words), true));
const hour = 3600_000;
const later = { delay: hour };

const awkward = ["", "NULL", 'a"b\\c', "{x,y}", " é😀\n\t ", "'; --", "%s $1", "\u2028"];
const key = "123e4567-e89b-12d3-a456-426614174000";
const odd = 'it\'s "odd", {no}\\ `${x}` %s """';
const every: EveryParams[] = [
  { seq: 0, small: null, doc: undefined },
  {
    seq: 1, small: -32768, smalls: [32767], medium: -(2 ** 31), mediums: [2 ** 31 - 1], big: -(2n ** 63n), bigs: [2n ** 63n - 1n, 2n ** 53n + 1n],
    single: 0.1, singles: [3.4028234663852886e38, -Infinity], double: 0.1 + 0.2, doubles: [NaN, -0, Number.MIN_VALUE, Number.MAX_VALUE],
    exact: "-123456789012345678901234567890.000000000000000000010", exacts: ["NaN", "Infinity", ".5"], price: "999999.9900",
    words: awkward[4], texts: awkward, short: "😀😀😀😀😀", shorts: ["ab "], code: "ab", codes: ["", "é"],
    flag: false, flags: [true, false], blob: new Uint8Array([7, 0, 92, 255]).subarray(1), blobs: [Buffer.alloc(0), Buffer.from('"')],
    key: key.toUpperCase(), keys: [key, "00000000-0000-0000-0000-000000000000"],
    day: "2028-02-29", days: ["0001-01-01"], clock: "23:59:59.9999999", clocks: ["00:00", "01:30:00"],
    wall: "2030-12-31T23:15:00.000001+05:45", walls: ["2030-12-31 17:30:00.000001", "9999-12-31T23:59:59.999999Z"],
    moment: "2030-12-31T18:30:00.000001+01:00", moments: ["0001-01-01T00:00Z", "9999-12-31T23:59:59.999999999Z", new Date("2030-12-31T17:30:00.123Z")],
    span: -(49 * hour + 0.001), spans: [0, 1.5, 200 * 365 * 24 * hour],
    doc: { b: "\0", a: [1.5, null, true], c: undefined }, docs: [null, '"\\'], tree: { é: "😀", id: 2n ** 53n + 1n }, trees: [null, []],
    host: "2001:db8::1", hosts: ["10.0.0.1"], subnet: "10.1.2.3/8", net: "2001:db8::/32", nets: ["10.0.0.0/8"], tone: odd, tones: ["NULL", "plain"],
  },
  { seq: 2, words: "", texts: [], blob: new Uint8Array(), doc: null, tree: null },
  { seq: 3, words: "NULL", tree: "null" },
];
await client.every.enqueueMany(every);
for (const params of every) await client.every.enqueue(params);

// Refusals, none of which ends the caller's transaction.
const tx = await pool.connect();
const inTx = new Client(tx);
await tx.query("BEGIN");
const cycle: unknown[] = [];
cycle.push(cycle);
for (const [params, words] of [
  [{ seq: undefined }, /^qgen: enqueue every: seq: it needs a value$/], [{ small: 32768 }, /16 bits/], [{ medium: 1.5 }, /whole/], [{ big: 7 }, /7n/], [{ big: 2n ** 63n }, /64 bits/],
  [{ single: 1e39 }, /range/], [{ single: 1e-50 }, /range/], [{ exact: "1e3" }, /-12.50/], [{ exact: 1.5 }, /string/], [{ price: "0.001" }, /would round/], [{ price: "1000000" }, /too large/],
  [{ price: "Infinity" }, /-12.50/], [{ words: "a\0" }, /NUL/], [{ words: "😀".slice(1) }, /surrogate/], [{ words: "é".repeat(9 << 20) }, /limit/], [{ short: "abcde " }, /5 characters/],
  [{ code: "a " }, /trailing space/], [{ texts: ["a", null] }, /element 1/], [{ key: "123e4567" }, /such as/], [{ day: "2030-02-29" }, /no such day/], [{ day: new Date() }, /such as/],
  [{ clock: "25:00" }, /such as/], [{ moment: "2030-12-31T18:30:00" }, /no zone/], [{ moment: new Date(NaN) }, /valid Date/], [{ wall: "2030-12-31T24:30" }, /no such/],
  [{ moment: "0001-01-01T00:00+01:00" }, /years/], [{ span: NaN }, /milliseconds/], [{ tree: "\0" }, /NUL/], [{ tree: { "\ud800": 1 } }, /surrogate/], [{ doc: [NaN] }, /NaN/],
  [{ doc: new Map() }, /not JSON/], [{ doc: { at: new Date() } }, /not JSON/], [{ doc: cycle }, /itself/], [{ host: "10.0.0.1/8" }, /such as/], [{ host: "10.1" }, /no IP/],
  [{ net: "10.0.0.1/8" }, /beyond its mask/], [{ net: "::ffff:1.2.3.4/120" }, /beyond its mask/], [{ tone: "Plain" }, /one of/], [{ wrods: "a" }, /no field "wrods"/],
] as const) {
  await refused(inTx.every.enqueue({ seq: 0, ...params } as never), words);
}
await refused(inTx.every.enqueueMany([{ seq: 0 }, { seq: 0.5 }]), /message 1: seq/);
await refused(inTx.plain.enqueue({ n: 1n }, { delay: 24 * hour }), /expire_after/);
await refused(inTx.plain.enqueue({ n: 1n }, { at: new Date(Date.now() + 25 * hour) }), /expire_after/);
await refused(inTx.plain.enqueue({ n: 1n }, { metadata: { a: "é".repeat(1000) } }), /2000 bytes/);
await refused(inTx.plain.enqueue({ n: 1n }, { group: 0n }), /not a group/);
await refused(inTx.echo.awaitResult(1n), /pool/);
await refused(inTx.echo.signalNudge(99n), /no run 99/);
// @ts-expect-error: the queue has three
await refused(inTx.plain.enqueue({ n: 1n }, { priority: 4 }), /no priority 4/);
// @ts-expect-error: the queue has none
await refused(inTx.once.enqueue({ n: 1n }, { priority: 1 }), /no option "priority"/);
// @ts-expect-error: a column that has been renamed
await refused(inTx.once.enqueue({ n: 1n, m: 1n }), /no field "m"/);
// @ts-expect-error: a number is no bigint
await refused(inTx.once.enqueue({ n: 1 }), /bigint/);

// All or none, in the caller's transaction and outside it.
const numbers = (count: number, from = 100) => Array.from({ length: count }, (_, i) => ({ n: BigInt(from + i) }));
await inTx.plain.enqueue({ n: 1n }, later);
const both = await Promise.allSettled([inTx.plain.enqueueMany([...numbers(6000), { n: 13n }], later), inTx.plain.enqueue({ n: 2n }, later)]);
assert.deepEqual(both.map((call) => call.status), ["rejected", "fulfilled"]);
assert.equal((await tx.query("SELECT string_agg(n::text, ' ' ORDER BY n) AS ns FROM queue.plain")).rows[0].ns, "1 2");
await inTx.plain.enqueueMany(numbers(6000), later);
await tx.query("ROLLBACK");
for (const outside of [client, inTx]) await assert.rejects(outside.plain.enqueueMany([...numbers(6000), { n: 13n }], later), { code: "23514" });
assert.equal(await read("SELECT count(*) FROM queue.plain"), "0");
const receipts = await inTx.plain.enqueueMany(numbers(11_000), later);
assert.equal(await read("SELECT string_agg(q_id::text, ',' ORDER BY n) FROM queue.plain"), receipts.map((r) => r.id).join());
assert.deepEqual(await client.plain.enqueueMany([]), []);

// Options.
const at = new Date(Date.now() + 2 * hour);
const { id } = await client.plain.enqueue({ n: 3n }, { ...later, at, priority: 3, trace: "00-ab-cd-01", metadata: { tenant: "é" } });
assert.equal(await read(`SELECT concat_ws(' ', note, q_priority, q_trace, q_metadata, q_due_at = '${at.toISOString()}') FROM queue.plain WHERE q_id = ${id}`), 'none 3 00-ab-cd-01 {"tenant": "é"} t');
assert.equal(await read("SELECT bool_and(q_due_at - q_enqueued_at BETWEEN '59 min' AND '61 min' AND q_trace IS NULL AND q_metadata IS NULL) FROM queue.plain WHERE n >= 100"), "true");
assert.equal((await client.ping.enqueueMany([{}, {}])).length, 2);

// Twins and shards.
const first = await client.once.enqueue({ n: 1n });
const [twin, fresh, again] = await client.once.enqueueMany([{ n: 1n }, { n: 2n }, { n: 2n }]);
assert.deepEqual([first.duplicate, twin, fresh?.duplicate, again], [false, { id: first.id, duplicate: true }, false, { id: fresh?.id, duplicate: true }]);
const old = await client.latest.enqueue({ n: 1n, note: "old" });
assert.deepEqual(await client.latest.enqueue({ n: 1n, note: "new" }), { id: old.id, duplicate: true });
assert.equal(await read("SELECT note FROM queue.latest"), "new");
const spread = await client.wide.enqueueMany(numbers(200));
assert.equal(await read("SELECT count(DISTINCT q_shard) || ' ' || string_agg(q_id::text, ',' ORDER BY n) FROM queue.wide"), `4 ${spread.map((r) => r.id)}`);
const keyed = await client.wideOnce.enqueueMany([{ account: "b", n: 1n }, { account: "a", n: 1n }]);
assert.deepEqual(await client.wideOnce.enqueue({ account: "a", n: 1n }), { id: keyed[1]?.id, duplicate: true });
assert.equal(await read("SELECT string_agg(account, '' ORDER BY q_id) FROM queue.wide_once"), "ba");

// The wake-up.
await tx.query("LISTEN qgen_queue");
const heard = async (enqueue: () => Promise<unknown>, queue: string) => {
  await sleep(30); // since the last
  const notice = (async () => {
    for (;;) {
      const [{ payload }] = await once(tx, "notification");
      if (/^(latest|once|wide)/.test(payload)) return payload;
    }
  })();
  await enqueue();
  assert.match(await notice, new RegExp(queue));
};
await heard(() => new Client(pool, { notify: false }).latest.enqueue({ n: 5n, note: "" }).then(() => client.once.enqueue({ n: 5n })), "^once$");
await heard(() => client.wide.enqueue({ n: 5n }), "^wide \\d+\nshard$");
tx.release(true);

// Groups. Go checks the completion.
const group = await client.plain.openGroup();
await client.plain.enqueueMany(numbers(3), { group });
await assert.rejects(client.plain.sealGroup(group, client.done.completion({ n: 13n })), { code: "23514" });
await client.plain.sealGroup(group, client.done.completion({ n: 7n }, { tenant: "é" }));
await refused(client.plain.sealGroup(group, client.done.completion({ n: 8n })), /sealed already/);

// Signals and results.
const sundry: Sundry = {
  small: -1, big: 2n ** 63n - 1n, ratio: 0.1 + 0.2, exact: "1.10", words: awkward.join(), texts: awkward, code: "ab", flag: true, flags: [false, true], blob: Buffer.from([0, 255]), key,
  day: "2028-02-29", clock: "01:02:03.000004", wall: "2030-12-31T17:30:00.5Z", moment: "2030-12-31T17:30:00.000001Z", moments: ["1900-01-01T00:00:00Z"],
  span: -(49 * hour + 0.001), tree: { a: [null] }, host: "2001:db8::1", net: "10.0.0.0/8", tone: odd,
};
const run = await client.echo.enqueue({ n: 1n });
await assert.rejects(client.echo.awaitResult(run.id, AbortSignal.timeout(50)), { name: "AbortError" });
await refused(client.echo.signalSay(run.id, { ...sundry, words: "é".repeat(11_000) }), /limit/);
await client.echo.signalSay(run.id, sundry);
assert.deepEqual(await client.echo.awaitResult(run.id), sundry);
await assert.rejects(client.echo.signalNudge(run.id), EndedError);
const empty = await client.echo.enqueue({ n: 0n });
await client.echo.signalNudge(empty.id);
const zero = await client.echo.awaitResult(empty.id);
assert.deepEqual([zero.big, zero.texts, zero.moment, zero.exact, zero.tone, zero.tree], [0n, [], "0001-01-01T00:00:00Z", undefined, undefined, undefined]);
const failed = await client.echo.enqueue({ n: -1n });
await assert.rejects(client.echo.awaitResult(failed.id), (error) => error instanceof UnsuccessfulError && error.state === "dead" && error.lastError === "it is negative");
await assert.rejects(client.echo.awaitResult(99n), NoMessageError);

// Names that TypeScript has a use for.
const named = await client.import.enqueue({ from: 1n, int: 2, proto: "p", orderTotal: "3", x2fa: true, größe: 4, self: "s", kind: "x" });
assert.deepEqual(await client.import.awaitResult(named.id), { constructor_: 'sqlc.arg(q_delay) -- 100% `${x}` """; 1 2 p 3 true 4 s <nil>\n', none: "x" });
await pool.query("DROP TABLE queue.constructor");
await refused(client.constructor_.enqueue({}), /qgen migrate/);
await pool.end();
