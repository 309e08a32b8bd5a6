"""`fe.rank` and `Ranking`, against simulated truths and independent fits."""

from pathlib import Path

import numpy as np
import pandas
import pytest
from ranking import SCENARIOS, Study, coverage, ridge
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr, ndtri
from scipy.stats import kendalltau

import frft_engine as fe
from frft_engine.simulation import Judge

CASES = Path(__file__).parent.parent / "answers" / "cases"
TRUE = ["teak", "pine", "oak", "larch", "elm", "ash"]


def wins(frame):
    return np.where(
        (frame.winner == "left").to_numpy()[:, None],
        frame[["left", "right"]],
        frame[["right", "left"]],
    )


@pytest.mark.parametrize(
    ("words", "seeds"),
    [
        ("the same, noise 3", 6),
        ("30 items, 1,000 answers each, with ties", 6),
        ("20 items, 2,500 answers each, pairs with quirks", 8),
        ("30 judges: uneven noise, leans, a fifth guess", 5),
        ("5 judges with tastes, 40 items", 4),
        ("lists of 3 to 15", 5),
    ],
)
def test_intervals_hold(words, seeds):
    scores, ranks, *_ = coverage(SCENARIOS[words], range(100, 100 + seeds))
    assert 0.89 <= scores <= 0.99
    assert ranks >= 0.9
    assert ranks <= 0.99 or "1,000 answers each" in words  # where most ranks are certain


def test_errors_hold_where_the_covariance_is_banded_or_diagonal():
    for study in Study(200, 200_000), Study(1500, 45_000):
        assert 0.92 <= coverage(study, [0])[0] <= 0.98


def test_reliability_is_the_share_of_the_truth_that_is_found():
    *_, claimed, true = coverage(Study(200, 600), range(3))
    assert claimed == pytest.approx(true, abs=0.07)
    assert coverage(Study(100, 1000, lapse=1), range(4))[2] < 0.1


def test_the_units_are_those_of_plain_fits_of_their_models():
    frame, _ = Study(10, 20_000, noise=1.5)(0)
    winners, losers = wins(frame).T
    case_v = minimize(
        lambda s: -log_ndtr(ndtri(0.75) * (s[winners] - s[losers])).mean(), np.zeros(10)
    ).x
    logits, ranking = pandas.Series(ridge(frame, 0)).sort_index(), fe.rank(frame)
    assert ranking.scores_in("jod")[0] == pytest.approx(case_v - case_v.mean(), abs=0.03)
    assert ranking.scores_in("logit")[0] == pytest.approx(logits - logits.mean(), abs=0.03)
    assert ranking.scores.std() == pytest.approx(1, abs=0.01)


def test_probabilities_ties_and_a_lean():
    truth = np.linspace(1.5, -1.5, 8) / np.linspace(1.5, -1.5, 8).std()
    judge, rng = Judge(truth, noise=1, lean=0.5, tie_width=0.4), np.random.default_rng(0)
    pairs = [rng.choice(8, 2, replace=False).tolist() for _ in range(8000)]
    rows = [(a, b, "tie" if (won := judge(a, b)) is fe.TIE else won) for a, b in pairs]
    ranking = fe.rank(pandas.DataFrame(rows, columns=["left", "right", "winner"]))
    assert (ranking.lean, ranking.tie_width) == pytest.approx((0.5, 0.4), abs=0.06)
    gaps = truth[0] - truth[1:]
    assert ranking.probability(0, range(1, 8)) == pytest.approx(
        (ndtr(gaps - 0.4) + ndtr(gaps + 0.4)) / 2, abs=0.03
    )
    assert ranking.probability(2, 5) + ranking.probability(5, 2) == pytest.approx(1)


def test_rows_arrays_frames_and_counts_agree_in_any_order():
    rows = wins(Study(12, 400)(0)[0])
    frame = pandas.DataFrame(rows, columns=["winner", "loser"])
    for given in (
        rows[::-1].tolist(),
        frame,
        frame.to_dict("records"),
        frame.value_counts().reset_index(),
    ):
        assert fe.rank(given).table() == fe.rank(rows).table()


def test_a_judge_in_reverse_hardly_counts():
    frame, _ = Study(30, 1500, 0.5, judges=5)(0)
    frame, is_own = reversing(frame, [0]), frame.judge == 0
    ranking = fe.rank(frame)
    assert ranking.participants["0"].lapse > 0.45
    assert np.corrcoef(ranking.scores, fe.rank(frame[~is_own]).scores)[0, 1] > 0.997


def reversing(frame, judges):
    is_own = frame.judge.isin(judges)
    return frame.assign(
        winner=frame.winner.mask(is_own, frame.winner.map({"left": "right", "right": "left"}))
    )


def test_one_judge_in_reverse_cannot_outvote_ten_by_answering_more():
    frame, truth = Study(10, 1000, 0.7, judges=25)(0)
    ranking = fe.rank(reversing(frame.assign(judge=frame.judge.clip(upper=10)), [10]))
    assert np.corrcoef(ranking.scores, truth)[0, 1] > 0.95
    assert ranking.reliability > 0.9


def test_two_camps_are_averaged_and_named():
    with pytest.warns(fe.TooFewAnswersWarning, match="two camps"):
        ranking = fe.rank(reversing(Study(10, 900, 0.7, judges=12)(0)[0], range(6)))
    assert min(each.high - each.low for each in ranking.ranks()) >= 5


def test_features_help_and_place_items_that_no_answer_names():
    frame, truth = Study(200, 300)(0)
    cheap = truth + 0.4 * np.random.default_rng(1).normal(size=200)
    ranking = fe.rank(frame, features=cheap)
    assert (len(ranking.items), ranking.notes) == (200, ())
    assert np.corrcoef(ranking.scores, truth)[0, 1] > 0.9
    assert ranking.explained > 0.6


def test_by_ranks_each_scene():
    expected = pandas.read_csv(CASES / "pairs_scenes.expected.csv").groupby("scene").item.agg(list)
    for given in (
        fe.read_answers(CASES / "pairs_scenes.csv"),
        pandas.read_csv(CASES / "pairs_scenes.csv"),
    ):
        assert {name: own.order() for name, own in fe.rank(given, by="Scene").items()} == dict(
            expected
        )
    with pytest.raises(fe.InputError, match=r"no column 'topic' .* there are 'scene'"):
        fe.rank(given, by="topic")


def test_groups_that_no_answer_connects():
    answers = fe.read_answers(CASES / "pairs_disconnected.csv")
    with pytest.warns(fe.TooFewAnswersWarning, match="2 groups that no answer connects"):
        ranking = fe.rank(answers)
    assert ranking.order()[:6] == TRUE
    assert [(each.low, each.high) for each in ranking.ranks()] == [
        (k, k + 6) for k in range(1, 7)
    ] * 2
    assert ranking.probability("teak", "kite") == 0.5
    sorter = fe.Sorter(answers.items, answers=answers)
    assert {each.item: (each.low, each.high) for each in sorter.ranks()}["pine"] == (2, 8)
    assert sorter.progress.estimated_tau <= 30 / 66  # the share of the pairs within a group


def test_two_studies_are_placed_by_the_few_answers_that_join_them():
    one, truth = Study(30, 900)(0)
    other, others = Study(30, 900)(1)
    rows = [*wins(one).tolist(), *(wins(other) + 30).tolist(), [0, 30], [1, 31]]
    ranking, truth = fe.rank(rows), np.r_[truth + 2, others]
    true_ranks = np.argsort(np.argsort(-truth)) + 1
    assert (
        np.mean([each.low <= true_ranks[each.item] <= each.high for each in ranking.ranks()]) > 0.85
    )


@pytest.mark.parametrize("strategy", ["mergesort", "bayes"])
def test_a_sorts_answers_give_its_order(strategy):
    truth = np.random.default_rng(0).normal(size=40)
    sorter = fe.Sorter(40, strategy=strategy)
    sorter.run(Judge(truth))
    for ranking in fe.rank(sorter.answers().to_frame()), sorter.fit():
        assert ranking.order() == sorter.order()
        assert kendalltau(ranking.scores, truth).statistic == pytest.approx(1)


def test_a_frame_and_a_plot():
    ranking = fe.rank([("$a$", "b", "c"), ("b", "c", "$a$"), ("$a$", "c", "b")], question="list")
    frame = ranking.to_frame("logit")
    assert frame.index.tolist() == ranking.order()
    assert (frame.score_high - frame.score).tolist() == pytest.approx(1.96 * frame.error)
    axes = ranking.plot(unit="logit", top=2)
    assert [label.get_text() for label in axes.get_yticklabels()] == ranking.order()[:2]
    assert axes.lines[0].get_xdata().tolist() == frame.score[:2].tolist()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "no answers"),
        ("votes.csv", "fe.read_answers"),
        (["ab", "cd"], "must be rows of"),
        ([{"a", "b"}], "must be rows of"),
        ([("a", "b", "left")], 'question="list"'),
        ([("a", 1)], "all names or all whole numbers"),
        ([(0.5, 1.5)], "a name or a whole number"),
        (pandas.DataFrame([["a", "b", "c"]], columns=["head", "winner", "loser"]), "give a map"),
    ],
)
def test_what_is_refused(given, message):
    with pytest.raises(fe.InputError, match=message):
        fe.rank(given)
