"""The stored form of settings and events, in msgpack, for snapshots and databases alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgpack

from frft_engine.answers.kinds import kind_of
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common.errors import StorageError
from frft_engine.common.settings import Settings
from frft_engine.engine.events import FIELDS_OF_ITEMS, TYPES
from frft_engine.engine.log import ItemColumn, Table
from frft_engine.engine.roster import checked_names
from frft_engine.strategies import registry

FORMAT = 1
EVENT_TYPES = {event_type.__name__: event_type for event_type in TYPES}


def pack(value: object) -> bytes:
    return bytes(msgpack.packb(value))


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


def encode_event(event: Any) -> list[Any]:
    fields: list[Any] = [type(event).__name__]
    for name, value in zip(event._fields, event, strict=True):
        fields += value if name in FIELDS_OF_ITEMS else [value]
    return fields


def encode_table(event_type: Any, table: Table) -> Table:
    columns: Table = []
    for name, column in zip(event_type._fields, table, strict=True):
        if name in FIELDS_OF_ITEMS:
            columns += column.places()
        else:
            columns.append(column)
    return columns


def decode_table(event_type: Any, columns: Any, settings: Settings) -> Table:
    """A field that is newer than the stored events gets its default."""
    stored, rows = list(columns), len(columns[0])
    table: Table = []
    for name in event_type._fields:
        if name in FIELDS_OF_ITEMS:
            kind = kind_of(settings.question, settings.values)
            places = [stored.pop(0) for _ in kind.places]
            table.append(ItemColumn(places))
        elif stored:
            table.append(list(stored.pop(0)))
        else:
            table.append([event_type._field_defaults[name]] * rows)
    if stored:
        raise ValueError(f"the events {event_type.__name__} have unknown fields")
    return table
