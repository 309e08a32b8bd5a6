"""The stored form of settings and events, in msgpack, for snapshots and databases alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import msgpack
import numpy as np

from frft_engine.answers.kinds import kind_of
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common.errors import StorageError
from frft_engine.common.settings import Settings
from frft_engine.engine.events import FIELDS_OF_ITEMS, TYPES, Attached, NewJobs, Planned
from frft_engine.engine.item_column import ItemColumn
from frft_engine.engine.log import CODES, Log, Table
from frft_engine.engine.roster import checked_names
from frft_engine.strategies import registry

FORMAT = 1
ONE = "one"  # in the place of a sort's name, marks a job that is a single question
# An `Attached` event is stored under the name of its table, with so many fields.
ATTACHMENT_TABLES = {
    "Noted": 3,
    "Tagged": 3,
    "Unshown": 2,
    "Copied": 3,
    "Forgotten": 2,
    "Told": 3,
    "Seen": 2,
}
EVENT_TYPES = {
    name: event_type
    for event_type in TYPES
    for name in (ATTACHMENT_TABLES if event_type is Attached else [event_type.__name__])
}
Stored = Sequence[tuple[str, Any]]  # for each name of events in a log, the name and its columns


def pack(value: object) -> bytes:
    return bytes(msgpack.packb(value, default=_encode_jobs))


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, use_list=False)


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading or replaying stored data into one clear error."""
    try:
        yield
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        StopIteration,
    ) as error:
        raise StorageError(
            f"{what} does not replay ({type(error).__name__}: {error}); it is damaged, "
            "or was written by a newer frft_engine"
        ) from error


def check_format(what: str, number: object) -> None:
    if type(number) is int and number > FORMAT:
        raise StorageError(
            f"{what} has format {number}, newer than this frft_engine reads ({FORMAT}); upgrade it"
        )
    if type(number) is not int or number != FORMAT:
        raise StorageError(f"{what} is damaged: {number!r:.40} is no format number")


def encode_settings(settings: Settings) -> dict[str, Any]:
    kind = {} if settings.question == TRIPLET.name else {"question": settings.question}
    return {"items": settings.items, **kind, "strategy": settings.strategy, **settings.values}


def decode_settings(fields: dict[str, Any]) -> Settings:
    values = dict(fields)
    question, strategy = values.pop("question", TRIPLET.name), values.pop("strategy")
    items = checked_names(values.pop("items"), kind_of(question, values).width)
    return registry.settings_for(items, question, strategy, values)


# In memory, the items of a question are one field. In storage, each is a field of its own.
# The single questions of a plan differ too: `pack` converts them, with `_encode_jobs`.


def encode_event(event: Any) -> list[Any]:
    if isinstance(event, Attached):
        return [event.table, event.participant, *event.entry]
    fields: list[Any] = [type(event).__name__]
    for name, value in zip(event._fields, event, strict=True):
        fields += value if name in FIELDS_OF_ITEMS else [value]
    return fields


def encode_log(log: Log) -> tuple[bytes, Stored]:
    """The events in columns, and their order: for each event, the place of its name among those."""
    order, attached = np.zeros(len(log), np.uint8), list(log.each(Attached))
    stored: list[tuple[str, Any]] = []
    for name, event_type in EVENT_TYPES.items():
        if not log.count(event_type):
            continue
        positions = log.positions(event_type)
        if event_type is Attached:
            positions = positions[[each.table == name for each in attached]]
            rows = ((each.participant, *each.entry) for each in attached if each.table == name)
            columns = list(zip(*rows, strict=True))
        else:
            columns = _encode_table(event_type, log.tables[event_type])
        if len(positions):
            order[positions] = len(stored)
            stored.append((name, columns))
    return order.tobytes(), stored


def decode_log(order: bytes, stored: Stored, settings: Settings) -> Log:
    places, tables = np.frombuffer(order, np.uint8), {}
    attached: dict[int, tuple[Any, ...]] = {}  # by position
    for place, (name, columns) in enumerate(stored):
        if name not in ATTACHMENT_TABLES:
            tables[EVENT_TYPES[name]] = _decode_table(EVENT_TYPES[name], columns, settings)
        elif len(columns) == ATTACHMENT_TABLES[name]:
            rows = ((row[0], name, row[1:]) for row in zip(*columns, strict=True))
            attached.update(zip(np.flatnonzero(places == place).tolist(), rows, strict=True))
        else:
            raise ValueError(f"the events {name} have unknown fields")
    if attached:
        tables[Attached] = list(map(list, zip(*map(attached.get, sorted(attached)), strict=True)))
    codes = np.array([CODES[EVENT_TYPES[name]] for name, _ in stored], np.uint8)
    return Log(codes[places].tobytes(), tables)


def _encode_table(event_type: Any, table: Table) -> Table:
    columns: Table = []
    for name, column in zip(event_type._fields, table, strict=True):
        if name in FIELDS_OF_ITEMS:
            columns += column.places()
        else:
            columns.append(column)
    return columns


def _decode_table(event_type: Any, columns: Any, settings: Settings) -> Table:
    """A field that is newer than the stored events gets its default."""
    stored, rows = list(columns), len(columns[0])
    table: Table = []
    for name in event_type._fields:
        if name in FIELDS_OF_ITEMS:
            kind = kind_of(settings.question, settings.values)
            places = [stored.pop(0) for _ in kind.places]
            table.append(ItemColumn(places))
        elif event_type is Planned:
            table.append(list(map(_decode_jobs, stored.pop(0))))
        elif stored:
            table.append(list(stored.pop(0)))
        else:
            table.append([event_type._field_defaults[name]] * rows)
    if stored:
        raise ValueError(f"the events {event_type.__name__} have unknown fields")
    return table


def _encode_jobs(jobs: object) -> list[tuple[Any, ...]]:
    """A plan's single questions, each in the shape of a sort: (ONE, its first item, the others).

    msgpack calls this when it comes to the plan, so that only one plan is in this form at a time.
    """
    if not isinstance(jobs, ItemColumn):
        raise TypeError(f"{jobs!r:.40} cannot be stored")
    firsts, *others = jobs.places()
    return list(zip(repeat(ONE), firsts, zip(*others, strict=True), strict=False))


def _decode_jobs(stored: tuple[tuple[Any, ...], ...]) -> NewJobs:
    """Sorts stay as they are stored, and so does a wave's plan, which has no jobs."""
    if {job[0] for job in stored} != {ONE}:
        return stored
    # `zip(*stored)` would make an iterator per job, which keeps the garbage collector busy.
    [count] = {len(others) for _, _, others in stored}
    places = ([job[2][place] for job in stored] for place in range(count))
    return ItemColumn([[job[1] for job in stored], *places])
