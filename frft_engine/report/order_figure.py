"""A ranking as a figure for a paper, with the items' pictures. Needs the `plot` extra."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage

from frft_engine.api.plot import POINTS_PER_INCH, shortened
from frft_engine.api.ranking_plot import MARGINS, ROW, WIDTH, draw_scores
from frft_engine.report.figure_files import write_for_print
from frft_engine.report.page import swatch
from frft_engine.report.tables import Items
from frft_engine.report.thumbnails import decoded

MOST_ROWS = 100  # in all the panels
FEWEST_ROWS = 3  # in a panel
PICTURE, GAP = 24, 3  # points


def write_figure(
    path: Path,
    panels: Mapping[str, Items],
    unit: str,
    thumbnails: Mapping[str, str],
    inches: float = WIDTH,
) -> list[str]:
    """A panel for each `Ranking.table`, by its title. Returns notes on what is left out."""
    return write_for_print(path, lambda: order_figure(panels, unit, thumbnails, inches))


def order_figure(
    panels: Mapping[str, Items], unit: str, thumbnails: Mapping[str, str], inches: float
) -> tuple[Figure, list[str]]:
    titles = list(panels)[: MOST_ROWS // FEWEST_ROWS]
    shown = [panels[title][: MOST_ROWS // len(titles)] for title in titles]
    row = (PICTURE + GAP) / POINTS_PER_INCH if thumbnails else ROW
    heights = [row * len(rows) for rows in shown]
    figure = Figure(figsize=(inches, sum(heights) + MARGINS * len(shown)), layout="constrained")
    grid = figure.subplots(len(shown), sharex=True, squeeze=False, height_ratios=heights)
    for axes, title, rows in zip(grid[:, 0], titles, shown, strict=True):
        draw_scores(axes, rows, unit, len(panels[title]))
        axes.tick_params(labelbottom=True)
        if title:
            axes.set_title(f"{shortened(title, 70)}\n{axes.get_title('left')}".strip(), loc="left")
        if thumbnails:
            axes.tick_params(axis="y", pad=PICTURE + 2 * GAP)
            for place, each in enumerate(rows):
                _draw_picture(axes, place, str(each["item"]), thumbnails)
    drawn, total = sum(map(len, shown)), sum(map(len, panels.values()))
    if drawn < total:
        return figure, [f"the figure has room for {drawn:,} of {total:,} items"]
    return figure, []


def _draw_picture(axes: Axes, place: int, name: str, thumbnails: Mapping[str, str]) -> None:
    if name not in thumbnails:
        return
    if thumbnails[name] == swatch(name):
        pixels = np.array([[to_rgb(name)]])
    else:
        pixels = np.asarray(decoded(thumbnails[name]))
    picture = OffsetImage(pixels, zoom=PICTURE / max(pixels.shape[:2]))
    at, beside = (0, place), (-PICTURE / 2 - GAP, 0)
    axes.add_artist(
        AnnotationBbox(
            picture,
            at,
            beside,
            xycoords=("axes fraction", "data"),
            boxcoords="offset points",
            frameon=False,
        )
    )
