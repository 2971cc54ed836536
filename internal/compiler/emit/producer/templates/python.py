class JsonNull(Enum):
    """The type of JSON_NULL."""

    JSON_NULL = None


JSON_NULL = JsonNull.JSON_NULL
"""JSON's null as the whole value of a column, where None is SQL's NULL."""

Json = Union[None, JsonNull, bool, int, float, str, Sequence["Json"], Mapping[str, "Json"]]
"""A value of a json or jsonb column."""


@dataclass(frozen=True)
class Receipt:
    """What became of a message."""

    id: int
    """That of the message or, for a duplicate, of its twin. It is zero if the twin finished before it could be looked up."""
    duplicate: bool
    """Whether the queue already held a message with the same unique key."""


class QueueError(Exception):
    """A call that qgen has refused. The database's own errors come as psycopg gives them."""


class NoMessageError(QueueError):
    """The queue has no message with that id, or no longer has."""


class EndedError(QueueError):
    """A signal was for a run that has ended."""


class UnsuccessfulError(QueueError):
    """A message has finished with no result."""

    state = ""
    last_error = ""


@dataclass(frozen=True)
class Completion:
    """A message that is to be enqueued when a group has finished. The completion method of a queue's client makes one."""

    _queue: _Queue = field(repr=False)
    _params: object
    _metadata: Mapping[str, str] | None = None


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


def _encode(fields: list[_Field], params: object) -> tuple[_Texts, int]:
    texts: _Texts = []
    size = 0
    for f in fields:
        try:
            if (value := getattr(params, f.member)) is None:
                _require(f.optional, "it needs a value" + f.codec.hint)
                texts.append(None)
            else:
                texts.append(text := f.codec.encode(value))
                size += len(text) if text.isascii() else len(text.encode())
        except QueueError as error:
            raise _blamed(error, f.member)
    if size > _MESSAGE_BYTES:
        raise QueueError(f"the content takes {size} bytes, and the limit is {_MESSAGE_BYTES}; store it elsewhere and send its key")
    return texts, size


def _settings(queue: _Queue, o: _Options) -> _Arguments:
    """Returns the arguments that the messages of a call share."""
    wait, not_before, trace = dt.timedelta(), None, o.trace or ""
    if o.delay is not None:
        with _about("delay"):
            _codecs.interval().encode(o.delay)
        wait = max(wait, o.delay)
    delay = _codecs.interval().encode(wait)
    if o.at is not None:
        with _about("at"):
            not_before = _codecs.moment(True).encode(o.at)
        wait = max(wait, o.at - dt.datetime.now(dt.timezone.utc))
    _require(wait < queue.expire_after, f"a message delayed that long would never run, as the queue's expire_after is {queue.expire_after}; shorten the delay or raise the option")
    _require(o.priority in range(1, queue.priorities + 1), f"there is no priority {o.priority}, as the queue declares priorities = {queue.priorities}")
    _require(o.group is None or o.group > 0, f"{o.group} is not a group; open_group gives one")
    with _about("metadata"):
        metadata = {_storable(name): _storable(text) for name, text in (o.metadata or {}).items()}
    size = sum(len((name + text).encode()) for name, text in metadata.items())
    _require(size <= _METADATA_BYTES, f"the metadata is over the limit of {_METADATA_BYTES} bytes; put what is large in a column of the message")
    return {
        "q_delay": delay,
        "q_not_before": not_before,
        "q_priority": str(int(o.priority)),
        "q_group": _codecs.bigint().encode(o.group or 0),
        "q_trace": trace if trace.isprintable() and len(trace.encode()) <= 1000 else "",
        "q_metadata": json.dumps(metadata, ensure_ascii=False) if metadata else "",
    }


_notified: dict[str, float] = {}
"""When each notification was last sent. NOTIFY makes commits take turns, and a woken worker goes on polling for a while anyway."""


@dataclass(frozen=True)
class _Sender:
    queue: _Queue
    conn: Connection[Any] | AsyncConnection[Any]
    notify: bool

    @contextmanager
    def _call(self, verb: str) -> Generator[None, None, None]:
        with _about(f"qgen: {verb} {self.queue.name}"):
            try:
                yield
            except psycopg.Error as error:
                if error.sqlstate not in ("3F000", "42P01", "42703", "42704"):
                    raise
                raise QueueError(f"the database's schema does not fit this code; run `qgen migrate`, or deploy newer code: {error}") from error

    def _idle(self) -> bool:
        return self.conn.info.transaction_status == psycopg.pq.TransactionStatus.IDLE

    def _atomically(self, work: _Work[_T], own: bool = False) -> _Work[_T]:
        """Keeps all that work writes or none of it. Unless the transaction is its own, it uses a savepoint and commits nothing."""
        begin = self.conn.autocommit and self._idle()
        if not (own := own or begin):
            yield "SAVEPOINT qgen", {}
        try:
            if begin:
                yield "BEGIN ISOLATION LEVEL READ COMMITTED", {}
            result = yield from work
            if own:
                yield "COMMIT", {}
        except GeneratorExit:
            raise
        except BaseException:
            with suppress(psycopg.Error):
                for undo in ["ROLLBACK"] if own else ["ROLLBACK TO SAVEPOINT qgen", "RELEASE SAVEPOINT qgen"]:
                    yield undo, {}
            raise
        if not own:
            yield "RELEASE SAVEPOINT qgen", {}
        return result

    def many(self, many: Sequence[object], options: _Options) -> _Work[list[Receipt]]:
        with self._call("enqueue"):
            queue, settings = self.queue, _settings(self.queue, options)
            # One statement takes up to 5,000 messages, and ends once it has 4 MiB.
            chunks: list[list[_Texts]] = []
            size = 0
            for i, params in enumerate(many):
                try:
                    _require(isinstance(params, queue.params), "expected this queue's own type of parameters")
                    texts, more = _encode(queue.fields, params)
                except QueueError as error:
                    raise _blamed(error, f"message {i}") if len(many) > 1 else error
                if not chunks or len(chunks[-1]) == 5000 or size >= 4 << 20:
                    chunks.append([])
                    size = 0
                chunks[-1].append(texts)
                size += more

            def send_all() -> _Work[list[Receipt]]:
                receipts: list[Receipt] = []
                for chunk in chunks:
                    receipts += yield from self._send(queue, chunk, settings, chunk is chunks[-1])
                return receipts

            return (yield from self._atomically(send_all()) if len(chunks) > 1 else send_all())

    def _send(self, queue: _Queue, messages: list[_Texts], settings: _Arguments, wake: bool) -> _Work[list[Receipt]]:
        receipts = [Receipt(0, True)] * len(messages)
        left = list(range(len(messages)))

        def arguments() -> _Arguments:
            columns = zip(*(messages[i] for i in left))
            return {**settings, "q_count": str(len(left)), **{str(i): json.dumps(column, ensure_ascii=False) for i, column in enumerate(columns)}}

        def place(rows: _Rows, duplicate: bool) -> None:
            """The rows have a place among the messages that are left, and an id."""
            for n, id in rows:
                receipts[left[n]] = Receipt(id, duplicate)
            left[:] = [i for i in left if not receipts[i].id]

        # A twin can finish before it is looked up. Only a lone message that has replaced nothing is then tried again.
        for _ in range(1 if len(messages) > 1 or queue.replaces else 5):
            place((yield from self._add(queue, arguments(), wake)), False)
            if left:
                _require(queue.twins, "the table did not take every message; remove the trigger or rule that drops them")
                place((yield queue.twins, arguments()), True)
            if not left:
                break
        return receipts

    def _add(self, queue: _Queue, arguments: _Arguments, wake: bool) -> _Work[_Rows]:
        """Returns the place and the id of each message that became a row."""
        drawn = [row[0] for row in (yield queue.draw, arguments)] if queue.draw else []
        notify = wake and not queue.shard_notice and self._due(queue.name)
        rows = yield queue.add, {**arguments, "q_ids": "{" + ",".join(map(str, drawn)) + "}", "q_notify": str(notify)}
        if wake and queue.shard_notice and (shards := {row[1] for row in rows}):
            yield from self._wake(queue.shard_notice.replace("%s", str(shards.pop())) if len(shards) == 1 else queue.name)
        if drawn:
            places = {id: n for n, id in enumerate(drawn)}
            return [(places[row[0]], row[0]) for row in rows]
        # Ids are drawn in the order of the input; RETURNING promises no order.
        return rows if queue.twins else list(enumerate(sorted(row[0] for row in rows)))

    def _due(self, notice: str) -> bool:
        now = time.monotonic()
        if due := self.notify and now - _notified.get(notice, -1) >= 0.025:
            _notified[notice] = now
        return due

    def _wake(self, notice: str) -> _Work[None]:
        if self._due(notice):
            yield _SHARED["notify"], {"channel": _CHANNEL, "name": notice}

    def result(self, id: int, fields: list[_Field], timeout: dt.timedelta | None) -> _Work[dict[str, Any]]:
        def look() -> _Work[_Rows]:
            yield _SHARED["openRead"], {"timeout_ms": "0"}
            yield "SET LOCAL TimeZone = 'UTC'", {}
            return (yield self.queue.ends, {"q_ids": "{" + _codecs.bigint().encode(id) + "}"})

        with self._call("await"):
            pause, deadline = 0.01, time.monotonic() + (dt.timedelta.max if timeout is None else timeout).total_seconds()
            while True:
                _require(self._idle(), "the connection is in a transaction; commit first, as no worker sees a message before that")
                if not (rows := (yield from self._atomically(look(), own=True))):
                    raise NoMessageError(f"there is no message {id}")
                _, state, last_error, *texts = rows[0]
                if state != "queued":
                    break
                if (remaining := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(f"qgen: await {self.queue.name}: message {id} has not finished")
                yield min(pause, remaining)
                pause = min(2 * pause, 0.5)
            if state != "done":
                error = UnsuccessfulError(f"message {id} is {state}{last_error and ': ' + last_error}")
                error.state, error.last_error = state, last_error
                raise error
            values = {}
            for f, text in zip(fields, texts):
                with _about(f.member):
                    text = f.zero if text is None else text
                    values[f.member] = None if text is None else f.codec.decode(text)
            return values

    def signal(self, id: int, name: str, fields: list[_Field] | None = None, value: object = None) -> _Work[None]:
        def send(arguments: _Arguments) -> _Work[None]:
            if not (yield self.queue.wake, arguments):
                if not (states := (yield self.queue.state, arguments)):
                    raise NoMessageError(f"there is no run {id}")
                _require(states[0][0] != '"queued"', f"run {id} was enqueued or retried just now; send the signal again")
                raise EndedError(f"run {id} has ended, and is {states[0][0]}; it takes signals again only after a retry")
            _require((yield self.queue.signal, arguments), f"run {id} has {_UNREAD_SIGNALS} unread signals, which is the limit; send more once it has awaited some")
            yield from self._wake(self.queue.name)

        with self._call("signal"):
            # In ASCII, which a database of any encoding takes.
            text = "" if fields is None else json.dumps({f.column: text for f, text in zip(fields, _encode(fields, value)[0])}, separators=(",", ":"))
            _require(len(text) <= _SIGNAL_BYTES, f"it takes more than the limit of {_SIGNAL_BYTES} bytes as JSON; store it elsewhere, and send a reference to it")
            yield from self._atomically(send({"q_run": _codecs.bigint().encode(id), "q_name": name, "q_value": text}))

    def open_group(self) -> _Work[int]:
        with self._call("open a group of"):
            return int((yield _SHARED["openGroup"], {"namespace": _NAMESPACE, "name": self.queue.name})[0][0])

    def seal_group(self, group: int, then: Completion) -> _Work[None]:
        def seal(id: str, queue: _Queue, texts: _Texts, settings: _Arguments) -> _Work[None]:
            # A trial finds now what would otherwise fail unattended.
            yield "SAVEPOINT qgen_trial", {}
            yield from self._send(queue, [texts], settings, False)
            yield "ROLLBACK TO SAVEPOINT qgen_trial", {}
            values = [*zip((f.column for f in queue.fields), texts), ("q_metadata", settings["q_metadata"] or None)]
            message = json.dumps({column: text for column, text in values if text is not None}, ensure_ascii=False)
            sealed = yield _SHARED["sealGroup"], {"namespace": _NAMESPACE, "name": self.queue.name, "id": id, "then_queue": queue.name, "then_message": message}
            _require(sealed, f"group {id} is sealed already, or is not one of this queue's")

        with self._call("seal a group of"):
            _require(isinstance(then, Completion), "the completion must come from one of this client's queues")
            with _about("its completion"):
                texts, settings = _encode(then._queue.fields, then._params)[0], _settings(then._queue, _Options(metadata=then._metadata))
            yield from self._atomically(seal(_codecs.bigint().encode(group), then._queue, texts, settings))


# Calls on one connection take turns, or one could roll back another's messages.
_locks: WeakKeyDictionary[Connection[Any], threading.Lock] = WeakKeyDictionary()
_async_locks: WeakKeyDictionary[AsyncConnection[Any], asyncio.Lock] = WeakKeyDictionary()

# Statements are never prepared, as a plan that was kept from when a table was empty would read all of it.


def _drive(conn: Connection[Any], work: _Work[_T]) -> _T:
    """Carries out a call, with a cursor that is not set up as the application's are."""
    lock, cursor = _locks.setdefault(conn, threading.Lock()), Cursor(conn, row_factory=tuple_row)
    try:
        while True:
            with lock:
                step = next(work)
                while isinstance(step, tuple):
                    try:
                        cursor.execute(step[0], step[1], prepare=False)
                        rows = cursor.fetchall() if cursor.description else []
                    except BaseException as error:
                        step = work.throw(error)
                    else:
                        step = work.send(rows)
            time.sleep(step)
    except StopIteration as end:
        result: _T = end.value
        return result


async def _driveAsync(conn: AsyncConnection[Any], work: _Work[_T]) -> _T:
    lock, cursor = _async_locks.setdefault(conn, asyncio.Lock()), AsyncCursor(conn, row_factory=tuple_row)
    try:
        while True:
            async with lock:
                step = next(work)
                while isinstance(step, tuple):
                    try:
                        await cursor.execute(step[0], step[1], prepare=False)
                        rows = await cursor.fetchall() if cursor.description else []
                    except BaseException as error:
                        step = work.throw(error)
                    else:
                        step = work.send(rows)
            await asyncio.sleep(step)
    except StopIteration as end:
        result: _T = end.value
        return result
