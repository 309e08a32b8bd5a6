"""The fit of odd-one-out answers and of picks."""

from itertools import permutations

import numpy as np
import pytest
from helpers import MENUS, TRUTH, N, covered, random_rows

import frft_engine as fe
from frft_engine.answers.kinds import kind_of
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.evaluation import mean_tau_ap
from frft_engine.evaluation.participants import ceiling
from frft_engine.models.likelihood import Probit, RankedProbit, gap_signs
from frft_engine.models.maps import ep_kernels
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.menu_sites import MenuSites
from frft_engine.models.maps.priors import round_prior
from frft_engine.simulation import mixture

menu = pytest.fixture(params=MENUS)(lambda request: MENUS[request.param])


def fitted(rows, menu, **options):
    return fe.fit(rows, question=menu["question"], picks=menu.get("picks"), n_items=N, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("options", "picks"), [(3, 1), (5, 2), (4, 3)])
def test_the_likelihood_agrees_with_sampling(options, picks):
    rng = np.random.default_rng(0)
    mean, root = 0.4 * rng.normal(size=options), 0.2 * rng.normal(size=(options, options))
    distances = mean + rng.normal(size=(400_000, options)) @ root.T
    seen = (distances + 0.5 / 2**0.5 * rng.normal(size=distances.shape)).argsort()[:, :picks]
    outcomes, errors = list(permutations(range(options), picks)), []
    for outcome in outcomes:
        order = [*outcome, *(option for option in range(options) if option not in outcome)]
        signs = gap_signs(options, picks)[:, np.argsort(order)]
        belief = (signs @ mean)[:, None], (signs @ root @ root.T @ signs.T)[..., None]
        weighed = RankedProbit(options, picks, 0.5, 0.05).derivatives(*belief)
        weight = 0.9 * (seen == outcome).all(axis=1) + 0.1 / len(outcomes)
        assert np.exp(weighed.log_chance[0]) == pytest.approx(weight.mean(), abs=0.005)
        moved = root @ root.T @ signs.T @ weighed.force[:, 0]
        true = np.average(distances, 0, weight) - mean
        errors.append((weight.mean(), np.linalg.norm(moved - true), np.linalg.norm(true)))
    # Taking the gaps in turn is an approximation, which is at its worst for unlikely answers.
    chances, misses, moves = np.transpose(errors)
    assert chances @ misses < 0.1 * (chances @ moves)


def test_the_curvature_of_a_three_way_choice_is_its_fisher_information():
    rng, signs, mean = np.random.default_rng(0), gap_signs(3, 1), np.array([0.1, 0, 0.3])
    errors = rng.normal(size=(1_000_000, 3)) / 2**0.5
    picked = np.eye(3)[(mean + errors).argmin(axis=1)]
    slopes = 0.8 * 2 * picked.T @ errors / len(errors)  # of each outcome's chance, by Stein's lemma
    expected = slopes.T @ (slopes / (0.8 * picked.mean(axis=0) + 0.2 / 3)[:, None])
    weighed = RankedProbit(3, 1, 1, 0.1).derivatives((signs @ mean)[:, None], np.zeros((2, 2, 1)))
    assert signs.T @ weighed.curvature[..., 0] @ signs == pytest.approx(expected, abs=0.02)


def test_with_two_options_it_is_the_model_of_triplets():
    margin, variance = np.linspace(-3, 3, 13), np.linspace(0.1, 2, 13)
    weighed = RankedProbit(2, 1, 0.7, 0.1).derivatives(margin[None], variance[None, None])
    probit = Probit(0.7, 0.1)
    assert np.exp(weighed.log_chance) == pytest.approx(probit.chance(margin, variance))
    assert weighed.curvature[0, 0] == pytest.approx(probit.information(margin, variance))


@pytest.mark.slow
@pytest.mark.parametrize("curved", [False, True])
def test_the_general_sites_give_what_those_of_triplets_do(curved, monkeypatch):
    data = Data.of(TRIPLET, N, random_rows(TRUTH, 600, noise=0.1, guesses=0.1))
    start = Beliefs.around(TRUTH + np.random.default_rng(0).normal(0, 0.2, (N, 2)), 0.1, 0.3, 0.05)
    special = ep_kernels.sweep(start, data, round_prior(start), 40, curved).beliefs
    monkeypatch.setattr(ep_kernels, "_sites", lambda kind: MenuSites(kind.spans, 1))
    general = ep_kernels.sweep(start, data, round_prior(start), 40, curved).beliefs
    assert general.mean == pytest.approx(special.mean, abs=0.02)
    assert general.variance == pytest.approx(special.variance, rel=0.05)


def test_the_map_and_the_noise_are_recovered(menu):
    fit = fitted(random_rows(TRUTH, 2500, noise=0.15, guesses=0.2, **menu), menu)
    outcomes = 20 if "picks" in menu else 3
    assert mean_tau_ap(TRUTH, fit.embedding) > 0.88
    assert fit.noise == pytest.approx(0.15, rel=0.3)
    assert fit.lapse == pytest.approx(0.2 * (1 - 1 / outcomes), abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("count", [250, 1000])
def test_regions_hold_the_truth_where_those_of_expanded_triples_are_too_small(menu, count):
    kind, ours, expanded = kind_of(menu["question"], menu), [], []
    for seed in range(8):
        truth = mixture(N, 2, seed=seed)
        rows = random_rows(truth, count, seed=seed, noise=0.15, guesses=0.1, **menu)
        ours.append(covered(truth, fitted(rows, menu)))
        expanded.append(covered(truth, fe.fit(kind.triples(rows), n_items=N)))
    assert 0.88 <= np.mean(ours) <= 0.99
    if "picks" in menu:
        assert np.mean(expanded) < np.mean(ours) - 0.02


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 5, 1500])
def test_guesses_give_a_finite_fit_that_claims_little(menu, count):
    fit = fitted(random_rows(TRUTH, count, guesses=1, **menu), menu)
    assert np.isfinite([*fit.embedding.ravel(), *fit.uncertainty, fit.noise]).all()
    assert fit.estimated_tau_ap < 0.5


def test_soe_takes_the_triples_that_they_imply(menu):
    rows = random_rows(TRUTH, 1200, **menu)
    assert mean_tau_ap(TRUTH, fitted(rows, menu, method="soe").embedding) > 0.9


def test_the_ceiling_of_a_three_way_choice():
    """Where 60% pick one option and 20% each other, the bound is reached."""
    rng, kind = np.random.default_rng(0), kind_of("odd_one_out", {})
    questions = np.repeat(kind.every(12), 30, axis=0)
    picks = rng.choice(3, (len(questions), 1), p=[0.6, 0.2, 0.2])
    rows = kind.rows(questions, kind.outcome_of_picks(picks))
    assert ceiling(rows, kind).accuracy == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([(0, 1, 2, 3)], {"question": "odd_one_out"}, r"rows of \(alike_1, alike_2, odd\)"),
        ([(0, 1, 2, 1)], {"question": "pick"}, "row 0.*different items"),
        ([(0, 1, 2, 3)], {"question": "pick", "picks": 3}, "2 picks rank them all"),
        ([range(14)], {"question": "pick"}, "options must be at most 12"),
        ([(0, 1, 2)], {"picks": 2}, 'picks is for question="pick"'),
        ([(0, 1)], {"question": "pair"}, "question must be one of triplet, odd_one_out, pick"),
    ],
)
def test_bad_rows(rows, options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.fit(rows, **options)
