"""Each participant's noise, lean and own map."""

import numpy as np
import pandas as pd
import pytest
from helpers import MENUS, TRUTH, N, answer, random_rows, satisfied

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, cube, mixture


def crowd(truths, count, habits, seed=0, **kind):
    """Rows, and who gave each."""
    rows = [
        random_rows(truth, count, seed=100 * seed + k, **habit, **kind)
        for k, (truth, habit) in enumerate(zip(truths, habits, strict=True))
    ]
    return np.concatenate(rows), np.repeat(range(len(rows)), count)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [{}, *MENUS.values()], ids=["triplet", *MENUS])
def test_guessers_cost_about_as_little_as_if_they_were_excluded(kind):
    options = {"n_items": N, "question": kind.get("question"), "picks": kind.get("picks")}
    habits, qualities = [{"noise": 0.05, "guesses": 0.02}] * 6 + [{"guesses": 1}] * 6, []
    for seed in range(4):
        truth = mixture(N, 2, seed=seed)
        rows, who = crowd([truth] * 12, 60, habits, seed, **kind)
        fit = fe.fit(rows, participants=who, **options)
        maps = fe.embed(rows, **options), fit.embedding, fe.embed(rows[who < 6], **options)
        qualities.append([mean_tau_ap(truth, points) for points in maps])
        lapses = [fit.participants[str(k)].lapse for k in range(12)]
        assert max(lapses[:6]) < 0.12 < 0.2 < min(lapses[6:])
    unnamed, named, excluded = np.mean(qualities, axis=0)
    assert unnamed + 0.01 < named > excluded - 0.02


def test_each_ones_noise_is_recovered_and_predicts_for_them():
    noises = [0.07, 0.07, 0.15, 0.15, 0.4, 0.4]
    rows, who = crowd([TRUTH] * 6, 800, [{"noise": noise} for noise in noises])
    fit = fe.fit(rows, participants=who)
    assert [each.noise for each in fit.participants.values()] == pytest.approx(noises, rel=0.4)
    for person in 0, 5:
        new = random_rows(TRUTH, 4000, seed=9, noise=noises[person])
        chance = fit.probability(*new.T, participant=person)
        assert np.maximum(chance, 1 - chance).mean() == pytest.approx(
            (chance > 0.5).mean(), abs=0.03
        )


@pytest.mark.parametrize("count", [1, 10, 100])
def test_people_who_are_alike_are_not_told_apart(count):
    rows = random_rows(TRUTH, 1500, noise=0.15, guesses=0.1)
    fit = fe.fit(rows, participants=np.arange(1500) // count)
    assert max(each.lapse for each in fit.participants.values()) < 0.2
    assert mean_tau_ap(TRUTH, fit.embedding) > mean_tau_ap(TRUTH, fe.embed(rows)) - 0.01


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "lean"), [({}, 0), ({}, 0.25), (MENUS["pick"], 0.25)])
def test_the_lean_of_a_judge_with_no_name_is_learned(kind, lean):
    session = fe.Session(N, strategy="bayes", budget=700, min_gain=0, **kind)
    asked = {name: value for name, value in kind.items() if name != "options"}
    session.run(Oracle(TRUTH, noise=0.08, lapse=0.03, lean=lean, **asked))
    fit = session.fit()
    assert fit.lean == pytest.approx(lean, rel=0.2, abs=0.01)
    assert fit.noise < 0.12
    assert fe.fit(session.answers()).lean == pytest.approx(lean, rel=0.2, abs=0.01)
    assert fe.fit(session.answers().rows, **asked).noise > 0.16 * bool(lean)


@pytest.mark.slow
def test_leans_are_each_ones_own_and_carry_over_to_another_session():
    session = fe.Session(N, strategy="random", min_gain=0)
    leans = {"left": 0.3, "right": -0.3, "fair": 0, "stuck": 9}
    for seed, (name, lean) in enumerate(leans.items()):
        answer(session, 500, Oracle(TRUTH, noise=0.1, lean=lean, seed=seed), name)
    for fit in session.fit(), fe.Session(N, strategy="bayes", answers=session.answers()).fit():
        found = {name: each.lean for name, each in fit.participants.items()}
        assert (found.pop("stuck") > 1) or fit.participants["stuck"].lapse > 0.4
        assert found == pytest.approx({"left": 0.3, "right": -0.3, "fair": 0}, abs=0.07)
        assert mean_tau_ap(TRUTH, fit.embedding) > 0.88


@pytest.mark.slow
@pytest.mark.parametrize("kind", [{}, MENUS["odd_one_out"]], ids=["triplet", "odd_one_out"])
@pytest.mark.parametrize("seed", [0, 1])
def test_individual_maps_find_the_axes_that_people_stretch(kind, seed):
    truth = cube(N, 2, seed=seed)
    stretch = np.exp(np.outer(np.linspace(-0.6, 0.6, 12), [1, -1]))
    rows, who = crowd(truth * stretch[:, None], 150, [{"noise": 0.1}] * 12, **kind)
    fit = fe.fit(rows, participants=who, individual=True, **kind)
    assert np.abs(np.corrcoef(truth.T, fit.embedding.T)[:2, 2:]).max(axis=1).min() > 0.97
    for person in 0, 11:
        own, common = (
            mean_tau_ap(truth * stretch[person], points)
            for points in (fit.embedding_of(person), fit.embedding)
        )
        assert own > max(0.85, common + 0.1)
    new = random_rows(truth * stretch[0], 2000, seed=99)
    assert (fit.probability(*new.T, participant=0) > 0.5).mean() == pytest.approx(
        satisfied(fit.embedding_of(0), new), abs=0.01
    )


@pytest.mark.slow
@pytest.mark.parametrize("habit", [{"noise": 0.2}, {"guesses": 1}])
def test_people_who_see_alike_get_no_maps_of_their_own(habit):
    rows, who = crowd([TRUTH] * 20, 100, [habit] * 20)
    fit = fe.fit(rows, participants=who, individual=True)
    assert np.abs(np.log([each.stretch for each in fit.participants.values()])).max() < 0.2


def test_gaps_among_the_ids_are_unknown_people():
    rows = random_rows(TRUTH, 200, noise=0.3)
    for ids in pd.Series(["1", None] * 100, dtype="string"), pd.Series([1, None] * 100):
        assert {
            name: p.answers for name, p in fe.fit(rows, participants=ids).participants.items()
        } == {"1": 100}


def test_what_is_refused():
    rows, who = crowd([TRUTH] * 2, 100, [{"noise": 0.3}] * 2)
    fit = fe.fit(rows, participants=who)
    for call, message in (
        (lambda: fe.fit(rows, participants=who[1:]), "199 participants' ids for 200 answers"),
        (lambda: fe.fit(rows, participants="ab"), "an id for each answer"),
        (lambda: fe.fit(rows, individual=True), "at least two named participants"),
        (lambda: fe.fit(rows, participants=who, individual=True, method="soe"), "one map for all"),
        (lambda: fit.embedding_of(0), "individual=True"),
        (lambda: fit.probability(0, 1, 2, participant="p7"), "no answers of a participant 'p7'"),
    ):
        with pytest.raises(fe.InputError, match=message):
            call()
