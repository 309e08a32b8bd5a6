"""Dimensions, participants, and the commands that report on them."""

import csv
import json

import numpy as np
import pytest
from helpers import TRUTH, N, answer, frft, random_triples
from playwright.sync_api import expect

import frft_engine as fe
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.write import csv_bytes, unguard
from frft_engine.evaluation import mean_tau_ap
from frft_engine.evaluation.participants import ceiling
from frft_engine.evaluation.validation import question_folds
from frft_engine.report.analysis import analyse
from frft_engine.report.page import render
from frft_engine.simulation import Oracle, cube

HOSTILE = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=alert(1)>",
    '=1+"a,b"',
    "two\nlines",
]
NAMES = [*HOSTILE, "007", "NA", "Zürich", "$script", *(f"item{i}" for i in range(8, N))]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Ten participants: 0 guesses, 1 always picks left, 2 fails checks, and 3 rushes."""
    rng, rows = np.random.default_rng(0), []
    for person in range(10):
        triples = random_triples(TRUTH, 250, person, noise=0.1, lapse=0.5 if person < 2 else 0.05)
        checks = [(5, 6, 5) if person == 2 else (5, 5, 6)] * 4
        for head, *options in ([NAMES[item] for item in row] for row in [*triples, *checks]):
            sides = options if person == 1 else options[:: rng.choice([1, -1])]
            rows.append([head, *sides, options[0], f"<p{person}>", 0.2 if person == 3 else 2])
    path = tmp_path_factory.mktemp("study") / "answers.csv"
    path.write_bytes(csv_bytes(["head", "left", "right", "winner", "participant", "seconds"], rows))
    return path


@pytest.fixture(scope="module")
def figures(study):
    return analyse(fe.read_answers(study), None, set())


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.slow
def test_auto_finds_the_dimension(dim):
    assert fe.fit(random_triples(cube(N, dim), 3000, noise=0.1), dim="auto").dim == dim


def test_repeats_of_a_question_share_a_fold():
    triples = random_triples(TRUTH, 500)
    folds = np.array(question_folds(TRIPLET.keys(np.r_[triples, triples[:, [0, 2, 1]]]), 0))
    assert (folds.sum(axis=0) == 1).all()
    assert np.array_equal(folds[:, :500], folds[:, 500:])


@pytest.mark.slow
def test_a_ceiling_that_the_map_passes_is_not_claimed():
    """The only repeats contradict each other, and all other answers are right."""
    triples = random_triples(TRUTH, 250)
    rows = np.r_[triples, triples[:35, [0, 2, 1]]]
    answers = fe.Session(len(TRUTH), answers=rows, strategy="frft").answers()
    assert ceiling(rows).accuracy < 0.6
    assert analyse(answers, 2, set())["ceiling"] is None


def test_the_ceiling_is_the_best_accuracy_when_only_lapses_err():
    top = ceiling(random_triples(TRUTH[:10], 8000, lapse=0.2))
    assert (top.agreement, top.accuracy) == pytest.approx((0.68, 0.8), abs=0.015)
    assert ceiling(random_triples(TRUTH, 50)) is None


@pytest.mark.slow
def test_each_kind_of_doubtful_participant_is_flagged(figures):
    assert {p["participant"]: p["flags"] for p in figures["participants"] if p["flags"]} == {
        "<p0>": ["answers look like guesses"],
        "<p1>": ["answers look like guesses", "keeps to one side"],
        "<p2>": ["failed checks"],
        "<p3>": ["very fast"],
    }
    assert figures["participants"][0]["agreement"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("count", "lapse", "helps", "words"),
    [(200, 0, True, "would help"), (12_000, 0.1, False, "add little"), (900, 0.5, None, "guesses")],
)
@pytest.mark.slow
def test_the_verdict_on_more_answers(tmp_path, count, lapse, helps, words, monkeypatch):
    monkeypatch.setattr("frft_engine.evaluation.validation.FIRST_DIMS", (2, 3))  # to save time
    np.save(tmp_path / "t.npy", random_triples(TRUTH, count, noise=0.05, lapse=lapse))
    verdict = analyse(fe.read_answers(tmp_path / "t.npy"), 2, set())["verdict"]
    assert verdict["more_answers_help"] is helps
    assert words in verdict["more_answers"]


def test_the_page_shows_what_the_analysis_found(figures, page, tmp_path):
    (tmp_path / "report.html").write_text(render("a.csv", figures, {}, shows_ids=True), "utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#participants tbody tr", has_text="all clear")).to_have_count(6)
    expect(page.locator("body")).to_contain_text(figures["methods"])
    expect(page.locator(".verdict")).to_contain_text("Look at <p0> (answers look like guesses)")


@pytest.mark.slow
def test_neighbours_are_the_nearest_in_the_map(figures):
    rows = figures["items"]
    for row in rows:
        by_distance = sorted(
            rows, key=lambda o: np.linalg.norm(np.subtract(o["position"], row["position"]))
        )
        assert row["neighbours"] == [other["item"] for other in by_distance[1:6]]


def test_embed_writes_the_map_without_the_excluded(study, tmp_path):
    result = frft(
        "embed", study, "--dim", 2, "--exclude", "<p0>,<p1>", "-o", tmp_path / "map.csv", check=True
    )
    assert "2,000 answers about 20 items" in result.stderr
    with (tmp_path / "map.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    points = {unguard(name): [float(x) for x in point] for name, *point in rows}
    assert header == ["item", "x1", "x2"]
    assert mean_tau_ap(TRUTH, [points[name] for name in NAMES]) > 0.85


@pytest.mark.slow
def test_a_snapshot_is_a_source_too(tmp_path):
    session = fe.Session(N, strategy="bayes", holdout=0.3, budget=600)
    answer(session, 500, Oracle(TRUTH, lapse=0.05), participant="kept")
    answer(session, participant="dropped")
    session.configure(excluded=["dropped"])
    (tmp_path / "s").write_bytes(session.snapshot())
    found = json.loads(frft("report", tmp_path / "s", "--json", check=True).stdout)
    assert (found["answers_given"], found["answers_used"], found["dim"]) == (600, 500, 2)
    assert "answers" not in found
    assert found["scored_answers"] == pytest.approx(150, abs=1)
    assert [p["excluded"] for p in found["participants"]] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["embed", "--dim", "two"], "whole number or auto"),
        (["embed", "--dim", "0"], "at least 1"),
        (["embed", "--exclude", "nobody"], "no participant 'nobody'"),
        (["embed", "--head", "target"], "no column 'target'"),
        (["embed", "--choices", "f"], "two different values"),
        (["embed", "-o", "answers.csv"], "is the input too"),
        (["report"], "say where"),
    ],
)
def test_bad_options(study, arguments, message):
    result = frft(*arguments, study, cwd=study.parent)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
