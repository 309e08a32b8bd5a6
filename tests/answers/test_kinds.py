"""What every kind of question must do."""

from collections import Counter

import numpy as np
import pytest
from helpers import satisfied
from scipy.stats import chisquare

from frft_engine.answers.kinds import KINDS
from frft_engine.answers.kinds.menus import PickKind
from frft_engine.answers.kinds.ordering import BestWorstKind, ListKind
from frft_engine.answers.kinds.similarity import passes_check
from frft_engine.common import checks

# Few enough questions to list.
SMALL = KINDS | {"pick": PickKind(3, 2), "list": ListKind(3), "part": ListKind(3, 1)}
SMALL["best_worst"] = BestWorstKind(3)
kind = pytest.fixture(params=SMALL)(lambda request: SMALL[request.param])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_every_question_has_a_key_of_its_own_whatever_the_number_of_items(kind):
    few, many = kind.every(5), kind.every(7)
    assert len(set(kind.keys(many))) == len(many) == kind.count(7)
    assert set(kind.keys(few)) < set(kind.keys(many))
    assert all(len(set(row)) == kind.width for row in many.tolist())
    far = many + checks.MAX_ITEMS - 7
    assert kind.keys(far.astype(np.int32)).tolist() == [kind.key(tuple(q)) for q in far.tolist()]


def test_drawing_is_uniform_over_questions_and_layouts(kind, rng):
    drawn = kind.draw(5, 20_000, rng)
    assert set(kind.keys(drawn)) == set(kind.keys(kind.every(5)))
    assert chisquare(list(Counter(map(tuple, drawn.tolist())).values())).pvalue > 0.001


@pytest.mark.parametrize("n", [5, 40])
def test_fresh_questions_avoid_the_barred_and_each_other(kind, rng, n):
    barred = kind.keys(rng.permutation(kind.every(n)))[:7]
    keys = kind.keys(kind.draw_fresh(np.arange(n), 50, barred, rng))
    assert len(set(keys) - set(barred)) == len(keys) == min(50, kind.count(n) - 7)


def test_layouts_and_answers_keep_the_key(kind, rng):
    questions = kind.draw(9, 50, rng)
    for shown in map(tuple, questions.tolist()):
        layouts = {kind.laid_out(kind.plain(shown), rng.bytes(64)) for _ in range(20)}
        assert len(layouts) > 1
        assert {kind.plain(each) for each in (*layouts, kind.shuffled(shown, rng))} == {
            kind.plain(shown)
        }
        row = kind.row(shown, kind.choice(range(kind.picks)))
        assert {kind.key(each) for each in (*layouts, row)} == {kind.key(shown)}


def test_a_row_gives_the_answer_away_whatever_the_layout(kind, rng):
    questions = kind.draw(9, 50, rng)
    picks = np.sort(questions[:, -kind.options :])[:, : kind.picks].tolist()
    told = [each if kind.picks > 1 else each[0] for each in picks]
    positions = list(map(kind.picked, questions.tolist(), told))
    choices = list(map(kind.choice, positions))
    outcome = kind.outcome_of_choices(np.array(choices, int))
    rows = kind.rows(questions, outcome)
    chosen = [
        title.startswith(("winner", "odd", "pick", "rank", "best", "worst"))
        for title in kind.columns
    ]
    assert rows[:, chosen].tolist() == picks
    assert list(map(tuple, rows.tolist())) == list(
        map(kind.row, map(tuple, questions.tolist()), choices)
    )
    assert np.array_equal(kind.layouts(rows, outcome), questions)
    options = questions[:, -kind.options :]
    assert np.take_along_axis(options, np.array(positions), 1).tolist() == picks
    assert list(map(kind.positions, choices)) == positions
    with pytest.raises(ValueError, match="option"):
        kind.picked(questions[0].tolist(), 99)


def test_the_largest_pick_keeps_its_order_and_its_keys_apart(rng):
    kind = PickKind(12, 11)
    questions = kind.every(17)
    assert len(set(kind.keys(questions))) == len(questions) == kind.count(17)
    shown = questions[-1].tolist()
    picks = rng.permutation(shown[1:])[:11].tolist()
    assert kind.row(tuple(shown), kind.choice(kind.picked(shown, picks)))[1:12] == tuple(picks)


def test_worked_examples_of_the_triples_that_answers_imply():
    assert KINDS["odd_one_out"].triples(np.array([[4, 5, 9]])).tolist() == [[5, 4, 9], [4, 5, 9]]
    implied = PickKind(3, 2).triples(np.array([[0, 7, 8, 9]]))
    assert implied.tolist() == [[0, 7, 8], [0, 7, 9], [0, 8, 9]]


@pytest.mark.parametrize("name", ["triplet", "odd_one_out", "pick"])
def test_a_map_predicts_the_answers_that_it_would_give_and_passes_checks(name, rng):
    kind, points = SMALL[name], rng.normal(size=(9, 2))
    rows = kind.likeliest(points, kind.draw(9, 3000, rng))
    assert satisfied(points, kind.triples(rows)) == kind.hits(points, rows).mean() == 1
    assert kind.hits(points, kind.draw(9, 3000, rng)).mean() == pytest.approx(kind.chance, abs=0.03)
    asked = np.array([kind.shuffled(kind.draw_check(9, rng), rng) for _ in range(50)])
    assert passes_check(kind.likeliest(points, asked)).all()
    assert kind.is_possible(asked).all()
