"""Makes `Answers` of the rows that were kept: their items, participants, times and counts."""

import math
import shlex
import unicodedata
from dataclasses import replace

import numpy as np

from frft_engine.answers.read import details
from frft_engine.answers.read.cells import FEWEST_COUNTED, plain
from frft_engine.answers.read.collect import BLANK, Cells
from frft_engine.answers.read.containers import distinct_labels
from frft_engine.answers.read.copies import copies
from frft_engine.answers.read.frames import Frame
from frft_engine.answers.read.layout import ENOUGH_ROWS
from frft_engine.answers.read.numbers import column_of_numbers
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.rows import Rows, left_out_note
from frft_engine.answers.read.words import as_whole
from frft_engine.answers.table import CHECK, SURPLUS, UNINFORMATIVE, Answers, from_shown, where
from frft_engine.common import checks
from frft_engine.common.arrays import Floats, Ints, Mask, grouped, repeats_an_item
from frft_engine.common.errors import InputError
from frft_engine.common.settings import Item

# Of median times. Where the title gives no unit, one above the first is in milliseconds.
LONGEST_SECONDS, SHORTEST_MILLISECONDS = 100, 300
LONGEST_TITLED_SECONDS = 600

MEANINGS = {
    "winner": "what was chosen",
    "participant": "who answered",
    "role": "which rows are practice or checks",
    "seconds": "how long an answer took",
}


class Assembly:
    """`answers`, with `notes` on whatever had to be assumed for them."""

    def __init__(self, cells: Cells, rows: Rows, request: Request, frame: Frame | None) -> None:
        self._count_is_given, self.has_counts = "count" in request.columns, False
        self._cells, self._kept, self._texts = cells, rows.sieve.kept, list(cells.texts)
        self._is_known = rows.words.is_known
        self._by_table = grouped(cells.table[self._kept])
        self._by_layout = grouped(cells.layout[self._kept])
        self.notes: list[str] = []
        self.in_milliseconds: set[str] = set()  # the titles of such columns

        items, shown = self._items(np.ascontiguousarray(rows.shown[self._kept]), frame)
        outcome, is_tie = cells.kind.outcome_of_picks(rows.positions[self._kept]), rows.is_tie
        outcome[is_tie[self._kept]] = 0
        answers = from_shown(
            cells.kind,
            items,
            shown,
            outcome,
            has_layout=self._has_layout(outcome),
            participant_codes=self._participants(),
            role_codes=self._roles(shown),
            texts=self._texts,
            seconds=self._seconds(),
            label_titles=tuple(cells.labels),
            label_codes=np.c_[cells.head[:, :0], *cells.labels.values()][self._kept],
        )
        self._refuse_copies(answers)
        self._note_unused_columns(answers.seconds)
        self.answers = self._repeated(_without_spare_texts(answers))

    def _new_code(self, text: str) -> int:
        self._texts.append(text)
        return len(self._texts) - 1

    def _items(self, codes: Ints, frame: Frame | None) -> tuple[tuple[Item, ...], Ints]:
        """The items in order, and the codes as indexes into them."""
        known = frame.items if frame else {}
        columns = self._cells.layouts[0].parts.columns
        used = np.flatnonzero(np.bincount(codes.ravel()))
        texts = [self._texts[code] for code in used]
        names: list[Item]
        items: list[Item]
        if known and known.keys() >= {*texts}:  # indexes keep their gaps, and names their order
            names, items = [known[text] for text in texts], list(known.values())
            if items != list(range(len(items))):
                items = list(filter({*names}.__contains__, items))
        elif (
            texts
            and all(wholes := [_whole(text, frame) for text in texts])
            and not (frame and frame.holds_text(columns))
        ):
            numbers = [int(whole or 0) for whole in wholes]
            names = list(numbers)
            items = list(_with_gaps(sorted({*numbers}), self._cells.is_our_own))
        else:
            names = list(texts)
            items = [*filter({*texts}.__contains__, known), *sorted({*texts} - known.keys())]
            self.notes += _suspect_names([self._texts[c] for c in used if not self._is_known[c]])
        checks.whole_number("the number of items", len(items), 0, checks.MAX_ITEMS)
        index, by_code = (
            {item: at for at, item in enumerate(items)},
            np.zeros(len(self._texts), np.int32),
        )
        by_code[used] = [index[name] for name in names]
        return tuple(items), by_code[codes]

    def _has_layout(self, outcome: Ints) -> Mask:
        """Some tools put the options in the order of the answer, which is no leaning to a side."""
        has_layout = self._cells.is_shown[self._kept]
        for at, rows in self._by_layout.items():
            layout, first = self._cells.layouts[at], int(outcome[rows[0]].argmin())
            is_sorted = has_layout[rows].all() and not outcome[rows, first].any()
            if is_sorted and len(rows) >= ENOUGH_ROWS and not layout.has_row_and_options:
                has_layout[rows] = False
                self.notes.append(
                    f"every answer is option {first + 1}, under "
                    f"{layout.title(layout.parts.shown[first])!r}, so the columns seem sorted by "
                    "the answer, and the sides are taken as unknown. If they are as they were "
                    "shown, these answers kept to one side"
                )
        return has_layout

    def _participants(self) -> Ints:
        """Of several tables, one that names nobody is taken to be one person's."""
        codes, tables = self._cells.participant[self._kept], self._cells.tables
        if not self._cells.is_our_own:
            gaps = [c for c in np.flatnonzero(np.bincount(codes)) if details.is_gap(self._texts[c])]
            codes[np.isin(codes, gaps)] = BLANK
        self._named = codes.copy()
        labels, unnamed = distinct_labels([tables[at].label for at in self._by_table]), []
        for label, (at, rows) in zip(labels, self._by_table.items(), strict=True):
            if len(labels) > 1 and not codes[rows].any():
                codes[rows] = self._new_code(label)
                unnamed.append(f"{label!r} for {tables[at].name}")
        if unnamed:
            self.notes.append(
                "where no column names the participant, the name of the file or sheet does, such "
                f"as {unnamed[0]}"
            )
        return codes

    def _roles(self, shown: Ints) -> Ints:
        """Only an attention check shows an item twice."""
        roles, twice = self._cells.role[self._kept], np.flatnonzero(repeats_an_item(shown))
        own = np.array([self._texts[code] for code in roles[twice]], object)
        roles[twice[own != SURPLUS]] = self._new_code(CHECK)
        if unmarked := sum(role not in UNINFORMATIVE for role in own):
            self.notes.append(f"rows that show an item twice, left out as checks: {unmarked:,}")
        return roles

    def _seconds(self) -> Floats:
        seconds, codes = self._cells.time[self._kept], self._cells.time_text[self._kept]
        for title, rows in self._by_title("seconds").items():
            times, in_text = seconds[rows], codes[rows] != BLANK
            if in_text.any():
                largest = times[np.isfinite(times)].max(initial=0)
                times[in_text] = self._numbers(codes[rows][in_text], title, largest, are_times=True)
                no_gap = ~np.array([*map(details.is_gap, self._texts)])[codes[rows]]
                if unreadable := (np.isnan(times) & no_gap).sum():
                    self.notes.append(f"response times that are no number, ignored: {unreadable:,}")
            times[~((times >= 0) & (times < np.inf))] = np.nan
            if not np.isnan(times).all() and self._is_in_milliseconds(
                title, float(np.nanmedian(times))
            ):
                times /= 1000
                self.in_milliseconds.add(title)
            seconds[rows] = times
        return seconds

    def _is_in_milliseconds(self, title: str, median: float) -> bool:
        unit = details.unit_of(title)
        if unit is None:
            found = median > LONGEST_SECONDS
            is_doubtful = found and median < SHORTEST_MILLISECONDS
        else:
            # NEXT's older tables say "(s)" above milliseconds.
            found = unit == "ms" or (unit == "s" and median > LONGEST_TITLED_SECONDS)
            is_doubtful = unit != "ms" and median > LONGEST_TITLED_SECONDS
        if is_doubtful:
            taken, other = ("milliseconds", "seconds") if found else ("seconds", "rt_ms")
            self.notes.append(
                f"the times under {title!r} have a median of {median:,.0f}, and are taken as "
                f"{taken}; if they are not, title the column {other}"
            )
        return found

    def _repeated(self, answers: Answers) -> Answers:
        """With a row for each answer that a count stands for, so that no model overlooks one."""
        counts, codes = np.ones(len(answers.shown)), self._cells.count_text[self._kept]
        for title, rows in self._by_title("count").items():
            # Counts are whole. So where some have no mark, a mark in others parts thousands.
            some_are_plain = any(self._texts[code].isdecimal() for code in np.unique(codes[rows]))
            values = self._numbers(codes[rows], title, beside=999 if some_are_plain else 0)
            if self._count_is_given or self._are_counts(values, answers, rows, title):
                counts[rows], self.has_counts = values, True
        if not self.has_counts:
            return answers
        if (wrong := ~((counts >= 0) & (counts < 2**53) & (counts == counts.round()))).any():
            at = int(wrong.argmax())
            raise InputError(
                f"{self._cells.place(np.flatnonzero(self._kept)[at])}: "
                f"{checks.quoted(self._texts[codes[at]])} is no count of answers; mend it, or give "
                "--count= to take each row once"
            )
        checks.whole_number("the sum of the counts", int(counts.sum()), 0, checks.MAX_TRIPLES)
        if zeros := int((counts == 0).sum()):
            self.notes.append(left_out_note(zeros, "with a count of 0"))
        repeated = where(answers, np.repeat(np.arange(len(counts)), counts.astype(int)))
        return replace(repeated, question_ids=-1 - np.arange(len(repeated.shown)))

    def _are_counts(self, values: Floats, answers: Answers, rows: Ints, title: str) -> bool:
        """For a column that only its title suggests. Refuses one that could be either."""
        numbers, people = values[np.isfinite(values)], answers.participant_codes[rows]
        each = len(rows) / len(np.unique(people))  # rows to a participant
        is_distinct = len(np.unique(values + 1j * people)) >= 0.9 * len(rows)
        may_be_trials = (
            each >= FEWEST_COUNTED and is_distinct and numbers.max(initial=0) <= 2 * each
        )
        is_timed = not np.isnan(answers.seconds[rows]).all()  # which suggests a row for each trial
        if plain(title) in details.TITLES["count"]:
            if not (may_be_trials or is_timed) or (numbers == 1).all():
                return True
        elif may_be_trials or is_timed or len(np.unique(numbers)) < 2:
            return False
        raise InputError(
            f"{self._cells.tables[0].name}: the column {checks.quoted(title)} may say how many "
            f"answers a row stands for, or something else; give --count {shlex.quote(title)}, or "
            "--count= to take each row once"
        )

    def _by_title(self, detail: str) -> dict[str, Ints]:
        """The rows that have this detail, by the title of its column."""
        found: dict[str, list[Ints]] = {}
        for at, rows in self._by_layout.items():
            if detail in (layout := self._cells.layouts[at]).details:
                found.setdefault(layout.title(layout.details[detail]), []).append(rows)
        return {title: np.concatenate(rows) for title, rows in found.items()}

    def _numbers(self, codes: Ints, title: str, beside: float, are_times: bool = False) -> Floats:
        """Those of a column. `beside` is one more, whose size helps to tell what "1,250" means."""
        used, places = np.unique(codes, return_inverse=True)
        cells = [*(self._texts[code] for code in used), f"{beside:.0f}"]
        place = f"{self._cells.tables[0].name}, column {title!r}"
        return column_of_numbers(cells, place, either_will_do=are_times)[places]

    def _refuse_copies(self, answers: Answers) -> None:
        if len(self._by_table) > 1 and (
            pair := next(copies(answers, self._by_table, self._named), None)
        ):
            one, other = (self._cells.tables[at].name for at in pair)
            raise InputError(
                f"{other} has the same answers as {one}, in whole or in part, and they would count "
                "twice. If it is a copy, leave it out; if they overlap, take the shared rows out "
                "of one; if they are two people's, tell them apart in a column participant"
            )

    def _note_unused_columns(self, seconds: Floats) -> None:
        unknown, layouts = int((self._named == BLANK).sum()), self._cells.layouts
        has_one_column = all("participant" in layout.details for layout in layouts)
        if 0 < unknown < len(seconds) and has_one_column and not self._cells.is_our_own:
            self.notes.append(f"the participant is blank or NA in {unknown:,} of the answers")
        lacks = {"participant": unknown == len(seconds), "seconds": np.isnan(seconds).all()}
        for layout in layouts:
            for field, at in layout.hints.items():
                if lacks.get(field, True):
                    self.notes.append(
                        f"the column {layout.title(at)!r} is not used; if it says "
                        f"{MEANINGS[field]}, give --{field} {shlex.quote(layout.title(at))}"
                    )


def _without_spare_texts(answers: Answers) -> Answers:
    """The collected texts hold every item and time too, and the table needs only its own."""
    is_used = np.zeros(len(answers.texts), bool)
    is_used[answers.participant_codes] = is_used[answers.role_codes] = True
    is_used[answers.label_codes] = True
    codes = (is_used.cumsum() - 1).astype(np.int32)
    return replace(
        answers,
        texts=tuple(answers.texts[code] for code in np.flatnonzero(is_used).tolist()),
        participant_codes=codes[answers.participant_codes],
        role_codes=codes[answers.role_codes],
        label_codes=codes[answers.label_codes],
    )


def _whole(text: str, frame: Frame | None) -> str | None:
    """In a file, an id of more than 15 digits stays text. In a frame it is a number already."""
    return text if frame and len(text) > 15 and text.isdecimal() else as_whole(text)


def _with_gaps(numbers: list[int], is_our_own: bool) -> list[int]:
    """Indexes keep their gaps. They are close, not in steps, and in our exports start at 0."""
    are_close = numbers[0] >= 0 and numbers[-1] - numbers[0] < 2 * len(numbers)
    has_steps = math.gcd(*(number - numbers[0] for number in numbers)) > 1
    are_indexes = are_close and not has_steps and not (is_our_own and numbers[0] > 0)
    return list(range(numbers[0], numbers[-1] + 1)) if are_indexes else numbers


def _suspect_names(names: list[str]) -> list[str]:
    notes, first = list[str](), dict[str, str]()
    for name in sorted(names):
        twin = first.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        if twin != name and not notes:
            notes.append(f"{name!r} and {twin!r} differ only in case or form, but are two items")
    words = [name for name in names if not as_whole(name)]
    if 0 < len(words) <= len(names) / 5:
        notes.append(f"most items are indexes, but {words[0]!r} is not, and counts as an item too")
    elif gap := next(filter(details.is_gap, names), None):
        notes.append(f"{gap!r} is taken as an item; if it stands for none, name it with --missing")
    return notes
