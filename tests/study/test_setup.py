"""The files that a study starts from, and resumes with."""

import ntpath
import os
import unicodedata
from dataclasses import asdict

import numpy as np
import pytest
from helpers import EVERY_KIND, answer, frft, shown
from PIL import Image

import frft_engine as fe
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.study import downloads, status
from frft_engine.study.design import Design
from frft_engine.study.setup import Study, open_study
from frft_engine.study.stimuli import huge_files, read_stimuli, swatches


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.frft"


def opened(path, items=None, **given):
    study = open_study(path, items and read_stimuli(items), given)
    study.engine.close()
    return study


def started_from(answers, path, *options):
    frft("ask", path, "--answers", answers, *options, check=True)
    return Study.read(path)


def static(side):
    return Image.fromarray(np.random.default_rng(0).integers(256, size=(side, side, 3), dtype="u1"))


@pytest.mark.parametrize("suffix", ["webp", "png", "jpg", "gif", "bmp", "avif"])
def test_a_picture_that_is_cut_short_is_found_at_each_start(path, pictures, suffix):
    picture = pictures / f"cut.{suffix}"
    static(64).save(picture)
    opened(path, pictures)
    picture.write_bytes(picture.read_bytes()[:-300])
    for study in path, path.with_name("new.frft"):
        with pytest.raises(fe.InputError, match=f"cut.{suffix} is empty or damaged"):
            opened(study, pictures)


def test_a_damaged_file_that_has_answers_stops_no_restart_once_it_is_retired(path, pictures):
    with open_study(path, read_stimuli(pictures), {}).session as session:
        (question,) = answer(session, 1, lambda head, left, right: left)
    (pictures / question.head).write_text("junk")
    with pytest.warns(match="damaged"), pytest.raises(fe.InputError, match="or take it out"):
        opened(path)
    with fe.Session.open(path) as session:
        session.retire([question.head])
    assert opened(path).session.retired == (question.head,)


@pytest.mark.slow
def test_a_huge_file_gets_a_warning(pictures, serve, capfd):
    assert huge_files(read_stimuli(pictures).files()) is None
    static(1200).save(pictures / "photo.bmp")
    serve("--items", pictures)
    assert "'photo.bmp' has 4.3 MB" in " ".join(capfd.readouterr().err.split())


@pytest.mark.parametrize(("before", "after"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_copy_may_spell_accents_in_another_way(path, pictures, before, after):
    def spelt(form):
        return path.parent.joinpath(*(unicodedata.normalize(form, n) for n in ("été", "café.png")))

    (pictures / "0.png").rename(pictures / spelt(before).name)
    names = opened(path, pictures.rename(spelt(before).parent)).stimuli.names
    spelt(before).rename(spelt(before).with_name(spelt(after).name))
    spelt(before).parent.rename(spelt(after).parent)
    stimuli = opened(path).stimuli
    assert stimuli.names == names
    assert all(file.is_file() for file in stimuli.files().values())


def test_items_on_another_windows_drive(path, pictures, monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(os.path, "relpath", lambda *_: ntpath.relpath("D:/pictures", "C:/study"))
        opened(path, pictures)
    assert Study.read(path).stimuli.folder == pictures.resolve()


@pytest.mark.parametrize("kind", EVERY_KIND.values(), ids=EVERY_KIND)
@pytest.mark.parametrize("name", ["answers.csv", "session.snapshot"])
def test_a_study_starts_from_the_export_of_another(path, tmp_path, kind, name):
    first = open_study(tmp_path / "first.frft", swatches(), {"strategy": "bayes", **kind})
    with first.session as session:
        for question in session.ask_many(6, participant="pilot"):
            picks = shown(question)[-2:] if "picks" in kind else shown(question)[-1]
            session.tell(question.id, picks, participant="pilot")
        (tmp_path / name).write_bytes(downloads.exports(first)[name]())
    asked = ["--question", "pair"] if kind == EVERY_KIND["pair"] else []
    (design := tmp_path / "design.toml").write_text("budget = 50")
    for _ in "starts", "resumes":
        study = started_from(tmp_path / name, path, "--design", design, *asked)
    assert study.engine.kind.description == first.engine.kind.description
    assert list(study.session.answers()) == list(session.answers())
    facts = status.facts(study)
    assert (facts["spent"], facts["participants"][0]["outcome"]) == (0, "imported")
    assert b"pilot" not in downloads.exports(study)["payments.csv"]()


@pytest.mark.parametrize("kind", EVERY_KIND.values(), ids=EVERY_KIND)
def test_an_export_with_no_response_times_is_read_without_advice(path, tmp_path, kind):
    study = open_study(path, swatches(), {"strategy": "bayes", **kind})
    with study.session as session:
        for question in session.ask_many(6):
            session.tell(
                question.id, shown(question)[-2:] if "picks" in kind else shown(question)[-1]
            )
        (tmp_path / "answers.csv").write_bytes(downloads.exports(study)["answers.csv"]())
    assert not fe.read_answers(tmp_path / "answers.csv").notes


def test_an_item_called_none_keeps_its_earlier_answers(path, tmp_path):
    rows = [("None", "Low"), ("None", "High"), ("Low", "High")] * 5
    (items := tmp_path / "items.txt").write_text("None\nLow\nHigh\n")
    (answers := tmp_path / "a.csv").write_text(
        "\n".join(map(",".join, [("winner", "loser"), *rows]))
    )
    done = frft("ask", path, "--items", items, "--question", "pair", "--answers", answers)
    assert list(Study.read(path).session.answers()) == rows
    assert "warning" not in done.stderr


def test_earlier_answers_are_matched_to_files_or_refused(path, pictures, tmp_path):
    table = tmp_path / "pilot.csv"
    table.write_text("head,winner,loser\n0,1,7\n")
    refusal = frft("serve", path, "--items", pictures, "--answers", table).stderr
    assert "items that the study lacks: 7." in " ".join(refusal.split())
    assert not path.exists()
    table.write_text("head,winner,loser\n0,1,2\n")
    study = started_from(table, path, "--items", pictures)
    assert list(study.session.answers()) == [("0.png", "1.png", "2.png")]
    table.write_text("head,winner,loser\n0,1,3\n")
    assert "only a new study can take them" in frft("ask", path, "--answers", table).stderr


def test_pairs_as_people_save_them(path, tmp_path):
    table = tmp_path / "pairs.csv"
    table.write_text("My pilot\n\nLoser;WINNER\nash;elm\n\nelm;fir\n", "utf-8-sig")
    study = started_from(table, path, "--question", "pair")
    assert list(study.session.answers()) == [("elm", "ash"), ("fir", "elm")]
    table.write_text("winner,loser\nash,elm\nfir,\n")
    refused = frft("ask", tmp_path / "other.frft", "--answers", table, "--question", "pair")
    assert "row 3: the loser is missing" in refused.stderr


@pytest.mark.parametrize("answered_before", [0, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_sort_ends_without_a_missing_item_and_takes_it_back(
    path, tmp_path, answered_before, seed
):
    def with_items(names):
        (tmp_path / "items.txt").write_text("\n".join(names))
        given = {"question": "pair", "seed": seed, "budget": 120}
        return open_study(path, read_stimuli(tmp_path / "items.txt"), given, agree=bool).session

    every, others = "hcjafibkdgel", "hcjaibkdgel"
    with with_items(every) as sorter:
        answer(sorter, answered_before, min)
    with with_items(others) as sorter:
        assert not any("f" in shown(pair) for pair in answer(sorter, oracle=min))
        assert sorter.stop_reason == "sorted"
        assert [name for name in sorter.order() if name != "f"] == sorted(others)
        (rank,) = (rank for rank in sorter.ranks() if rank.item == "f")
        assert rank.low <= 6 <= rank.high > rank.low
    with with_items(f"{every}z") as sorter:
        sorter.run(min)
        assert fe.Sorter.restore(sorter.snapshot()).order() == sorted(f"{every}z")


ESSAYS = {"e1": "Trees cool a street.", "e2": "A hedge\nshelters birds.", "e3": "Roots hold."}


def test_texts_are_shown_and_names_exported_and_a_judged_text_cannot_change(path, tmp_path):
    def ask(texts, *options, typed=""):
        rows = (f'{name},"{text}"' for name, text in texts.items())
        (tmp_path / "i.csv").write_text("\n".join(["name,text", *rows]))
        return frft("ask", path, "--items", tmp_path / "i.csv", *options, input=typed)

    assert "A slip." in ask(ESSAYS | {"e1": "A slip."}, "--strategy", "random").stdout
    shown_first = ask(ESSAYS, typed="1\n").stdout  # nobody had judged the slip
    for output in shown_first, frft("ask", path).stdout:
        assert all(text.replace("\n", "\n     ") in output for text in ESSAYS.values())
    exported = downloads.exports(Study.read(path))["answers.csv"]().decode()
    assert ("e1" in exported, "Trees" in exported) == (True, False)

    refused = ask(ESSAYS | {"e1": "Trees warm a street."}, "--update-items")
    assert "'e1' has other content" in refused.stderr
    assert "'e1', 'e2', 'e3' have other content" in ask(dict.fromkeys(ESSAYS, "")).stderr
    others = {"e2": ESSAYS["e2"], "e3": ESSAYS["e3"], "e4": "Moss grows."}
    assert ask(others, "--update-items").returncode == 0
    assert "'e1' has other content" in ask(others | {"e1": "Other."}, "--update-items").stderr
    assert Study.read(path).stimuli.texts == ESSAYS | others


@pytest.mark.parametrize(
    ("table", "typed", "shows_texts"),
    [
        ("name,text\ne1,Trees cool.\ne2,Hedges shelter.\ne3,Roots hold.", "1\n", False),
        ("name,text\ne1,Trees cool.\ne2,Hedges shelter.\ne3,Roots hold.", "", True),
        ("name,text\ne1,Trees cool.\ne2,\ne3,Roots hold.", "1\n", False),
        ("name,essay,word\ne1,Trees cool.,a\ne2,Hedges shelter.,b\ne3,Roots hold.,c", "", False),
        ("word\nelm\nash\nfir", "1\n", False),
    ],
)
def test_a_study_that_took_only_the_names_of_a_table_resumes_with_it(
    path, tmp_path, table, typed, shows_texts
):
    names = [row.partition(",")[0] for row in table.splitlines()[1:]]
    (items := tmp_path / "i.csv").write_text("\n".join(["item", *names]))
    command = "ask", path, "--items", items, "--strategy", "random"
    frft(*command, input=typed, check=True)  # stored as release 0.1 stored the table
    items.write_text(table)
    for _ in range(2):
        resumed = frft(*command, input="1\n", check=True)
        assert ("Trees cool." in resumed.stdout) == shows_texts
        assert (f"  {names[0]}\n" in resumed.stdout) != shows_texts
        assert ("goes on showing the names" in resumed.stderr) != shows_texts
    assert len(Study.read(path).session.answers()) == 2 + bool(typed)


def test_an_unclear_list_starts_no_study_and_updates_none(path, tmp_path):
    (items := tmp_path / "i.csv").write_text("item\nelm\nash\nfir")
    opened(path, items)
    items.write_text("word\nelm\nash\nfir\noak")
    for arguments in [tmp_path / "new.frft"], [path, "--update-items"]:
        refused = frft("ask", *arguments, "--items", items)
        assert (refused.returncode, "may be the column's title" in refused.stderr) == (1, True)


def test_serve_has_a_flag_for_each_setting_of_the_design(path, monkeypatch):
    monkeypatch.setattr("frft_engine.study.web.app.run", lambda *_: None)
    wanted, flags = {"origins": ("https://a.org", "*"), "fields": ("A", "B")}, []
    wanted["check_prompt"] = "Prends {option}."
    for name, usual in asdict(Design()).items():
        if usual is False:
            wanted[name] = True
            flags.append(f"--{name.replace('_', '-')}")
            continue
        wanted.setdefault(name, f"https://{name}.org" if usual == "" else usual + 1 if usual else 2)
        values = wanted[name] if usual == () else [wanted[name]]
        flag = {"origins": "origin", "fields": "field"}.get(name, name.replace("_", "-"))
        flags += [f"--{flag}={value}" for value in values]
    for given in ["--question=pair", *flags], []:  # a restart without them keeps them
        frft("serve", path, "--demo", "--port", 0, *given, check=True)
        assert asdict(Study.read(path).design) == wanted


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"quota": 0}, "quota must be at least 1, not 0"),
        ({"quota": "5"}, "quota must be a whole number, not '5'"),
        ({"checks": True}, "checks must be a whole number, not True"),
        ({"practice": 10**6}, "practice must be at most 100,000"),
        ({"min_view_seconds": -1}, "min_view_seconds must be at least 0, not -1"),
        ({"min_view_seconds": float("inf")}, "must be a finite number, not inf"),
        ({"min_view_seconds": 200}, "abandon_seconds must be at least 201"),
        ({"completion_code": 123}, "completion_code must be text, not 123"),
        ({"fields": "ID"}, "fields must be a list of texts, not 'ID'"),
        ({"fields": [1]}, "each of fields must be text, not 1"),
        ({"fields": list("abcdefghijk")}, "fields must be a list of at most 10"),
        ({"origins": ["https://a.org/b"]}, "^an origin looks like"),
    ],
)
def test_a_bad_setting_of_a_design_is_named(design, message):
    with pytest.raises(fe.InputError, match=message):
        Design.checked(design, TRIPLET)
