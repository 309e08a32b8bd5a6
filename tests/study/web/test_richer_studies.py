"""Live studies with other kinds of question, and with a folder that changes."""

import json

import pytest
from helpers import frft
from pages import answers, at_question, choices, press, start
from PIL import Image
from playwright.sync_api import expect

import frft_engine as fe

PICK = "--question", "pick", "--options", 5, "--picks", 2


def stored(server):
    return fe.Session.open(server.path, readonly=True)


def names(question):
    return [item["name"] for item in (question["head"], *question["options"]) if item]


def test_the_api_takes_positions_and_refuses_others(serve):
    server = serve("--demo", *PICK)
    study, question = server.client.get("/api/study").json(), server.next("p")["question"]
    assert (study["options"], study["picks"], question["left"]) == (5, 2, None)
    for wrong in "left", 1, [1], [1, 1], [0, 5], [-1, 0], [0, 1, 2], [0, 1, 1], [True, 2], None:
        assert server.answer("p", question["id"], wrong).status_code == 422
    assert server.answer("p", question["id"], [4, 0]).is_success
    assert server.answer("p", question["id"], [4, 0]).is_success
    assert server.answer("p", question["id"], [0, 4]).status_code == 409
    head, first, *middle, last = names(question)
    assert list(stored(server).answers()) == [(head, last, first, *middle)]


@pytest.mark.parametrize("kind", [("--question", "odd_one_out"), PICK], ids=["odd", "pick"])
@pytest.mark.slow
def test_checks_follow_the_kind(serve, kind):
    def careful(question):
        shown = names(question)
        if question["head"]:
            return sorted(range(5), key=lambda at: shown[at + 1] != shown[0])[:2]
        return min(range(3), key=lambda at: shown.count(shown[at]))

    def careless(question):
        right = careful(question)
        return right[::-1] if question["head"] else (right + 1) % 3

    server = serve("--demo", *kind, "--quota", 8, "--checks", 4, "--validation", 2)
    server.take_part("careful", choose=careful)
    server.take_part("careless", choose=careless)
    people = json.loads(frft("status", server.path, "--json").stdout)["participants"]
    assert [(p["answers"], p["checks"], p["failed_checks"]) for p in people] == [
        (4, 4, 0),
        (4, 4, 4),
    ]


@pytest.mark.slow
def test_a_changed_folder_keeps_every_answer_role_and_completion(serve, pictures):
    design = "--quota", 12, "--validation", 6, "--checks", 2, "--completion-code", "DONE"
    server = serve("--items", pictures, *design, "--show-names")
    server.take_part("finished")
    server.take_part("halfway", 5)
    before = stored(server).answers().table()
    server.kill()
    (pictures / "0.png").unlink()
    Image.new("RGB", (60, 40), "white").save(pictures / "new.png")
    assert "--update-items" in frft("serve", server.path).stderr

    server.start("--update-items")
    assert server.next("finished")["completion_code"] == "DONE"
    turns = [*server.take_part("halfway")[0], *server.take_part("later")[0]]
    shown = [names(turn["question"]) for turn in turns]
    assert len(shown) == 7 + 12
    assert not any("0.png" in each for each in shown)
    after = stored(server).answers().table()
    assert after[: len(before)] == before
    assert sum("new.png" in each for each in shown) >= 3

    def shared(participant):
        rows = (r for r in after if (r["participant"], r["role"]) == (participant, "validation"))
        return {(row["head"], frozenset((row["left"], row["right"]))) for row in rows}

    assert shared("later") == {q for q in shared("finished") if "0.png" not in (q[0], *q[1])}
    assert server.client.get("/media/6").content == (pictures / "new.png").read_bytes()
    assert server.owner("figures").json()["retired"] == ["0.png"]
    server.kill()
    server.start()
    assert stored(server).retired == ("0.png",)


def test_the_page_of_odd_one_out(page, serve):
    server = serve("--demo", "--question", "odd_one_out", "--quota", 2)
    start(page, server)
    expect(page.locator("#head")).to_be_hidden()
    page.locator("#option-2 button").click()
    expect(page.locator("#count")).to_have_text("2 of 2")
    at_question(page, 2)
    page.keyboard.press("2")
    expect(page.locator("#title")).to_have_text("Thank you")
    assert stored(server).answers().positions.tolist() == [[2], [1]]


@pytest.mark.parametrize("screen", [(1280, 720), (375, 667)])
def test_twelve_options_fit_the_screen_and_picks_can_be_taken_back(page, serve, screen):
    page.set_viewport_size(dict(zip(("width", "height"), screen, strict=True)))
    server = serve("--demo", "--question", "pick", "--options", 12, "--picks", 3, "--quota", 1)
    start(page, server)
    for part in "#head", "#option-0", "#option-11", "#confirm":
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    for position in 3, 7:
        page.locator(f"#option-{position} button").click()
    expect(page.locator("#confirm")).to_be_disabled()
    page.locator("#option-3 button").click()
    expect(page.locator("#option-7")).to_have_attribute("data-rank", "1st")
    for key in "c", "1", "2":  # the third is one too many
        page.keyboard.press(key)
    expect(page.locator("#notice")).to_contain_text("You have chosen 3 already")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Thank you")
    assert stored(server).answers().positions.tolist() == [[7, 11, 0]]


def test_the_page_shows_texts_and_the_study_stores_names(serve, page, tmp_path):
    texts = {"e1": "Trees cool a street.", "e2": "A <b>hedge</b>.", "e3": "Roots hold a bank."}
    (items := tmp_path / "i.csv").write_text(
        "\n".join(map(",".join, [("name", "text"), *texts.items()]))
    )
    serve("--items", items).kill()
    server = serve()
    start(page, server)
    at_question(page, 1)
    assert sorted(page.locator(".stimulus:visible").all_inner_texts()) == sorted(texts.values())
    assert stored(server).items == tuple(texts)


def numbers(tmp_path, count=12):
    (tmp_path / "items.txt").write_text("\n".join(f"n{5 * k % count:02}" for k in range(count)))
    return tmp_path / "items.txt"


def test_the_api_takes_a_tie_only_if_the_design_does(serve, tmp_path):
    server = serve("--items", numbers(tmp_path), "--question", "pair")
    question = server.next("p")["question"]["id"]
    assert "takes no ties" in server.answer("p", question, "tie").text
    server.kill()
    server.start("--ties")
    assert server.client.get("/api/study").json()["ties"]
    assert server.answer("p", question, "tie").is_success
    assert [row["winner"] for row in answers(server).table()] == ["tie"]


@pytest.mark.slow
def test_a_sort_has_checks_once_its_ends_are_sure(serve, tmp_path):
    def careful(question):
        return names(question).index(min(names(question)))

    def wrong_about_the_ends(question):
        return careful(question) ^ ({*names(question)} == {"n00", "n07"})

    (tmp_path / "design.toml").write_text("min_gain = 0\nscreen_out_after = 2\nholdout = 0.1")
    design = "--design", tmp_path / "design.toml", "--quota", 50, "--checks", 3
    server = serve("--items", numbers(tmp_path, 8), "--question", "pair", *design)
    server.take_part("first", choose=careful)
    server.take_part("second", choose=careful)
    server.take_part("contrary", choose=wrong_about_the_ends)
    status = json.loads(frft("status", server.path, "--json").stdout)
    people = {person["participant"]: person for person in status["participants"]}
    assert (people["second"]["checks"], people["second"]["failed_checks"]) == (3, 0)
    assert (people["contrary"]["failed_checks"], people["contrary"]["outcome"]) == (
        2,
        "screened_out",
    )
    assert people["second"]["lapse"] < 0.1
    assert status["holdout_accuracy"]["count"] >= 8


def test_a_tie_on_the_page(page, serve, tmp_path):
    server = serve("--items", numbers(tmp_path), "--ties")
    start(page, server)
    press(page, "They are equal")
    at_question(page, 2)
    page.keyboard.press("ArrowDown")
    at_question(page, 3)
    assert [row["winner"] for row in answers(server).table()] == ["tie", "tie"]


@pytest.mark.parametrize(
    ("kind", "clicks", "labels"),
    [("list", [2, 0, 1], ["2nd", "3rd", "1st"]), ("best_worst", [2, 1], [None, "worst", "best"])],
)
def test_an_order_on_the_page(page, serve, tmp_path, kind, clicks, labels):
    server = serve("--items", numbers(tmp_path), "--question", kind, "--options", 3)
    start(page, server)
    expect(page.locator("#tie")).to_be_hidden()
    shown = choices(page).all_inner_texts()
    for position in clicks:
        choices(page).nth(position).click()
    assert [page.locator(f"#option-{at}").get_attribute("data-rank") for at in range(3)] == labels
    press(page, "Confirm")
    at_question(page, 2)
    assert list(answers(server)) == [(shown[2], shown[0], shown[1])]
