"""How good a map is, without the truth: an estimate of its τ_AP, and each item's uncertainty.

The estimate is the map's τ_AP against draws of what the truth may be, times the probability that
the answers are not guesses. Beliefs describe one mode in a given number of dimensions, so the draws
come from more than them:

    more dimensions   as many as the answers call for, and one that they may not show yet
    rivals            fits from other random starts that explain the answers as well
    unseen moves      turns and reflections that change no distance which a question compares
"""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.common import streams
from frft_engine.common.arrays import Floats
from frft_engine.common.threads import cached_property, in_threads
from frft_engine.evaluation.metrics import mean_tau_ap
from frft_engine.models.maps.beliefs import Beliefs, Widths
from frft_engine.models.maps.data import DECISIVE, PROVEN, USEFUL, Data, evidence_of_a_map
from frft_engine.models.maps.spectral import has_one_mode

ESTIMATE_HEADS = 100
ITEMS_DRAWN, MOST_DRAWS = 300, 16  # small maps take several draws

# Calibrated by benchmarks/defaults.py:
MAP_ODDS = 3  # that answers are not guesses, before they are seen
RIVALS, RIVALS_IF_WEAK = 2, 8  # the latter where few answers join two groups of the items
RIVALS_LEEWAY = 0.02  # the share of the merit that a rival may lack, beyond luck
HIDES_AN_AXIS = 0.125  # the uncertain share from which spare dimensions count in full
MOSTLY_DISTINCT = 0.8


class Quality(NamedTuple):
    """What a map's own beliefs say of it. They cannot see other modes or missing dimensions."""

    believed_tau_ap: float
    evidence: float  # see `evidence_of_a_map`
    is_clear: bool

    def given(self, wider_evidence: float | None) -> "Quality":
        """With the evidence of a map in more dimensions, which shows as well that there is one."""
        if wider_evidence is None:
            return self
        return self._replace(evidence=max(self.evidence, wider_evidence))

    @property
    def tau_ap(self) -> float:
        return self.believed_tau_ap * self.trust

    @property
    def trust(self) -> float:
        """The probability that the answers are not guesses."""
        return (1 + math.tanh((self.evidence + math.log(MAP_ODDS)) / 2)) / 2

    @property
    def shows_a_map(self) -> bool:
        return self.evidence > DECISIVE

    @property
    def is_formed(self) -> bool:
        return self.shows_a_map and self.is_clear


class Assessment:
    """The quality of `points`, which were fitted to `data` with these beliefs. Each part is lazy.

    `own` is quick. The others refit, and take a few times as long as the fit did. Only those that
    are `thorough` also try new random starts.
    """

    def __init__(self, points: Floats, beliefs: Beliefs, data: Data, thorough: bool = True) -> None:
        self._points, self._fitted, self._all, self._thorough = points, beliefs, data, thorough

    @cached_property
    def own(self) -> Quality:
        if not len(self._data):
            return Quality(0, -math.inf, False)
        beliefs = self._beliefs
        found = evidence_of_a_map(beliefs, self._data)
        return Quality(self._against(beliefs), found, beliefs.is_clear)

    def tau_ap(self) -> float:
        """The estimate against the truth, whatever its dimension."""
        from frft_engine.models.maps import search

        if not len(self._data):
            return 0.0
        needed, spare = self._dimensions
        value = self._against(needed)
        # Near-ties may not hold a map together in spare dimensions, and it then loses most merit.
        kept, had = (search.merit(each, self._data) for each in (spare, needed))
        if kept > had / 2 - search.merit_tolerance(self._data):
            # An axis can hide in the beliefs' error, so it counts for less as they narrow.
            weight = math.sqrt(min(needed.uncertain_share / HIDES_AN_AXIS, 1))
            value += weight * min(self._against(spare) - value, 0)
        if self._thorough:
            others = self._rivals if needed is self._fitted else rivals(needed, self._data)
            if others:  # a low quantile, since one truth may be far worse than the mean
                value = min(value, float(np.quantile(list(map(self._against, others)), 0.25)))
        return self.own.given(self.wider_evidence).trust * value

    @property
    def wider_evidence(self) -> float | None:
        """That of a map with all the dimensions that are needed; None if this one has them."""
        if not len(self._data) or (needed := self._dimensions[0]).dim == self._fitted.dim:
            return None
        return evidence_of_a_map(needed, self._data)

    @cached_property
    def covariance(self) -> Floats:
        """Of each item's true position about its point, over the rivals and the unseen moves."""
        if not len(self._all):
            return self._fitted.covariance.copy()
        data, rng = self._all, streams.measurement()
        fits, total = [self._fitted, *self._rivals], np.zeros_like(self._fitted.covariance)
        draws = 1 if data.graph.is_rigid(self._fitted.dim) else MOST_DRAWS
        for fit in fits * draws:
            other = fit._replace(mean=_moved(fit.mean, fit.widths, data, rng)).aligned(self._points)
            other = other.scaled(math.sqrt(self._fitted.total_variance / other.total_variance))
            offsets = other.mean - (self._points - self._points.mean(axis=0))
            total += other.covariance + offsets[:, :, None] * offsets[:, None, :]
        return total / (len(fits) * draws)

    @cached_property
    def _data(self) -> Data:
        return one_per_question(self._all)

    @cached_property
    def _beliefs(self) -> Beliefs:
        from frft_engine.models.maps import ep

        if self._data is self._all:
            return self._fitted
        return ep.settle(self._fitted, self._data, streams.measurement())

    @cached_property
    def _dimensions(self) -> tuple[Beliefs, Beliefs]:
        from frft_engine.models.maps import search

        return search.add_dims(self._beliefs, self._data, streams.measurement(), self._thorough)

    @cached_property
    def _rivals(self) -> list[Beliefs]:
        return rivals(self._fitted, self._all)

    def _against(self, beliefs: Beliefs) -> float:
        return believed_tau_ap(self._points, beliefs, self._all)


def believed_tau_ap(points: Floats, beliefs: Beliefs, data: Data) -> float:
    """The mean τ_AP of `points` against draws from the beliefs, by fixed random numbers."""
    rng, count = streams.measurement(), int(np.clip(ITEMS_DRAWN // data.n, 1, MOST_DRAWS))
    draws = (_moved(beliefs.sample(rng), beliefs.widths, data, rng) for _ in range(count))
    return float(np.mean([mean_tau_ap(draw, points, heads=ESTIMATE_HEADS) for draw in draws]))


def _moved(points: Floats, widths: Widths, data: Data, rng: np.random.Generator) -> Floats:
    """After a move that no answer can see. The better the features, the more items they hold."""
    moved = data.graph.moved(points, rng)
    if data.components is None:
        return moved
    is_held = rng.random(data.n) < np.interp(widths.explained, (USEFUL, PROVEN[1]), (0, 1))
    return np.where(is_held[:, None], points, moved)


def rivals(beliefs: Beliefs, data: Data) -> list[Beliefs]:
    """Fits from other random starts, without those that explain the answers clearly worse."""
    from frft_engine.models.maps import search

    if has_one_mode(data, beliefs.mean, streams.measurement()):
        return []

    def restart(number: int) -> Beliefs:
        return search.restart(data, beliefs.dim, streams.rival(number))

    count = RIVALS_IF_WEAK if data.graph.weak_cut else RIVALS
    own = search.merit(beliefs, data)
    least = own - RIVALS_LEEWAY * abs(own) - search.merit_tolerance(data)
    fits = in_threads(restart, range(count))
    return [fit for fit in fits if search.merit(fit, data) >= least]


def one_per_question(data: Data) -> Data:
    """Each question once, with its commonest answer, since repeats would predict each other.

    A question with a tied vote is left out. Where repeats are few, this is `data` itself.
    """
    distinct, question = np.unique(data.kind.keys(data.rows), return_inverse=True)
    if len(distinct) >= MOSTLY_DISTINCT * len(data):
        return data
    picks = question * data.n + data.kind.first_picks(data.rows)
    _, example, votes = np.unique(picks, return_index=True, return_counts=True)
    most = np.zeros(len(distinct), int)
    np.maximum.at(most, question[example], votes)
    leading = example[votes == most[question[example]]]
    winners = leading[np.bincount(question[leading])[question[leading]] == 1]
    # A majority's answer has no participant and no layout.
    return Data.of(data.kind, data.n, data.rows[np.sort(winners)], features=data.features)
