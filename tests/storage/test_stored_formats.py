"""What a release stored must open, whole, in every later one. Never rewrite tests/stored."""

import json
import random
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from helpers import TRUTH, answer, drive, frft
from stored_samples import FORMAT_1, assert_whole, opened, recorded

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle
from frft_engine.sorts.registry import SORTS

STORED = Path(__file__).parents[1] / "stored"
FILES = [
    folder / name
    for folder in sorted(STORED.glob("format*"))
    for name in json.loads((folder / "expected.json").read_text())
]
SORTERS, MENUS, MIDWAY, SIMULATIONS = map(recorded, ["sorters", "menus", "midway", "simulations"])
QUESTION_ORDERS = json.loads((STORED / "question_orders.json").read_text())


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_stored_sessions_open_whole_and_run_to_the_end(path, tmp_path):
    if path.suffix == ".frft":
        session = fe.Session.open(shutil.copy(path, tmp_path))
    else:
        session = fe.Session.restore(path.read_bytes())
    with session:
        expected = json.loads(path.with_name("expected.json").read_text())[path.name]
        answers = session.answers()
        assert {column: getattr(answers, column).tolist() for column in expected} == expected
        assert answer(session)
        assert mean_tau_ap(TRUTH, session.embedding()) > 0.75


@pytest.mark.parametrize("name", SORTERS)
def test_stored_sorters_open_whole_and_run_to_the_end(name, tmp_path):
    expected = SORTERS[name]
    with opened(fe.Sorter, name, tmp_path) as sorter:
        columns = MIDWAY["sorter_bayes.snapshot"]["columns"]
        assert [[row[c] for c in columns] for row in sorter.answers().table()] == expected[
            "answers"
        ]
        assert [[q.id, q.participant] for q in sorter.open_questions()] == expected["open"]
        for held in sorter.open_questions():
            sorter.release(held.id)
        assert answer(sorter, oracle=min)
        for each in sorter.ranks():  # the stored answers have slips, which may leave a doubt
            true = sorted(sorter.items).index(each.item) + 1
            assert (each.low or each.rank) <= true <= (each.high or each.rank) <= each.rank + 2


@pytest.mark.parametrize("name", MENUS)
def test_stored_features_rosters_and_other_kinds_open_whole(name, tmp_path):
    with opened(fe.Session, name, tmp_path) as session:
        answers = session.answers()
        assert {column: getattr(answers, column).tolist() for column in MENUS[name]} == MENUS[name]
        assert (session.items, session.retired) == (tuple(range(20)), (2,))


@pytest.mark.slow
@pytest.mark.parametrize("name", MENUS)
def test_stored_features_rosters_and_other_kinds_go_on(name, tmp_path):
    with opened(fe.Session, name, tmp_path) as session:
        answers = session.answers()
        assert answer(session, 40, Oracle(TRUTH, question=answers.question, picks=answers.picks))
        fit = session.fit()
        assert min(fit.explained, mean_tau_ap(TRUTH, fit.embedding)) > 0.75


@pytest.mark.parametrize("name", ["sorter_bayes.snapshot", "sorter_splaysort.frft"])
def test_sorters_with_an_undo_and_an_exclusion_open_whole_and_finish(name, tmp_path):
    with opened(fe.Sorter, name, tmp_path) as sorter:
        assert_whole(sorter, MIDWAY[name])
        sorter.release(*(held.id for held in sorter.open_questions()))
        assert answer(sorter, oracle=min)
        assert sorter.order() == sorted(sorter.items)


def test_a_study_file_of_picks_with_features_and_changed_items_opens_whole(tmp_path):
    with opened(fe.Session, "picks.frft", tmp_path) as session:
        assert_whole(session, MIDWAY["picks.frft"])


@pytest.mark.slow
def test_a_study_file_of_picks_runs_to_its_budget(tmp_path):
    with opened(fe.Session, "picks.frft", tmp_path) as session:
        session.release(*(held.id for held in session.open_questions()))
        session.configure(budget=60)
        asked = answer(session, oracle=Oracle(TRUTH, question="pick", picks=2))
        assert (session.stop_reason, session.progress.answers) == ("budget", 60)
        assert not [q for q in asked if 2 in (q.head, *q.options)]
        fit = session.fit()
        assert min(fit.explained, mean_tau_ap(TRUTH, fit.embedding)) > 0.75


@pytest.mark.parametrize(
    "name",
    ["simulated_frft.snapshot", pytest.param("simulated_bayes.snapshot", marks=pytest.mark.slow)],
)
def test_stored_simulations_open_whole_and_resume(name, tmp_path):
    paused, resumed = SIMULATIONS[name]["paused"], SIMULATIONS[name]["resumed"]
    assert_whole(opened(fe.Session, name, tmp_path), SIMULATIONS[name]["session"])
    budget = 2000 if paused["strategy"] == "frft" else 200
    path = shutil.copy(FORMAT_1 / name, tmp_path)
    result = frft("simulate", "--resume", path, "--budget", budget, "--json", check=True)
    summary = json.loads(result.stdout)
    for key in ("dataset", "n", "seed", "noise", "participants", "strategy", "stop_reason"):
        assert summary[key] == resumed[key]
    stored_marks = paused["curve"][:-1]  # the last was measured for the summary alone
    assert summary["curve"][: len(stored_marks)] == stored_marks
    assert summary["curve"][-1]["answers"] > paused["curve"][-1]["answers"]
    assert summary["tau_ap"] > resumed["tau_ap"] - 0.1


def question_order(sort):
    """A digest of what a sort asks of long lists, which reach its galloping and its balancing."""
    logs = []
    for spread in (1, 30, 1000):
        rng = random.Random(spread)  # `random()` alone is promised to stay the same
        items = sorted(range(500), key=lambda item: item + spread * rng.random() ** 4)
        logs.append(drive(sort(items), lambda a, b: a < b)[1])
    return sha256(repr(logs).encode()).hexdigest()[:16]


def test_no_sort_changes_the_order_of_its_questions():
    assert {name: question_order(sort) for name, sort in SORTS.items()} == QUESTION_ORDERS


def test_a_study_that_began_with_earlier_answers_takes_more_with_their_times(tmp_path):
    with opened(fe.Session, "piloted.frft", tmp_path) as session:
        before = session.answers().table()
        row = dict(zip(("head", "winner", "loser"), session.items, strict=False))
        assert session.import_answers([row | {"participant": "new", "seconds": 2.5}]) == 1
    with fe.Session.open(tmp_path / "piloted.frft") as session:
        after = session.answers().table()
    assert [each for each in after if each["participant"] != "new"] == before
    assert [each["seconds"] for each in after if each["participant"] == "new"] == [2.5]
