"""Do two groups see the items differently? A permutation test over participants.

One map is fitted to everyone. It does not depend on who is in which group, and so neither do the
participants' pulls on it: permuting those is as exact as refitting would be, and far cheaper.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats, Ints, Mask
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.data import Data
from frft_engine.evaluation.contrasts import ItemContrasts, whole_map
from frft_engine.evaluation.pulls import Pulls, pulls
from frft_engine.evaluation.relabelling import Labels
from frft_engine.observations import NONE

LEVEL = 0.05
TIE = 1e-4  # statistics this close are equal but for rounding


class Outcome(NamedTuple):
    p_value: float
    item_p_values: Floats  # corrected over the items, and never below `p_value`
    labellings: int


class _ItemTest(NamedTuple):
    statistics: Floats  # per item, under the true labels
    p_values: Floats
    largest: Floats  # per labelling


def permutation_test(
    beliefs: Beliefs, data: Data, labels: Labels, rng: np.random.Generator
) -> Outcome:
    """`beliefs` were fitted to all of `data`, whose participants the labels follow."""
    labellings, flips, pulled = labels.labellings(rng), labels.flips(rng), pulls(beliefs, data)
    whole = whole_map(pulled, labels.pairs, labellings)
    items = _test_items(pulled, labellings, flips)

    # One statistic is best at many small moves, and the other at a few large ones. The product of
    # their p-values is judged by the same permutations.
    whole_p = _share_reaching(whole, whole)
    largest_p = _share_reaching(items.largest, items.largest)
    largest_p[0] = max(largest_p[0], items.p_values.min())
    evidence = -np.log(whole_p * largest_p)
    p_value = float(_share_reaching(evidence, evidence[:1])[0])

    item_p_values = np.maximum(items.p_values, p_value)
    suspects = np.flatnonzero(item_p_values <= LEVEL)
    if len(suspects) > 1:
        # An item that moved drags on those that it was shown with. So each must stand out without
        # the answers about any stronger suspect, too.
        strongest_first = suspects[np.argsort(-items.statistics[suspects])]
        owners = _first_in_each(data.rows, strongest_first, data.n)
        alone = _test_items(pulls(beliefs, data, owners), labellings, flips)
        item_p_values = np.maximum(item_p_values, alone.p_values)
    return Outcome(p_value, item_p_values, len(labellings))


def _test_items(pulled: Pulls, labellings: Mask, flips: Mask) -> _ItemTest:
    """An item has to pass two tests.

    The tails of its statistic depend on how many answers a group's members gave, and permuting
    changes those. Flipping signs does not, but is only approximate.
    """
    contrasts = ItemContrasts(pulled)
    statistics = next(contrasts.permuted(labellings[:1]))[0]
    permuted, largest = step_down(statistics, contrasts.permuted(labellings))
    flipped, _ = step_down(statistics, contrasts.flipped(labellings[0], flips))
    return _ItemTest(statistics, np.maximum(permuted, flipped), largest)


def step_down(statistics: Floats, batches: Iterable[Floats]) -> tuple[Floats, Floats]:
    """P-values corrected over the items (Westfall and Young, 1993), and each row's largest value.

    An item is held against the largest, in each row, of itself and the weaker items.
    """
    weakest_first = np.argsort(statistics)
    marks, reached, largest = _less_rounding(statistics[weakest_first]), 0, []
    for batch in batches:
        running = np.maximum.accumulate(batch[:, weakest_first], axis=1)
        reached += (running >= marks).sum(axis=0)
        largest.append(running[:, -1].copy())
    shares, p_values = reached / sum(map(len, largest)), np.empty(len(statistics))
    p_values[weakest_first[::-1]] = np.maximum.accumulate(np.flip(shares))
    return p_values, np.concatenate(largest)


def _share_reaching(statistics: Floats, values: Floats) -> Floats:
    below = np.searchsorted(np.sort(statistics), _less_rounding(values))
    return np.asarray((len(statistics) - below) / len(statistics))


def _less_rounding(values: Floats) -> Floats:
    return np.asarray(values - TIE * (1 + np.abs(values)))


def _first_in_each(rows: Ints, ranked: Ints, n: int) -> Ints:
    """Per row, the first of the ranked items that it has; or NONE."""
    rank = np.full(n, len(ranked))
    rank[ranked] = np.arange(len(ranked))
    return np.asarray(np.r_[ranked, NONE][rank[rows].min(axis=1)])
