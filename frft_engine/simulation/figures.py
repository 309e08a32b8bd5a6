"""Figures of simulations. Needs the `plot` extra."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from frft_engine.api.values import Rank
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.maps.geometry import project

Curve = Sequence[Mapping[str, Any]]
LARGEST_RADIUS = 9  # points


def error_map(
    axes: Axes,
    truth: Floats,
    errors: Floats,
    anchors: Sequence[int],
    on_globe: bool,
    largest: float | None = None,
) -> None:
    """Items at their true places, each in a circle whose radius is its distance error."""
    if on_globe:
        x, y = np.degrees([np.arctan2(truth[:, 1], truth[:, 0]), np.arcsin(truth[:, 2])])
        axes.set(xlabel="longitude", ylabel="latitude", xlim=(-185, 185), ylim=(-90, 90))
    else:
        x, y = project(np.c_[truth, np.zeros(len(truth))], 2).T
        axes.set(xlabel="first principal axis", ylabel="second principal axis")
    largest = largest or float(errors.max()) or 1
    areas = (2 * LARGEST_RADIUS * errors / largest) ** 2
    label = f"distance error (radius; largest {errors.max():.2g})"
    axes.scatter(x, y, s=areas, color="tab:red", alpha=0.3, linewidths=0, label=label)
    axes.scatter(x, y, s=2, color="0.15", linewidths=0)
    if chosen := list(anchors):
        axes.scatter(x[chosen], y[chosen], s=130, marker="*", color="tab:green", label="anchor")
    axes.legend(loc="lower left", fontsize="small", ncols=2)


def count_axis(axes: Axes, label: str) -> None:
    axes.set_xlabel(label)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.locator_params(axis="x", nbins=5)


def learning_curves(axes: Axes, curves: Mapping[str, Curve], measure: str) -> None:
    for name, curve in curves.items():
        answers, values = ([mark[key] for mark in curve] for key in ("answers", measure))
        axes.plot(answers, values, marker="o", markersize=3, label=name)
    count_axis(axes, "answers")
    axes.grid(alpha=0.3)
    if measure == "rmse":
        axes.set(ylabel="distance RMSE", yscale="log")
    else:
        axes.set_ylabel(r"mean $\tau_{AP}$")
        axes.set_ylim(top=1.02)


def simulation_figure(
    summaries: Sequence[Mapping[str, Any]], truth: Floats, errors: Floats
) -> Figure:
    """The last run's error map above every run's learning curves."""
    figure = Figure(figsize=(10, 8.5))
    # An automatic layout would double the time that drawing takes.
    figure.subplots_adjust(left=0.09, right=0.97, bottom=0.06, top=0.96, wspace=0.25, hspace=0.17)
    panels = figure.subplot_mosaic([["map", "map"], ["tau_ap", "rmse"]], height_ratios=(3, 2))
    last = summaries[-1]
    anchors = [anchor["item"] for anchor in last["anchors"]]
    on_globe = last["dataset"] == "cities"
    error_map(panels["map"], truth, errors, anchors, on_globe)
    name = Path(last["dataset"]).name.replace("$", r"\$")
    panels["map"].set_title(
        f"{name}, {last['n']:,} items: {last['strategy']} after "
        rf"{last['answers']:,} answers, $\tau_{{AP}}$ {last['tau_ap']:.4f}"
    )
    if on_globe:
        panels["map"].set_title("data: GeoNames, CC BY 4.0", loc="right", size="x-small")
    for measure in ("tau_ap", "rmse"):
        curves = {summary["strategy"]: summary["curve"] for summary in summaries}
        learning_curves(panels[measure], curves, measure)
    panels["tau_ap"].legend(loc="lower right")
    return figure


def sort_figure(
    summaries: Sequence[Mapping[str, Any]], true_ranks: Ints, ranks: Sequence[Rank]
) -> Figure:
    """The last run's ranks against the true ones, beside every run's learning curve."""
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    placed, curves = figure.subplots(1, 2)
    last, true = summaries[-1], true_ranks[[rank.item for rank in ranks]]
    if ranks[0].low:
        lows, highs = [rank.low for rank in ranks], [rank.high for rank in ranks]
        placed.vlines(true, np.array(lows), np.array(highs), color="0.8", label="interval")
    placed.scatter(true, [rank.rank for rank in ranks], s=8, zorder=2, label="rank")
    placed.set(xlabel="true rank", ylabel="rank found")
    placed.set_title(f"{last['n']:,} items: {last['strategy']} after {last['answers']:,} answers")
    placed.legend(loc="upper left")
    measure = "found" if last["top"] else "tau"
    for summary in summaries:
        answers, values = ([mark[key] for mark in summary["curve"]] for key in ("answers", measure))
        curves.plot(answers, values, marker="o", markersize=3, label=summary["strategy"])
    count_axis(curves, "answers")
    curves.set_ylabel(f"share of the first {last['top']:,} found" if last["top"] else "Kendall's τ")
    curves.set_ylim(top=1.02)
    curves.grid(alpha=0.3)
    curves.legend(loc="lower right")
    return figure
