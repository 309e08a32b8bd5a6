"""The report's page, in a real browser. Loading it is slow, so each test does several things."""

import io
import re
from itertools import combinations
from xml.etree import ElementTree

import made_up
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from frft_engine.report import tables
from frft_engine.report.page import render
from frft_engine.report.thumbnails import thumbnails

NAMES = made_up.names(20)
FIGURES = made_up.figures(NAMES, dim=3)


def load(page, folder, figures, pictures=None):
    """Gives a list that gathers what the page requests or logs."""
    path, seen = folder / "report.html", []
    path.write_text(render("a.csv", figures, pictures or {}), "utf-8")
    page.on("request", lambda request: request.url == path.as_uri() or seen.append(request.url))
    page.on("console", lambda message: seen.append(message.text))
    page.goto(path.as_uri())
    return seen


def drawn(page, expression):
    """Evaluates with the plot as `map`, once what is due has been drawn."""
    return page.evaluate(f"""() => new Promise(requestAnimationFrame).then(() => {{
        const map = document.querySelector(".map");
        return {expression};
    }})""")


def view(page):
    return np.array(drawn(page, "[map.layout.xaxis.range, map.layout.yaxis.range]"))


def boxes(page, selector):
    return drawn(
        page, f"[...map.querySelectorAll('{selector}')].map((e) => e.getBoundingClientRect())"
    )


def overlap(a, b, slack=2):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > slack and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > slack


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_bytes()


@pytest.fixture(scope="module")
def opened(browser, tmp_path_factory):
    """One page for the tests that leave it as they found it. It must stay offline and silent."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        seen = load(page, tmp_path_factory.mktemp("page"), FIGURES)
        yield page
    assert not errors
    assert [each for each in seen if not each.startswith(("data:", "blob:"))] == []


def test_names_stay_text_on_the_page_and_in_its_svg(opened):
    assert sorted(opened.locator(".map .textpoint").all_text_contents()) == sorted(NAMES)
    assert opened.locator("#neighbours td:first-child").all_text_contents() == NAMES
    assert set(NAMES) < set(ElementTree.fromstring(saved(opened, "Save map as SVG")).itertext())
    assert opened.locator(".modebar-btn").count() == 0


def test_the_words_of_the_analysis(opened):
    expect(opened.locator(".verdict strong")).to_have_text(
        ["Two or three dimensions.", "Halves agree.", "All clear: no participant looks doubtful."]
    )
    expect(opened.locator(".verdict")).to_contain_text("Even <b>p1</b> does.")
    expect(opened.locator("#participants td:nth-child(2)")).to_have_text(["all clear"] * 39)
    expect(opened.locator("#by-dim .annotation")).to_have_text(["chance 50%", "2 to 3"])
    expect(opened.locator("#by-answers .annotation")).to_have_text(["chance 50%"])
    opened.get_by_role("button", name="Copy").click()
    expect(opened.locator("#copied")).to_have_text("Copied.")
    assert opened.evaluate("navigator.clipboard.readText()") == FIGURES["methods"]


def test_axes_have_their_shares_and_one_scale(opened):
    variances = np.var([item["position"] for item in FIGURES["items"]], axis=0)
    shares = variances / variances.sum()
    for up in 2, 1:
        opened.get_by_role("combobox", name="up").select_option(str(up))
        title = f"axis {up + 1} ({shares[up]:.0%} of the spread)"
        expect(opened.locator(".map .ytitle")).to_have_text(title)
        expect(opened.locator(".map .annotation")).to_contain_text(f"{shares[0] + shares[up]:.0%}")
        [area] = boxes(opened, ".nsewdrag")
        across, high = np.ptp(view(opened), axis=1)
        assert across / high == pytest.approx(area["width"] / area["height"], rel=0.005)


def test_participants_have_labels_can_be_sorted_and_fit_a_phone(opened):
    assert "person07" not in opened.content()
    assert "person07" in render("a.csv", FIGURES, {}, shows_ids=True)
    expect(opened.locator("#participants-section")).to_contain_text("--exclude ID")
    counts = opened.locator("#participants td[data-title=Answers]")
    for wanted in range(90, 129), range(128, 89, -1):
        opened.locator("#participants").get_by_role("button", name="Answers").click()
        expect(counts).to_have_text(list(map(str, wanted)))
    size = opened.viewport_size
    opened.set_viewport_size({"width": 360, "height": 700})
    overflow = opened.locator("#participants .scroll").evaluate(
        "(e) => e.scrollWidth - e.clientWidth"
    )
    opened.set_viewport_size(size)
    assert overflow == 0


def test_a_saved_png_keeps_the_width_of_its_lines(opened):
    pixels = np.asarray(Image.open(io.BytesIO(saved(opened, "Save accuracy-by-dim as PNG"))))
    is_line = np.abs(pixels[..., :3] - np.array([0x21, 0x59, 0xB8])).sum(axis=2) < 30
    heights = is_line.sum(axis=0)
    assert np.median(heights[heights > 0]) >= 5  # two pixels, at three times the scale


def test_the_tables_are_those_of_the_command(opened):
    assert saved(opened, "coordinates.csv").decode() == tables.coordinates_csv(FIGURES["items"])
    assert saved(opened, "distances.csv").decode() == tables.distances_csv(FIGURES["items"])


def test_the_tables_start_with_a_byte_order_mark_if_asked(page, tmp_path):
    (tmp_path / "report.html").write_text(render("a.csv", FIGURES, {}, bom=True), "utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    assert saved(page, "distances.csv").startswith(b"\xef\xbb\xbfitem,")


def test_the_map_by_keyboard(opened):
    whole, chosen = view(opened), opened.locator(".details strong")
    opened.locator(".map").press("+")
    assert np.ptp(view(opened)[0]) == pytest.approx(np.ptp(whole[0]) / 1.6)
    for _ in range(14):
        opened.keyboard.press("ArrowRight")
    assert view(opened)[0, 0] > whole[0, 1]  # no item is left in view

    opened.keyboard.press("/")
    opened.keyboard.type("zur")
    expect(chosen).to_have_text("Zürich")
    [ring], [area] = boxes(opened, ".layer-above .shapelayer path"), boxes(opened, ".nsewdrag")
    place = FIGURES["items"][NAMES.index("Zürich")]["position"]
    assert view(opened).mean(axis=1) == pytest.approx(place[:2])
    assert ring["left"] + ring["right"] == pytest.approx(area["left"] + area["right"], abs=2)
    expect(opened.locator(".details button")).to_have_text(FIGURES["items"][9]["neighbours"])

    opened.locator(".map").press("Escape")
    from_the_left = sorted(FIGURES["items"], key=lambda item: item["position"][0])
    for key, rank in ("n", 0), ("n", 1), ("p", 0), ("p", -1):
        opened.keyboard.press(key)
        expect(chosen).to_have_text(from_the_left[rank]["item"])
    opened.keyboard.press("Escape")
    opened.keyboard.press("0")
    assert view(opened) == pytest.approx(whole)


def test_the_map_by_mouse(opened):
    opened.locator(".map").scroll_into_view_if_needed()
    whole, label = view(opened), opened.locator(".map .textpoint", has_text="item12").bounding_box()
    x, y = label["x"] + 10, label["y"] + 5
    opened.mouse.click(x, y)
    expect(opened.locator(".details strong")).to_have_text("item12")
    view(opened)  # a drag that began before the click was drawn would be undone by that
    opened.mouse.down()
    opened.mouse.move(x + 100, y, steps=2)
    opened.mouse.up()
    expect(opened.locator(".details strong")).to_have_text("item12")
    opened.locator(".map").press("Escape")  # which draws anew, and must keep the place
    [area] = boxes(opened, ".nsewdrag")
    shift = 100 * np.ptp(whole[0]) / area["width"]
    assert view(opened)[0] == pytest.approx(whole[0] - shift, abs=0.02)
    opened.keyboard.down("Control")
    opened.mouse.wheel(0, -60)
    opened.keyboard.up("Control")
    view(opened)  # the wheel takes a frame to arrive
    assert np.ptp(view(opened)[0]) == pytest.approx(np.ptp(whole[0]) / 2**0.5, rel=0.01)
    opened.get_by_label("Reset the view").click()


def test_print_has_every_row_and_plots_that_fit(opened):
    assert re.findall(rb"/Type /Page\b", opened.pdf())
    size = opened.viewport_size
    opened.evaluate("dispatchEvent(new Event('beforeprint'))")
    opened.emulate_media(media="print")
    # Narrower than the plots, but unknown to their scripts, as paper is.
    fits = opened.evaluate("""() => {
        document.body.style.width = "600px";
        const all = (selector) => [...document.querySelectorAll(selector)];
        const right = (e) => e.getBoundingClientRect().right;
        const found = {
            plots: Math.max(...all(".nsewdrag, .annotation").map(right)),
            hidden: all(".scroll").map((e) => e.scrollHeight - e.clientHeight),
        };
        document.body.style.width = "";
        return found;
    }""")
    opened.emulate_media(media="screen")
    opened.evaluate("dispatchEvent(new Event('afterprint'))")
    assert 550 < fits["plots"] <= 600 < size["width"]
    assert fits["hidden"] == [0, 0, 0]


def test_300_pictures_can_be_told_apart(page, tmp_path):
    names = [f"item{k}" for k in range(301)]
    Image.new("RGB", (90, 90), (255, 0, 255)).save(tmp_path / "p.png")
    pictures = dict.fromkeys(names[:300], thumbnails({"p": tmp_path / "p.png"})["p"])
    load(page, tmp_path, made_up.figures(names, dim_range=None), pictures)
    expect(page.locator("main")).to_contain_text("No picture for 1 of 301 items: item300.")
    expect(page.locator("#by-dim .annotation")).to_have_text(["chance 50%"])
    images, labels = boxes(page, "image"), boxes(page, ".textpoint")
    assert 50 < len(images) <= len(labels)
    assert min(image["width"] for image in images) >= 39
    assert not any(overlap(a, b) for a, b in combinations(images + labels, 2))

    at_first = set(page.locator(".map .textpoint").all_text_contents())
    page.locator(".map").press("+")
    page.keyboard.press("+")
    images = boxes(page, "image")
    assert len(set(page.locator(".map .textpoint").all_text_contents()) - at_first) > 20
    assert saved(page, "Save map as SVG").count(b"data:image/png") == len(images)
    pixels = np.asarray(Image.open(io.BytesIO(saved(page, "Save map as PNG"))).convert("RGB"))
    pictured = (pixels[..., 1] < 20).sum() / 3**2
    assert pictured == pytest.approx(sum(each["width"] ** 2 for each in images), rel=0.1)


def test_a_phone_scrolls_with_one_finger_and_zooms_with_two(browser, tmp_path):
    """With a map of one dimension and too many items for a matrix, to save a page."""
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone) as context:
        page = context.new_page()
        figures = made_up.figures(made_up.names(2001), dim=1, dim_range=[2, None])
        assert load(page, tmp_path, figures) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        expect(page.locator("#tables")).to_contain_text("up to 2,000 items")
        expect(page.locator("#by-dim .annotation").last).to_have_text("at least 2")
        assert drawn(page, "map.querySelectorAll('*').length") < 1000
        screen, whole = context.new_cdp_session(page), view(page)

        def swipe(*steps):
            for kind, fingers in zip(["Start", "Move", "Move", "End"], [*steps, []], strict=True):
                points = [{"x": x, "y": y} for x, y in fingers]
                screen.send(
                    "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
                )

        y = boxes(page, ".nsewdrag")[0]["top"] + 100
        swipe(*([(200 - reach, y), (200 + reach, y)] for reach in (40, 80, 120)))
        zoomed = view(page)
        assert np.ptp(zoomed[0]) == pytest.approx(np.ptp(whole[0]) / 3, rel=0.05)
        page.touchscreen.tap(200, y - 10)
        expect(page.locator(".details strong")).to_be_visible()
        swipe([(200, y)], [(200, y - 100)], [(200, y - 200)])
        page.wait_for_function("() => scrollY > 100")
        assert view(page) == pytest.approx(zoomed)
