"""The test's parts against plain references. The true map stands in for a fitted one."""

from functools import partial
from itertools import combinations, permutations, product

import numpy as np
import pytest
from helpers import N, random_rows
from scipy.spatial.distance import pdist
from scipy.stats import norm, special_ortho_group
from two_groups import MOVED, POINTS, SHIFTED, triples

from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PickKind
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.evaluation import permutation, pulls
from frft_engine.evaluation.metrics import distance_correlation, superimposed
from frft_engine.evaluation.permutation import Labels, permutation_test, step_down
from frft_engine.models.likelihood import RankedProbit, gap_signs
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.people import People

NO_PAIRS = np.zeros((0, 2), int)
SIGMA, LAPSE = 0.5, 0.05
KINDS = {"triplet": TRIPLET, "odd_one_out": ODD_ONE_OUT, "pick": PickKind(4, 2)}


@pytest.fixture(autouse=True)
def fewer_permutations(monkeypatch):
    monkeypatch.setattr(permutation, "MOST_LABELLINGS", 200)


def data_of(parts, kind=TRIPLET, shown_first=None):
    who = [f"{person:03}" for person, part in enumerate(parts) for _ in part]
    return Data.of(kind, N, np.concatenate(parts), shown_first, who)


def outcome(parts, first, points=POINTS, pairs=NO_PAIRS, kind=TRIPLET, shown_first=None):
    labels = Labels(np.arange(len(parts)) < first, pairs)
    beliefs, data = Beliefs.around(points, 0, SIGMA, LAPSE), data_of(parts, kind, shown_first)
    return permutation_test(
        partial(pulls.pulls, beliefs, data), data, labels, np.random.default_rng(0)
    )


def rows_of(name, points, count, seed):
    kind = KINDS[name]
    return random_rows(points, count, name, kind.picks, kind.options, seed, noise=0.25)


@pytest.mark.parametrize("name", KINDS)
def test_a_pull_is_the_gradient_of_a_participants_log_likelihood(name):
    kind, parts = KINDS[name], [rows_of(name, POINTS, 30, seed) for seed in (0, 1)]

    def log_likelihood(points):
        gaps = gap_signs(kind.options, kind.picks) @ kind.distances(points, parts[1]).T
        if kind is TRIPLET:
            return np.log(LAPSE + (1 - 2 * LAPSE) * norm.cdf(gaps / SIGMA)).sum()
        exact = np.zeros((len(gaps), *gaps.shape))
        return RankedProbit(kind.options, kind.picks, SIGMA, LAPSE).log_chance(gaps, exact).sum()

    steps = 1e-5 * np.eye(POINTS.size).reshape(-1, *POINTS.shape)
    numerical = [(log_likelihood(POINTS + s) - log_likelihood(POINTS - s)) / 2e-5 for s in steps]
    data = data_of(parts, kind)
    people = People(data.names, np.array([2, SIGMA]), np.array([0.2, LAPSE]), np.zeros(2))
    said = pulls.forces(Beliefs.around(POINTS, 0, 1, 0.1)._replace(people=people), data)
    found = pulls.gradients(POINTS, data, said, np.full(len(data), -1))[0][1].ravel()
    # Past two options the force leaves out how one gap narrows the next.
    assert np.linalg.norm(found - numerical) < np.linalg.norm(found) * (
        1e-4 if kind is TRIPLET else 0.05
    )


def test_all_labellings_are_listed_once_and_sampled_ones_keep_the_design(monkeypatch):
    is_first = np.array([0, 1, 1, 0, 0, 1, 0, 0, 1], bool)
    labels = Labels(is_first, np.array([[1, 0], [5, 7]]))
    allowed = {
        row
        for row in product((False, True), repeat=9)
        if sum(row) == 4 and row[0] != row[1] and row[5] != row[7]
    }
    rows = labels.labellings(np.random.default_rng(0))
    assert sorted(map(tuple, rows.tolist())) == sorted(allowed)
    assert (rows[0] == is_first).all()
    monkeypatch.setattr(permutation, "MOST_LABELLINGS", 39)
    rows = labels.labellings(np.random.default_rng(0))
    assert len(set(map(tuple, rows.tolist())) & allowed) == len(np.unique(rows, axis=0)) > 20
    assert (rows[0] == is_first).all()


def test_the_whole_map_statistic_is_chen_and_qins():
    vectors = np.random.default_rng(0).normal(size=(7, 5, 2))
    one, other = np.split(vectors.reshape(7, -1), [3])
    within = [np.array([a @ b for a, b in permutations(each, 2)]) for each in (one, other)]
    between = np.array([a @ b for a, b in product(one, other)])
    excess = within[0].mean() + within[1].mean() - 2 * between.mean()
    variance = sum(2 * np.mean(w**2) / len(w) for w in within) + 4 * np.mean(between**2) / 12
    pulled, labelling = pulls.Pulls(vectors, np.full((7, 5), 1 / 7)), np.arange(7)[None] < 3
    found = permutation.whole_map(pulled, NO_PAIRS, labelling)
    assert found[0] == pytest.approx(excess / variance**0.5)


def test_items_are_corrected_step_by_step():
    rows = np.random.default_rng(0).chisquare(2, (60, 5))
    own, expected, so_far = np.array([3.0, 9, 0.5, 5.001, 5]), np.zeros(5), 0
    for item in 1, 3, 4, 0, 2:
        so_far = max(so_far, np.mean(rows[:, own <= own[item]].max(axis=1) >= own[item]))
        expected[item] = so_far
    p_values, largest = step_down(own, np.split(rows, [25]))
    assert p_values == pytest.approx(expected)
    assert largest == pytest.approx(rows.max(axis=1))


def test_p_values_are_exact_over_every_way_to_deal_the_participants():
    rng = np.random.default_rng(1)
    parts = [triples(POINTS, 40 * (k + 1), rng, noise=0.2 * (k + 1)) for k in range(7)]
    found = []
    for first in combinations(range(7), 3):
        order = [*first, *(k for k in range(7) if k not in first)]
        found.append(outcome([parts[k] for k in order], 3).p_value)
    assert all(np.mean(np.array(found) <= p) <= p + 1e-9 for p in found)
    assert min(found) <= 2 / 35


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sizes", "counts", "noises", "lapses"),
    [
        pytest.param((10, 10), (500, 500), (0.3, 0.9), (0, 0), id="noise"),
        pytest.param((10, 10), (500, 500), (0.4, 0.4), (0, 0.25), id="lapses"),
        pytest.param((4, 40), (400, 20), (0.5, 0.5), (0.05, 0.05), id="a few who answer much"),
    ],
)
def test_one_map_is_not_taken_for_two(sizes, counts, noises, lapses):
    rng, found = np.random.default_rng(2), []
    for _ in range(20):
        crowds = zip(sizes, counts, noises, lapses, strict=True)
        parts = [
            triples(POINTS, n, rng, *errors) for size, n, *errors in crowds for _ in range(size)
        ]
        found.append(outcome(parts, sizes[0]).p_value)
    assert sum(p <= 0.05 for p in found) <= 3
    assert np.median(found) > 0.25


def test_a_leaning_to_one_side_is_no_difference_even_where_the_sides_are_fixed():
    rng = np.random.default_rng(3)
    questions = TRIPLET.draw(N, 300, rng)
    margin = np.diff(TRIPLET.distances(POINTS, questions))[:, 0]
    is_right = [rng.normal(margin + lean, SIGMA) < 0 for lean in [0.3] * 10 + [-0.3] * 10]
    parts = [TRIPLET.rows(questions, np.column_stack([each, ~each])) for each in is_right]
    assert outcome(parts, 10, shown_first=np.concatenate(is_right).astype(int)).p_value > 0.05
    assert outcome(parts, 10).p_value <= 0.05  # as it would be without the sides


@pytest.mark.parametrize("name", ["odd_one_out", "pick"])
def test_other_kinds_of_answer_show_the_items_that_moved(name):
    parts = [rows_of(name, POINTS if k < 6 else SHIFTED, 120, k) for k in range(12)]
    found = outcome(parts, 6, (POINTS + SHIFTED) / 2, kind=KINDS[name])
    assert tuple(np.flatnonzero(found.item_p_values <= 0.05)) == MOVED


def test_items_that_were_only_shown_with_a_moved_one_are_not_named():
    rng = np.random.default_rng(4)
    parts = [triples(points, 2000, rng) for points in [POINTS] * 15 + [SHIFTED] * 15]
    found = outcome(parts, 15, (POINTS + SHIFTED) / 2)
    assert tuple(np.flatnonzero(found.item_p_values <= 0.05)) == MOVED
    assert found.item_p_values.min() >= found.p_value == 1 / 200


def test_swapping_within_people_shows_what_their_own_ways_hide():
    rng = np.random.default_rng(5)
    own = rng.normal(POINTS, 0.5, (8, N, 2))
    parts = [triples(points, 600, rng) for points in (*own, *own + 0.3 * (SHIFTED - POINTS))]
    assert outcome(parts, 8, pairs=np.arange(16).reshape(2, 8).T).p_value <= 0.05
    assert outcome(parts, 8).p_value > 0.5


def test_maps_are_matched_on_the_items_that_stayed():
    turned = 3 * SHIFTED @ special_ortho_group.rvs(2, random_state=0) * [1, -1] + 5
    one, other = superimposed(POINTS, turned, np.isin(range(N), MOVED))
    assert tuple(np.flatnonzero(np.linalg.norm(one - other, axis=1) > 1e-9)) == MOVED
    expected = np.corrcoef(pdist(POINTS), pdist(SHIFTED))[0, 1]
    assert distance_correlation(one, other) == pytest.approx(expected)
