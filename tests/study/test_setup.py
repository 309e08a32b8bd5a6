"""The files that a study starts from, and resumes with."""

import ntpath
import os
import unicodedata

import numpy as np
import pytest
from helpers import EVERY_KIND, answer, frft, shown
from PIL import Image

import frft_engine as fe
from frft_engine.study import downloads, status
from frft_engine.study.inspection import huge_files
from frft_engine.study.setup import Study, open_study
from frft_engine.study.stimuli import read_stimuli, swatches


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.frft"


def opened(path, items=None, answers=None, **given):
    study = open_study(path, items and read_stimuli(items), given, answers=answers)
    study.engine.close()
    return study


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
    asked = {"question": "pair"} if kind == EVERY_KIND["pair"] else {}
    for _ in "starts", "resumes":
        study = opened(path, answers=tmp_path / name, budget=50, **asked)
    assert study.engine.state.kind.description == first.engine.state.kind.description
    assert list(study.session.answers()) == list(session.answers())
    facts = status.facts(study)
    assert (facts["spent"], facts["participants"][0]["outcome"]) == (0, "imported")
    assert b"pilot" not in downloads.exports(study)["payments.csv"]()


def test_earlier_answers_are_matched_to_files_or_refused(path, pictures, tmp_path):
    table = tmp_path / "pilot.csv"
    table.write_text("head,winner,loser\n0,1,7\n")
    refusal = frft("serve", path, "--items", pictures, "--answers", table).stderr
    assert "items that the study lacks: 7." in " ".join(refusal.split())
    assert not path.exists()
    table.write_text("head,winner,loser\n0,1,2\n")
    assert list(opened(path, pictures, table).session.answers()) == [("0.png", "1.png", "2.png")]
    table.write_text("head,winner,loser\n0,1,3\n")
    with pytest.raises(fe.InputError, match="only a new study can take them"):
        opened(path, pictures, table)


def test_pairs_as_people_save_them(path, tmp_path):
    table = tmp_path / "pairs.csv"
    table.write_text("My pilot\n\nLoser;WINNER\nash;elm\n\nelm;fir\n", "utf-8-sig")
    study = opened(path, answers=table, question="pair")
    assert list(study.session.answers()) == [("elm", "ash"), ("fir", "elm")]
    table.write_text("winner,loser\nash,elm\nfir,\n")
    with pytest.raises(fe.InputError, match="row 3: the loser is missing"):
        opened(tmp_path / "other.frft", answers=table, question="pair")


@pytest.mark.parametrize("answered_before", [0, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_sort_ends_without_a_missing_item_and_takes_it_back(
    path, tmp_path, answered_before, seed
):
    def with_items(names):
        (tmp_path / "items.txt").write_text("\n".join(names))
        given = {"question": "pair", "seed": seed, "budget": 100}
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
    with pytest.raises(fe.InputError, match="only in a study of a map can they add"):
        with_items(f"{others}z")
    with with_items(every) as sorter:
        sorter.run(min)
        assert fe.Sorter.restore(sorter.snapshot()).order() == sorted(every)
