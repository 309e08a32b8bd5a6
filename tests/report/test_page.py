"""The report's page, in a real browser."""

from xml.etree import ElementTree

from PIL import Image

from frft_engine.report.page import document

NAMES = ["<b>x</b>", '<a href="//a.invalid">a</a>', "a&amp;b", "$1$", "%{x}", "</script>", "&nbsp;"]


def test_a_document_plots_offline_and_names_stay_text(page, tmp_path):
    fields = dict.fromkeys(["title", "counts", "verdict", "notes", "chance"], "")
    (tmp_path / "r.html").write_text(document("t", "report.html", fields, [], NAMES), "utf-8")
    seen = []
    page.on("request", lambda request: seen.append(request.url))
    page.on("console", lambda message: seen.append(message.text))
    page.goto((tmp_path / "r.html").as_uri())
    page.evaluate("""() => {
      const names = JSON.parse(document.getElementById("data").textContent);
      const element = document.getElementById("map");
      plot(element, [{ y: names.map((_, k) => k), text: names.map(literal), mode: "text" }]);
      show("by-dim", ...saveButtons(element, "map"));
    }""")
    assert page.locator(".textpoint").all_text_contents() == NAMES
    for suffix in "svg", "png":
        with page.expect_download() as download:
            page.get_by_label(f"Save map as {suffix}").click()
        download.value.save_as(tmp_path / f"map.{suffix}")
    assert set(NAMES) < set(ElementTree.parse(tmp_path / "map.svg").getroot().itertext())
    assert Image.open(tmp_path / "map.png").width > 2000
    assert seen == [page.url]
