"""axe finds nothing serious on a study's pages. The reports are audited in their own tests."""

import shutil

import pytest
from pages import (
    at_question,
    choices,
    choose,
    ends_with,
    open_dashboard,
    press,
    start,
    write_sounds,
)
from playwright.sync_api import expect
from tagged_files import write_essays, write_pdf


def test_a_participants_way_with_pictures(page, serve, audit, pictures):
    design = "--consent", "May we?", "--quota", 2, "--checks", 1, "--undo", "--show-names"
    page.goto(serve("--items", pictures, *design, "--completion-code", "C0DE").url)
    for title, label in ("Consent", "I agree"), ("Which is more similar?", "Start"):
        ends_with(page, title)
        audit()
        press(page, label)
    at_question(page, 1)
    press(page, "Enlarge")
    audit()
    page.keyboard.press("Escape")
    for number in 1, 2:
        at_question(page, number)
        audit()
        choose(page)
    ends_with(page, "Thank you")
    audit()


def test_every_medium_in_a_list_and_in_the_preview(page, serve, audit, tmp_path):
    folder = write_sounds(tmp_path / "items", 1, seconds=30)
    write_pdf(folder / "a.pdf", "red", "blue")
    (folder / "b.md").write_text("# Trees\n\n- ash\n- elm\n\n|a|\n|-|\n|1|")
    shutil.copy(write_essays(tmp_path / "essays") / "pupil_0.txt", folder)
    server = serve("--items", folder, "--question", "list", "--options", 4)
    start(page, server)
    page.locator("button.audio").click()
    choices(page).first.click()
    audit()
    server.owner("retire", index=0, retired=True)
    page.goto(f"{server.url}/preview?token={server.token}")
    expect(page.locator("#verdict")).to_contain_text("shows all 4")
    audit()
    page.goto(f"{server.url}/dashboard")
    audit()


def test_ones_own_ranking(page, solo, audit, pictures):
    page.goto(f"{solo(study=pictures).url}/")
    expect(choices(page).first).to_be_enabled()
    audit()
    press(page, "Ranking so far")
    expect(page.locator("#ranks")).to_be_visible()
    audit()


@pytest.mark.parametrize(("question", "result"), [("triplet", "#map svg"), ("pair", "#order tr")])
def test_the_dashboard(page, serve, audit, question, result):
    server = serve("--demo", "--question", question, "--quota", 8)
    for who in "abcd":
        server.take_part(
            who, choose=lambda asked: int(asked["left"]["name"] > asked["right"]["name"])
        )
    server.owner("exclude", participant="d", excluded=True)
    server.owner("retire", index=0, retired=True)
    open_dashboard(page, server)
    expect(page.locator(result).first).to_be_visible()
    audit()
    page.set_viewport_size({"width": 360, "height": 640})
    audit()
