"""The map as a figure for a paper. Needs the `plot` extra."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from frft_engine.api import plot
from frft_engine.api.plot import ACCENT, INK, LABEL_SIZE, POINTS_PER_INCH, QUIET
from frft_engine.common.arrays import Floats
from frft_engine.report.figure_files import write_for_print
from frft_engine.report.page import swatch
from frft_engine.report.thumbnails import decoded

LEFT, RIGHT, BOTTOM, TOP, PADDING = 40, 4, 32, 24, 64  # points
LOWEST, TALLEST = 0.45, 1.05  # of the width
ROWS, ROW_HEIGHT = 10, 22  # a map of one dimension spreads its items over rows

Items = Sequence[dict[str, Any]]  # the rows of `analysis.map_data`


class View(NamedTuple):
    """What a figure shows, and how wide it is."""

    axes: tuple[int, int] = (0, 1)
    labels: bool = True
    uncertainty: bool = True
    inches: float = 7  # wide: both columns of a journal's page


class _Frame(NamedTuple):
    """The plotted area, which converts between the map's units and typographic points."""

    size: Floats
    centre: Floats
    scale: Floats

    def to_points(self, units: Floats) -> Floats:
        return self.size / 2 + (units - self.centre) * self.scale

    def to_units(self, points: Floats) -> Floats:
        return self.centre + (points - self.size / 2) / self.scale


def write_figure(path: Path, items: Items, thumbnails: Mapping[str, str], view: View) -> list[str]:
    """Draw the map to a file. Returns notes on what the figure had to leave out."""
    return write_for_print(path, lambda: map_figure(items, thumbnails, view))


def map_figure(items: Items, thumbnails: Mapping[str, str], view: View) -> tuple[Figure, list[str]]:
    positions = np.array([item["position"] for item in items])
    flat = positions.shape[1] == 1
    places = _in_rows(positions[:, 0]) if flat else positions[:, view.axes]
    frame = _frame_around(places, flat, view.inches)
    names = [str(item["item"]) for item in items]
    has_picture = [name in thumbnails for name in names]
    longest = plot.LONGEST_LABEL if len(items) <= plot.FEW else plot.LONGEST_OF_MANY
    labels = [plot.shortened(name, longest) for name in names]
    label_width = cache(lambda item: plot.label_width(labels[item])) if view.labels else None
    arranged = plot.arrange(frame.to_points(places), frame.size, has_picture, label_width)
    named = sorted({*arranged.pictures, *arranged.labels})

    figure, axes = _blank(frame)
    _title_axes(axes, positions, view)
    if view.uncertainty:
        some = plot.scattered(len(items))[: plot.FEW]
        shaded = named if named and len(items) > plot.FEW else some
        covariances = np.array([items[k]["covariance"] for k in shaded])
        in_points = plot.in_view(covariances, view.axes) * frame.scale[0] ** 2
        plot.draw_ellipses(axes, places[shaded], in_points, "points", plot.DOT)
    _draw_dots(axes, places, arranged)
    _draw_leaders(axes, frame, places, arranged, labels)
    for item, placed in arranged.pictures.items():
        _draw_picture(axes, frame, placed.centre, arranged.picture_size, names[item], thumbnails)
    for item, placed in arranged.labels.items():
        _draw_label(axes, frame.to_units(placed.centre), labels[item], len(named) < len(items))
    if 0 < len(named) < len(items):
        return figure, [
            f"the figure has room for {len(named):,} of {len(items):,} items, and shows the rest "
            "as dots; a greater --width has room for more"
        ]
    return figure, []


def _in_rows(values: Floats) -> Floats:
    ranks = values.argsort(kind="stable").argsort()
    return np.column_stack([values, -ROW_HEIGHT * (ranks % ROWS)])


def _frame_around(places: Floats, flat: bool, inches: float) -> _Frame:
    low, high = places.min(axis=0), places.max(axis=0)
    span, width = np.maximum(high - low, 1e-3), inches * POINTS_PER_INCH - LEFT - RIGHT
    padding = min(PADDING, width / 5)
    scale = (width - padding) / span[0]
    if flat:
        return _Frame(np.array([width, span[1] + PADDING]), (low + high) / 2, np.array([scale, 1]))
    height = float(np.clip(span[1] * scale + padding, LOWEST * width, TALLEST * width))
    scale = min(scale, (height - padding) / span[1])
    return _Frame(np.array([width, height]), (low + high) / 2, np.array([scale, scale]))


def _blank(frame: _Frame) -> tuple[Figure, Axes]:
    """An empty figure with a fixed layout, since labels are placed by their size in points."""
    outer = frame.size + np.array([LEFT + RIGHT, BOTTOM + TOP])
    figure = Figure(figsize=tuple(outer / POINTS_PER_INCH))
    (left, bottom), (width, height) = np.array([LEFT, BOTTOM]) / outer, frame.size / outer
    axes = figure.add_axes((left, bottom, width, height))
    low, high = frame.to_units(np.zeros(2)), frame.to_units(frame.size)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), autoscale_on=False)
    axes.tick_params(labelsize=7, width=0.5, length=2.5, color=QUIET)
    for spine in axes.spines.values():
        spine.set(linewidth=0.5, color=QUIET)
    return figure, axes


def _title_axes(axes: Axes, positions: Floats, view: View) -> None:
    variances = positions.var(axis=0)
    shares = variances / (variances.sum() or 1)
    shown = view.axes if len(shares) > 1 else (0,)
    for axis, k in zip((axes.xaxis, axes.yaxis), shown, strict=False):
        axis.set_label_text(f"axis {k + 1} ({shares[k]:.0%} of the spread)")
    if len(shares) == 1:
        axes.set_yticks([])
        heading = "Only left to right counts; the rows make room."
    else:
        heading = f"In view: {shares[list(shown)].sum():.0%} of the spread, "
        heading += f"on 2 of {len(shares)} axes."
    if view.uncertainty:
        heading += "\nShading reaches two standard deviations."
    axes.set_title(heading, loc="left", size=7, color=QUIET, pad=4)


def _draw_dots(axes: Axes, places: Floats, arranged: plot.Arrangement) -> None:
    named = np.isin(np.arange(len(places)), [*arranged.pictures, *arranged.labels])
    covered = [item for item, placed in arranged.pictures.items() if not placed.moved]
    plain = np.isin(np.arange(len(places)), covered, invert=True)
    area = float(np.clip(3000 / len(places), 1, 6))
    faint = 0.45 if named.any() else 1
    for which, size, alpha in (~named, area, faint), (named & plain, 9, 1):
        x, y = places[which].T
        axes.scatter(x, y, s=size, color=ACCENT, alpha=alpha, linewidths=0, zorder=2)


def _draw_leaders(
    axes: Axes, frame: _Frame, places: Floats, arranged: plot.Arrangement, labels: list[str]
) -> None:
    ends = {item: placed.centre for item, placed in arranged.pictures.items() if placed.moved}
    for item, (centre, moved) in arranged.labels.items():
        if moved:
            half = np.array([plot.label_width(labels[item]), plot.LABEL_HEIGHT]) / 2
            ends[item] = frame.to_points(places[item]).clip(centre - half, centre + half)
    lines = [[places[item], frame.to_units(end)] for item, end in ends.items()]
    axes.add_collection(LineCollection(lines, colors=QUIET, linewidths=0.4), autolim=False)


def _draw_picture(
    axes: Axes, frame: _Frame, centre: Floats, size: float, name: str, thumbnails: Mapping[str, str]
) -> None:
    if thumbnails[name] == swatch(name):
        x, y = frame.to_units(centre)
        axes.scatter(x, y, s=size**2, color=name, linewidths=0, zorder=3)
        return
    image = decoded(thumbnails[name])
    half = np.array(image.size) * size / max(image.size) / 2
    (left, bottom), (right, top) = frame.to_units(centre - half), frame.to_units(centre + half)
    axes.imshow(np.asarray(image), extent=(left, right, bottom, top), aspect="auto", zorder=3)


def _draw_label(axes: Axes, place: Floats, label: str, among_dots: bool) -> None:
    text = axes.text(place[0], place[1], label, size=LABEL_SIZE, color=INK, parse_math=False)
    text.set(horizontalalignment="center", verticalalignment="center_baseline")
    if among_dots:
        text.set_bbox(plot.BACKING)
