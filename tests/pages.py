"""What a participant does on their page, for tests in a browser."""

import wave

from playwright.sync_api import expect

from frft_engine.study.setup import Study

expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=\"document.title='run'\">"
KINDS = {
    "triplet": (),
    "pair": ("--question", "pair"),
    "odd_one_out": ("--question", "odd_one_out"),
    "pick": ("--question", "pick", "--options", 4, "--picks", 2),
}


def answers(server):
    return Study.read(server.path).session.answers()


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def choices(page):
    """Each option's button; for a sound or a video, the one that chooses it."""
    return page.locator("#options > div > button:last-of-type")


def at_question(page, number):
    expect(page.locator("#count")).to_contain_text(f"{number} of")
    expect(choices(page).first).to_be_visible()
    expect(choices(page).first).to_be_enabled()


def open_dashboard(page, server):
    page.goto(f"{server.url}/dashboard?token={server.token}")
    expect(page.locator("#updated")).to_contain_text("Updated")


def start(page, server, query=""):
    page.goto(f"{server.url}/{query}")
    press(page, "Start")
    at_question(page, 1)


def choose(page):
    """The first option, or the first two where there are picks to confirm."""
    takes_two = page.locator("#confirm").is_visible()
    choices(page).first.click()
    if takes_two:
        choices(page).nth(1).click()
        press(page, "Confirm")


def answer_all(page, count):
    for number in range(1, count + 1):
        at_question(page, number)
        choose(page)


def ends_with(page, title):
    expect(page.locator("#title")).to_have_text(title)
    expect(page.locator("#title")).to_be_visible()


def write_sounds(folder, count, seconds=0.5):
    folder.mkdir()
    for pitch in range(3, 3 + count):
        with wave.open(str(folder / f"{pitch}.wav"), "wb") as sound:
            sound.setparams((1, 1, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(pitch * k % 256 for k in range(int(8000 * seconds))))
    return folder
