"""The paper's figures, from the tables of a sweep."""

import numpy as np
from matplotlib.figure import Figure

from frft_engine.simulation.figures import count_axis, error_map
from frft_engine.simulation.paper.claims import column, grouped, median
from frft_engine.simulation.paper.experiments import Row
from frft_engine.simulation.paper.sweep import DATASETS, METHODS
from frft_engine.simulation.scenario import Scenario
from frft_engine.strategies.maps.frft import HYBRID


def figures(tables: dict[str, list[Row]]) -> dict[str, Figure]:
    return {
        "figure1_error_maps": _error_maps(tables["error_maps"]),
        "figure2_disorder": _disorder([row for row in tables["anchors"] if row["sort"] == HYBRID]),
        "figure3_learning_curves": _learning_curves(tables["curves"]),
        "sorts": _sorts(tables["sorts"]),
        "growth": _growth(tables["growth"], tables["all_anchors"]),
    }


def _error_maps(rows: list[Row]) -> Figure:
    figure = Figure(figsize=(14, 4.3), layout="constrained")
    truth, largest = Scenario("cities", rows[0]["n"]).points(), max(row["error"] for row in rows)
    panels = zip(figure.subplots(1, 2), grouped(rows, "method", "answers").items(), strict=True)
    for axes, ((method, answers), group) in panels:
        errors = column(group, "error")
        anchors = [row["item"] for row in group if row["anchor"]]
        error_map(axes, truth, errors, anchors, on_globe=True, largest=largest)
        axes.set_title(f"{METHODS[method]}, {answers:,} answers")
    figure.supxlabel("Both on one scale. Cities: GeoNames, CC BY 4.0", size="small")
    return figure


def _disorder(rows: list[Row]) -> Figure:
    datasets = grouped(rows, "dataset")
    figure = Figure(figsize=(3.5 * len(datasets), 3.4), layout="constrained")
    panels = figure.subplots(1, len(datasets), sharey=True, squeeze=False)[0]
    for axes, (dataset, group) in zip(panels, datasets.items(), strict=True):
        for seed, run in grouped(group, "seed").items():
            axes.plot(column(run, "anchor"), column(run, "disorder"), ".-", label=f"seed {seed}")
        axes.axvline(DATASETS[dataset] + 1, color="0.5", linestyle=":", label="d + 1")
        axes.set(title=dataset, xlabel="anchor", ylim=(0, None))
        axes.locator_params(axis="x", integer=True)
    panels[0].set_ylabel(r"disorder of the guess, $\log_2$(Reg) per item")
    panels[0].legend()
    return figure


def _learning_curves(rows: list[Row]) -> Figure:
    datasets = grouped(rows, "dataset")
    figure = Figure(figsize=(max(9, 3.8 * len(datasets)), 7.5), layout="constrained")
    panels = figure.subplots(2, len(datasets), sharex="col", squeeze=False)
    for pair, (dataset, group) in zip(panels.T, datasets.items(), strict=True):
        by_method = grouped(group, "method")
        for method, name in METHODS.items():
            steps = grouped(by_method[method], "step").values()
            x = np.array([median(step, "triples") for step in steps])
            full = np.array([median(step, "satisfied") == 1 for step in steps])
            for axes, measure in zip(pair, ("rmse", "tau_ap"), strict=True):
                y = np.array([median(step, measure) for step in steps])
                (line,) = axes.plot(x, y, label=name)
                axes.plot(x[full], y[full], "*", color=line.get_color())
                axes.grid(alpha=0.3, visible=True)
        pair[0].set(title=dataset, yscale="log")
        count_axis(pair[1], "triples")
    panels[0, 0].set_ylabel("distance RMSE")
    panels[1, 0].set_ylabel(r"mean $\tau_{AP}$")
    panels[0, 0].plot([], [], "*", color="0.3", label="all triples satisfied")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _sorts(rows: list[Row]) -> Figure:
    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes = figure.subplots()
    for sort, group in grouped(rows, "sort").items():
        steps = grouped(group, "step").values()
        x, y = ([median(step, key) for step in steps] for key in ("disorder", "questions"))
        axes.plot(x, y, marker=".", label=sort)
    axes.set(xlabel=r"disorder of the guess, $\log_2$(Reg) per item", ylabel="questions")
    axes.set(title=f"Sorting {rows[0]['n']} items", ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend(ncols=2)
    return figure


def _growth(needed: list[Row], all_anchors: list[Row]) -> Figure:
    figure = Figure(figsize=(11, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    for dim, group in grouped(needed, "dim").items():
        by_n = {n: median(runs, "questions") for n, runs in grouped(group, "n").items()}
        ratios = [questions / (n * dim * np.log2(n)) for n, questions in by_n.items()]
        left.plot(list(by_n), ratios, marker="o", label=f"d = {dim}")
    left.set(title=r"To reach $\tau_{AP}$ 0.99", xlabel="n", ylabel=r"questions / ($n d \log_2 n$)")
    for n, run in sorted(grouped(all_anchors, "n").items()):
        right.plot(column(run, "anchor"), column(run, "questions") / n, label=f"n = {n}")
    right.set(title="All n anchors, d = 3", xlabel="anchor", ylabel="questions / n", xscale="log")
    for axes in (left, right):
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
        axes.legend()
    return figure
