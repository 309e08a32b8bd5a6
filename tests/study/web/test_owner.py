"""What an owner does on the dashboard while people take part."""

import csv
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from helpers import frft, smaller
from pages import MARKUP, answers, at_question, choose, ends_with, open_dashboard, press, start
from playwright.sync_api import expect

import frft_engine as fe
from frft_engine.study import status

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
    set_to("Pause", "Closed and paused")
    set_to("Resume", "Closed:")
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


def cells_of(page, name, *titles):
    return row_of(page, name).locator(", ".join(f'[data-title="{title}"]' for title in titles))


def test_the_table_says_whom_to_pay_in_view_and_before_any_fit(page, serve, monkeypatch):
    def told(question):
        return int(question["instruction"][-2]) - 1

    may_fit, analyse = Event(), status.analysis
    monkeypatch.setattr(status, "analysis", lambda home: may_fit.wait(60) and analyse(home))
    server = serve("--demo", "--quota", 2, "--checks", 2, "--title", MARKUP)
    careful, careless, halfway = (letter * 24 for letter in "abc")  # as long as Prolific's ids
    server.take_part(careful, choose=told)
    server.take_part(careless, choose=lambda question: 1 - told(question))
    server.take_part(halfway, 1, told)
    open_dashboard(page, server)
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    titles = "Payment", "Outcome", "Failed checks"
    expect(cells_of(page, careful, *titles)).to_have_text(["pending", "finished", "0 of 2"])
    expect(cells_of(page, careless, *titles)).to_have_text(["pending", "finished", "2 of 2"])
    expect(cells_of(page, halfway, *titles)).to_have_text(["review", "under way", "0 of 1"])
    expect(cells_of(page, halfway, "Last answer")).to_contain_text(re.compile(r"\d:\d\d"))

    may_fit.set()
    expect(cells_of(page, careless, "Concerns")).to_have_text("failed 2 of 2 checks")
    paid = csv.DictReader(server.owner("download/payments.csv").text.splitlines())
    decisions = [row["decision"] for row in paid]
    assert decisions == ["approve", "review", "review"]
    expect(page.locator('td[data-title="Payment"]')).to_have_text(decisions)
    for width in 1280, 1024, 360:
        page.set_viewport_size({"width": width, "height": 720})
        row_of(page, careless).evaluate("(row) => row.scrollIntoView({ block: 'center' })")
        for cell in cells_of(page, careless, *titles, "Last answer", "Concerns").all():
            assert cell.evaluate(
                """(cell) => {
                    const { right, top, bottom } = cell.getBoundingClientRect();
                    return cell.contains(document.elementFromPoint(right - 2, (top + bottom) / 2));
                }"""
            )


def test_tidying_up_after_the_stop_reopens_nothing_and_marks_the_retired(page, serve, tmp_path):
    (tmp_path / "items.txt").write_text("3\n1\n4\n2\n5")
    server = serve("--items", tmp_path / "items.txt", "--question", "pair")
    server.take_part("halfway", 1, smaller)
    server.take_part("judge", choose=smaller)
    open_dashboard(page, server)
    expect(page.locator("#admission")).to_contain_text("has stopped")
    expect(page.locator("#order tbody tr")).to_have_count(5)
    for route, body in [
        ("retire", {"index": 2, "retired": True}),
        ("exclude", {"participant": "judge", "excluded": True}),
        ("erase", {"participant": "judge"}),
    ]:
        assert server.owner(route, **body).is_success
        assert server.next("newcomer")["status"] == "closed"
    refresh(page)
    expect(page.locator("#order tr:has(.retired) bdi")).to_have_text(["4"])
    assert "\n4," in (order := server.owner("download/order.csv").text)
    assert order.splitlines()[0].endswith(",retired")
    server.kill()
    server.start("--token", server.token)
    assert server.next("newcomer")["status"] == "closed"
    press(page, "Reopen")
    expect(page.locator("#admission")).to_have_text("Open.")
    assert server.next("newcomer")["status"] == "question"


def test_a_restored_backup_replaces_the_newer_result(page, serve, tmp_path):
    (tmp_path / "items.txt").write_text("2\n3\n1")
    server = serve("--items", tmp_path / "items.txt", "--question", "pair", "--token", "t" * 16)
    frft("copy", server.path, tmp_path / "backup.frft", check=True)
    server.take_part("judge", choose=smaller)
    open_dashboard(page, server)
    expect(page.locator("#order bdi")).to_have_text(["1", "2", "3"])
    server.kill()
    server.path = tmp_path / "backup.frft"
    server.start("--token", server.token)
    expect(page.locator("#order td:nth-child(3)")).to_have_text(["1 to 3"] * 3)


def test_the_previews_banner_clears_and_no_item_is_blamed(page, serve, pictures):
    server = serve("--items", pictures, "--token", "t" * 16)
    page.goto(f"{server.url}/preview?token={server.token}")
    expect(page.locator("#verdict")).to_contain_text("shows all 6")
    page.evaluate("keptFiles.clear()")
    server.kill()
    page.get_by_label("Find items").fill("png")
    expect(page.locator("#banner")).to_contain_text("The server is down")
    server.start("--token", server.token)
    expect(page.locator("#banner")).to_be_empty()
    expect(page.locator("#verdict")).to_contain_text("shows all 6")
