"""A map on axes that the user owns, and may go on to resize or draw on. Needs the `plot` extra."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.axes import Axes

from frft_engine.arrays import Floats
from frft_engine.drawing import marks, placement

MARGIN = 0.12  # of the map's extent, for labels at its edge


def draw_map(
    axes: Axes,
    points: Floats,
    shown: tuple[int, int],
    covariances: Floats | None,
    names: Sequence[str] | None,
) -> None:
    """A map of one dimension gives each item a row of its own."""
    is_flat = points.shape[1] == 1
    if is_flat:
        places = np.column_stack([points[:, 0], points[:, 0].argsort(kind="stable").argsort()])
    else:
        places = points[:, shown]
    area = float(np.clip(3000 / len(places), 1, 12))
    axes.scatter(places[:, 0], places[:, 1], s=area, color=marks.ACCENT, linewidths=0, zorder=2)
    axes.margins(MARGIN)
    axes.set_xlabel(f"axis {shown[0] + 1}")
    if is_flat:
        axes.set_yticks([])
    else:
        axes.set_ylabel(f"axis {shown[1] + 1}")
        axes.set_aspect("equal")
    anchors = places.copy()  # of the labels
    if covariances is not None:
        some = placement.scattered(len(places))[: placement.FEW]  # more would hide the map
        if is_flat:
            reach = marks.DEVIATIONS * np.sqrt(covariances[some, 0, 0])
            x, y = places[some].T
            axes.hlines(y, x - reach, x + reach, color=marks.ACCENT, alpha=0.3)
            anchors[some, 0] += reach
        else:
            marks.draw_ellipses(axes, places[some], marks.in_view(covariances[some], shown), "xy")
    if names is not None:
        _draw_labels(axes, anchors, names, len(names) > placement.FEW)


def _draw_labels(axes: Axes, places: Floats, names: Sequence[str], is_crowded: bool) -> None:
    """As many as the axes have room for now."""
    axes.autoscale_view()
    axes.apply_aspect()
    points_per_pixel = marks.POINTS_PER_INCH / axes.figure.dpi
    spots = (axes.transData.transform(places) - axes.bbox.min) * points_per_pixel
    label = cache(lambda item: marks.shortened(names[item], marks.LONGEST_OF_MANY))
    width = cache(lambda item: marks.label_width(label(item)))
    arranged = placement.arrange(
        spots, np.array(axes.bbox.size) * points_per_pixel, [False] * len(names), width
    )
    leader = {"arrowstyle": "-", "color": marks.QUIET, "linewidth": 0.4, "shrinkA": 0}
    for item, (centre, moved) in arranged.labels.items():
        text = axes.annotate(
            label(item),
            tuple(places[item]),
            tuple(centre - spots[item]),
            textcoords="offset points",
            arrowprops=leader if moved else None,
        )
        text.set(size=marks.LABEL_SIZE, parse_math=False, usetex=False)
        text.set(horizontalalignment="center", verticalalignment="center_baseline")
        if is_crowded:
            text.set_bbox(marks.BACKING)
