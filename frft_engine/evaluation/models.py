"""The seam between a model and what is done with it, be it a map or an order.

A `Model` fits any part of its answers, and the `Fitted` result predicts any other part. Validation,
reliability and the judging of participants ask for no more, and so are written once. A part is
given by the indexes of its answers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from frft_engine.answers.kinds.ordering import Ordering
from frft_engine.answers.table import Answers, informative, where
from frft_engine.common.arrays import Floats, Ints, Mask
from frft_engine.common.threads import cached_property
from frft_engine.evaluation.metrics import correlation, distance_correlation, picks_the_first
from frft_engine.models.features import Features
from frft_engine.models.likelihood import Probit
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import DECISIVE, evidence_of_a_map
from frft_engine.models.maps.data import Data as MapData
from frft_engine.models.maps.spectral import SpectralFit
from frft_engine.models.orders import batch
from frft_engine.models.orders.band import gaps
from frft_engine.models.orders.data import Data as OrderData
from frft_engine.models.orders.scores import Belief
from frft_engine.models.people import NOBODY

AnyData = MapData | OrderData
ROUNDS_TO_FORGET = 4
FEWEST_QUESTIONS = 100  # with fewer, an order's answers are held out one by one
LEAST_TRUST = 0.99  # the probability that an order's answers are not guesses


def data_of(answers: Answers, features: Features | None = None) -> AnyData:
    """An entry for each answer that may be fitted. Only a map's data holds the `features`."""
    if isinstance(answers.kind, Ordering):
        return OrderData.unrelated(where(answers, informative(answers)))
    return MapData.from_answers(answers, features)


class Fitted(Protocol):
    def odds(self, part: Ints, as_anyone: bool = False) -> Floats:
        """Each answer's chance over that of a guess; `as_anyone`, under the group's errors.

        An answer's row may have several, for parts of it that would be independent in a guess.
        """

    def hits(self, part: Ints) -> Mask:
        """Which answers' first picks it predicts."""

    def correlation(self, other: Any) -> float:
        """How alike two fits of one model are, as Pearson's r."""

    @property
    def is_shown(self) -> bool:
        """Whether its answers clearly are not guesses."""


class Model(Protocol):
    @property
    def data(self) -> AnyData: ...

    @property
    def units(self) -> tuple[str, Ints]:
        """What is held out together, in a word and as a key per answer."""

    @property
    def is_scored(self) -> Mask:
        """The answers that can be predicted: all but ties."""

    def fit(self, part: Ints, rng: np.random.Generator) -> Fitted: ...


@dataclass(frozen=True, eq=False)
class MapModel:
    data: MapData
    fitter: Callable[[MapData, np.random.Generator], Beliefs]

    @classmethod
    def afresh(cls, data: MapData, dim: int) -> "MapModel":
        from frft_engine.models.maps import search

        def quickly(part: MapData, rng: np.random.Generator) -> Beliefs:
            return SpectralFit(part, dim, rng).beliefs or search.restart(part, dim, rng)

        return cls(data, quickly)

    @classmethod
    def starting_from(cls, data: MapData, whole: Beliefs) -> "MapModel":
        """For adaptive questions, a part of which cannot find the map alone."""
        from frft_engine.models.maps import ep

        return cls(data, lambda part, rng: ep.settle(whole, part, rng, least=ROUNDS_TO_FORGET))

    @cached_property
    def units(self) -> tuple[str, Ints]:
        return "question", self.data.kind.keys(self.data.rows)

    @property
    def is_scored(self) -> Mask:
        return np.ones(len(self.data), bool)

    def fit(self, part: Ints, rng: np.random.Generator) -> "FittedMap":
        return FittedMap(self.fitter(self.data.where(part), rng), self.data, part)


@dataclass(frozen=True, eq=False)
class FittedMap:
    beliefs: Beliefs
    data: MapData
    fitted: Ints

    def odds(self, part: Ints, as_anyone: bool = False) -> Floats:
        from frft_engine.models.maps.ep_kernels import predict

        beliefs = self.beliefs._replace(people=NOBODY) if as_anyone else self.beliefs
        return np.asarray(
            predict(beliefs, self.data.where(part))[0][:, None] * self.data.kind.outcomes
        )

    def hits(self, part: Ints) -> Mask:
        return self.data.kind.hits(self.beliefs.mean, self.data.rows[part])

    def correlation(self, other: "FittedMap") -> float:
        mentioned = self.data.is_mentioned
        return distance_correlation(self.beliefs.mean[mentioned], other.beliefs.mean[mentioned])

    @property
    def is_shown(self) -> bool:
        return evidence_of_a_map(self.beliefs, self.data.where(self.fitted)) > DECISIVE


@dataclass(frozen=True, eq=False)
class OrderModel:
    data: OrderData  # with an entry per answer
    features: Features | None = None

    @cached_property
    def units(self) -> tuple[str, Ints]:
        """Few items have few questions, but then each is too small a part of the fit to leak."""
        keys = self.data.kind.keys(self.data.rows)
        if len(np.unique(keys)) < FEWEST_QUESTIONS:
            return "answer", np.arange(len(keys))
        return "question", keys

    @property
    def is_scored(self) -> Mask:
        return ~self.data.ties

    def fit(self, part: Ints, rng: np.random.Generator) -> "FittedOrder":
        return FittedOrder(batch.fit(self.data.where(part), self.features), self.data)


@dataclass(frozen=True, eq=False)
class FittedOrder:
    belief: Belief
    data: OrderData

    def odds(self, part: Ints, as_anyone: bool = False) -> Floats:
        """Of pairs of its items that do not overlap, given no tie; and always `as_anyone`.

        That is the median participant, since guessers would blur the group's errors.
        """
        (scores, fitted, covariance), kind = self.belief, self.data.kind
        places = np.arange(kind.options // 2)[:, None] + [0, -(-kind.options // 2)]
        places = places[np.not_equal(*kind.outcome_in_order(1)[0][places.T])]  # that it compares
        pairs = self.data.rows[part][:, places].reshape(-1, 2)
        people = scores.errors.people.among(fitted.names, *scores.likelihood)
        typical = Probit(*(np.median(own[fitted.who]) for own in (people.sigma, people.lapse)))
        gap = gaps(scores.mean, pairs) * np.equal(*self.belief.groups[pairs.T])
        variance, width = covariance.gap_variance(pairs), scores.errors.tie_width
        won, lost = (typical.chance(margin - width, variance) for margin in (gap, -gap))
        return np.asarray(2 * won / (won + lost)).reshape(-1, len(places))

    def hits(self, part: Ints) -> Mask:
        """Equal scores go by index, and so are right as often as a guess is."""
        return picks_the_first(np.argsort(self.belief.scores.order), self.data.rows[part])

    def correlation(self, other: "FittedOrder") -> float:
        return correlation(self.belief.scores.mean, other.belief.scores.mean)

    @property
    def is_shown(self) -> bool:
        return self.belief.trust > LEAST_TRUST and self.belief.data.total >= self.data.n - 1
