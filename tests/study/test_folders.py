"""Which of a folder's files are items."""

import textwrap
import warnings

import pytest
from helpers import frft
from tagged_files import SENTENCE, noise, write_essays, write_pdf, write_picture

import frft_engine as fe
from frft_engine.study.setup import open_study
from frft_engine.study.stimuli import documents, read_stimuli


def folder_of(tmp_path, names):
    (folder := tmp_path / "items").mkdir(exist_ok=True)
    for name in names.split():
        if name.endswith(".png"):
            noise().save(folder / name)
        elif name.endswith(".pdf"):
            write_pdf(folder / name, "red")
        else:
            (folder / name).write_text("Trees cool a street.")
    return folder


@pytest.mark.parametrize(
    ("items", "passed_over"),
    [
        ("a.txt b.MD c.pdf", ""),
        ("a.txt b.md c.pdf x.png y.png", "README.md marks.csv z.docx"),
        ("a.txt b.txt x.png y.png", ""),
        ("x.png y.png z.png", "consent.pdf key.txt"),
        ("x.png y.png", "x.txt y.png.txt"),
    ],
)
def test_documents_are_items_unless_they_are_notes_and_the_rest_are_named(
    tmp_path, items, passed_over
):
    folder = folder_of(tmp_path, f"{items} {passed_over} .DS_Store Thumbs.db")
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert read_stimuli(folder).names == tuple(items.split())
    named = [str(each.message).partition("as items: ")[2].split(". ")[0] for each in said]
    assert [each.strip(".").replace(",", "") for each in named] == [passed_over][: len(passed_over)]


def test_a_study_keeps_to_what_it_began_with_until_it_is_told_otherwise(tmp_path):
    def ask(*options):
        return frft("ask", tmp_path / "s.frft", "--strategy", "random", *options)

    folder = folder_of(tmp_path, "x.png y.png z.png")
    ask("--items", folder)
    folder_of(tmp_path, "a.txt b.txt c.txt d.txt")
    for options in (), ("--items", folder):
        done = ask(*options)
        assert (done.returncode, "a.txt, b.txt" in done.stderr) == (0, True)
    assert ask("--items", folder, "--documents", "--update-items").returncode == 0
    folder_of(tmp_path, "u.png v.png w.png")
    assert "Not used" not in ask("--update-items").stderr
    session = fe.Session.open(tmp_path / "s.frft", readonly=True)
    assert (len(session.items), session.retired) == (10, ())


def test_essays_are_read_as_people_save_them_and_cannot_change_once_judged(tmp_path):
    (folder := tmp_path / "essays").mkdir()
    (folder / "a.txt").write_text("\r\n".join(["Дуб", "", "шумит", ""]), "cp1251", newline="")
    (folder / "b.md").write_text("---\nauthor: Б\n---\n# Ель\n<!-- B+ -->", "cp1251")
    (folder / "c.txt").write_text("Oak.")
    study, first = tmp_path / "s.frft", ("--items", folder, "--encoding", "cp1251")
    for options in first, ():
        shown = frft("ask", study, *options, input="1\n", check=True).stdout
        assert "Дуб\n     \n     шумит\n" in shown
        assert "  # Ель\n" in shown
        assert "author" not in shown
        assert "B+" not in shown
    assert "шумит".encode() not in study.read_bytes()
    (folder / "a.txt").write_text("Other.")
    assert "'a.txt' has other content" in frft("ask", study).stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.txt", b" \n", "x.txt has no text"),
        ("x.txt", b"a" * 1_000_001, "x.txt is past the limit"),
        ("x.pdf", b"%PDF-1.4 cut", "x.pdf is empty or damaged"),
        ("x.mp3", b"no sound", "x.mp3 is empty or damaged"),
    ],
    ids=["empty", "huge", "pdf", "sound"],
)
def test_a_file_that_cannot_be_shown_is_named(tmp_path, name, content, message):
    folder = write_essays(tmp_path / "essays")
    (folder / name).write_bytes(content)
    with pytest.raises(fe.InputError, match=message):
        open_study(tmp_path / "s.frft", read_stimuli(folder), {})


def test_a_pdf_has_a_limit_of_pages(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_PAGES", 2)
    folder = write_essays(tmp_path / "essays")
    write_pdf(folder / "long.pdf", "red", "green", "blue")
    with pytest.raises(fe.InputError, match=r"long\.pdf has 3 pages, past the limit of 2"):
        open_study(tmp_path / "s.frft", read_stimuli(folder), {})


def test_wrapped_lines_are_joined_but_verse_lists_and_code_stay(tmp_path):
    paragraph = (SENTENCE * 5).strip()
    kept = {
        "verse.txt": "\n".join(SENTENCE[: 44 + 5 * (line % 5)].strip() for line in range(14)),
        "code.md": "Write `<!-- a -->`, or:\n```\n<!-- b -->\n```",
    }
    for name, text in kept.items():
        (tmp_path / name).write_text(text)
    essay = "Trees\n{0}\n\n{0}\n- ash\n- elm"
    (tmp_path / "wrapped.txt").write_text(essay.format(textwrap.fill(paragraph, 78)))
    assert read_stimuli(tmp_path).texts == kept | {"wrapped.txt": essay.format(paragraph)}


def test_a_judged_photo_may_be_tagged_but_not_turned(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name in "abc":
        photo = write_picture(folder / f"{name}.jpg")
    frft("ask", tmp_path / "s.frft", "--items", folder, input="1\n", check=True)
    for stars in b"3", b"5":
        photo.write_bytes(photo.read_bytes() + stars)
        frft("ask", tmp_path / "s.frft", check=True)
    write_picture(photo, orientation=3)
    assert "'c.jpg' has other content" in frft("ask", tmp_path / "s.frft").stderr
