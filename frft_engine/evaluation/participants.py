"""A summary of each participant's answers, with flags; and how far participants agree.

Payments rest on the flags, so they depend on the answers alone, and on no seed or `dim`.
"""

from collections import Counter
from collections.abc import Mapping
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.similarity import Similarity, passes_check
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.table import CHECK, Answers, having_role, informative, where
from frft_engine.common import streams
from frft_engine.common.arrays import NONE, Floats, Ints, Mask, grouped, repeats_an_item
from frft_engine.common.threads import in_threads
from frft_engine.evaluation.metrics import picks_the_first, share
from frft_engine.evaluation.models import AnyData, Fitted, MapModel, Model, OrderModel, data_of
from frft_engine.evaluation.validation import FOLDS
from frft_engine.models.features import Features
from frft_engine.models.maps.canonical import canonical
from frft_engine.models.maps.data import Data, fewest_unknowns
from frft_engine.models.maps.spectral import SpectralFit

DOUBTFUL = "doubtful"
FAILED_SHARE = 0.2
SIDEDNESS = 0.4  # of the way from an even share to never, or to always, choosing the first option
HASTE = 0.3  # of the typical participant's median time
FEWEST_TIMED = 10
FEWEST_REPEATS = 30
GUESSES, REVERSED = "answers look like guesses", "answers in reverse"
DIFFERENT = "sees things differently"
CLEAR, UNTOLD, UNCHECKED = "all clear", "too few answers to tell", "not checked"

# Calibrated by benchmarks/verdicts.py:
SIGNIFICANT_Z = 2.6  # standard deviations; about one guesser in fifty passes some test by luck
GUESSING_ODDS = 20  # a coin must explain their answers this much better than the others' fit does
SKILLS = np.array([0.5, 0.75, 1])  # an honest person's edge over a coin, as a share of the group's
FEWEST_DIMS, MOST_DIMS, ANSWERS_PER_COORDINATE = 2, 5, 20
ITEM_WEIGHT = 0.5  # sharing one item makes two options less alike than sharing both
FEWEST_FOR_CONSISTENCY = 20  # with fewer answers, the statistic is far from normal
# Someone with a map of their own has a consistency of about 0.6 times their answers per item.
# Nobody is flagged above both half of that and LEAST_OWN_VIEW.
OWN_VIEW_PER_ANSWER, LEAST_OWN_VIEW = 0.3, 2


class ParticipantSummary(NamedTuple):
    participant: str
    label: str  # for pages that are shared: A, B and so on, in the order that people first answered
    answers: int
    checks: int
    failed_checks: int
    median_seconds: float | None
    left_share: float | None
    agreement: float | None  # the share of their answers that the others' fit predicts
    flags: list[str]
    standing: str  # DOUBTFUL if there are flags, or else that of their `Finding`


class CheckResult(NamedTuple):
    checks: int
    failed_checks: int


class Ceiling(NamedTuple):
    agreement: float  # between two answers to one question
    accuracy: float  # that no fit can pass
    questions: int


def ceiling(rows: Ints, kind: Kind = TRIPLET) -> Ceiling | None:
    """The highest accuracy that any fit could reach, from repeated questions; None if too few.

    If shares p of people pick each of m options first, two agree with chance a = sum of p². No fit
    does better than the largest p, which is at most (1 + sqrt((m - 1)(m a - 1))) / m. That is
    concave in a, so at the mean agreement it bounds the mean accuracy.
    """
    questions, votes = kind.votes(rows)
    count, agreeing = (np.bincount(questions, each) for each in (votes, votes * (votes - 1)))
    agreeing, count = agreeing[count > 1], count[count > 1]
    if len(count) < FEWEST_REPEATS:
        return None
    agreement, m = float(np.mean(agreeing / (count * (count - 1)))), kind.options
    return Ceiling(agreement, (1 + max((m - 1) * (m * agreement - 1), 0) ** 0.5) / m, len(count))


def participants(
    answers: Answers,
    excluded: set[str],
    features: Features | None = None,
    order: Ints | None = None,
    told: Mapping[int, int] | None = None,
) -> list[ParticipantSummary]:
    """A row for each named participant. This takes some fits.

    `order` and `told` are for the checks of an order: see `check_results`.
    """
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(answers.participants):
        if name:
            rows.setdefault(name, []).append(row)
    counts, kind, checked = informative(answers), answers.kind, {}
    if rows and counts.any():
        checked = findings(data_of(answers, features), excluded, features)
    even = 1 / kind.options
    too_few, too_many = (1 - SIDEDNESS) * even, even + SIDEDNESS * (1 - even)
    seconds = {name: _known(answers.seconds[own]) for name, own in rows.items()}
    medians = {name: float(np.median(times)) for name, times in seconds.items() if times.size}
    typical = float(np.median(list(medians.values()))) if medians else 0
    results, found = check_results(answers, order, told), []
    for number, (name, own) in enumerate(rows.items()):
        scored, failed = results.get(name, CheckResult(0, 0))
        finding = checked.get(name, Finding(UNCHECKED, None))
        sides = _known(answers.chose_left[own])
        left = share(int(sides.sum()), len(sides))
        flags = {
            GUESSES: finding.standing == GUESSES,
            REVERSED: finding.standing == REVERSED,
            "failed checks": failed > max(1, FAILED_SHARE * scored),
            "keeps to one side": left and (left.high < too_few or left.low > too_many),
            "very fast": len(seconds[name]) >= FEWEST_TIMED and medians[name] < HASTE * typical,
        }
        found.append(
            ParticipantSummary(
                name,
                label=_letters(number),
                answers=int(counts[own].sum()),
                checks=scored,
                failed_checks=failed,
                median_seconds=medians.get(name),
                left_share=left.value if left else None,
                agreement=finding.agreement,
                flags=[flag for flag, raised in flags.items() if raised],
                standing=DOUBTFUL if any(flags.values()) else finding.standing,
            )
        )
    return found


def check_results(
    answers: Answers, order: Ints | None = None, told: Mapping[int, int] | None = None
) -> dict[str, CheckResult]:
    """How each participant did in their attention checks. It takes no fit.

    A map's check shows an item twice. One of an order is scored by the item that participants were
    `told` to pick, by the question's key; else by the `order`; and else not at all.
    """
    checks = where(answers, having_role(answers, CHECK))
    rows = checks.rows
    if isinstance(checks.kind, Similarity):
        is_scored, passed = repeats_an_item(rows), passes_check(rows)
    else:
        keys = checks.kind.keys(checks.shown).tolist()
        right = np.array([(told or {}).get(key, NONE) for key in keys], int)
        is_scored, passed = right != NONE, rows[:, 0] == right
        if order is not None:
            passed = np.where(is_scored, passed, picks_the_first(np.argsort(order), rows))
            is_scored[:] = True
    scored = Counter(checks.participants[is_scored])
    failed = Counter(checks.participants[is_scored & ~passed])
    return {name: CheckResult(count, failed[name]) for name, count in scored.items()}


def _letters(number: int) -> str:
    """As a spreadsheet names its columns. Numbers could be mistaken for ids."""
    rest, last = divmod(number, len(ascii_uppercase))
    return (_letters(rest - 1) if rest else "") + ascii_uppercase[last]


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


class Finding(NamedTuple):
    standing: str
    agreement: float | None


def findings(
    data: AnyData, excluded: set[str], features: Features | None = None
) -> dict[str, Finding]:
    """A finding per participant. The excluded get one too, but their answers enter no fit.

    `features` are for an order; a map's data has its own.
    """
    data = canonical(data).data if isinstance(data, Data) else data
    trusted = np.array([name not in excluded for name in data.names], bool)[data.who]
    model = _judging_map(data, trusted) if isinstance(data, Data) else OrderModel(data, features)
    fits = _fits_of_others(model, trusted) if model and len(data.names) > 1 else [None] * FOLDS
    is_scored, found = model.is_scored if model else np.ones(len(data), bool), {}
    for fold, fit in enumerate(fits):
        part = np.flatnonzero((data.who % FOLDS == fold) & is_scored)
        # With the group's noise: under their own, a guesser's answers would be likely.
        predicted = (fit.odds(part, as_anyone=True), fit.hits(part)) if fit and len(part) else None
        for person, own in grouped(data.who[part]).items():
            odds = predicted[0][own].ravel() if predicted else None
            agreement = float(predicted[1][own].mean()) if predicted else None
            found[data.names[person]] = Finding(_standing(odds, data.where(part[own])), agreement)
    found.pop("", None)
    return found


def consistency(kind: Kind, rows: Ints) -> float:
    """How far someone's answers agree with each other, in standard deviations of a coin's."""
    from scipy.sparse import coo_array

    if len(rows) < FEWEST_FOR_CONSISTENCY:
        return 0
    # Under any view of their own, an item or a pair that wins once tends to win again.
    keys, weights = rows[..., None], [1.0]
    if isinstance(kind, Similarity):
        ends = np.sort(rows[:, np.array(kind.spans)].astype(np.int64), axis=2)  # of each option
        n = int(ends.max()) + 1
        keys = np.dstack([ends, n + ends[..., 0] * n + ends[..., 1]])
        weights = [ITEM_WEIGHT, ITEM_WEIGHT, 1]
    won = (np.arange(kind.options) == 0) - kind.chance
    values = np.broadcast_to(np.outer(won, weights), keys.shape).ravel()
    answer = np.repeat(np.arange(len(rows)), keys[0].size)
    votes = coo_array((values, (answer, np.unique(keys.ravel(), return_inverse=True)[1]))).tocsr()
    # Sums over every two answers of their product and of its square, without forming those pairs.
    with_itself = (votes * votes).sum(axis=1)
    products = (votes.sum(axis=0) ** 2).sum() - with_itself.sum()
    squares = ((votes.T @ votes) ** 2).sum() - (with_itself**2).sum()
    return float(products / np.sqrt(2 * squares)) if squares > 1e-9 else 0


def _standing(odds: Floats | None, own: AnyData) -> str:
    """One participant's standing. `odds` are `Fitted.odds`, by the others' fit if there is one."""
    # Both z-scores have mean 0 and deviation 1 for a coin.
    z_self = consistency(own.kind, own.rows)
    if odds is None:
        return CLEAR if z_self > SIGNIFICANT_Z else UNCHECKED
    edge = odds - 1
    z_others = edge.sum() / (np.linalg.norm(edge) or 1)
    if_honest = _log_bayes_factor(edge)
    if z_others > SIGNIFICANT_Z or if_honest > np.log(GUESSING_ODDS):
        return CLEAR
    is_against = z_others < -SIGNIFICANT_Z
    if (
        is_against
        and not isinstance(own, Data)
        and _log_bayes_factor(-edge) > np.log(GUESSING_ODDS)
    ):
        return REVERSED
    is_at_odds = if_honest < -np.log(GUESSING_ODDS)
    if z_self > SIGNIFICANT_Z or is_against:  # they are not guessing
        return DIFFERENT if is_at_odds else CLEAR
    per_item = len(own) * own.kind.worth / own.n
    may_have_a_view = z_self > max(OWN_VIEW_PER_ANSWER * per_item, LEAST_OWN_VIEW)
    return GUESSES if is_at_odds and not may_have_a_view else UNTOLD


def _log_bayes_factor(edge: Floats) -> float:
    """For someone who has a share of this edge over a coin in each answer, against a coin."""
    by_skill = np.log1p(SKILLS[:, None] * edge.clip(min=-1 + 1e-6)).sum(axis=1)
    return float(np.logaddexp.reduce(by_skill) - np.log(len(SKILLS)))


def _judging_map(data: Data, trusted: Mask) -> MapModel | None:
    """With as many dimensions as the trusted answers can hold; None if they are too few for any."""
    from frft_engine.models.maps import ep, search

    counted = data.where(trusted)
    if len(data.names) < 2 or counted.worth < fewest_unknowns(data):
        return None
    dim = int(counted.worth / (ANSWERS_PER_COORDINATE * fewest_unknowns(data)))
    dim, rng = min(max(dim, FEWEST_DIMS), MOST_DIMS, data.n - 1), streams.fit(0)
    quick = SpectralFit(counted, dim, rng).beliefs
    overall = quick or search.thorough_fit(counted, dim, rng)
    return MapModel(data, lambda part, rng: ep.settle(overall, part, rng, briefly=bool(quick)))


def _fits_of_others(model: Model, trusted: Mask) -> list[Fitted | None]:
    """For each fifth of the participants, a fit of the others' answers, if they are no guesses.

    A fifth at a time, so that the cost does not grow with their number.
    """

    def without(fold: int) -> Fitted | None:
        is_own = model.data.who % FOLDS == fold
        if not is_own.any() or not len(others := np.flatnonzero(~is_own & trusted)):
            return None
        fit = model.fit(others, streams.refit(0, fold))
        return fit if fit.is_shown else None

    return in_threads(without, range(FOLDS))
