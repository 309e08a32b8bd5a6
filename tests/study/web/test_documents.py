"""Essays, PDFs and scans on the participant's page."""

import time

import pytest
from helpers import eventually
from pages import answers, at_question, choices, choose, ends_with, press, start
from playwright.sync_api import expect
from tagged_files import SENTENCE, noise, opened, write_essays, write_pdf

PAIRS = "--question", "pair"
DESKTOP = {"width": 1600, "height": 900}


@pytest.fixture
def essays(tmp_path):
    return write_essays(tmp_path / "essays", 2)


@pytest.fixture
def phone(browser):
    screen = {"width": 375, "height": 600}
    with browser.new_context(viewport=screen, has_touch=True, is_mobile=True) as context:
        yield context.new_page()


def drag_over(page, element):
    box = element.bounding_box()
    page.mouse.move(box["x"] + 8, box["y"] + 12)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 12, steps=3)
    page.mouse.up()


def test_essays_are_set_like_pages_and_only_their_buttons_choose(page, serve, essays):
    (essays / "pupil_1.txt").unlink()
    (essays / "short.md").write_text("# Trees\n\nThey are *good*.")
    server = serve("--items", essays, "--ties")
    page.set_viewport_size(DESKTOP)
    start(page, server)
    long, short = (page.locator(".stimulus", has_text=text) for text in ("Essay", "good"))
    expect(short.locator("em")).to_have_text("good")
    for frame in long, short:
        box, first = frame.bounding_box(), frame.locator(".line, h1").first.bounding_box()
        assert (box["width"] > 700, box["height"] > 550) == (True, True)
        assert max(first["y"] - box["y"], first["x"] - box["x"]) < 40
        expect(frame).to_have_css("font-size", "18px")
        expect(frame).to_have_css("text-align", "start")
    for button in choices(page).all():
        expect(button).to_be_in_viewport(ratio=1)
    expect(page.locator(".goes-on")).to_contain_text("Essay")

    drag_over(page, long.locator(".line").nth(2))
    assert "along a street" in page.evaluate("getSelection().toString()")
    long.click()
    page.keyboard.press("ArrowDown")  # which scrolls, and is no tie
    page.wait_for_function("() => document.querySelector('.goes-on').scrollTop > 0")
    assert not len(answers(server).rows)
    choices(page).last.click()
    at_question(page, 2)
    assert answers(server).chose_left.tolist() == [0]


def test_three_essays_and_the_prompt_are_in_view_on_a_laptop(page, serve, tmp_path):
    page.set_viewport_size({"width": 1366, "height": 600})
    start(page, serve("--items", write_essays(tmp_path / "essays")))
    for part in page.locator("#prompt, .stimulus, .choose").all():
        expect(part).to_be_in_viewport(ratio=1)


def test_dragging_over_a_short_text_is_no_vote_either(page, serve, tmp_path):
    (tmp_path / "items.txt").write_text(f"1 {SENTENCE}\n2 {SENTENCE}")
    server = serve("--items", tmp_path / "items.txt", *PAIRS)
    start(page, server)
    drag_over(page, choices(page).first)
    choices(page).last.click()
    at_question(page, 2)
    assert answers(server).chose_left.tolist() == [0]


def test_on_a_phone_a_tap_is_no_vote_and_the_address_bar_moves_nothing(phone, serve, tmp_path):
    rows = (f'e{number},"Essay {number}. {SENTENCE * 25}"' for number in range(2))
    (tmp_path / "essays.csv").write_text("\n".join(["name,essay", *rows]))
    server = serve("--items", tmp_path / "essays.csv", *PAIRS)
    start(phone, server)
    for width, tall, taller in (375, 600, 656), (900, 500, 556):  # the second is a tablet
        phone.set_viewport_size({"width": width, "height": tall})
        place = """async (scrolls) => {
            await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
            const frame = document.querySelector("#right .stimulus");
            if (scrolls) [frame.scrollTop, document.documentElement.scrollTop] = [1e4, 1500];
            return frame.firstChild.getBoundingClientRect().top;
        }"""
        before = phone.evaluate(place, True)
        phone.set_viewport_size({"width": width, "height": taller})
        assert phone.evaluate(place, False) == before
    phone.locator("#left .stimulus").tap()
    choices(phone).last.tap()
    at_question(phone, 2)
    assert answers(server).chose_left.tolist() == [0]


def test_each_page_of_a_pdf_is_shown(page, serve, tmp_path):
    (folder := tmp_path / "pdfs").mkdir()
    for name in "ab":
        write_pdf(folder / f"{name}.pdf", "red", "white", "blue")
    server = serve("--items", folder, *PAIRS)
    start(page, server)
    last = page.locator("#left").get_by_alt_text("Page 3 of 3")
    last.scroll_into_view_if_needed()
    expect(last).to_have_js_property("naturalHeight", 2400)
    address = last.get_attribute("src")
    assert opened(server.client.get(address).content).getpixel((9, 9)) == pytest.approx(
        (0, 0, 255), abs=8
    )
    assert server.client.get(address.replace("page=3", "page=4")).status_code == 404


def test_a_scan_uses_the_screen_and_can_be_enlarged_without_a_vote(page, serve, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for seed in range(2):
        noise(seed).resize((1400, 2000)).save(folder / f"{seed}.jpg")
    server = serve("--items", folder, *PAIRS)
    page.set_viewport_size(DESKTOP)
    start(page, server)
    assert page.locator("#left img").bounding_box()["height"] > 720
    expect(page.locator("#left img")).to_be_in_viewport(ratio=1)

    press(page, "Enlarge")
    enlarged = page.locator("#view img")
    enlarged.click()
    assert enlarged.bounding_box()["height"] > 2000
    page.locator("#flip").focus()
    page.keyboard.press("ArrowLeft")
    expect(enlarged).to_have_attribute("src", page.locator("#right img").get_attribute("src"))
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    at_question(page, 2)
    assert answers(server).chose_left.tolist() == [0]


def test_a_slow_reader_keeps_their_place(page, serve, essays):
    design = "--budget", 1, "--quota", 1, "--abandon-seconds", 3, "--completion-code", "C0DE"
    server = serve("--items", essays, *PAIRS, *design)
    start(page, server)
    deadline = time.monotonic() + 5  # by when the question is freed, and a closed page's place
    while time.monotonic() < deadline:
        assert server.next("newcomer")["status"] == "closed"
        page.wait_for_timeout(200)
    assert eventually(lambda: not server.owner("figures?drawn=0").json()["open_questions"])
    choose(page)
    ends_with(page, "Thank you")
    expect(page.locator("#code")).to_have_text("C0DE")
