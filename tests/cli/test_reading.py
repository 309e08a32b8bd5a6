"""The commands say how they read a file, and take what `read_answers` does."""

import numpy as np
import pytest
from helpers import EXACT, TRUTH, frft, random_rows, random_triples
from made_up_answers import table, trials
from typer.testing import CliRunner

import frft_engine as fe
from frft_engine.answers.read.request import Request
from frft_engine.cli import app
from frft_engine.cli.source import MapOptions, TableOptions, load
from frft_engine.evaluation import mean_tau_ap

TRIALS = trials(names=["дуб", "ель", "вяз", "липа", "клён"])


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line.split(), input="q\n", catch_exceptions=False)


@pytest.mark.parametrize("command", ["embed", "report --json"])
def test_a_command_says_how_it_read_the_files(run, tmp_path, command):
    row = "{head},{left}|{right},{side},900,main,x"
    for name, found in ("a.csv", TRIALS[:12]), ("b.csv", TRIALS[12:]):
        text = table("cue,both,key,rt,phase,\x1b[2J", row, found) + "дуб,ель|вяз,-1,,,\n"
        (tmp_path / name).write_text(text + "дуб,ель|вяз,0,,practice,\n", "cp1251")
    flags = "--head cue --options both --winner 3 --choices 0,1 --encoding cp1251 --dim 1"
    assert run(f"{command} a.csv b.csv {flags}").stderr.splitlines()[:2] == [
        "Read 2 tables in a.csv with 1 more as triplet answers: head (cue), winner (key), options "
        "(both), seconds (rt, in milliseconds), any marks of practice (phase). Not used: \\x1b[2J",
        "Rows: 24 used, 2 read but not fitted, 2 left out",
    ]


@pytest.mark.parametrize("command", ["embed . -o", "report . --coordinates"])
def test_no_output_replaces_answers_that_were_found_in_a_folder(run, tmp_path, command):
    (tmp_path / "a.csv").write_text("0,1,2\n")
    with pytest.raises(fe.InputError, match="is the input too"):
        run(f"{command} a.csv")


def test_a_study_is_not_mixed_with_files(run, tmp_path):
    (tmp_path / "s").write_bytes(fe.Session(5, strategy="frft").snapshot())
    (tmp_path / "a.csv").write_text("0,1,2\n")
    with pytest.raises(fe.InputError, match="s is a study, and is read alone"):
        run("embed a.csv s")


def test_a_study_takes_an_encoding_for_all_its_tables(run, tmp_path):
    names = sorted({each["head"] for each in TRIALS})
    files = {"a.csv": table("head,winner,loser", "{head},{winner},{loser}", TRIALS)}
    files |= {"i.txt": "\n".join(names), "f.csv": "\n".join(f"{n},{len(n)}" for n in names)}
    for name, text in files.items():
        (tmp_path / name).write_text(text, "cp1251")
    for _ in "starts", "resumes":
        with pytest.warns(UserWarning, match="read as cp1251"):
            run("ask s.frft --items i.txt --answers a.csv --features f.csv --encoding cp1251")
    session = fe.Session.open(tmp_path / "s.frft", readonly=True)
    assert (list(session.items), len(session.answers())) == (names, 24)


@pytest.mark.parametrize("command", ["embed", "report", "compare", "ask", "serve"])
def test_every_command_takes_the_same_flags(run, tmp_path, command, monkeypatch):
    def checked(*arguments):
        raise LookupError(*arguments)

    monkeypatch.setattr(Request, "checked", checked)
    start = {"report": "--json", "compare": "--by g", "ask": "s --answers"}
    start["serve"] = "s --port 0 --answers"
    fields = "head", "winner", "loser", "left", "right", "role", "seconds"
    flags = " ".join(f"--{field} {field.upper()}" for field in fields)
    named = {field: field.upper() for field in fields} | {"options": "A,B", "participant": "P"}
    short = "--options A,B --participant" + ("-column" if command == "ask" else "")
    for more, count, missing in [
        ("--options-column A,B --participant-column P --count n --missing NA,-", "n", ["NA", "-"]),
        (f"{short} P --count= --missing=", "", []),
    ]:
        with pytest.raises(LookupError) as caught:
            run(f"{command} {start.get(command, '')} a.csv {flags} {more} --choices f,j")
        assert caught.value.args == (named | {"count": count}, ["f", "j"], None, None, missing)


def test_a_study_starts_from_pairs_with_their_judges(tmp_path):
    rows = "j0,teak,pine", "j0,pine,oak", "j1,teak,pine"
    (tmp_path / "a.csv").write_text("\n".join(["marker,better,worse", *rows]))
    flags = "--question pair --winner better --loser worse --participant-column marker"
    command = "ask", "s.frft", "--answers", "a.csv", *flags.split(), "--participant", "me"
    for typed in "1\nq\n", "q\n":  # the same command resumes it
        done = frft(*command, cwd=tmp_path, input=typed, check=True)
        assert "holds 1 answer, and 3 from before" in done.stdout
    answers = fe.Sorter.open(tmp_path / "s.frft", readonly=True).answers()
    assert list(answers)[:3] == [("teak", "pine"), ("pine", "oak"), ("teak", "pine")]
    assert list(answers.participants) == ["j0", "j0", "j1", "me"]


def test_a_study_advises_the_flags_that_it_has(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z\na,b,c\n")
    flags = "a.csv", "--question", "odd_one_out"
    assert "--options A,B,C" in frft("embed", *flags, cwd=tmp_path).stderr
    assert "--options-column A,B,C" in frft("ask", "s", "--answers", *flags, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--head cue", "--head says how to read the file of --answers"),
        ("--question pick --options many", "--options must be a whole number"),
    ],
)
def test_flags_for_columns_need_a_file_of_answers(run, tmp_path, flags, message):
    with pytest.raises(fe.InputError, match=message):
        run(f"ask s.frft --demo {flags}")
    assert not (tmp_path / "s.frft").exists()


@pytest.mark.parametrize(
    "command",
    [
        "embed",
        "report --json",
        "compare --by site",
        "ask s --answers",
        "serve s --port 0 --answers",
    ],
)
def test_answers_with_their_keys_mixed_up_are_refused(run, tmp_path, command):
    rows = (f"{head},{far},{near},ann,x" for head, near, far in random_triples(TRUTH, 600))
    (tmp_path / "a.csv").write_text("\n".join(["head,winner,loser,participant,site", *rows]))
    with pytest.raises(fe.InputError, match=r"a\.csv: these answers fit far better reversed"):
        run(f"{command} a.csv")
    assert not (tmp_path / "s").exists()


def test_neither_a_snapshot_nor_excluded_answers_are_refused_as_misread(tmp_path):
    right, reversed_ = random_triples(TRUTH, 100, seed=1), random_triples(TRUTH, 900)[:, [0, 2, 1]]
    rows = [f"{a},{b},{c},ann" for a, b, c in right] + [f"{a},{b},{c},bo" for a, b, c in reversed_]
    (table := tmp_path / "a.csv").write_text("\n".join(["head,winner,loser,participant", *rows]))
    with pytest.raises(fe.InputError, match="reversed"):
        load([[table]], MapOptions(table=TableOptions()))
    (kept,) = load([[table]], MapOptions(exclude=["bo"], table=TableOptions()))
    assert kept.excluded == {"bo"}
    session = fe.Session(len(TRUTH), strategy="random_tails", budget=1000)
    session.run(lambda head, left, right: left + right - EXACT(head, left, right))
    (snapshot := tmp_path / "s").write_bytes(session.snapshot())
    assert len(load([[snapshot]], MapOptions(table=TableOptions()))[0].answers) == 1000


def test_embed_refuses_pairs_and_rank_triplets(run, tmp_path):
    (tmp_path / "a.csv").write_text("winner,loser\nash,elm\nelm,fir\n")
    with pytest.raises(fe.InputError, match=r"a\.csv has pair answers.*frft rank.* with --head"):
        run("embed a.csv")
    (tmp_path / "b.csv").write_text("head,winner,loser\noak,ash,elm\nash,elm,fir\n")
    with pytest.raises(fe.InputError, match=r"give a map and not an order\. Use frft embed"):
        run("rank b.csv")


def test_a_study_starts_from_counted_pairs_with_a_tie_and_a_missing_item(tmp_path):
    rows = ["ash,elm,ash,3", "elm,fir,elm,2", "fir,oak,tie,1", "ash,void,ash,1"]
    flags = "--answers", "a.csv", "--count", "votes", "--missing", "void"
    (tmp_path / "a.csv").write_text("\n".join(["left,right,winner,votes", *rows[:2] * 10, *rows]))
    done = frft("ask", "s.frft", *flags, cwd=tmp_path, check=True)
    assert "the loser is missing" in done.stderr
    sorter = fe.Sorter.open(tmp_path / "s.frft", readonly=True)
    assert (sorter.items, len(sorter.answers())) == (("ash", "elm", "fir", "oak"), 55)
    assert sorter.answers().table()[-1]["winner"] == "tie"


@pytest.mark.parametrize(
    ("question", "order", "header", "row", "flags"),
    [
        ("triplet", [0, 2, 1], None, "u1,{},{},{}", "--participant 1"),
        ("triplet", [0, 2, 1], "n,head,winner,loser", "1,{},{},{}", ""),
        ("odd_one_out", [2, 0, 1], None, "u1,{},{},{}", "--participant 1"),
        ("odd_one_out", [2, 0, 1], "subject,head,winner,loser", "u1,{},{},{}", ""),
    ],
)
def test_the_advice_on_misread_rows_names_the_files_own_columns(
    tmp_path, question, order, header, row, flags
):
    rows = random_rows(TRUTH, 1200, question)
    lines = [header or "", *(row.format(*each) for each in rows[:, order])]
    (path := tmp_path / "a.csv").write_text("\n".join(lines))
    advice = frft("embed", path, *flags.split()).stderr.partition("Give ")[2].partition("(")[0]
    result = frft("embed", path, "--dim", 2, *flags.split(), *advice.split(), check=True)
    points = np.loadtxt(result.stdout.splitlines()[1:], delimiter=",")[:, 1:]
    assert mean_tau_ap(TRUTH, points) > 0.8
