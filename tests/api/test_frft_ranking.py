"""FRFT Ranking, and finding its orders again in a heap of triples."""

import math

import numpy as np
import pytest
from helpers import TRUTH, N, random_triples, satisfied
from scipy.spatial.distance import cdist

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.maps.rankings import find_rankings, shortcuts, trilaterate
from frft_engine.simulation import cities


def test_features_a_matrix_and_a_function_give_the_same_true_triples():
    triples = fe.frft_ranking(TRUTH, anchors=5)
    assert triples.shape == (5 * (N - 2), 3)
    assert satisfied(TRUTH, triples) == 1
    matrix = fe.Dissimilarities(cdist(TRUTH, TRUTH) ** 2 - 7)
    assert np.array_equal(triples, fe.frft_ranking(matrix, anchors=5))
    by_function = fe.frft_ranking(lambda i, j: math.dist(TRUTH[i], TRUTH[j]), n_items=N, anchors=5)
    assert np.array_equal(triples, by_function)


@pytest.mark.slow
@pytest.mark.parametrize("lost", [0, 3])
def test_the_shuffled_triples_of_twelve_anchors_give_the_cities(lost):
    triples = np.random.default_rng(5).permutation(fe.frft_ranking(cities(), dim=3, seed=5))[lost:]
    points = fe.embed(triples, dim=3)
    assert len(triples) == 5976 - lost
    assert satisfied(points, triples) == 1
    assert mean_tau_ap(cities(), points) >= 0.99


def test_only_whole_and_consistent_orders_are_rankings():
    whole = [[0, 3, 1], [0, 1, 2], [0, 3, 2], [0, 1, 2]]
    forked, circular = [[1, 0, 2], [1, 0, 3]], [[2, 0, 1], [2, 1, 3], [2, 3, 1]]
    assert find_rankings(np.array(whole + forked + circular), 4).tolist() == [[0, 3, 1, 2]]


def test_shortcuts_follow_from_the_triples():
    triples = np.r_[fe.frft_ranking(TRUTH, anchors=3), random_triples(TRUTH, 200)]
    implied = shortcuts(triples, N, np.random.default_rng(0))
    assert len(implied) > 50
    assert satisfied(TRUTH, implied) == 1


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (cdist(TRUTH, TRUTH), {}, r"pass Dissimilarities\(matrix\)"),
        (lambda i, j: 1, {}, "give n_items"),
        (lambda i, j: math.nan, {"n_items": 5}, r"distance\(\d, \d\) must be a finite number"),
        (TRUTH, {"anchors": N + 1}, "anchors must be at most 20"),
        (TRUTH, {"n_items": 5}, "source has 20 items"),
    ],
)
def test_bad_input(source, options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.frft_ranking(source, **options)


@pytest.mark.slow
def test_many_items_are_placed_from_a_sample(monkeypatch):
    monkeypatch.setattr("frft_engine.models.maps.soe.SAMPLED_ITEMS", 60)
    triples = fe.frft_ranking(cities(), dim=3)
    assert mean_tau_ap(cities(), fe.embed(triples, dim=3)) >= 0.99


def test_trilateration_is_exact_when_every_item_is_in_the_sample():
    rankings = cdist(TRUTH[:4], TRUTH).argsort(axis=1)
    assert np.allclose(trilaterate(rankings, np.arange(N), TRUTH), TRUTH)
