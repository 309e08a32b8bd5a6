"""Reads answers that name their question by its id.

The session knows what each question showed, so such a table needs no columns of items.

    asked       the session's questions, and which option a cell names
    sheet       a table below its header
    by_row      a row for each answer, as jsPsych, PsychoPy and batches of calls give them
    by_column   a column for each question, as Qualtrics gives them
"""

from collections import Counter
from itertools import chain, islice

from frft_engine.answers.read import records
from frft_engine.answers.read.cells import ROWS_ABOVE_HEADER, Table
from frft_engine.answers.read.containers import distinct_labels
from frft_engine.answers.read.replies import by_column, by_row
from frft_engine.answers.read.replies.asked import Asked
from frft_engine.answers.read.replies.sheet import Found, Sheet, columns_titled
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.rows import MOST_UNUSABLE, left_out_note
from frft_engine.answers.table import Reply, in_milliseconds
from frft_engine.common import checks
from frft_engine.common.errors import InputError

UNANSWERED, NO_OPTION = "unanswered", "whose answer is no option"


class ReplyReader:
    """Takes tables one by one. `replies` then gives their answers, and completes the `notes`."""

    def __init__(self, asked: Asked, request: Request) -> None:
        self._asked, self._request = asked, request
        self.sheets: list[tuple[str, list[Found]]] = []  # by label, those with question ids
        self.notes: list[str] = []

    def add(self, table: Table) -> list[list[str]] | None:
        """None if it has no question ids of ours. Else its header, and the rows that lack an id."""
        rows = records.with_fields(table, self._request.every([])).rows()
        top = list(islice(rows, ROWS_ABOVE_HEADER))
        for at, (_, header) in enumerate(top):
            ids = columns_titled(header, by_row.ID_TITLES)
            questions = {} if ids else by_column.questions_of(header, self._asked)
            ids = ids or ([] if questions else columns_titled(header, ["id"]))
            if not (ids or questions) or (named := self._request.named(header)) is None:
                continue
            sheet = Sheet(table, header, named, chain(top[at + 1 :], rows))
            others: list[list[str]] = []
            if questions:
                found = by_column.read(sheet, questions, self._asked)
            else:
                found, others = by_row.read(sheet, ids[0], self._asked)
            self.notes += sheet.notes
            if found or questions:
                self.sheets.append((table.label, found))
                return [header, *others]
            break
        return None

    def replies(self) -> list[Reply]:
        replies, left_out, example = [], Counter[str](), None
        for each in self._with_participants():
            try:
                choice = self._asked.choice(each.cells, each.shown, self._request.choices)
            except ValueError as error:
                left_out[NO_OPTION] += 1
                example = example or f"{each.place}: {error}"
                continue
            if choice is None:
                left_out[UNANSWERED] += 1
                continue
            who = checks.participant(each.participant) if each.participant else None
            time = in_milliseconds(each.seconds)
            replies.append(Reply(each.question, each.shown, choice, who, time))
        if (wrong := left_out[NO_OPTION]) > MOST_UNUSABLE * (wrong + len(replies)):
            places = ",".join(map(str, range(self._asked.kind.options)))
            raise InputError(
                f"{example}. That makes {wrong:,} of {wrong + len(replies):,} answers. If they "
                f"name places, give the value for each option in turn, such as --choices {places}; "
                "else check that the question ids are this study's"
            )
        for why, count in left_out.items():
            self.notes.append(left_out_note(count, why, example if why == NO_OPTION else None))
        return replies

    def _with_participants(self) -> list[Found]:
        """Of several tables, one that names nobody is taken to be one person's."""
        every, labels = [], distinct_labels([label for label, _ in self.sheets])
        for label, (_, found) in zip(labels, self.sheets, strict=True):
            if found and not any(each.participant for each in found):
                stand_in = "the name of the file does" if labels[1:] else "each list counts as one"
                self.notes.append(f"where no column names the participant, {stand_in}")
                found = (
                    [each._replace(participant=label) for each in found] if labels[1:] else found
                )
            every += found
        return every
