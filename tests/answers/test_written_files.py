"""What we write opens rightly in a spreadsheet, and reads back."""

import codecs
import csv
import io

import pytest
from helpers import answer
from hypothesis import example, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import frft_engine as fe
from frft_engine.answers.write import csv_bytes, guard, unguard
from frft_engine.cli import app
from frft_engine.evaluation import validation

NAMES = st.text("=+-@'\" ,;\t\r\na", min_size=1, max_size=7)


@settings(max_examples=400)
@example("a;=1+1", "\t")
@example('a;"=1+1', ";")
@example("a\n=1+1", ";")
@given(NAMES, st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_at(name, separator):
    text = csv_bytes(["first", "second"], [["x", name], [name, "x"]]).decode()
    for each in {separator, ";"}:
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=each):
            assert not any(cell.startswith(tuple("=+-@")) for cell in row)
    assert unguard(guard(name)) == name


@pytest.mark.parametrize("name", ["a;b", "a; -5", "it's", "a=b", "1+1"])
def test_harmless_text_is_written_as_it_is(name):
    assert guard(name) == name


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--bom"]])
def test_only_the_flag_gives_a_byte_order_mark(tmp_path, flags, monkeypatch):
    monkeypatch.setattr(validation, "FIRST_DIMS", (1,))  # each further one is compiled anew
    study, items = tmp_path / "study.frft", ["Zürich", "Málaga", "Łódź", "Oslo"]
    with fe.Session.create(study, items, strategy="random", dim=1) as session:
        answer(session, 8, lambda head, left, right: left)
    run("export", study, "-o", tmp_path, *flags)
    run("embed", study, "-o", tmp_path / "map.csv", *flags)
    outputs = "--coordinates", tmp_path / "c.csv", "--distances", tmp_path / "d.csv"
    run("report", study, *outputs, *flags)
    marked = [path.read_bytes().startswith(codecs.BOM_UTF8) for path in tmp_path.glob("*.csv")]
    assert marked == [bool(flags)] * 7
    assert fe.Session.restore((tmp_path / "session.snapshot").read_bytes()).items == tuple(items)
    assert list(fe.read_answers(tmp_path / "answers.csv")) == list(session.answers())
