"""A table with a row for each answer, and a column of question ids.

If it has the items too, they are checked against the question, and say how it was laid out.
"""

import numpy as np

from frft_engine.answers.kinds.base import Kind, Shown
from frft_engine.answers.kinds.ordering import BEST_WORST
from frft_engine.answers.read import details
from frft_engine.answers.read.assemble import LONGEST_SECONDS
from frft_engine.answers.read.cells import Row, plain
from frft_engine.answers.read.numbers import column_of_numbers
from frft_engine.answers.read.replies.questionnaire import Questionnaire
from frft_engine.answers.read.replies.sheet import Found, Sheet, columns_titled
from frft_engine.answers.read.titles import ENDS, LOOSE_WINNERS, ODD_TITLES, Titles
from frft_engine.answers.read.words import NO_CHOICE
from frft_engine.common.arrays import Floats
from frft_engine.common.checks import quoted
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed

ID_TITLES = "questionid", "qid", "customid", "question"
ANSWER_TITLES = "winner", "answer", *ODD_TITLES, *LOOSE_WINNERS, "pick", "picks"
PSYCHOPY_KEYS = ".keys"


class NoAnswers(InputError):
    """A table has question ids, and no column of answers."""


def read(sheet: Sheet, column: int, asked: Questionnaire) -> tuple[list[Found], list[list[str]]]:
    """Its answers by id, and its rows with items but no id; nothing if the ids are not ours."""
    items, is_laid_out = _item_columns(sheet, asked.kind)
    rows, layouts, strays, others = list[Row](), [], [], []
    for row, cells in sheet.rows:
        names = [cells[at] for at in items]
        if details.is_gap(cells[column]):
            if any(names):  # or else it is another screen
                others.append(cells)
        elif (question := asked.question(cells[column])) is None:
            strays.append(
                f"{sheet.table.place(row)}: no question has the id {quoted(cells[column])}"
            )
        elif not (shown := _layout(names, is_laid_out, asked.shown[question], asked)):
            own = listed(asked.names(asked.shown[question]), most=asked.kind.width)
            strays.append(f"{sheet.table.place(row)}: question {question} has other items: {own}")
        else:
            rows.append((row, cells))
            layouts.append((question, shown))
    if items and len(strays) > len(rows):
        if asked.shown:
            title = quoted(sheet.header[column])
            sheet.notes.append(
                f"{sheet.table.name}: {title} has other ids than this study's, and is not used"
            )
        return [], []
    if strays:
        raise InputError(f"{strays[0]}; are these another study's answers?")
    picks = _answer_columns(sheet, asked.kind) if rows else []
    seconds, found = _seconds(sheet, rows, picks), []
    for (row, cells), (question, shown), time in zip(rows, layouts, seconds, strict=True):
        answer = [cells[at] for at in picks]
        found.append(Found(sheet.table.place(row), question, shown, answer, sheet.ids(cells), time))
    return found, others


def _item_columns(sheet: Sheet, kind: Kind) -> tuple[list[int], bool]:
    """Those of a question's items, if the table has them all; and whether they are as shown."""
    if len(shown := columns_titled(sheet.header, kind.places)) == kind.width:
        return shown, True
    if parts := Titles(sheet.header, sheet.named).parts(kind.name):
        columns = [*parts.head, *parts.shown] if parts.shown else parts.columns
        if len(columns) == kind.width:
            return columns, bool(parts.shown)
    return [], False


def _layout(names: list[str], is_laid_out: bool, own: Shown, asked: Questionnaire) -> Shown | None:
    """The question as a row says that it was shown; None if the row has other items."""
    places = [asked.place_of(name, own) for name in names]
    for name, place in zip(names, places, strict=True):
        if place is None and not (details.is_gap(name) or plain(name) in NO_CHOICE):
            return None
    shown = tuple(own[place] for place in places if place is not None)
    if len(shown) < len(own):
        return own
    if sorted(shown) != sorted(own) or (asked.kind.has_head and shown[0] != own[0]):
        return None
    return shown if is_laid_out else own


def _answer_columns(sheet: Sheet, kind: Kind) -> list[int]:
    titles = ENDS if kind.name == BEST_WORST.name else kind.columns[kind.first_pick :][: kind.picks]
    own = columns_titled(sheet.header, titles)
    if len(own) > 1 and "winner" not in sheet.named:
        return own
    if found := sheet.columns(
        "winner", [*titles, *ANSWER_TITLES] if kind.picks == 1 else ANSWER_TITLES
    ):
        return found
    if keys := [at for at, title in enumerate(sheet.header) if title.endswith(PSYCHOPY_KEYS)]:
        return keys  # a row has those of one component, such as the practice's
    raise NoAnswers(
        f"{sheet.table.name} has question ids, but no answers under a title such as answer or "
        "response; name their column with --winner"
    )


def _seconds(sheet: Sheet, rows: list[Row], picks: list[int]) -> Floats:
    of_keys = (sheet.header[at].removesuffix(PSYCHOPY_KEYS) + ".rt" for at in picks)
    columns = sheet.columns("seconds", details.TITLES["seconds"]) or columns_titled(
        sheet.header, of_keys
    )
    if not rows or not columns:
        return np.full(len(rows), np.nan)
    title, times = sheet.header[columns[0]], [max(cells[at] for at in columns) for _, cells in rows]
    seconds = column_of_numbers(times, f"{sheet.table.name}, column {title!r}", either_will_do=True)
    unit, known = details.unit_of(title), seconds[np.isfinite(seconds)]
    if title == "rt" and "time_elapsed" in sheet.header:  # jsPsych's
        unit = "ms"
    is_long = unit is None and len(known) and np.median(known) > LONGEST_SECONDS
    return seconds / 1000 if unit == "ms" or is_long else seconds
