"""Each participant's parameters in the likelihood, for maps and orders alike.

A participant's values are posterior means over a grid, under a prior that is learned from the group
(empirical Bayes). Each model supplies the likelihood of their answers on that grid.
"""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats

# The grids for one participant. Sigmas and leans are in units of the group's sigma.
OWN_SIGMAS = np.array([0.35, 0.6, 1, 1.6, 2.6, 4.5], np.float32)
OWN_LAPSES = np.array([0.003, 0.03, 0.08, 0.17, 0.3, 0.5], np.float32)
LEAN_WIDTHS = np.array([0, 0.1, 0.3, 1, 3])
EM_ROUNDS = 30

# Calibrated by benchmarks/richer_simulated.py:
USUAL_PEOPLE = 2  # the distribution is learned as if so many more were just like the group
CLEAR_GAIN = 4  # in log likelihood; short of it, everyone is taken to be like the group


class People(NamedTuple):
    """The participants' parameters, an entry per name. Lengths are in the model's units."""

    names: tuple[str, ...]
    sigma: Floats
    lapse: Floats
    lean: Floats  # how much the option shown first may lose by, and still be picked
    stretch: Floats | None = None  # (people, dim): what each axis is multiplied by
    tie: Floats | None = None  # for orders: what the group's width of a tie is multiplied by

    def among(self, names: tuple[str, ...], sigma: float, lapse: float) -> "People":
        """The entries for these names. An unknown one gets this noise, no lean and no stretch."""
        if names == self.names:
            return self
        known = {name: place for place, name in enumerate(self.names)}
        places = [known.get(name, len(known)) for name in names]

        def of(values: Floats, usual: float) -> Floats:
            return np.concatenate([values, np.full((1, *values.shape[1:]), usual)])[places]

        stretch, tie = (None if each is None else of(each, 1) for each in (self.stretch, self.tie))
        return People(
            names, of(self.sigma, sigma), of(self.lapse, lapse), of(self.lean, 0), stretch, tie
        )

    def tempered(self) -> "People":
        """Noise and lapse moved half-way to the group's, on a log scale, for weighing answers.

        Some noise is real disagreement, so at full weights the map would drift to the majority.
        """
        if self.stretch is not None:  # the stretches model the disagreement
            return self
        attentive = np.maximum(1 - 2 * self.lapse, 1e-6)
        typical = np.average(attentive, weights=attentive)
        sigma = np.exp(np.average(np.log(self.sigma), weights=attentive))
        lapse = (1 - np.sqrt(attentive * typical)) / 2
        return self._replace(sigma=np.sqrt(self.sigma * sigma), lapse=lapse)

    def scaled(self, scale: float) -> "People":
        return self._replace(sigma=scale * self.sigma, lean=scale * self.lean)


NOBODY = People((), np.zeros(0), np.zeros(0), np.zeros(0))


def own_noise(totals: Floats, sigmas: Floats, lapses: Floats) -> tuple[Floats, Floats]:
    """Each participant's sigma and lapse, from log likelihoods of shape (sigmas × lapses, people).

    `sigmas` are `OWN_SIGMAS` times the group's, and `lapses` are the group's and then `OWN_LAPSES`.
    """
    usual = len(lapses) * OWN_SIGMAS.tolist().index(1)
    chances = posterior(totals.T, usual).reshape(-1, len(sigmas), len(lapses))
    # Guesses say nothing about sigma, so each grid point is weighed by its share of other answers.
    attentive = chances @ (1.001 - 2 * lapses)
    return attentive.sum(axis=1) / (attentive @ (1 / sigmas)), chances.sum(axis=1) @ lapses


def own_leans(last: Floats, force: Floats, precision: Floats, sigma: float) -> Floats:
    """Each participant's lean, by one Newton step for the group's and one for their own offset.

    `force` and `precision` are the slope and curvature of their log likelihood at the `last` leans.
    """
    pull, widths = force + precision * last, sigma * LEAN_WIDTHS
    lean = _shrunk(pull.sum(keepdims=True), precision.sum(keepdims=True), widths)
    if len(last) == 1:
        return lean
    return lean + _shrunk(pull - precision * lean, precision, widths)


def _shrunk(pull: Floats, precision: Floats, widths: Floats) -> Floats:
    """Means under a mixture of centred Gaussians, from Gaussian evidence in natural parameters."""
    variance = widths**2 / (1 + precision[:, None] * widths**2)
    fits = (pull[:, None] ** 2 * variance - np.log1p(precision[:, None] * widths**2)) / 2
    return np.asarray((posterior(fits, usual=0) * variance).sum(axis=1) * pull)


def posterior(log_likelihood: Floats, usual: int) -> Floats:
    """Per participant, the posterior over the columns, under a prior that is learned by EM.

    Unless that gains `CLEAR_GAIN` in log likelihood, everyone gets the column `usual`.
    """
    people, columns = log_likelihood.shape
    likelihood = np.exp(np.maximum(log_likelihood - log_likelihood.max(axis=1, keepdims=True), -50))
    assumed = np.full(columns, 0.1 / columns) + USUAL_PEOPLE * (np.arange(columns) == usual)
    counts = assumed + people / columns
    for _ in range(EM_ROUNDS):
        chances = likelihood * counts
        chances /= chances.sum(axis=1, keepdims=True)
        counts = assumed + chances.sum(axis=0)
    gain = np.log(likelihood @ counts / counts.sum()).sum() - np.log(likelihood[:, usual]).sum()
    return np.asarray(chances) if gain > CLEAR_GAIN else np.eye(columns)[[usual] * people]
