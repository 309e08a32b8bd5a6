"""What holds for every command: usage, start-up, and streams in any encoding."""

import csv
import json

import pytest
from helpers import answer, frft, python

import frft_engine as fe

NAMES = ["桜", "松", "竹", "梅\u3000の木", "café"]


@pytest.mark.parametrize("command", ["embed", "report", "ask", "serve", "status", "export", "copy"])
def test_a_missing_argument_gives_the_usage(command):
    result = frft(command)
    assert result.returncode == 2
    assert "Missing argument" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'embed'?" in frft("embd").stderr


@pytest.mark.slow
def test_embed_loads_nothing_of_studies_and_a_study_needs_no_web_extra(tmp_path):
    script = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))  # now they cannot be imported
from frft_engine import cli
cli.run(sys.argv[2:])
"""
    (tmp_path / "a.csv").write_text("head,winner,loser\nash,elm,fir\n")
    web = "fastapi starlette uvicorn"
    for missing, command in (
        ("frft_engine.study", "embed a.csv --dim 1"),
        (web, "ask s.frft --demo"),
        (web, "status s.frft"),
    ):
        done = python("-c", script, missing, *command.split(), cwd=tmp_path, input="")
        assert done.returncode == 0, done.stderr


def test_names_that_the_streams_encoding_lacks_are_escaped(tmp_path):
    def run(*arguments, **options):
        return frft(*arguments, cwd=tmp_path, encoding="cp1252", **options)

    (tmp_path / "木.txt").write_text("\n".join(NAMES), "utf-8")
    start = "ask", "木.frft", "--items", "木.txt", "--question", "pair", "--prompt", "どちら"
    asked = run(*start, input=b"\x81\n1\nq\n", check=True)  # that byte is no letter in cp1252
    assert "\\u3069\\u3061\\u3089" in asked.stdout
    status = run("status", "木.frft", check=True).stdout
    assert all(text in status for text in ("\\u6728.frft", "\\u685c", "café", "answers: 1,"))
    order = json.loads(run("status", "木.frft", "--json").stdout)["order"]
    assert {row["item"] for row in order} == set(NAMES)
    assert "to \\u6728-export" in run("export", "木.frft", "--bom", check=True).stderr
    assert (tmp_path / "木-export" / "order.csv").read_text("utf-8").startswith("\ufeffitem,")
    assert "there is no \\u68ee" in run("status", "森").stderr
    assert "梅\u3000の木" in frft("status", tmp_path / "木.frft").stdout


def test_csv_on_standard_output_is_utf_8_whatever_the_streams_encoding(tmp_path):
    with fe.Session.create(tmp_path / "s.frft", NAMES, strategy="random", dim=1) as session:
        answer(session, 8, lambda head, left, right: left)
    printed = frft("embed", tmp_path / "s.frft", encoding="cp1252", check=True).stdout
    lines = printed.encode("cp1252", "surrogateescape").decode().splitlines()
    assert [row["item"] for row in csv.DictReader(lines)] == NAMES
