"""Turns the collected cells into the rows of answers, and leaves out those that make none."""

import numpy as np

from frft_engine.answers.kinds.similarity import Similarity, repeats_an_item
from frft_engine.answers.read import details, matching, strays
from frft_engine.answers.read.collector import BLANK, Cells, Flaw
from frft_engine.answers.read.sieve import Sieve
from frft_engine.answers.read.words import Words
from frft_engine.answers.table import UNINFORMATIVE
from frft_engine.common.arrays import NONE, Mask
from frft_engine.common.errors import InputError

# The reasons that have a limit, as a share of the rows with a question. A study may well have a
# quarter of ties, while with the wrong --choices half of the rows fail, or all.
UNUSABLE, MOST_UNUSABLE = "unanswered or stale", 0.3
BROKEN, MOST_BROKEN = "broken", 0.1
FEWEST_FOR_A_PATTERN = 8


class Rows:
    """For each row of cells, its `codes` and `positions`: as `rows` and `positions` in `Answers`.

    They mean something only where `sieve` has kept the row.
    """

    def __init__(self, cells: Cells, choices: tuple[str, ...]) -> None:
        self._cells, self._words = cells, Words.of(cells.texts)
        self._has_two_options = cells.kind.options == 2
        self._has_options = np.array([bool(e.parts.shown) for e in cells.layouts])[cells.layout]
        self._is_exact = np.array([each.says_it_twice for each in cells.layouts])[cells.layout]
        self._has_choices = bool(choices)
        self.positions = matching.positions_of(cells, self._words, choices)
        self.codes = matching.rows_of(cells, self.positions)
        self.sieve = Sieve(cells.flaw != Flaw.EMPTY, cells.place)
        self.notes: list[str] = []

        self._leave_out_the_flawed()
        self._leave_out_screens()
        self._leave_out_the_excluded()
        asked = int(self.sieve.kept.sum()) + self.sieve.count(BROKEN)
        self._leave_out_the_unanswered()
        self._leave_out_the_stale()
        if self.sieve.count(UNUSABLE):
            self.sieve.limit(UNUSABLE, *self._limit_and_advice(), of=asked)
        self._leave_out_strays()
        self._leave_out_the_broken()
        self.sieve.limit(BROKEN, MOST_BROKEN, of=asked)

    def _leave_out_the_flawed(self) -> None:
        flaw, leave_out = self._cells.flaw, self.sieve.leave_out
        leave_out(
            flaw == Flaw.TOO_MANY_CELLS,
            BROKEN,
            "it has more cells than there are columns, as where a name with the separator in it "
            "lacks quotation marks, or a column of row names lacks a title",
        )
        leave_out(flaw == Flaw.OTHER_SEPARATOR, BROKEN, "it has another separator")
        cause = f"its list does not have {self._cells.kind.options} options"
        leave_out(flaw == Flaw.OTHER_OPTIONS, "with another question", cause)

    def _leave_out_screens(self) -> None:
        """Instructions, fixation crosses and the like. Items may be called NA, so all must be."""
        cells, is_gap = self._cells, self._words.is_gap
        is_one_word = (cells.shown == cells.shown[:, :1]).all(axis=1)
        lacks_options = is_gap[cells.others].all(axis=1) & is_gap[cells.shown[:, 0]] & is_one_word
        lacks_the_rest = is_gap[cells.head if cells.kind.has_head else cells.picks].all(axis=1)
        is_blank = self._has_options & (cells.others == BLANK).all(axis=1)
        is_screen = lacks_options & (lacks_the_rest | is_blank)
        self.sieve.leave_out(is_screen, "with no question")

    def _leave_out_the_excluded(self) -> None:
        marks = self._words.mapped(details.truth, self._cells.excluded, float)  # None becomes NaN
        self.sieve.leave_out(marks == 1, "marked as excluded")
        if len(unclear := self._cells.excluded[np.isnan(marks) & self.sieve.kept]):
            self.notes.append(details.unclear_marks(len(unclear), self._words.quoted(unclear[:1])))

    def _leave_out_the_unanswered(self) -> None:
        cells, is_gap = self._cells, self._words.is_gap
        lacks_others = is_gap[cells.others].all(axis=1)
        is_no_item = np.where(self._cells.is_shown, self.positions[:, 0] == NONE, lacks_others)
        is_na = is_gap[cells.picks].all(axis=1) & is_no_item
        self.sieve.leave_out((cells.picks == BLANK).all(axis=1) | is_na, "unanswered")

    def _leave_out_the_stale(self) -> None:
        cells, words, leave_out = self._cells, self._words, self.sieve.leave_out
        leave_out(cells.flaw == Flaw.MORE_PICKS, UNUSABLE, "it has more picks than most rows")
        leave_out(
            self._cells.is_shown & (self.positions == NONE).any(axis=1), UNUSABLE, self._why_lost
        )
        leave_out(
            self._picks_no_item(),
            UNUSABLE,
            lambda at: f"{words.quoted(cells.picks[at, :1])} is chosen, but is no item",
        )
        if self._has_two_options:
            given, other = words.folded[cells.others[:, 0]], words.folded[self.codes[:, -1]]
            leave_out(
                (given != other) & (given != BLANK) & (other != BLANK),
                UNUSABLE,
                lambda at: (
                    f"loser {words.quoted(cells.others[at])} is not the other option "
                    f"({words.quoted(self.codes[at, -1:])})"
                ),
            )

    def _why_lost(self, at: int) -> str:
        lost = self._cells.picks[at][self.positions[at] == NONE][:1]
        pick, options = self._words.quoted(lost), self._words.quoted(self._cells.shown[at])
        if self._has_two_options:
            return f"winner {pick} is neither option ({options})"
        return f"{pick} is none of the options ({options})" if lost[0] else "a pick is missing"

    def _picks_no_item(self) -> Mask:
        """With no options to check it against, "tie" is an item only if it is seen to be one."""
        picks, kept = self._cells.picks[:, 0], self.sieve.kept
        may_be: Mask = kept & ~self._has_options & self._words.is_no_choice[picks]
        if not may_be.any():
            return may_be
        others = self.codes[kept & ~may_be]
        items = np.r_[others.ravel(), self._cells.head[kept].ravel()]
        are_indexes = len(others) > 0 and self._words.is_index[others].all()
        is_clear = are_indexes or strays.items_recur(others)
        return np.asarray(may_be & ~np.isin(picks, items) & is_clear)

    def _limit_and_advice(self) -> tuple[float, str]:
        """For the unusable rows. The limit is lower where they follow a pattern."""
        cells, words, picks = self._cells, self._words, self._cells.picks[:, 0]
        is_answer = self._cells.is_shown & ~words.is_no_choice[picks]
        is_answer &= self.sieve.kept | self.sieve.left_out(UNUSABLE)
        is_lost = is_answer & (self.positions[:, 0] == NONE)
        if is_lost.sum() <= self.sieve.count(UNUSABLE) / 4:
            return MOST_UNUSABLE, "to leave them out all the same, blank their answers"
        heads = (cells.head == picks[:, None])[is_lost].sum()
        if self._has_two_options and heads > max(1, is_lost.sum() / 2):
            return MOST_BROKEN, (
                "their winner is the head, so if the odd one of three was chosen, give --question "
                "odd_one_out and --options A,B,C"
            )
        values = np.array(sorted(np.unique(picks[is_answer]), key=words.texts.__getitem__))
        if len(values) > cells.kind.options + 2:
            return MOST_UNUSABLE, "check that the winner and the options call the items alike"
        is_pattern = len(values) <= cells.kind.options and is_answer.sum() >= FEWEST_FOR_A_PATTERN
        how = "LEFT,RIGHT" if self._has_two_options else "and a value for each option, in order"
        if cells.kind.picks > 1:
            how += ". But a pick must say which option came next, and not what rank an option got"
        return 0 if is_pattern else MOST_UNUSABLE, (
            f"the answers are {words.quoted(values)}, and if those name places, say how with "
            f"--choices {how}"
        )

    def _leave_out_strays(self) -> None:
        cells, words = self._cells, self._words
        is_fitted = ~words.mapped(UNINFORMATIVE.__contains__, cells.role, bool)
        among = self.sieve.kept & is_fitted & (self.codes != BLANK).all(axis=1) & ~self._is_exact
        has_buttons = self._has_choices or any(layout.shapes for layout in cells.layouts)
        found = strays.find(
            cells, words, self.codes, among, has_buttons and bool(self._has_options.all())
        )

        def cause(at: int) -> str:
            return f"{words.quoted(self.codes[at])} are in no other question"

        advice = "if this is a header, give it the titles of the first, since the columns below may"
        advice += " be in another order"
        if found.headers.any():
            at = int(found.headers.argmax())
            raise InputError(f"{cells.place(at)}: {cause(at)}; {advice}. Else delete the row")
        self.sieve.leave_out(found.sure, "unlike any other", cause)
        if found.doubtful.any():
            at = int(found.doubtful.argmax())
            self.notes.append(
                f"in {cells.place(at)}: {cause(at)}, but are taken as items; {advice}"
            )
        unchecked = among & ~found.sure & ~found.doubtful & ~self._has_options
        if len(winners := strays.only_winners(cells, self.codes, unchecked)):
            self.notes.append(
                f"{words.quoted(winners[:1])} is only ever chosen, but is taken as an item; if it "
                "stands for no answer, blank it"
            )

    def _leave_out_the_broken(self) -> None:
        codes, kind, words = self.codes, self._cells.kind, self._words

        def missing(at: int) -> str:
            name = kind.columns[codes[at].tolist().index(BLANK)]
            return f"the {name} is missing" if self._has_two_options else "an item is missing"

        def repeated(at: int) -> str:
            both = f"both options are {words.quoted(codes[at, -1:])}"
            return both if self._has_two_options else "too many of its options are the same item"

        leave_out = self.sieve.leave_out
        leave_out(np.asarray((codes == BLANK).any(axis=1)), BROKEN, missing)
        if (words.is_index | words.is_gap)[codes].all(where=self.sieve.kept[:, None]):
            has_gap = np.asarray(words.is_gap[codes].any(axis=1))  # NA is a name only among names
            leave_out(has_gap, BROKEN, "an item's index is missing")
            codes = words.spelling[codes]
        is_twice = self._cells.is_shown & repeats_an_item(self.positions)
        leave_out(is_twice, BROKEN, "an option is picked twice")
        if isinstance(kind, Similarity) and not self._has_two_options:
            leave_out(~kind.is_possible(codes), BROKEN, repeated)
        else:
            leave_out(codes[:, -2] == codes[:, -1], BROKEN, repeated)
