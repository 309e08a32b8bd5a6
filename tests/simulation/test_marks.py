"""The learning curve of a strategy that goes by anchors."""

import numpy as np
import pytest

from frft_engine import Session
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation.runner import Simulation
from frft_engine.simulation.scenario import Scenario
from frft_engine.storage import snapshot


def finished(simulation):
    assert [mark for mark in simulation.steps() if mark] == simulation.curve
    return simulation


@pytest.mark.parametrize("noise", [0, pytest.param(0.05, marks=pytest.mark.slow)])
def test_each_anchor_is_marked_at_its_last_answer(noise):
    run = finished(
        Simulation.start(Scenario("mixture2", 40, noise), dim=2, strategy="frft", max_anchors=6)
    )
    ends = np.cumsum(run.session.progress.questions).tolist()
    assert [(mark.anchors, mark.answers) for mark in run.curve] == list(enumerate(ends, 1))
    assert run.curve[-1].tau_ap == mean_tau_ap(run.truth, run.session.embedding())


@pytest.mark.parametrize(("noise", "dim", "refits"), [(0, 3, 1), (0.05, 3, 4), (0, 2, 4)])
@pytest.mark.slow
def test_only_answers_that_a_map_can_satisfy_skip_the_refit(noise, dim, refits, monkeypatch):
    calls, embedding = [], Session.embedding
    monkeypatch.setattr(Session, "embedding", lambda self: calls.append(1) or embedding(self))
    finished(
        Simulation.start(Scenario("mixture3", 40, noise), dim=dim, strategy="frft", max_anchors=4)
    )
    assert len(calls) == refits


def test_a_pause_around_an_anchors_end_changes_no_mark():
    def start():
        return Simulation.start(Scenario("mixture2", 30), dim=2, strategy="frft", max_anchors=4)

    unbroken = finished(start()).curve
    for answers in range(unbroken[1].answers - 1, unbroken[1].answers + 2):
        first = start()
        list(zip(range(answers), first.steps(), strict=False))
        resumed = Simulation.resume(snapshot.decode(first.snapshot()))
        list(resumed.steps())
        assert resumed.curve == unbroken
