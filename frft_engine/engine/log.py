"""The log, which is all that is stored of a session.

It keeps a column for each field of each type of event, and no object per event. So a long log loads
at the speed of its columns, and the state is worked out from them in bulk.
"""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from frft_engine.common.arrays import NONE, Ints
from frft_engine.common.settings import Settings
from frft_engine.engine.events import FIELDS_OF_ITEMS, TYPES, Event
from frft_engine.engine.item_column import ItemColumn

E = TypeVar("E", bound=Event)
Table = list[Any]  # a column per field: a list, or an `ItemColumn`

CODES = {event_type: code for code, event_type in enumerate(TYPES)}


def _empty_table(event_type: Any) -> Table:
    return [ItemColumn() if field in FIELDS_OF_ITEMS else [] for field in event_type._fields]


def _taken(column: Any, rows: Ints) -> Any:
    if isinstance(column, ItemColumn):
        return column.taken(rows)
    return list(map(column.__getitem__, rows.tolist()))


class Log:
    """A sequence of events: the order of their types, and a table for each type."""

    def __init__(self, order: bytes = b"", tables: Mapping[Any, Table] | None = None) -> None:
        """`order` has the code of each event's type. The tables are taken over, not copied."""
        self.order = bytearray(order)
        self.tables: dict[Any, Table] = {each: _empty_table(each) for each in TYPES}
        self.tables.update(tables or {})
        self._texts: dict[str | None, int] = {None: 0}
        self._arrays: dict[tuple[Any, str], Ints] = {}
        sizes = {each: self.order.count(code) for each, code in CODES.items()}
        for each, table in self.tables.items():
            if [len(column) for column in table] != [sizes[each]] * len(each._fields):
                raise ValueError(f"the events {each.__name__} do not match their order")
        if sum(sizes.values()) != len(self.order):
            raise ValueError("an event is of no known type")

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Log":
        log = cls()
        for event in events:
            log.append(event)
        return log

    def __len__(self) -> int:
        return len(self.order)

    def copy(self) -> "Log":
        tables = {each: [column.copy() for column in table] for each, table in self.tables.items()}
        return Log(bytes(self.order), tables)

    def amended(self, edits: Mapping[int, Event]) -> "Log":
        """A copy with these events at these positions. Positions past the end append."""
        grown = self.copy()
        for event in edits.values():
            grown.append(event)
        sources = np.arange(max(len(self), max(edits, default=-1) + 1))
        sources[list(edits)] = np.arange(len(self), len(grown))
        order, tables = np.frombuffer(bytes(grown.order), np.uint8)[sources], {}
        for each, table in grown.tables.items():
            rows = np.searchsorted(grown.positions(each), sources[order == CODES[each]])
            tables[each] = [_taken(column, rows) for column in table]
        return Log(order.tobytes(), tables)

    def append(self, event: Event) -> None:
        self.order.append(CODES[type(event)])
        for column, value in zip(self.tables[type(event)], event, strict=False):
            column.append(value)

    def truncate(self, length: int) -> None:
        """Drop the events from `length` on, even one that is only half appended."""
        for code in set(self.order[length:]):
            event_type, size = TYPES[code], self.order.count(code, 0, length)
            for field, column in zip(event_type._fields, self.tables[event_type], strict=True):
                del column[size:]
                if (event_type, field) in self._arrays:
                    self._arrays[event_type, field] = self._arrays[event_type, field][:size]
        del self.order[length:]

    def count(self, event_type: Any) -> int:
        return len(self.tables[event_type][0])

    def count_from(self, position: int, event_type: Any) -> int:
        return self.order.count(CODES[event_type], position)

    def event(self, event_type: type[E], row: int) -> E:
        return event_type(*[column[row] for column in self.tables[event_type]])

    def events(self, since: int = 0) -> Iterator[Event]:
        tail = self.order[since:]
        rows = {code: self.count(TYPES[code]) - tail.count(code) for code in set(tail)}
        for code in tail:
            yield self.event(TYPES[code], rows[code])
            rows[code] += 1

    def each(self, event_type: type[E]) -> Iterator[E]:
        return map(event_type, *self.tables[event_type])

    def placed(self, *event_types: Any) -> list[tuple[int, Any]]:
        """(position, event) for the events of these types, in the order of the log."""
        return sorted(
            placed
            for each in event_types
            if self.count(each)
            for placed in zip(self.positions(each).tolist(), self.each(each), strict=True)
        )

    def column(self, event_type: Any, field: str) -> Any:
        return self.tables[event_type][event_type._fields.index(field)]

    def last(self, event_type: Any) -> int:
        """The position of the last event of this type; -1 if there is none."""
        return self.order.rfind(CODES[event_type])

    def positions(self, event_type: Any) -> Ints:
        """The positions of the events of this type."""
        return np.flatnonzero(np.frombuffer(bytes(self.order), np.uint8) == CODES[event_type])

    # The columns as arrays. Each call converts only the values that are new since the last.

    def numbers(self, event_type: Any, field: str) -> Ints:
        new = self._unconverted(event_type, field)
        try:
            numbers = array("q", new)
        except TypeError:  # trying is quicker than looking for a None first
            numbers = array("q", [NONE if value is None else value for value in new])
        return self._converted(event_type, field, np.array(numbers))

    def items(self, event_type: Any, field: str, width: int) -> Ints:
        new = self.column(event_type, field).since(len(self._arrays.get((event_type, field), ())))
        return self._converted(event_type, field, new.reshape(-1, width))

    def codes(self, event_type: Any, field: str) -> Ints:
        """For a column of texts, the place of each in `texts`."""
        new = self._unconverted(event_type, field)
        for text in dict.fromkeys(new):
            self.code(text)
        codes = np.fromiter(map(self._texts.__getitem__, new), np.int32, len(new))
        return self._converted(event_type, field, codes)

    def code(self, text: str | None) -> int:
        if not isinstance(text, str | None):
            raise TypeError(f"{text!r:.40} is no text")
        return self._texts.setdefault(text, len(self._texts))

    @property
    def texts(self) -> tuple[str | None, ...]:
        return tuple(self._texts)

    def _unconverted(self, event_type: Any, field: str) -> list[Any]:
        column: list[Any] = self.column(event_type, field)
        done = len(self._arrays.get((event_type, field), ()))
        return column[done:] if done else column

    def _converted(self, event_type: Any, field: str, new: Ints) -> Ints:
        key = event_type, field
        if key not in self._arrays:
            self._arrays[key] = new
        elif len(new):
            self._arrays[key] = np.concatenate([self._arrays[key], new])
        return self._arrays[key]


class Record(NamedTuple):
    """All that is stored of a session."""

    settings: Settings  # as at the start; Configured events hold the changes
    log: Log
    memory: Any = None  # the strategy's; None for an empty one
