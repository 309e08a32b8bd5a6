"""What `frft report` writes besides the page: figures and tables."""

import csv
import io
from itertools import combinations
from xml.etree import ElementTree

import made_up
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from typer.testing import CliRunner

from frft_engine.answers.write import csv_bytes, unguard
from frft_engine.cli import app
from frft_engine.common.errors import InputError
from frft_engine.report import analysis, tables
from frft_engine.report.map_figure import View, map_figure
from frft_engine.report.page import swatch
from frft_engine.simulation.truth_files import read_geometry

NAMES = made_up.names(20)
FIGURES = made_up.figures(NAMES, dim=3)
POINTS = np.array([item["position"] for item in FIGURES["items"]])


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Runs the command in a folder of its own, with made-up figures in place of a fit."""

    def run(*options, names=NAMES):
        rows = zip(names, np.roll(names, 1).tolist(), np.roll(names, 2).tolist(), strict=True)
        (tmp_path / "answers.csv").write_bytes(csv_bytes(["head", "winner", "loser"], rows))
        return CliRunner().invoke(app, ["report", "answers.csv", *options], catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(analysis, "analyse", lambda *_, **__: FIGURES)
    return run


def test_each_file_holds_what_its_name_says(report, tmp_path):
    Image.new("RGB", (60, 40), (255, 0, 255)).save(tmp_path / "item12.png")
    outputs = [f"-om.{suffix}" for suffix in ("svg", "png", "pdf", "JPG", "v2")]
    printed = report(*outputs, "--images", ".", "--axes", "3,1", "--width", "5").stderr
    assert "note: no picture for 19 of 20 items: " in printed
    assert (tmp_path / "m.v2").read_text("utf-8").startswith("<!doctype html>")
    assert Image.open(tmp_path / "m.JPG").format == "JPEG"
    pdf = (tmp_path / "m.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/Type3" not in pdf
    pixels = np.asarray(Image.open(tmp_path / "m.png").convert("RGB"), int)
    assert pixels.shape[1] == 5 * 300
    assert (np.abs(pixels - [255, 0, 255]).sum(axis=2) < 20).sum() > 100 * 60
    shares = POINTS.var(axis=0) / POINTS.var(axis=0).sum()
    titles = [f"axis {k + 1} ({shares[k]:.0%} of the spread)" for k in (2, 0)]
    assert {*NAMES, *titles} < set(ElementTree.parse(tmp_path / "m.svg").getroot().itertext())


def test_a_figure_has_one_scale_true_ellipses_and_labels_apart():
    items = made_up.items(made_up.names(300))
    figure, notes = map_figure(items, {}, View())
    [axes] = figure.axes
    figure.draw_without_rendering()
    labels = [text.get_window_extent().padded(-0.5) for text in axes.texts]
    assert len(labels) > 100
    assert not any(a.overlaps(b) for a, b in combinations(labels, 2))
    assert f"room for {len(labels)} of 300" in notes[0]
    scale = np.diag(axes.transData.get_matrix())[:2]
    assert scale[0] == pytest.approx(scale[1])
    rim = axes.collections[0].get_transforms()[0, :2, :2] / scale[0]  # of the unit circle
    assert rim @ rim.T == pytest.approx(2**2 * np.array(items[0]["covariance"]))


def test_a_figure_of_colours_in_one_dimension():
    colours = ["#ff0000", "#00ff00", "#0000ff"]
    swatches = {name: swatch(name) for name in colours}
    figure, _ = map_figure(made_up.items(colours, 1), swatches, View(labels=False))
    [axes] = figure.axes
    discs = {tuple(each.get_facecolor()[0, :3]) for each in axes.collections[-3:]}
    assert discs == {(1, 0, 0), (0, 1, 0), (0, 0, 1)}
    assert (axes.get_xlabel(), len(axes.texts)) == ("axis 1 (100% of the spread)", 0)


def test_coordinates_come_with_their_uncertainty(report, tmp_path):
    report("--coordinates", "c.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "c.csv").read_text("utf-8"))))
    assert [unguard(row["item"]) for row in rows] == NAMES
    assert not any(row["item"].startswith("=") for row in rows)
    assert [[float(row[f"x{k}"]) for k in (1, 2, 3)] for row in rows] == POINTS.tolist()
    spread = [float(rows[0][title]) for title in ("sd3", "r1_3", "uncertainty", "answers")]
    assert spread == pytest.approx([0.004**0.5, 0.5, 0.06, 30], abs=1e-5)


@pytest.mark.parametrize(
    "names", [NAMES, range(20), [f"a;{k}" for k in range(20)], [f"-{k}" for k in range(20)]]
)
def test_the_matrix_is_labelled_and_can_be_simulated(tmp_path, names):
    text = tables.distances_csv(made_up.items(list(names), 3))
    header, *rows = csv.reader(io.StringIO(text))
    assert header[1:] == [row[0] for row in rows]
    assert list(map(unguard, header[1:])) == list(map(str, names))
    assert not any(label.startswith(("=", "-")) for label in header)
    (tmp_path / "d.csv").write_text(text, "utf-8", newline="")
    read = np.asarray(read_geometry(tmp_path / "d.csv"))
    assert read == pytest.approx(cdist(POINTS, POINTS), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o m.eps", "cannot write m.eps in that format"),
        ("-o m.csv", "give --coordinates m.csv"),
        ("--coordinates m.xlsx", "end its name in .csv"),
        ("--coordinates m.csv --distances ./m.csv", "two outputs"),
        ("--distances answers.csv", "is the input too"),
        ("--distances m.csv", "up to 2,000 items, not 2,001"),
        ("-o m.svg --axes 2,2", "two different axes"),
        ("-o m.svg --axes 1,3 --dim 2", "has no axis 3"),
        ("-o m.svg --width nan", "3 to 24 inches"),
        ("-o m.html --axes 1,2", "for a figure"),
        ("-o m.html --images nowhere", "not a folder"),
        ("-o m.html --images .", "holds no picture"),
    ],
)
def test_refused_before_the_analysis(report, monkeypatch, tmp_path, options, message):
    monkeypatch.delattr(analysis, "analyse")
    with pytest.raises(InputError, match=message):
        report(*options.split(), names=made_up.names(2001))
    assert [path.name for path in tmp_path.iterdir()] == ["answers.csv"]


def test_axes_that_the_chosen_dimension_lacks_cost_only_the_figure(report, tmp_path):
    with pytest.raises(InputError, match="3 dimensions has no axis 4"):
        report("-o", "m.svg", "--axes", "1,4", "--distances", "d.csv")
    assert {path.name for path in tmp_path.iterdir()} == {"answers.csv", "d.csv"}
