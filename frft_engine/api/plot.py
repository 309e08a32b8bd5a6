"""Draw a map with matplotlib. Needs the `plot` extra.

`draw_map` draws on axes that the user owns. The report's figures share its look and its `Layout`.
"""

from collections.abc import Container, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from numpy.typing import ArrayLike

from frft_engine.common.arrays import Floats

POINTS_PER_INCH = 72
LABEL_SIZE = 6.5
LONGEST_LABEL, LONGEST_OF_MANY = 48, 24  # letters
DEVIATIONS = 2
INK, QUIET, ACCENT = "#1d2330", "#5a6373", "#2159b8"
BACKING = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.3}  # behind a label
LEADER = {"arrowstyle": "-", "color": QUIET, "lw": 0.4, "patchA": None, "shrinkA": 0, "shrinkB": 0}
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


def title_axes(axes: Axes, shown: Sequence[int], shares: Sequence[float] | None = None) -> None:
    """Name the one or two axes that are shown, with each one's share of the variance if given."""
    for axis, k in zip((axes.xaxis, axes.yaxis), shown, strict=False):
        share = "" if shares is None else f" ({shares[k]:.0%} of the spread)"
        axis.set_label_text(f"axis {k + 1}{share}")
    if len(shown) == 1:
        axes.set_yticks([])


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
    if not name.isprintable():
        name = "".join(letter if letter.isprintable() else " " for letter in name)
    if len(name) <= longest:
        return name
    return f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"


def scattered(count: int) -> list[int]:
    """A fixed shuffle of the items, since neighbours in the list are often close on the map."""
    return sorted(range(count), key=lambda item: item * GOLDEN % 1)


class Placed(NamedTuple):
    """Where a picture or a label stands."""

    offset: Floats  # of its centre from its item
    moved: bool  # whether it is so far from its item that a line must join them


class Layout:
    """The pictures and labels that have room on some axes, placed so that none covers another.

    Lengths are in points. A box is its centre's x and y, its width and its height. The report's
    map-layout.js does the same for its page.
    """

    def __init__(
        self, axes: Axes, places: Floats, texts: Sequence[str] | None, pictured: Container[int] = ()
    ) -> None:
        """Without `texts`, only pictures are placed."""
        axes.autoscale_view()
        axes.apply_aspect()
        points_per_pixel = POINTS_PER_INCH / axes.figure.dpi
        self._axes, self._places, self._texts = axes, places, texts or ()
        self._spots = (axes.transData.transform(places) - axes.bbox.min) * points_per_pixel
        self._size, self._taken = np.array(axes.bbox.size) * points_per_pixel, np.empty((0, 4))
        self._label_size = cache(lambda item: np.array([_width(self._texts[item]), LABEL_HEIGHT]))
        self.pictures: dict[int, Placed] = {}
        self.labels: dict[int, Placed] = {}
        tried = scattered(len(places))[:MOST_TRIED]
        self._place_pictures([item for item in tried if item in pictured])
        if texts:
            self._place_labels([item for item in tried if item not in pictured])

    def draw_labels(self, among_dots: bool, colour: str | None = None) -> None:
        for item, (offset, moved) in self.labels.items():
            nearest_edge = (0.5 - offset / self._label_size(item)).clip(0, 1)
            text = self._axes.annotate(
                self._texts[item],
                tuple(self._places[item]),
                tuple(offset),
                textcoords="offset points",
                arrowprops=LEADER | {"relpos": nearest_edge} if moved else None,
                bbox=BACKING if among_dots else None,
                color=colour,
                zorder=2.5 if moved else 3,  # a line passes under pictures and the nearer labels
            )
            text.set(size=LABEL_SIZE, parse_math=False, usetex=False)
            text.set(horizontalalignment="center", verticalalignment="center_baseline")

    def _place_pictures(self, items: list[int]) -> None:
        room_each = self._size.prod() / max(len(items), 1)
        self.picture_size = float(np.clip(0.4 * room_each**0.5, SMALLEST_PICTURE, LARGEST_PICTURE))
        side = self.picture_size + PICTURE_GAP
        for shifts in [IN_PLACE, ASIDE] if room_each > ROOMY * side**2 else [IN_PLACE]:
            for item in items:
                if item not in self.pictures:
                    self._place_picture(item, side, side * shifts)

    def _place_picture(self, item: int, side: float, offsets: Floats) -> None:
        for offset in offsets:
            below = offset - [0, (side + LABEL_HEIGHT) / 2]
            boxes = [self._box(item, offset, [side, side])]
            if self._texts:
                boxes.append(self._box(item, below, self._label_size(item)))
            if all(map(self._is_free, boxes)):
                self._take(*boxes)
                self.pictures[item] = Placed(offset, bool(offset.any()))
                if self._texts:
                    self.labels[item] = Placed(below, False)
                return

    def _place_labels(self, items: list[int]) -> None:
        few = len(self._spots) <= FEW
        most = MOST_IN_A_CROWD if len(self._spots) > MOST_TRIED else MOST_LABELS
        if few:
            self._take(*map(self._box, items))
        for reach in [LABEL_GAP, 4 * LABEL_GAP, 8 * LABEL_GAP] if few else [LABEL_GAP]:
            for item in items:
                wanted = item not in self.labels and len(self.labels) < most
                if wanted and (few or self._is_free(self._box(item))):
                    self._place_label(item, reach)

    def _place_label(self, item: int, reach: float) -> None:
        size = self._label_size(item)
        for way in AROUND:
            offset = way * (size / 2 + (reach / 2 if way.all() else reach))
            if self._is_free(box := self._box(item, offset, size)):
                self._take(box, self._box(item))
                self.labels[item] = Placed(offset, reach > LABEL_GAP)
                return

    def _box(self, item: int, offset: ArrayLike = 0, size: ArrayLike = (DOT, DOT)) -> Floats:
        """By default, the item's dot."""
        return np.append(np.add(self._spots[item], offset), size)

    def _is_free(self, box: Floats) -> bool:
        centre, half = box[:2], box[2:] / 2
        if (centre < half).any() or (centre + half > self._size).any():
            return False
        overlaps = np.abs(self._taken[:, :2] - centre) < self._taken[:, 2:] / 2 + half
        return not overlaps.all(axis=1).any()

    def _take(self, *boxes: Floats) -> None:
        self._taken = np.vstack([self._taken, *boxes])


def _width(label: str) -> float:
    font = FontProperties(size=LABEL_SIZE)
    return text_to_path.get_text_width_height_descent(label, font, ismath=False)[0] + 2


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
    title_axes(axes, shown[: points.shape[1]])
    if not is_flat:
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
        texts = [shortened(name, LONGEST_OF_MANY) for name in names]
        Layout(axes, anchors, texts).draw_labels(among_dots=len(names) > FEW)
