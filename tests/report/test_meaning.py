"""What a map's axes mean, and names for a file of indexes."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import TRUTH, N, random_triples
from playwright.sync_api import expect
from scipy.stats import f_oneway, ortho_group
from typer.testing import CliRunner

import frft_engine as fe
from frft_engine.answers.write import csv_bytes
from frft_engine.api.features import read_attributes
from frft_engine.cli import app
from frft_engine.evaluation import validation
from frft_engine.report import meaning

NAMES = [f"tree {k}" for k in range(N)]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_numbers_and_words_go_with_their_axes():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(60, 3))
    size = [None, *(-points[1:, 0] + 0.5 * rng.normal(size=59))]
    kind = np.array(["low", "mid", "high"])[np.digitize(points[:, 1], [-0.5, 0.5])]
    noise = {f"noise {k}": rng.normal(size=60) for k in range(200)}
    attributes = {"size": size, "kind": kind.tolist(), "name": list(map(str, range(60)))} | noise
    found = meaning.described(range(60), points, attributes, "size")
    [first], [second], third = (axis["goes_with"] for axis in found["axes"])
    assert first["strength"] == round(np.corrcoef(size[1:], points[1:, 0])[0, 1], 3)
    f = f_oneway(*(points[kind == word, 1] for word in set(kind))).statistic
    assert second["strength"] == pytest.approx((2 * f / (2 * f + 57)) ** 0.5, abs=0.001)
    assert (second["from_to"], third) == (("low", "high"), [])
    by_size, by_kind = found["colourings"][:2]
    assert np.bincount(by_size["of_items"]).tolist() == [12, 12, 12, 12, 11, 1]
    assert [by_kind["keys"][at]["label"] for at in by_kind["of_items"]] == kind.tolist()


def test_rotated_axes_find_independent_causes_and_keep_distances():
    causes = np.random.default_rng(0).exponential(size=(600, 3)) * [3, 2, 1.5]
    points = causes @ ortho_group.rvs(3, random_state=1)
    turn = meaning.independent_axes(points)
    assert turn.T @ turn == pytest.approx(np.eye(3))
    assert np.corrcoef(causes.T, (points @ turn).T).diagonal(3).min() > 0.98


def test_a_table_of_attributes_as_a_spreadsheet_saves_it(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "My trees\n\nItem;Height;Kind\n1;2,5;soft\n0;NA;hard\n9;1;x\n"
    )
    found = read_attributes(path, ["ash", "elm", "fir"], range(3))
    assert found == {"Height": [None, 2.5, None], "Kind": ["hard", "soft", None]}
    with pytest.raises(fe.InputError, match="no attribute of any item here"):
        read_attributes(path, ["ash"])


@pytest.mark.parametrize(
    ("rows", "first"),
    [("0,1\n1,2", "a"), ("1,2\n2,4", "a"), ("1,2\n2,3", None), ("0,1\n1,4", None)],
)
def test_indexes_count_from_0_or_from_1(tmp_path, rows, first):
    (tmp_path / "a.csv").write_text(rows)
    (tmp_path / "names.txt").write_text("a\nb\nc\nd")
    arguments = "rank", tmp_path / "a.csv", "--items", tmp_path / "names.txt"
    if first:
        assert run(*arguments).stdout.splitlines()[1].startswith(first)
    else:
        with pytest.raises(fe.InputError, match="has the items"):
            run(*arguments)


def test_the_report_names_colours_and_scores_one_map_once(tmp_path, page, audit, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(validation, "FIRST_DIMS", (1, 2))  # each further one is compiled anew
    rows = [
        (*row, "random" if k % 3 else "fit")
        for k, row in enumerate(random_triples(TRUTH, 600, noise=0.2).tolist())
    ]
    (tmp_path / "a.csv").write_bytes(csv_bytes(["head", "winner", "loser", "role"], rows))
    (tmp_path / "names.txt").write_text("\n".join(NAMES))
    along = (TRUTH - TRUTH.mean(axis=0)) @ np.linalg.svd(TRUTH - TRUTH.mean(axis=0))[2][0]
    described = zip(range(N), np.where(along > np.median(along), "<i>tall", "short"), strict=True)
    (tmp_path / "about.csv").write_bytes(csv_bytes(["item", "build"], described))
    flags = "--items", "names.txt", "--attributes", "about.csv", "--dim", 2
    figures = json.loads(
        run("report", "a.csv", *flags, "--json", "-o", "a.html", "-o", "a.svg").stdout
    )
    assert figures["verdict"]["meaning"].startswith("Axis 1 goes with 'build' (from ")
    assert [row["item"] for row in figures["items"]] == NAMES
    by_dim, by_answers = figures["accuracy_by_dim"], figures["accuracy_by_answers"]
    assert by_dim[1]["value"] == by_answers[-1]["value"]
    assert {each["count"] for each in by_dim + by_answers} == {400}
    assert {"build", "<i>tall"} < set(ElementTree.parse("a.svg").getroot().itertext())
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator(".map .annotation")).to_contain_text("<i>tall")
    fills = "(points) => new Set(points.map((point) => point.style.fill)).size"
    assert page.locator(".map .point").evaluate_all(fills) == 2
    audit()
