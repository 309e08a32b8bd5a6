"""Which columns hold the items of an answer, going by their titles."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, product
from typing import NamedTuple

from frft_engine.answers.kinds import KINDS
from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.menus import MAX_OPTIONS, ODD_ONE_OUT, PICK, PickKind
from frft_engine.answers.kinds.ordering import BEST_WORST, LIST, PAIR, BestWorstKind, ListKind
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.read import details
from frft_engine.answers.read.cells import plain
from frft_engine.common.errors import InputError

ITEM_TITLES = {
    "head": ("head", "center", "centre", "anchor", "reference"),
    "winner": ("winner", "answer"),
    "loser": ("loser",),
    "left": ("left",),
    "right": ("right",),
}
TITLES = ITEM_TITLES | details.TITLES
ITEM_FIELDS = {*ITEM_TITLES, "options"}
SIDES = "left", "right"
ODD_TITLES = "odd", "oddoneout"
ENDS = "best", "worst"
SERIES = "alike", "option", "rank", "pick", "other"  # each followed by a number
# Tables with two sets of columns, and the set that we take.
PEERS = (
    {"head": "center", "winner": "answer", "left": "left", "right": "right"},  # tripletTools
    {"head": "centerid", "winner": "winnerid", "left": "leftid", "right": "rightid"},  # NEXT
    {name: f"target{name}" for name in ("winner", "left", "right")} | {"head": "targetcenter"},
)
# Other words for winner and loser, which count only side by side.
COUPLES = (
    *(("positive", "negative"), ("pos", "neg"), ("preferred", "notpreferred")),
    *(("winnername", "losername"), ("winnerid", "loserid")),
    *(("chosen", "rejected"), ("chosen", "notchosen"), ("candidatechosen", "candidatenotchosen")),
)
# Tried last. Such a winner counts only beside the options, against which it is then checked.
LOOSE_HEADS = "probe", "target", "query", "cue", "stimulus"
LOOSE_WINNERS = "picked", "chosen", "choice", "selected", "response", "order", "ranking"
LOOSE_OPTIONS = "option", "opt", "choice", "item", "stimulus", "stim", "image", "img", "word", ""
# Two titles that differ only in these may be the sides of a pair, as model_a and model_b are.
SIDE_MARKS = SIDES, ("first", "second"), ("a", "b"), ("1", "2")
# Of several such twins, the ones that hold the items' names.
SIDE_STEMS = "model", "condition", "system", "player", "team", "candidate", "name", "id"
PAIR_WINNERS = "outputresult", "result", "label", "outcome", "selection", "preferred", "preference"
_PLATFORM_ANSWER = re.compile(r"(output|answer).+")  # as Toloka and Mechanical Turk title them
_WON = re.compile(
    r"(?:is)?(.+?)(?:is)?(?:selected|chosen|picked|preferred|better|won|wins?)|winner(.+)"
)
_KNOWN = {*chain(*TITLES.values(), *(peer.values() for peer in PEERS), ODD_TITLES, ENDS)}
_KNOWN |= {f"{stem}{k}" for stem in SERIES for k in range(MAX_OPTIONS + 1)}
_LOOSE = {*LOOSE_HEADS, *LOOSE_WINNERS, *chain(*COUPLES)}

Named = Mapping[str, list[int]]  # the columns that the user gave for each field


def is_title(word: str, loosely: bool = False) -> bool:
    """Whether a `plain` cell is one of the titles that we know."""
    return word in _KNOWN or (loosely and word in _LOOSE)


def is_item_title(word: str) -> bool:
    """Whether a `plain` cell is a title for a column of items, however loosely."""
    return is_title(word, loosely=True) and word not in chain(*details.TITLES.values())


def side_marks(titles: Sequence[str]) -> tuple[str, ...]:
    """What tells the `plain` titles of two sides apart, such as ("a", "b"); () if nothing does."""
    return next((marks for marks in SIDE_MARKS if [*titles[1:]] == [_twin(titles[0], *marks)]), ())


def side_that_won(title: str, sides: Sequence[str]) -> int | None:
    """The side that a true cell stands for, under a `plain` title such as is_A_selected."""
    if match := _WON.fullmatch(title):
        for names in sides, side_marks(sides), SIDES:
            if (name := match[1] or match[2]) in names:
                return names.index(name)
    return None


def _twin(title: str, own: str, other: str) -> str | None:
    """The title of the other side. A mark of one letter counts only at the end."""
    if len(own) > 1:
        return title.replace(own, other) if own in title else None
    return title[:-1] + other if title.endswith(own) else None


class Parts(NamedTuple):
    """The columns of an answer's items. Where a row has its options as shown, those decide."""

    question: str  # blank where the number of options decides between triplets and picks
    head: list[int]  # one, or none
    picks: list[int]
    others: list[int]
    shown: list[int]

    @property
    def columns(self) -> list[int]:
        return [*self.head, *self.picks, *self.others, *self.shown]

    @property
    def items(self) -> tuple[list[int], ...]:
        return self.head, self.picks, self.others, self.shown

    @property
    def uses(self) -> dict[str, list[int]]:
        """The columns, by what users call them."""
        words = {ODD_ONE_OUT.name: ("odd", "alike"), PICK.name: ("pick", "other")}
        words |= {LIST.name: ("rank", "other"), BEST_WORST.name: ("best and worst", "other")}
        picked, other = words.get(self.question, ("winner", "loser"))
        return {"head": self.head, picked: self.picks, other: self.others, "options": self.shown}


class Titles:
    """A row of cells that may be a header, with the columns that the user has named."""

    def __init__(self, cells: Sequence[str], named: Named | None = None) -> None:
        self._titles = list(map(plain, cells))
        self._named = dict(named or {})
        if not self._named.keys() & ITEM_FIELDS:
            peer = next((each for each in PEERS if {*each.values()} <= {*self._titles}), {})
            self._named |= {field: self._find(title) for field, title in peer.items()}
        if not self.field("winner") and not self.field("loser"):
            for winner, loser in ((self._find(one), self._find(other)) for one, other in COUPLES):
                if winner and loser:
                    self._named |= {"winner": winner, "loser": loser}
        if winner := self._named.get("winner", []):  # left_filename goes with winner_filename
            title = self._titles[winner[0]]
            sides = {side: self._find(title.replace("winner", side)) for side in SIDES}
            if "winner" in title and title != "winner" and all(sides.values()):
                self._named = sides | self._named

    def parts(self, question: str | None, loosely: bool = False) -> Parts | None:
        """Their kind may differ from `question`, where the titles are plain about that.

        With `loosely`, less usual titles count too, and a table with no head may be of pairs.
        """
        if question in (None, TRIPLET.name, PAIR.name) and (found := self._of_two(question)):
            return found
        found = self._of_menu() or self._of_choice(question, loosely) or self._of_list(question)
        return found or (self._of_two(PAIR.name) if loosely and not question else None)

    def details(self) -> dict[str, int]:
        return {field: at for field in details.TITLES for at in self.field(field)[:1]}

    def check(self, parts: Parts, place: str) -> None:
        for title in filter(None, (self._titles[at] for at in parts.columns)):
            if self._titles.count(title) > 1:
                raise InputError(f"{place}: two columns are called {title!r}; rename one")
        if self._named.keys() & ITEM_FIELDS - {"head"}:
            return
        for stem in SERIES:
            numbered = self._numbered(stem)
            is_used = not {*numbered.values()}.isdisjoint(parts.columns)
            if is_used and not _is_a_run(numbered):
                raise InputError(f"{place}: the columns {stem}_... are not numbered in a row")

    def _of_two(self, question: str | None) -> Parts | None:
        head, winner, sides = self.field("head"), self.field("winner"), self._sides()
        # Beside options that are named, a column of losers may have other names for them.
        loser = [] if "left" in self._named and "loser" not in self._named else self.field("loser")
        if question == PAIR.name and not loser:
            sides = sides or self._twins()
            winner = winner or (self._winner_beside(sides) if sides else [])
        if len(winner) != 1 or not (loser or sides) or "options" in self._named:
            return None
        if head:
            return Parts(TRIPLET.name, head, winner, loser, sides)
        return Parts(PAIR.name, [], winner, loser, sides) if question == PAIR.name else None

    def _of_menu(self) -> Parts | None:
        if "winner" in self._named:
            return None
        odd, alike = self._find(*ODD_TITLES), self._series("alike")
        shown = self._named.get("options") or self._series("option")
        if self._find("oddoneout") and not (shown or alike):  # which says what was asked
            shown = self._loose_options()
        if odd and (len(alike) == 2 or len(shown) == 3 or "options" in self._named):
            return Parts(ODD_ONE_OUT.name, [], odd, alike, shown)
        if (picks := self._series("pick") or self._series("rank")) and self.field("head"):
            return Parts(PICK.name, self.field("head"), picks, self._series("other"), shown)
        return None

    def _of_list(self, question: str | None) -> Parts | None:
        others, shown = self._series("other"), self._named.get("options") or self._series("option")
        ends = [at for title in ENDS for at in self._find(title)]
        if len(ends) == 2 and (others or shown) and question in (None, BEST_WORST.name):
            return Parts(BEST_WORST.name, [], ends, others, shown)
        if (ranks := self._series("rank")) and question in (None, LIST.name):
            return Parts(LIST.name, [], ranks, others, shown)
        return None

    def _of_choice(self, question: str | None, loosely: bool) -> Parts | None:
        """A column with the choice, and others with what there was to choose from."""
        if question in (LIST.name, BEST_WORST.name):
            return None
        has_head = question not in (ODD_ONE_OUT.name, PAIR.name)
        head = self.field("head", *(LOOSE_HEADS if loosely else ())) if has_head else []
        shown = self._named.get("options") or self._series("option")
        if loosely and not shown:
            shown = self._sides() or self._loose_options() or self._find("options")
        winner = self.field("winner", *(ODD_TITLES + LOOSE_WINNERS if loosely and shown else ()))
        is_odd = not (question or head or "options" in self._named) and "winner" in self._named
        if winner and (is_odd or question == ODD_ONE_OUT.name):
            alike = self._series("alike")
            has_options = len(shown) == 3 or len(alike) == 2 or "options" in self._named
            return Parts(ODD_ONE_OUT.name, [], winner, alike, shown) if has_options else None
        if not winner or (has_head and not head):
            return None
        if shown or (question == PICK.name and "winner" in self._named):
            return Parts(question or "", head, winner, [], shown)
        loser = self.field("loser") if question in (None, TRIPLET.name) else []
        return Parts(TRIPLET.name, head, winner, loser, []) if loser else None

    def field(self, name: str, *more_titles: str) -> list[int]:
        """The columns that the user gave for a field, or else the one with its title."""
        return self._named[name] if name in self._named else self._find(*TITLES[name], *more_titles)

    def _find(self, *titles: str) -> list[int]:
        """The column with the earliest of these titles, unless the user gave it another use."""
        taken = {*chain.from_iterable(self._named.values())}
        found = (self._titles.index(title) for title in titles if title in self._titles)
        return [at for at in found if at not in taken][:1]

    def _sides(self) -> list[int]:
        sides = self.field("left") + self.field("right")
        return sides if len(sides) == 2 else []

    def _twins(self) -> list[int]:
        """The sides of a pair, by titles that differ only in a mark. None if that is unclear."""
        found = {}
        for title, marks in product(self._titles, SIDE_MARKS):
            sides = self._find(title) + self._find(_twin(title, *marks) or "?")
            has_third = any(_twin(title, marks[0], third) in self._titles for third in "c30")
            if len(sides) == 2 and not has_third and not _WON.fullmatch(title):
                found[title.replace(marks[0], "") if len(marks[0]) > 1 else title[:-1]] = sides
        for stem in *SIDE_STEMS, *LOOSE_OPTIONS:
            if sides := found.get(stem) or found.get(f"input{stem}", []):
                return sides
        return next(iter(found.values())) if len(found) == 1 else []

    def _winner_beside(self, sides: list[int]) -> list[int]:
        names = [self._titles[at] for at in sides]
        flags = [title for title in self._titles if side_that_won(title, names) is not None]
        answers = list(filter(_PLATFORM_ANSWER.fullmatch, self._titles))
        found = self._find(
            *flags, *PAIR_WINNERS, *LOOSE_WINNERS, *(answers if len(answers) == 1 else [])
        )
        return [at for at in found if at not in sides]

    def _numbered(self, stem: str) -> dict[int, int]:
        """Each number that follows the stem in a title, and its column."""
        matches = map(re.compile(rf"{stem}([0-9][0-9]?)").fullmatch, self._titles)
        return dict(sorted((int(match[1]), at) for at, match in enumerate(matches) if match))

    def _series(self, stem: str) -> list[int]:
        return list(self._numbered(stem).values())

    def _loose_options(self) -> list[int]:
        return next(filter(None, map(self._loose_series, LOOSE_OPTIONS)), [])

    def _loose_series(self, stem: str) -> list[int]:
        """Such as opt1, opt2; or item_a, item_b."""
        numbered = self._numbered(stem) if stem else {}
        lettered = {k: at for k in range(26) for at in self._find(stem + chr(ord("a") + k))}
        for series in (numbered, lettered):
            free = [at for at in series.values() if self._find(self._titles[at])]
            if len(free) > 1 and _is_a_run(series):
                return free
        return []


def _is_a_run(numbered: dict[int, int]) -> bool:
    """Whether the numbers go up from 0 or 1 with no gap."""
    return min(numbered) <= 1 and max(numbered) - min(numbered) < len(numbered)


def sized(parts: Parts, picks: int | None, place: str) -> tuple[Kind, Parts]:
    """The kind that so many columns make. Ranks past the picks become the other options."""
    options = len(parts.shown) or len(parts.picks) + len(parts.others)
    question = parts.question or (TRIPLET.name if options == 2 else PICK.name)
    kind: Kind
    if not KINDS[question].settings:
        kind = KINDS[question]
        if options != kind.options:
            raise InputError(f"{place}: {question} has {kind.options} options, not {options}")
        return kind, parts._replace(question=question, picks=parts.picks[:1])
    try:
        if question == BEST_WORST.name:
            kind = BestWorstKind(options)
        elif question == LIST.name:
            kind = ListKind(options, picks or len(parts.picks))
        else:
            kind = PickKind(options, min(len(parts.picks), options - 1) if picks is None else picks)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if kind.picks > len(parts.picks):
        raise InputError(f"{place}: there are columns for {len(parts.picks)} picks, not {picks}")
    others = parts.picks[kind.picks :] + parts.others
    return kind, parts._replace(question=question, picks=parts.picks[: kind.picks], others=others)
