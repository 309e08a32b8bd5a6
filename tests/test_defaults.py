"""The plain call, on a quick part of the sweep in benchmarks/defaults.py; and `dim="auto"`."""

import json
import random
import warnings

import numpy as np
import pytest
from defaults import Simulated, findings, run, worst
from helpers import TRUTH, N, answer, frft, python, random_triples

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, cube

# Each is a place where a switch once was, or an estimate was far off. Marks are per coordinate.
SWEEP = {
    "few noisy answers": Simulated(60, 2, "light", per_coordinate=(2, 4)),
    "linear features": Simulated(100, 2, "heavy", features="linear", per_coordinate=(0.4, 0.5)),
    "useless features": Simulated(100, 2, "exact", features="useless", per_coordinate=(2,)),
    "a session's near-ties": Simulated(40, 2, "exact", design="chosen", per_coordinate=(6, 10)),
    "a session with features": Simulated(
        100, 3, "light", design="chosen", features="linear", columns=20, per_coordinate=(0.7,)
    ),
    "too few dimensions": Simulated(40, 5, "light", dim=2, per_coordinate=(10,)),
    "one head and useless features": Simulated(
        40, 2, "light", design="one head", features="useless", per_coordinate=(8,)
    ),
    "one head": Simulated(40, 2, "light", design="one head", per_coordinate=(8,)),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SWEEP)
def test_the_default_is_the_best_option_and_knows_how_good_it_is(name):
    found = worst([findings(name, [run(SWEEP[name], 0)])])
    assert found["behind"].value < (0.08 if "useless" in name else 0.03)
    assert found["fall"].value < 0.05
    assert found["estimate too high"].value < 0.08
    assert found["estimate too low"].value < (0.15 if "near-ties" in name else 0.4)


@pytest.mark.slow
def test_a_few_coin_flips_about_many_items_show_no_map():
    setting = Simulated(1000, 3, "coins", "odd_one_out", per_coordinate=(0.5,))
    assert run(setting, 0)[0].estimate < 0.02


@pytest.mark.slow
def test_features_are_kept_with_few_noisy_answers_about_many_items():
    setting = Simulated(600, 5, "heavy", "odd_one_out", features="partial", per_coordinate=(0.5,))
    (result,) = run(setting, 0)
    assert result.quality > result.options["no features"] + 0.05


def test_two_studies_with_a_weak_bridge_are_warned_of_and_are_uncertain():
    truth = cube(2 * N, 2)
    halves = random_triples(truth[:N], 600), N + random_triples(truth[N:], 600, seed=1)
    across = random_triples(truth, 600, seed=2)
    across = across[np.ptp(across // N, axis=1) > 0]
    with pytest.warns(fe.TooFewAnswersWarning, match="two groups with only 4 answers between"):
        weak = fe.fit(np.concatenate([*halves, across[:4]]))
    firm = fe.fit(np.concatenate([*halves, across]))
    assert weak.estimated_tau_ap < min(mean_tau_ap(truth, weak.embedding) + 0.08, 0.6)
    assert firm.estimated_tau_ap > 0.8
    assert np.median(weak.uncertainty) > 4 * np.median(firm.uncertainty)


def test_with_one_head_every_other_item_is_uncertain():
    rows = random_triples(TRUTH, 8000)
    fit = fe.fit(rows[rows[:, 0] == 0])
    assert np.median(fit.uncertainty) > 1  # which is the map's own deviation


@pytest.mark.parametrize("features", [None, np.c_[TRUTH[:, 0], np.arange(N) % 3]], ids=range(2))
def test_names_and_the_order_of_rows_change_nothing(features):
    rng, rows = np.random.default_rng(0), random_triples(TRUTH, 400, noise=0.3, lapse=0.1)
    people, new_index, order = np.arange(400) % 5, rng.permutation(N), rng.permutation(400)
    moved = None if features is None else features[np.argsort(new_index)]
    one = fe.fit(rows, participants=people, features=features)
    other = fe.fit(new_index[rows][order], participants=9 - people[order], features=moved)
    assert np.array_equal(one.embedding, other.embedding[new_index])
    assert one.estimated_tau_ap == other.estimated_tau_ap


@pytest.mark.slow
def test_a_report_is_the_same_for_any_names_and_order_of_rows(tmp_path):
    rows = random_triples(TRUTH, 600, noise=0.3, lapse=0.1).tolist()
    table, reports = [(*row, number % 5) for number, row in enumerate(rows)], []
    for seed in range(2):
        rng = random.Random(seed)
        names, people = rng.sample(range(100), N), rng.sample("abcde", 5)
        lines = [f"i{names[h]},i{names[w]},i{names[x]},{people[p]}" for h, w, x, p in table]
        rng.shuffle(lines)
        (tmp_path / "a.csv").write_text("\n".join(["head,winner,loser,participant", *lines]))
        figures = json.loads(frft("report", "a.csv", "--json", cwd=tmp_path, check=True).stdout)
        places = {row["item"]: row["position"] for row in figures["items"]}
        reports.append((figures["verdict"], [places[f"i{name}"] for name in names]))
    assert reports[0] == reports[1]


@pytest.mark.slow
def test_the_host_apps_settings_of_jax_change_no_map():
    script = """
import contextlib, jax, numpy as np, frft_engine as fe
rows = np.array([np.random.default_rng(k).permutation(12)[:3] for k in range(150)])
def maps():
    pick = fe.embed(rows, question="odd_one_out", features=np.arange(12))
    return np.r_[fe.embed(rows), fe.embed(rows, method="soe"), pick]
usual = maps()
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_numpy_dtype_promotion", "strict")
print(np.array_equal(usual, maps()), jax.config.jax_enable_x64)
"""
    assert python("-c", script, check=True).stdout == "True True\n"


@pytest.mark.slow
@pytest.mark.parametrize(("dim", "strategy"), [(1, "bayes"), (2, "random"), (4, "bayes")])
def test_auto_finds_the_dimension_and_is_as_good_as_being_told(dim, strategy):
    truth, taus = cube(N, dim), []
    for given in dim, "auto":
        session = fe.Session(N, dim=given, strategy=strategy, budget=12 * N * dim, min_gain=0)
        session.run(Oracle(truth, noise=0.03))
        session = fe.Session.restore(session.snapshot())
        taus.append(mean_tau_ap(truth, session.embedding()))
    assert session.dim == session.fit().dim == dim
    assert taus[1] > taus[0] - 0.03


@pytest.mark.slow
def test_too_few_dimensions_for_near_ties_are_not_taken_for_guesses():
    truth, session = cube(N, 3), fe.Session(N, dim=3, budget=500, min_gain=0)
    oracle = Oracle(truth, noise=0.05, lapse=0.02)
    session.run(oracle)
    fit = fe.fit(session.answers(), dim=1)
    assert fit.estimated_tau_ap == pytest.approx(mean_tau_ap(truth, fit.embedding), abs=0.08)
    session.configure(dim=1, budget=550)
    assert session.progress.estimated_tau_ap is None
    with warnings.catch_warnings(action="error"):
        session.run(oracle)
    assert 0.05 < session.progress.estimated_tau_ap < mean_tau_ap(truth, session.embedding()) + 0.08


@pytest.mark.parametrize("strategy", ["bayes", "frft", "random_tails"])
def test_dim_can_change_at_any_time(strategy):
    session = fe.Session(N, strategy=strategy)
    for dim, count in (3, 5), (1, 150), (2, 20):
        answer(session, count)
        session.configure(dim=dim)
        assert session.embedding().shape == (N, dim)
    answer(session, 300)
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.75


def test_auto_is_for_bayes_and_random():
    with pytest.raises(fe.InputError, match='frft needs a number for dim; "auto" is for'):
        fe.Session(N, strategy="frft").configure(dim="auto")
    with pytest.raises(fe.InputError, match='dim must be a whole number or "auto"'):
        fe.Session(N, dim="three")


def test_a_study_starts_with_auto_and_its_dim_can_change(tmp_path):
    def dim_after(*flags):
        frft("ask", "s.frft", "--demo", *flags, input="1\n", cwd=tmp_path, check=True)
        with fe.Session.open(tmp_path / "s.frft", readonly=True) as session:
            return repr(session).split(", ")[1]

    found = dim_after(), dim_after("--dim", 3), dim_after(), dim_after("--dim", "auto")
    assert found == ("dim auto", "dim 3", "dim 3", "dim auto")


@pytest.mark.parametrize(
    ("flags", "strategy"),
    [
        ([], "frft"),
        (["--lapse", 0.05], "bayes"),
        (["--noise", 0.1], "bayes"),
        (["--dim", "auto"], "bayes"),
    ],
)
def test_simulate_sorts_only_for_an_exact_oracle(flags, strategy):
    result = frft("simulate", "cube2", "-n", N, "--budget", 30, "--json", *flags, check=True)
    assert json.loads(result.stdout)["strategy"] == strategy
