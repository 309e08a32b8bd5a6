"""Reads answers that name their question by its id.

The session knows what each question showed, so such a table needs no columns of items.

    questionnaire   the session's questions, and which option a cell names
    sheet           a table below its header
    by_row          a row for each answer, as jsPsych, PsychoPy and batches of calls give them
    by_column       a column for each question, as Qualtrics gives them
"""

from collections import Counter
from itertools import chain, islice

from frft_engine.answers.read import records
from frft_engine.answers.read.cells import ROWS_ABOVE_HEADER, Table
from frft_engine.answers.read.containers import distinct_labels
from frft_engine.answers.read.frames import NAME as FRAME
from frft_engine.answers.read.layout import entries
from frft_engine.answers.read.replies import by_column, by_row
from frft_engine.answers.read.replies.questionnaire import Questionnaire
from frft_engine.answers.read.replies.sheet import Found, Sheet, columns_titled
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.rows import MOST_UNUSABLE, left_out_note
from frft_engine.answers.table import Reply, Submission, in_milliseconds
from frft_engine.common import checks
from frft_engine.common.errors import InputError


class ReplyReader:
    """Takes tables one by one. `submissions` then gives their answers, and completes `notes`."""

    def __init__(self, asked: Questionnaire, request: Request) -> None:
        self._asked, self._request = asked, request
        self.sheets: list[tuple[str, list[Found]]] = []  # by label, those with question ids
        self.notes: list[str] = []
        self._counts = Counter[str]()
        self._strays: list[tuple[Found, ValueError]] = []  # answers that are no option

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

    def submissions(self) -> list[Submission]:
        """Where no column names the participant, a file of one list does, or else the list."""
        people: dict[str | None, Submission] = {}
        labels = distinct_labels([label for label, _ in self.sheets])
        for label, (_, found) in zip(labels, self.sheets, strict=True):
            holders = {self._asked.holders[each.question] for each in found}
            is_one_persons = label != FRAME and len(holders) == 1
            for each in found:
                if (reply := self._reply(each)) is None:
                    continue
                of_list = self._asked.holders[each.question]
                name, *others = *each.ids, *([label] if is_one_persons else []), of_list
                if name not in people:
                    name = name and checks.participant(name)
                    people[name] = Submission(name, bool(each.ids), tuple(filter(None, others)), [])
                people[name].replies.append(reply)
        self._note_what_is_left_out()
        return list(people.values())

    def _reply(self, found: Found) -> Reply | None:
        try:
            choice = self._asked.choice(found.cells, found.shown, self._request.choices)
        except ValueError as error:
            self._strays.append((found, error))
            return None
        self._counts["unanswered" if choice is None else "answered"] += 1
        if choice is None:
            return None
        return Reply(found.question, found.shown, choice, in_milliseconds(found.seconds))

    def _note_what_is_left_out(self) -> None:
        """A stray that could be a place shows that the others may be places too, and misread."""
        if unanswered := self._counts["unanswered"]:
            self.notes.append(left_out_note(unanswered, "unanswered"))
        if not self._strays:
            return
        options, (first, error) = self._asked.kind.options, self._strays[0]
        count, total = len(self._strays), len(self._strays) + self._counts["answered"]
        words = {
            word for each, _ in self._strays for cell in each.cells for word in entries(str(cell))
        }
        places = words & {*map(str, range(options + 1))}
        if places or count > MOST_UNUSABLE * total:
            start = 0 if "0" in places else 1
            choices = ",".join(str(start + at) for at in range(options))
            raise InputError(
                f"{first.place}: {error}. That makes {count:,} of {total:,} answers. If they name "
                f"places, give the value for each option in turn, such as --choices {choices}; "
                "else mend them, and check that the question ids are this study's"
            )
        self.notes.append(
            left_out_note(count, "whose answer is no option", f"{first.place}: {error}")
        )
