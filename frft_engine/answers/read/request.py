"""`Request`: what the user has said about a table of answers, by arguments or by flags."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import NamedTuple

from frft_engine.answers.kinds import KINDS
from frft_engine.answers.kinds.menus import PICK
from frft_engine.answers.kinds.ordering import LIST, PAIR
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.read.cells import plain
from frft_engine.answers.read.titles import ITEM_FIELDS, TITLES, Named
from frft_engine.common import checks
from frft_engine.common.errors import InputError

FIELDS = *TITLES, "options"
SEVERAL = "options", "winner"  # the fields that can take more than one column

Columns = Mapping[str, str | int | Sequence[str | int]]


class Request(NamedTuple):
    columns: dict[str, list[str]]  # titles or positions, by field; none says that it has no column
    choices: tuple[str, ...]
    question: str | None
    picks: int | None
    missing: tuple[str, ...] | None  # the words that stand for no item; None to judge each
    usual: str = TRIPLET.name  # the question, where neither the user nor the titles say

    @classmethod
    def checked(
        cls,
        columns: Columns | None,
        choices: Sequence[object] | None,
        question: str | None,
        picks: int | None,
        missing: Sequence[str] | None = None,
    ) -> "Request":
        if unknown := (columns or {}).keys() - {*FIELDS}:
            raise InputError(f"columns can name {', '.join(FIELDS)}; not {min(unknown)!r}")
        sides = tuple(str(each).strip().casefold() for each in choices or ())
        if choices is not None and not 2 <= len(sides) == len({*sides} - {""}):
            raise InputError(
                "choices must be two different values, left then right, or one for each option; "
                f"not {choices!r}"
            )
        if question is not None:
            checks.one_of("question", question, tuple(KINDS))
        listed = {field: _listed(field, given) for field, given in (columns or {}).items()}
        if isinstance(missing, str):
            missing = [missing]
        gaps = None if missing is None else tuple(str(each).strip() for each in missing)
        return cls(listed, sides, question, picks, gaps)

    @property
    def fewest_columns(self) -> int:
        may_rank = self.question == PICK.name and "winner" in self.columns
        is_order = (self.question or self.usual) in (PAIR.name, LIST.name)
        return 2 if is_order or "options" in self.columns or may_rank else 3

    def named(self, cells: list[str], numbers_are_titles: bool = False) -> Named | None:
        """The columns, if this row were the header. None if it lacks one of them."""
        found = {}
        for field in self.columns:
            places = [_place(each, cells, numbers_are_titles) for each in self.given(field, cells)]
            if None in places:
                return None
            found[field] = [at for at in places if at is not None]
        return found

    def lacking(self, cells: list[str]) -> list[str]:
        """The columns that were given, and are not in this row."""
        return [each for each in self.every(cells) if _place(each, cells, False) is None]

    def given(self, field: str, cells: list[str]) -> list[str]:
        """A field's columns. Commas separate several, unless they are in a title of this row."""
        given = self.columns[field]
        if len(given) != 1 or field not in SEVERAL or given[0] in map(str.strip, cells):
            return given
        return [each.strip() for each in given[0].split(",")]

    def every(self, cells: list[str]) -> list[str]:
        return [each for field in self.columns for each in self.given(field, cells)]

    @property
    def is_all_by_position(self) -> bool:
        return "winner" in self.columns and all(map(_is_position, self.every([])))


def _listed(field: str, given: object) -> list[str]:
    if given == "" and field not in ITEM_FIELDS:
        return []
    each = [given] if isinstance(given, str | Integral) else given
    if not isinstance(each, Sequence) or not each:
        raise InputError(f"a column is given by its title or its position, not {given!r}")
    if len(each) > 1 and field not in SEVERAL:
        raise InputError(f"{field} takes one column, not {given!r}")
    return list(map(str, each))


def _is_position(given: str) -> bool:
    return given.isdecimal() and len(given) < 10


def _place(given: str, cells: list[str], numbers_are_titles: bool) -> int | None:
    if _is_position(given) and not numbers_are_titles:
        return int(given) - 1 if 0 < int(given) <= len(cells) else None
    for spelt in (str.strip, plain):
        if spelt(given) and spelt(given) in (titles := list(map(spelt, cells))):
            return titles.index(spelt(given))
    return None
