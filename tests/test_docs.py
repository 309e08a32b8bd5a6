"""The examples in the docstrings and the manual run, and the manual's links lead somewhere."""

import doctest
import pkgutil
import re
import runpy
import shutil
import sqlite3
from importlib import import_module
from pathlib import Path

import pytest
from helpers import EXACT, TRUTH, N, random_triples

import frft_engine as fe
from frft_engine import evaluation, simulation, sorts
from frft_engine.answers.kinds import KINDS
from frft_engine.api.base import new_record, wrap
from frft_engine.engine.engine import Engine
from frft_engine.sorts import registry as sort_registry
from frft_engine.strategies.registry import STRATEGIES

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
NAMES = {"fe": fe} | {
    name: getattr(module, name)
    for module in (evaluation, simulation, sorts)
    for name in module.__all__
}
DOCTESTS = [
    found
    for module in pkgutil.walk_packages(fe.__path__, "frft_engine.")
    if not module.name.endswith("__main__")
    for found in doctest.DocTestFinder().find(import_module(module.name), globs=NAMES)
    if found.examples
]


def code_in(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("example", DOCTESTS, ids=lambda example: example.name)
def test_a_docstrings_example(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example).failed


def test_the_reference_is_up_to_date_and_all_its_examples_are_run():
    built = runpy.run_path(ROOT / "docs" / "build_api.py")["page"]()
    assert built == (ROOT / "docs" / "api.md").read_text("utf-8"), "run python docs/build_api.py"
    assert built.count(">>> ") == sum(len(each.examples) for each in DOCTESTS)


def test_the_readme_example(tmp_path, monkeypatch, capsys):
    [sorting] = code_in("README.md")
    monkeypatch.chdir(tmp_path)
    exec(sorting, {})
    assert capsys.readouterr().out.strip() == sorting.rpartition("# ")[2].strip()


WALKS = re.findall(
    r"```python\n(.*?)```\s+```text\n(.*?)```\s+!\[.*?\(images/(\S+)\)",
    (ROOT / "docs" / "tutorial.md").read_text("utf-8"),
    re.DOTALL,
)


@pytest.mark.parametrize("number", range(4))
def test_a_walk_prints_and_draws_what_it_shows(number, tmp_path, monkeypatch, capsys):
    program, output, picture = WALKS[number]
    monkeypatch.chdir(tmp_path)
    Path("examples").mkdir()
    shutil.copy(ROOT / "examples" / "votes.csv", "examples")
    exec(program, {})
    assert capsys.readouterr().out == output
    assert Path(picture).read_bytes().startswith(b"\x89PNG")


def test_the_example_of_an_own_sort(capsys):
    exec(program := code_in("docs/own-sorts.md")[0], {})
    assert capsys.readouterr().out == program.rpartition("# ")[2]


def test_the_example_of_ranking(capsys):
    exec(code_in("docs/ranking.md")[0], {})
    assert capsys.readouterr().out.startswith("['teak', 'oak', 'elm']")


@pytest.mark.slow
def test_the_recipe_for_clusters_and_rsa():
    names = {"fe": fe, "answers": random_triples(TRUTH, 600), "vectors": TRUTH}
    exec(code_in("docs/report.md")[0], names)
    assert set(names["clusters"]) == {1, 2, 3, 4}
    assert (names["rsa"].statistic > 0.9, names["rsa"].pvalue < 0.01) == (True, True)


def test_the_recipe_with_snapshots_loses_neither_of_two_answers_that_collide():
    names, db = {"fe": fe}, sqlite3.connect(":memory:")
    exec(code_in("docs/apps.md")[-1], names)
    db.execute("CREATE TABLE sessions (key, snapshot, revision)")
    db.execute(
        "INSERT INTO sessions VALUES ('k', ?, 0)", [fe.Session(N, strategy="bayes").snapshot()]
    )
    first, second = (names["next_question"](db, "k", user) for user in "ab")

    def overtaken(session):
        if not session.progress.answers:
            names["take_answer"](db, "k", "b", second.id, second.left)
        session.tell(first.id, first.left)

    names["with_session"](db, "k", overtaken)
    assert names["with_session"](db, "k", fe.Session.answers).participants.tolist() == ["b", "a"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


@pytest.fixture(scope="module")
def contributed():
    names = {}
    exec("\n".join(code_in("CONTRIBUTING.md")), names)
    return names


def test_contributing_adds_a_sort(contributed, monkeypatch):
    monkeypatch.setitem(sort_registry.SORTS, "new/1", contributed["queue_mergesort"])
    # These two follow from the first when the package is imported.
    monkeypatch.setitem(sort_registry.NEWEST, "new", "new/1")
    monkeypatch.setitem(STRATEGIES["pair"], "new", STRATEGIES["pair"]["mergesort"])
    sorter = fe.Sorter([1, 4, 2, 3], strategy="new")
    sorter.run(min)
    sorter = fe.Sorter.restore(sorter.snapshot())
    assert (sorter.order(), sorter.progress.answers) == ([1, 2, 3, 4], 5)


def test_contributing_adds_a_strategy(contributed, monkeypatch):
    monkeypatch.setitem(STRATEGIES["triplet"], "new", contributed["STRATEGY"])
    session = fe.Session(N, strategy="new")
    session.configure(per_item=60)
    session = fe.Session.restore(session.snapshot())
    session.run(EXACT)
    assert session.stop_reason == "covered"
    assert session.progress.answers >= 60 * N / 3
    assert evaluation.mean_tau_ap(TRUTH, session.embedding()) > 0.8


def test_contributing_adds_a_kind(contributed, monkeypatch):
    monkeypatch.setitem(KINDS, "unlike", contributed["Unlike"]())
    monkeypatch.setitem(STRATEGIES, "unlike", STRATEGIES["triplet"])
    monkeypatch.setattr(fe.Session, "_KINDS", ("triplet", "unlike"))
    session = wrap(fe.Session, Engine(new_record("unlike", N, "frft", {})))
    session.run(lambda head, left, right: left + right - EXACT(head, left, right))
    session = fe.Session.restore(session.snapshot())
    assert session.answers().question == "unlike"
    (usual := fe.Session(N, strategy="frft")).run(EXACT)
    assert session.embedding().tolist() == usual.embedding().tolist()
