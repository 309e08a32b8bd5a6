"""The participant's page and the dashboard, in a real browser."""

from helpers import smaller
from pages import MARKUP, answers, at_question, start
from playwright.sync_api import expect

import frft_engine as fe


def width_in_view(page):
    low, high = page.evaluate(
        """() => new Promise(requestAnimationFrame)
            .then(() => document.querySelector(".map").layout.xaxis.range)"""
    )
    return high - low


def test_from_consent_to_completion_by_keyboard_alone(page, serve, pictures):
    design = (
        "--consent",
        MARKUP,
        "--prompt",
        MARKUP,
        "--quota",
        3,
        "--practice",
        1,
        "--break-every",
        2,
    )
    server = serve("--items", pictures, *design, "--completion-code", "C0DE")
    hosts = set()
    page.on("request", lambda request: hosts.add(request.url.removeprefix("blob:").split("/")[2]))

    def proceed(label):
        expect(page.get_by_role("button", name=label)).to_be_visible()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")

    page.goto(f"{server.url}/?PROLIFIC_PID=abc")
    expect(page.locator("#text")).to_have_text(MARKUP)
    proceed("I agree")
    proceed("Start")
    at_question(page, "Practice 1")
    expect(page.locator("#prompt")).to_have_text(MARKUP)
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [60] * 3
    page.keyboard.press("ArrowLeft")
    proceed("Continue")
    at_question(page, 1)
    page.keyboard.down("ArrowRight")
    at_question(page, 2)
    for _ in range(5):
        page.keyboard.down("ArrowRight")  # still held
    page.keyboard.up("ArrowRight")
    page.keyboard.press("ArrowLeft")
    proceed("Continue")
    at_question(page, 3)
    assert "C0DE" not in page.content()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#code")).to_have_text("C0DE")
    stored = answers(server)
    assert stored.chose_left.tolist() == [1, 0, 1, 0]
    assert set(stored.participants) == {"abc"}
    assert (stored.seconds > 0).all()
    assert hosts == {server.url.split("/")[2]}


def test_a_reload_keeps_the_place_and_resends_an_answer_that_got_lost(page, serve, tmp_path):
    (tmp_path / "items.txt").write_text("\n".join(f"{MARKUP} {k}" for k in range(5)))
    server = serve("--items", tmp_path / "items.txt")
    page.set_viewport_size({"width": 360, "height": 640})
    start(page, server)
    page.locator("#left button").click()
    at_question(page, 2)
    shown = page.locator("#question").inner_text()
    page.reload()
    at_question(page, 2)
    assert page.locator("#question").inner_text() == shown
    assert shown.count(MARKUP) == 3
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.route("**/api/answer", lambda route: route.abort())
    page.locator("#right button").click()
    expect(page.locator("#notice")).to_contain_text("Reconnecting")
    page.unroute("**/api/answer")
    page.reload()
    at_question(page, 3)
    assert answers(server).chose_left.tolist() == [1, 0]
    assert len(set(answers(server).participants)) == 1


def test_a_restart_loses_nothing_and_the_redirect_comes_last(page, serve_process):
    server = serve_process("--demo", "--quota", 2, "--redirect", "https://example.org/done")
    page.route("https://example.org/**", lambda route: route.fulfill(body="elsewhere"))
    start(page, server, "?participant=w")
    page.keyboard.press("ArrowLeft")
    at_question(page, 2)
    server.kill()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#notice")).to_contain_text("Reconnecting")
    assert page.url.startswith(server.url)
    server.start()
    page.wait_for_url("https://example.org/done")
    assert answers(server).chose_left.tolist() == [1, 0]


def test_the_dashboard(page, serve, pictures):
    server = serve("--items", pictures, "--quota", 20)
    for who in ("steady", MARKUP):
        server.take_part(who)
    logged = []
    page.on("console", lambda message: logged.append(message.text))
    page.goto(f"{server.url}/dashboard?token={server.token}")
    words = server.owner("figures").json()["summary"]
    expect(page.locator("#summary p")).to_have_text(words)
    expect(page.locator("#recruited")).to_contain_text("2 of 2 participants finished")
    expect(page.locator("#summary strong").first).to_have_text("40 answers used.")
    expect(page.locator("#participants th").nth(1)).to_have_text("Payment")
    expect(page.locator("#map image")).to_have_count(6)
    expect(page.locator("#timeline .ytitle")).to_have_text("answers")
    page.get_by_label("Find an item on the map").fill("3.p")
    for _ in range(8):
        page.get_by_label("Zoom in").click()
    zoomed = width_in_view(page)
    row = page.locator("tr", has_text=MARKUP)
    row.get_by_role("button", name="Exclude").click()
    expect(row).to_contain_text("excluded")
    expect(page.locator("#map .details strong")).to_have_text("3.png")
    assert width_in_view(page) < 5 * zoomed  # the new map differs in size, but not by 1.6 ** 8
    with page.expect_download() as download:
        page.get_by_role("link", name="answers.csv").click()
    exported = fe.read_answers(download.value.path())
    assert (len(exported), exported.notes) == (20, ("20 rows marked as excluded, left out",))
    page.on("dialog", lambda dialog: dialog.accept())
    row.get_by_role("button", name="Erase").click()
    expect(row).to_have_count(0)
    assert set(answers(server).participants) == {"steady"}
    assert logged == []
    assert "unsafe" not in server.client.get("/").headers["Content-Security-Policy"]
    assert page.title() == "Dashboard"


def test_pairs_on_the_participants_page_and_their_order_on_the_dashboard(page, serve, tmp_path):
    (tmp_path / "items.txt").write_text("\n".join(f"{k} {MARKUP}" for k in (3, 1, 4, 2)))
    server = serve("--items", tmp_path / "items.txt", "--question", "pair", "--quota", 500)
    start(page, server)
    expect(page.locator("#head")).to_be_hidden()
    expect(page.locator("#prompt")).to_have_text("Which goes first?")
    options = [page.locator(f"#{side} button") for side in ("left", "right")]

    def click_the_smaller():
        min(options, key=lambda option: option.inner_text()).click()

    for next_number in 2, 3, 4:
        click_the_smaller()
        at_question(page, next_number)
    clicked = answers(server).table()
    assert [row["winner"] == min(row["left"], row["right"]) for row in clicked] == [True] * 3
    server.take_part("other", choose=smaller)  # until the sort has ended
    click_the_smaller()
    expect(page.locator("#title")).to_have_text("Thank you")

    page.goto(f"{server.url}/dashboard?token={server.token}")
    expect(page.locator("#order td:nth-child(2)")).to_have_text(
        [f"{k} {MARKUP}" for k in (1, 2, 3, 4)]
    )
    expect(page.locator("#order .interval")).to_have_count(4)
    expect(page.locator("#map-section")).to_be_hidden()
    with page.expect_download() as download:
        page.get_by_role("link", name="order.csv").click()
    assert download.value.path().read_bytes().startswith(b"\xef\xbb\xbfitem,rank,low,high\r\n")
    link = page.get_by_role("link", name="order.csv").evaluate("link => link.href")
    assert page.request.get(link).body() == download.value.path().read_bytes()
    assert page.title() == "Dashboard"
