"""How items look in a figure. Needs the `plot` extra."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from frft_engine.arrays import Floats

POINTS_PER_INCH = 72
LABEL_SIZE = 6.5
LONGEST_LABEL, LONGEST_OF_MANY = 48, 24  # letters
DEVIATIONS = 2
INK, QUIET, ACCENT = "#1d2330", "#5a6373", "#2159b8"
BACKING = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.3}  # of a label in a crowd


def in_view(covariances: Floats, shown: tuple[int, int]) -> Floats:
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
    """The covariances, and the `least` diameter, are in those units."""
    variances, directions = np.linalg.eigh(covariances)
    short, long = (2 * DEVIATIONS * np.sqrt(variances.clip(0))).clip(least).T
    angles = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1]))
    ellipses = EllipseCollection(
        long, short, angles, units=units, offsets=places, offset_transform=axes.transData
    )
    ellipses.set(facecolor=(ACCENT, 0.07), edgecolor=(ACCENT, 0.3), linewidth=0.3, zorder=1)
    axes.add_collection(ellipses, autolim=False)


def shortened(name: str, longest: int) -> str:
    """From the middle, since the names of files tend to differ at their ends."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    if len(name) <= longest:
        return name
    return f"{name[: longest // 2]}…{name[1 - longest // 2 :]}"


def label_width(label: str) -> float:
    """In points."""
    font = FontProperties(size=LABEL_SIZE)
    return text_to_path.get_text_width_height_descent(label, font, ismath=False)[0] + 2
