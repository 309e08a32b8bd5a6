"""Makes an answer of each row of cells, or leaves the row out for a reason.

Each pick is first found among its row's options. The rules then run in turn, and a row goes for
the first that it breaks. A few broken rows are counted and noted. Many show that the table is
misread, and it is refused.
"""

import re
import shlex
from collections.abc import Callable, Container
from functools import partial

import numpy as np

from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.read import details
from frft_engine.answers.read.cells import plain
from frft_engine.answers.read.collect import BLANK, Cells, Flaw
from frft_engine.answers.read.layout import ENOUGH_ROWS, Layout
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import SIDES, is_title, side_marks, side_that_won
from frft_engine.answers.read.words import RECURRING, TIES, Words, as_whole, folded
from frft_engine.answers.table import UNINFORMATIVE
from frft_engine.common.arrays import NONE, Ints, Mask, grouped, repeats_an_item, scrambled
from frft_engine.common.errors import InputError
from frft_engine.common.wording import counted

# The reasons that have a limit, as a share of the rows with a question. A study may well have a
# quarter of time-outs, while with the wrong --choices half of the rows fail, or all.
UNUSABLE, MOST_UNUSABLE = "unanswered or stale", 0.3
BROKEN, MOST_BROKEN = "broken", 0.1
EXCLUDED = "marked as excluded"
FEWEST_FOR_A_PATTERN = 8
_FIELD = re.compile(r'\{\s*"([^"]+)"')  # the first key of a JSON object

HALF = "0.5"  # a tie, among winners that are 1 or 0
MOST_STRAYS = 3  # different ones
SURE, DOUBTFUL = 0.001, 0.05  # the chance that a true answer would look like a stray
ROWS_TO_SETTLE = 20_000


class Sieve:
    """Leaves rows out, and counts them by reason. A reason is worded to follow "3 rows"."""

    def __init__(self, rows: Mask, place: Callable[[int], str]) -> None:
        self.kept, self.total, self._place = rows, int(rows.sum()), place
        self._gone: dict[str, Mask] = {}
        self._examples: dict[str, str] = {}

    def leave_out(self, rows: Mask, reason: str, cause: str | Callable[[int], str] = "") -> None:
        """`cause` says what is the matter with a row. Only the first row's is shown."""
        rows = rows & self.kept
        if not rows.any():
            return
        self.kept, self._gone[reason] = self.kept & ~rows, self.left_out(reason) | rows
        if cause and reason not in self._examples:
            first = int(np.argmax(rows))
            told = cause if isinstance(cause, str) else cause(first)
            self._examples[reason] = f"{self._place(first)}: {told}"

    def left_out(self, reason: str) -> Mask:
        return self._gone.get(reason, np.zeros_like(self.kept))

    def count(self, reason: str) -> int:
        return int(self.left_out(reason).sum())

    def limit(self, reason: str, share: float, advice: str = "", *, of: int) -> None:
        if (count := self.count(reason)) > share * of:
            cause = f"That makes {count:,} of {of:,} rows {reason}, too many to leave out"
            raise InputError(
                "; ".join(filter(None, [f"{self._examples[reason]}. {cause}", advice]))
            )

    def notes(self) -> list[str]:
        return [left_out_note(self.count(why), why, self._examples.get(why)) for why in self._gone]


def left_out_note(count: int, reason: str, example: str | None = None) -> str:
    note = f"{counted(count, 'row')} {reason}, left out"
    return f"{note}; see {example}" if example else note


class Rows:
    """For each row of cells, the codes of the items `shown`, and the `positions` of the picks.

    Where a table does not say how the options were shown, the picks come first. The arrays mean
    something only where `sieve` has kept the row.
    """

    def __init__(self, cells: Cells, request: Request, known: Container[str]) -> None:
        """`known` has names that are surely items."""
        self._cells, self._request, self._kind = cells, request, cells.kind
        self.words = Words.of(cells.texts, request.missing, known)
        self._has_options = np.array([bool(e.parts.shown) for e in cells.layouts])[cells.layout]
        self._is_checked = np.array([each.has_row_and_options for each in cells.layouts])[
            cells.layout
        ]
        self.sieve = Sieve(cells.flaw != Flaw.EMPTY, cells.place)
        self.notes: list[str] = []

        is_shown, picks = cells.is_shown[:, None], np.arange(self._kind.picks, dtype=np.int8)
        options = np.where(is_shown, cells.shown, np.hstack([cells.picks, cells.others]))
        self.shown = np.asfortranarray(np.hstack([cells.head, options]))
        self.positions = np.where(is_shown, _positions(cells, self.words, request.choices), picks)
        self.is_tie = self._find_ties()

        self._leave_out_the_flawed()
        self._leave_out_screens()
        self._leave_out_the_excluded()
        asked = int(self.sieve.kept.sum()) + self.sieve.count(BROKEN)
        self._is_no_item = self._find_no_items()
        self._leave_out_the_unanswered()
        self._leave_out_the_stale()
        if self.sieve.count(UNUSABLE):
            self.sieve.limit(UNUSABLE, *self._limit_and_advice(), of=asked)
            self._refuse_a_lost_table()
        self._leave_out_strays()
        self._leave_out_the_broken()
        self.sieve.limit(BROKEN, MOST_BROKEN, of=asked)

    def _find_ties(self) -> Mask:
        """Only pairs have them. In other kinds of question, a tie is left out."""
        cells, words = self._cells, self.words
        is_marked: Mask = words.mapped(details.truth, cells.tie, bool)
        if self._kind is not PAIR:
            self.sieve.leave_out(is_marked, "marked as a tie")
            return np.zeros_like(is_marked)
        words_for_a_tie = {*TIES, *map(plain, self._request.choices[2:])}
        says_so = words.mapped(
            lambda text: plain(text) in words_for_a_tie or text == HALF, cells.picks[:, 0], bool
        )
        return np.asarray(is_marked | (says_so & (self.positions[:, 0] == NONE)))

    def _find_no_items(self) -> Mask:
        """By code."""
        cells, words, kept = self._cells, self.words, self.sieve.kept
        found = np.zeros(len(words.texts), bool)
        if words.may_be_no_item[1:].any():
            found = words.no_items(
                self.shown[kept],
                is_ordered=~cells.is_shown[kept],
                has_head=self._kind.has_head,
                missing=self._request.missing,
            )
        found[BLANK] = True
        return found

    def _leave_out_the_flawed(self) -> None:
        flaw, leave_out = self._cells.flaw, self.sieve.leave_out
        is_long = flaw == Flaw.TOO_MANY_CELLS
        for at, rows in grouped(self._cells.layout).items() if is_long.any() else ():
            if is_long[rows].sum() > max(1, self.sieve.kept[rows].sum() / 2):
                raise InputError(
                    f"{self._cells.place(rows[is_long[rows].argmax()])}: it has more cells than "
                    f"the header's {len(self._cells.layouts[at].titles)} titles, as most rows "
                    "do. The header is too short, so give every column a title"
                )
        leave_out(
            is_long,
            BROKEN,
            "it has more cells than there are columns, as where a name with the separator in it "
            "lacks quotation marks, or a column of row names lacks a title",
        )
        leave_out(flaw == Flaw.OTHER_SEPARATOR, BROKEN, "it has another separator")
        cause = f"its list does not have {self._kind.options} options"
        leave_out(flaw == Flaw.OTHER_OPTIONS, "with another question", cause)

    def _leave_out_screens(self) -> None:
        """Instructions, fixation crosses and the like, which have a gap for every option."""
        cells, is_none = self._cells, self.words.is_no_option
        is_one_word = (cells.shown == cells.shown[:, :1]).all(axis=1)
        lacks_options = is_none[cells.others].all(axis=1) & is_none[cells.shown[:, 0]] & is_one_word
        lacks_the_rest = is_none[cells.head if self._kind.has_head else cells.picks].all(axis=1)
        is_blank = self._has_options & (cells.others == BLANK).all(axis=1)
        self.sieve.leave_out(lacks_options & (lacks_the_rest | is_blank), "with no question")

    def _leave_out_the_excluded(self) -> None:
        marks = self.words.mapped(details.truth, self._cells.excluded, float)  # None becomes NaN
        self.sieve.leave_out(marks == 1, EXCLUDED)
        unclear = self._cells.excluded[np.isnan(marks) & self.sieve.kept]
        if len(unclear := unclear[~self.words.is_gap[unclear]]):
            self.notes.append(
                f"{len(unclear):,} rows are kept, since their mark under excluded is neither true "
                f"nor false, such as {self.words.quoted(unclear[:1])}"
            )

    def _leave_out_the_unanswered(self) -> None:
        cells, is_gap = self._cells, self.words.is_gap
        lacks_others = self.words.is_no_option[cells.others].all(axis=1)
        names_nothing = np.where(cells.is_shown, self.positions[:, 0] == NONE, lacks_others)
        names_nothing |= self._is_no_item[cells.picks].all(axis=1)
        is_blank = is_gap[cells.picks].all(axis=1) & names_nothing
        self.sieve.leave_out(is_blank & ~(self.is_tie & cells.is_shown), "unanswered")

    def _leave_out_the_stale(self) -> None:
        cells, words, leave_out = self._cells, self.words, self.sieve.leave_out
        first = cells.picks[:, 0]

        def why_lost(at: int) -> str:
            lost = cells.picks[at][self.positions[at] == NONE][0]
            options = [words.texts[code] for code in cells.shown[at]]
            return (
                self._kind.is_no_option(words.texts[lost], options) if lost else "a pick is missing"
            )

        leave_out(cells.flaw == Flaw.MORE_PICKS, UNUSABLE, "it has more picks than most rows")
        leave_out((self.positions == NONE).any(axis=1) & ~self.is_tie, UNUSABLE, why_lost)
        leave_out(
            ~cells.is_shown & self._is_no_item[first] & (first != BLANK),
            UNUSABLE,
            lambda at: f"{words.quoted(first[at, None])} is chosen, but is no item",
        )
        if self._kind.options == 2 and cells.others.any():
            unpicked = np.where(self.positions[:, 0] == 0, self.shown[:, -1], self.shown[:, -2])
            given, other = words.folded[cells.others[:, 0]], words.folded[unpicked]
            leave_out(
                (given != other) & ~words.is_gap[given] & (other != BLANK) & ~self.is_tie,
                UNUSABLE,
                lambda at: (
                    f"loser {words.quoted(cells.others[at])} is not the other option "
                    f"({words.quoted(unpicked[at, None])})"
                ),
            )

    def _refuse_a_lost_table(self) -> None:
        """One file of several may have keys where the others have items, and so give no answer."""
        cells, words = self._cells, self.words
        is_lost = self.sieve.left_out(UNUSABLE) & ~words.may_be_no_item[cells.picks[:, 0]]
        is_lost &= ~np.isin(cells.table, cells.table[self.sieve.kept])
        if is_lost.any() and np.bincount(cells.table[is_lost]).max() >= ENOUGH_ROWS:
            at = int(is_lost.argmax())
            raise InputError(
                f"{cells.place(at)}: {words.quoted(cells.picks[at])} is no option, and this file "
                "gives no answer at all; if that names a place, say how with --choices"
            )

    def _limit_and_advice(self) -> tuple[float, str]:
        """For the unusable rows. The limit is lower where they follow a pattern."""
        cells, words, picks = self._cells, self.words, self._cells.picks[:, 0]
        is_answer = cells.is_shown & ~words.may_be_no_item[picks]
        is_answer &= self.sieve.kept | self.sieve.left_out(UNUSABLE)
        is_lost = is_answer & (self.positions[:, 0] == NONE)
        if is_lost.sum() <= self.sieve.count(UNUSABLE) / 4:
            return MOST_UNUSABLE, "to leave them out all the same, blank their answers"
        if nested := _FIELD.match(words.texts[picks[is_lost.argmax()]]):
            layout = cells.layouts[cells.layout[is_lost.argmax()]]
            field = f"{layout.title(layout.parts.picks[0])}.{nested[1]}"
            return MOST_UNUSABLE, f"to name a field in there, give --winner {shlex.quote(field)}"
        heads = (cells.head == picks[:, None])[is_lost].sum()
        if self._kind.options == 2 and heads > max(1, is_lost.sum() / 2):
            return MOST_BROKEN, (
                "their winner is the head, so if the odd one of three was chosen, give --question "
                "odd_one_out and --options A,B,C"
            )
        values = np.array(sorted(np.unique(picks[is_answer]), key=words.texts.__getitem__))
        if len(values) > self._kind.options + 2:
            return MOST_UNUSABLE, "check that the winner and the options call the items alike"
        is_pattern = len(values) <= self._kind.options and is_answer.sum() >= FEWEST_FOR_A_PATTERN
        how = "LEFT,RIGHT" if self._kind.options == 2 else "and a value for each option, in order"
        if self._kind.picks > 1:
            how += ". But a pick must say which option came next, and not what rank an option got"
        return 0 if is_pattern else MOST_UNUSABLE, (
            f"the answers are {words.quoted(values)}, and if those name places, say how with "
            f"--choices {how}"
        )

    def _leave_out_strays(self) -> None:
        cells, words, shown = self._cells, self.words, self.shown
        is_fitted = ~words.mapped(UNINFORMATIVE.__contains__, cells.role, bool)
        among = (
            self.sieve.kept & is_fitted & ~self._is_no_item[shown].any(axis=1) & ~self._is_checked
        )
        has_buttons = bool(self._request.choices) or any(each.shapes for each in cells.layouts)
        has_buttons = has_buttons and bool(self._has_options.all())
        sure, headers, doubtful = _strays(cells, words, shown, among, has_buttons)

        def cause(at: int) -> str:
            return f"{words.quoted(shown[at])} are in no other question"

        advice = "if this is a header, give it the titles of the first, since the columns below may"
        advice += " be in another order"
        if headers.any():
            at = int(headers.argmax())
            raise InputError(f"{cells.place(at)}: {cause(at)}; {advice}. Else delete the row")
        self.sieve.leave_out(sure, "unlike any other", cause)
        if doubtful.any():
            at = int(doubtful.argmax())
            self.notes.append(
                f"in {cells.place(at)}: {cause(at)}, but are taken as items; {advice}"
            )
        if self._kind.has_head and self._kind.picks == 1:
            rows = shown[among & ~sure & ~doubtful & ~self._has_options]
            mentions = words.mentions(rows)
            is_dense = rows.size >= 2 * RECURRING * np.count_nonzero(mentions)
            for column, fate in (1, "chosen"), (2, "the loser"):
                odd = np.flatnonzero((mentions > 0) & (mentions == words.mentions(rows[:, column])))
                if is_dense and 0 < len(odd) <= MOST_STRAYS:
                    self.notes.append(
                        f"{words.quoted(odd[:1])} is only ever {fate}, but is taken as an item; if "
                        "it stands for none, name it with --missing"
                    )

    def _leave_out_the_broken(self) -> None:
        kind, words, leave_out = self._kind, self.words, self.sieve.leave_out

        def missing(at: int) -> str:
            [row] = kind.rows(self.shown[at, None], kind.outcome_of_picks(self.positions[at, None]))
            gap = self._is_no_item[row].argmax()
            cause = (
                f"the {kind.columns[gap]} is missing" if kind.options == 2 else "an item is missing"
            )
            if row[gap] == BLANK:
                return cause
            return f"{cause}; if {words.quoted(row[gap, None])} is an item, give --missing="

        def repeated(at: int) -> str:
            both = f"both options are {words.quoted(self.shown[at, -1:])}"
            return both if kind.options == 2 else "too many of its options are the same item"

        leave_out(np.asarray(self._is_no_item[self.shown].any(axis=1)), BROKEN, missing)
        are_numbers = words.is_whole[self.shown].all(where=self.sieve.kept[:, None])
        shown = words.spelling[self.shown] if are_numbers else self.shown
        if isinstance(kind, Similarity) and kind.options > 2:
            leave_out(repeats_an_item(self.positions), BROKEN, "an option is picked twice")
            leave_out(~kind.is_possible(shown), BROKEN, repeated)
        else:
            leave_out(shown[:, -2] == shown[:, -1], BROKEN, repeated)


# Finding each pick among the options.


def _positions(cells: Cells, words: Words, choices: tuple[str, ...]) -> Ints:
    """NONE where a pick is none of them. It may name an option, or be a word for its place."""
    exactly = _first_match(cells.picks, cells.shown)
    for at, layout in enumerate(cells.layouts):
        if not choices and (side := _side_that_won(layout)) is not None:
            rows = cells.layout == at
            by_flag = words.mapped(partial(_flagged_side, side), cells.picks[rows], np.int8)
            if (by_flag != NONE).sum() > len(by_flag) / 2:  # else it names the items after all
                exactly[rows] = by_flag
    if not choices and (exactly != NONE).all(where=cells.is_shown[:, None]):
        return exactly
    loosely = _first_match(words.folded[cells.picks], words.folded[cells.shown])
    if choices:
        if any(map(as_whole, choices)):  # then 2 may mean a tie, and never means item 2
            is_number = words.is_whole[cells.picks]
            exactly[is_number] = loosely[is_number] = NONE
        places = {folded(word): at for at, word in enumerate(choices[: cells.kind.options])}
        chosen = words.mapped(lambda text: places.get(folded(text), NONE), cells.picks, np.int8)
        ways = chosen, exactly, loosely
    else:
        ways = exactly, _by_title(cells, words), loosely
    return np.select([way != NONE for way in ways], ways, NONE)


def _side_that_won(layout: Layout) -> int | None:
    sides = [plain(layout.titles[at]) for at in layout.parts.shown]
    title = plain(layout.titles[layout.parts.picks[0]])
    return side_that_won(title, sides) if layout.kind is PAIR and sides else None


def _flagged_side(side: int, text: str) -> int:
    has_won = details.truth(text) if text else None
    return NONE if has_won is None else side if has_won else 1 - side


def _first_match(picks: Ints, shown: Ints) -> Ints:
    found = np.full_like(picks, NONE, np.int8)
    for at in reversed(range(shown.shape[1])):
        np.copyto(found, at, where=(picks == shown[:, at, None]) & (picks != BLANK))
    return found


def _by_title(cells: Cells, words: Words) -> Ints:
    """For picks that name a side, or the title of an option's column that is no item's name."""
    found = np.full_like(cells.picks, NONE, np.int8)
    items = {plain(words.texts[code]) for code in np.flatnonzero(words.mentions(cells.shown))}
    has_zeros = "0" in words.texts and words.mentions(cells.picks)[words.texts.index("0")] > 0

    def place(layout: Layout, text: str) -> int:
        titles, word = [plain(layout.titles[at]) for at in layout.parts.shown], plain(text)
        if titles.count(word) == 1 and word.strip("0123456789") and word not in items:
            return titles.index(word)
        if layout.kind is PAIR and titles and word not in items and not text.startswith("-"):
            marks = side_marks(titles)  # 1 may well be the second side, if there is a 0 too
            for names in marks, [mark[0] for mark in marks if mark in SIDES]:
                if word in names and not (word.isdecimal() and has_zeros):
                    return names.index(word)
        return SIDES.index(word) if word in SIDES and len(titles) == len(SIDES) else NONE

    for at, rows in cells.rows_by_layout().items():
        found[rows] = words.mapped(partial(place, cells.layouts[at]), cells.picks[rows], np.int8)
    return found


# Strays: rows with the shape of an answer that are none, such as titles or a consent screen.


def _strays(cells: Cells, words: Words, shown: Ints, among: Mask, has_buttons: bool) -> Mask:
    """They name things that no other question does, in a table whose items otherwise recur.

    Gives three masks: rows that surely are strays, and harmless to leave out; those that may be
    headers, below which the columns may mean something else; and doubtful ones. Where options are
    buttons, a screen is known by those alone, since its text may vary.
    """
    found = np.zeros((3, len(among)), bool)
    rows = np.array([words.spelling[column[among]] for column in shown.T]).T
    width = cells.kind.options if has_buttons else cells.kind.width
    start = rows[:ROWS_TO_SETTLE]  # in most files these show every item to be in good company
    if np.isin(rows[:, -1], start[~_alone(start, width, len(words.texts))[0]]).all():
        return found
    is_alone, questions = _alone(rows, width, len(words.texts))
    if has_buttons and is_alone.any():  # a fixed pair of options, below true heads, is no screen
        is_alone &= ~np.isin(rows[:, 0], rows[~is_alone])
    if not 0 < len(np.unique(questions[is_alone])) <= MOST_STRAYS or is_alone.all():
        return found

    # Good and Turing's estimate of the chance that a mention is of an item not seen before.
    mentions = np.bincount(rows[~is_alone].ravel())
    chance = (((mentions == 1).sum() + 1) / (mentions.sum() + 1)) ** width
    is_text = ~words.is_whole[rows].any(axis=1) & words.is_whole[rows[~is_alone]].all()
    is_clear = is_alone & (is_text | (chance < SURE))
    tables = cells.table[among]
    is_first, is_last = np.diff(tables, prepend=-1) != 0, np.diff(tables, append=-1) != 0
    sure = np.isin(questions, questions[is_clear & (is_first | (is_last & is_text) | has_buttons)])
    has_title = words.mapped(lambda text: is_title(plain(text), loosely=True), rows, bool)
    headers = is_clear & ~sure & (is_text | has_title.any(axis=1))
    found[:, among] = sure, headers, is_alone & ~sure & (chance * len(rows) < DOUBTFUL)
    return found


def _alone(rows: Ints, width: int, n: int) -> tuple[Mask, Ints]:
    """Whether a row's last `width` items are only ever seen together; and a number for that set."""
    hashes = scrambled(np.arange(n, dtype=np.uint64)).view(np.int64)
    questions = hashes[rows[:, -width:]].sum(axis=1)
    one_question, is_shared = np.zeros(n, np.int64), np.zeros(n, bool)
    for items in rows.T:
        one_question[items] = questions
    for items in rows.T:
        is_shared[items[one_question[items] != questions]] = True
    return np.asarray(~is_shared[rows[:, -width:]].any(axis=1)), questions
