"""A log as a database holds it: a row per event, each sealed with a checksum."""

import functools
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count, islice, zip_longest
from operator import itemgetter
from typing import Any

import msgpack
import numpy as np

from frft_engine.common.settings import Settings
from frft_engine.engine import events as ev
from frft_engine.engine.log import Log
from frft_engine.engine.store import News, Position
from frft_engine.storage import cache, codec

Sealed = tuple[bytes, int]  # data, and its checksum
# Rows are read and written in batches that are small enough to stay in the CPU's cache,
# and to be freed before the garbage collector sees them.
ROWS_AT_ONCE = 256


def sealed(value: object) -> Sealed:
    data = codec.pack(value)
    return data, zlib.crc32(data)


def unsealed(rows: Sequence[Sealed]) -> Any:
    """Check and decode many rows, as one msgpack array, which is quicker than one by one."""
    data, checksums = zip(*rows, strict=True)
    if tuple(map(zlib.crc32, data)) != checksums:
        raise ValueError("a checksum does not match")
    return codec.unpack(msgpack.Packer().pack_array_header(len(data)) + b"".join(data))


def in_batches(events: Iterable[tuple[int, ev.Event]]) -> Iterator[list[tuple[int, bytes, int]]]:
    """Batches of rows (number, data, checksum)."""
    rows = ((number, *sealed(codec.encode_event(event))) for number, event in events)
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        yield batch


def news(
    since: Position,
    end: Position,
    settings: Settings,
    rows_from: Callable[[int], Any],
    part: Callable[[str], Any],
) -> News | None:
    """The result of `Store.read`.

    `rows_from` gives a cursor over the events from a number on, and `part` a stored part by name.
    """
    if end == since:
        return None
    start = since if since.generation == end.generation else Position(end.generation)
    log = _log_of(rows_from(start.length), settings)
    if len(log) != end.length - start.length:
        raise ValueError("events are missing")
    has_new_memory = start != since or log.count(ev.Planned) or log.count(ev.Stopped)
    return News(start, log, cache.decode(part("cache"), settings) if has_new_memory else None)


def _log_of(cursor: Any, settings: Settings) -> Log:
    order = bytearray()
    places: defaultdict[str, int] = defaultdict(count().__next__)  # of names, as they first come
    stored: dict[int, list[list[Any]]] = {}
    shared = functools.cache(lambda text: text)  # so that a participant's id is in memory once
    while rows := cursor.fetchmany(ROWS_AT_ONCE):
        events = unsealed(rows)
        batch = bytes(map(places.__getitem__, map(itemgetter(0), events)))
        order += batch
        for place in set(batch):
            is_own = (np.frombuffer(batch, np.uint8) == place).tobytes()
            _, *parts = zip_longest(*compress(events, is_own))
            columns = stored.setdefault(place, [[]])
            # Rows that are older than a field have None for it.
            columns += ([None] * len(columns[0]) for _ in parts[len(columns) :])
            for column, part in zip(columns, parts, strict=True):
                column += map(shared, part) if isinstance(part[0], str) else part
    named = [(name, stored[place]) for name, place in places.items()]
    return codec.decode_log(bytes(order), named, settings)
