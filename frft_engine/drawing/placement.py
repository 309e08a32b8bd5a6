"""Which items of a figure get a picture or a label, and where, so that none covers another.

Lengths are in points. The report's map-layout.js does the same for its page, as its view changes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats

MOST_TRIED = 1200  # by then there is no room left
MOST_LABELS, MOST_IN_A_CROWD = 300, 80  # more would hide the shape of a crowd
FEW = 150  # up to so many dots, labels keep clear of all of them
LABEL_HEIGHT, LABEL_GAP, DOT = 7.5, 3.0, 4.0
SMALLEST_PICTURE, LARGEST_PICTURE, PICTURE_GAP = 22.0, 40.0, 1.5
ROOMY = 3  # times the area of the pictures; with less, moving them aside makes a tangle
AROUND = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
IN_PLACE = np.zeros((1, 2))
ASIDE = np.concatenate([far * AROUND for far in (0.4, 0.8, 1.3, 1.9)])  # in pictures' widths
GOLDEN = (5**0.5 - 1) / 2


class Placed(NamedTuple):
    centre: Floats
    moved: bool  # so far that a line must lead to it


@dataclass
class Arrangement:
    picture_size: float
    pictures: dict[int, Placed] = field(default_factory=dict)
    labels: dict[int, Placed] = field(default_factory=dict)


class _Sheet:
    """Boxes are rows of x, y, width and height, about their centres."""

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
    """The order in which items get room. Neighbours in the list are often neighbours on the map."""
    return sorted(range(count), key=lambda item: item * GOLDEN % 1)


def arrange(
    spots: Floats,
    size: Floats,
    has_picture: Sequence[bool],
    label_width: Callable[[int], float] | None,
) -> Arrangement:
    """`spots` lie on a sheet of `size`. Without `label_width` there are no labels."""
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
