"""Studies that `frft serve` wrote in an earlier release open whole, and are served again."""

import csv
import json
import shutil

import numpy as np
import pytest
from helpers import frft
from stored_samples import FORMAT_1, assert_whole, opened, recorded

import frft_engine as fe

EXPECTED, STUDIES = recorded("served"), recorded("studies")
FITTED = "estimated_tau_ap", "holdout_accuracy", "agreement", "standing"
# Columns that are judged from the answers, and not stored.
JUDGED = {"agreement", "noise", "lapse", "lean", "flags", "standing", "decision", "reasons"}


@pytest.fixture
def path(tmp_path):
    shutil.copytree(FORMAT_1 / "pictures", tmp_path / "pictures")
    return shutil.copy(FORMAT_1 / "served.frft", tmp_path / "study.frft")


def stored_facts(status):
    """Without the figures that a fit works out anew."""

    def kept(row, like):
        return {key: row[key] for key in like if key not in FITTED}

    like = {key: value for key, value in EXPECTED["status"].items() if key != "answers"}
    return kept(status, like) | {
        "participants": [kept(row, like["participants"][0]) for row in status["participants"]],
        "held out": status["holdout_accuracy"]["count"],
    }


@pytest.mark.slow
def test_answers_design_and_participants_are_whole(path):
    session = fe.Session.open(path, readonly=True)
    for column, values in EXPECTED["answers"].items():
        np.testing.assert_equal(getattr(session.answers(), column).tolist(), values)
    assert session.metadata == EXPECTED["metadata"]
    assert list(session.excluded) == EXPECTED["excluded"]
    status = json.loads(frft("status", path, "--json", check=True).stdout)
    assert stored_facts(status) == stored_facts(EXPECTED["status"])
    assert status["answers_given"] == EXPECTED["status"]["answers"]


@pytest.mark.slow
def test_it_is_served_again_by_its_own_design(path, serve):
    server, design = serve(), EXPECTED["metadata"]["frft_study"]["design"]
    described = server.client.get("/api/study").json()
    for name in ("title", "instructions", "prompt", "consent", "practice", "min_view_seconds"):
        assert described[name] == design[name]
    assert server.next("newcomer")["status"] == "consent"
    assert server.next("finished")["redirect"] == design["redirect"]
    turns, last = server.take_part("halfway")
    assert [turn["answered"] for turn in turns] == list(range(14, 32))
    assert [turn["answered"] for turn in turns if turn["take_break"]] == [14, 26]
    assert last["completion_code"] == "C0DE"
    answers = fe.Session.open(path, readonly=True).answers()
    roles = answers.roles[answers.participants == "halfway"].tolist()
    assert [roles.count(role) for role in ("practice", "validation", "check")] == [2, 3, 2]
    shared = answers.rows[answers.roles == "validation"]
    assert len({(head, frozenset(options)) for head, *options in shared.tolist()}) == 3


@pytest.mark.slow
def test_fields_endings_and_what_an_erasure_left_are_whole(serve, tmp_path):
    """Four people took part. The second was erased after 3 answers, and the study then closed."""
    shutil.copy(FORMAT_1 / "recruited.frft", tmp_path / "study.frft")
    server = serve()
    figures = server.owner("figures?drawn=0").json()
    assert (figures["answers_given"], figures["spent"], figures["admission"]) == (7, 10, "closed")
    assert figures["unshown"] == [{"index": 2, "item": "fir", "participants": 1}]
    assert [(p["participant"], p["fields"], p["cut_short"]) for p in figures["participants"]] == [
        ("good", {"SESSION_ID": "of-good"}, False),
        ("careless", {"SESSION_ID": "of-careless"}, False),
        ("last", {}, True),
    ]
    codes = [server.next(who)["completion_code"] for who in ("good", "careless", "gone")]
    assert codes == ["DONE", "OUT", "FULL"]


@pytest.mark.parametrize("name", STUDIES)
def test_answers_design_and_exported_participants_are_whole(name, tmp_path):
    expected = STUDIES[name]
    with opened(fe.Sorter if "pairs" in name else fe.Session, name, tmp_path) as session:
        assert_whole(session, expected)
    frft("export", tmp_path / name, "-o", tmp_path / "out", check=True)
    for table in ("participants.csv", "payments.csv"):
        rows = csv.DictReader((tmp_path / "out" / table).read_text().splitlines())
        for row, then in zip(rows, expected[table], strict=True):
            stored = then.keys() - JUDGED
            assert {key: row[key] for key in stored} == {key: then[key] for key in stored}


def test_a_pair_study_is_served_again_to_its_end(serve, tmp_path):
    """One person finished, one was erased, one is excluded, and one holds an open question."""
    shutil.copy(FORMAT_1 / "served_pairs.frft", tmp_path / "study.frft")
    server, expected = serve(), STUDIES["served_pairs.frft"]
    figures = server.owner("figures?drawn=0").json()
    assert figures["answers_given"] == expected["figures"]["answers"]
    for name in ("spent", "admission", "unshown"):
        assert figures[name] == expected["figures"][name]
    described = server.client.get("/api/study").json()
    for name in ("title", "instructions", "prompt", "consent", "practice", "min_view_seconds"):
        assert described[name] == expected["metadata"]["frft_study"]["design"][name]
    redirect = "https://example.org/done?id=finished&session=of-finished"
    assert server.next("finished")["redirect"] == redirect
    assert server.next("withdrew")["status"] == "consent"
    assert server.next("refuser", decline=True)["completion_code"] == "NO"

    def first_by_name(question):
        return min(("left", "right"), key=lambda side: question[side]["name"])

    turns, last = server.take_part("halfway", choose=first_by_name)
    assert [turn["answered"] for turn in turns] == list(range(4, 9))
    assert last["completion_code"] == "DONE"
    server.kill()
    with fe.Sorter.open(tmp_path / "study.frft") as sorter:
        sorter.run(min)
        assert sorter.order() == sorted(sorter.items)


@pytest.mark.slow
def test_a_study_with_mturks_fields_is_served_again(serve, tmp_path):
    shutil.copy(FORMAT_1 / "mturk.frft", tmp_path / "study.frft")
    server = serve()

    def closer(question):
        head, left, right = (int(question[at]["name"][-2:]) for at in ("head", "left", "right"))
        return "left" if abs(left - head) <= abs(right - head) else "right"

    turns, last = server.take_part("WORKER2", choose=closer)
    assert (len(turns), last["completion_code"]) == (6, "DONE")
    people = server.owner("figures?drawn=0").json()["participants"]
    assert [person["fields"]["assignmentId"] for person in people] == ["A1", "A2"]


@pytest.mark.slow
def test_the_command_that_began_a_study_with_answers_resumes_it(serve, tmp_path):
    shutil.copy(FORMAT_1 / "piloted.frft", tmp_path / "study.frft")
    server = serve(
        "--items", FORMAT_1 / "items.txt", "--answers", FORMAT_1 / "pilot.csv", "--quota", 6
    )
    turns, last = server.take_part("halfway")
    assert (len(turns), last["status"]) == (3, "done")
    answers = fe.Session.open(tmp_path / "study.frft", readonly=True).answers()
    assert len(answers) == 20 + 6
