"""What an owner does on the dashboard while people take part."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pages import answers, at_question, choose, ends_with, open_dashboard, press, start
from playwright.sync_api import expect

import frft_engine as fe

NAMES = "#participants tbody td:first-child"


def refresh(page):
    page.evaluate("refresh()")


def row_of(page, name):
    return page.locator("#participants tr", has=page.get_by_text(name, exact=True))


@pytest.mark.parametrize("width", [1280, 360])
def test_the_table_holds_still_and_can_be_searched_and_sorted(page, serve, width):
    server, names = serve("--demo", "--quota", 3), [f"p{number}" for number in range(150)]
    for name in names:
        server.next(name)
    page.set_viewport_size({"width": width, "height": 640})
    open_dashboard(page, server)
    page.add_style_tag(content="* { overflow-anchor: none; }")  # which Safari does without
    button = row_of(page, "p70").get_by_role("button").first
    button.hover()
    button.focus()
    place = button.bounding_box()

    server.take_part("p149")
    server.take_part("p100", 2)
    server.take_part("a newcomer", 1)
    server.owner("exclude", participant="p3", excluded=True)
    refresh(page)
    expect(page.locator(NAMES)).to_have_text([*names, "a newcomer"])
    expect(button).to_be_focused()
    expect(button).to_be_in_viewport(ratio=0.9)
    assert button.bounding_box() == pytest.approx(place, abs=1)
    page.mouse.down()
    page.mouse.up()
    expect(button).to_have_text("Include")
    assert answers(server).excluded == ("p3", "p70")

    for _ in "up", "down":
        page.get_by_role("button", name="Progress").click()
    assert page.locator(NAMES).all_inner_texts()[:3] == ["p149", "p100", "a newcomer"]
    page.get_by_label("Find participants").fill("P14")
    expect(page.locator("#shown")).to_have_text("11 of 151 shown")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_it_says_when_the_server_is_down_and_when_it_has_restarted(page, serve_process):
    server = serve_process("--demo")
    open_dashboard(page, server)
    server.kill()
    refresh(page)
    expect(page.locator("#banner")).to_contain_text("The server is down")
    server.start()
    expect(page.locator("#banner")).to_contain_text("The server has restarted")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("This address is out of date")


def test_the_report_holds_nothing_up_and_counts_nobody_who_was_erased_meanwhile(
    page, serve_process
):
    server = serve_process("--demo", "--quota", 5)
    for who in "stayer", "leaver":
        server.take_part(who)
    open_dashboard(page, server)
    held = []
    page.route("**/download/report.html", lambda route: held.append(route))
    page.get_by_role("link", name="report.html").click()
    expect(page.locator("#downloads")).to_contain_text("being made")
    with page.expect_download() as second:
        page.get_by_role("link", name="answers.csv").click()
    assert "leaver" in second.value.path().read_text()
    server.take_part("meanwhile", 1)
    expect(row_of(page, "meanwhile")).to_be_visible()
    with page.expect_download() as first:
        held[0].fulfill(body="the report")
    assert first.value.suggested_filename == "report.html"

    with ThreadPoolExecutor() as pool:
        report = pool.submit(server.owner, "download/report.html")
        assert (
            "leaver" in server.owner("download/payments.csv").text
        )  # by when it has read the file
        assert not report.done()
        assert server.owner("erase", participant="leaver").is_success
    assert "6 answers" in report.result().text  # the leaver's five are gone
    assert "2 participants" in report.result().text


def test_someone_who_only_consented_is_seen_and_erased_and_the_budget_stays_spent(page, serve):
    server = serve("--demo", "--consent", "May we?", "--quota", 2, "--budget", 2)
    server.next("lurker", consent=True, start=False)
    open_dashboard(page, server)
    page.on("dialog", lambda dialog: dialog.accept())
    expect(page.locator("#address")).to_have_text(f"{server.url}/")
    expect(page.locator("#admission")).to_contain_text("Full")
    press(row_of(page, "lurker"), "Erase")
    expect(page.locator(NAMES)).to_have_count(0)
    assert b"lurker" not in server.on_disk()

    server.take_part("paid")
    expect(row_of(page, "paid")).to_contain_text("2 of 2")
    press(row_of(page, "paid"), "Erase")
    expect(page.locator(NAMES)).to_have_count(0)
    expect(page.locator("#budget")).to_contain_text("2 of the budget of 2 answers spent")
    assert server.next("late")["status"] == "closed"


def test_pausing_closing_and_reopening(page, serve):
    server, owner = serve("--demo", "--quota", 2), page.context.new_page()
    start(page, server)
    open_dashboard(owner, server)

    def set_to(label, state):
        owner.bring_to_front()  # a tab behind another draws once a second
        press(owner, label)
        expect(owner.locator("#admission")).to_contain_text(state)
        page.bring_to_front()

    set_to("Pause", "Paused")
    choose(page)
    ends_with(page, "The study is paused")
    set_to("Close", "Closed")
    assert server.next("late")["status"] == "closed"
    at_question(page, 2)
    choose(page)
    ends_with(page, "Thank you")
    set_to("Reopen", "Open")
    assert server.next("late")["status"] == "question"


def test_answers_are_refused_once_the_file_is_deleted_and_can_be_rescued(page, serve):
    server = serve("--demo")
    _, turn = server.take_part("p", 2)
    server.path.unlink()
    assert server.answer("p", turn["question"]["id"]).status_code == 503
    open_dashboard(page, server)
    expect(page.locator("#banner")).to_contain_text("deleted, moved or replaced")
    assert len(fe.Session.restore(server.owner("download/session.snapshot").content).answers()) == 2
