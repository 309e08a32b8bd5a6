"""FRFT Adaptive Sort at n = 500 with an exact oracle: questions, time, memory and snapshots."""

import json
import sys
import time
from statistics import median

from common import dataset, header, in_new_process, row
from memory import peak_megabytes

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle
from frft_engine.simulation.runner import Simulation
from frft_engine.simulation.scenario import Scenario


def questions(seeds: range) -> None:
    header(
        "data",
        "questions to 0.99",
        "at the stop",
        "lowest final τ_AP",
        "most questions for the last anchor",
    )
    for name, dim in (("cities", 3), ("mixture3", 3), ("mixture5", 5), ("cube5", 5)):
        runs = [
            Simulation.start(Scenario(name, seed=seed), strategy="frft", dim=dim) for seed in seeds
        ]
        curves = [[mark for mark in run.steps() if mark] for run in runs]
        assert all(run.session.stop_reason == "tolerance" for run in runs)
        reached = [next(mark.answers for mark in curve if mark.tau_ap >= 0.99) for curve in curves]
        row(
            name,
            f"{median(reached):,.0f} ({min(reached):,} to {max(reached):,})",
            f"{median(curve[-1].answers for curve in curves):,.0f}",
            f"{min(curve[-1].tau_ap for curve in curves):.4f}",
            f"{max(run.session.progress.questions[-1] for run in runs) / 500:.2f} n",
        )


def cities_run() -> dict[str, float]:
    import jax.monitoring

    events: list[str] = []
    jax.monitoring.register_event_duration_secs_listener(lambda name, *_, **__: events.append(name))
    truth = dataset("cities")
    session = fe.Session(500, dim=3, strategy="frft")
    session.run(Oracle(truth))
    return {
        "tau_ap": mean_tau_ap(truth, session.embedding()),
        "compilations": sum(name.endswith("backend_compile_duration") for name in events),
        "megabytes": peak_megabytes(),
    }


def costs() -> None:
    header("measure", "value")
    run = in_new_process(__file__, "cities")
    row("the cities, as a whole process", f"{run['process_seconds']:.1f} s")
    row("its peak memory", f"{run['megabytes']:.0f} MB")
    row("its compilations", run["compilations"])

    session = fe.Session(500, dim=3, strategy="frft", tolerance=0, budget=25_000)
    session.ask()
    start = time.perf_counter()
    for _ in range(2000):
        question = session.ask()
        assert question
        session.tell(question.id, min(question.left, question.right))
    row("`ask` plus `tell` within an anchor", f"{(time.perf_counter() - start) * 500:.0f} µs")

    session = fe.Session(500, dim=3, strategy="frft", tolerance=0, budget=25_000)
    session.run(Oracle(dataset("cities")))
    data = session.snapshot()
    start = time.perf_counter()
    answers = fe.Session.restore(data).progress.answers
    row(f"a snapshot of {answers:,} answers", f"{len(data) / 1000:.0f} kB")
    row("restoring it", f"{time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    if sys.argv[1:] == ["cities"]:
        print(json.dumps(cities_run()))
    else:
        costs()
        questions(range(5))
