"""A session's settings, and the checks of their values.

Each setting is declared once: here if the engine reads it, and else by the strategy that uses it.
Stored sessions hold settings by name, so a name cannot change.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from frft_engine.common import checks
from frft_engine.common.errors import InputError

T = TypeVar("T")
Item = str | int
Check = Callable[[str, object], T]  # from a setting's name and a given value to the stored value

MAX_HOLDOUT = 0.9


@dataclass(frozen=True)
class Setting(Generic[T]):
    """The declaration of one setting."""

    name: str
    default: T
    check: Check[T]
    help: str
    fixed: bool = False  # whether `configure` refuses to change it

    def checked(self, value: object) -> T:
        return self.check(self.name, value)


@dataclass(frozen=True)
class Settings:
    """A session's first items, kind of question and strategy, and the values of its settings."""

    items: tuple[Item, ...]
    question: str
    strategy: str
    values: Mapping[str, Any]

    def __getitem__(self, setting: Setting[T]) -> T:
        value: T = self.values[setting.name]
        return value

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        return replace(self, values={**self.values, **values})


def whole(low: int, high: int = checks.MAX_STORED_INTEGER) -> Check[int]:
    return partial(checks.whole_number, low=low, high=high)


def real(low: float, high: float = np.inf) -> Check[float]:
    return partial(checks.real_number, low=low, high=high)


def one_of(*choices: str) -> Check[str]:
    return partial(checks.one_of, choices=choices)


def optional(check: Check[T]) -> Check[T | None]:
    return lambda name, value: None if value is None else check(name, value)


def _participants(name: str, value: object) -> tuple[str, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of participants, not {checks.quoted(value)}")
    return tuple(sorted({checks.participant(each) for each in value}))


def _plain_data(_: str, metadata: object) -> dict[str, Any]:
    """A copy in JSON's types. Anything else is refused now, so that saving cannot fail later."""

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

    if metadata is None:
        return {}
    if not isinstance(metadata, Mapping):
        raise InputError(f"metadata must be a dict, not {type(metadata).__name__}")
    try:
        text = json.dumps(plain(metadata), ensure_ascii=False).encode()
        return dict(json.loads(text, parse_int=integer))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"metadata must hold only what JSON can: {error}") from None


SEED = Setting("seed", 0, whole(0), "Decides everything random.", fixed=True)
BUDGET: Setting[int | None] = Setting(
    "budget",
    None,
    optional(whole(1)),
    "Stop at this many answers. Open questions use it up too.",
)
HOLDOUT_SHARE: Setting[float] = Setting(
    "holdout",
    0,
    real(0, MAX_HOLDOUT),
    "The share of questions that are random, and kept out of the fit to test it.",
)
EXCLUDED: Setting[tuple[str, ...]] = Setting(
    "excluded",
    (),
    _participants,
    "For `configure`: those who get no more questions, and whose answers are kept but not used.",
)
METADATA: Setting[dict[str, Any]] = Setting(
    "metadata", {}, _plain_data, "Anything of your own that JSON can hold, stored with the rest."
)
COMMON = SEED, BUDGET, EXCLUDED, METADATA
