"""What a comparison of two groups gives, and its words."""

from dataclasses import dataclass
from typing import Any

from frft_engine.api.given_groups import listed
from frft_engine.arrays import Floats
from frft_engine.evaluation.comparison import LEVEL


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    """Whether two groups see the items differently, and where. `compare` makes these.

    Attributes:
        verdict: The result in plain words.
        p_value: The chance of so large a difference, if both groups had one map. None where the
            answers cannot tell, as with too few participants; the verdict then says why.
        permutations: How many ways of labelling the participants that rests on, the true one too.
        groups: Their names.
        participants: How many of each group's were tested.
        items: Those that both groups' answers mention. The arrays follow their order.
        embeddings: Each group's own map, of shape (n, dim), aligned with the other.
        correlation: Between the two maps' distances. Noise alone keeps it below 1.
        shifts: How far apart each item's two positions are, in mean distances. Noise alone shifts
            every item, so go by `moved`.
        item_p_values: Corrected for the number of items; NaN where `p_value` is None.
        moved: The items whose p-value is at most 0.05, the clearest first.
        notes: What was left out or assumed.
    """

    verdict: str
    p_value: float | None
    permutations: int
    groups: tuple[str, str]
    participants: tuple[int, int]
    items: tuple[Any, ...]
    embeddings: tuple[Floats, Floats]
    correlation: float
    shifts: Floats
    item_p_values: Floats
    moved: tuple[Any, ...]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"


def p_text(p_value: float) -> str:
    """Two digits, or more where those would hide which side of the level it is on."""
    short = f"{p_value:.2g}"
    return f"{p_value:.4g}" if float(short) == LEVEL else short


def verdict(groups: tuple[str, str], p_value: float, moved: tuple[Any, ...]) -> str:
    between = f"{groups[0]!r} and {groups[1]!r} (p = {p_text(p_value)})"
    if p_value > LEVEL:
        return (
            f"No difference was found between {between}. That does not make their maps the same: "
            "a smaller difference takes more participants to show."
        )
    if not moved:
        return f"The maps differ between {between}. No single item can be named as the cause."
    count = f"{len(moved):,} item{'s' * (len(moved) > 1)}"
    names = listed(moved).removesuffix(".")
    return f"The maps differ between {between}. At least {count} moved: {names}."


def cannot_tell(groups: tuple[str, str], reason: str) -> str:
    return f"The answers cannot tell whether {groups[0]!r} and {groups[1]!r} differ. {reason}."
