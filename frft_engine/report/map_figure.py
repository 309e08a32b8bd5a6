"""The map as a figure for a paper. Needs the `plot` extra."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from frft_engine.api import plot
from frft_engine.api.plot import ACCENT, INK, POINTS_PER_INCH, QUIET
from frft_engine.common.arrays import Floats
from frft_engine.report.figure_files import write_for_print
from frft_engine.report.page import swatch
from frft_engine.report.tables import Items
from frft_engine.report.thumbnails import decoded

LEFT, RIGHT, BOTTOM, TOP, PADDING = 40, 4, 32, 24, 64  # points
LOWEST, TALLEST = 0.45, 1.05  # of the width
KEY_WIDTH, KEY_HEIGHT, LONGEST_KEY = 85, 11, 18  # of a legend: points, and letters
ROWS, ROW_HEIGHT = 10, 22  # a map of one dimension spreads its items over rows


class View(NamedTuple):
    """What a figure shows, and how wide it is."""

    axes: tuple[int, int] = (0, 1)
    labels: bool = True
    uncertainty: bool = True
    inches: float = 7  # wide: both columns of a journal's page
    colouring: dict[str, Any] | None = None  # one of the figures' `colourings`


def write_figure(path: Path, items: Items, thumbnails: Mapping[str, str], view: View) -> list[str]:
    """Draw the map to a file. Returns notes on what the figure had to leave out."""
    return write_for_print(path, lambda: map_figure(items, thumbnails, view))


def map_figure(items: Items, thumbnails: Mapping[str, str], view: View) -> tuple[Figure, list[str]]:
    positions = np.array([item["position"] for item in items])
    flat = positions.shape[1] == 1
    if flat:
        ranks = positions[:, 0].argsort(kind="stable").argsort()
        places = np.column_stack([positions[:, 0], -ROW_HEIGHT * (ranks % ROWS)])
    else:
        places = positions[:, view.axes]
    keys = view.colouring["keys"] if view.colouring else []
    per_row = max(1, int(view.inches * POINTS_PER_INCH - LEFT) // KEY_WIDTH)
    legend = KEY_HEIGHT * (1 + math.ceil(len(keys) / per_row)) if keys else 0
    figure, axes, scale = _blank(places, flat, view.inches, legend)
    colours = np.full(len(items), ACCENT)
    if view.colouring:
        colours = np.array([key["colour"] for key in keys])[view.colouring["of_items"]]
        _write_legend(figure, view.colouring, per_row)
    _write_titles(axes, positions, view)

    names = [str(item["item"]) for item in items]
    longest = plot.LONGEST_LABEL if len(items) <= plot.FEW else plot.LONGEST_OF_MANY
    texts = [plot.shortened(name, longest) for name in names] if view.labels else None
    pictured = {item for item, name in enumerate(names) if name in thumbnails}
    layout = plot.Layout(axes, places, texts, pictured)
    named = sorted({*layout.pictures, *layout.labels})
    if view.uncertainty:
        some = plot.scattered(len(items))[: plot.FEW]
        shaded = named if named and len(items) > plot.FEW else some
        covariances = np.array([items[k]["covariance"] for k in shaded])
        in_points = plot.in_view(covariances, view.axes) * scale[0] ** 2
        plot.draw_ellipses(axes, places[shaded], in_points, "points", plot.DOT)
    _draw_dots(axes, places, layout, colours, is_coloured=bool(keys))
    for item, (offset, moved) in layout.pictures.items():
        centre = places[item] + offset / scale
        if moved:
            axes.plot(*np.transpose([places[item], centre]), color=QUIET, linewidth=0.4)
        if keys:  # a frame in its colour
            axes.scatter(
                centre[0],
                centre[1],
                s=(layout.picture_size + 2) ** 2,
                c=colours[item],
                marker="s",
                linewidths=0,
                zorder=2.5,
            )
        _draw_picture(axes, scale, centre, layout.picture_size, names[item], thumbnails)
    layout.draw_labels(among_dots=len(named) < len(items), colour=INK)
    if 0 < len(named) < len(items):
        return figure, [
            f"the figure has room for {len(named):,} of {len(items):,} items, and shows the rest "
            "as dots; a greater --width has room for more"
        ]
    return figure, []


def _blank(places: Floats, flat: bool, inches: float, legend: float) -> tuple[Figure, Axes, Floats]:
    """An empty figure around the places, and the points per unit of the map, across and up.

    Its layout is fixed, since labels are placed by their size in points.
    It leaves `legend` points below.
    """
    low, high = places.min(axis=0), places.max(axis=0)
    span, width = np.maximum(high - low, 1e-3), inches * POINTS_PER_INCH - LEFT - RIGHT
    padding = min(PADDING, width / 5)
    across = (width - padding) / span[0]
    if flat:
        height, scale = span[1] + PADDING, np.array([across, 1])
    else:
        height = np.clip(span[1] * across + padding, LOWEST * width, TALLEST * width)
        scale = np.full(2, min(across, (height - padding) / span[1]))
    outer = np.array([LEFT + width + RIGHT, legend + BOTTOM + height + TOP])
    figure = Figure(figsize=tuple(outer / POINTS_PER_INCH))
    axes = figure.add_axes(
        (LEFT / outer[0], (legend + BOTTOM) / outer[1], width / outer[0], height / outer[1])
    )
    (x, y), (dx, dy) = (low + high) / 2, np.array([width, height]) / scale / 2
    axes.set(xlim=(x - dx, x + dx), ylim=(y - dy, y + dy), autoscale_on=False)
    axes.tick_params(labelsize=7, width=0.5, length=2.5, color=QUIET)
    for spine in axes.spines.values():
        spine.set(linewidth=0.5, color=QUIET)
    return figure, axes, scale


def _write_titles(axes: Axes, positions: Floats, view: View) -> None:
    variances = positions.var(axis=0)
    shares = variances / (variances.sum() or 1)
    plot.title_axes(axes, view.axes[: len(shares)], shares)
    if len(shares) == 1:
        heading = "Only left to right counts; the rows make room."
    else:
        heading = f"In view: {shares[list(view.axes)].sum():.0%} of the spread, "
        heading += f"on 2 of {len(shares)} axes."
    if view.uncertainty:
        heading += "\nShading reaches two standard deviations."
    axes.set_title(heading, loc="left", size=7, color=QUIET, pad=4)


def _write_legend(figure: Figure, colouring: dict[str, Any], per_row: int) -> None:
    dots = [
        Line2D([], [], color=key["colour"], marker="o", linestyle="", markersize=4)
        for key in colouring["keys"]
    ]
    labels = [plot.shortened(key["label"], LONGEST_KEY) for key in colouring["keys"]]
    title = plot.shortened(colouring["attribute"], plot.LONGEST_LABEL)
    figure.legend(
        dots,
        labels,
        loc="lower center",
        title=title,
        ncols=per_row,
        frameon=False,
        fontsize=7,
        title_fontsize=7,
        borderaxespad=0,
        labelspacing=0.3,
        handletextpad=0,
        columnspacing=0.8,
    )


def _draw_dots(
    axes: Axes, places: Floats, layout: plot.Layout, colours: Any, is_coloured: bool
) -> None:
    named = np.isin(np.arange(len(places)), [*layout.pictures, *layout.labels])
    covered = [item for item, placed in layout.pictures.items() if not placed.moved]
    plain = np.isin(np.arange(len(places)), covered, invert=True)
    area = float(np.clip(3000 / len(places), 1, 6))
    faint = 0.45 if named.any() and not is_coloured else 1
    enlarged = 2 if is_coloured else 1
    for which, size, alpha in (~named, area * enlarged, faint), (named & plain, 9 * enlarged, 1):
        x, y = places[which].T
        axes.scatter(x, y, s=size, c=colours[which].tolist(), alpha=alpha, linewidths=0, zorder=2)


def _draw_picture(
    axes: Axes, scale: Floats, centre: Floats, size: float, name: str, thumbnails: Mapping[str, str]
) -> None:
    x, y = centre
    if thumbnails[name] == swatch(name):
        axes.scatter(x, y, s=size**2, color=name, linewidths=0, zorder=3)
        return
    image = decoded(thumbnails[name])
    dx, dy = np.array(image.size) * size / max(image.size) / scale / 2
    axes.imshow(np.asarray(image), extent=(x - dx, x + dx, y - dy, y + dy), aspect="auto", zorder=3)
