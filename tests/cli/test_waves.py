"""`frft questions`, `frft import` and `frft simulate --waves`."""

import csv
import json
import random
import shutil
import subprocess
import threading
from collections import Counter, defaultdict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from conftest import do_without
from helpers import EXACT, TRUTH, N, frft

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle
from frft_engine.strategies.maps import selection
from frft_engine.study.conductor import Conductor, Visit
from frft_engine.study.roll import Roll
from frft_engine.study.setup import Study

KINDS = {
    "triplet": (),
    "odd_one_out": (),
    "pick": ("--options", 4, "--picks", 2),
    "pair": (),
    "list": ("--options", 4),
    "best_worst": (),
}
PICKS = {"pick": 2, "list": 4, "best_worst": 2}


@pytest.fixture(autouse=True)
def items(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("items.txt").write_text("\n".join(f"item {k}" for k in range(N)))


def read(path):
    return list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))


def write(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def wave(*flags, out="wave.csv", people=3, quota=8):
    size = "--participants", people, "--quota", quota
    frft("questions", "s.frft", "--items", "items.txt", *size, *flags, "-o", out, check=True)
    return read(out) if out.endswith(".csv") else json.loads(Path(out).read_text("utf-8"))


def options(row):
    return [row[title] for title in row if title in ("left", "right") or title[:6] == "option"]


def indexes(row):
    return [int(name[5:]) for name in (*filter(None, [row.get("head")]), *options(row))]


def answers():
    return Study.read(Path("s.frft")).session.answers()


def imported(*arguments):
    return frft("import", "s.frft", *arguments, check=True).stdout


@pytest.mark.parametrize("layout", ["by row", "by column"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_goes_out_and_comes_back(kind, layout):
    rows, rng = wave("--question", kind, *KINDS[kind], "--practice", 1), random.Random(0)
    orders = [rng.sample(range(len(options(row))), len(options(row))) for row in rows]
    picks = [
        [order[0], order[-1]] if kind == "best_worst" else order[: PICKS.get(kind, 1)]
        for order in orders
    ]
    names = [[options(row)[at] for at in own] for row, own in zip(rows, picks, strict=True)]
    people = [f"R_{row['list_number']}" for row in rows]
    if layout == "by row":
        cells = (own[0] if len(own) == 1 else json.dumps(own) for own in names)
        body = [*zip((row["question_id"] for row in rows), people, cells, strict=True)]
        write("a.csv", [("question_id", "subject", "response"), *rng.sample(body, len(body))])
    else:  # as Qualtrics exports a choice, or a rank for each option
        columns = defaultdict(dict)
        for row, who, order, own in zip(rows, people, orders, names, strict=True):
            if len(own) == 1:
                columns[f"Q{row['question_id']}"][who] = own[0]
            for at in range(len(order) if own[1:] else 0):
                columns[f"Q{row['question_id']}_{at + 1}"][who] = order.index(at) + 1
        titles = ["ResponseId", "DistributionChannel", *columns]
        header = [titles, ["Response ID", *["Which?"] * (len(titles) - 1)]]
        header.append([json.dumps({"ImportId": title}) for title in titles])
        body = [
            [who, "anonymous", *(each.get(who, "") for each in columns.values())]
            for who in sorted({*people})
        ]
        write("a.csv", [*header, *body, ["R_0", "preview", *body[0][2:]]])
    assert imported("a.csv") == "Imported 27 answers from 3 participants.\n"
    assert imported("a.csv") == "Imported 0 answers; 27 were stored already.\n"
    found = answers()
    order = found.question_ids.argsort()
    assert found.kind.picks_of_outcome(found.outcome)[order].tolist() == picks
    assert found.participants[order].tolist() == people
    assert found.roles[order].tolist() == [row["role"] for row in rows]


def test_lists_are_balanced_and_have_what_the_design_says():
    Path("items.txt").write_text("\n".join(f"item {k}" for k in range(40)))
    rows = wave("--practice", 3, "--checks", 2, "--validation", 4, people=24, quota=60)
    assert [row["question_id"] for row in rows] == list(map(str, range(24 * 63)))
    lists, shared = [rows[start : start + 63] for start in range(0, len(rows), 63)], set()
    for own in lists:
        roles = [row["role"] for row in own]
        assert roles[:3] == ["practice"] * 3
        assert Counter(roles[3:]) == {"fit": 49, "holdout": 5, "validation": 4, "check": 2}
        asked = [(row["head"], *sorted(options(row))) for row in own]
        shared.add(
            frozenset(q for q, role in zip(asked, roles, strict=True) if role == "validation")
        )
        planned = [q for q, role in zip(asked, roles, strict=True) if role in ("fit", "holdout")]
        assert len({*planned}) == len(planned)
        assert max(Counter(item for question in planned for item in question).values()) <= 8
    assert len(shared) == 1
    assert all(row["head"] in options(row) for row in rows if row["role"] == "check")
    # 2,352 distances from a head, over 780 pairs. Random ones would leave out about 38.
    fitted = [row for row in rows if row["role"] == "fit"]
    pairs = Counter(frozenset((row["head"], each)) for row in fitted for each in options(row))
    assert len(pairs) == 780
    assert max(pairs.values()) <= 5


def test_the_first_wave_for_the_best_few_shows_every_item_alike():
    Path("items.txt").write_text("\n".join(f"item {k}" for k in range(100)))
    rows = wave("--top", 5, people=2, quota=75)
    showings = Counter(item for row in rows for item in options(row))
    assert len(showings) == 100
    assert max(showings.values()) <= 4


def test_a_tiny_sort_gives_each_person_different_pairs():
    Path("items.txt").write_text("\n".join("abcdefg"))
    rows = wave("--question", "pair", people=10, quota=12)
    assert len({(row["list_number"], *sorted(options(row))) for row in rows}) >= 118


def test_part_of_a_wave_is_paid_for_and_the_rest_released_and_still_taken():
    rows = wave("--budget", 30, "--checks", 1)
    body = [
        (row["question_id"], f"p{row['list_number']}", f"item {EXACT(*indexes(row))}")
        for row in rows
    ]
    write("a.csv", [("question_id", "participant", "answer"), *body[:12], (20, "p3", "")])
    assert "Still out: 12 questions" in imported("a.csv")
    assert (
        "pass the budget" in frft("questions", "s.frft", "--participants", 1, "-o", "2.csv").stderr
    )
    frft("export", "s.frft", check=True)
    paid = {row["participant"]: row["outcome"] for row in read("s-export/payments.csv")}
    assert paid == {"p1": "finished", "p2": "unfinished"}
    assert "Released 12 questions" in imported("--release")
    assert {row["wave"] for row in wave(out="2.csv", people=2)} == {"2"}
    write("a.csv", [("question_id", "participant", "answer"), *body])
    assert imported("a.csv").startswith("Imported 12 answers from 2 participants; 12 were stored")
    frft("questions", "s.frft", "--wave", 1, "-o", "again.csv", check=True)
    assert read("again.csv") == rows


def test_neither_the_server_nor_the_terminal_takes_a_wave_back():
    wave("--design", Path("d.toml").write_text("abandon_seconds = 1") and "d.toml", "--budget", 32)
    frft("ask", "s.frft", input="q\n", check=True)
    with fe.Session.open("s.frft") as session:
        engine = session._engine  # noqa: SLF001
        session.release(24)
        engine.now = lambda: 10**14
        conductor = Conductor(engine, Study.of(Path("s.frft"), engine).design)
        engine.transaction(conductor.release_abandoned)
        assert len(session.open_questions()) == 24
        assert engine.transaction(conductor.turn, Visit("live")).total == 8


def test_a_folder_has_a_file_for_each_person_and_the_wave_itself():
    Path("results").mkdir()
    rows = wave(out="results/wave.csv")
    for who in "ann", "bob":  # who both got the first list
        body = [[*row.values(), "f", "0.8"] for row in rows[:8]]
        write(
            f"results/{who}.csv", [["Study 1"], [*rows[0], "key_resp.keys", "key_resp.rt"], *body]
        )
    flags = "--winner", "key_resp.keys", "--seconds", "key_resp.rt", "--choices", "f,j"
    assert imported("results", *flags).startswith("Imported 16 answers from 2 participants")
    assert {(row["winner"] == row["left"], row["seconds"]) for row in answers().table()} == {
        (True, 0.8)
    }


def test_the_output_of_a_batch_of_calls_with_a_tie_and_a_stray_reply():
    Path("items.csv").write_text("name,text\n" + "\n".join(f"n{k},Text {k}" for k in range(9)))
    rows = wave("--items", "items.csv", "--question", "pair", out="w.json", people=1)
    assert rows[0]["left_text"] == f"Text {rows[0]['left'][1:]}"
    replies = ["A", "b.", "Equal", "Perhaps?", *"AAAA"]
    lines = (
        {
            "custom_id": f"q{row['question_id']}",
            "response": {"body": {"choices": [{"message": {"content": reply}}]}},
        }
        for row, reply in zip(rows, replies, strict=True)
    )
    Path("out.jsonl").write_text("\n".join(map(json.dumps, lines)))
    flags = "--winner", "response.body.choices.0.message.content", "--choices", "A,B"
    result = frft("import", "s.frft", "out.jsonl", *flags, check=True)
    assert "record 4: winner 'Perhaps?' is neither option" in result.stderr
    assert [row["winner"] for row in answers().table()][:3] == [
        rows[0]["left"],
        rows[1]["right"],
        "tie",
    ]
    assert "Still out: 1 question" in result.stdout


def test_a_surveys_own_questions_are_not_taken_for_ours():
    earlier = wave()
    rows = wave(out="2.csv", people=1)
    titles = ["ResponseId", "Q1", "Q9", *(f"Q{row['question_id']}" for row in rows)]
    write("a.csv", [titles, ["R_1", 1, earlier[9]["left"], *[2] * 8]])
    assert "--choices" in frft("import", "s.frft", "a.csv").stderr
    assert imported("a.csv", "--choices", "1,2").startswith("Imported 9 answers")


def test_what_cannot_be_asked_or_written_changes_nothing():
    wave()
    for flags, message in [
        (("s.frft", "--participants", 2, "-o", "wave.csv"), "exists already"),
        (("s.frft", "--participants", 2, "-o", "w.xlsx"), ".csv or .json"),
        (("s.frft", "--participants", 2, "-o", "none/w.csv"), "no folder"),
        (("s.frft", "--participants", 2001, "-o", "w.csv"), "at most 2,000"),
        (("s.frft", "--wave", 2, "-o", "w.csv"), "no wave 2"),
        (("s.frft", "-o", "w.csv"), "give --participants"),
        (
            ("t.frft", "--demo", "--strategy", "frft", "--participants", 2, "-o", "w.csv"),
            "one question at a time",
        ),
    ]:
        assert message in frft("questions", *flags).stderr
    assert len(Study.read(Path("s.frft")).session.open_questions()) == 24
    assert not Path("t.frft").exists()


@pytest.mark.slow
def test_a_later_wave_is_chosen_by_the_map_and_the_simulation_agrees(monkeypatch):
    person, margins = Oracle(TRUTH, noise=0.05, lapse=0.05), []
    for number in range(2):
        rows = wave("--dim", 2, out=f"{number}.csv", people=6, quota=60)
        body = (
            (row["question_id"], f"{number}{row['list_number']}", f"item {person(*indexes(row))}")
            for row in rows
        )
        write("a.csv", [("question_id", "participant", "answer"), *body])
        imported("a.csv")
        points = TRUTH[list(map(indexes, rows))]
        margins.append(
            np.median(abs(np.diff(np.linalg.norm(points[:, 1:] - points[:, :1], axis=2))))
        )
    assert margins[1] < 0.6 * margins[0]  # near-ties
    flags = "--seed", 7, "--noise", 0.05, "--lapse", 0.05, "--participants", 12, "--quota", 60
    promised = json.loads(
        frft("simulate", "mixture2", "-n", N, *flags, "--waves", 2, "--json").stdout
    )
    assert [mark["answers"] for mark in promised["curve"]] == [360, 720]
    assert promised["holdout_accuracy"]["value"] > 0.8
    real = mean_tau_ap(TRUTH, Study.read(Path("s.frft")).session.embedding())
    assert promised["tau_ap"] == pytest.approx(real, abs=0.03)

    about_one_item = np.array([(0, *pair) for pair in combinations(range(1, N), 2)])
    monkeypatch.setattr(selection, "choose", lambda *_: about_one_item)
    assert sum(0 in indexes(row) for row in wave(people=2, quota=60)) < 40


def test_the_simulation_finds_how_many_people_a_target_takes():
    flags = "scores", "-n", 12, "--noise", 0.5, "--waves", 1, "--quota", 10
    result = frft("simulate", *flags, "--target", 0.7, check=True)
    tried = {
        int(line.split()[0]): float(line.split()[2][:-1])
        for line in result.stderr.splitlines()
        if "runs" in line
    }
    people = min(count for count, quality in tried.items() if quality >= 0.7)
    assert f"to pay for: {people} participants with 10 answers each, in 1 wave" in result.stdout
    assert people > 1
    assert "--participants; or --target" in frft("simulate", *flags).stderr


def test_the_example_runs_a_list_in_jspsych(page, tmp_path):
    if not (npm := shutil.which("npm")):
        do_without("npm is not installed")
    site = shutil.copytree(
        Path(__file__).parents[2] / "examples" / "jspsych",
        tmp_path / "site",
        ignore=shutil.ignore_patterns("node_modules"),
    )
    subprocess.run(
        [npm, "install", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=site, check=True
    )
    Path("items.txt").write_text("<i>oak</i>\nash & elm\nfir\nyew\n=box")
    rows = [row for row in wave(out="site/wave.json", quota=4) if row["list_number"] == 2]
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/?list=2&participant=007")
        with page.expect_download() as download:
            page.get_by_role("button", name="Start").click()
            for row in rows:
                page.get_by_text(f"Which is more like {row['head']}?").wait_for()
                page.get_by_role("button", name=min(options(row)), exact=True).click()
        download.value.save_as(tmp_path / "a.csv")
        server.shutdown()
    assert imported("a.csv", "--choices", "0,1").startswith("Imported 4 answers from 1 participant")
    found = answers()
    assert [row["winner"] for row in found.table()] == [min(options(row)) for row in rows]
    assert ({*found.participants}, (found.seconds < 60).all()) == ({"007"}, True)


def answered(path, rows, seed, *more):
    """A file of one list, answered at random, with these further (title, value)."""
    rng, (titles, values) = random.Random(seed), zip(("note", ""), *more, strict=True)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    body = ((row["question_id"], rng.choice(options(row)), *values) for row in rows)
    write(path, [("question_id", "answer", *titles), *body])


def counts():
    found = answers()
    return Counter(found.participants[found.roles != "surplus"])


def test_someone_is_known_again_under_another_file_name_and_a_second_person_is_not():
    rows = wave(people=1, quota=20)
    answered("res/1/ann.csv", rows[:12], 0)
    imported("res")
    answered("bob.csv", rows, 1)
    imported("bob.csv")
    for path, seed in ("res/1/ann.csv", 0), ("res/1/bob (1).csv", 1), ("res/2/ann.csv", 2):
        answered(path, rows, seed)
    imported("res")
    assert counts() == {"ann": 20, "bob": 20, "2/ann": 20}


def test_an_id_may_lose_its_zeros_but_two_who_agree_are_two():
    rows = wave(people=1)
    for who in "007", "7", "8":
        answered("a.csv", rows, 0, ("participant", who))
        imported("a.csv")
    assert counts() == {"007": 8, "8": 8}


def test_an_erased_persons_list_stays_and_may_go_to_someone_else():
    rows = wave(people=1)
    swapped = [(row["question_id"], row["head"], row["right"], row["left"], "left") for row in rows]
    write("ann.csv", [("question_id", "head", "left", "right", "answer"), *swapped])
    answered("bob.csv", rows, 0)
    imported("ann.csv", "bob.csv")
    with fe.Session.open("s.frft") as session:
        session.erase("ann")
        session.erase("bob")
    answered("cy.csv", rows, 1)
    imported("ann.csv", "bob.csv", "cy.csv")
    assert counts() == {"cy": 8}
    frft("questions", "s.frft", "--wave", 1, "-o", "again.csv", check=True)
    assert read("again.csv") == rows


def test_a_list_that_repeats_a_question_is_counted_whole_and_psychopy_needs_only_its_keys():
    Path("items.txt").write_text("a\nb\nc\nd")
    rows = wave("--practice", 1, people=1, quota=20)
    titles = "question_id", "practice.keys", "practice.rt", "resp.keys", "resp.rt", "participant"
    body = [(row["question_id"], "", "", "f", 0.5, "p") for row in rows[1:]]
    write("a.csv", [titles, (0, "None", "", "", "", "p"), *body])
    assert imported("a.csv", "--choices", "f,j").startswith(
        "Imported 20 answers from 1 participant."
    )
    assert {*answers().seconds} == {0.5}
    assert Roll(Study.read(Path("s.frft")).engine).outcome("p") == "finished"


def test_places_are_not_misread_and_a_wrong_import_can_be_replaced():
    Path("items.txt").write_text("\n".join("123456789"))
    rows = wave("--question", "pick", people=1, quota=24)
    write("a.csv", [("question_id", "answer"), *((k, k % 8 + 1) for k in range(24))])
    for flags in (), ("--choices", "0,1,2,3,4,5,6,7"):
        assert "--choices 1,2,3,4,5,6,7,8" in frft("import", "s.frft", "a.csv", *flags).stderr
    imported("a.csv", "--choices", "8,7,6,5,4,3,2,1")
    assert "only with --replace" in imported("a.csv", "--choices", "1,2,3,4,5,6,7,8")
    for new in 24, 0:
        assert f"Imported {new} " in imported("a.csv", "--choices", "1,2,3,4,5,6,7,8", "--replace")
    picks = [row["pick_1"] for row in answers().table() if row["role"] != "surplus"]
    assert picks == [options(row)[k % 8] for k, row in enumerate(rows)]


def test_columns_of_ranks_go_by_their_order_whatever_their_numbers():
    [row] = wave("--question", "list", "--options", 4, people=1, quota=1)
    write("a.csv", [("ResponseId", "Q0_1", "Q0_4", "Q0_5", "Q0_6"), ("R_1", 2, 3, 4, 1)])
    imported("a.csv")
    assert list(answers()) == [tuple(options(row)[at] for at in (3, 0, 1, 2))]


def test_answers_that_came_without_ids_do_not_count_again_with_them():
    rows = wave("--question", "pair", people=1)
    body = [(row["question_id"], "p", *options(row), row["left"]) for row in rows]
    table = [("question_id", "participant", "left", "right", "winner"), *body]
    write("a.csv", (row[1:] for row in table))
    write("b.csv", table)
    imported("a.csv")
    assert imported("b.csv") == "Imported 0 answers; 8 were stored already.\n"


def test_files_of_one_name_are_told_apart_by_their_times():
    rows = wave(people=1)
    for seed in 1, 2, 3, 2, 1:
        answered("data.csv", rows, seed, ("seconds", seed))
        imported("data.csv")
    assert counts() == {"data": 8, "data (2)": 8, "data (3)": 8}


def test_a_check_comes_with_its_instruction():
    rows = wave("--checks", 2)
    for row in rows:
        twin = options(row).index(row["head"]) + 1 if row["role"] == "check" else None
        assert row["instruction"] == (
            f"This is an attention check: choose option {twin}." if twin else ""
        )
    assert sum(bool(row["instruction"]) for row in rows) == 6
