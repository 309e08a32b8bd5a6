"""What is left to ask before an order can be called exact.

The beliefs alone cannot say so, since one mistake that a judge always makes looks like the truth
until another answer contradicts it. So each item must also be compared with the two on each side
of it. Every place in the order then rests on three answers that can contradict each other.
"""

from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.common.arrays import NONE, Floats, Ints, Mask
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.scores import Belief
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.strategies.protocol import Evidence

WITNESSES = 2  # on each side of an item
REACH = 16  # ranks, within which others stand in for pairs that cannot be asked

# Calibrated by benchmarks/richer_sorts.py:
# In a list of this length, two mistakes can put an item far enough off to spoil the order. So each
# must also have an answer with an item so many ranks away, on each side.
SHORT, FURTHER_OFF = range(12, 41), (3, 4, 5)
# An item is given up if all its questions were skipped: so many, and this unlikely by chance.
FEWEST_SKIPS, SKIPS_BY_CHANCE = 8, 1e-4


class Doubts(NamedTuple):
    """About the part of the order that matters."""

    pairs: Ints  # that can be asked, and must be before the order is confirmed
    answers: Ints  # how many each of those has had
    swaps: float  # the expected number of misplaced items that more answers could mend
    lasting_swaps: float  # the same, of those that no question can ask about


def given_up(data: Data, evidence: Evidence) -> tuple[int, ...]:
    """The items that nobody will answer about, such as a text that a model refuses."""
    share = (len(evidence.skipped) + 1) / (len(evidence.skipped) + len(data) + 2)
    is_unlikely = (evidence.skips >= FEWEST_SKIPS) & (share**evidence.skips < SKIPS_BY_CHANCE)
    items = np.intersect1d(np.flatnonzero(is_unlikely & (data.mentions == 0)), evidence.active)
    return tuple(items.tolist()) if len(evidence.active) - len(items) >= data.kind.options else ()


def doubts(belief: Belief, uncertainty: Uncertainty, evidence: Evidence) -> Doubts:
    data, order, skipped = belief.data, uncertainty.order, evidence.skipped
    n, top = len(order), uncertainty.top or len(order)
    # A row for each rank that matters, and a column for each distance from it.
    reach = REACH if len(skipped) or data.kind.options > 2 else max(FURTHER_OFF)
    earlier = np.arange(top)[:, None]
    later = earlier + np.arange(1, reach + 1)
    exists = later < n
    pairs = order[np.dstack(np.broadcast_arrays(earlier, np.where(exists, later, 0)))]
    askable = exists & data.kind.can_compare(earlier, later, n)
    askable &= ~np.isin(PAIR.keys(pairs.reshape(-1, 2)), skipped).reshape(exists.shape)
    answers, lead = (each[:top] for each in uncertainty.votes(reach))

    neighbours, may_ask = pairs[exists[:, 0], 0], askable[exists[:, 0], 0]
    is_tied = uncertainty.are_tied(neighbours) | (_tie_counts(data, neighbours) >= WITNESSES)
    is_open = _witnesses(askable, later) & (lead <= 0)
    if n in SHORT:
        is_open |= askable & _lack_further_witness(lead > 0, later, n)
    # An item that ties with its neighbour has that one's answers to rest on.
    is_open &= ~np.isin(pairs, neighbours[is_tied]).any(axis=2)

    swapped = uncertainty.neighbours[: len(neighbours)] * ~is_tied
    # The stop must not depend on who asks, so repeats are taken to go to whoever answered last.
    mendable = swapped * fresh_chance(belief, neighbours, data.who[-1:])
    swaps = mendable[may_ask].sum() + uncertainty.misplaced[top + 1 :].sum()
    lasting = swapped[~may_ask].sum() + len(evidence.active) - n  # with the items given up

    opposed, their_answers = _opposed(data, order, top, skipped)
    unbeaten = _unbeaten(data, order, top, evidence.skips) if swaps < 1 else opposed[:0]
    is_skipped = np.isin(PAIR.keys(unbeaten), skipped)
    return Doubts(
        np.r_[pairs[is_open], opposed, unbeaten[~is_skipped]],
        np.r_[answers[is_open], their_answers, np.zeros((~is_skipped).sum(), int)],
        swaps,
        lasting + is_skipped.sum(),
    )


def _tie_counts(data: Data, pairs: Ints) -> Ints:
    """For each pair, how many more of its answers are ties than are not."""
    keys, asked = PAIR.keys(pairs), PAIR.keys(data.rows[:, :2])
    return _counts(keys, asked[data.ties]) - _counts(keys, asked[~data.ties])


def _lack_further_witness(is_confirmed: Mask, later: Ints, n: int) -> Mask:
    """The pairs to ask, for the items that have no answer `FURTHER_OFF` on some side."""
    columns, lacking = np.array(FURTHER_OFF) - 1, np.zeros_like(is_confirmed)
    has_ahead = np.isin(np.arange(n + REACH), later[:, columns][is_confirmed[:, columns]])
    lacks_behind = ~is_confirmed[:, columns].any(axis=1) & (later[:, columns[-1]] < n)
    partner = later[:, columns[1]]
    lacking[:, columns[1]] = lacks_behind | (~has_ahead[partner] & (partner >= FURTHER_OFF[-1]))
    return lacking


def _unbeaten(data: Data, order: Ints, top: int, skips: Ints) -> Ints:
    """A pair for each item behind the `top` that never lost or tied: features alone put it there.

    It meets the next such item ahead of it, or after skips a nearby one.
    """
    beaten = np.r_[data.wins[:, 1], data.rows[data.ties].ravel()]
    ranks = top + np.flatnonzero(~np.isin(order[top:], beaten))
    ahead = (np.r_[top - 1, ranks][:-1] - skips[order[ranks]]) % ranks
    return np.asarray(order[np.column_stack([ahead, ranks])])


def _opposed(data: Data, order: Ints, top: int, skipped: Ints) -> tuple[Ints, Ints]:
    """The pairs with one of the `top` whose answers are mostly against the order, and their counts.

    Asking again tells a slip from a systematic error. Not for lists, where a guess brings many.
    """
    rank_of = np.full(data.n, NONE)
    rank_of[order] = np.arange(len(order))
    ranks = rank_of[data.rows[:, :2]]
    matters = (ranks.min(axis=1) >= 0) & (ranks.min(axis=1) < top) & (data.kind.options == 2)
    is_against = (ranks[:, 0] > ranks[:, 1]) & ~data.ties
    keys = PAIR.keys(data.rows[:, :2])
    found, first, against = np.unique(
        keys[matters & is_against], return_index=True, return_counts=True
    )
    answers = _counts(found, keys)
    kept = (2 * against > answers) & ~np.isin(found, skipped)
    return order[ranks[matters & is_against][first[kept], ::-1]], answers[kept]


def _witnesses(askable: Mask, later: Ints) -> Mask:
    """Which pairs are among the nearest that can be asked, for either of their items."""
    forward, columns = askable.cumsum(axis=1), np.arange(askable.shape[1])
    by_later = np.zeros((later.max() + 1, len(columns)), int)
    by_later[later, columns] = askable
    backward = by_later.cumsum(axis=1)[later, columns]
    return np.asarray(askable & (np.minimum(forward, backward) <= WITNESSES))


def fresh_chance(belief: Belief, pairs: Ints, who: Ints) -> Floats:
    """The chance that a further answer to each pair is no copy, from the participant in `who`."""
    errors, data = belief.scores.errors, belief.data
    if not errors.copying.any():
        return np.ones(len(pairs))
    keys, asked = PAIR.keys(pairs), PAIR.keys(data.pairs)
    is_theirs = np.repeat(np.isin(data.who, who), len(data.places))
    others, own = (_counts(keys, asked[data.is_stated & each]) for each in (~is_theirs, is_theirs))
    return errors.fresh(np.column_stack([others, own - own // 2, own // 2]))  # layouts take turns


def _counts(keys: Ints, among: Ints) -> Ints:
    among = np.sort(among)
    return np.asarray(among.searchsorted(keys, "right") - among.searchsorted(keys))
