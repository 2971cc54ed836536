# The rest is how the clients work.

_T = TypeVar("_T")
_Texts = list[Union[str, None]]
_Arguments = dict[str, Union[str, None]]
_Rows = list[tuple[Any, ...]]
_Work = Generator[Union[tuple[str, _Arguments], float], _Rows, _T]
"""A call, which does no I/O itself. It yields a statement and gets its rows, or yields the seconds of a pause."""


@dataclass(frozen=True)
class _Codec:
    """Converts values to and from PostgreSQL's text. It refuses one that would not arrive as it is, and never quotes it."""

    encode: Callable[[Any], str]
    decode: Callable[[str], Any] = str
    hint: str = ""  # for a None that the column does not take


@dataclass(frozen=True)
class _Field:
    column: str
    member: str
    codec: _Codec
    optional: bool = False
    zero: str | None = None


@dataclass(frozen=True)
class _Queue:
    name: str
    params: type
    fields: list[_Field]
    add: str
    draw: str = ""
    twins: str = ""
    ends: str = ""
    wake: str = ""
    signal: str = ""
    state: str = ""
    priorities: int = 1
    expire_after: dt.timedelta = dt.timedelta.max
    replaces: bool = False
    shard_notice: str = ""


@dataclass(frozen=True)
class _Options:
    delay: dt.timedelta | None = None
    at: dt.datetime | None = None
    priority: int = 1
    group: int | None = None
    trace: str | None = None
    metadata: Mapping[str, str] | None = None


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise QueueError(problem)


def _blamed(error: QueueError, subject: str) -> QueueError:
    error.args = (f"{subject}: {error}",)
    return error


@contextmanager
def _about(subject: str) -> Generator[None, None, None]:
    """Says in a refusal what it is about."""
    try:
        yield
    except QueueError as error:
        raise _blamed(error, subject)


_SURROGATE = re.compile("[\ud800-\udfff]")


def _storable(value: Any) -> str:
    _require(isinstance(value, str), "expected a str")
    _require("\0" not in value, "the text has a NUL, which PostgreSQL cannot store; use a bytea column")
    _require(value.isascii() or not _SURROGATE.search(value), "the text has a surrogate, which UTF-8 cannot hold; decode it properly, or use a bytea column")
    return str.__str__(value)  # an enum's own method would give its name


def _plain_json(value: Any, binary: bool, depth: int = 0) -> Any:
    """Returns what json.dumps writes as it is."""
    _require(depth < 200, "the value contains itself, or is nested too deeply")
    if value is None or value is JSON_NULL:
        return None
    if isinstance(value, str):
        _storable(value if binary else value.replace("\0", ""))
        return value
    if isinstance(value, (int, float)):
        _require(value - value == 0, "JSON has no NaN or infinity")
        return value
    if isinstance(value, Mapping):
        _require(all(isinstance(key, str) for key in value), "the keys of a JSON object must be str")
        return {_plain_json(key, binary): _plain_json(item, binary, depth + 1) for key, item in value.items()}
    _require(isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray, memoryview)), "the value holds something that is not JSON, such as a datetime, a set or bytes; convert it first")
    return [_plain_json(item, binary, depth + 1) for item in value]


def _clock(text: str) -> dt.timedelta:
    """Reads a time of day, or an interval of days and less."""
    parts = re.fullmatch(r"(?:(-?\d+) days? ?)?(?:([+-]?)(\d+):(\d\d):([\d.]+))?", text)
    if not parts:
        raise QueueError("a timedelta cannot hold months or years")
    days, sign, hours, minutes, seconds = parts.groups("0")
    clock = dt.timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds))
    return dt.timedelta(days=int(days)) + (-clock if sign == "-" else clock)


class _codecs:
    @staticmethod
    def integer(bits: int) -> _Codec:
        bound, unfit = 1 << bits - 1, f"the number does not fit in {bits} bits"

        def encode(value: Any) -> str:
            _require(isinstance(value, int) and not isinstance(value, bool), "expected an int")
            _require(-bound <= value < bound, unfit)
            return int.__repr__(value)

        return _Codec(encode, int)

    @staticmethod
    def bigint() -> _Codec:
        return _codecs.integer(64)

    @staticmethod
    def real(single: bool) -> _Codec:
        def encode(value: Any) -> str:
            _require(isinstance(value, (int, float)) and not isinstance(value, bool), "expected a float")
            _require(isinstance(value, float) or abs(value) <= 1 << 53, "a float would round the int; convert it first")
            _require(not single or value - value != 0 or value == 0 or 2.0**-150 < abs(value) < 2.0**128 - 2.0**103, "the number is out of the range of real")
            return repr(float(value))

        return _Codec(encode, float)

    @staticmethod
    def numeric(precision: int, scale: int) -> _Codec:
        def encode(value: Any) -> str:
            _require(isinstance(value, Decimal), "expected a Decimal")
            if not value.is_finite():
                _require(value.is_nan() or precision == 0, "only a numeric with no precision holds infinity")
                return "NaN" if value.is_nan() else str(value)
            _, digits, exponent = value.as_tuple()
            _require(value.adjusted() < 131072 and exponent >= -16383, "the number has more digits than numeric holds")
            if precision and value:
                zeros = len(digits) - len(bytes(digits).rstrip(b"\0"))
                _require(value.adjusted() < precision - scale, f"the number is too large for numeric({precision}, {scale})")
                _require(exponent + zeros >= -scale, f"numeric({precision}, {scale}) would round the number; round it first")
            return format(value, "f")

        return _Codec(encode, Decimal)

    @staticmethod
    def text(limit: int) -> _Codec:
        def encode(value: Any) -> str:
            _require(len(text := _storable(value)) <= limit, f"the text has more than the column's {limit} characters")
            return text

        return _Codec(encode if limit else _storable)

    @staticmethod
    def char(limit: int) -> _Codec:
        def encode(value: Any) -> str:
            _require(not (text := _codecs.text(limit).encode(value)).endswith(" "), "char does not keep a trailing space; trim the text, or use a varchar column")
            return text

        return _Codec(encode)

    @staticmethod
    def label(*labels: str) -> _Codec:
        def known(problem: str) -> Callable[[Any], str]:
            def check(value: Any) -> str:
                _require(value in labels, problem)
                return labels[labels.index(value)]

            return check

        return _Codec(known(f"expected one of {list(labels)}"), known("it has a label that is newer than this code; run `qgen generate`"))

    @staticmethod
    def boolean() -> _Codec:
        def encode(value: Any) -> str:
            _require(isinstance(value, bool), "expected a bool")
            return "true" if value else "false"

        return _Codec(encode, lambda text: text.startswith("t"))

    @staticmethod
    def bytea() -> _Codec:
        def encode(value: Any) -> str:
            _require(isinstance(value, (bytes, bytearray, memoryview)), "expected bytes")
            _require(2 * len(value) <= _MESSAGE_BYTES, f"a message holds at most {_MESSAGE_BYTES // 2} bytes of bytea; store them elsewhere and send their key")
            return f"\\x{value.hex()}"

        return _Codec(encode, lambda text: bytes.fromhex(text[2:]))

    @staticmethod
    def uuid() -> _Codec:
        def encode(value: Any) -> str:
            _require(isinstance(value, UUID), "expected a UUID")
            return str(value)

        return _Codec(encode, UUID)

    @staticmethod
    def date() -> _Codec:
        def encode(value: Any) -> str:
            _require(isinstance(value, dt.date) and not isinstance(value, dt.datetime), "expected a date; of a datetime, pass .date()")
            return dt.date.isoformat(value)

        return _Codec(encode, dt.date.fromisoformat)

    @staticmethod
    def time() -> _Codec:
        def encode(value: Any) -> str:
            _require(isinstance(value, dt.time) and value.tzinfo is None, "expected a time with no zone, which the column could not keep")
            return dt.time.isoformat(value)

        return _Codec(encode, lambda text: (dt.datetime.min + _clock(text)).time())

    @staticmethod
    def moment(zoned: bool) -> _Codec:
        """A timestamp with no zone holds UTC."""

        def encode(value: Any) -> str:
            _require(isinstance(value, dt.datetime), "expected a datetime")
            _require(not zoned or value.utcoffset() is not None, "the datetime has no zone; give it a tzinfo")
            try:
                in_utc = value.replace(tzinfo=None) - (value.utcoffset() or dt.timedelta())
            except OverflowError:
                raise QueueError("expected a time in the years 1 to 9999") from None
            return dt.datetime.isoformat(in_utc, " ") + ("+00" if zoned else "")

        def decode(text: str) -> dt.datetime:
            return dt.datetime.fromisoformat(text[:10]).replace(tzinfo=dt.timezone.utc) + _clock(text[11:].removesuffix("+00"))

        return _Codec(encode, decode)

    @staticmethod
    def interval() -> _Codec:
        def encode(value: Any) -> str:
            _require(isinstance(value, dt.timedelta), "expected a timedelta")
            micros = abs(value) // dt.timedelta(microseconds=1)
            _require(micros * 1000 < 1 << 63, "a handler cannot read more than 292 years")
            seconds = micros // 1_000_000
            return f"{'-' if value.days < 0 else ''}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{micros % 1_000_000:06}"

        return _Codec(encode, _clock)

    @staticmethod
    def document(binary: bool) -> _Codec:
        def encode(value: Any) -> str:
            return json.dumps(_plain_json(value, binary), ensure_ascii=False, separators=(",", ":"))

        return _Codec(encode, lambda text: JSON_NULL if text == "null" else json.loads(text), "; for JSON's null, pass JSON_NULL")

    @staticmethod
    def address(masked: bool, network: bool) -> _Codec:
        kinds = (IPv4Network, IPv6Network) if network else (IPv4Interface, IPv6Interface) if masked else (IPv4Address, IPv6Address)

        def encode(value: Any) -> str:
            _require(isinstance(value, kinds) and masked == ("/" in str(value)), f"expected an {kinds[0].__name__} or an {kinds[1].__name__}")
            _require("%" not in str(value), "the column cannot store an address's zone")
            return str(value)

        return _Codec(encode, lambda text: ip_network(text) if network else ip_interface(text) if masked else ip_interface(text).ip)

    @staticmethod
    def array(element: _Codec) -> _Codec:
        def encode(value: Any) -> str:
            _require(isinstance(value, Sequence) and not isinstance(value, (str, bytes)), "expected a list")
            quoted: list[str] = []
            try:
                for item in value:
                    quoted.append('"' + element.encode(item).replace("\\", "\\\\").replace('"', '\\"') + '"')
            except QueueError as error:
                raise _blamed(error, f"element {len(quoted)}")
            return "{" + ",".join(quoted) + "}"

        def decode(text: str) -> list[Any]:
            items = re.findall(r'"([^"\\]*(?:\\.[^"\\]*)*)"|([^{},]+)', text, re.S)
            _require(("", "NULL") not in items, "it has an element that is NULL")
            return [element.decode(bare or re.sub(r"\\(.)", r"\1", quoted, flags=re.S)) for quoted, bare in items]

        return _Codec(encode, decode)
