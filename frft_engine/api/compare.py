"""`compare`: test whether two groups of participants differ in their maps or orders, and where.

One is fitted to everyone for the permutation test, and one to each group to show the result.
docs/comparing.md has the method.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from frft_engine.answers.kinds.ordering import Ordering
from frft_engine.api import fits
from frft_engine.api.groups import Groups, check_size, checked_groups, data_about, joined, pooled
from frft_engine.api.inputs import GivenAnswers, refuse_misread
from frft_engine.common import checks, streams
from frft_engine.common.arrays import Floats, Ints, Mask
from frft_engine.common.errors import InputError
from frft_engine.common.wording import counted, listed
from frft_engine.evaluation.metrics import correlation, distance_correlation, superimposed
from frft_engine.evaluation.models import FittedOrder
from frft_engine.evaluation.permutation import LEVEL, Outcome, permutation_test
from frft_engine.evaluation.pulls import Pulls, order_pulls, pulls
from frft_engine.evaluation.quality import Assessment
from frft_engine.evaluation.validation import by_dimension, smallest_good
from frft_engine.models.distances import Distances
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.canonical import canonical
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.estimate import NOISE_AWARE
from frft_engine.models.maps.spectral import LEAST_GAIN
from frft_engine.models.orders import batch

SPARE_DIMS = 2  # added to the common map, to hold a difference outside the groups' own dimensions
STEPS = 5
# {0} is "map" or "order".
NOTHING_FITS = (
    "no {0} predicts these answers much better than chance, so they are too few or too noisy to "
    "show a difference"
)
NOTHING_IN_COMMON = (
    "Each group's answers give a clear {0}, but the test needs one {0} of both, and none fits. "
    "That in itself points to a difference: look at the {0}s and their correlation"
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    """Whether two groups see the items differently, and where. `compare` makes these.

    Attributes:
        verdict: The result in plain words.
        p_value: The chance of so large a difference, if both groups saw alike. None where the
            answers cannot tell, as with too few participants; the verdict then says why.
        permutations: How many ways of labelling the participants that rests on, the true one too.
        groups: Their names.
        participants: How many of each group's were tested.
        items: Those that both groups' answers mention. The arrays follow their order.
        embeddings: Each group's own map, of shape (n, dim), aligned with the other. For
            an order, its scores, of shape (n, 1).
        correlation: Between the two maps' distances, or the two sets of scores.
            Noise alone keeps it below 1.
        shifts: How far apart each item's two positions are, in mean distances, or in the
            scores' standard deviations. Noise alone shifts every item, so go by `moved`.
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
    """A p-value to two digits, or to more if two would round it to the significance level."""
    short = f"{p_value:.2g}"
    return f"{p_value:.4g}" if float(short) == LEVEL else short


def _verdict(
    what: str, groups: tuple[str, str], p_value: float, moved: tuple[Any, ...], obstacle: str | None
) -> str:
    both = f"{groups[0]!r} and {groups[1]!r}"
    if obstacle:
        return f"The answers cannot tell whether {both} differ. {obstacle}."
    between = f"between {both} (p = {p_text(p_value)})"
    if p_value > LEVEL:
        return (
            f"No difference was found {between}. That does not make their {what}s the same: "
            "a smaller difference takes more participants to show."
        )
    if not moved:
        return f"The {what}s differ {between}. No single item can be named as the cause."
    count = counted(len(moved), "item")
    return f"The {what}s differ {between}. At least {count} moved: {listed(moved)}."


def compare(
    first: GivenAnswers,
    second: GivenAnswers | None = None,
    *,
    by: Mapping[Any, Any] | None = None,
    groups: tuple[Any, Any] | None = None,
    paired: bool = True,
    dim: int | Literal["auto"] = "auto",
    seed: int = 0,
) -> Comparison:
    """Do two groups see the items differently? A permutation test over their participants.

    It takes answers about a map or about an order. Groups that only differ in how noisy they are
    see alike. See [comparing](comparing.md).

    Args:
        first: One group's `Answers` or DataFrame; with `by`, everyone's. Excluded participants are
            left out.
        second: The other group's answers, to the same kind of question. Items are matched by name.
        by: In the place of `second`, each participant's group.
        groups: With `by`, the two to compare, if there are more. Else what to call the two.
        paired: Take an id that both groups have for one person who took part twice. The test holds
            even if they are two, but it then takes six a group, and not four, to show anything.
        dim: The maps' number of dimensions, or "auto" as in `embed`.
        seed: Decides the random starts and the permutations.
    """
    if not isinstance(paired, bool):
        raise InputError(f"paired must be True or False, not {checks.quoted(paired)}")
    found = checked_groups(first, second, by, groups)
    for group in found.both:
        refuse_misread(group.answers, f"group {group.name!r}")
    return compare_groups(found, paired, dim, seed)


def compare_groups(
    groups: Groups,
    paired: bool,
    dim: int | str,
    seed: int,
    announce: Callable[[str], object] = lambda step: None,
) -> Comparison:
    seed, shared = checks.whole_number("seed", seed, 0), groups.shared_items
    pool = pooled(groups, paired)
    notes = [*groups.notes, *pool.notes]
    model: _Maps | _Orders
    if isinstance(pool.data.kind, Ordering):
        if dim != "auto":
            raise InputError("these answers give an order, which has no dimensions; leave dim out")
        check_size(pool.data, 1)
        model = _Orders()
    else:
        check_size(pool.data, 1 + SPARE_DIMS)  # refuse early what no dimension would allow
        announce("choosing the dimensions")
        model = _Maps(_dimension(groups, dim), seed)

    untested = Outcome(math.nan, np.full(len(shared), math.nan), 0)
    outcome, obstacle = untested, pool.obstacle
    if not obstacle:
        announce(f"fitting one {model.name} to all")
        pulled, predicts = model.common(pool.data)
        announce("permuting participants")
        outcome = permutation_test(pulled, pool.data, pool.labels, streams.permutations(seed))

    positions, are_clear = [], True
    for group in groups.both:
        announce(f"fitting a group's {model.name}")
        # With the items that only this group has.
        points, is_clear = model.own(data_about(group, list(group.items)))
        point_of = dict(zip(group.items, points, strict=True))
        positions.append(np.array([point_of[name] for name in shared], float))
        are_clear &= is_clear
    if not obstacle and outcome.p_value > LEVEL and not predicts:
        if are_clear:
            outcome, obstacle = untested, NOTHING_IN_COMMON.format(model.name)
        else:
            notes.append(NOTHING_FITS.format(model.name))
    has_moved = outcome.item_p_values <= LEVEL
    one, other, shifts, likeness = model.aligned(positions[0], positions[1], has_moved)

    items = tuple(groups.first.items[name] for name in shared)
    moved = tuple(items[at] for at in np.lexsort((-shifts, outcome.item_p_values)) if has_moved[at])
    names = groups.first.name, groups.second.name
    return Comparison(
        verdict=_verdict(model.name, names, outcome.p_value, moved, obstacle),
        p_value=None if obstacle else outcome.p_value,
        permutations=outcome.labellings,
        groups=names,
        participants=pool.sizes,
        items=items,
        embeddings=(one, other),
        correlation=likeness,
        shifts=shifts,
        item_p_values=outcome.item_p_values,
        moved=moved,
        notes=tuple(notes),
    )


class _Maps(NamedTuple):
    """The steps of a comparison that are a map's own."""

    dim: int
    seed: int
    name: str = "map"

    def common(self, data: Any) -> tuple[Callable[[Ints | None], Pulls], bool]:
        """The pulls on a fit of everyone's answers, and whether that predicts them."""
        beliefs = common_map(data, self.dim, self.seed)
        gain = beliefs.score + math.log(data.kind.outcomes)
        return partial(pulls, beliefs, data), gain >= LEAST_GAIN

    def own(self, data: Any) -> tuple[Floats, bool]:
        """A group's positions, and whether they are clear."""
        found = fits.estimate_map(canonical(data), self.dim, self.seed)
        return found.points, Assessment(
            found.points, fits.beliefs_of(found, data), data
        ).own.is_formed

    def aligned(
        self, one: Floats, other: Floats, has_moved: Mask
    ) -> tuple[Floats, Floats, Floats, float]:
        """Both groups' positions, each item's shift, and the correlation."""
        one, other = superimposed(one, other, has_moved)
        shifts = np.linalg.norm(one - other, axis=1) / (Distances(np.r_[one, other]).mean() or 1)
        return one, other, shifts, distance_correlation(one, other)


class _Orders:
    """As `_Maps`."""

    name = "order"

    def common(self, data: Any) -> tuple[Callable[[Ints | None], Pulls], bool]:
        belief = batch.fit(data)
        return partial(order_pulls, belief, data), FittedOrder(belief, data).is_shown

    def own(self, data: Any) -> tuple[Floats, bool]:
        belief = batch.fit(data)
        scores = -belief.scores.mean[:, None] / belief.scores.spread
        return scores, FittedOrder(belief, data).is_shown

    def aligned(
        self, one: Floats, other: Floats, has_moved: Mask
    ) -> tuple[Floats, Floats, Floats, float]:
        # Items that moved would shift and shrink all the others.
        kept = ~has_moved if has_moved.mean() < 0.5 else np.ones_like(has_moved)
        one, other = one - one[kept].mean(), other - other[kept].mean()
        ratio = (
            math.sqrt((one[kept].std() or 1) / (other[kept].std() or 1)) if has_moved.any() else 1
        )
        one, other = one / ratio, other * ratio
        return one, other, np.abs(one - other)[:, 0], correlation(one, other)


def common_map(data: Data, dim: int, seed: int) -> Beliefs:
    dim = min(dim + SPARE_DIMS, checks.MAX_DIM)
    check_size(data, dim)
    return fits.beliefs_of(fits.estimate_map(canonical(data), dim, seed, NOISE_AWARE), data)


def _dimension(groups: Groups, dim: int | str) -> int:
    items = list(groups.first.items | groups.second.items)
    if not (isinstance(dim, str) and dim == "auto"):
        return checks.dimension(dim, len(items))
    everyone = joined(*(data_about(group, items) for group in groups.both))
    assert isinstance(everyone, Data)
    return smallest_good(by_dimension(everyone))
