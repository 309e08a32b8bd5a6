"""Who is called a guesser."""

from itertools import combinations

import numpy as np
import pytest
from helpers import TRUTH, N, random_rows, random_triples

from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.evaluation.participants import (
    CLEAR,
    DIFFERENT,
    GUESSES,
    UNCHECKED,
    UNTOLD,
    consistency,
    findings,
)
from frft_engine.models.maps.data import Data
from frft_engine.simulation import cube


def standings(excluded=(), **people):
    """Each person is (truth, answers, lapse)."""
    rows = [
        random_triples(truth, count, seed, noise=0.1, lapse=lapse)
        for seed, (truth, count, lapse) in enumerate(people.values())
    ]
    names = np.repeat(list(people), list(map(len, rows))).tolist()
    found = findings(Data.of(TRIPLET, N, np.concatenate(rows), None, names), set(excluded))
    return {name: finding.standing for name, finding in found.items()}


def test_the_flag_is_kept_for_what_a_coin_explains():
    careful = dict.fromkeys("abcd", (TRUTH, 500, 0.02))
    assert standings(
        **careful,
        sloppy=(TRUTH, 950, 0.38),
        guesser=(TRUTH, 300, 0.5),
        other_view=(cube(N, 2, seed=3), 300, 0.02),
        contrary=(TRUTH, 100, 0.95),
        brief=(TRUTH, 2, 0.02),
    ) == dict.fromkeys([*careful, "sloppy"], CLEAR) | {
        "guesser": GUESSES,
        "other_view": DIFFERENT,
        "contrary": DIFFERENT,
        "brief": UNTOLD,
    }


@pytest.mark.slow
def test_a_guessers_map_judges_nobody():
    pair = {"careful": (TRUTH, 400, 0.02), "guesser": (TRUTH, 400, 0.5)}
    assert standings(**pair) == {"careful": CLEAR, "guesser": GUESSES}
    assert standings(["careful"], **pair) == {"careful": CLEAR, "guesser": UNCHECKED}


@pytest.mark.slow
def test_where_all_guess_nobody_is_checked():
    assert set(standings(**dict.fromkeys("abcde", (TRUTH, 100, 0.5))).values()) == {UNCHECKED}


def test_consistency_is_the_sum_over_every_two_answers():
    rows = random_triples(TRUTH[:7], 40, lapse=0.2).tolist()

    def votes(head, winner, loser):
        pairs = {frozenset((head, winner)): 1, frozenset((head, loser)): -1}
        return pairs | {winner: 0.5, loser: -0.5}

    products = [
        sum(value * second.get(key, 0) for key, value in first.items())
        for first, second in combinations([votes(*row) for row in rows], 2)
    ]
    expected = sum(products) / np.linalg.norm(products)
    assert consistency(TRIPLET, np.array(rows)) == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [TRIPLET, ODD_ONE_OUT])
def test_a_coins_consistency_is_in_standard_deviations(kind):
    scores = [
        consistency(kind, random_rows(TRUTH, 100, kind.name, seed=seed, guesses=1))
        for seed in range(100)
    ]
    assert (np.mean(scores), np.std(scores)) == pytest.approx((0, 1), abs=0.25)
