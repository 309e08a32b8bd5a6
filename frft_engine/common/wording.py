"""Counts and lists, as messages and reports word them."""

from collections.abc import Callable, Iterable
from typing import Any

from frft_engine.common.checks import quoted

MOST_LISTED = 8


def counted(count: int, noun: str) -> str:
    """Such as "1 answer" or "1,200 answers"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(
    things: Iterable[Any], spell: Callable[[Any], str] = quoted, most: int = MOST_LISTED
) -> str:
    """The first few and how many are left, such as "'ash', 'elm' and 3 more"."""
    every = list(things)
    first = ", ".join(map(spell, every[:most]))
    return f"{first} and {len(every) - most:,} more" if len(every) > most else first
