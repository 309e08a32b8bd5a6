"""A study that `frft serve` wrote with a full design opens whole, and serves again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import frft

import frft_engine as fe

STORED = Path(__file__).parents[1] / "stored" / "format1"
EXPECTED = json.loads((STORED / "served.json").read_text())
FITTED = "estimated_tau_ap", "holdout_accuracy", "agreement"


@pytest.fixture
def path(tmp_path):
    shutil.copytree(STORED / "pictures", tmp_path / "pictures")
    return shutil.copy(STORED / "served.frft", tmp_path / "study.frft")


def stored_facts(status):
    """Without the figures that a fit works out anew."""

    def kept(row, like):
        return {key: row[key] for key in like if key not in FITTED}

    like = EXPECTED["status"]
    return kept(status, like) | {
        "participants": [kept(row, like["participants"][0]) for row in status["participants"]],
        "held out": status["holdout_accuracy"]["count"],
    }


def test_answers_design_and_participants_are_whole(path):
    session = fe.Session.open(path, readonly=True)
    for column, values in EXPECTED["answers"].items():
        np.testing.assert_equal(getattr(session.answers(), column).tolist(), values)
    assert session.metadata == EXPECTED["metadata"]
    assert list(session.excluded) == EXPECTED["excluded"]
    status = json.loads(frft("status", path, "--json", check=True).stdout)
    assert stored_facts(status) == stored_facts(EXPECTED["status"])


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


def test_fields_endings_and_what_an_erasure_left_are_whole(serve, tmp_path):
    """Four people took part. The second was erased after 3 answers, and the study then closed."""
    shutil.copy(STORED / "recruited.frft", tmp_path / "study.frft")
    server = serve()
    figures = server.owner("figures?drawn=0").json()
    assert (figures["answers"], figures["spent"], figures["admission"]) == (7, 10, "closed")
    assert figures["unshown"] == [{"index": 2, "item": "fir", "participants": 1}]
    assert [(p["participant"], p["fields"], p["cut_short"]) for p in figures["participants"]] == [
        ("good", {"SESSION_ID": "of-good"}, False),
        ("careless", {"SESSION_ID": "of-careless"}, False),
        ("last", {}, True),
    ]
    codes = [server.next(who)["completion_code"] for who in ("good", "careless", "gone")]
    assert codes == ["DONE", "OUT", "FULL"]
