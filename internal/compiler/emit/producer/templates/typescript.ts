/** A value of a json or jsonb column. There `null` is JSON's, and only `undefined` is SQL's NULL. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | { readonly [key: string]: Json | undefined };

/** What became of a message. */
export interface Receipt {
  /** That of the message or, for a duplicate, of its twin. It is zero if the twin finished before it could be looked up. */
  id: bigint;
  /** Whether the queue already held a message with the same unique key. */
  duplicate: boolean;
}

export interface ClientOptions {
  /** Whether to wake idle workers, which is the default. A transaction that has done so cannot be prepared. */
  notify?: boolean | undefined;
}

export interface EnqueueOptions {
  /** The messages are due after so many milliseconds. */
  delay?: number | undefined;
  /** They are due at this time. With `delay`, the later of the two applies. */
  at?: Date | string | undefined;
}

/** A call that qgen has refused. The database's own errors come as node-postgres gives them. */
export class QueueError extends Error {
  override name = "QueueError";
}

/** The queue has no message with that id, or no longer has. */
export class NoMessageError extends QueueError {
  override name = "NoMessageError";
}

/** A signal was for a run that has ended. */
export class EndedError extends QueueError {
  override name = "EndedError";
}

/** A message has finished with no result. */
export class UnsuccessfulError extends QueueError {
  override name = "UnsuccessfulError";
  readonly state: string;
  readonly lastError: string;

  constructor(id: bigint, state: string, lastError: string) {
    super(`message ${id} is ${state}${lastError && ": " + lastError}`);
    this.state = state;
    this.lastError = lastError;
  }
}

/** A message that is to be enqueued when a group has finished. The `completion` method of a queue's client makes one. */
export class Completion {
  readonly _queue: _Queue;
  readonly _params: object;
  readonly _metadata: _Options["metadata"];

  constructor(queue: _Queue, params: object, metadata?: _Options["metadata"]) {
    this._queue = queue;
    this._params = params;
    this._metadata = metadata;
  }
}

// The rest is how the clients work.

type _Texts = (string | null)[];
type _Arguments = Record<string, string | null>;
type _Statement = { text: string; parameters?: string[] };
type _Run = (statement: _Statement | undefined, args?: _Arguments) => Promise<_Texts[]>;
type _Options = EnqueueOptions & {
  priority?: number | undefined;
  group?: bigint | undefined;
  trace?: string | undefined;
  metadata?: Readonly<Record<string, string>> | undefined;
};

/** Converts values to and from PostgreSQL's text. It refuses one that would not arrive as it is, and never quotes it. */
interface _Codec {
  encode(value: unknown): string;
  decode(text: string): unknown;
  takesNull?: true;
}

interface _Field {
  column: string;
  member: string;
  codec: _Codec;
  optional?: true;
  zero?: string;
}

interface _Queue {
  name: string;
  options: string[];
  priorities?: number;
  expireAfter?: number;
  replaces?: true;
  shardNotice?: string;
  fields: _Field[];
  add: _Statement;
  draw?: _Statement;
  twins?: _Statement;
  ends?: _Statement;
  wake?: _Statement;
  signal?: _Statement;
  state?: _Statement;
}

function _require(holds: unknown, problem: string): asserts holds {
  if (!holds) throw new QueueError(problem);
}

/** Says in a refusal what it is about. */
function _about<_T>(subject: () => string, work: () => _T): _T {
  try {
    return work();
  } catch (error) {
    if (error instanceof QueueError) error.message = `${subject()}: ${error.message}`;
    throw error;
  }
}

function _storable(value: unknown): string {
  _require(typeof value === "string", "expected a string");
  _require(!value.includes("\0"), "the text has a NUL, which PostgreSQL cannot store; use a bytea column");
  _require(!/\p{Cs}/u.test(value), "the text has half of a surrogate pair, which UTF-8 cannot hold; cut text only between characters");
  return value;
}

function _match(value: unknown, pattern: RegExp, example: string): (string | undefined)[] {
  const parts = typeof value === "string" && pattern.exec(value);
  _require(parts, `expected a string such as "${example}"`);
  return parts;
}

/** Refuses a day or a time that Date would carry over into the next. */
function _instant(day = "", clock = "00:00:00", zone = "Z"): Date {
  const asUTC = new Date(`${day}T${clock}Z`);
  _require(!isNaN(asUTC.getTime()) && asUTC.toISOString().startsWith(`${day}T${clock}`), "there is no such day or time");
  return new Date(`${day}T${clock}${zone}`);
}

function _json(value: unknown, binary: boolean, depth = 0): string {
  _require(depth < 1000, "the value contains itself, or is nested too deeply");
  if (typeof value === "string") return JSON.stringify(binary ? _storable(value) : value);
  if (typeof value === "number") _require(isFinite(value), "JSON has no NaN or Infinity");
  if (value === null || ["number", "bigint", "boolean"].includes(typeof value)) return String(value);
  if (Array.isArray(value)) return `[${Array.from(value, (item) => _json(item, binary, depth + 1)).join()}]`;
  const plain = typeof value === "object" && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
  _require(plain, "the value holds something that is not JSON, such as a Date, a Map or undefined in a list; convert it first");
  const given = Object.entries(value as object).filter(([, item]) => item !== undefined);
  return `{${given.map(([key, item]) => `${_json(key, binary)}:${_json(item, binary, depth + 1)}`).join()}}`;
}

const _asIs = (text: string) => text;

const _codecs = {
  integer: (bits: number): _Codec => ({
    decode: Number,
    encode(value) {
      _require(typeof value === "number" && Number.isInteger(value), "expected a whole number");
      _require(value >= -(2 ** (bits - 1)) && value < 2 ** (bits - 1), `the number does not fit in ${bits} bits`);
      return String(value);
    },
  }),
  bigint: (): _Codec => ({
    decode: BigInt,
    encode(value) {
      _require(typeof value === "bigint", "expected a bigint, such as 7n");
      _require(BigInt.asIntN(64, value) === value, "the number does not fit in 64 bits");
      return String(value);
    },
  }),
  real: (single: boolean): _Codec => ({
    decode: Number,
    encode(value) {
      _require(typeof value === "number", "expected a number");
      const stored = single ? Math.fround(value) : value;
      _require(isFinite(stored) === isFinite(value) && (stored === 0) === (value === 0), "the number is out of the range of real");
      return Object.is(value, -0) ? "-0" : String(value);
    },
  }),
  numeric: (precision: number, scale: number): _Codec => ({
    decode: _asIs,
    encode(value) {
      if (value === "NaN" || (precision === 0 && (value === "Infinity" || value === "-Infinity"))) return value;
      const [text = "", whole = "", fraction = ""] = _match(value, /^[+-]?(?=\.?\d)(\d*)(?:\.(\d*))?$/, "-12.50");
      _require(whole.length <= 131072 && fraction.length <= 16383, "the number has more digits than numeric holds");
      const digits = whole + fraction;
      const first = digits.search(/[1-9]/);
      if (precision > 0 && first >= 0) {
        const last = digits.search(/[1-9]0*$/);
        _require(whole.length - first <= precision - scale, `the number is too large for numeric(${precision}, ${scale})`);
        _require(last - whole.length < scale, `numeric(${precision}, ${scale}) would round the number; round it first`);
      }
      return text;
    },
  }),
  text: (limit: number): _Codec => ({
    decode: _asIs,
    encode(value) {
      const text = _storable(value);
      _require(limit === 0 || text.length <= limit || (text.length <= 2 * limit && [...text].length <= limit), `the text has more than the column's ${limit} characters`);
      return text;
    },
  }),
  char: (limit: number): _Codec => ({
    decode: _asIs,
    encode(value) {
      const text = _codecs.text(limit).encode(value);
      _require(!text.endsWith(" "), "char does not keep a trailing space; trim the text, or use a varchar column");
      return text;
    },
  }),
  label: (...labels: string[]): _Codec => ({
    decode(text) {
      _require(labels.includes(text), "it has a label that is newer than this code; run `qgen generate`");
      return text;
    },
    encode(value) {
      _require(typeof value === "string" && labels.includes(value), `expected one of ${JSON.stringify(labels)}`);
      return value;
    },
  }),
  boolean: (): _Codec => ({
    decode: (text) => text.startsWith("t"),
    encode(value) {
      _require(typeof value === "boolean", "expected a boolean");
      return String(value);
    },
  }),
  bytea: (): _Codec => ({
    decode: (text) => Buffer.from(text.slice(2), "hex"),
    encode(value) {
      _require(value instanceof Uint8Array, "expected a Uint8Array or a Buffer");
      _require(2 * value.length <= _limits.message, `a message holds at most ${_limits.message / 2} bytes of bytea; store them elsewhere and send their key`);
      return "\\x" + Buffer.from(value.buffer, value.byteOffset, value.length).toString("hex");
    },
  }),
  uuid: (): _Codec => ({
    decode: _asIs,
    encode: (value) => `${_match(value, /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i, "123e4567-e89b-12d3-a456-426614174000")[0]}`,
  }),
  date: (): _Codec => ({
    decode: _asIs,
    encode: (value) => _instant(_match(value, /^(?!0000)\d{4}-\d\d-\d\d$/, "2030-12-31")[0]).toISOString().slice(0, 10),
  }),
  time: (): _Codec => ({
    decode: _asIs,
    encode(value) {
      if (value === "24:00:00") return value;
      const [, minute, second = ":00", fraction = ""] = _match(value, /^((?:[01]\d|2[0-3]):[0-5]\d)(?:(:[0-5]\d)(\.\d+)?)?$/, "18:30:00.5");
      return minute + second + fraction.slice(0, 7);
    },
  }),
  // A timestamp with no zone holds UTC.
  moment: (zoned: boolean): _Codec => ({
    decode: (text) => text.replace(" ", "T").replace("+00", "") + "Z",
    encode(value) {
      if (value instanceof Date) _require(value.getUTCFullYear() >= 1 && value.getUTCFullYear() <= 9999, "expected a valid Date in the years 1 to 9999");
      const text = value instanceof Date ? value.toISOString() : value;
      const pattern = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?:(:\d\d)(\.\d+)?)?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)?$/;
      const [, day, minute, second = ":00", fraction = "", zone] = _match(text, pattern, "2030-12-31T18:30:00.000001+01:00");
      _require(zone || !zoned, "the time has no zone; end it with Z or an offset");
      const inUTC = _instant(day, minute + second, zone).toISOString();
      _require(/^(?!0000)\d/.test(inUTC), "expected a time in the years 1 to 9999");
      return `${inUTC.slice(0, 10)} ${inUTC.slice(11, 19)}${fraction.slice(0, 7)}${zoned ? "+00" : ""}`;
    },
  }),
  interval: (): _Codec => ({
    decode(text) {
      const [, days = 0, sign, hours = 0, minutes = 0, seconds = 0] = _match(text, /^(?:(-?\d+) days? ?)?(?:([+-]?)(\d+):(\d\d):([\d.]+))?$/, "2 days 01:30:00");
      const clock = (Number(hours) * 60 + Number(minutes)) * 60e6 + Math.round(Number(seconds) * 1e6);
      return (Number(days) * 86400e6 + (sign === "-" ? -clock : clock)) / 1000;
    },
    encode(value) {
      _require(typeof value === "number" && Number.isSafeInteger(Math.round(value * 1000)), "expected a number of milliseconds, of less than 285 years");
      const micros = BigInt(Math.round(Math.abs(value) * 1000));
      const part = (unit: bigint, of: bigint, digits: number) => String((micros / unit) % of).padStart(digits, "0");
      return `${value < 0 ? "-" : ""}${part(3600_000_000n, 10_000_000n, 2)}:${part(60_000_000n, 60n, 2)}:${part(1_000_000n, 60n, 2)}.${part(1n, 1_000_000n, 6)}`;
    },
  }),
  document: (binary: boolean): _Codec => ({ takesNull: true, decode: (text) => JSON.parse(text), encode: (value) => _json(value, binary) }),
  address: (masked: boolean, network: boolean): _Codec => ({
    decode: (text) => (masked ? text : text.replace(/\/\d+$/, "")),
    encode(value) {
      const [text = "", address = "", mask] = _match(value, masked ? /^([\da-f:.]+)\/(0|[1-9]\d*)$/i : /^([\da-f:.]+)$/i, masked ? "10.0.0.0/8" : "10.0.0.1");
      const bits = isIP(address) === 4 ? 32 : 128;
      _require(isIP(address) && Number(mask ?? 0) <= bits, "that is no IP address");
      _require(!network || _addressBits(address) % (1n << BigInt(bits - Number(mask))) === 0n, "the network has bits set beyond its mask");
      return text;
    },
  }),
  array: (element: _Codec): _Codec => ({
    decode: (text) =>
      Array.from(text.matchAll(/"([^"\\]*(?:\\.[^"\\]*)*)"|[^{},]+/gs), ([bare, quoted]) => {
        _require(bare !== "NULL", "it has an element that is NULL");
        return element.decode(quoted?.replace(/\\(.)/gs, "$1") ?? bare);
      }),
    encode(value) {
      _require(Array.isArray(value), "expected an array");
      const quoted = Array.from(value, (item, i) => `"${_about(() => `element ${i}`, () => element.encode(item)).replace(/["\\]/g, "\\$&")}"`);
      return `{${quoted.join()}}`;
    },
  }),
};

/** The number that a valid IP address stands for. */
function _addressBits(address: string): bigint {
  const hex = (groups: string) =>
    groups.split(":").map((group) => (group.includes(".") ? Buffer.from(group.split(".").map(Number)).toString("hex") : group && group.padStart(4, "0"))).join("");
  const [head = "", tail] = address.split("::").map(hex);
  return BigInt("0x" + (tail === undefined ? head : head.padEnd(32 - tail.length, "0") + tail));
}

/** The compiler lets an object that is no literal have members that it does not know. Their values must not be dropped. */
function _refuseUnknown(given: object, known: string[], kind: string): void {
  for (const [name, value] of Object.entries(given)) {
    if (value !== undefined && !known.includes(name)) throw new QueueError(`there is no ${kind} ${JSON.stringify(name)}; there are ${JSON.stringify(known)}`);
  }
}

function _encoder(fields: _Field[]): (params: object) => { texts: _Texts; bytes: number } {
  const members = fields.map((field) => field.member);
  return (params) => {
    _refuseUnknown(params, members, "field");
    let bytes = 0;
    const texts = fields.map(({ member, codec, optional }) => {
      const value = (params as Record<string, unknown>)[member];
      if (optional && (value === undefined || (value === null && !codec.takesNull))) return null;
      const text = _about(() => member, () => (_require(value !== undefined, "it needs a value"), codec.encode(value)));
      bytes += Buffer.byteLength(text);
      return text;
    });
    if (bytes > _limits.message) throw new QueueError(`the content takes ${bytes} bytes, and the limit is ${_limits.message}; store it elsewhere and send its key`);
    return { texts, bytes };
  };
}

/** The arguments that the messages of a call share. */
function _settings(queue: _Queue, options: _Options): _Arguments {
  _refuseUnknown(options, queue.options, "option");
  const { delay = 0, at, priority = 1, group, trace = "", metadata = {} } = options;
  const q_delay = _about(() => "delay", () => _codecs.interval().encode(delay < 0 ? 0 : delay));
  const q_not_before = at === undefined ? null : _about(() => "at", () => _codecs.moment(true).encode(at));
  const wait = Math.max(delay, q_not_before ? Date.parse(q_not_before.replace(" ", "T") + ":00") - Date.now() : 0);
  _require(wait < (queue.expireAfter ?? Infinity), `a message delayed that long would never run, as the queue's expire_after is ${queue.expireAfter} ms; shorten the delay or raise the option`);
  _require(Number.isInteger(priority) && priority >= 1 && priority <= (queue.priorities ?? 1), `there is no priority ${priority}, as the queue declares priorities = ${queue.priorities}`);
  _require(group === undefined || group > 0, `${group} is not a group; openGroup gives one`);
  const pairs = _about(() => "metadata", () => Object.entries(metadata).flat().map(_storable));
  _require(Buffer.byteLength(pairs.join("")) <= _limits.metadata, `the metadata is over the limit of ${_limits.metadata} bytes; put what is large in a column of the message`);
  return {
    q_delay,
    q_not_before,
    q_priority: String(priority),
    q_group: _about(() => "group", () => _codecs.bigint().encode(group ?? 0n)),
    q_trace: Buffer.byteLength(trace) <= 1000 && !trace.includes("\0") ? trace : "",
    q_metadata: pairs.length > 0 ? JSON.stringify(metadata) : "",
  };
}

/** When each notification was last sent. NOTIFY makes commits take turns, and a woken worker goes on polling for a while anyway. */
const _notified = new Map<string, number>();

/** The last call on each connection. Calls take turns there, or one could roll back another's messages. */
const _lastCalls = new WeakMap<ClientBase, Promise<unknown>>();

const _code = (error: unknown) => String((error as { code?: unknown } | null)?.code);

class _Sender {
  readonly #db: Pool | ClientBase;
  readonly #notify: boolean;
  readonly #queue: _Queue;

  constructor(db: Pool | ClientBase, options: ClientOptions, queue: _Queue) {
    this.#db = db;
    this.#notify = options.notify ?? true;
    this.#queue = queue;
  }

  async one(params: object, options: _Options): Promise<Receipt> {
    return (await this.many([params], options))[0] as Receipt;
  }

  many(many: readonly object[], options: _Options): Promise<Receipt[]> {
    return this.#call("enqueue", async () => {
      const settings = _settings(this.#queue, options);
      const encode = _encoder(this.#queue.fields);
      // One statement takes up to 5,000 messages, and ends once it has 4 MiB.
      const chunks: _Texts[][] = [];
      let chunk: _Texts[] = [];
      let bytes = Infinity;
      for (const [i, params] of many.entries()) {
        const message = many.length === 1 ? encode(params) : _about(() => `message ${i}`, () => encode(params));
        if (chunk.length === 5000 || bytes >= 4 << 20) {
          chunks.push((chunk = []));
          bytes = 0;
        }
        chunk.push(message.texts);
        bytes += message.bytes;
      }
      const sendAll = async (run: _Run) => {
        const receipts: Receipt[][] = [];
        for (const messages of chunks) receipts.push(await this.#send(run, this.#queue, messages, settings, messages === chunk));
        return receipts.flat();
      };
      return chunks.length > 1 ? this.#atomically(sendAll) : this.#plainly(sendAll);
    });
  }

  async #send(run: _Run, queue: _Queue, messages: _Texts[], settings: _Arguments, wake: boolean): Promise<Receipt[]> {
    const receipts = messages.map(() => ({ id: 0n, duplicate: true }));
    let open = [...messages.keys()];
    const args = () => ({
      ...settings,
      ...Object.fromEntries(queue.fields.map((_, column) => [column, JSON.stringify(open.map((i) => messages[i]?.[column]))])),
      q_count: String(open.length),
    });
    // The rows have a place among the open messages, and an id.
    const place = (rows: _Texts[], duplicate: boolean) => {
      for (const [n, id] of rows) receipts[Number(open[Number(n)])] = { id: BigInt(id ?? 0), duplicate };
      open = open.filter((i) => receipts[i]?.id === 0n);
    };
    // A twin can finish before it is looked up. Only a lone message that has replaced nothing is then tried again.
    for (let round = 0; round < (messages.length > 1 || queue.replaces ? 1 : 5) && open.length > 0; round++) {
      place(await this.#add(run, queue, args(), wake), false);
      if (open.length > 0) {
        _require(queue.twins, "the table did not take every message; remove the trigger or rule that drops them");
        place(await run(queue.twins, args()), true);
      }
    }
    return receipts;
  }

  /** Returns the place and the id of each message that became a row. */
  async #add(run: _Run, queue: _Queue, args: _Arguments, wake: boolean): Promise<_Texts[]> {
    const drawn = queue.draw && (await run(queue.draw, args)).map(([id]) => id);
    const rows = await run(queue.add, { ...args, q_ids: `{${drawn ?? ""}}`, q_notify: String(wake && !queue.shardNotice && this.#due(queue.name)) });
    if (wake && queue.shardNotice && rows.length > 0) {
      const shard = rows[0]?.[1];
      await this.#wake(run, rows.every((row) => row[1] === shard) ? queue.shardNotice.replace("%s", `${shard}`) : queue.name);
    }
    if (drawn) {
      const places = new Map(drawn.map((id, n) => [id, String(n)]));
      return rows.map(([id = null]) => [places.get(id) ?? null, id]);
    }
    if (queue.twins) return rows;
    // Ids are drawn in the order of the input; RETURNING promises no order.
    return rows.map(([id]) => BigInt(id ?? 0)).sort((a, b) => (a < b ? -1 : 1)).map((id, n) => [String(n), String(id)]);
  }

  #due(notice: string): boolean {
    const now = performance.now();
    const due = this.#notify && now - (_notified.get(notice) ?? -Infinity) >= 25;
    if (due) _notified.set(notice, now);
    return due;
  }

  async #wake(run: _Run, notice: string): Promise<void> {
    if (this.#due(notice)) await run(_shared.notify, { channel: _channel, name: notice });
  }

  result(id: bigint, fields: _Field[], signal: AbortSignal | undefined): Promise<object> {
    return this.#call("await", async () => {
      _require("totalCount" in this.#db, "this needs a client that was made with a pool, as no worker sees a message before its transaction commits");
      const q_ids = `{${_codecs.bigint().encode(id)}}`;
      for (let pause = 10; ; pause = Math.min(2 * pause, 500)) {
        const [row] = await this.#atomically(async (run) => {
          await run(_shared.openRead, { timeout_ms: "0" });
          await run({ text: "SET LOCAL TimeZone = 'UTC'" });
          return run(this.#queue.ends, { q_ids });
        });
        if (!row) throw new NoMessageError(`there is no message ${id}`);
        const [, state, error, ...texts] = row;
        if (state === "done") {
          const decode = ({ member, codec, zero }: _Field, text = zero) => (text === undefined ? text : _about(() => member, () => codec.decode(text)));
          return Object.fromEntries(fields.map((field, i) => [field.member, decode(field, texts[i] ?? undefined)]));
        }
        if (state !== "queued") throw new UnsuccessfulError(id, state ?? "", error ?? "");
        await sleep(pause, undefined, signal && { signal });
      }
    });
  }

  signal(id: bigint, name: string, fields?: _Field[], value: object = {}): Promise<void> {
    return this.#call("signal", async () => {
      const texts = fields && _encoder(fields)(value).texts;
      const json = texts ? JSON.stringify(Object.fromEntries(fields.map((field, i) => [field.column, texts[i]]))) : "";
      // In ASCII, which a database of any encoding takes.
      const q_value = json.replace(/[^ -~]/g, (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0"));
      _require(q_value.length <= _limits.signal, `it takes more than the limit of ${_limits.signal} bytes as JSON; store it elsewhere, and send a reference to it`);
      const args = { q_run: _codecs.bigint().encode(id), q_name: name, q_value };
      return this.#atomically(async (run) => {
        if ((await run(this.#queue.wake, args)).length === 0) {
          const state = (await run(this.#queue.state, args))[0]?.[0];
          if (!state) throw new NoMessageError(`there is no run ${id}`);
          _require(state !== '"queued"', `run ${id} was enqueued or retried just now; send the signal again`);
          throw new EndedError(`run ${id} has ended, and is ${state}; it takes signals again only after a retry`);
        }
        _require((await run(this.#queue.signal, args)).length > 0, `run ${id} has ${_limits.unread} unread signals, which is the limit; send more once it has awaited some`);
        await this.#wake(run, this.#queue.name);
      });
    });
  }

  openGroup(): Promise<bigint> {
    return this.#call("open a group of", async () => {
      const rows = await this.#plainly((run) => run(_shared.openGroup, { namespace: _namespace, name: this.#queue.name }));
      return BigInt(rows[0]?.[0] ?? 0);
    });
  }

  sealGroup(group: bigint, then: Completion): Promise<void> {
    return this.#call("seal a group of", async () => {
      _require(then instanceof Completion, "the completion must come from one of this client's queues");
      const [id, queue] = [_codecs.bigint().encode(group), then._queue];
      const settings = _settings(queue, { metadata: then._metadata });
      const { texts } = _about(() => "its completion", () => _encoder(queue.fields)(then._params));
      const values = [...queue.fields.map((field, i) => [field.column, texts[i]]), ["q_metadata", settings["q_metadata"] || null]];
      const then_message = JSON.stringify(Object.fromEntries(values.filter(([, text]) => text !== null)));
      return this.#atomically(async (run) => {
        // A trial finds now what would otherwise fail unattended.
        await run({ text: "SAVEPOINT qgen_trial" });
        await this.#send(run, queue, [texts], settings, false);
        await run({ text: "ROLLBACK TO SAVEPOINT qgen_trial" });
        const sealed = await run(_shared.sealGroup, { namespace: _namespace, name: this.#queue.name, id, then_queue: queue.name, then_message });
        _require(sealed.length > 0, `group ${id} is sealed already, or is not one of this queue's`);
      });
    });
  }

  async #call<_T>(verb: string, work: () => Promise<_T>): Promise<_T> {
    try {
      return await work();
    } catch (caught) {
      const unfit = ["3F000", "42P01", "42703", "42704"].includes(_code(caught));
      const error = unfit ? new QueueError(`the database's schema does not fit this code; run \`qgen migrate\`, or deploy newer code: ${caught}`) : caught;
      if (error instanceof QueueError) error.message = `qgen: ${verb} ${this.#queue.name}: ${error.message}`;
      throw error;
    }
  }

  /** Every value comes back as text, whatever parsers the application has set. */
  static #runOn(db: Pool | ClientBase): _Run {
    return async (statement, args = {}) => {
      const values = statement?.parameters?.map((name) => args[name]) ?? [];
      return (await db.query<_Texts>({ text: statement?.text ?? "", values, rowMode: "array", types: { getTypeParser: () => _asIs } })).rows;
    };
  }

  #plainly<_T>(work: (run: _Run) => Promise<_T>): Promise<_T> {
    const db = this.#db;
    if ("totalCount" in db) return work(_Sender.#runOn(db));
    const call = (_lastCalls.get(db) ?? Promise.resolve()).then(() => work(_Sender.#runOn(db)));
    _lastCalls.set(db, call.catch(() => {}));
    return call;
  }

  /** Keeps all that work writes or none of it. Inside the caller's transaction it uses a savepoint. */
  async #atomically<_T>(work: (run: _Run) => Promise<_T>): Promise<_T> {
    const within = async (run: _Run, nested: boolean) => {
      if (!nested) await run({ text: "BEGIN ISOLATION LEVEL READ COMMITTED" });
      try {
        const result = await work(run);
        await run({ text: nested ? "RELEASE SAVEPOINT qgen" : "COMMIT" });
        return result;
      } catch (error) {
        await run({ text: nested ? "ROLLBACK TO SAVEPOINT qgen; RELEASE SAVEPOINT qgen" : "ROLLBACK" }).catch(() => {});
        throw error;
      }
    };
    if (!("totalCount" in this.#db)) {
      return this.#plainly(async (run) => {
        const outside = (error: unknown) => (_code(error) === "25P01" ? false : Promise.reject(error));
        return within(run, await run({ text: "SAVEPOINT qgen" }).then(() => true, outside));
      });
    }
    const connection = await this.#db.connect();
    let broken = false;
    const onError = () => (broken = true); // with no listener, a lost connection would end the process
    connection.on("error", onError);
    try {
      return await within(_Sender.#runOn(connection), false);
    } catch (error) {
      broken ||= !(error instanceof QueueError); // its transaction may still be open
      throw error;
    } finally {
      connection.release(broken);
      connection.off("error", onError);
    }
  }
}
