"""Turns a file's records into `Answers`, the same way for every format."""

import re
import sys
import unicodedata
from array import array
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np

from frft_engine import checks
from frft_engine.answers import CHECK, FIT, SURPLUS, Answers, chose_first
from frft_engine.arrays import Ints
from frft_engine.errors import InputError
from frft_engine.formats.csv_out import unguard
from frft_engine.formats.table import number
from frft_engine.observations import NONE
from frft_engine.questions.menu import Menu
from frft_engine.questions.similarity import Similarity, repeats_an_item
from frft_engine.questions.triplet import TRIPLET
from frft_engine.settings import Item

NO_ANSWER = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
MARKED = "1", "true", "yes"
CHECK_ROLES = {"check", "catch", "attention", "attention_check", "attention check"}
LONGEST_MEDIAN_SECONDS = 100  # a column of longer times is in milliseconds
# 3, and 3.0 or 3.000e+00 as pandas and NumPy write it; but not 007, which is a name.
_INDEX = re.compile(r"0|[1-9][0-9]{0,14}")
_FLOAT = re.compile(r"(0|[1-9][0-9]{0,14})([.,]0+|(\.[0-9]+)?[eE]\+0[0-9])")


class Collector:
    def __init__(
        self, path: Path, choices: tuple[str, str] | None = None, kind: Similarity = TRIPLET
    ) -> None:
        self._path, self._kind = path, kind
        self._choices = [choice.strip().casefold() for choice in choices or ("left", "right")]
        self._choices_come_first = choices is not None
        self._codes: dict[str, int] = {}
        self._rows, self._seconds, self._positions = array("i"), array("d"), array("b")
        self._participants: list[str] = []
        self._roles: list[str] = []
        self._clean = lru_cache(maxsize=2**16)(unguard)
        self._first_blank_name: object = None  # NA is a name among names, but a gap among indexes
        self._unreadable_times = 0
        self._left_out: Counter[str] = Counter()

    def add(
        self,
        place: object,
        head: str,
        winner: str,
        loser: str | None = None,
        left: str = "",
        right: str = "",
        participant: str = "",
        role: str = "",
        seconds: str = "",
        excluded: str = "",
    ) -> None:
        """A triplet. `loser` is None where the table has no such column."""
        head, winner, left, right = map(self._clean, (head, winner, left, right))
        loser = None if loser is None else self._clean(loser)
        if self._leaves_out((head, left, right, loser or ""), excluded):
            return
        if (answer := self._resolve(place, winner, loser, left, right)) is None:
            self._left_out["unanswered"] += 1
            return
        winner, loser, side = answer
        if not (head and winner and loser):
            raise self._error(
                place, f"the {'head' if not head else 'loser or an option'} is missing"
            )
        self.keep(place, [head, winner, loser], [side], participant, role, seconds)

    def add_menu(
        self,
        place: object,
        head: list[str],
        picks: list[str],
        others: list[str],
        shown: list[str],
        excluded: str = "",
        **details: str,
    ) -> None:
        """An odd-one-out answer, which has no head, or picks. `shown` may be blank."""
        head, picks, others, shown = (
            list(map(self._clean, part)) for part in (head, picks, others, shown)
        )
        if self._leaves_out((*head, *others, *shown), excluded):
            return
        if all(
            not p or (p.casefold() in NO_ANSWER and any(shown) and p not in shown) for p in picks
        ):
            self._left_out["unanswered"] += 1
            return
        positions = None
        if any(shown):
            positions = [self._position(place, pick, shown) for pick in picks]
            picks = [shown[position] for position in positions]
            others = [option for at, option in enumerate(shown) if at not in positions]
        row = [*head, *picks, *others] if head else [*others, *picks]
        if len(row) > self._kind.width:
            raise self._error(place, "an option is picked twice")
        if len(row) < self._kind.width or not all(row):
            raise self._error(place, "an item is missing")
        self.keep(place, row, positions, **details)

    def _position(self, place: object, pick: str, shown: list[str]) -> int:
        if not pick:
            raise self._error(place, "a pick is missing")
        spelt = [_as_index(option) or option for option in shown]
        if (_as_index(pick) or pick) not in spelt:
            raise self._error(place, f"{pick!r} is none of the options {tuple(shown)}")
        return spelt.index(_as_index(pick) or pick)

    def _leaves_out(self, question: tuple[str, ...], excluded: str) -> bool:
        if {name.casefold() for name in question} <= NO_ANSWER:
            self._left_out["with no question"] += 1
        elif excluded.strip().casefold() in MARKED:
            self._left_out["marked as excluded"] += 1
        else:
            return False
        return True

    def _resolve(
        self, place: object, winner: str, loser: str | None, left: str, right: str
    ) -> tuple[str, str, int] | None:
        """(winner, loser, the winner's side or NONE), or None if the row has no answer."""
        if loser is not None and not (left or right):
            unanswered = not winner or {winner.casefold(), loser.casefold()} <= NO_ANSWER
            return None if unanswered else (winner, loser, NONE)
        options, word = (left, right), winner.casefold()
        if self._choices_come_first and word in self._choices:
            side = self._choices.index(word)
        elif winner and winner in options:
            side = options.index(winner)
        elif _as_index(winner) in (indexes := [_as_index(option) or "" for option in options]):
            side = indexes.index(_as_index(winner) or "")
        elif word in self._choices:
            side = self._choices.index(word)
        elif word in NO_ANSWER:
            return None
        else:
            raise self._error(
                place,
                f"winner {winner!r} is neither option ({left!r}, {right!r}); "
                "if it names a side, say how with --choices LEFT,RIGHT",
            )
        if loser and (_as_index(loser) or loser) != (
            _as_index(options[1 - side]) or options[1 - side]
        ):
            raise self._error(
                place, f"loser {loser!r} is not the other option ({options[1 - side]!r})"
            )
        return options[side], options[1 - side], side

    def keep(
        self,
        place: object,
        row: list[str],
        positions: list[int] | None = None,
        participant: str = "",
        role: str = "",
        seconds: str = "",
    ) -> None:
        """`row` is in the order of the kind's columns, and `positions` as in `Answers`."""
        if self._kind.options == 2 and row[1] == row[2]:
            raise self._error(place, f"both options are {row[1]!r}")
        if not NO_ANSWER.isdisjoint(map(str.casefold, row)):
            self._first_blank_name = self._first_blank_name or place
        self._rows.extend(self._codes.setdefault(name, len(self._codes)) for name in row)
        self._participants.append(sys.intern(self._clean(participant)))
        role = role.strip().casefold()
        self._roles.append(CHECK if role in CHECK_ROLES else sys.intern(role or FIT))
        self._positions.extend(positions or [NONE] * self._kind.picks)
        time = number(seconds) if seconds else None
        self._unreadable_times += time is None and seconds.strip().casefold() not in NO_ANSWER
        self._seconds.append(time if time is not None and 0 <= time < np.inf else np.nan)

    def _error(self, place: object, cause: str) -> InputError:
        where = f"row {place}" if isinstance(place, int) else place
        return InputError(f"{self._path}, {where}: {cause}")

    def finish(self) -> Answers:
        notes = [
            f"{count:,} row{'s' * (count > 1)} {why}, left out"
            for why, count in self._left_out.items()
        ]
        if not self._rows:
            raise InputError(f"{self._path} holds no answers" + "".join(f"; {n}" for n in notes))
        names = [name for name in self._codes if name.casefold() not in NO_ANSWER]
        if self._first_blank_name and all(map(_as_index, names)):
            raise self._error(self._first_blank_name, "an item's index is missing")
        if self._unreadable_times:
            notes.append(f"response times that are no number, ignored: {self._unreadable_times:,}")
        items, indexes = _items(list(self._codes))
        checks.item_count(len(items))
        kind = self._kind
        rows = indexes[np.array(self._rows).reshape(-1, kind.width)]
        if (same := ~kind.is_possible(rows)).any():
            cause = "both options are" if kind.options == 2 else "too many of its options are"
            raise self._error(f"answer {same.argmax() + 1}", f"{cause} the same item")
        positions = np.array(self._positions, int).reshape(-1, kind.picks)
        roles, seconds = np.array(self._roles, object), np.array(self._seconds)
        roles[repeats_an_item(rows) & (roles != SURPLUS)] = CHECK
        if not np.isnan(seconds).all() and np.nanmedian(seconds) > LONGEST_MEDIAN_SECONDS:
            seconds /= 1000
        return Answers(
            items=items,
            rows=rows,
            participants=np.array(self._participants, object),
            roles=roles,
            seconds=seconds,
            chose_left=chose_first(positions),
            times=np.full(len(rows), np.nan),
            question=kind.name,
            picks=kind.picks,
            positions=positions if isinstance(kind, Menu) else None,
            notes=(*notes, *_suspect_names(items)),
        )


def _as_index(name: str) -> str | None:
    if _INDEX.fullmatch(name):
        return name
    value = number(name) if _FLOAT.fullmatch(name) else None
    return str(int(value)) if value is not None and value.is_integer() else None


def _items(names: list[str]) -> tuple[tuple[Item, ...], Ints]:
    """The items in order, and where each name falls among them."""
    indexes = [_as_index(name) for name in names]
    values: list[Item] = list(names)
    items = sorted(values)
    if None not in indexes:
        numbers = [int(index or 0) for index in indexes]
        values, span = list(numbers), range(min(numbers), max(numbers) + 1)
        # Indexes with a few gaps keep their gaps. Numbers far apart are names.
        items = list(span if len(span) <= 2 * len(set(numbers)) else sorted(set(numbers)))
    position = {item: at for at, item in enumerate(items)}
    return tuple(items), np.array([position[value] for value in values], np.int32)


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _suspect_names(items: tuple[Item, ...]) -> list[str]:
    names, notes = [item for item in items if isinstance(item, str)], []
    first: dict[str, str] = {}
    if twin := next((name for name in names if first.setdefault(_fold(name), name) != name), None):
        notes.append(
            f"{first[_fold(twin)]!r} and {twin!r} differ only in case or form, but are two items"
        )
    words = [name for name in names if not _INDEX.fullmatch(name)]
    if 0 < len(words) <= len(names) / 5:
        notes.append(f"most items are indexes, but {words[0]!r} is not, and counts as an item too")
    return notes
