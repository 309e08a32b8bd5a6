"""What real participants do, and what their browsers and phones do to them.

ffmpeg made the stored videos from its own test picture and a tone. The one with the old codec has
MPEG-4 Part 2, whose sound Chromium plays without the picture.
"""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from pages import (
    KINDS,
    answer_all,
    answers,
    at_question,
    choices,
    choose,
    ends_with,
    press,
    start,
    write_sounds,
)
from playwright.sync_api import expect

VIDEOS = Path(__file__).parents[2] / "stored" / "videos"
UPRIGHT, SIDEWAYS = {"width": 360, "height": 640}, {"width": 640, "height": 320}
ARABIC = "iPhone هاتف ذكي جديد"  # it begins with the Latin word, which is thus read first

every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


@pytest.fixture
def videos(tmp_path):
    (tmp_path / "videos").mkdir()
    for number in range(5):
        shutil.copy(VIDEOS / "good.webm", tmp_path / "videos" / f"{number}.webm")
    return tmp_path / "videos"


def texts(tmp_path, lines):
    (tmp_path / "items.txt").write_text("\n".join(lines), "utf-8")
    return tmp_path / "items.txt"


def asked_about(server):
    found = answers(server)
    return {found.items[index] for index in found.rows.flat}


def double_click(page, target):
    """As slowly as people do. The page may have changed under the pointer by the second."""
    box = target.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.evaluate(
        """() => addEventListener("click", ({ clientX, clientY, timeStamp }) => {
            const click = new MouseEvent("click", { bubbles: true });
            Object.defineProperty(click, "timeStamp", { value: timeStamp + 450 });
            const again = () => document.elementFromPoint(clientX, clientY).dispatchEvent(click);
            window.secondClick = new Promise((done) => setTimeout(() => done(again()), 450));
        }, { once: true, capture: true })"""
    )
    page.mouse.down()
    page.mouse.up()
    page.evaluate("secondClick")


def start_held_back(page, server):
    """As far as the first question, which takes no choice yet."""
    page.goto(server.url)
    press(page, "Start")
    page.wait_for_function("() => document.onkeydown !== null")


def assert_all_in_view(page):
    for part in page.locator("#question :is(button, .stimulus, .play, #prompt):visible").all():
        expect(part).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("kind", [KINDS["pair"], KINDS["pick"]], ids=["pair", "pick"])
def test_a_deleted_file_holds_nobody_up_and_the_owner_is_told(page, serve, pictures, kind):
    server = serve("--items", pictures, "--quota", 2, *kind)
    lost = server.owners_item(server.next("p")["question"]["options"][0])
    (pictures / lost["name"]).unlink()
    start(page, server, "?participant=p")
    answer_all(page, 2)
    ends_with(page, "Thank you")
    assert lost["name"] not in asked_about(server)
    assert server.owner("figures?drawn=0").json()["unshown"] == [
        {"index": lost["index"], "item": lost["name"], "participants": 1}
    ]


def test_a_video_without_its_picture_cannot_be_chosen_and_the_preview_names_it(page, serve, videos):
    for number in 3, 4:
        (videos / f"{number}.webm").unlink()
    shutil.copy(VIDEOS / "old-codec.mp4", videos)
    server = serve("--items", videos, "--show-names")
    people = (f"p{number}" for number in range(99))
    who = next(each for each in people if "old-codec" in str(server.next(each)["question"]))
    start(page, server, f"?participant={who}")
    widths = page.evaluate("[...document.querySelectorAll('video')].map((v) => v.videoWidth)")
    assert widths == [64] * 3

    page.goto(f"{server.url}/dashboard?token={server.token}")
    expect(page.locator("#trouble")).to_contain_text("old-codec.mp4 could not be shown to 1 part")
    page.get_by_role("link", name="Preview").click()
    expect(page.locator("#verdict")).to_have_text("This browser cannot show old-codec.mp4.")
    expect(page.locator("figure")).to_have_count(4)
    press(page.locator("figure.broken"), "Retire")
    expect(page.locator("figure.broken button").last).to_have_text("Bring back")
    turns, _ = server.take_part("later", 3)
    assert len(turns) == 3
    assert "old-codec" not in str(turns)
    (videos / "1.webm").unlink()  # which the browser has in its cache
    page.reload()
    expect(page.locator("#verdict")).to_contain_text("cannot show 1.webm")


def test_a_video_file_that_is_only_sound_is_played_as_one(page, serve):
    server = serve("--items", VIDEOS)
    page.goto(f"{server.url}/preview?token={server.token}")
    expect(page.locator("#verdict")).to_have_text("This browser cannot show old-codec.mp4.")
    expect(page.locator("figure:has(audio) bdi")).to_have_text(
        ["sound-only.mp4", "sound-only.webm"]
    )


def test_a_browser_that_can_show_too_little_says_so(page, serve, pictures):
    server = serve("--items", pictures, "--completion-code", "C0DE")
    page.route("**/media/*", lambda route: route.fulfill(body="no picture"))
    page.goto(server.url)
    press(page, "Start")
    ends_with(page, "This browser cannot show the study")
    assert "C0DE" not in page.content()


@pytest.mark.parametrize("kind", [KINDS["triplet"], KINDS["pick"]], ids=["triplet", "pick"])
def test_a_double_click_is_one_action(page, serve, kind):
    server = serve("--demo", "--consent", "May we?", "--instructions", "Read this.", *kind)
    page.goto(server.url)
    double_click(page, page.get_by_role("button", name="I agree"))
    expect(page.locator("#text")).to_have_text("Read this.")
    double_click(page, page.get_by_role("button", name="Start"))
    at_question(page, 1)
    double_click(page, choices(page).first)
    if "--picks" in kind:
        expect(choices(page).first).to_have_attribute("aria-pressed", "true")
        choices(page).nth(1).click()
        double_click(page, page.locator("#confirm"))
    at_question(page, 2)
    assert len(answers(server).rows) == 1


def test_a_second_tab_gets_a_notice_and_stores_nothing_more(page, serve):
    server, other = serve("--demo", "--quota", 2), page.context.new_page()
    for tab in page, other:
        start(tab, server, "?participant=p")
    for number, key in (1, "ArrowRight"), (2, "ArrowLeft"):  # another answer, and then the same
        at_question(page, number)
        at_question(other, number)
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#count:visible", has_text=f"{number} of")).to_have_count(0)
        other.keyboard.press(key)
        ends_with(other, "This study is open twice")
        press(other, "Continue here")
    ends_with(other, "Thank you")
    assert answers(server).chose_left.tolist() == [1, 1]


def test_those_under_way_finish_within_the_budget_and_a_newcomer_is_turned_away(page, serve):
    design = "--budget", 4, "--quota", 2, "--practice", 1, "--completion-code", "C0DE"
    server, newcomer = serve("--demo", *design), page.context.new_page()
    start(page, server, "?participant=a")
    server.take_part("b", 1)
    newcomer.goto(f"{server.url}/?participant=c")
    ends_with(newcomer, "This study is closed")
    assert "C0DE" not in newcomer.content()
    newcomer.close()
    assert server.take_part("b")[1]["completion_code"] == "C0DE"
    choose(page)
    press(page, "Continue")
    answer_all(page, 2)
    expect(page.locator("#code")).to_have_text("C0DE")
    assert Counter(answers(server).participants) == {"a": 3, "b": 3}


def test_a_slow_file_comes_once_and_behind_a_notice(page, serve, pictures):
    for number in 3, 4, 5:
        (pictures / f"{number}.png").unlink()
    server, held = serve("--items", pictures, "--quota", 2), []
    page.route("**/media/*", lambda route: held.append(route))
    page.goto(server.url)
    press(page, "Start")
    expect(page.locator("#notice")).to_have_text("Loading…")
    while len(held) < 3:
        page.wait_for_timeout(50)
    for route in held:
        route.continue_()
    answer_all(page, 2)
    expect(page.locator("#notice")).to_be_empty()
    assert len(held) == 3
    url = held[0].request.url
    assert "immutable" in server.client.get(url).headers["Cache-Control"]
    assert "no-cache" in server.client.get(f"{url}0").headers["Cache-Control"]


def test_each_text_has_its_own_direction(page, serve, tmp_path):
    items = texts(tmp_path, [f"{ARABIC} {number}" for number in range(3)])
    server = serve("--items", items, "--prompt", "Which is like سلام the most?")
    start(page, server)

    def starts_on_the_left(selector):
        return page.locator(f"{selector} .line").evaluate(
            """(line) => {
                const leftOf = (at) => {
                    const range = new Range();
                    range.setStart(line.firstChild, at);
                    range.setEnd(line.firstChild, at + 1);
                    return range.getBoundingClientRect().left;
                };
                return leftOf(0) < leftOf(line.textContent.length - 3);
            }"""
        )

    assert [starts_on_the_left(part) for part in ("#head", "#left", "#prompt")] == [0, 0, 1]


@every_kind
def test_all_of_a_question_is_in_view_on_a_phone(page, serve, videos, kind):
    server = serve("--items", videos, *kind)
    page.set_viewport_size(SIDEWAYS)
    start(page, server)
    assert page.locator(".play").count() >= 2
    for cell in page.locator("#options > div").all():
        player, button = (cell.locator(part).bounding_box() for part in (".stimulus", ".choose"))
        assert button["y"] - (player["y"] + player["height"]) >= 16
    assert_all_in_view(page)
    page.set_viewport_size(UPRIGHT)
    assert_all_in_view(page)


def test_long_texts_are_readable_on_a_phone(page, serve, tmp_path):
    sentence = "Notwithstanding the circumstances, the committee recommended that it be left. " * 2
    server = serve("--items", texts(tmp_path, [f"{sentence}{number}" for number in range(3)]))
    for screen in UPRIGHT, SIDEWAYS:
        page.set_viewport_size(screen)
        start(page, server, f"?participant={screen['width']}")
        assert_all_in_view(page)
        for frame in page.locator(".stimulus").all():
            assert frame.evaluate("(frame) => frame.scrollHeight <= frame.clientHeight")
            assert frame.bounding_box()["width"] > 250


@pytest.mark.parametrize("kind", [KINDS["triplet"], KINDS["odd_one_out"]], ids=["arrow", "digit"])
def test_sounds_must_be_played_and_keys_work_afterwards(page, serve, tmp_path, kind):
    sounds, key = write_sounds(tmp_path / "sounds", 3, 0.2), "2" if kind else "ArrowRight"
    server = serve("--items", sounds, "--min-play-seconds", 5, "--quota", 1, *kind)
    start_held_back(page, server)
    expect(page.locator(".play")).to_have_count(3)
    durations = page.evaluate("[...document.querySelectorAll('audio')].map((a) => a.duration)")
    assert durations == [0.2] * 3
    expect(page.get_by_label("Choose option 2")).to_be_visible()
    for player in page.locator(".stimulus").all():
        page.keyboard.press(key)
        expect(page.locator("#notice")).to_have_text("Please play each one first.")
        player.click()
        player.locator("audio").evaluate(
            "(audio) => audio.ended || new Promise((done) => { audio.onended = () => done(); })"
        )
    at_question(page, 1)
    page.keyboard.press(key)
    ends_with(page, "Thank you")
    if kind:
        assert answers(server).positions.tolist() == [[1]]
    else:
        assert answers(server).chose_left.tolist() == [0]


def test_a_click_before_the_viewing_time_gets_a_sign_to_wait(page, serve):
    server = serve("--demo", "--min-view-seconds", 3, "--quota", 1)
    start_held_back(page, server)
    choices(page).last.click(force=True)
    expect(page.locator("#notice")).to_contain_text("Please wait")
    answer_all(page, 1)
    ends_with(page, "Thank you")
    expect(page.locator("#notice")).to_be_empty()
    assert answers(server).chose_left.tolist() == [1]
    assert answers(server).seconds[0] >= 3


def test_an_old_phone_that_preloads_nothing(page, serve, tmp_path):
    server = serve("--items", write_sounds(tmp_path / "sounds", 3), "--quota", 2)
    page.add_init_script(
        """delete AbortSignal.timeout;
        const create = document.createElement.bind(document);
        document.createElement = (tag) => {
            const node = create(tag);
            if (tag !== "audio") return node;
            const held = {};
            node.setAttribute = (name, value) => { held[name] = value; };
            Object.defineProperty(node, "src", { set: (value) => { held.src = value; } });
            node.play = () => {
                Element.prototype.setAttribute.call(node, "src", held.src);
                return HTMLMediaElement.prototype.play.call(node);
            };
            return node;
        };"""
    )
    start(page, server)
    assert page.evaluate("document.querySelector('audio').readyState") == 0
    page.locator("#head .stimulus").click()
    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")
    answer_all(page, 2)
    ends_with(page, "Thank you")


def test_a_half_played_sound_can_be_restarted(page, serve, tmp_path):
    start(page, serve("--items", write_sounds(tmp_path / "sounds", 3, seconds=60)))
    sound = page.locator("#left audio")
    for _ in "play", "pause":
        page.locator("#left .stimulus").click()
    sound.evaluate("(sound) => { sound.currentTime = 30; }")
    press(page, "Play option 1 from the start")
    assert sound.evaluate("(sound) => !sound.paused && sound.currentTime < 20")
