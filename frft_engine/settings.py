"""A session's settings, checked when they are made. Stored sessions hold them by field name."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from frft_engine import checks
from frft_engine.embedding.choice import AUTO, METHODS
from frft_engine.errors import InputError
from frft_engine.sorts.registry import NEWEST

Item = str | int

HYBRID = "hybrid"
DEFAULT_TOLERANCE = 0.5
DEFAULT_MIN_GAIN = 0.004
MAX_HOLDOUT = 0.9
MAX_SESSION_ITEMS = 100_000
MAX_PARTICIPANT_LENGTH = 200


@dataclass(frozen=True)
class Settings:
    items: tuple[Item, ...]
    dim: int
    strategy: str
    seed: int
    budget: int | None = None
    tolerance: float = DEFAULT_TOLERANCE
    max_anchors: int | None = None
    sort: str = HYBRID
    target: float | None = None
    min_gain: float = DEFAULT_MIN_GAIN
    holdout: float = 0
    method: str = AUTO
    excluded: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def n(self) -> int:
        return len(self.items)

    @classmethod
    def checked(cls, items: object, dim: object, strategy: str, **options: object) -> "Settings":
        names = item_names(items)
        return cls(names, checks.dimension(dim, len(names)), strategy, **checked_options(options))


def checked_options(options: Mapping[str, object]) -> dict[str, Any]:
    """The options as the plain values that are stored."""
    return {name: _checked_option(name, value) for name, value in options.items()}


def _checked_option(name: str, value: object) -> object:
    match name:
        case "seed":
            return checks.whole_number(name, value, 0)
        case "budget" | "max_anchors":
            return None if value is None else checks.whole_number(name, value, 1)
        case "tolerance":
            return checks.real_number(name, value, 0)
        case "target":
            return None if value is None else checks.real_number(name, value, 0, 1)
        case "min_gain":
            return checks.real_number(name, value, 0, 1)
        case "holdout":
            return checks.real_number(name, value, 0, MAX_HOLDOUT)
        case "method":
            return checks.one_of(name, value, METHODS)
        case "sort":
            return checks.one_of(name, value, (HYBRID, *NEWEST))
        case "excluded":
            if isinstance(value, str) or not isinstance(value, Iterable):
                raise InputError(f"excluded must be a list of participants, not {value!r}")
            return tuple(sorted({participant_name(each) for each in value}))
        case "metadata":
            return _plain_data({} if value is None else value)
    raise InputError(f"there is no setting called {name!r}")


def item_names(items: object) -> tuple[Item, ...]:
    if isinstance(items, str | bytes) or not isinstance(items, Integral | Iterable):
        raise InputError(f"items must be a list of names or a count, not {items!r}")
    if isinstance(items, Integral):
        return tuple(range(checks.item_count(items, MAX_SESSION_ITEMS)))
    given = list(islice(items, MAX_SESSION_ITEMS + 1))
    checks.item_count(len(given), MAX_SESSION_ITEMS)
    names: list[Item]
    if all(isinstance(item, str) for item in given):
        names = [_text("an item's name", item) for item in given]
    elif all(isinstance(item, Integral) for item in given):
        names = [checks.whole_number("an item", item, -checks.MAX_STORED_INTEGER) for item in given]
    else:
        kinds = " and ".join(sorted({type(item).__name__ for item in given}))
        raise InputError(f"items must be all strings or all integers, not {kinds}")
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"item {name!r} is repeated; give each item a name of its own")
        seen.add(name)
    return tuple(names)


def participant_name(value: object) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= MAX_PARTICIPANT_LENGTH:
        raise InputError(
            f"a participant must be a string of 1 to {MAX_PARTICIPANT_LENGTH} characters, "
            f"not {value!r:.60}"
        )
    return _text("a participant", value)


def _text(what: str, value: str) -> str:
    try:
        return value.encode().decode()
    except UnicodeError:
        raise InputError(f"{what} must be valid Unicode text, not {value!r}") from None


def _plain_data(metadata: object) -> dict[str, Any]:
    """A copy made of JSON's types alone. Refusing now beats failing when it is time to save."""

    def plain(value: object) -> object:
        if isinstance(value, Mapping):
            if not all(isinstance(key, str) for key in value):
                raise TypeError("its keys must be strings")
            return {key: plain(each) for key, each in value.items()}
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        return [plain(each) for each in value] if isinstance(value, list | tuple) else value

    def integer(digits: str) -> int:
        return checks.whole_number("an integer", int(digits), -checks.MAX_STORED_INTEGER)

    if not isinstance(metadata, Mapping):
        raise InputError(f"metadata must be a dict, not {type(metadata).__name__}")
    try:
        text = json.dumps(plain(metadata), ensure_ascii=False).encode()
        return dict(json.loads(text, parse_int=integer))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"metadata must hold only what JSON can: {error}") from None
