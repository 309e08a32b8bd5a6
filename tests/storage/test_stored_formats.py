"""What a release stored must open, whole, in every later one. Never rewrite tests/stored."""

import json
import random
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from helpers import TRUTH, answer, drive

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
SORTERS = json.loads((STORED / "format1" / "sorters.json").read_text())
MENUS = json.loads((STORED / "format1" / "menus.json").read_text())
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
    path, expected = STORED / "format1" / name, SORTERS[name]
    if path.suffix == ".frft":
        sorter = fe.Sorter.open(shutil.copy(path, tmp_path))
    else:
        sorter = fe.Sorter.restore(path.read_bytes())
    with sorter:
        assert [list(row.values()) for row in sorter.answers().table()] == expected["answers"]
        assert [[q.id, q.participant] for q in sorter.open_questions()] == expected["open"]
        for held in sorter.open_questions():
            sorter.release(held.id)
        assert answer(sorter, oracle=min)
        for each in sorter.ranks():  # the stored answers have slips, which may leave a doubt
            true = sorted(sorter.items).index(each.item) + 1
            assert (each.low or each.rank) <= true <= (each.high or each.rank) <= each.rank + 2


@pytest.mark.parametrize("name", MENUS)
def test_stored_features_rosters_and_other_kinds_open_whole(name, tmp_path):
    path = STORED / "format1" / name
    if path.suffix == ".frft":
        session = fe.Session.open(shutil.copy(path, tmp_path))
    else:
        session = fe.Session.restore(path.read_bytes())
    with session:
        answers = session.answers()
        assert {column: getattr(answers, column).tolist() for column in MENUS[name]} == MENUS[name]
        assert (session.items, session.retired) == (tuple(range(20)), (2,))
        assert answer(session, 40, Oracle(TRUTH, question=answers.question, picks=answers.picks))
        fit = session.fit()
        assert min(fit.explained, mean_tau_ap(TRUTH, fit.embedding)) > 0.75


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
