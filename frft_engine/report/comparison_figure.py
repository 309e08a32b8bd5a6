"""Two groups' maps, or scores, as a figure for a paper. Needs the `plot` extra."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from frft_engine.api.compare import p_text
from frft_engine.api.plot import (
    ACCENT,
    INK,
    LABEL_SIZE,
    LONGEST_OF_MANY,
    QUIET,
    shortened,
    title_axes,
)
from frft_engine.common.arrays import Floats
from frft_engine.report.figure_files import write_for_print

SIZE = 7, 5.6  # inches: both columns of a journal's page
FAINT = "#b9bfca"
LOOKS = (ACCENT, "o"), ("#b4480b", "D")
MOST_LABELS = 120
LABEL_GAP = 4  # points


def write_figure(path: Path, figures: dict[str, Any]) -> list[str]:
    """Draw `comparison.figures` to a file. Returns notes on what the figure had to leave out."""
    shown = tuple(figures["shown"][: figures["dim"]])
    return write_for_print(path, lambda: comparison_figure(figures, shown))


def comparison_figure(figures: dict[str, Any], shown: tuple[int, ...]) -> tuple[Figure, list[str]]:
    # The items that moved most clearly come first, and so are labelled first.
    items = sorted(figures["items"], key=lambda item: (item["p_value"] or 1, -item["shift"]))
    places = np.array([item["positions"] for item in items])[..., shown]  # (items, groups, axes)
    if figures["dim"] == 1:  # each item gets a row of its own
        rows = places[:, 0, 0].argsort().argsort()
        places = np.dstack([places, np.column_stack([rows, rows])])
    has_moved = np.array([item["moved"] for item in items])
    figure = Figure(figsize=SIZE)
    axes = figure.add_axes((0.08, 0.08, 0.9, 0.83))
    axes.add_collection(LineCollection(list(places[~has_moved]), colors=FAINT, linewidths=0.6))
    area = np.where(has_moved, 22, np.clip(1500 / len(items), 1, 10))
    for (x, y), (colour, marker) in zip(places.transpose(1, 2, 0), LOOKS, strict=True):
        colours = to_rgba_array(colour, np.where(has_moved, 1, 0.55))
        axes.scatter(x, y, area, colours, marker=marker, linewidths=0, zorder=2)
    arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 1, "shrinkA": 2, "shrinkB": 2}
    for start, end in places[has_moved]:
        axes.annotate("", end, start, arrowprops=arrow)
    _frame(axes, figures, shown)
    # Among many items, more labels would hide those of the ones that moved.
    wanted = items if len(items) <= MOST_LABELS else items[: has_moved.sum()]
    labelled = _label(axes, wanted, places)
    if missing := int(has_moved.sum() - has_moved[labelled].sum()):
        return figure, [f"the figure has no room to name {missing:,} of the items that moved"]
    return figure, []


def _frame(axes: Axes, figures: dict[str, Any], shown: tuple[int, ...]) -> None:
    shares = figures["axis_shares"]
    title_axes(axes, shown, shares)
    if figures["is_order"]:
        axes.set_xlabel("score, in standard deviations")
    axes.margins(0.08)
    if len(shares) > 1:
        axes.set_aspect("equal", adjustable="datalim")
    test = "No test" if figures["p_value"] is None else f"p = {p_text(figures['p_value'])}"
    view = f"; 2 of {len(shares)} axes in view" if len(shares) > 2 else ""
    compared = "scores" if figures["is_order"] else "distances"
    heading = f"{test}; {compared} correlate at r = {figures['correlation']:.2f}{view}"
    axes.set_title(heading, loc="left", size=8, pad=20)
    keys = [Line2D([], [], color=c, marker=m, linestyle="", markersize=4) for c, m in LOOKS]
    keys += [Line2D([], [], color=INK, marker=">", markersize=4), Line2D([], [], color=FAINT)]
    names = [shortened(group["name"], LONGEST_OF_MANY) for group in figures["groups"]]
    names += ["moved", "not shown to have moved"]
    axes.legend(keys, names, ncols=4, loc=(0, 1.005), frameon=False, borderpad=0.2)


def _label(axes: Axes, items: list[dict[str, Any]], places: Floats) -> list[int]:
    """Label each item that has room beside the earlier labels. Returns their indexes."""
    axes.get_xlim()  # makes matplotlib work out the limits
    axes.apply_aspect()
    taken: list[Bbox] = []
    labelled = []
    for at, (item, (start, end)) in enumerate(zip(items[:MOST_LABELS], places, strict=False)):
        across, up = np.where(end > start, -1, 1).tolist()  # away from its own line
        ways = [(0, up), (across, 0), (0, -up), (-across, 0)]
        for right, above in ways[1::2] if end[1] == start[1] else ways:
            text = axes.annotate(
                shortened(str(item["item"]), LONGEST_OF_MANY),
                start,
                (LABEL_GAP * right, LABEL_GAP * above),
                textcoords="offset points",
                size=LABEL_SIZE,
                ha=("right", "center", "left")[right + 1],
                va=("top", "center_baseline", "bottom")[above + 1],
                color=INK if item["moved"] else QUIET,
                weight="bold" if item["moved"] else "normal",
            )
            box = text.get_window_extent()
            if axes.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                taken.append(box)
                labelled.append(at)
                break
            text.remove()
    return labelled
