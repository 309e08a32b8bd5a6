"""Draw a map with matplotlib. Needs the `plot` extra.

`draw_map` draws on axes that the user owns. The report's figures share the look of items and
`arrange`, which places pictures and labels so that none covers another. Its lengths are in points.
The report's map-layout.js does the same for its page.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from frft_engine.common.arrays import Floats

POINTS_PER_INCH = 72
LABEL_SIZE = 6.5
LONGEST_LABEL, LONGEST_OF_MANY = 48, 24  # letters
DEVIATIONS = 2
INK, QUIET, ACCENT = "#1d2330", "#5a6373", "#2159b8"
BACKING = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.3}  # behind a label
MARGIN = 0.12  # of the map's extent, for labels at its edge

MOST_TRIED = 1200  # items to find room for; a figure is full by then
MOST_LABELS, MOST_IN_A_CROWD = 300, 80  # more would hide the shape of a crowd
FEW = 150  # up to so many dots, labels keep clear of all of them
LABEL_HEIGHT, LABEL_GAP, DOT = 7.5, 3.0, 4.0
SMALLEST_PICTURE, LARGEST_PICTURE, PICTURE_GAP = 22.0, 40.0, 1.5
ROOMY = 3  # times the area of the pictures; with less, moving them aside makes a tangle
AROUND = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
IN_PLACE = np.zeros((1, 2))
ASIDE = np.concatenate([far * AROUND for far in (0.4, 0.8, 1.3, 1.9)])  # in pictures' widths
GOLDEN = (5**0.5 - 1) / 2


def in_view(covariances: Floats, shown: tuple[int, int]) -> Floats:
    """The 2 × 2 covariances of the two axes that are shown."""
    if covariances.shape[1] == 1:
        return np.pad(covariances, [(0, 0), (0, 1), (0, 1)])
    return covariances[:, shown][:, :, shown]


def draw_ellipses(
    axes: Axes,
    places: Floats,
    covariances: Floats,
    units: Literal["points", "xy"],
    least: float = 0,
) -> None:
    """Shade two standard deviations around each place, at least `least` across, in `units`."""
    variances, directions = np.linalg.eigh(covariances)
    short, long = (2 * DEVIATIONS * np.sqrt(variances.clip(0))).clip(least).T
    angles = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1]))
    ellipses = EllipseCollection(
        long, short, angles, units=units, offsets=places, offset_transform=axes.transData
    )
    ellipses.set(facecolor=(ACCENT, 0.07), edgecolor=(ACCENT, 0.3), linewidth=0.3, zorder=1)
    axes.add_collection(ellipses, autolim=False)


def shortened(name: str, longest: int) -> str:
    """Cut a long name in the middle, since the names of files tend to differ at their ends."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    if len(name) <= longest:
        return name
    return f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"


def label_width(label: str) -> float:
    """The width of a label, in points."""
    font = FontProperties(size=LABEL_SIZE)
    return text_to_path.get_text_width_height_descent(label, font, ismath=False)[0] + 2


class Placed(NamedTuple):
    """Where a picture or a label stands."""

    centre: Floats
    moved: bool  # whether it is so far from its item that a line must join them


@dataclass
class Arrangement:
    """The pictures and labels that found room, by item."""

    picture_size: float
    pictures: dict[int, Placed] = field(default_factory=dict)
    labels: dict[int, Placed] = field(default_factory=dict)


class _Sheet:
    """The room that is taken on a figure. A box is its centre's x and y, its width and height."""

    def __init__(self, size: Floats) -> None:
        self._size, self._taken = size, np.empty((0, 4))

    def is_free(self, box: Floats) -> bool:
        centre, half = box[:2], box[2:] / 2
        if (centre < half).any() or (centre + half > self._size).any():
            return False
        overlaps = np.abs(self._taken[:, :2] - centre) < self._taken[:, 2:] / 2 + half
        return not overlaps.all(axis=1).any()

    def take(self, *boxes: Floats) -> None:
        self._taken = np.vstack([self._taken, *boxes])


def scattered(count: int) -> list[int]:
    """A fixed shuffle of the items, since neighbours in the list are often close on the map."""
    return sorted(range(count), key=lambda item: item * GOLDEN % 1)


def arrange(
    spots: Floats,
    size: Floats,
    has_picture: Sequence[bool],
    label_width: Callable[[int], float] | None,
) -> Arrangement:
    """Place pictures, and labels if there is a `label_width`, at `spots` on a sheet of `size`."""
    tried = scattered(len(spots))[:MOST_TRIED]
    pictured = [item for item in tried if has_picture[item]]
    room_each = size.prod() / max(len(pictured), 1)
    found = Arrangement(float(np.clip(0.4 * room_each**0.5, SMALLEST_PICTURE, LARGEST_PICTURE)))
    sheet, side = _Sheet(size), found.picture_size + PICTURE_GAP

    def place_picture(item: int, shifts: Floats) -> None:
        for shift in shifts:
            x, y = spots[item] + side * shift
            boxes = [np.array([x, y, side, side])]
            if label_width:
                below = y - (side + LABEL_HEIGHT) / 2
                boxes.append(np.array([x, below, label_width(item), LABEL_HEIGHT]))
            if all(map(sheet.is_free, boxes)):
                sheet.take(*boxes)
                found.pictures[item] = Placed(boxes[0][:2], bool(shift.any()))
                if label_width:
                    found.labels[item] = Placed(boxes[1][:2], False)
                return

    def dot(item: int) -> Floats:
        return np.append(spots[item], [DOT, DOT])

    def place_label(item: int, width: float, reach: float) -> None:
        extent = np.array([width, LABEL_HEIGHT])
        for way in AROUND:
            centre = spots[item] + way * (extent / 2 + (reach / 2 if way.all() else reach))
            if sheet.is_free(box := np.append(centre, extent)):
                sheet.take(box, dot(item))
                found.labels[item] = Placed(centre, reach > LABEL_GAP)
                return

    for shifts in [IN_PLACE, ASIDE] if room_each > ROOMY * side**2 else [IN_PLACE]:
        for item in pictured:
            if item not in found.pictures:
                place_picture(item, shifts)
    if not label_width:
        return found
    plain, few = [item for item in tried if not has_picture[item]], len(spots) <= FEW
    most = MOST_IN_A_CROWD if len(spots) > MOST_TRIED else MOST_LABELS
    if few:
        sheet.take(*map(dot, plain))
    for reach in [LABEL_GAP, 4 * LABEL_GAP, 8 * LABEL_GAP] if few else [LABEL_GAP]:
        for item in plain:
            wanted = item not in found.labels and len(found.labels) < most
            if wanted and (few or sheet.is_free(dot(item))):
                place_label(item, label_width(item), reach)
    return found


def draw_map(
    axes: Axes,
    points: Floats,
    shown: tuple[int, int],
    covariances: Floats | None,
    names: Sequence[str] | None,
) -> None:
    """Draw the points, with ellipses and names if given. In one dimension, each item has a row."""
    is_flat = points.shape[1] == 1
    if is_flat:
        places = np.column_stack([points[:, 0], points[:, 0].argsort(kind="stable").argsort()])
    else:
        places = points[:, shown]
    area = float(np.clip(3000 / len(places), 1, 12))
    axes.scatter(places[:, 0], places[:, 1], s=area, color=ACCENT, linewidths=0, zorder=2)
    axes.margins(MARGIN)
    axes.set_xlabel(f"axis {shown[0] + 1}")
    if is_flat:
        axes.set_yticks([])
    else:
        axes.set_ylabel(f"axis {shown[1] + 1}")
        axes.set_aspect("equal")
    anchors = places.copy()  # of the labels
    if covariances is not None:
        some = scattered(len(places))[:FEW]  # more would hide the map
        if is_flat:
            reach = DEVIATIONS * np.sqrt(covariances[some, 0, 0])
            x, y = places[some].T
            axes.hlines(y, x - reach, x + reach, color=ACCENT, alpha=0.3)
            anchors[some, 0] += reach
        else:
            draw_ellipses(axes, places[some], in_view(covariances[some], shown), "xy")
    if names is not None:
        _draw_labels(axes, anchors, names, len(names) > FEW)


def _draw_labels(axes: Axes, places: Floats, names: Sequence[str], is_crowded: bool) -> None:
    """Label as many items as the axes have room for at their present size."""
    axes.autoscale_view()
    axes.apply_aspect()
    points_per_pixel = POINTS_PER_INCH / axes.figure.dpi
    spots = (axes.transData.transform(places) - axes.bbox.min) * points_per_pixel
    label = cache(lambda item: shortened(names[item], LONGEST_OF_MANY))
    width = cache(lambda item: label_width(label(item)))
    arranged = arrange(
        spots, np.array(axes.bbox.size) * points_per_pixel, [False] * len(names), width
    )
    leader = {"arrowstyle": "-", "color": QUIET, "linewidth": 0.4, "shrinkA": 0}
    for item, (centre, moved) in arranged.labels.items():
        text = axes.annotate(
            label(item),
            tuple(places[item]),
            tuple(centre - spots[item]),
            textcoords="offset points",
            arrowprops=leader if moved else None,
        )
        text.set(size=LABEL_SIZE, parse_math=False, usetex=False)
        text.set(horizontalalignment="center", verticalalignment="center_baseline")
        if is_crowded:
            text.set_bbox(BACKING)
