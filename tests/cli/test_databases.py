"""The commands on a study in a database."""

import json
import shutil
import sys
import time
from itertools import pairwise
from pathlib import Path
from unittest.mock import Mock

import pytest
from helpers import N, answer, frft
from postgres import PASSWORD
from typer.testing import CliRunner

import frft_engine as fe
from frft_engine.cli import app
from frft_engine.storage import homes
from frft_engine.study.setup import Study, open_study
from frft_engine.study.stimuli import read_stimuli

STORED = sorted((Path(__file__).parent.parent / "stored").glob("*/*.frft"))


def run(*arguments, **options):
    """In this process, which is quicker."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)
    assert (result.exit_code, PASSWORD in result.output) == (0, False)
    return result


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_released_study_goes_into_a_database_and_back_whole(stored, own_postgres, tmp_path):
    original, back = Path(shutil.copy(stored, tmp_path)), tmp_path / "back.frft"
    run("copy", original, own_postgres.url, "--name", stored.name)
    run("copy", f"{own_postgres.url}?name={stored.name}", back)
    before, after = (Study.read(path) for path in (original, back))
    events = list(before.engine.state.log.events())
    assert list(after.engine.state.log.events())[: len(events)] == events
    assert before.engine.settings == after.engine.settings
    assert before.stimuli.folder or before.session.snapshot() == after.session.snapshot()
    with pytest.raises(fe.StorageError, match="exists already"):
        run("copy", original, own_postgres.url, "--name", stored.name)


def test_a_copy_still_finds_its_pictures(pictures, own_postgres, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    places = (
        tmp_path / "s.frft",
        f"{own_postgres.url}?name=pictured",
        tmp_path / "elsewhere" / "s.frft",
    )
    open_study(places[0], read_stimuli(pictures), {}).session.close()
    for source, target in pairwise(places):
        run("copy", source, target)
        assert Study.read(*homes.homes_of(target)).stimuli.folder == pictures.resolve()


def test_every_command_takes_an_address_and_none_keeps_the_password(
    own_postgres, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    url, named = own_postgres.url, (own_postgres.url, "--name", "one/two")
    for name in "one/two", "other":
        with fe.Session.create(url, N, name=name, strategy="random_tails") as session:
            answer(session, 60, participant="p")
    with fe.Session.open(url, name="one/two") as session:
        held = session.ask(participant="at another server")
        assert "holds 61 answers" in run("ask", *named, "--quota", 1, input="1\n").stdout
        assert [each.id for each in session.open_questions()] == [held.id]
    assert json.loads(run("status", *named, "--json").stdout)["answers_given"] == 61
    assert len(run("embed", *named).stdout.splitlines()) == N + 1
    run("report", *named, "-o", "report.html")
    run("export", *named)
    compared = run("compare", url, f"{url}?name=other", "--name", "one/two", "--json").stdout
    assert "one/two" in compared
    run("ask", "new.frft", "--answers", f"{url}?name=other", input="q\n")
    assert len(fe.Session.open("new.frft", readonly=True).answers()) == 60
    assert fe.Session.open("one_two-export/backup.frft", readonly=True).progress.answers == 61
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert not any(PASSWORD.encode() in file.read_bytes() for file in files)


def test_a_short_token_is_refused(tmp_path):
    result = frft("serve", tmp_path / "s.frft", "--demo", "--token", "1234")
    assert "at least 16 letters" in result.stderr


@pytest.mark.parametrize("command", [("export", "s.frft", "-o"), ("reproduce",)])
def test_an_address_is_not_made_into_a_folder(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fe.Session.create("s.frft", N, strategy="frft").close()
    with pytest.raises(fe.InputError, match="give a folder"):
        run(*command, f"postgresql://frft:{PASSWORD}@127.0.0.1/postgres")
    assert not list(tmp_path.glob("postgresql*"))


def test_ask_sits_out_a_restart_of_its_database(own_postgres, monkeypatch):
    study, replies = f"{own_postgres.url}?name=typed", iter("121uq")

    def type_after_a_restart(_):
        own_postgres.crash()
        own_postgres.start()
        return next(replies)

    monkeypatch.setattr("builtins.input", type_after_a_restart)
    assert "holds 2 answers" in run("ask", study, "--demo", "--strategy", "random").stdout


def test_ctrl_c_ends_the_wait_for_a_database(own_postgres, monkeypatch):
    def type_after_a_crash(_):
        own_postgres.crash()
        return "1"

    clock = Mock(wraps=time, sleep=Mock(side_effect=KeyboardInterrupt))
    monkeypatch.setattr("builtins.input", type_after_a_crash)
    monkeypatch.setattr(sys.modules["frft_engine.cli.ask"], "time", clock)
    with pytest.raises(fe.StorageError):
        run("ask", f"{own_postgres.url}?name=typed", "--demo", "--strategy", "random")
    assert clock.sleep.call_count == 1
