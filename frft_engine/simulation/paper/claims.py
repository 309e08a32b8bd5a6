"""The numbers that test each of the paper's claims, from the tables of a sweep."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from frft_engine.common.arrays import Floats
from frft_engine.simulation.paper.experiments import Row


def grouped(rows: list[Row], *columns: str) -> dict[Any, list[Row]]:
    """The rows by their value in one column, or by their tuple of values in several."""
    groups = defaultdict(list)
    for row in rows:
        groups[itemgetter(*columns)(row)].append(row)
    return dict(groups)


def column(rows: list[Row], name: str) -> Floats:
    return np.array([row[name] for row in rows])


def median(rows: list[Row], name: str) -> float:
    return float(np.median(column(rows, name)))


def claims(tables: dict[str, list[Row]]) -> list[Row]:
    measures = {
        "O(nd log n) questions for a good embedding": _growth(tables["growth"]),
        "d log n anchors suffice": _anchors_needed(tables["growth"]),
        "O(n) per later anchor, O(n^2) for every ranking": _all_anchors(tables["all_anchors"]),
        "the hybrid asks the least": _sort_totals(tables["anchors"]),
    }
    return [
        {"claim": claim, "measure": measure, "value": round(float(value), 3)}
        for claim, values in measures.items()
        for measure, value in values
    ]


def _growth(rows: list[Row]) -> Iterator[tuple[str, float]]:
    n, dim, questions = (column(rows, key) for key in ("n", "dim", "questions"))
    for name, factor in (("d", dim), ("(d + 2)", dim + 2)):
        design = np.c_[np.ones(len(rows)), np.log(n * np.log2(n)), np.log(factor)]
        _, of_n, of_dim = np.linalg.lstsq(design, np.log(questions))[0]
        yield f"a in (n log n)^a {name}^b", of_n
        yield f"b in (n log n)^a {name}^b", of_dim
    ratio = questions / (n * dim * np.log2(n))
    yield "least questions / (n d log2 n)", ratio.min()
    yield "most questions / (n d log2 n)", ratio.max()


def _anchors_needed(rows: list[Row]) -> Iterator[tuple[str, float]]:
    for n, group in grouped(rows, "n").items():
        ratios = [row["anchors"] / (row["dim"] * np.log(n)) for row in group]
        yield f"n = {n}: most anchors / (d ln n)", max(ratios)


def _all_anchors(rows: list[Row]) -> Iterator[tuple[str, float]]:
    totals = {}
    for n, group in sorted(grouped(rows, "n").items()):
        totals[n] = sum(row["questions"] for row in group)
        later = median(group[n // 2 :], "questions")
        yield f"n = {n}: questions / n, median of the later half", later / n
        yield f"n = {n}: all questions / n^2", totals[n] / n**2
    yield "a in n^a", np.polyfit(np.log(list(totals)), np.log(list(totals.values())), 1)[0]


def _sort_totals(rows: list[Row]) -> Iterator[tuple[str, float]]:
    for sort, group in grouped(rows, "sort").items():
        count = len(grouped(group, "dataset", "seed"))
        total = sum(row["questions"] for row in group)
        yield f"{sort}: mean questions for {group[0]['anchors']} anchors", round(total / count)
