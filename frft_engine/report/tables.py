"""Results as CSV: an order's scores; a map's coordinates, and the distances between its items."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from frft_engine.answers.write import csv_text, guard
from frft_engine.common.errors import InputError

MAX_MATRIX_ITEMS = 2000  # a file of 28 MB, which a browser can still make

Items = Sequence[dict[str, Any]]  # the rows of `map_analysis.map_data`, or `Ranking.table`


def scores_csv(panels: Mapping[str, Items], by: str | None = None) -> str:
    """A row per item of each ranking. With `by`, a first column of that title says whose it is."""
    header = list(next(iter(panels.values()))[0])
    title = f"by_{by}" if by and by.casefold() in header else by
    rows = [[label, *map(_rounded, row.values())] for label in panels for row in panels[label]]
    rows.insert(0, [title, *header])
    return csv_text(row if by else row[1:] for row in rows)


def _rounded(cell: object) -> object:
    return round(cell, 4) + 0.0 if isinstance(cell, float) else cell  # not -0.0


def in_unit(items: Items, factor: float) -> Items:
    """The rows of an order's report, with their scores multiplied by `factor`."""
    lengths = "score", "error", "score_low", "score_high"
    return [row | {name: factor * row[name] for name in lengths} for row in items]


def coordinates_csv(items: Items) -> str:
    """A row per item: its position, and its covariance as standard deviations and correlations."""
    axes = range(len(items[0]["position"]))
    pairs = list(combinations(axes, 2))
    header = ["item", *(f"x{k + 1}" for k in axes), *(f"sd{k + 1}" for k in axes)]
    header += [*(f"r{i + 1}_{j + 1}" for i, j in pairs), "uncertainty", "answers"]

    def row(item: dict[str, Any]) -> list[object]:
        covariance = item["covariance"]
        sd = [max(covariance[k][k], 0) ** 0.5 for k in axes]
        correlations = (covariance[i][j] / (sd[i] * sd[j] or 1) for i, j in pairs)
        spread = (round(value, 5) + 0.0 for value in (*sd, *correlations))  # not -0.0
        return [str(item["item"]), *item["position"], *spread, item["uncertainty"], item["answers"]]

    return csv_text([header, *map(row, items)])


def check_matrix_size(count: int) -> None:
    if count > MAX_MATRIX_ITEMS:
        raise InputError(
            f"a matrix of distances takes up to {MAX_MATRIX_ITEMS:,} items, not {count:,}; "
            "write --coordinates, and work out the distances that you need from those"
        )


def distances_csv(items: Items) -> str:
    """The matrix of distances over all axes. static/report.js writes the same bytes."""
    points, labels = np.array([item["position"] for item in items]), _labels(items)
    lines = [["item", *labels]]
    for label, point in zip(labels, points, strict=True):
        distances = np.linalg.norm(points - point, axis=1).tolist()
        lines.append([label, ",".join(f"{each:.4f}" for each in distances)])
    return "".join(",".join(line) + "\r\n" for line in lines)


def for_page(items: Items) -> dict[str, Any]:
    """What the page needs to offer both tables."""
    return {
        "coordinates": coordinates_csv(items),
        "labels": _labels(items) if len(items) <= MAX_MATRIX_ITEMS else None,
        "most_items": MAX_MATRIX_ITEMS,
    }


def _labels(items: Items) -> list[str]:
    """The names as CSV cells, always quoted, so that no semicolon is taken for a separator."""
    return ['"' + guard(str(item["item"])).replace('"', '""') + '"' for item in items]
