"""Refuse answers that were misread: those that show no map as read, and one when read otherwise.

A *reading* says what a row's columns mean, such as (head, winner, loser) or (odd, alike, alike).
Each implies triples, whose votes for near and far pairs of items form a table. If the reading is
right, that table is a noisy copy of the items' inner products, and so has a few large positive
eigenvalues. The check has three steps, each dearer than the last and needed more seldom:

1. `_suspects` compares the largest eigenvalues of the given reading's table and of the others'.
2. `_HeldOut` makes a spectral map for each suspect, and scores the readings on questions that the
   map was not made from. Another reading must predict those far better, and significantly so.
3. With few items, dissimilarities of many dimensions can by chance be the reverse of a simple
   map, however many answers there are. `_beats_shuffles` allows for that.

Right answers must never be refused, so what cannot be told from chosen questions is let pass.
benchmarks/readings.py counts the false refusals and measures the power for these constants.
"""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.base import SPAN
from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PICK
from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common import streams
from frft_engine.common.arrays import NONE, Floats, Ints, Mask
from frft_engine.common.errors import InputError
from frft_engine.common.threads import cached_property
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.spectral import spectral_map

# Calibrated by benchmarks/readings.py:
FEWEST_ITEMS, FEWEST_PER_ITEM = 6, 3  # with fewer items or answers, no reading can be ruled out
FIRST_PER_ITEM, MOST_PER_ITEM = 12, 60  # answers to look at, so that the check costs little
LANCZOS_STEPS = 8
CLEAR_LEAD = 1.08  # of one largest eigenvalue over another; those of noise seldom differ by more
CLEAR_MATCH = 0.99  # a cosine; a small sample's vector leans towards the reading that made it
MOST_SUSPECTS = 3  # the best match, and its neighbours on either side
FOLDS, BUCKETS, ENOUGH_TESTED = 5, 1000, 10_000
FAR_BETTER = 1.5  # as a ratio of two readings' mean scores
SIGNIFICANT = 4.5  # standard errors; it allows for several readings, and folds that share answers
FEW_ITEMS, SIGNIFICANT_WITH_FEW = 20, 2.0  # then the shuffles are the strict test
SHUFFLES, MOST_AS_GOOD = 10_000, 5
# What odd-one-out answers to random questions reach, and chosen triplets do not reach all at once.
NO_MAP, LEAST_SCORE, LEAST_MATCH = 3.0, 0.3, 0.95  # in standard errors, per answer, and a cosine
MOST_UNEVEN, LEAST_MIXED = 2.0, 0.2  # random questions give 1, and 0.5 or more


@dataclass(frozen=True, eq=False)
class Reading:
    """What the columns of a row mean."""

    kind: Similarity
    order: tuple[int, ...]  # for each of the kind's columns, where a given row has it
    is_reversed: bool = False  # the picks are of the least similar

    @property
    def head(self) -> int | None:
        return self.order[0] if self.kind.has_head else None

    @cached_property
    def places(self) -> Ints:
        """The triples that it implies, as columns of a given row."""
        places = self.kind.triples(np.array([self.order]))
        return places[:, [0, 2, 1]] if self.is_reversed else places

    @cached_property
    def pattern(self) -> Floats:
        """Its votes on each two columns, +1 for near and -1 for far, as a table of norm 1."""
        votes = np.zeros((self.kind.width, self.kind.width))
        for head, winner, loser in self.places.tolist():
            votes[head, winner] += 1
            votes[head, loser] -= 1
        return np.asarray((votes + votes.T) / np.linalg.norm(votes + votes.T))

    def match(self, likeness: Floats) -> float:
        """The cosine between its pattern and a table of how alike each two columns are."""
        length = np.linalg.norm(likeness - np.diag(likeness.diagonal()))
        return float(np.vdot(likeness, self.pattern) / (length or 1))


def check_reading(data: Data, columns: Sequence[str] = (), question: str | None = None) -> None:
    """Raise InputError if the answers show little or no map as read, but one when read otherwise.

    The verdict does not depend on a seed or a dimension. Where the answers do not tell, it passes.
    For a file, `columns` has the title or the position of each item of a row. `question` is the
    kind that the user named, if any.
    """
    rows = _about_named_items(data.rows)
    n = int(rows.max(initial=0)) + 1
    if n < FEWEST_ITEMS or len(rows) < FEWEST_PER_ITEM * n or _has_few_heads(data.kind, rows, n):
        return
    given, rng = Reading(data.kind, tuple(range(data.kind.width))), streams.measurement()
    others = list(_other_readings(given))
    if question == TRIPLET.name:  # the way on for triplets that look like odd-one-out answers
        others = [other for other in others if other.kind is TRIPLET]
    # The head's column is beyond doubt if the sides are recorded, or all heads have as many rows.
    if (data.shown_first != NONE).all() or _has_planned_heads(data.kind, rows):
        others = [other for other in others if other.head == given.head]
    if not (suspects := _suspects(given, others, rows, n, rng)):
        return
    rows = _sample(rows, max(MOST_PER_ITEM * n, ENOUGH_TESTED), rng)
    held_out = _HeldOut(given, suspects, rows, n, rng)
    best = max(filter(held_out.prefers, suspects), key=held_out.match, default=None)
    if best and given.kind.name == PICK.name:  # a last head also makes the last option seem picked
        best = max(suspects, key=held_out.match)
    if best and (n > FEW_ITEMS or _beats_shuffles(rows[:, best.places].reshape(-1, 3), n, rng)):
        raise InputError(_refusal(given, best, columns))


def _about_named_items(rows: Ints) -> Ints:
    """Renumbered without the items that no answer names."""
    is_named = np.bincount(rows.ravel()) > 0
    return rows if is_named.all() else np.asarray(is_named.cumsum() - 1)[rows]


def _has_few_heads(kind: Similarity, rows: Ints, n: int) -> bool:
    """Rankings around a few anchors fit about as well reversed, so nothing can be told."""
    return bool(kind.has_head and np.count_nonzero(np.bincount(rows[:, 0])) < n / 2)


def _has_planned_heads(kind: Similarity, rows: Ints) -> bool:
    """Each head has equally many rows, as in rankings. A column of choices is never so even."""
    counts = np.bincount(rows[:, 0])
    return bool(kind.has_head and np.ptp(counts[counts > 0]) == 0)


def _other_readings(given: Reading) -> Iterator[Reading]:
    kind = given.kind
    if kind.name == PICK.name:
        columns, rest = given.order, kind.width - kind.picks
        yield Reading(kind, columns, is_reversed=True)
        yield Reading(kind, (0, *columns[rest:], *columns[1:rest]))  # the picks last
        yield Reading(kind, (columns[-1], *columns[:-1]))  # the head last
        return
    # As triplets, rows (winner, head, loser) and (loser, winner, head) are right two times in
    # three. They do show a map, and a `bayes` session's near-ties look just like them.
    orders = [(0, 2, 1), (1, 2, 0), (2, 0, 1)] if kind is TRIPLET else permutations(range(3))
    yield from (Reading(TRIPLET, order) for order in orders)
    # Rows (alike, alike, odd) are true triplets too, so taking them for those is no misreading.
    yield Reading(ODD_ONE_OUT, (1, 2, 0))
    yield Reading(ODD_ONE_OUT, (0, 2, 1))


def _sample(rows: Ints, size: int, rng: np.random.Generator) -> Ints:
    if len(rows) <= size:
        return rows
    return rows.take(rng.choice(len(rows), size, replace=False, shuffle=False), axis=0)


def _suspects(
    given: Reading, others: Sequence[Reading], rows: Ints, n: int, rng: np.random.Generator
) -> list[Reading]:
    """Those that suit the leading eigenvector better. A small sample clears most answers."""
    patterns = [given.pattern, *_directions(given, others)]
    for per_item in FIRST_PER_ITEM, MOST_PER_ITEM:
        sample = _sample(rows, per_item * n, rng)
        own, *rest = [end for each in patterns for end in _ends(each, sample, n, rng)]
        rival = max(rest, key=lambda end: end.size)
        leading = rival if rival.size > CLEAR_LEAD * own.size else own
        likeness = np.cov(leading.vector[sample], rowvar=False)
        is_clear = own.size > CLEAR_LEAD**2 * rival.size and given.match(likeness) > CLEAR_MATCH
        if is_clear or len(sample) == len(rows):
            break
    ranked = sorted([given, *others], key=lambda reading: -reading.match(likeness))
    return ranked[: min(ranked.index(given), MOST_SUSPECTS)]


def _directions(given: Reading, others: Sequence[Reading]) -> list[Floats]:
    """The patterns to look at beside the given one and its reverse."""
    if given.kind.name == PICK.name:
        return [other.pattern for other in others if not other.is_reversed]
    if len(others) == 1:
        return []
    # The patterns of three columns lie in a plane, so each is within 30 degrees of these two axes.
    if given.kind is TRIPLET:
        return [Reading(ODD_ONE_OUT, (1, 2, 0)).pattern]
    return [Reading(TRIPLET, (2, 0, 1)).pattern]


class _End(NamedTuple):
    size: float  # of an eigenvalue, without its sign
    vector: Floats


def _ends(pattern: Floats, rows: Ints, n: int, rng: np.random.Generator) -> list[_End]:
    """Roughly the top and the bottom of the spectrum of `spectral_map`, by Lanczos's method."""
    from scipy.sparse import coo_array  # slow to import, and many programs never fit

    pairs = np.nonzero(np.triu(pattern))
    first, second = (rows.T[columns].ravel() for columns in pairs)
    weights = np.repeat(pattern[pairs], len(rows))
    votes = coo_array((weights, (first, second)), (n, n))
    transposed, scale = votes.T, (np.bincount(rows.ravel(), minlength=n) + 1.0) ** -0.5
    steps = min(LANCZOS_STEPS, n - 1)
    basis, images = np.zeros((steps + 1, n)), np.zeros((steps, n))
    basis[0], vector = 1 / scale / np.linalg.norm(1 / scale), rng.normal(size=n)  # to centre it
    for step in range(steps):
        vector = vector - (basis @ vector) @ basis
        if (length := np.linalg.norm(vector)) < 1e-9:
            break
        basis[step + 1] = vector / length
        scaled = scale * basis[step + 1]
        images[step] = vector = scale * (votes @ scaled + transposed @ scaled)
    values, vectors = np.linalg.eigh(basis[1:] @ images.T)
    return [_End(abs(values[at]), scale * (vectors[:, at] @ basis[1:])) for at in (-1, 0)]


class _HeldOut:
    """How alike each held-out row's items are, in a map of each reading of the other rows.

    Likeness is the inner product. Distances would also reward a wrong reading for telling central
    items from outlying ones, which reversed answers do too.
    """

    def __init__(
        self,
        given: Reading,
        others: Sequence[Reading],
        rows: Ints,
        n: int,
        rng: np.random.Generator,
    ) -> None:
        self._given, self._rows = given, rows
        self._significant = SIGNIFICANT if n > FEW_ITEMS else SIGNIFICANT_WITH_FEW
        # Rows with the same items share a bucket, and so a fold, whatever their order.
        buckets = rng.integers(BUCKETS, size=n)[rows].sum(axis=1) % BUCKETS
        folds = range(min(FOLDS, -(-ENOUGH_TESTED * FOLDS // len(rows))))
        held = [each for fold in folds if (each := buckets % FOLDS == fold).any()]
        self._buckets = np.concatenate([buckets[each] for each in held])

        def likeness(reading: Reading, is_held: Mask) -> Floats:
            triples = rows[~is_held][:, reading.places].reshape(-1, 3)
            points = spectral_map(triples, n, min(3, n // 4), rng)[rows]
            points = (points - points.mean(axis=0))[is_held]
            return np.asarray(points @ points.transpose(0, 2, 1))

        self._likeness = {  # each of shape (answers, width, width)
            reading: np.concatenate([likeness(reading, each) for each in held])
            for reading in (given, *others)
        }

    def match(self, reading: Reading) -> float:
        return reading.match(self._likeness[reading].mean(axis=0))

    def prefers(self, other: Reading) -> bool:
        """Does it predict far better than the triples that only the given reading implies?"""
        given, shared = self._given, other.places.tolist()
        disputed = np.array([each for each in given.places.tolist() if each not in shared])
        theirs, in_their_map = self._scores(other, other.places), self._scores(other, disputed)
        ours = max(self._scores(given, disputed), in_their_map, key=np.sum)
        if not self._is_far_better(theirs, ours):
            return False
        if given.head is None and other.head is not None:
            # Alike items that are sorted, by an order that follows the map, can look like triplets.
            pairs = self._rows[:, :2] @ [[SPAN, 1], [1, SPAN]]
            return bool(np.isin(pairs[:, 0], pairs[:, 1]).any())
        # Chosen questions predict themselves: how a head and its options lie is known before the
        # answer. So a reading with another head must also find the given picks better reversed.
        if given.head == other.head:
            return True
        if given.kind is TRIPLET and _has_options_apart_from_heads(self._rows):
            return False
        if self._is_far_better(-in_their_map, ours):
            return True
        # With the odd one first, the picks are guesses between two like options, as in near-ties.
        return (
            other.kind is ODD_ONE_OUT
            and _standard_errors(ours) < NO_MAP
            and bool(theirs.sum() > LEAST_SCORE * len(self._buckets))
            and self.match(other) > LEAST_MATCH
            and _is_even(self._rows)
        )

    def _is_far_better(self, theirs: Floats, ours: Floats) -> bool:
        errors = min(_standard_errors(theirs), _standard_errors(theirs - ours))
        return bool(errors > self._significant and theirs.sum() > FAR_BETTER * ours.sum())

    def _scores(self, mapped_by: Reading, places: Ints) -> Floats:
        """Per bucket, the sum of +1 for an answer whose triples a map predicts, and -1 for not."""
        likeness, (head, winner, loser) = self._likeness[mapped_by], places.T
        signs = np.sign(likeness[:, head, winner] - likeness[:, head, loser])
        return np.asarray(np.bincount(self._buckets, signs.mean(axis=1)), float)


def _standard_errors(sums: Floats) -> float:
    """How far the total of independent sums lies above 0."""
    return float(sums.sum() / (np.linalg.norm(sums) or 1))


def _has_options_apart_from_heads(rows: Ints) -> bool:
    """Whether two options are seldom head and option, as where both are from another group."""
    rows = _distinct(rows)
    first, second, options = (PAIR.keys(rows[:, two]) for two in ([0, 1], [0, 2], [1, 2]))
    return bool(np.isin(options, first).mean() < LEAST_MIXED * np.isin(second, first).mean())


def _is_even(rows: Ints) -> bool:
    """As random questions are. A session asks about some items far more often than others."""
    counts = np.bincount(_distinct(rows).ravel())
    return bool(counts.var() < MOST_UNEVEN * counts.mean())


def _distinct(triplets: Ints) -> Ints:
    return triplets[np.unique(TRIPLET.keys(triplets), return_index=True)[1]]


def _beats_shuffles(triples: Ints, n: int, rng: np.random.Generator) -> bool:
    """Are the pairs' dissimilarities more like a map's than the same ones dealt out at random?"""
    wins, losses = (np.zeros((n, n)) for _ in range(2))
    np.add.at(wins, (triples[:, 0], triples[:, 1]), 1)
    np.add.at(losses, (triples[:, 0], triples[:, 2]), 1)
    pairs = np.triu_indices(n, 1)
    wins, losses = (wins + wins.T)[pairs], (losses + losses.T)[pairs]
    found = (losses + 0.5) / (wins + losses + 1)
    shuffled = rng.permuted(np.tile(found, (SHUFFLES, 1)), axis=1)
    signs = _signs_of_a_map(np.vstack([found, shuffled]), n)
    return bool((signs[:, 1:] >= signs[:, :1] - 1e-9).sum(axis=1).min() <= MOST_AS_GOOD)


def _signs_of_a_map(dissimilarities: Floats, n: int) -> Floats:
    """For each row, from classical scaling: how well a line fits, and its eigenvalues' skew."""
    first, second = np.triu_indices(n, 1)
    centred = dissimilarities - dissimilarities.mean(axis=1, keepdims=True)
    table, centring = np.zeros((len(centred), n, n)), np.eye(n) - 1 / n
    table[:, first, second] = table[:, second, first] = dissimilarities**2
    line = np.linalg.eigh(-centring @ table @ centring)[1][:, :, -1]
    gaps = np.abs(line[:, first] - line[:, second])
    table[:, first, second] = table[:, second, first] = centred
    products = -centring @ table @ centring
    skew = (products @ products * products).sum(axis=(1, 2))
    return np.array([(gaps * centred).sum(axis=1) / (gaps.std(axis=1) + 1e-9), skew])


def _refusal(given: Reading, better: Reading, columns: Sequence[str]) -> str:
    kind = better.kind
    if better.is_reversed:
        return (
            "these answers fit far better reversed, as picks of the least similar option, which "
            "cannot be fitted as picks. Give the triplets that they imply: (head, other, pick)"
        )
    if kind is TRIPLET and better.head == given.head:
        cause = "reversed, as if the less similar option had been chosen"
        way_on = (
            "Swap the two --choices (such as --choices right,left), or else make the other option "
            "the winner; in Python, give rows[:, [0, 2, 1]], or the opposite y"
        )
    else:
        theirs, ours = (
            ", ".join(name.partition("_")[0] for name in _columns(each)) for each in (better, given)
        )
        cause = f"as {kind.description} rows ({theirs}) than as ({ours})"
        way_on = (
            f"Title the columns {','.join(_columns(better))}; or in Python, give "
            f'rows[:, {list(better.order)}] with question="{kind.name}"'
        )
    if columns and kind.name != PICK.name:
        first, second, third = own = [shlex.quote(columns[at]) for at in better.order]
        flags = f"--head {first} --winner {second} --loser {third}"
        if kind is ODD_ONE_OUT:
            flags = f"--winner {third} --options {','.join(own)}"
        way_on = f"Give --question {kind.name} {flags}"
    if given.kind is TRIPLET and kind is ODD_ONE_OUT:
        way_on += ' (for triplets after all: --question triplet, or question="triplet" in a fit)'
    return f"these answers fit far better {cause}. {way_on}"


def _columns(reading: Reading) -> list[str]:
    """What each column of a given row holds."""
    return [reading.kind.columns[at] for at in np.argsort(reading.order)]
