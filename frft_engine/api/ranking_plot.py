"""Draw scores with their intervals with matplotlib, a row per item. Needs the `plot` extra."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from frft_engine.api.plot import ACCENT, LONGEST_LABEL, QUIET, shortened

WIDTH, ROW, MARGINS = 7.0, 0.19, 0.9  # inches


def inches_for(rows: int) -> tuple[float, float]:
    return WIDTH, MARGINS + ROW * rows


def draw_scores(axes: Axes, rows: Sequence[Mapping[str, Any]], unit: str, total: int) -> None:
    """`rows` are the first of the `total` of `Ranking.table`."""
    low, score, high = np.array(
        [[row[f"score{end}"] for row in rows] for end in ("_low", "", "_high")]
    )
    places = np.arange(len(rows))
    axes.hlines(places, low, high, color=ACCENT, linewidth=1.2, alpha=0.6)
    axes.plot(score, places, "o", color=ACCENT, markersize=3.5)
    names = [shortened(str(row["item"]), LONGEST_LABEL) for row in rows]
    axes.set_yticks(places, names, parse_math=False)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlabel(f"score, in {unit}, with its 95% interval", loc="right")  # names may be long
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color=QUIET, alpha=0.12, linewidth=0.5)
    axes.spines[["top", "right", "left"]].set_visible(False)
    remarks = [f"The first {len(rows):,} of {total:,} items."] if len(rows) < total else []
    if len(breaks := np.flatnonzero(np.diff([row["group"] for row in rows]))):
        remarks.append("No answer connects items across a dashed line.")
    for at in breaks:
        axes.axhline(at + 0.5, color=QUIET, linewidth=0.7, linestyle="--")
    axes.set_title(" ".join(remarks), loc="left", size="small", color=QUIET)
