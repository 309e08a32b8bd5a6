"""Draw the pictures of tutorial.md and of the paper's method: python docs/build_pictures.py"""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.spatial import procrustes

import frft_engine as fe
from frft_engine.simulation import Oracle, cube

DOCS = Path(__file__).resolve().parent
IMAGES = DOCS / "images"
BLUE, RED, GREY = "#1f5fa8", "#c8402f", "0.75"


def walks() -> None:
    programs = re.findall(r"```python\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.S)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(DOCS.parent / "examples", "examples")
        for program in programs:
            exec(program, {})
        for picture in Path().glob("*.png"):
            shutil.copy(picture, IMAGES)


def method() -> None:
    """A real run: the rings of one anchor and of three, and the map at its end."""
    truth = cube(24, 2, seed=1)
    session = fe.Session(len(truth), strategy="frft", max_anchors=8)
    session.run(Oracle(truth))
    anchors = list(session.progress.anchors)
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    one, three, result = panels = figure.subplots(1, 3)
    for axes, count in (one, 1), (three, 3):
        for anchor in anchors[:count]:
            for radius in np.linalg.norm(truth - truth[anchor], axis=1):
                axes.add_patch(Circle(truth[anchor], radius, fill=False, color=GREY, lw=0.6))
        axes.scatter(*truth.T, s=14, color=BLUE, zorder=2)
        for number, anchor in enumerate(anchors[: count + 1], 1):
            face, ink = (RED, "white") if number <= count else ("white", RED)
            box = {"boxstyle": "circle", "fc": face, "ec": RED}
            axes.text(*truth[anchor], number, color=ink, ha="center", va="center", bbox=box)
        axes.set(xlim=(-0.08, 1.08), ylim=(-0.08, 1.08))
    true, fitted, _ = procrustes(truth, session.embedding())
    result.scatter(*true.T, s=70, facecolors="none", edgecolors="0.55", label="truth")
    result.scatter(*fitted.T, s=14, color=BLUE, label="map")
    result.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    titles = (
        "Sort all items by distance to an anchor.\nThe last one is the next anchor.",
        "Each further anchor's rings\nleave an item less room.",
        f"{len(anchors)} anchors and {session.progress.answers} answers\ngive the map.",
    )
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, xticks=[], yticks=[])
        axes.set_box_aspect(1)
    result.set_aspect("equal", "datalim")
    figure.savefig(IMAGES / "method.png", dpi=100, bbox_inches="tight")


if __name__ == "__main__":
    walks()
    method()
