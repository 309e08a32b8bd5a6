"""A table with a row for each participant, and a column for each question, titled with its id."""

import re
from collections import Counter, defaultdict

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.ordering import BEST_WORST
from frft_engine.answers.read.cells import number
from frft_engine.answers.read.replies.questionnaire import Cell, Questionnaire
from frft_engine.answers.read.replies.sheet import PERSON_TITLES, Found, Sheet, columns_titled
from frft_engine.answers.read.titles import Titles
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed

# Q17; or a part of it, as Q17_2 for the rank of its second option, and Q17_best.
_TITLE = re.compile(r"(question|q|)[ _-]?([0-9]{1,12})(?:_([0-9]{1,2}|best|worst))?", re.IGNORECASE)
NOT_ANSWERED = "", "-99"  # Qualtrics can write the second where a question was seen and skipped

Parts = dict[str, int]  # a question's columns by their part, which is "" for a whole answer


def questions_of(header: list[str], asked: Questionnaire) -> dict[int, Parts]:
    """The columns of each question, by its id; empty if the table has another shape."""
    matches = {at: m for at, title in enumerate(header) if (m := _TITLE.fullmatch(title.strip()))}
    # Only the longest form of title counts: beside question_17, Q3 is the survey's own.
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


def read(sheet: Sheet, questions: dict[int, Parts], asked: Questionnaire) -> list[Found]:
    """A survey's own Q3 looks like ours. It names no option, and its list is mostly missing."""
    sizes, present = Counter(asked.holders), Counter(asked.holders[each] for each in questions)
    lists = {holder for holder in present if 2 * present[holder] >= sizes[holder]} or {*present}

    def names_options(question: int, parts: Parts) -> bool:
        given = {cells[at] for _, cells in sheet.rows for at in parts.values()} - {*NOT_ANSWERED}
        shown = asked.shown[question]
        return all(
            number(cell) is None and asked.place_of(cell, shown) is not None for cell in given
        )

    ours = {
        question: parts
        for question, parts in questions.items()
        if asked.holders[question] in lists or names_options(question, parts)
    }
    used = {at for parts in ours.values() for at in parts.values()}
    if unused := [t for at, t in enumerate(sheet.header) if at not in used and _TITLE.fullmatch(t)]:
        sheet.notes.append(f"taken for the survey's own questions, and not read: {listed(unused)}")
    found = []
    for row, cells in sheet.rows:
        for question, parts in ours.items():
            given = {part: cells[at] for part, at in parts.items() if cells[at] not in NOT_ANSWERED}
            if given:
                place = f"{sheet.table.place(row)}, column {sheet.header[min(parts.values())]}"
                picks, who = _picks(given, list(parts), asked.kind), sheet.ids(cells)
                found.append(Found(place, question, asked.shown[question], picks, who))
    return found


def _picks(given: dict[str, str], parts: list[str], kind: Kind) -> list[Cell]:
    """A column for each option, in order, holds its rank. Else they hold the picks in turn."""
    ranks = {part: number(cell) for part, cell in given.items()}
    if len(parts) != kind.options or None in ranks.values() or not "".join(parts).isdecimal():
        return [given[part] for part in sorted(given, key=lambda part: part.zfill(2))]
    ranked = sorted((rank, parts.index(part)) for part, rank in ranks.items() if rank)
    if len({rank for rank, _ in ranked}) < len(ranked):
        return ["several options in one place"]
    order: list[Cell] = [position for _, position in ranked]
    return order[:1] + order[-1:] if kind.name == BEST_WORST.name else order[: kind.picks]
