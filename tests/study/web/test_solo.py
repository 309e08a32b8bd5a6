"""`frft sort`: one person ranks their own items. And what a crowd gets of the same."""

import csv
import random

import httpx
from helpers import frft
from pages import MARKUP, answers, at_question, choices, choose, press, start
from playwright.sync_api import expect

import frft_engine as fe
from frft_engine.study import design


def by_text(question):
    return min(("left", "right"), key=lambda side: question[side]["text"])


def at_answer(page, count):
    expect(page.locator("#count")).to_contain_text(f"{count} answered")
    expect(choices(page).first).to_be_enabled()
    expect(choices(page).first).to_be_visible()


def test_from_the_first_pair_to_a_saved_ranking(page, solo, pictures, tmp_path):
    (pictures / "5.png").rename(pictures / f"5 {MARKUP}.png")
    server = solo(study=pictures)
    order = server.client.get("api/ranking").json()["order"]
    names = {row["shown"]["index"]: row["item"] for row in order}

    def later_name(question):
        return max(("left", "right"), key=lambda side: names[question[side]["index"]])

    page.goto(f"{server.url}/?participant=me")
    expect(page.locator("#count")).to_contain_text("0 answered, about 2")
    expect(page.locator("#undo")).to_be_disabled()
    at_answer(page, 0)
    first = server.next("me")["question"]
    press(page, "They are equal")
    at_answer(page, 1)
    page.keyboard.press("u")
    at_answer(page, 0)
    assert server.next("me")["question"]["options"] == first["options"]
    press(page, "Ranking so far")
    expect(page.locator("#ranks small").first).to_have_text("may be anywhere from 1 to 6")

    turns, _ = server.take_part("me", choose=later_name)
    press(page, "Go on ranking")
    expect(page.locator("#ranking-title")).to_have_text("Your ranking")
    press(page, "Undo the last answer")
    at_answer(page, len(turns) - 1)
    page.locator(f"#{later_name(server.next('me')['question'])} button").click()
    server.take_part("me", choose=later_name)
    page.reload()
    best_first = sorted(names.values(), reverse=True)
    expect(page.locator("#ranks bdi")).to_have_text(best_first)

    with page.expect_download() as table:
        page.get_by_text("Save as a table").click()
    rows = csv.DictReader(table.value.path().read_text("utf-8-sig").splitlines())
    assert [row["item"] for row in rows] == best_first
    with page.expect_download() as saved:
        press(page, "Save as a page")
    saved.value.save_as(tmp_path / "ranking.html")
    server.kill()
    page.goto((tmp_path / "ranking.html").as_uri())
    expect(page.locator("#ranks bdi")).to_have_text(best_first)
    expect(page.locator("#ranks img").first).to_have_js_property("naturalWidth", 480)
    assert server.token not in page.content()


def test_it_asks_what_a_sorter_would_past_any_quota_and_takes_new_items(
    solo, tmp_path, monkeypatch
):
    monkeypatch.setattr("frft_engine.study.web.limits.PER_PARTICIPANT", (1000, 1000))
    names = random.Random(0).sample([f"n{number:02}" for number in range(30)], 30)
    (items := tmp_path / "films.txt").write_text("\n".join(names))
    server, sorter = solo(study=items), fe.Sorter(names)
    turns, last = server.take_part("me", choose=by_text)
    for turn in turns:
        pair, question = sorter.ask(participant="me"), turn["question"]
        assert (question["left"]["text"], question["right"]["text"]) == (pair.left, pair.right)
        assert turn["total"] - turn["answered"] == (sorter.progress.questions_left or 0)
        sorter.tell(pair.id, min(pair.left, pair.right))
    assert (last["status"], sorter.ask(participant="me")) == ("done", None)
    assert len(turns) > design.USUAL_QUOTA

    server.kill()
    items.write_text("\n".join([*(name for name in names if name != "n00"), "n105"]))
    server.start()
    assert 0 < len(server.take_part("me", choose=by_text)[0]) < 40
    order = server.client.get("api/ranking").json()["order"]
    assert [row["item"] for row in order] == sorted(items.read_text().split())
    assert (order[0]["rank"], order[0]["low"], order[-1]["high"]) == (1, 1, 30)
    assert "n00  retired" in " ".join(
        frft("status", tmp_path / "films-ranking.frft").stdout.split("(1 to")
    )


def test_without_top_it_goes_on_to_the_rest(solo, tmp_path):
    (items := tmp_path / "films.txt").write_text("\n".join("cgaehbfd"))
    server = solo("--top", 1, study=items)
    server.take_part("me", choose=by_text)
    server.kill()
    server.start()
    assert server.next("me")["status"] == "question"


def test_where_ties_hide_the_end_it_says_how_good_the_ranking_is(page, solo, tmp_path, monkeypatch):
    def with_ties(question):
        left, right = (int(question[side]["text"]) for side in ("left", "right"))
        return "tie" if abs(left - right) == 1 else by_text(question)

    monkeypatch.setattr("frft_engine.study.web.limits.PER_PARTICIPANT", (1000, 1000))
    names = (f"{number:02}" for number in random.Random(0).sample(range(20), 20))
    (items := tmp_path / "films.txt").write_text("\n".join(names))
    server = solo(study=items)
    _, turn = server.take_part("me", 64, with_ties)
    page.goto(f"{server.url}/?participant=me")
    right = min(round(50 * (1 + turn["estimated_tau"])), 99)
    expect(page.locator("#count")).to_have_text(
        f"64 answered, about {right}% right; stop when you like"
    )


def test_it_goes_on_without_a_picture_that_cannot_be_shown(solo, pictures):
    server = solo(study=pictures)
    broken = [server.next("me")["question"]["left"]["index"]]
    while question := server.next("me", cannot_show=broken)["question"]:
        assert broken[0] not in [option["index"] for option in question["options"]]
        body = {"participant": "me", "question": question["id"], "cannot_show": broken}
        server.client.post("api/answer", json=body | {"choice": by_text(question)})
    assert server.next("me", cannot_show=broken)["answered"] >= 4


def test_nothing_of_it_is_served_without_its_secret(solo, pictures):
    server = solo(study=pictures)
    root, picture = server.url.removesuffix(server.token), server.next("me")["question"]["left"]
    assert server.client.get(picture["url"]).is_success
    for route in "", "api/ranking", "ranking.csv", picture["url"], "wrong/api/ranking":
        assert httpx.get(root + route, trust_env=False).status_code == 403


def test_a_crowd_gets_no_result_and_undo_only_by_design(page, serve, pictures):
    server = serve("--items", pictures, "--question", "pair", "--quota", 3)
    start(page, server, "?participant=p")
    expect(page.locator("#tools button:visible")).to_have_text(["Enlarge"])
    for route in "api/ranking", "ranking.csv":
        assert server.client.get(route).status_code == 404
    server.kill()
    server.start("--undo")
    start(page, server, "?participant=p")
    choose(page)
    at_question(page, 2)
    press(page, "Undo")
    at_question(page, 1)
    assert not len(answers(server).rows)
