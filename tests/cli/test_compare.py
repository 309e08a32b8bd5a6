"""`frft compare`, with its page and its figure."""

import json
from xml.etree import ElementTree

import pytest
from helpers import N
from two_groups import MOVED, POINTS, SHIFTED, group
from typer.testing import CliRunner

import frft_engine as fe
from frft_engine.answers.write import csv_bytes
from frft_engine.cli import app

ITEMS = [f"<b>{k}</b>$x^${k}&amp;" for k in range(N)]
GROUPS = "_</script>%{x}", "$old$"


def run(*arguments):
    return CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False)


def write(path, *parts):
    rows = [
        (row["head"], row["winner"], row["loser"], row["participant"], name)
        for name, answers in parts
        for row in answers.table()
    ]
    path.write_bytes(csv_bytes(["head", "winner", "loser", "participant", "Age"], rows))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    one, other = group(POINTS, "abcdef", items=ITEMS), group(SHIFTED, "uvwxyz", seed=1, items=ITEMS)
    write(folder / "all.csv", *zip(GROUPS, (one, other), strict=True))
    outputs = [f"--out={folder / name}" for name in ("page.html", "data.json", "figure.svg")]
    outputs.append("--axes=2,1")
    result = run(folder / "all.csv", "--by", "age", "--dim", 2, *outputs)
    assert result.stdout.startswith("The maps differ between '$old$' and '_</script>%{x}' (p = 0.0")
    return folder


def test_the_json_has_the_result(folder):
    figures = json.loads((folder / "data.json").read_text())
    marked = {row["item"] for row in figures["items"] if row["moved"] and row["p_value"] <= 0.05}
    assert set(figures["moved"]) == marked == {ITEMS[k] for k in MOVED}
    assert figures["groups"][0] == {"name": "$old$", "participants": 6, "answers": 900}
    assert "(all 924 permutations)" in figures["methods"]


def test_the_figure_keeps_names_as_text(folder):
    texts = ElementTree.parse(folder / "figure.svg").iter("{http://www.w3.org/2000/svg}text")
    styles = {text.text: text.get("style") for text in texts}
    assert set(GROUPS) <= styles.keys()
    assert [text[:6] for text in styles if text.startswith("axis")] == ["axis 2", "axis 1"]
    assert [k for k in range(N) if "700" in styles.get(ITEMS[k], "")] == list(MOVED)


def test_the_page_tells_moved_items_from_the_rest(folder, page, audit):
    from playwright.sync_api import expect

    requests, moved = [], sorted(ITEMS[k] for k in MOVED)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "page.html").as_uri())
    bold = page.locator(".map .textpoint tspan[style*=bold]")
    expect(bold).to_have_count(2)
    assert sorted(bold.all_text_contents()) == moved
    assert sorted(page.locator("tr.flagged td:first-child").all_text_contents()) == moved
    for name in GROUPS:
        expect(page.locator(".map .annotation")).to_contain_text(name)
    expect(page.locator(".map .xtitle")).to_contain_text("axis 2")
    find = "(name) => document.querySelector('.map').data.filter((t) => name.includes(t.name))"
    assert sum(len(each["x"]) for each in page.evaluate(find, "named others second")) == 2 * N
    page.get_by_label("Find an item").fill(">17<")
    expect(page.locator(".details")).to_contain_text(f"{ITEMS[17]}, shift")
    assert len(requests) == 1
    audit()


@pytest.fixture
def compared(monkeypatch):
    """Runs the command up to the fits, and gives what it would have compared."""

    class Reached(Exception):
        pass

    def stop(*arguments):
        raise Reached(*arguments[:3])

    def up_to_the_fits(*arguments):
        with pytest.raises(Reached) as caught:
            run(*arguments)
        groups, paired, dim = caught.value.args
        return {each.name: "".join(sorted(each.participants)) for each in groups.both}, paired, dim

    monkeypatch.setattr("frft_engine.cli.compare.compare_groups", stop)
    return up_to_the_fits


def test_snapshots_files_and_a_table_of_participants(tmp_path, compared):
    session = fe.Session(N, strategy="random", dim=3, answers=group(POINTS, "abcde", each=5))
    session.configure(excluded=["e"])
    (snapshot := tmp_path / "lab.snapshot").write_bytes(session.snapshot())
    web = write(tmp_path / "web.csv", ("", group(POINTS, "xyz", each=5)))
    found = compared(snapshot, web, "--exclude", "a,z", "--unpaired")
    assert found == ({"lab": "bcd", "web": "xy"}, False, "auto")
    (people := tmp_path / "people.csv").write_text("participant;site\na;1\nb;2\nc;3\nd;3\ne;3\n")
    found = compared(snapshot, "--by", "site", "--participants", people, "--groups", "3, 1")
    assert found == ({"3": "cd", "1": "a"}, True, 3)
    with pytest.raises(fe.InputError, match="no columns to group by"):
        run(snapshot, "--by", "site")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either two files, or one"),
        (["all.csv"], "given twice"),
        (["all.csv", "--participants", "p.csv"], "goes with one file"),
        (["--by", "sex"], "no column 'sex'"),
        (["--by", "head"], "participant 'a' has head"),
        (["--by", "participant"], "12 groups: 'a', 'b'"),
        (["--by", "age", "--exclude", "q"], "no participant 'q'"),
        (["--by", "age", "-o", "all.csv"], "is the input too"),
        (["--by", "age", "-o", "a.docx"], "cannot write a.docx"),
    ],
)
def test_what_is_refused(folder, arguments, message, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(fe.InputError, match=message):
        run("all.csv", *arguments)
