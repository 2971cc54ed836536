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
