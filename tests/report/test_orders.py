"""The commands for an order: `rank`, `report` and `compare`; and a sort's participants."""

import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
from PIL import Image
from playwright.sync_api import expect
from ranking import GROUPS, Study, crowd, two_groups
from typer.testing import CliRunner

import frft_engine as fe
from frft_engine.cli import app
from frft_engine.report.analysis import analyse
from frft_engine.study import downloads, payments, status
from frft_engine.study.setup import Study as Stored

NAMES = ["<b>x</b>", "=1+1", "$a$", *(f"item {k}" for k in range(3, 12))]
SCORES = np.array([3, 1, 0.95, *np.linspace(0, -2, 9)])
IDS = [f"5f3c9a{k}e" for k in range(8)]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The first judge guesses, the second answers in reverse, and one more gave a single answer."""
    folder = tmp_path_factory.mktemp("orders")
    frame, _ = Study(12, 1600, 0.7, judges=8, guessers=0.1)(0, SCORES)
    is_own = frame.judge == 1
    frame.loc[is_own, "winner"] = frame.winner[is_own].map({"left": "right", "right": "left"})
    frame = frame.assign(**{side: np.array(NAMES)[frame[side]] for side in ("left", "right")})
    frame = frame.assign(team=frame.judge % 2, judge=np.array(IDS)[frame.judge])
    frame.loc[len(frame)] = NAMES[0], NAMES[5], "left", "late comer", 0
    frame.to_csv(folder / "votes.csv", index=False)
    Image.new("RGB", (60, 40), (255, 0, 255)).save(folder / "item 4.png")
    outputs = [f"--out={folder / name}" for name in ("page.html", "data.json", "figure.png")]
    options = "--images", folder, "--scores", folder / "scores.csv", "--unit", "jod"
    (folder / "said.txt").write_text(run("report", folder / "votes.csv", *outputs, *options).stderr)
    return folder


def test_rank_writes_a_table_and_a_figure(folder, tmp_path):
    rows = list(
        csv.DictReader(io.StringIO(run("rank", folder / "votes.csv", "--unit", "JOD").stdout))
    )
    assert [row["item"] for row in rows[:1] + rows[-1:]] == [NAMES[0], NAMES[-1]]
    assert "'=1+1" in [row["item"] for row in rows]
    reported = pandas.read_csv(folder / "scores.csv")
    assert [float(row["score"]) for row in rows] == pytest.approx(reported.score, abs=0.001)
    run(
        "rank",
        folder / "votes.csv",
        "--by",
        "team",
        "-o",
        tmp_path / "a.csv",
        "-o",
        tmp_path / "a.svg",
    )
    assert pandas.read_csv(tmp_path / "a.csv").team.value_counts().tolist() == [12, 12]
    assert set(NAMES) < set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


def test_the_analysis(folder):
    figures = json.loads((folder / "data.json").read_text())
    people = {person["participant"]: person for person in figures["participants"]}
    assert [people[name]["flags"] for name in IDS] == [
        ["answers look like guesses"],
        ["answers in reverse"],
        *[[]] * 6,
    ]
    assert (people["late comer"]["noise"], people[IDS[2]]["noise"] > 0) == (None, True)
    assert [row["differs_from_next"] for row in figures["items"][:3]] == [True, False, True]
    assert figures["separation"] > 0.95
    assert figures["verdict"]["order"].startswith("'<b>x</b>' comes first.")
    assert f"scores is about {figures['units']['logit']:.2f} Bradley-Terry" in figures["methods"]
    pixels = np.asarray(Image.open(folder / "figure.png").convert("RGB"), int)
    assert (np.abs(pixels - [255, 0, 255]).sum(axis=2) < 20).sum() > 90 * 50


def test_the_page_has_labels_and_the_terminal_the_ids(folder):
    page, said = (folder / "page.html").read_text(), (folder / "said.txt").read_text()
    assert not [name for name in IDS if name in page]
    label = next(
        p["label"]
        for p in json.loads((folder / "data.json").read_text())["participants"]
        if p["participant"] == IDS[1]
    )
    assert f"{label} (answers in reverse)" in page
    assert f"{label} is {IDS[1]}" in said


@pytest.mark.parametrize("ids", [IDS[:2], ["JS1", "kb"]])
def test_ids_in_notes_stay_off_the_page(tmp_path, ids):
    (tmp_path / "results").mkdir()
    for seed, name in enumerate(ids):
        Study(6, 40)(seed)[0].to_csv(tmp_path / "results" / f"{name}.csv", index=False)
    assert f"{ids[0]}.csv" in run("report", tmp_path / "results", "-o", tmp_path / "a.html").stderr
    assert f"{ids[0]}.csv" not in (tmp_path / "a.html").read_text()


def test_the_page(folder, page, audit):
    page.goto((folder / "page.html").as_uri())
    expect(page.locator("#scores .ytick")).to_have_count(12)
    assert set(page.locator("#scores .ytick").all_text_contents()) == set(NAMES)
    expect(page.locator("#scores image")).to_have_count(1)
    for unit, factor in json.loads((folder / "data.json").read_text())["units"].items():
        page.get_by_label("Unit").select_option(unit)
        with page.expect_download() as download:
            page.get_by_role("button", name="scores.csv").click()
        first = pandas.read_csv(download.value.path()).score[0]
        expect(page.locator("#ranks td[data-title=Score]").first).to_have_text(f"{first:.2f}")
        assert first / factor == pytest.approx((3 - SCORES.mean()) / SCORES.std(), abs=0.3)
    audit()


@pytest.mark.parametrize(
    ("study", "helps", "lead"),
    [
        (Study(30, 200), True, "More answers would help"),
        (Study(30, 20_000, 0.5), False, "More answers of this kind would add little"),
        (Study(10, 600, lapse=1), None, "The answers may be guesses"),
    ],
)
def test_whether_more_answers_would_help(study, helps, lead):
    verdict = analyse(fe.read_answers(study(0)[0]), None, set())["verdict"]
    assert (verdict["more_answers_help"], verdict["more_answers"][: len(lead)]) == (helps, lead)
    assert verdict["order"].startswith("No order") == (helps is None)


@pytest.mark.parametrize("flag", ["--dim=2", "--rotate", "--coordinates=c.csv"])
def test_a_maps_flags_are_refused(folder, flag):
    with pytest.raises(fe.InputError, match="gives an order"):
        run("report", folder / "votes.csv", "--json", flag)


def test_a_sorts_guesser_is_not_approved_for_pay(tmp_path):
    answers = crowd(0, 0.3)
    fe.Sorter.create(tmp_path / "s.frft", 30, answers=answers).close()
    people = {each["participant"]: each for each in status.people(Stored.read(tmp_path / "s.frft"))}
    finished = {"outcome": "finished", "towards_quota": 60}
    decisions = {
        name: payments.advice(each | finished, 60).decision for name, each in people.items()
    }
    assert [name for name in decisions if decisions[name] == "review"] == ["guesser", "reverse"]
    assert "reverse (answers in reverse)" in run("status", tmp_path / "s.frft").stdout
    assert b"(answers in reverse)" in downloads.download(tmp_path / "s.frft", "report.html")


def test_two_groups_orders():
    found = two_groups(0, moved=2)
    assert found.verdict.startswith("The orders differ")
    assert set() < set(found.moved) <= {0, 1}
    assert (found.embeddings[1] - found.embeddings[0])[:2].min() > 1
    assert two_groups(0, reverse=True).p_value < 0.001
    assert two_groups(0, **GROUPS["alike; a small group, four times as noisy"]).p_value > 0.05


def test_the_page_of_two_orders(folder, page, audit):
    run(
        "compare",
        folder / "votes.csv",
        "--by",
        "team",
        "-o",
        folder / "two.html",
        "-o",
        folder / "two.svg",
    )
    page.goto((folder / "two.html").as_uri())
    expect(page.locator("#result .point")).to_have_count(24)
    assert "score, in standard deviations" in (folder / "two.svg").read_text()
    audit()
