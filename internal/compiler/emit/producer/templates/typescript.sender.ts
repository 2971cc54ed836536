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
