"""Each answer's cavity, and the site that it gets from that: for pairs, and for longer questions.

An answer's *site* is the Gaussian in its items' scores which approximates its likelihood. Only
their differences matter, so it is a precision and a *pull* (precision times mean) on the gap of
every two. Its *cavity* is the belief without that site, which predicts the answer from the others.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats, Mask
from frft_engine.models.likelihood import in_turn
from frft_engine.models.orders.band import TINY
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.errors import Judging

LEAST_REST = 1e-3  # a cavity has at least this share of the belief's precision
AT_A_TIME = 2**14  # answers, so that the work stays in the processor's cache

# Calibrated by benchmarks/sorter.py:
MOST_NARROWING = 0.98  # the share of a gap's variance that one answer may remove
LEAST_SHARE = 0.1  # the lower limit on the factor in `_without_negatives`


class PairCavities(NamedTuple):
    """For each answer to a pair, the belief in its margin: its loser's score less its winner's."""

    margin: Floats
    variance: Floats
    side: Floats  # 1 if the winner was shown first, -1 if not, and 0 if that is not known
    ties: Mask

    @classmethod
    def of(cls, data: Data, gaps: Floats, variance: Floats, *site: Floats) -> "PairCavities":
        return cls(*cavity(gaps, variance, *site), sides(data)[:, 0], data.ties)

    def where(self, kept: Any) -> "PairCavities":
        return PairCavities(*(each[kept] for each in self))

    def attentive(self, judging: Judging) -> Floats:
        """The chance that an attentive answer would be this one."""
        above, below, _ = self._bounds(judging)
        return self._within(above, below)

    def lean_force(self, judging: Judging) -> Floats:
        """The derivative of each answer's log likelihood by the lean."""
        return self._derivatives(judging)[0] * self.side

    def sites(self, judging: Judging, weights: Floats) -> tuple[Floats, Floats]:
        """The precision and pull that give the belief the moments of cavity times likelihood.

        They are those of one answer. `weights` are `Data.weights`.
        """
        force, curvature = self._derivatives(judging)
        narrowing = _without_negatives(curvature * self.variance, weights).clip(max=MOST_NARROWING)
        curvature, rest = narrowing / self.variance, 1 - narrowing
        return curvature / rest, (force + self.margin * curvature) / rest

    def _within(self, above: Floats, below: Floats) -> Floats:
        """The chance that the margin seems to be in the answer's range, from its `_bounds`."""
        from scipy.special import ndtr

        return np.asarray(ndtr(above) - (ndtr(below) if self.ties.any() else 0))

    def _bounds(self, judging: Judging) -> tuple[Floats, Floats, Floats]:
        """How far the margin is above each end of the answer's range, in deviations; and those."""
        deviation = np.sqrt(self.variance + judging.sigma**2)
        margin, width = self.margin + judging.lean * self.side, judging.tie_width
        low, high = np.where(self.ties, -width, width), np.where(self.ties, width, 1e9)
        return (margin - low) / deviation, (margin - high) / deviation, deviation

    def _derivatives(self, judging: Judging) -> tuple[Floats, Floats]:
        """The slope of the log likelihood by the margin, and its negative curvature."""
        if len(self.margin) > AT_A_TIME:
            parts = (slice(at, at + AT_A_TIME) for at in range(0, len(self.margin), AT_A_TIME))
            found = [
                PairCavities._derivatives(self.where(part), judging.where(part)) for part in parts
            ]
            force, curvature = map(np.concatenate, zip(*found, strict=True))
            return force, curvature
        above, below, deviation = self._bounds(judging)
        chance = judging.chance(self._within(above, below))
        scale = judging.attention / chance / math.sqrt(2 * math.pi)
        upper, lower = (scale * np.exp(-np.minimum(z * z, 200) / 2) for z in (above, below))
        force = (upper - lower) / deviation
        return force, force**2 + (above * upper - below * lower) / deviation**2


class ListCavities(NamedTuple):
    """For each answer to a list, the belief in its items' scores, less that of the first."""

    mean: Floats  # (answers, options)
    covariance: Floats  # (answers, options, options)
    side: Floats  # (answers, links): what a lean adds to each gap
    signs: Floats  # (links, options): from the scores to the gaps that the answer says are positive

    @classmethod
    def of(
        cls, data: Data, gaps: Floats, variance: Floats, precision: Floats, pull: Floats
    ) -> "ListCavities":
        size, signs = data.kind.options, _signs(data.places, data.kind.options)
        gaps, variance, precision, pull = (
            each.reshape(len(data), -1) for each in (gaps, variance, precision, pull)
        )
        mean = np.c_[np.zeros(len(data)), gaps[:, : size - 1]]
        apart = np.zeros((len(data), size, size))
        apart[:, *data.places.T] = apart[:, *data.places.T[::-1]] = variance
        covariance = (apart[:, :1] + apart[:, :, :1] - apart) / 2
        # Take the site out along the axes in which it narrows the belief independently.
        site = (signs.T * precision[:, None]) @ signs
        root = np.linalg.cholesky(
            site + 1e-9 * (1 + site.max(axis=(1, 2), keepdims=True)) * np.eye(size)
        )
        narrowing, axes = np.linalg.eigh(root.mT @ covariance @ root)
        moves = covariance @ root @ axes
        covariance += (moves / np.maximum(1 - narrowing, LEAST_REST)[:, None]) @ moves.mT
        mean -= (covariance @ ((pull - precision * gaps) @ signs)[..., None])[..., 0]
        return cls(mean, covariance, sides(data), _signs(data.kind.links, size))

    def where(self, kept: Any) -> "ListCavities":
        return ListCavities(self.mean[kept], self.covariance[kept], self.side[kept], self.signs)

    def attentive(self, judging: Judging) -> Floats:
        return self._derivatives(judging)[0]

    def lean_force(self, judging: Judging) -> Floats:
        attentive, force, _ = self._derivatives(judging)
        share = judging.attention * attentive / judging.chance(attentive)
        return np.asarray(share * (force * self.side).sum(axis=1))

    def sites(self, judging: Judging, weights: Floats) -> tuple[Floats, Floats]:
        attentive, link_force, curvature = self._derivatives(judging)
        share = judging.attention * attentive / judging.chance(attentive)  # that it was attentive
        force, curvature = link_force @ self.signs, self.signs.T @ curvature @ self.signs
        shift = (self.covariance @ force[..., None])[..., 0]
        # Doubt about whether it was attentive widens the belief, by the square of the shift.
        narrowing = np.maximum((self.covariance * curvature).sum(axis=(1, 2)), TINY)
        widening = (1 - share) * (force * shift).sum(axis=1)
        kept = _without_negatives(share * (narrowing - widening), weights)
        curvature *= (kept / narrowing).clip(0, 1)[:, None, None]
        size = self.mean.shape[1]
        site = np.linalg.solve(
            np.eye(size) - MOST_NARROWING * curvature @ self.covariance, curvature
        )
        earlier, later = np.triu_indices(size, 1)
        precision = np.maximum(-site[:, earlier, later], 0)
        mean = self.mean + share[:, None] * shift
        pull = precision * (mean[:, later] - mean[:, earlier])
        is_link = self.signs[:, earlier] * self.signs[:, later] < 0
        return precision.ravel(), (pull + share[:, None] * link_force @ is_link).ravel()

    def _derivatives(self, judging: Judging) -> tuple[Floats, Floats, Floats]:
        """An attentive answer's chance, and the two derivatives of its log by the gaps."""
        gaps = self.signs @ self.mean.T + judging.lean * self.side.T
        covariance = (self.signs @ self.covariance @ self.signs.T).transpose(1, 2, 0).copy()
        log_chance = np.zeros(len(self.mean))
        for step in in_turn(gaps, covariance, self.signs, judging.sigma):
            log_chance += step.log_chance
        return np.exp(log_chance), step.force.T, step.curvature.transpose(2, 0, 1)


Cavities = PairCavities | ListCavities


def cavity(
    margin: Floats, variance: Floats, precision: Floats, pull: Floats
) -> tuple[Floats, Floats]:
    """The mean and variance of a margin, once its site (`precision`, `pull`) is taken out."""
    wider = variance / np.maximum(1 - precision * variance, LEAST_REST)
    return wider * (margin / variance - pull), wider


def sides(data: Data, places: Any = None) -> Floats:
    """(answers, gaps): what a lean adds to the gap between these places, or else to each link."""
    signs = _signs(data.kind.links if places is None else places, data.kind.options)
    return np.asarray(np.r_[-signs.T, np.zeros((1, len(signs)))][data.shown_first])  # NONE is last


def _signs(places: Any, options: int) -> Floats:
    """The matrix from a row's scores to the gaps between these (earlier, later) places."""
    earlier, later = np.eye(options)[np.transpose(places)]
    return np.asarray(later - earlier)


def _without_negatives(narrowing: Floats, weights: Floats) -> Floats:
    """Clip at 0, and scale the rest so that the sum stays the same.

    An answer that looks like a guess has a site of negative precision, which `Band` cannot take.
    Clipping alone would make the belief too narrow, the more so the more answers are guesses.
    """
    positive = narrowing.clip(min=0)
    share = (weights * narrowing).sum() / max((weights * positive).sum(), TINY)
    return np.asarray(positive * max(share, LEAST_SHARE))
