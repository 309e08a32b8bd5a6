"""The ways in from a recruiting platform, and the ways back."""

import csv

import pytest
from pages import answer_all, answers, at_question, choose, ends_with, press, start
from playwright.sync_api import expect


def everyone(server):
    return [
        person["participant"] for person in server.owner("figures?drawn=0").json()["participants"]
    ]


def test_ids_from_the_address(page, serve):
    server = serve("--demo")
    for unfilled in (
        "PROLIFIC_PID={{%PROLIFIC_PID%}}",
        "PROLIFIC_PID={%PROLIFIC_PID%}",
        "participant=",
    ):
        page.goto(f"{server.url}/?{unfilled}")
        ends_with(page, "This address is not complete")
    assert everyone(server) == []
    start(page, server, "?prolific_pid=5F3")
    start(page, server, "?participant=W")
    assert everyone(server) == ["5F3", "W"]


def test_fields_are_stored_sent_back_exported_and_erased(page, serve):
    back = "https://example.org/done?id={participant}&session={SESSION_ID}"
    fields = "--field", "SESSION_ID", "--field", "condition"
    server = serve("--demo", "--quota", 1, *fields, "--redirect", back)
    page.route("https://example.org/**", lambda route: route.fulfill(body="elsewhere"))
    start(page, server, "?participant=p+1&session_id=s%26cret&condition==1%2B1&other=unnamed")
    choose(page)
    page.wait_for_url("https://example.org/done?id=p%201&session=s%26cret")
    for name in "participants.csv", "payments.csv":
        (row,) = csv.DictReader(server.owner(f"download/{name}").text.splitlines())
        assert (row["SESSION_ID"], row["condition"]) == ("s&cret", "'=1+1")
    assert b"s&cret" in server.on_disk()
    assert b"unnamed" not in server.on_disk()
    assert server.owner("erase", participant="p 1").is_success
    assert b"s&cret" not in server.on_disk()


def test_each_ending_has_its_own_code(page, serve, tmp_path):
    (tmp_path / "items.txt").write_text("ash\nelm\nfir\noak")
    design = "--consent", "May we?", "--quota", 3, "--checks", 3, "--field", "SESSION_ID"
    codes = "--completion-code", "DONE", "--screened-out-code", "OUT", "--closed-code", "FULL"
    server = serve("--items", tmp_path / "items.txt", *design, *codes)

    def arrive(who):
        page.goto(f"{server.url}/?participant={who}&SESSION_ID=of-{who}")

    arrive("shy")
    press(page, "I do not agree")
    ends_with(page, "You have not agreed to take part")
    expect(page.locator("#text")).to_contain_text("return the task")
    assert b"shy" not in server.on_disk()
    assert page.evaluate("localStorage.length") == 0

    server.kill()
    server.start("--declined-code", "NO")
    arrive("shy")
    press(page, "I do not agree")
    expect(page.locator("#code")).to_have_text("NO")
    expect(page.locator("#text")).not_to_contain_text("completion")

    arrive("careless")
    press(page, "I agree")
    press(page, "Start")
    for number in 1, 2:
        at_question(page, number)
        wrong = page.locator("#options > div", has_not_text=page.locator("#head").inner_text())
        right = 3 - int(wrong.locator("strong").inner_text())
        instruction = f"This is an attention check: choose option {right}."
        expect(page.locator("#prompt")).to_have_text(instruction)
        wrong.get_by_role("button").click()
    expect(page.locator("#code")).to_have_text("OUT")
    page.reload()
    expect(page.locator("#code")).to_have_text("OUT")
    assert len(answers(server).rows) == 2

    server.owner("admission", admission="closed")
    arrive("late")
    expect(page.locator("#code")).to_have_text("FULL")
    assert everyone(server) == ["careless"]


def test_consent_that_a_restart_adds_is_asked_for_and_holds_in_every_tab(page, serve_process):
    server, other = serve_process("--demo"), page.context.new_page()
    page.bring_to_front()
    start(page, server, "?participant=p")
    server.kill()
    server.start("--consent", "May we?")
    other.goto(page.url)
    ends_with(other, "Consent")
    choose(page)
    expect(page.locator("#text")).to_have_text("May we?")
    press(page, "I agree")
    at_question(page, 2)
    other.bring_to_front()
    press(other, "I do not agree")
    ends_with(other, "You have agreed already")


def test_someone_who_was_erased_is_not_put_back_by_their_open_tab(page, serve):
    server = serve("--demo")
    start(page, server, "?participant=leaver")
    answer_all(page, 1)
    at_question(page, 2)
    server.owner("erase", participant="leaver")
    choose(page)
    ends_with(page, "You have been removed from this study")
    page.reload()
    expect(page.get_by_role("button", name="Start")).to_be_visible()
    assert b"leaver" not in server.on_disk()


def test_two_tabs_are_one_person_and_the_next_at_the_computer_is_another(page, serve):
    server, other = serve("--demo", "--quota", 2), page.context.new_page()
    for tab in page, other:
        tab.goto(server.url)
    for tab in page, other:
        tab.bring_to_front()
        press(tab, "Start")
        at_question(tab, 1)
    (first,) = everyone(server)
    other.close()

    page.goto(server.url)  # the first has walked away
    press(page, "Start as someone else")
    press(page, "Start")
    answer_all(page, 2)
    ends_with(page, "Thank you")
    press(page, "Start as someone else")
    press(page, "Start")
    at_question(page, 1)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Not you?")
    expect(page.get_by_role("button", name="Start", exact=True)).to_be_visible()
    assert len(everyone(server)) == 3
    assert first not in answers(server).participants


def test_a_tab_that_meets_another_study_gives_it_nothing_and_loses_nothing(page, serve, tmp_path):
    server = serve("--demo")
    start(page, server, "?participant=p")
    server.kill()
    server.path = tmp_path / "other.frft"
    server.start("--demo")
    server.next("p")  # who there holds a question with the same id
    choose(page)
    ends_with(page, "This address has another study now")
    assert not len(answers(server).rows)
    server.kill()
    server.path = tmp_path / "study.frft"
    server.start()
    page.reload()
    at_question(page, 2)


@pytest.mark.parametrize("way_back", [choose, lambda page: page.reload()], ids=["open", "reloaded"])
def test_someone_who_was_erased_from_a_closed_study_is_told_so(page, serve, way_back):
    server = serve("--demo", "--closed-code", "FULL")
    start(page, server, "?participant=leaver")
    server.owner("admission", admission="closed")
    server.owner("erase", participant="leaver")
    way_back(page)
    ends_with(page, "You have been removed from this study")
    assert "FULL" not in page.content()
