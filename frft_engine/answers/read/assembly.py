"""Makes `Answers` of the rows that were kept, with notes on whatever had to be assumed."""

import shlex

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.kinds.similarity import repeats_an_item
from frft_engine.answers.read import details, names
from frft_engine.answers.read.cells import plain
from frft_engine.answers.read.collector import BLANK, UNREADABLE, Cells
from frft_engine.answers.read.containers import distinct_labels
from frft_engine.answers.table import CHECK, SURPLUS, Answers, old_table
from frft_engine.common import checks
from frft_engine.common.arrays import NONE, Floats, Ints, Mask, grouped

FEWEST_TO_DOUBT = 10  # answers, before it is no chance that all are on one side or two files agree
# Of median times. Where the title gives no unit, one above the first is in milliseconds.
LONGEST_SECONDS, SHORTEST_MILLISECONDS = 100, 300
LONGEST_TITLED_SECONDS = 600
FILES_TO_SEEK = 20  # in the largest
MEANINGS = {
    "winner": "what was chosen",
    "participant": "who answered",
    "role": "which rows are practice or checks",
    "seconds": "how long an answer took",
}
OUR_OWN_TITLES = ["participant", "role", "seconds", "time", "excluded"]


class Assembly:
    def __init__(self, cells: Cells, kept: Mask) -> None:
        self._cells, self._kept, self._texts = cells, kept, np.array(cells.texts, object)
        self._tables, self._layouts = cells.tables, cells.layouts
        self._by_table, self._by_layout = grouped(cells.table[kept]), grouped(cells.layout[kept])
        self.notes: list[str] = []
        self.in_milliseconds: set[str] = set()  # the titles of such columns

    def answers(self, codes: Ints, positions: Ints) -> Answers:
        codes, positions = np.ascontiguousarray(codes[self._kept]), positions[self._kept]
        kind, used = self._cells.kind, np.flatnonzero(np.bincount(codes.ravel()))
        is_our_own = all([*map(plain, e.titles[-5:])] == OUR_OWN_TITLES for e in self._layouts)
        items, indexes = names.items_of(self._texts[used].tolist(), is_our_own)
        checks.item_count(len(items))
        by_code = np.zeros(len(self._texts), np.int32)
        by_code[used] = indexes
        rows, roles = by_code[codes], self._texts[self._cells.role[self._kept]]
        twice = np.flatnonzero(repeats_an_item(rows))
        roles[twice[roles[twice] != SURPLUS]] = CHECK
        participants, seconds = self._participants(), self._seconds()
        positions = self._as_shown(positions.astype(int))
        self._note_copies(rows)
        self._note_unused_columns(seconds, is_our_own)
        self.notes += names.suspect_names(items)
        return old_table(kind, items, rows, positions, participants, roles, seconds=seconds)

    def _participants(self) -> NDArray[np.object_]:
        """Of several tables, one that names nobody is taken to be one person's."""
        codes, by_table = self._cells.participant[self._kept], self._by_table
        participants = self._texts[codes]
        labels = distinct_labels([self._tables[at].label for at in by_table])
        unnamed = []
        for label, (at, rows) in zip(labels, by_table.items(), strict=True):
            if len(by_table) > 1 and (codes[rows] == BLANK).all():
                participants[rows] = label
                unnamed.append(f"{label!r} for {self._tables[at].name}")
        if unnamed:
            self.notes.append(
                "where no column names the participant, the name of the file or sheet does, such "
                f"as {unnamed[0]}"
            )
        return participants

    def _seconds(self) -> Floats:
        seconds = self._cells.seconds[self._kept]
        if unreadable := (seconds == UNREADABLE).sum():
            self.notes.append(f"response times that are no number, ignored: {unreadable:,}")
        seconds[~((seconds >= 0) & (seconds < np.inf))] = np.nan
        titles = [
            e.title(e.details["seconds"]) if "seconds" in e.details else "" for e in self._layouts
        ]
        distinct, title_of = np.unique(titles, return_inverse=True)
        for at, title in enumerate(distinct.tolist()):
            rows = (title_of[self._cells.layout[self._kept]] == at) & ~np.isnan(seconds)
            if rows.any() and self._is_in_milliseconds(title, float(np.median(seconds[rows]))):
                seconds[rows] /= 1000
                self.in_milliseconds.add(title)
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

    def _as_shown(self, positions: Ints) -> Ints:
        """Some tools put the options in the order of the answer, which is no leaning to a side."""
        for at, rows in self._by_layout.items():
            layout, first = self._layouts[at], positions[rows, 0]
            is_ordered = first[0] != NONE and (first == first[0]).all()
            if is_ordered and len(rows) >= FEWEST_TO_DOUBT and not layout.says_it_twice:
                positions[rows] = NONE
                title = layout.title(layout.parts.shown[first[0]])
                self.notes.append(
                    f"every answer is option {first[0] + 1}, under {title!r}, "
                    "so the columns seem sorted by the answer, and the sides are taken as unknown. "
                    "If they are as they were shown, these answers kept to one side"
                )
        return positions

    def _note_copies(self, rows: Ints) -> None:
        """Two files may be the same, or one may be all the others joined."""
        long = {at: own for at, own in self._by_table.items() if len(own) >= FEWEST_TO_DOUBT}
        if len(long) < 2:
            return
        contents = {at: rows[own].tobytes() for at, own in long.items()}
        largest, first = max(contents, key=lambda at: len(contents[at])), dict[bytes, int]()
        for count, (at, content) in enumerate(contents.items()):
            twin = first.setdefault(content, at)
            if twin == at and count < FILES_TO_SEEK and content in contents[largest]:
                twin = largest
            if twin != at:
                self.notes.append(
                    f"both {self._tables[twin].name} and {self._tables[at].name} have the same "
                    "answers, which count twice; if one is a copy, leave it out"
                )
                return

    def _note_unused_columns(self, seconds: Floats, is_our_own: bool) -> None:
        people = np.bincount(self._cells.participant[self._kept])
        codes = np.flatnonzero(people)
        unknown = sum(people[c] for c in codes if self._texts[c].casefold() in details.NO_VALUE)
        has_one_column = all("participant" in layout.details for layout in self._layouts)
        if 0 < unknown < people.sum() and has_one_column and not is_our_own:
            self.notes.append(f"the participant is blank or NA in {unknown:,} of the answers")
        lacks = {"participant": unknown == people.sum(), "seconds": np.isnan(seconds).all()}
        for layout in self._layouts:
            for field, at in layout.hints.items():
                if lacks.get(field, True):
                    self.notes.append(
                        f"the column {layout.title(at)!r} is not used; if it says "
                        f"{MEANINGS[field]}, give --{field} {shlex.quote(layout.title(at))}"
                    )
