"""The best k, lists, ties, features, added items and judges: what they save, and claim."""

import numpy as np
import pytest
import richer_sorts as scenarios
from helpers import answer, judge

import frft_engine as fe
from frft_engine.simulation import Judge

slow = pytest.mark.slow


def means(scenario, seeds, *keys, **options):
    runs = [scenario(seed, **options) for seed in range(seeds)]
    return [scenarios.mean(runs, key) for key in keys]


@slow
def test_the_best_few_are_found_with_two_answers_an_item_and_the_rest_stay_wide():
    found, covered = means(
        scenarios.sort, 2, "found", "covered", n=300, top=10, budget=600, noise=0
    )
    assert found > 0.75  # a whole sort finds a third
    assert covered > 0.92


@slow
def test_a_good_item_that_lost_by_a_slip_is_not_left_behind_at_the_stop():
    runs = [
        scenarios.sort(seed, 150, top=10, noise=0, lapse=0.08, budget=3000) for seed in range(4)
    ]
    assert {run["reason"] for run in runs} == {"sorted"}
    assert scenarios.mean(runs, "found") > 0.94  # the stop allows 0.18 misplaced items a run


@pytest.mark.parametrize("kind", [{}, {"question": "list"}])
def test_the_best_item_is_found_although_its_cheap_score_is_the_worst(kind):
    items = np.random.default_rng(0).permutation(40).tolist()
    sorter = fe.Sorter(items, top=3, seed=2, features={item: item or 40 for item in items}, **kind)
    sorter.run(lambda *options: sorted(options) if kind else min(options))
    assert (sorter.order()[:3], sorter.stop_reason) == ([0, 1, 2], "sorted")


@pytest.mark.parametrize(
    ("n", "kind"), [(4, {"question": "best_worst"}), (14, {"question": "list", "picks": 2})]
)
def test_items_that_no_answer_can_compare_leave_it_undecided(n, kind):
    sorter = fe.Sorter(n, budget=60, **kind)
    sorter.run(Judge(scores := np.random.default_rng(0).normal(size=n), **kind))
    assert sorter.stop_reason == "undecided"
    assert sorter.order()[: max(n - 4, 1)] == (-scores).argsort()[: max(n - 4, 1)].tolist()


def test_a_tie_across_the_cut_does_not_keep_it_going():
    sorter = fe.Sorter(np.random.default_rng(0).permutation(20).tolist(), top=3, budget=150)
    sorter.run(lambda a, b: fe.TIE if a // 5 == b // 5 else min(a, b))
    assert (sorter.stop_reason, max(sorter.order()[:3]) < 5) == ("sorted", True)
    assert sorter.progress.estimated_tau > 0.9


@pytest.mark.parametrize("options", [{}, {"top": 1}, {"question": "list", "options": 3}])
def test_an_item_that_is_always_skipped_is_given_up_and_the_reason_says_so(options):
    sorter = fe.Sorter(np.random.default_rng(0).permutation(12).tolist(), budget=99, **options)
    reply = sorted if "question" in options else min
    sorter.run(lambda *shown: None if 0 in shown else reply(shown), max_calls=120)
    assert sorter.stop_reason == "undecided"
    others = [item for item in sorter.order() if item]
    assert others[: sorter.top] == sorted(others)[: sorter.top]


def test_it_stops_once_the_first_are_sure_and_goes_on_for_more():
    scores = np.random.default_rng(0).normal(size=60)
    sorter, truth = fe.Sorter(60, top=3), scores.argsort().tolist()
    sorter.run(judge(scores))
    assert (sorter.order()[:3], sorter.stop_reason) == (truth[:3], "sorted")
    assert sorter.progress.answers < 140  # mergesort takes 280
    assert sorter.progress.estimated_tau > 0.9
    assert np.mean([rank.high - rank.low for rank in sorter.ranks()[20:]]) > 20
    sorter.retire(truth[:1])
    sorter.configure(top=5)
    assert sorter.progress.estimated_tau < 0.9
    sorter.run(judge(scores))
    assert sorter.order()[:6] == truth[:6]


@pytest.mark.parametrize(
    ("kind", "least"),
    [
        ({"question": "list"}, 0.92),
        ({"question": "list", "picks": 2}, 0.87),
        ({"question": "best_worst"}, 0.84),
    ],
)
def test_longer_questions_teach_more(kind, least):
    run = scenarios.sort(0, 40, budget=60, **kind)  # pairs give 0.6
    assert run["tau"] > least
    assert run["estimate"] < run["tau"] + 0.03
    assert run["covered"] >= 0.9


@pytest.mark.parametrize("kind", [{"question": "list"}, {"question": "best_worst"}])
def test_faultless_longer_answers_end_in_the_exact_order(kind):
    run = scenarios.sort(0, 15, budget=99, noise=0, lapse=0, **kind)
    assert (run["reason"], run["tau"]) == ("sorted", pytest.approx(1))


@slow
def test_features_count_for_what_they_are_worth():
    good, useless, none = (
        means(scenarios.sort, 3, "tau", "covered", n=300, budget=300, features=features)
        for features in (0.8, 0, None)
    )
    assert good[0] > 0.7
    assert good[1] > 0.9
    assert useless[0] > none[0] - 0.03


@pytest.mark.parametrize("disguise", [np.negative, lambda x: np.exp(9 * x)])
def test_a_cheap_score_may_have_either_sign_and_any_scale(disguise):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=200)
    sorter = fe.Sorter(200, budget=40, features=disguise(scores + 0.3 * rng.normal(size=200)))
    sorter.run(judge(scores))
    assert scenarios.measured(scores, sorter)["tau"] > 0.7


@slow
@pytest.mark.parametrize("strays", [0, 4])
def test_items_that_are_given_nearly_in_order_take_fewer_questions(strays):
    run = scenarios.nearly_in_order(0, strays=strays)
    assert (run["reason"], run["tau"]) == ("sorted", pytest.approx(1))
    assert run["answers"] <= 1000


def test_a_question_that_someone_holds_for_good_does_not_keep_it_going():
    sorter = fe.Sorter(3, budget=30)
    sorter.ask(participant="gone")
    sorter.run(min)
    assert (sorter.stop_reason, sorter.progress.answers < 8) == ("sorted", True)


def test_ties_settle_equal_items():
    run = scenarios.levels(0)
    assert (run["reason"], run["apart"]) == ("sorted", True)
    assert run["answers"] <= 300


@pytest.mark.parametrize("ties", [1, 4])
def test_a_start_with_ties_does_not_make_all_items_equal(ties):
    scores, sorter = np.random.default_rng(0).normal(size=14), fe.Sorter(14, budget=45)
    answer(sorter, ties, lambda *_: fe.TIE)
    sorter.run(judge(scores))
    assert scenarios.measured(scores, sorter)["tau"] > 0.7


def test_two_items_are_added_to_a_sorted_list_with_few_questions():
    run = scenarios.two_added(0)
    assert (run["reason"], run["tau"]) == ("sorted", pytest.approx(1))
    assert run["answers"] <= 30


def test_an_added_item_is_placed_although_the_target_is_still_met():
    scores, sorter = np.random.default_rng(0).normal(size=61), fe.Sorter(60, target=0.9)
    sorter.run(person := judge(scores, 0.2))
    sorter.configure(target=0.8)
    sorter.add([60])
    sorter.run(person)
    (added,) = (rank for rank in sorter.ranks() if rank.item == 60)
    assert added.high - added.low < 30


@slow
def test_guessers_are_found_out_and_cost_little():
    run, without = (scenarios.with_guessers(0, 1200, exclude, n=60) for exclude in (False, True))
    assert run["tau"] > without["tau"] - 0.02
    lapses = np.array([run["people"][f"p{turn}"].lapse for turn in range(30)])
    assert lapses[::3].mean() > 0.3
    assert np.delete(lapses, np.s_[::3]).mean() < 0.12


@slow
def test_each_judges_noise_lean_and_ties_are_their_own():
    scores = np.random.default_rng(0).normal(size=30)
    scores /= scores.std()
    habits = {
        "plain": {},
        "noisy": {"noise": 1},
        "leaning": {"lean": 0.5},
        "tying": {"tie_width": 0.6},
    }
    people = {
        who: Judge(scores, **{"noise": 0.25, "seed": len(who)} | own) for who, own in habits.items()
    }
    sorter = fe.Sorter(30, min_gain=0)
    for _ in range(10):
        for who, person in people.items():
            for q in sorter.ask_many(30, participant=who):
                sorter.tell(q.id, person(*q.options))
    fit = sorter.fit()
    plain, noisy, leaning, tying = map(fit.participants.get, habits)
    assert noisy.noise + 2 * noisy.lapse > 2 * (plain.noise + 2 * plain.lapse)
    assert (leaning.lean, plain.lean) == pytest.approx((0.5, 0), abs=0.15)
    assert (tying.tie_width, plain.tie_width) == pytest.approx((0.6, 0), abs=0.2)
    assert np.mean(np.abs(fit.scores - scores + scores.mean()) < 2 * fit.errors) > 0.8


@slow
@pytest.mark.parametrize("errors", [{}, {"noise": 0, "lapse": 0}])
def test_a_judge_who_gives_the_same_reply_is_seldom_given_the_same_prompt(errors):
    run = scenarios.same_reply(0, budget=1200, **errors)
    assert run["repeats"] <= 0.1
    assert run["covered"] >= 0.88
    assert run["lean"] == pytest.approx(0.3, abs=0.1)


@slow
def test_mistakes_that_stay_do_not_pass_for_a_sorted_list():
    runs = [scenarios.fixed_mistakes(seed) for seed in range(8)]
    assert all(run["tau"] > 0.9 for run in runs if run["reason"] == "sorted")
    assert sum(run["reason"] != "sorted" for run in runs) > 2


@pytest.mark.parametrize("two_groups", [False, True])
def test_skips_that_leave_the_order_open_are_the_reason_given(two_groups):
    run = scenarios.skipping(0, two_groups)
    assert run["reason"] == "undecided"
    assert run["covered"] >= 0.9


@pytest.mark.parametrize("stays", [False, True])
def test_one_contrary_answer_in_a_short_list_costs_little(stays):
    assert max(scenarios.second_judge(seed, stays)["answers"] for seed in range(3)) < 30


@slow
def test_the_questions_left_fall_steadily_or_are_not_told():
    run = scenarios.forecasts_of(0, 40)
    assert 0.4 < run["told"] < 1
    assert run["back"] < 0.03
    lefts = run["lefts"]
    late = [
        (left, len(lefts) - at) for at, left in enumerate(lefts) if left and at > len(lefts) / 3
    ]
    assert all(left > true / 4 for left, true in late if true > 100)


def test_the_progress_follows_many_answers_to_one_plan():
    sorter = fe.Sorter(12)
    for q in sorter.ask_many(60):
        sorter.tell(q.id, min(q.options))
    assert sorter.progress.estimated_tau > 0.8


def test_held_out_answers_are_not_fitted_and_test_the_order():
    scores, sorter = (
        np.random.default_rng(0).normal(size=30),
        fe.Sorter(30, holdout=0.25, budget=160),
    )
    sorter.run(judge(scores), participant="p")
    fit = sorter.fit()
    assert (fit.participants["p"].answers, fit.holdout_accuracy.count) == (120, 40)
    assert min(fit.holdout_accuracy.value, sorter.progress.holdout_accuracy.value) > 0.85


@pytest.mark.parametrize("strategy", ["bayes", "mergesort"])
def test_excluding_someone_and_including_them_again_gives_the_same_stop(strategy):
    scores, sorter = np.random.default_rng(0).normal(size=10), fe.Sorter(10, strategy=strategy)
    answer(sorter, 12, judge(scores), participant="first")
    sorter.run(judge(scores), participant="second")
    before = sorter.stop_reason, sorter.order(), sorter.progress.estimated_tau
    sorter.configure(excluded=["first"])
    sorter.release(sorter.ask().id)  # as a server would, it plans at once
    sorter.configure(excluded=[])
    sorter = fe.Sorter.restore(sorter.snapshot())
    assert (sorter.stop_reason, sorter.order(), sorter.progress.estimated_tau) == before
    assert sorter.ask() is None
