"""Keep a session's beliefs up to date from plan to plan. The field names of `Tracked` are stored.

One round follows a plan's new answers. It stays in its mode, though, so each time that the answers
have grown by half there is a *review*: other starts, a pass through extra dimensions, and a test of
the number of dimensions.
"""

from typing import NamedTuple

import numpy as np

from frft_engine.evaluation.quality import Assessment
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import FEWEST_FOR_A_MAP, Data
from frft_engine.strategies.maps.fitting import Dim, first_dim

# Calibrated by benchmarks/defaults.py:
REVIEW_GROWTH = 1.5
EARLY_ROUNDS = 3  # with features, whose share moves one step a round
# One round can follow such a change in the number of answers. After a larger one, from an import or
# an exclusion, the beliefs are fitted from scratch.
LEAST_GROWTH, MOST_GROWTH = 0.95, 1.5


class Tracked(NamedTuple):
    """The beliefs that are carried from plan to plan, and what their last review found."""

    beliefs: Beliefs
    answers: int
    unfolded_at: int  # the number of answers at that review
    believed: float = 1.0  # the beliefs' own estimate of τ_AP then
    assessed: float = 1.0  # and the estimate against the truth, whatever its dimension
    wider_evidence: float | None = None  # see `Assessment`; None unless the map lacks dimensions

    def against_the_truth(self, believed_now: float) -> float:
        """The beliefs' own estimate, corrected as at the review.

        The correction fades as the beliefs become certain, unless the map lacks dimensions.
        """
        best = 1 if self.wider_evidence is None else self.assessed
        return float(np.interp(believed_now, [0, self.believed, 1], [0, self.assessed, best]))


def track(data: Data, dim: Dim, last: Tracked | None, rng: np.random.Generator) -> Tracked:
    """The last plan's beliefs brought up to date, and reviewed if that is due."""
    from frft_engine.models.maps import search

    if not (last and _can_follow(last, data, dim)):
        beliefs = search.best_fit(data, first_dim(dim), rng)
        # A session's own first answers are fewer than this, and random.
        return _assessed(beliefs, data, dim, rng, data.worth > FEWEST_FOR_A_MAP * data.n)
    tracked = last._replace(beliefs=_followed(last.beliefs, data, rng), answers=len(data))
    is_due = len(data) >= REVIEW_GROWTH * last.unfolded_at
    return review(tracked, data, dim, rng) if is_due else tracked


def review(tracked: Tracked, data: Data, dim: Dim, rng: np.random.Generator) -> Tracked:
    from frft_engine.models.maps import search

    renew = search.unfold if tracked.beliefs.is_clear else _challenged
    beliefs = renew(tracked.beliefs, data, rng)
    return _assessed(
        beliefs.aligned(tracked.beliefs.mean),
        data,
        dim,
        rng,
        thorough=tracked.wider_evidence is not None,
    )


def final(data: Data, dim: Dim, last: Tracked | None, rng: np.random.Generator) -> Beliefs:
    """The beliefs to show. Unless they are clear, they must hold against a fit from scratch."""
    from frft_engine.models.maps import ep, search

    if last and _can_follow(last, data, dim):
        beliefs = _challenged(ep.update(_followed(last.beliefs, data, rng), data, rng), data, rng)
        are_new, may_lack_dims = False, last.wider_evidence is not None
    else:
        beliefs, are_new, may_lack_dims = search.best_fit(data, first_dim(dim), rng), True, True
    if dim == "auto":
        return search.choose_dims(beliefs, data, rng, afresh=are_new)
    return search.corrected_for_missing_dims(beliefs, data, rng) if may_lack_dims else beliefs


def _can_follow(last: Tracked, data: Data, dim: Dim) -> bool:
    is_in_step = LEAST_GROWTH * last.answers <= len(data) <= MOST_GROWTH * last.answers
    return is_in_step and dim in ("auto", last.beliefs.dim)


def _followed(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> Beliefs:
    from frft_engine.models.maps import ep

    for _ in range(EARLY_ROUNDS if data.features and not beliefs.is_clear else 1):
        beliefs = ep.update(beliefs, data, rng)
    return beliefs


def _challenged(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> Beliefs:
    """A map that is not clear may be in a poor mode, or have misjudged the features."""
    from frft_engine.models.maps import search

    if beliefs.is_clear:
        return beliefs
    return search.preferred(data, beliefs, *search.annealed_fits(data, beliefs.dim, rng))


def _assessed(
    beliefs: Beliefs, data: Data, dim: Dim, rng: np.random.Generator, thorough: bool
) -> Tracked:
    """With the dimension chosen if it is free, and the estimate tested against more dimensions.

    Being `thorough` takes new random starts. They are needed where the questions were not chosen
    on this map: after an import, or a change of `dim`.
    """
    from frft_engine.models.maps import search

    if dim == "auto":
        beliefs = search.choose_dims(beliefs, data, rng, afresh=thorough)
    assessment = Assessment(beliefs.mean, beliefs, data, thorough)
    believed = assessment.own.given(wider := assessment.wider_evidence).tau_ap
    if believed <= 0:
        return Tracked(beliefs, len(data), len(data))
    assessed = float(np.clip(assessment.tau_ap(), 0, believed))
    return Tracked(beliefs, len(data), len(data), believed, assessed, wider)
