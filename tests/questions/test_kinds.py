"""What every kind of question must do."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from frft_engine import checks
from frft_engine.questions import KINDS

kind = pytest.fixture(params=KINDS)(lambda request: KINDS[request.param])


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
    keys = kind.keys(kind.draw_fresh(n, 50, barred, rng))
    assert len(set(keys) - set(barred)) == len(keys) == min(50, kind.count(n) - 7)


def test_layouts_and_answers_keep_the_key(kind, rng):
    questions = kind.draw(9, 50, rng)
    for shown in map(tuple, questions.tolist()):
        layouts = {kind.laid_out(kind.plain(shown), rng.bytes(64)) for _ in range(20)}
        assert len(layouts) > 1
        assert {kind.plain(each) for each in (*layouts, kind.shuffled(shown, rng))} == {
            kind.plain(shown)
        }
        assert {kind.key(each) for each in (*layouts, kind.row(shown, 0))} == {kind.key(shown)}


def test_a_row_gives_the_answer_away_whatever_the_layout(kind, rng):
    questions = kind.draw(9, 50, rng)
    winners = questions[:, -2:].min(axis=1).tolist()
    choices = list(map(kind.choice, questions.tolist(), winners))
    rows = kind.rows(questions, np.array(choices))
    assert rows[:, kind.columns.index("winner")].tolist() == winners
    assert list(map(tuple, rows.tolist())) == list(
        map(kind.row, map(tuple, questions.tolist()), choices)
    )
    with pytest.raises(ValueError, match="neither option"):
        kind.choice(questions[0].tolist(), 99)
