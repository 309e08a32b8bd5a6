"""Misread answers are refused with the reading that fits, and right ones never are."""

import re
import warnings
from itertools import product

import numpy as np
import pytest
from helpers import frft

import frft_engine as fe
from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PickKind
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.evaluation import readings
from frft_engine.evaluation.readings import check_reading
from frft_engine.models.maps.data import Data
from frft_engine.simulation import Oracle
from frft_engine.sklearn import OrdinalEmbedding

PICK, TWO_PICKS = PickKind(4, 1), PickKind(5, 2)


def answers(kind, n=30, per_item=40, dim=2, noise=0.3, seed=0, sign=1):
    """The noise is in standard deviations of distances. With a sign of -1 the farthest win."""
    rng = np.random.default_rng(seed)
    rows = kind.draw(n, per_item * n, rng)
    distances = sign * kind.distances(rng.normal(size=(n, dim)), rows)
    distances += noise * distances.std() * rng.normal(size=distances.shape)
    outcome = kind.outcome_of_picks(distances.argsort(axis=1)[:, : kind.picks])
    return kind.rows(rows[:, [2, 0, 1]] if kind is ODD_ONE_OUT else rows, outcome)


def refusal(kind, rows, shown_first=None, columns=()):
    try:
        check_reading(Data.of(kind, rows.max() + 1, rows, shown_first), columns)
    except fe.InputError as error:
        return str(error)
    return ""


@pytest.mark.filterwarnings("ignore:no titles say")
@pytest.mark.parametrize(
    ("asked", "taken_for", "order", "named"),
    [
        (TRIPLET, TRIPLET, [0, 2, 1], "reversed"),
        (TRIPLET, TRIPLET, [1, 2, 0], "(winner, loser, head)"),
        (TRIPLET, TRIPLET, [2, 0, 1], "(loser, head, winner)"),
        (TRIPLET, ODD_ONE_OUT, [0, 1, 2], "triplet rows (head, winner, loser)"),
        (ODD_ONE_OUT, TRIPLET, [2, 0, 1], "(odd, alike, alike)"),
        (ODD_ONE_OUT, TRIPLET, [0, 2, 1], "(alike, odd, alike)"),
        (ODD_ONE_OUT, ODD_ONE_OUT, [2, 0, 1], "(odd, alike, alike)"),
        (ODD_ONE_OUT, ODD_ONE_OUT, [0, 2, 1], "(alike, odd, alike)"),
        (PICK, PICK, [0, 2, 3, 4, 1], "(head, other, other, other, pick)"),
        (PICK, PICK, [1, 2, 3, 4, 0], "(pick, other, other, other, head)"),
        (TWO_PICKS, TWO_PICKS, [0, 3, 4, 5, 1, 2], "(head, other, other, other, pick, pick)"),
    ],
)
def test_a_misreading_is_named_and_the_advice_mends_it(tmp_path, asked, taken_for, order, named):
    right = answers(asked)
    rows = right[:, order]
    message = refusal(taken_for, rows)
    assert named in message
    columns = re.search(r"rows\[:, \[(.*)\]\]", message)
    mended = rows[:, list(map(int, columns[1].split(",")))] if columns else rows
    assert named == "reversed" or f'question="{asked.name}"' in message
    assert (asked.keys(mended) == asked.keys(right)).all()
    assert (asked.first_picks(mended) == asked.first_picks(right)).all()
    way_on = refusal(taken_for, rows, columns=["1", "2", "3"]).partition(". ")[2].partition("(")[0]
    flags = dict(re.findall(r"--(\w+) ([\w,]+)", way_on))
    titles = re.findall(r"Title the columns ([\w,]+)", way_on)
    path = tmp_path / "a.csv"
    path.write_text("\n".join(titles + [",".join(map(str, row)) for row in rows.tolist()]))
    with warnings.catch_warnings(action="ignore"):
        read = fe.read_answers(path, question=flags.pop("question", None), columns=flags)
    assert (read.question, read.rows.tolist()) == (asked.name, mended.tolist())


def test_picks_of_the_least_similar():
    assert "picks of the least similar" in refusal(PICK, answers(PICK, sign=-1))


def test_six_items_on_a_line_with_the_keys_mixed_up():
    rows = TRIPLET.every(6)
    line = np.array([[0], [1], [2.1], [3.3], [4.6], [6]])
    right = TRIPLET.likeliest(line, np.tile(rows, (3, 1)))
    assert not refusal(TRIPLET, right)
    assert "far better reversed" in refusal(TRIPLET, right[:, [0, 2, 1]])


@pytest.mark.parametrize("call", [fe.embed, fe.fit, OrdinalEmbedding().fit])
def test_every_fit_checks(call):
    with pytest.raises(fe.InputError, match="far better reversed"):
        call(answers(TRIPLET, sign=-1))


def test_items_that_no_answer_names_do_not_hide_it():
    assert "reversed" in refusal(TRIPLET, 1000 + answers(TRIPLET, sign=-1))


def test_where_the_layout_is_known_so_is_the_question():
    rows = answers(ODD_ONE_OUT)[:, [2, 0, 1]]
    assert not refusal(TRIPLET, rows, np.zeros(len(rows), int))


@pytest.mark.parametrize("kind", [TRIPLET, ODD_ONE_OUT, PICK, TWO_PICKS], ids=lambda k: k.name)
def test_right_answers_need_no_cross_validation(kind, monkeypatch):
    monkeypatch.delattr(readings, "_HeldOut")
    for n, dim in (30, 2), (500, 5):
        assert not refusal(kind, answers(kind, n, dim=dim))


def test_odd_one_out_rows_are_triplets_too():
    assert not refusal(TRIPLET, answers(ODD_ONE_OUT))


@pytest.mark.parametrize("anchors", [1, 4, 30])
def test_chains_of_near_ties_pass(anchors):
    points = np.random.default_rng(0).normal(size=(30, 2))
    assert not refusal(TRIPLET, fe.frft_ranking(points, anchors=anchors))


@pytest.mark.parametrize(("n", "dim"), [(9, 2), (15, 5), (30, 1), (30, 2), (60, 5)])
def test_options_from_another_group_than_the_heads_pass(n, dim):
    """They are alike and the head is not, just as if the odd one came first."""
    rows = answers(TRIPLET, n, 200, dim)
    head, winner, loser = rows.T % 3
    assert not refusal(TRIPLET, rows[(winner == loser) & (head != loser)])


def test_a_few_items_in_groups_that_follow_the_map_pass():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        points = np.sort(rng.normal(size=(8, 1)), axis=0)
        rows = TRIPLET.likeliest(points, TRIPLET.draw(8, 2400, rng))
        head, winner, loser = rows.T // 4
        assert not refusal(TRIPLET, rows[(winner == loser) & (head != loser)])


def test_whole_rankings_of_a_few_items_pass():
    for seed in range(300):
        points = np.random.default_rng(seed).normal(size=(8, 1 + seed % 2))
        assert not refusal(TRIPLET, fe.frft_ranking(points, anchors=8))


def test_whoever_says_that_they_are_triplets_is_believed(tmp_path):
    rows = answers(ODD_ONE_OUT)[:, [2, 0, 1]]
    np.savetxt(path := tmp_path / "a.csv", rows, "%d", ",")
    with pytest.raises(fe.InputError, match='question="triplet"'):
        fe.embed(rows)
    assert fe.embed(rows, question="triplet").shape == (30, 2)
    frft("embed", path, "--dim", 2, "--question", "triplet", check=True)
    with pytest.raises(fe.InputError, match="reversed"):
        fe.embed(answers(TRIPLET, sign=-1), question="triplet")


def test_alike_items_that_are_sorted_from_the_centre_outwards_pass():
    points = np.exp(np.random.default_rng(0).normal(size=(100, 5)))
    points = points[np.linalg.norm(points, axis=1).argsort()]
    rows = ODD_ONE_OUT.likeliest(points, ODD_ONE_OUT.draw(100, 10_000, np.random.default_rng(0)))
    rows[:, :2].sort(axis=1)
    assert not refusal(ODD_ONE_OUT, rows)


def test_answers_that_cancel_out_pass():
    rows = answers(TRIPLET)
    assert not refusal(TRIPLET, np.r_[rows, rows[:, [0, 2, 1]]])
    assert not refusal(TRIPLET, np.tile(np.arange(9).reshape(3, 3), (20, 1)))


@pytest.mark.slow
def test_few_items_of_many_dimensions_pass():
    """Without the shuffles, some of these are refused as reversed."""
    for seed in range(300):
        assert not refusal(TRIPLET, answers(TRIPLET, 7, 100, dim=50, noise=0, seed=seed))


@pytest.mark.slow
@pytest.mark.parametrize("kind", [TRIPLET, ODD_ONE_OUT, PICK], ids=lambda kind: kind.name)
def test_few_answers_noise_and_guesses_pass(kind):
    cases = product((5, 6, 10, 21, 100), (3, 10, 50), (1, 3, 50), (0, 1.5, 99))
    for seed, case in enumerate(cases):
        assert not refusal(kind, answers(kind, *case, seed))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("dim", "noise", "lapse"), [(1, 0.2, 0.05), (2, 0, 0.5), (5, 0.2, 0)])
def test_the_bare_rows_of_a_bayes_session_pass(dim, noise, lapse):
    """Its questions look much like odd-one-out answers, or like triplets with another head."""
    truth = np.random.default_rng(dim).normal(size=(30, dim))
    session = fe.Session(30, dim=min(dim, 2), strategy="bayes", budget=1200)
    session.run(Oracle(truth, noise=noise, lapse=lapse))
    for count in 600, 1200:
        assert not refusal(TRIPLET, session.answers().triples[:count])
