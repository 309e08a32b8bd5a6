"""What each different text in a file may stand for."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.read.cells import number, plain
from frft_engine.answers.read.details import NO_VALUE
from frft_engine.common import checks
from frft_engine.common.arrays import Ints, Mask

NO_CHOICE = {"tie", "same", "equal", "both", "neither", "skip", "skipped", "timeout", "timedout"}
NO_CHOICE |= {"noresponse", "noanswer", "cannottell", "canttell", "dontknow", "unsure", "notsure"}
# 3, and 3.0 or 3.000e+00 as pandas and NumPy write it; but not 007, which is a name.
_INDEX = re.compile(r"0|[1-9][0-9]{0,14}")
_FLOAT = re.compile(r"(0|[1-9][0-9]{0,14})([.,]0+|(\.[0-9]+)?[eE]\+0[0-9])")


def as_index(name: str) -> str | None:
    if _INDEX.fullmatch(name):
        return name
    value = number(name) if _FLOAT.fullmatch(name) else None
    return str(int(value)) if value is not None and value.is_integer() else None


def _first_codes(texts: Iterable[str]) -> Ints:
    first: dict[str, int] = {}
    return np.array([first.setdefault(text, code) for code, text in enumerate(texts)], np.int32)


class Words(NamedTuple):
    """By their codes."""

    texts: list[str]
    is_gap: Mask
    is_no_choice: Mask  # a gap, or a word for a tie or a time-out
    is_index: Mask
    spelling: Ints  # one code for 3 and 3.0
    folded: Ints  # and one for Oak and oak too

    @classmethod
    def of(cls, texts: list[str]) -> "Words":
        indexes = list(map(as_index, texts))
        is_gap = np.array([text.casefold() in NO_VALUE for text in texts])
        is_word = np.array([text in ("-1", "-1.0") or plain(text) in NO_CHOICE for text in texts])
        spelt = [index or text for index, text in zip(indexes, texts, strict=True)]
        is_index = np.array([index is not None for index in indexes])
        return cls(
            texts,
            is_gap,
            is_gap | is_word,
            is_index,
            _first_codes(spelt),
            _first_codes(map(str.casefold, spelt)),
        )

    def mapped(self, function: Callable[[str], object], codes: Ints, dtype: type) -> NDArray[Any]:
        """The function of each code's text, called once for each different one."""
        values: NDArray[Any] = np.zeros(len(self.texts), dtype)
        used = np.flatnonzero(np.bincount(codes.ravel("K")))
        values[used] = [function(self.texts[code]) for code in used]
        return np.asarray(values[codes])

    def quoted(self, codes: Ints) -> str:
        return ", ".join(checks.quoted(self.texts[code]) for code in codes)
