"""What each different text in a table may stand for: an item, a number, a gap or a tie."""

import re
from collections.abc import Callable, Container, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.read.cells import number, plain
from frft_engine.answers.read.details import NO_VALUE
from frft_engine.common.arrays import Ints, Mask
from frft_engine.common.wording import listed

TIES = {"tie", "tied", "draw", "same", "equal", "both", "tiebothbad", "bothbad", "bothgood"}
NO_CHOICE = TIES | {"neither", "skip", "skipped", "timeout", "timedout", "noresponse", "noanswer"}
NO_CHOICE |= {"cannottell", "canttell", "dontknow", "unsure", "notsure"}
RECURRING = 4  # mentions of an item, on average

# 3, and 3.0 or 3.000e+00 as pandas and NumPy write it; but not 007, which is a name.
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FLOAT = re.compile(rf"({_WHOLE.pattern})([.,]0+|(\.[0-9]+)?[eE]\+0[0-9])")


def as_whole(name: str) -> str | None:
    """The plain spelling of a whole number; None for any other name."""
    if _WHOLE.fullmatch(name):
        return name
    value = number(name) if _FLOAT.fullmatch(name) else None
    return str(int(value)) if value is not None and value.is_integer() else None


def folded(text: str) -> str:
    """One spelling for 3 and 3.0, and for Oak and oak."""
    return as_whole(text.strip()) or text.strip().casefold()


class Words(NamedTuple):
    """Each array has an entry for each code."""

    texts: list[str]
    is_whole: Mask
    is_gap: Mask  # blank, NA or the like
    is_known: Mask  # surely an item, whatever it looks like
    may_be_no_item: Mask  # a gap, a negative number, or a word for a tie or a time-out
    spelling: Ints  # one code for 3 and 3.0
    folded: Ints  # and one for Oak and oak too

    @classmethod
    def of(
        cls, texts: list[str], missing: tuple[str, ...] | None, known: Container[str]
    ) -> "Words":
        """`missing` is the user's own list of gaps, if they gave one. An empty one bars all."""
        wholes, folds = list(map(as_whole, texts)), list(map(folded, texts))
        usual = {""} if missing == () else NO_VALUE
        gaps, is_whole = {*map(folded, missing or ())}, np.array(list(map(bool, wholes)))
        is_gap = np.array(
            [t.casefold() in usual or f in gaps for t, f in zip(texts, folds, strict=True)]
        )
        is_known = np.array([bool(text) and text in known for text in texts])
        is_negative = is_whole & np.array([text.startswith("-") for text in texts])
        is_word = np.array([plain(text) in NO_CHOICE for text in texts])
        spelt = (whole or text for whole, text in zip(wholes, texts, strict=True))
        doubtful = is_gap | is_negative | is_word
        codes = _first_codes(spelt), _first_codes(folds)
        return cls(texts, is_whole, is_gap, is_known, doubtful, *codes)

    @property
    def is_no_option(self) -> Mask:
        return self.is_gap & ~self.is_known

    def mapped(self, function: Callable[[str], object], codes: Ints, dtype: type) -> NDArray[Any]:
        """The function of each code's text, called once for each different one."""
        if not codes.any():  # the table has no such column
            return np.full(codes.shape, np.array(function(self.texts[0]), dtype))
        values: NDArray[Any] = np.zeros(len(self.texts), dtype)
        used = np.flatnonzero(self.mentions(codes))
        values[used] = [function(self.texts[code]) for code in used]
        return np.asarray(values[codes])

    def mentions(self, codes: Ints) -> Ints:
        """How often each code is among these."""
        return np.bincount(codes.ravel("K"), minlength=len(self.texts))

    def quoted(self, codes: Ints) -> str:
        return listed((self.texts[code] for code in codes), most=len(codes))

    def no_items(
        self,
        rows: Ints,
        is_ordered: Mask,
        has_head: bool,
        missing: Iterable[str] | None,
    ) -> Mask:
        """By code, the doubtful words that are no item. Items can be called NA, -1 or tie too.

        `rows` has the head, if any, and the options. Where a row `is_ordered`, its first option
        is whatever was chosen. `missing` is the user's own list of gaps, if they gave one.
        """
        by_column = np.array([self.mentions(column) for column in rows.T])
        is_item = by_column.any(axis=0) & ~self.may_be_no_item
        # A row whose pick is in doubt cannot show that word to be an item, unless as its head.
        sure_rows = rows[~(is_ordered & self.may_be_no_item[rows[:, int(has_head)]])]
        was_offered = self.mentions(sure_rows) + (by_column[0] if has_head else 0) > 0
        are_numbers = bool(is_item.any() and self.is_whole[is_item].all())
        do_recur = sure_rows.size >= RECURRING * is_item.sum() > 0
        doubtful = np.flatnonzero(self.may_be_no_item & by_column.any(axis=0))
        are_levels = self.is_whole[doubtful].sum() > 2  # several negative numbers
        gaps = None if missing is None else {*map(folded, missing)}

        def is_none(code: int) -> bool:
            if gaps is not None and (not gaps or folded(self.texts[code]) in gaps):
                return bool(gaps)
            if self.is_known[code] or (self.is_whole[code] and are_levels):
                return False
            if not was_offered[code]:  # it is only ever chosen
                return bool(do_recur or are_numbers)
            if gaps is not None:
                return False
            if are_numbers or self.is_whole[code]:
                return True
            if self.is_gap[code]:
                return not _comes_up_like(by_column[:, code], by_column[:, is_item])
            return bool(has_head and do_recur and not by_column[:2, code].any())  # only the loser

        found = np.zeros(len(self.texts), bool)
        found[doubtful] = list(map(is_none, doubtful.tolist()))
        return found


def _comes_up_like(own: Ints, items: Ints) -> bool:
    """Whether a word is about as common as the items, and in the columns that most are in.

    Both have mentions by column. A missing value is seldom both, since it has other causes.
    """
    if not items.size:
        return True
    totals = items.sum(axis=0)
    is_as_common = np.quantile(totals, 0.1) / 2 <= own.sum() <= 1.5 * totals.max()
    is_expected_in = np.quantile(items, 0.1, axis=1) > 0
    return bool(is_as_common and (own.sum() < 5 * len(own) or own[is_expected_in].all()))


def _first_codes(texts: Iterable[str]) -> Ints:
    first: dict[str, int] = {}
    return np.array([first.setdefault(text, code) for code, text in enumerate(texts)], np.int32)
