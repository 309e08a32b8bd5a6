"""`Data`, the input of every map's fit, and how many unknowns it has to determine."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.table import Answers, by_name, informative, map_kind, where
from frft_engine.common.arrays import NONE, Floats, Ints, Mask
from frft_engine.common.threads import cached_property
from frft_engine.models.features import Features
from frft_engine.models.graph import Graph
from frft_engine.models.likelihood import gap_signs
from frft_engine.models.maps.beliefs import Beliefs

DECISIVE = math.log(100)  # evidence (Jeffreys, 1961)

# Calibrated by benchmarks/defaults.py:
FEWEST_FOR_A_MAP = 4  # exact answers per coordinate, which reach a τ_AP of about 0.7
USEFUL = 0.25  # features that explain less than this do less good than a local prior can
LEAK = 2  # see `log_bayes_factor`
PROVEN = 0.55, 0.9  # the shares at which they begin to save answers, and save all that they can
# Perfect features count as two items per component, and as at least so many items.
FEWEST_UNKNOWNS = 30


@dataclass(frozen=True, eq=False)
class Data:
    """A map model's view of `Answers`, with the features. Items are indexes below `n`.

    A row has its items in the order of the outcome, such as (head, winner, loser), and not as
    they were shown. Checks, practice and ties are left out.
    """

    kind: Similarity
    n: int
    rows: Ints
    shown_first: Ints  # per answer, the place of the option that was shown first; or NONE
    who: Ints  # per answer, a place in `names`
    names: tuple[str, ...]  # "" stands for all who are not known
    features: Features | None

    @classmethod
    def of(
        cls,
        kind: Similarity,
        n: int,
        rows: Ints,
        shown_first: Ints | None = None,
        participants: Any = None,
        features: Features | None = None,
    ) -> "Data":
        """From bare rows, such as candidate questions. `participants` has an id per row."""
        first = np.full(len(rows), NONE) if shown_first is None else shown_first
        if participants is None:
            return cls(kind, n, rows, first, np.zeros(len(rows), int), ("",), features)
        names, who = np.unique(np.asarray(participants, object), return_inverse=True)
        return cls(kind, n, rows, first, who, tuple(names), features)

    @classmethod
    def from_answers(cls, answers: Answers, features: Features | None = None) -> "Data":
        kind, used = map_kind(answers), where(answers, informative(answers))
        first = np.where(used.has_layout, used.outcome[:, 0].astype(int), NONE)
        return cls(kind, len(used.items), used.rows, first, *by_name(used), features)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Mask | Ints | slice) -> "Data":
        return replace(
            self, rows=self.rows[kept], shown_first=self.shown_first[kept], who=self.who[kept]
        )

    def every(self, stride: int) -> "Data":
        """An even sample of the answers."""
        return self if stride == 1 else self.where(slice(None, None, stride))

    @cached_property
    def triples(self) -> Ints:
        return self.kind.triples(self.rows)

    @property
    def is_mentioned(self) -> Mask:
        return np.bincount(self.rows.ravel(), minlength=self.n) > 0

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.kind.spans, self.rows, self.n)

    @cached_property
    def side_signs(self) -> Floats:
        """(gaps, answers): the derivative of each gap by a lean to the option shown first."""
        signs = gap_signs(self.kind.options, self.kind.picks)
        return np.where(self.shown_first == NONE, 0, -signs[:, self.shown_first])

    @property
    def components(self) -> Floats | None:
        """The features as a fit uses them; None if there are none that tell items apart."""
        if self.features is None or not self.features.components.shape[1]:
            return None
        return self.features.components

    @property
    def worth(self) -> float:
        """The number of answers, counted as triplets: each is worth its length in bits."""
        return len(self) * self.kind.worth


def log_bayes_factor(beliefs: Beliefs, data: Data) -> float:
    """The log Bayes factor of a mode against guessing, as expectation propagation estimates it.

    It is the log likelihood of each answer with that answer left out, less the `complexity`. Unlike
    accuracy, it does not depend on how the questions were chosen.

    Wide beliefs are far from linear in an answer, so leaving it out does not wholly undo it. That
    alone would show a map in a few coin flips about many items, so they are charged for it too.
    """
    charge = beliefs.complexity * (1 + LEAK * beliefs.uncertain_share**2)
    return len(data) * (beliefs.score + math.log(data.kind.outcomes)) - charge


def evidence_of_a_map(beliefs: Beliefs, data: Data) -> float:
    """The log Bayes factor against guessing, or against keeping to a side."""
    return log_bayes_factor(beliefs, data) - _gain_by_sides(data)


def _gain_by_sides(data: Data) -> float:
    """The log likelihood gained from knowing only how often each person picks the first option."""
    from scipy.special import betaln

    known, even = data.shown_first != NONE, data.kind.chance
    count = np.bincount(data.who[known], minlength=len(data.names))
    first = np.bincount(data.who[data.shown_first == 0], minlength=len(data.names))
    by_habit = betaln(first + 0.5, count - first + 0.5) - betaln(0.5, 0.5)
    by_guessing = first * math.log(even) + (count - first) * math.log(1 - even)
    return float(np.maximum(by_habit - by_guessing, 0).sum())


def follows_features(beliefs: Beliefs, data: Data) -> bool:
    return data.components is not None and beliefs.widths.explained >= USEFUL


def fewest_unknowns(data: Data) -> int:
    """How many positions the answers have to find, if the features are as good as can be."""
    if data.components is None:
        return data.n
    return min(data.n, max(2 * int(data.components.shape[1]), FEWEST_UNKNOWNS))


def unknowns(beliefs: Beliefs | None, data: Data) -> float:
    """The effective number of positions to find: from n down to `fewest_unknowns`.

    It falls geometrically as the share that the features explain rises through `PROVEN`.
    """
    trust = np.interp(beliefs.widths.explained, PROVEN, (0, 1)) if beliefs else 0
    return float(data.n * (fewest_unknowns(data) / data.n) ** trust)


def scarcity(beliefs: Beliefs, data: Data) -> float:
    """From 1 to 0, as the answers pass one per unknown coordinate; 0 unless features are followed.

    Features resolve a map's longest axes from very few answers. The `uncertain_share` is then
    small, though little is known of the other axes, or of the noise.
    """
    if not follows_features(beliefs, data):
        return 0
    return float(1 / (1 + (data.worth / (unknowns(beliefs, data) * beliefs.dim)) ** 4))
