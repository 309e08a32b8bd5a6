"""What a fit is made from: answers of one kind, who gave them, and the items' features."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from frft_engine.answers import Answers, choices_of, informative, map_kind
from frft_engine.arrays import Floats, Ints, Mask
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.features import Features
from frft_engine.likelihood import gap_signs
from frft_engine.observations import NONE
from frft_engine.questions.similarity import Similarity

USEFUL = 0.25  # features that explain less than this do less good than a local prior can
PROVEN = 0.55, 0.9  # the shares at which they begin to save answers, and save all that they can
# W is taken for two items per component, and at least so many, or a fit trusts itself too soon.
FEWEST_UNKNOWNS = 30


@dataclass(frozen=True, eq=False)
class Data:
    kind: Similarity
    n: int
    rows: Ints
    shown_first: Ints  # per answer, as `Similarity.shown_first` gives it
    who: Ints  # per answer, a place in `names`
    names: tuple[str, ...]  # sorted; "" stands for all who are not known
    features: Features | None

    @classmethod
    def of(
        cls,
        kind: Similarity,
        n: int,
        rows: Ints,
        choices: Ints | None = None,
        participants: Any = None,
        features: Features | None = None,
    ) -> "Data":
        """`participants` has a name per answer."""
        first = np.full(len(rows), NONE) if choices is None else kind.shown_first(choices)
        if participants is None:
            return cls(kind, n, rows, first, np.zeros(len(rows), int), ("",), features)
        places = {name: place for place, name in enumerate(sorted(set(participants)))}
        who = np.fromiter(map(places.__getitem__, participants), int, len(rows))
        return cls(kind, n, rows, first, who, tuple(places), features)

    @classmethod
    def from_answers(cls, answers: Answers, features: Features | None = None) -> "Data":
        """Of those that say something about the map."""
        kept = informative(answers)
        columns = answers.rows[kept], choices_of(answers)[kept], answers.participants[kept]
        return cls.of(map_kind(answers), len(answers.items), *columns, features)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Mask | Ints | slice) -> "Data":
        return replace(
            self, rows=self.rows[kept], shown_first=self.shown_first[kept], who=self.who[kept]
        )

    @cached_property
    def triples(self) -> Ints:
        return self.kind.triples(self.rows)

    @cached_property
    def favour(self) -> Floats:
        """(gaps, answers): how each gap grows as the option shown first seems nearer by one."""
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
        """In answers to triplets."""
        return len(self) * self.kind.worth


def follows_features(beliefs: Beliefs, data: Data) -> bool:
    return data.components is not None and beliefs.widths.explained >= USEFUL


def fewest_unknowns(data: Data) -> int:
    """How many positions the answers have to find, if the features are as good as can be."""
    if data.components is None:
        return data.n
    return min(data.n, max(2 * int(data.components.shape[1]), FEWEST_UNKNOWNS))


def unknowns(beliefs: Beliefs | None, data: Data) -> float:
    """Features stand in for the items as far as they have proved their worth."""
    trust = np.interp(beliefs.widths.explained, PROVEN, (0, 1)) if beliefs else 0
    return float(data.n * (fewest_unknowns(data) / data.n) ** trust)
