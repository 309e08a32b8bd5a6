"""Settings, events and the cache as msgpack, for snapshots and study files alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, get_args

import msgpack
import numpy as np

from frft_engine.errors import StorageError
from frft_engine.session.events import Event, Planned
from frft_engine.settings import Settings
from frft_engine.strategies import STRATEGIES
from frft_engine.strategies.protocol import Cache, Job

FORMAT = 1
CACHE_FORMAT = 1  # a cache of another format is dropped: strategies can start without one
EVENT_TYPES = {kind.__name__: kind for kind in get_args(Event)}


def pack(value: object) -> bytes:
    return bytes(msgpack.packb(value))


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, use_list=False)


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading or replaying stored data into one clear error."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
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


def decode_settings(fields: dict[str, Any]) -> Settings:
    if fields["strategy"] not in STRATEGIES:
        raise ValueError(f"unknown strategy {fields['strategy']!r}")
    return Settings.checked(**fields)


def decode_event(kind: str, fields: Sequence[Any]) -> Event:
    if kind == "Planned":
        return Planned(tuple(Job(*job) for job in fields[0]))
    event: Event = EVENT_TYPES[kind](*fields)
    return event


def encode_cache(cache: Cache) -> dict[str, Any]:
    arrays = {name: (array.shape, array.astype("<f8").tobytes()) for name, array in cache.items()}
    return {"format": CACHE_FORMAT, "arrays": arrays}


def decode_cache(stored: dict[str, Any], settings: Settings) -> Cache:
    if stored["format"] != CACHE_FORMAT:
        return {}
    cache = {
        name: np.frombuffer(data, "<f8").reshape(shape).copy()
        for name, (shape, data) in stored["arrays"].items()
    }
    # Compiled code indexes these arrays by item without bounds checks.
    if any(array.ndim > 1 and len(array) != settings.n for array in cache.values()):
        raise ValueError("the stored fit has another number of items")
    return cache
