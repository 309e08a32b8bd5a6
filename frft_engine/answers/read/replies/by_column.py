"""A table with a row for each participant, and a column for each question, titled with its id."""

import re
from collections import Counter, defaultdict

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.ordering import BEST_WORST
from frft_engine.answers.read.cells import number
from frft_engine.answers.read.replies.asked import Asked, Cell
from frft_engine.answers.read.replies.sheet import PERSON_TITLES, Found, Sheet, columns_titled
from frft_engine.answers.read.titles import Titles
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed

# Q17; or a part of it, as Q17_2 for the rank of its second option, and Q17_best.
_TITLE = re.compile(r"(question|q|)[ _-]?([0-9]{1,12})(?:_([0-9]{1,2}|best|worst))?", re.IGNORECASE)
NOT_ANSWERED = "", "-99"  # Qualtrics can write the second where a question was seen and skipped

Parts = dict[str, int]  # a question's columns by their part, which is "" for a whole answer


def questions_of(header: list[str], asked: Asked) -> dict[int, Parts]:
    """By id, the questions that these titles name. None do in a table with columns of items."""
    matches = {at: m for at, title in enumerate(header) if (m := _TITLE.fullmatch(title.strip()))}
    # Q3 may be the survey's own, so it does not count beside question_17. Nor does 3 beside Q17.
    stem = max((match[1].lower() for match in matches.values()), key=len, default="")
    if not matches or not (stem or columns_titled(header, PERSON_TITLES)):
        return {}
    if Titles(header).parts(asked.kind.name, loosely=True):
        return {}
    found = defaultdict[int, Parts](dict)
    for at, match in matches.items():
        if match[1].lower() != stem or (question := asked.question(match[2])) is None:
            continue
        if found[question].setdefault((match[3] or "").lower(), at) != at:
            raise InputError(f"two columns are called {header[at]!r}; rename one")
    return found


def read(sheet: Sheet, questions: dict[int, Parts], asked: Asked) -> list[Found]:
    # Likewise Q3, where the table has few other questions of its list, and most of another's.
    sizes, present = Counter(asked.holders), Counter(asked.holders[each] for each in questions)
    lists = {holder for holder in present if 2 * present[holder] >= sizes[holder]} or {*present}
    ours = {each: parts for each, parts in questions.items() if asked.holders[each] in lists}
    used = {at for parts in ours.values() for at in parts.values()}
    if unused := [t for at, t in enumerate(sheet.header) if at not in used and _TITLE.fullmatch(t)]:
        sheet.notes.append(f"taken for the survey's own questions, and not read: {listed(unused)}")
    found = []
    for row, cells in sheet.rows:
        for question, parts in ours.items():
            given = {part: cells[at] for part, at in parts.items() if cells[at] not in NOT_ANSWERED}
            if given:
                place = f"{sheet.table.place(row)}, column {sheet.header[min(parts.values())]}"
                picks, who = _picks(given, len(parts), asked.kind), sheet.participant(cells)
                found.append(Found(place, question, asked.shown[question], picks, who))
    return found


def _picks(given: dict[str, str], columns: int, kind: Kind) -> list[Cell]:
    """A column for each option holds its rank. Else the columns hold the picks in turn."""
    parts = sorted(given, key=lambda part: part.zfill(2))
    ranks = {part: number(given[part]) for part in parts}
    if (
        columns != kind.options
        or None in ranks.values()
        or not {*parts} <= {str(k + 1) for k in range(columns)}
    ):
        return [given[part] for part in parts]
    ranked = sorted((rank, int(part) - 1) for part, rank in ranks.items() if rank)
    if len({rank for rank, _ in ranked}) < len(ranked):
        return ["several options in one place"]
    order: list[Cell] = [position for _, position in ranked]
    return order[:1] + order[-1:] if kind.name == BEST_WORST.name else order[: kind.picks]
