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

WITNESSES = 2  # on each side of an item
REACH = 16  # ranks, within which others stand in for pairs that were skipped

# Calibrated by benchmarks/sorter.py:
TIED = 0.8  # two items are taken to tie if an answer would say so with this chance


class Doubts(NamedTuple):
    """Of the part of the order that matters."""

    pairs: Ints  # near ones that can be asked, and that their own answers do not confirm
    answers: Ints  # how many each of those has had
    swaps: float  # the expected number of misplaced items that more answers could mend
    skipped_swaps: float  # and of those between neighbours that were skipped


def doubts(belief: Belief, uncertainty: Uncertainty, skipped: Ints) -> Doubts:
    order, top = uncertainty.order, uncertainty.top
    reach = REACH if len(skipped) else WITNESSES
    earlier = np.arange(top or len(order))[:, None]
    later = earlier + np.arange(1, reach + 1)
    exists = later < len(order)
    pairs = order[np.dstack(np.broadcast_arrays(earlier, np.where(exists, later, 0)))]
    askable = exists & ~np.isin(PAIR.keys(pairs.reshape(-1, 2)), skipped).reshape(exists.shape)
    answers, lead = (each[: len(earlier)] for each in uncertainty.votes(reach))
    neighbours, may_ask = pairs[exists[:, 0], 0], askable[exists[:, 0], 0]
    is_tied = uncertainty.tie_chance(neighbours) > TIED
    if not belief.scores.knows_its_noise:  # the width of a tie is a guess then too
        is_tied &= lead[: len(neighbours), 0] >= WITNESSES
    # An item that ties with its neighbour has that one's answers to rest on.
    is_level = np.isin(pairs, neighbours[is_tied]).any(axis=2)
    is_open = _witnesses(askable, later) & (lead <= 0) & ~is_level

    swapped = uncertainty.neighbours[: len(neighbours)] * ~is_tied
    mendable = swapped * fresh_chance(belief, neighbours, belief.data.who[-1:])
    intruders = uncertainty.in_top[len(earlier) + 1 :].sum()
    swaps = mendable[may_ask].sum() + intruders
    opposed, their_answers = _opposed(belief.data, order, len(earlier), skipped)
    unconfirmed = np.r_[pairs[is_open], opposed], np.r_[answers[is_open], their_answers]
    return Doubts(*unconfirmed, swaps, swapped[~may_ask].sum())


def _opposed(data: Data, order: Ints, top: int, skipped: Ints) -> tuple[Ints, Ints]:
    """The pairs with one of the `top` whose answers are mostly against the order, and their counts.

    Asking again tells a slip from a mistake that stays. Not for lists, where a guess brings many.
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
