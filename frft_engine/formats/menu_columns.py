"""Which column holds what, in a table of odd-one-out answers or of picks."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from frft_engine.errors import InputError
from frft_engine.formats.columns import ITEM_FIELDS, TITLES
from frft_engine.formats.table import Row, number, plain
from frft_engine.questions.odd_one_out import ODD_ONE_OUT
from frft_engine.questions.pick import PICK, PickKind
from frft_engine.questions.similarity import Similarity

EXPECTED = {
    ODD_ONE_OUT.name: "alike_1, alike_2, odd; or option_1, option_2, option_3, odd",
    PICK.name: "head and pick_1, ... with other_1, ... or option_1, ...; or head and rank_1, ...",
}


class MenuLayout(NamedTuple):
    """Lists of columns. Where a row has its options as they were shown, those count."""

    kind: Similarity
    head: list[int]  # one, or none
    picks: list[int]
    others: list[int]
    shown: list[int]
    details: dict[str, int]  # participant, role and so on
    header: list[str]


def find_menu_layout(
    top: list[Row],
    rows: Iterator[Row],
    named: Mapping[str, str],
    question: str | None,
    picks: int | None,
    path: Path,
) -> tuple[MenuLayout, Iterator[Row]] | None:
    """The layout and the rows below its header; None if no kind is asked for, and none is found."""
    for at, (row, cells) in enumerate(top):
        if layout := match_menu_titles(cells, named, picks, f"{path}, row {row}"):
            if question not in (None, layout.kind.name):
                raise InputError(f"{path} has {layout.kind.name} answers, not {question} ones")
            return layout, chain(top[at + 1 :], rows)
    if question not in EXPECTED:
        return None
    for at, (_, cells) in enumerate(top):
        filled = [column for column, cell in enumerate(cells) if cell.strip()]
        if len(filled) >= 3:
            if layout := _bare(cells, filled, question, picks):
                return layout, chain(top[at:], rows)
            break
    raise InputError(f"{path} does not have the columns of {question}: {EXPECTED[question]}")


def _bare(
    cells: list[str], filled: list[int], question: str, picks: int | None
) -> MenuLayout | None:
    if any(number(cells[column]) is None for column in filled):
        return None
    if question == ODD_ONE_OUT.name:
        return (
            MenuLayout(ODD_ONE_OUT, [], filled[2:], filled[:2], [], {}, [])
            if len(filled) == 3
            else None
        )
    kind = PickKind(len(filled) - 1, 1 if picks is None else picks)
    return MenuLayout(
        kind, filled[:1], filled[1 : 1 + kind.picks], filled[1 + kind.picks :], [], {}, []
    )


def match_menu_titles(
    cells: list[str], named: Mapping[str, str], picks: int | None, place: str
) -> MenuLayout | None:
    titles = list(map(plain, cells))

    def column(*choices: str) -> list[int]:
        title = next((each for each in choices if each in titles), None)
        if title and titles.count(title) > 1:
            raise InputError(f"{place}: two columns are called {title!r}; rename one")
        return [titles.index(title)] if title else []

    def field(name: str) -> list[int]:
        return column(plain(named[name])) if name in named else column(*TITLES[name])

    def series(stem: str) -> list[int]:
        """Counted from 0 or from 1."""
        numbers = sorted({int(t[len(stem) :]) for t in titles if re.fullmatch(rf"{stem}\d\d?", t)})
        if numbers and (numbers[0] > 1 or numbers[-1] - numbers[0] >= len(numbers)):
            raise InputError(f"{place}: the columns {stem}_... are not numbered in a row")
        return [at for k in numbers for at in column(f"{stem}{k}", f"{stem}{k:02}")]

    odd, alike, shown, ranks = (
        field("winner") if "winner" in named else column("odd", "oddoneout"),
        *map(series, ("alike", "option", "rank")),
    )
    kind: Similarity
    if odd and (len(alike) == 2 or len(shown) == 3):
        kind, head, picked, others = ODD_ONE_OUT, [], odd, alike
    elif (ordered := series("pick") or ranks) and (head := field("head")):
        options = len(shown) or len(ordered) + len(series("other"))
        try:
            kind = PickKind(options, min(len(ordered), options - 1) if picks is None else picks)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if kind.picks > len(ordered):
            raise InputError(f"{place}: there are columns for {len(ordered)} picks, not {picks}")
        picked, others = ordered[: kind.picks], ordered[kind.picks :] + series("other")
    else:
        return None
    if missing := [title for name, title in named.items() if not field(name)]:
        raise InputError(f"{place}: there is no column {missing[0]!r}")
    details = {name: at for name in TITLES if name not in ITEM_FIELDS for at in field(name)}
    return MenuLayout(kind, head, picked, others, shown, details, cells)
