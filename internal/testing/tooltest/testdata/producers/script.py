import asyncio
import dataclasses
import datetime as dt
import os
import re
import time
from collections.abc import Generator
from contextlib import contextmanager
from decimal import Decimal
from ipaddress import IPv4Address, IPv4Interface, IPv4Network, IPv6Address, IPv6Network
from typing import Any
from uuid import UUID

import psycopg
from psycopg.rows import dict_row

import fixture as q
from fixture import JSON_NULL, EveryParams, OnceParams, PlainParams, Receipt

URL, UTC, HOUR = os.environ["DATABASE_URL"], dt.timezone.utc, dt.timedelta(hours=1)
# As many applications set theirs up.
conn = psycopg.connect(URL, autocommit=True, row_factory=dict_row, cursor_factory=psycopg.ClientCursor)
client = q.Client(conn)


def read(sql: str, on: psycopg.Connection[Any] = conn) -> Any:
    return on.execute(f"SELECT ({sql})::text AS text").fetchall()[0]["text"]


@contextmanager
def raises(kind: type[Exception], words: str = "") -> Generator[None, None, None]:
    try:
        yield
    except kind as error:
        assert re.search(words, str(error)), (words, error)
    else:
        raise AssertionError(f"no {kind} with {words}")


awkward = ["", "NULL", 'a"b\\c', "{x,y}", " é😀\n\t ", "'; --", "%s $1", "\u2028"]
key = UUID("123e4567-e89b-12d3-a456-426614174000")
odd: q.Tone = 'it\'s "odd", {no}\\ `${x}` %s """'
moment = dt.datetime(2030, 12, 31, 23, 15, 0, 1, dt.timezone(dt.timedelta(hours=5, minutes=45)))
every = [
    EveryParams(seq=0, doc=None),
    EveryParams(
        seq=1, small=-32768, smalls=[32767], medium=-(2**31), mediums=[2**31 - 1], big=-(2**63), bigs=(2**63 - 1, 2**53 + 1),
        single=0.1, singles=[3.4028234663852886e38, float("-inf")], double=0.1 + 0.2, doubles=[float("nan"), -0.0, 5e-324, 1.7976931348623157e308],
        exact=Decimal("-123456789012345678901234567890.000000000000000000010"), exacts=[Decimal("NaN"), Decimal("Infinity"), Decimal("5E-1")], price=Decimal("999999.9900"),
        words=awkward[4], texts=awkward, short="😀😀😀😀😀", shorts=["ab "], code="ab", codes=["", "é"],
        flag=False, flags=[True, False], blob=b"\0\\\xff", blobs=[b"", b'"'], key=key, keys=[key, UUID(int=0)],
        day=dt.date(2028, 2, 29), days=[dt.date.min], clock=dt.time.max, clocks=[dt.time(), dt.time(1, 30)],
        wall=moment, walls=[dt.datetime(2030, 12, 31, 17, 30, 0, 1), dt.datetime.max],
        moment=moment, moments=[dt.datetime.min.replace(tzinfo=UTC), dt.datetime.max.replace(tzinfo=UTC), dt.datetime(2030, 12, 31, 17, 30, 0, 123000, UTC)],
        span=-(49 * HOUR + dt.timedelta(microseconds=1)), spans=[dt.timedelta(), dt.timedelta(microseconds=1500), dt.timedelta(days=200 * 365)],
        doc={"b": "\0", "a": [1.5, None, True]}, docs=[None, '"\\'], tree={"é": "😀", "id": 2**53 + 1}, trees=[JSON_NULL, []],
        host=IPv6Address("2001:db8::1"), hosts=[IPv4Address("10.0.0.1")], subnet=IPv4Interface("10.1.2.3/8"),
        net=IPv6Network("2001:db8::/32"), nets=[IPv4Network("10.0.0.0/8")], tone=odd, tones=["NULL", "plain"],
    ),
    EveryParams(seq=2, words="", texts=[], blob=b"", doc=JSON_NULL, tree=JSON_NULL),
    EveryParams(seq=3, words="NULL", tree="null"),
]
for params in every:
    client.every.enqueue(params)

# Refusals, none of which ends the caller's transaction.
tx = psycopg.connect(URL, row_factory=dict_row)
in_tx = q.Client(tx)
cycle: list[Any] = []
cycle.append(cycle)
bad: list[tuple[dict[str, Any], str]] = [
    ({"seq": None}, "^qgen: enqueue every: seq: it needs a value$"), ({"small": 32768}, "16 bits"), ({"medium": 1.5}, "an int"), ({"big": True}, "an int"), ({"big": 2**63}, "64 bits"),
    ({"single": 1e39}, "range"), ({"single": 1e-50}, "range"), ({"double": 2**53 + 1}, "round"), ({"exact": 1.5}, "Decimal"), ({"exact": Decimal("1e999999999")}, "more digits"),
    ({"price": Decimal("0.001")}, "would round"), ({"price": Decimal("1e6")}, "too large"), ({"price": Decimal("Infinity")}, "infinity"), ({"words": "a\0"}, "NUL"),
    ({"words": "\udc80"}, "surrogate"), ({"words": "é" * (9 << 20)}, "limit"), ({"short": "abcde "}, "5 characters"), ({"code": "a "}, "trailing space"),
    ({"texts": ["a", None]}, "element 1"), ({"texts": "abc"}, "a list"), ({"key": str(key)}, "UUID"), ({"day": moment}, r"\.date\(\)"), ({"clock": moment.timetz()}, "no zone"),
    ({"moment": dt.datetime(2030, 1, 1)}, "no zone"), ({"moment": moment.replace(year=1, month=1, day=1, hour=0)}, "years"), ({"span": dt.timedelta(days=300 * 365)}, "292 years"),
    ({"tree": "\0"}, "NUL"), ({"tree": {"\ud800": 1}}, "surrogate"), ({"doc": [float("nan")]}, "NaN"), ({"doc": {1: 2}}, "keys"), ({"doc": {"at": moment}}, "not JSON"), ({"doc": b"{}"}, "not JSON"),
    ({"doc": cycle}, "itself"), ({"host": IPv4Interface("10.0.0.1/8")}, "IPv4Address"), ({"host": IPv6Address("fe80::1%eth0")}, "zone"), ({"tone": "Plain"}, "one of"),
]
for values, words in bad:
    with raises(q.QueueError, words):
        in_tx.every.enqueue(dataclasses.replace(every[0], **values))
with raises(q.QueueError, "message 1: seq"):
    in_tx.every.enqueue_many([every[0], EveryParams(seq=2**31)])
options: list[tuple[dict[str, Any], str]] = [
    ({"delay": 24 * HOUR}, "expire_after"), ({"at": dt.datetime.now(UTC) + 25 * HOUR}, "expire_after"), ({"at": dt.datetime.now()}, "no zone"), ({"delay": 60}, "timedelta"),
    ({"metadata": {"a": "é" * 1000}}, "2000 bytes"), ({"group": 0}, "not a group"),
]
for given, words in options:
    with raises(q.QueueError, words):
        in_tx.plain.enqueue(PlainParams(n=1), **given)
with raises(q.NoMessageError, "no run 99"):
    in_tx.echo.signal_nudge(99)
with raises(q.QueueError, "commit first"):
    in_tx.echo.await_result(1)
with raises(q.QueueError, "no priority 4"):
    in_tx.plain.enqueue(PlainParams(n=1), priority=4)  # type: ignore[arg-type]
with raises(q.QueueError, "own type"):
    in_tx.once.enqueue(PlainParams(n=1))  # type: ignore[arg-type]
with raises(TypeError):
    in_tx.once.enqueue(OnceParams(n=1), priority=1)  # type: ignore[call-arg]
with raises(TypeError):
    OnceParams(n=1, m=1)  # type: ignore[call-arg]


# All or none, in the caller's transaction and outside it.
def numbers(count: int) -> list[PlainParams]:
    return [PlainParams(n=100 + i) for i in range(count)]


in_tx.plain.enqueue(PlainParams(n=1), delay=HOUR)
for failing in in_tx, client:
    with raises(psycopg.errors.CheckViolation):
        failing.plain.enqueue_many([*numbers(6000), PlainParams(n=13)], delay=HOUR)
assert read("SELECT count(*) FROM queue.plain", tx) == "1"
tx.rollback()
in_tx.plain.enqueue_many(numbers(6000), delay=HOUR)  # as the first statement of a transaction
tx.rollback()
assert read("SELECT count(*) FROM queue.plain") == "0"
receipts = client.plain.enqueue_many(iter(numbers(11_000)), delay=HOUR)
assert read("SELECT string_agg(q_id::text, ',' ORDER BY n) FROM queue.plain", tx) == ",".join(str(r.id) for r in receipts)
tx.rollback()
assert client.plain.enqueue_many([]) == []

# Options.
at = dt.datetime.now(UTC) + 2 * HOUR
added = client.plain.enqueue(PlainParams(n=3), delay=HOUR, at=at, priority=3, trace="00-ab-cd-01", metadata={"tenant": "é"})
stored = read(f"SELECT concat_ws(' ', note, q_priority, q_trace, q_metadata, q_due_at = '{at}') FROM queue.plain WHERE q_id = {added.id}")
assert stored == 'none 3 00-ab-cd-01 {"tenant": "é"} t', stored
assert read("SELECT bool_and(q_due_at - q_enqueued_at BETWEEN '59 min' AND '61 min' AND q_trace IS NULL AND q_metadata IS NULL) FROM queue.plain WHERE n >= 100") == "true"
assert len(client.ping.enqueue_many([q.PingParams(), q.PingParams()])) == 2

# Twins and shards.
first = client.once.enqueue(OnceParams(n=1))
twin, fresh, again = client.once.enqueue_many([OnceParams(n=1), OnceParams(n=2), OnceParams(n=2)])
assert (first.duplicate, twin, fresh.duplicate, again) == (False, Receipt(first.id, True), False, Receipt(fresh.id, True))
old = client.latest.enqueue(q.LatestParams(n=1, note="old"))
assert client.latest.enqueue(q.LatestParams(n=1, note="new")) == Receipt(old.id, True)
assert read("SELECT note FROM queue.latest") == "new"
spread = client.wide.enqueue_many(q.WideParams(n=n) for n in range(200))
assert read("SELECT count(DISTINCT q_shard) || ' ' || string_agg(q_id::text, ',' ORDER BY n) FROM queue.wide") == "4 " + ",".join(str(r.id) for r in spread)
keyed = client.wide_once.enqueue_many([q.WideOnceParams(account="b", n=1), q.WideOnceParams(account="a", n=1)])
assert client.wide_once.enqueue(q.WideOnceParams(account="a", n=1)) == Receipt(keyed[1].id, True)
assert read("SELECT string_agg(account, '' ORDER BY q_id) FROM queue.wide_once") == "ba"

# The wake-up.
with psycopg.connect(URL, autocommit=True) as listener:
    listener.execute("LISTEN qgen_queue")
    time.sleep(0.03)  # since the last
    q.Client(conn, notify=False).latest.enqueue(q.LatestParams(n=5, note=""))
    client.once.enqueue(OnceParams(n=5))
    client.wide.enqueue(q.WideParams(n=5))
    notices = listener.notifies()
    heard = (notice.payload for notice in notices if re.match("latest|once|wide", notice.payload))
    assert next(heard) == "once" and re.fullmatch("wide \\d+\nshard", next(heard))
    notices.close()

# Groups. Go checks the completion.
group = client.plain.open_group()
client.plain.enqueue_many(numbers(3), group=group)
with raises(psycopg.errors.CheckViolation):
    client.plain.seal_group(group, client.done.completion(q.DoneParams(n=13)))
client.plain.seal_group(group, client.done.completion(q.DoneParams(n=7), metadata={"tenant": "é"}))
with raises(q.QueueError, "sealed already"):
    client.plain.seal_group(group, client.done.completion(q.DoneParams(n=8)))

# Signals and results.
sundry = q.Sundry(
    small=-1, big=2**63 - 1, ratio=0.1 + 0.2, exact=Decimal("1.10"), words=",".join(awkward), texts=awkward, code="ab", flag=True, flags=[False, True], blob=b"\0\xff", key=key,
    day=dt.date(2028, 2, 29), clock=dt.time(1, 2, 3, 40), wall=moment, moment=moment, moments=[dt.datetime(1900, 1, 1, tzinfo=UTC)],
    span=-(49 * HOUR + dt.timedelta(microseconds=1)), tree={"a": [None]}, host=IPv6Address("2001:db8::1"), net=IPv4Network("10.0.0.0/8"), tone=odd,
)
run = in_tx.echo.enqueue(q.EchoParams(n=1))
tx.commit()
with raises(TimeoutError):
    in_tx.echo.await_result(run.id, timeout=dt.timedelta(milliseconds=50))
with raises(q.QueueError, "limit"):
    client.echo.signal_say(run.id, dataclasses.replace(sundry, words="é" * 11_000))
client.echo.signal_say(run.id, sundry)
assert (result := in_tx.echo.await_result(run.id)) == sundry, result
assert tx.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
with raises(q.EndedError):
    client.echo.signal_nudge(run.id)
with raises(q.UnsuccessfulError, "is dead: it is negative"):
    client.echo.await_result(client.echo.enqueue(q.EchoParams(n=-1)).id)
with raises(q.NoMessageError):
    client.echo.await_result(99)


async def asynchronously() -> None:
    async with await psycopg.AsyncConnection.connect(URL, autocommit=True) as conn:
        client = q.AsyncClient(conn)
        # The second must not be rolled back with the first.
        failed, many = await asyncio.gather(client.plain.enqueue_many([*numbers(6000), PlainParams(n=13)]), client.every.enqueue_many(every), return_exceptions=True)
        assert isinstance(failed, psycopg.errors.CheckViolation) and isinstance(many, list)
        empty = await client.echo.enqueue(q.EchoParams(n=0))
        waiting = asyncio.create_task(client.echo.await_result(empty.id))
        await asyncio.sleep(0)
        await client.echo.signal_nudge(empty.id)  # while the other call waits
        zero = await waiting
        assert (zero.big, zero.texts, zero.moment.year, zero.exact, zero.tone, zero.tree) == (0, [], 1, None, None, None), zero


asyncio.run(asyncio.wait_for(asynchronously(), 30))

# Names that Python has a use for.
named = client.import_.enqueue(q.ImportParams(from_=1, int_=2, proto="p", order_total=Decimal(3), x2fa=True, größe=4, self="s", kind="x"))
assert client.import_.await_result(named.id) == q.Receipt_(constructor='sqlc.arg(q_delay) -- 100% `${x}` """; 1 2 p 3 true 4 s <nil>\n', none="x")
assert q.ImportParams.__doc__ and q.ImportParams.__doc__.startswith('It ends */ a comment, """ a docstring \\\n')
conn.execute("DROP TABLE queue.constructor")
with raises(q.QueueError, "qgen migrate"):
    client.constructor.enqueue(q.ConstructorParams())
