"""What a participant's browser gets to know of the items."""

from pages import open_dashboard, press, start
from playwright.sync_api import expect
from tagged_files import SECRET, write_pdf, write_picture, write_recording


def test_no_reply_has_a_files_name_or_metadata_and_all_of_them_show(page, serve, tmp_path):
    (folder := tmp_path / "items").mkdir()
    for suffix in "jpg", "png", "webp", "gif", "avif":
        write_picture(folder / f"fake.{suffix}")
    write_recording(folder / "fake.mp3", "mp3")
    write_recording(folder / "fake.mp4", "aac", "h264", 90)
    write_pdf(folder / "fake.pdf", "red")
    (folder / "fake.md").write_text(f"---\nauthor: {SECRET}\n---\nTrees. <!-- {SECRET} -->")
    everything = "--question", "list", "--options", 9, "--documents"
    server, received = serve("--items", folder, *everything), []

    def keep(route):
        response = route.fetch()
        received.append(f"{response.url} {response.headers}".encode() + response.body())
        route.fulfill(response=response)

    page.route("**/{api,media}/*", keep)
    start(page, server)
    assert sum(b"/media/" in reply[:40] for reply in received) == 8
    for giveaway in "fake", SECRET, SECRET.encode("utf-16-be").decode():
        assert giveaway.encode() not in b"".join([*received, page.content().encode()])
    sizes = page.evaluate(
        """[...document.querySelectorAll(".image img, video")]
            .map((each) => `${each.naturalWidth ?? each.videoWidth}`)"""
    )
    assert sizes.count("32") >= 3  # all are turned but the GIF, and in some browsers the WebP
    assert "128" in sizes  # and so is the video
    assert not server.owner("figures?drawn=0").json()["unshown"]


def test_an_items_number_tells_nothing_and_stays_when_others_are_added(serve, pictures, tmp_path):
    def numbers(server):
        return [item["url"] for item in server.owner("items").json()["items"]]

    server = serve("--items", pictures, "--question", "list", "--options", 6)
    first = numbers(server)
    shown = {option["url"]: option["index"] for option in server.next("p")["question"]["options"]}
    assert [shown[url] for url in first] != list(range(6))
    assert numbers(serve("--items", pictures, study=tmp_path / "other.frft")) != first
    server.kill()
    write_picture(pictures / "00.png")
    server.start("--update-items")
    assert numbers(server)[:6] == first


def test_a_lists_names_are_hidden_behind_their_texts(serve, tmp_path):
    (tmp_path / "i.csv").write_text("name,text\nfake_1,Ash\nfake_2,Elm\nreal_1,Fir")
    turn = serve("--items", tmp_path / "i.csv").next("p")
    assert {option["text"] for option in turn["question"]["options"]} < {"Ash", "Elm", "Fir"}
    assert "fake" not in str(turn)


def test_a_design_may_show_names(page, serve, pictures):
    server = serve("--items", pictures, "--show-names")
    start(page, server, "?participant=p")
    question = server.next("p")["question"]
    shown = question["head"], *question["options"]
    expect(page.locator(".name")).to_have_text([f"{item['index']}.png" for item in shown])


def test_a_stale_dashboard_cannot_write_an_erased_id_back(page, serve):
    server, said = serve("--demo", "--quota", 1), []
    server.take_part("leaver")
    open_dashboard(page, server)
    page.evaluate("() => { clearTimeout(timer); refreshes++; }")
    server.owner("erase", participant="leaver")
    page.on("dialog", lambda dialog: (said.append(dialog.message), dialog.accept()))
    with page.expect_event("dialog"):
        press(page, "Exclude")
    assert "have not been erased" in said[0]
    expect(page.locator("#participants tbody tr")).to_have_count(0)
    assert b"leaver" not in server.on_disk()
