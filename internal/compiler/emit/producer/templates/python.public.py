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
