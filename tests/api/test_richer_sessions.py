"""Sessions with other kinds of question, with features, and with items that come and go."""

import numpy as np
import pytest
from helpers import MENUS, TRUTH, N, answer, covered, shown
from scipy.stats import chisquare

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, mixture

KINDS = {"triplet": {}, **MENUS}
SLOW_MENUS = [pytest.param(name, marks=pytest.mark.slow) for name in MENUS]
kind = pytest.fixture(params=["triplet", *SLOW_MENUS])(lambda request: KINDS[request.param])
menu = pytest.fixture(params=MENUS)(lambda request: MENUS[request.param])


def person(kind, truth=TRUTH, **more):
    asked = {name: value for name, value in kind.items() if name != "options"}
    return Oracle(truth, **{"noise": 0.05, "lapse": 0.05} | asked | more)


@pytest.mark.slow
def test_chosen_questions_teach_more_than_random_ones(menu):
    def quality(strategy, budget, seed):
        truth = mixture(N, 2, seed=seed)
        session = fe.Session(N, strategy=strategy, seed=seed, budget=budget, min_gain=0, **menu)
        session.run(person(menu, truth, seed=seed))
        return mean_tau_ap(truth, session.embedding())

    budget = 200 if "picks" in menu else 400
    bayes, random = quality("bayes", budget * 7 // 10, 0), quality("random", budget, 0)
    assert bayes > max(random, 0.85)


@pytest.mark.slow
def test_it_stops_by_itself_and_tests_the_map_on_the_first_pick(menu):
    session = fe.Session(N, strategy="bayes", holdout=0.2, target=0.9, **menu)
    session.run(person(menu))
    fit, table = session.fit(), session.answers().table()
    assert session.stop_reason == "target"
    assert mean_tau_ap(TRUTH, fit.embedding) > 0.85
    judge, first = (
        person(menu, fit.embedding, noise=0, lapse=0),
        "pick_1" if "picks" in menu else "odd",
    )
    hits = [
        np.ravel(judge(*(row[k] for k in row if k.startswith(("head", "option")))))[0] == row[first]
        for row in table
        if row["role"] == "holdout"
    ]
    assert (fit.holdout_accuracy.count, fit.holdout_accuracy.value) == (len(hits), np.mean(hits))


def test_a_picks_answer_is_checked_kept_in_order_and_can_be_undone():
    session = fe.Session(list("abcdefg"), strategy="bayes", **MENUS["pick"])
    q = session.ask()
    a, b, *_ = q.options
    assert (len(q.options), q.picks, q.head in q.options) == (5, 2, False)
    for wrong, message in (
        (a, "a list of 2 options"),
        ([a], "a list of 2 options"),
        ({a, b}, "a list of 2 options"),
        ([a, a], "picked twice"),
        ([a, q.head], "none of the options"),
    ):
        with pytest.raises(fe.AnswerError, match=message):
            session.tell(q.id, wrong)
    session.tell(q.id, [a, b])
    session.tell(q.id, np.array([a, b]))
    with pytest.raises(fe.AnswerError, match="different answer"):
        session.tell(q.id, [b, a])
    session.tell(session.undo().id, (b, a))
    assert list(session.answers()) == [(q.head, b, a, *q.options[2:])]
    assert session.answers().positions.tolist() == [[1, 0]]


def test_a_tiny_study_asks_every_question_once(menu):
    session = fe.Session(6, strategy="bayes", min_gain=0, **menu)
    asked = answer(session, oracle=person(menu))
    assert len({(q.head, frozenset(q.options)) for q in asked}) == len(asked)
    assert (len(asked), session.stop_reason) == (6 if "picks" in menu else 20, "exhausted")


@pytest.mark.slow
def test_the_layout_does_not_give_the_prediction_away(menu):
    session = fe.Session(N, strategy="bayes", budget=400, min_gain=0, **menu)
    session.run(person(menu))
    assert chisquare(np.bincount(session.answers().positions[:, 0])).pvalue > 0.001


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"question": "odd_one_out", "strategy": "frft"},
            "frft is a strategy for triplet.*one of bayes, random",
        ),
        ({"question": "pick", "strategy": "bayes"}, "items must be at least 9"),
        ({"question": "pick", "strategy": "bayes", "options": 13}, "at most 12"),
        ({"question": "pick", "strategy": "bayes", "options": 3, "picks": 3}, "fewer than the 3"),
        ({"strategy": "bayes", "picks": 2}, "no setting called 'picks' for triplet"),
        ({"question": "pair"}, "question must be one of"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.Session(8, **options)


@pytest.mark.slow
def test_bayes_with_features_beats_random_with_about_an_answer_per_item():
    features = np.random.default_rng(1).normal(size=(400, 8))
    quality = {}
    for strategy, budget in ("bayes", 490), ("random", 700):
        session = fe.Session(400, strategy=strategy, features=features, budget=budget)
        session.run(person({}, features[:, :2]))
        quality[strategy] = mean_tau_ap(features[:, :2], session.embedding())
    assert quality["bayes"] > max(quality["random"], 0.9)


@pytest.mark.slow
def test_resuming_equals_never_having_stopped(kind, tmp_path):
    features = kind is not MENUS["pick"]
    described = TRUTH @ [[1, 2, 0], [0, 1, 3]] + np.sin(np.arange(3 * N)).reshape(N, 3)
    first, later = (described[:16], described[16:]) if features else (None, None)
    options = {"strategy": "bayes", "features": first, "holdout": 0.1, "min_gain": 0, **kind}

    def run(session, pause):
        oracle, asked = person(kind), []
        for step in range(6):
            if step == 3:
                session.add(range(16, N), features=later)
                session = pause(session)
                session.retire([0, 17])
            for name in "ab":
                asked += answer(session, 21, oracle, name)
            session = pause(session)
        return asked, session.retired, session.embedding().tolist()

    def reopened(session):
        session.close()
        return fe.Session.open(tmp_path / "s.frft")

    unbroken = run(fe.Session(16, **options), lambda session: session)
    if kind is MENUS["odd_one_out"]:
        assert run(fe.Session.create(tmp_path / "s.frft", 16, **options), reopened) == unbroken
    else:
        assert (
            run(fe.Session(16, **options), lambda s: fe.Session.restore(s.snapshot())) == unbroken
        )


@pytest.mark.slow
def test_new_items_are_asked_about_first_and_catch_up(kind):
    strategy = "random" if kind is MENUS["pick"] else "bayes"
    budget, oracle = 160 if "picks" in kind else 480, person(kind)
    session = fe.Session(16, strategy=strategy, budget=budget, holdout=0.05, min_gain=0, **kind)
    session.run(oracle)
    before, goal = session.answers().table(), session.fit().uncertainty.mean()
    session.add(range(16, N))
    assert session.embedding().shape == (N, 2)
    assert session.progress.holdout_accuracy
    session.configure(budget=budget + budget * 3 // 8, holdout=0)
    asked = answer(session, oracle=oracle)
    assert all(max(shown(q)) >= 16 for q in asked[:10])
    assert session.answers().table()[:budget] == before
    fit = session.fit()
    assert fit.uncertainty[16:].mean() < 1.3 * goal
    assert covered(TRUTH, fit) >= 0.75


def test_adding_reopens_a_session_that_had_stopped_and_calls_planned_questions_off():
    session = fe.Session(19, strategy="bayes", target=0.85)
    session.run(person({}))
    session.add([19])
    assert session.stop_reason is None
    assert 19 in shown(session.ask())
    fresh = fe.Session(19, strategy="bayes")
    answer(fresh, 1)
    fresh.add([19])
    assert 19 in shown(fresh.ask())


def test_a_new_item_with_features_has_its_place_at_once():
    session = fe.Session(19, strategy="bayes", features=TRUTH[:19], budget=200)
    session.run(person({}))
    session.add([19], features={19: TRUTH[19]})
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.92


def test_a_retired_item_keeps_its_answers_and_is_never_shown_until_it_is_back(kind):
    strategy = "random" if kind is MENUS["odd_one_out"] else "bayes"
    session = fe.Session(N, strategy=strategy, holdout=0.3, min_gain=0, **kind)
    oracle = person(kind)
    answer(session, 100, oracle)
    held = session.ask(participant="slow")
    gone = held.options[0]
    session.retire([gone])
    assert (session.retired, session.open_questions()) == ((gone,), [])
    session.tell(held.id, oracle(*shown(held)))
    assert (session.progress.answers, session.answers().roles[-1] != "surplus") == (101, True)
    assert not any(gone in shown(q) for q in answer(session, 120, oracle))
    assert (len(session.items), len(session.embedding())) == (N, N)
    session.add([gone])
    assert any(gone in shown(q) for q in answer(session, 120, oracle))


def test_what_adding_and_retiring_refuse_changes_nothing():
    names = ["ash", "elm", "fir", "oak"]
    plain, paper = fe.Session(names, strategy="bayes"), fe.Session(names, strategy="frft")
    described = fe.Session(names, strategy="bayes", features=np.eye(4))
    before = [session.snapshot() for session in (plain, paper, described)]
    for call, message in (
        (lambda: plain.add(["yew", "ash"]), "'ash' is here already"),
        (lambda: plain.add(["yew", "yew"]), "repeated"),
        (lambda: plain.add("yew"), "a list of names"),
        (lambda: plain.add([7]), "all strings or all integers"),
        (lambda: plain.add(["yew"], features=[[1]]), "have no features"),
        (lambda: plain.add(map(str, range(20_000))), "at most 20,000"),
        (lambda: plain.retire(["yew"]), "no item 'yew'"),
        (lambda: plain.retire(["ash", "elm"]), "leave 2 items, and a question shows 3"),
        (lambda: described.add(["yew"]), "give those of the new ones too"),
        (lambda: described.add(["yew"], features=[[1, 2]]), "2 columns"),
        (lambda: paper.add(["yew"]), "frft cannot add items"),
        (lambda: paper.retire(["ash"]), "frft cannot retire items"),
    ):
        with pytest.raises(fe.InputError, match=message):
            call()
    assert [session.snapshot() for session in (plain, paper, described)] == before


def test_erasing_keeps_the_items_and_leaves_no_trace_in_the_strategys_memory(tmp_path):
    with fe.Session.create(tmp_path / "s.frft", 19, strategy="bayes") as session:
        for name in "stays", "Leaves-Today":
            answer(session, 80, person({}), name)
        session.add([19])
        session.retire([3])
        session.erase("Leaves-Today")
        assert (len(session.items), session.retired) == (N, (3,))
        assert list(session.fit().participants) == ["stays"]
    assert b"Leaves-Today" not in (tmp_path / "s.frft").read_bytes()
