"""The kinds of question. A new one is a subclass of `Kind`, and an entry in `KINDS`."""

from collections.abc import Mapping
from typing import Any

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PICK, PickKind
from frft_engine.answers.kinds.ordering import BEST_WORST, LIST, PAIR, Ordering
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common import checks
from frft_engine.common.errors import InputError

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (TRIPLET, ODD_ONE_OUT, PICK, PAIR, LIST, BEST_WORST)
}


def kind_of(question: str, values: Mapping[str, Any]) -> Kind:
    """`values` may hold settings of the kind, among others."""
    return KINDS[checks.one_of("question", question, tuple(KINDS))].sized(values)


def map_kinds() -> tuple[str, ...]:
    return tuple(name for name, kind in KINDS.items() if isinstance(kind, Similarity))


def order_kinds() -> tuple[str, ...]:
    return tuple(name for name, kind in KINDS.items() if isinstance(kind, Ordering))


def map_kind_of(question: str, values: Mapping[str, Any]) -> Similarity:
    kind = kind_of(checks.one_of("question", question, map_kinds()), values)
    assert isinstance(kind, Similarity)
    return kind


def kind_of_rows(question: str, shape: tuple[int, ...], picks: int | None) -> Similarity:
    """For an array of answers, whose width says how many options a pick had."""
    if question != PICK.name:
        if picks not in (None, 1):
            raise InputError('picks is for question="pick"')
        return map_kind_of(question, {})
    options = shape[1] - 1 if len(shape) == 2 else PICK.options
    return PickKind(options, PICK.picks if picks is None else picks)
