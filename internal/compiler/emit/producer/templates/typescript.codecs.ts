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
