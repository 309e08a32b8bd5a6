"""Plans made in the background, with the test in the place of the worker."""

from concurrent.futures import Future

import numpy as np
import pytest
from helpers import N, answer, shown

import frft_engine as fe
from frft_engine.api.base import new_record, wrap
from frft_engine.engine.engine import Engine
from frft_engine.engine.events import Answered
from frft_engine.engine.planner import Planner
from frft_engine.strategies.protocol import Plan


class Background:
    def __init__(self, face=fe.Session, question="triplet", n=N, strategy="random_tails"):
        self.engine = Engine(new_record(question, n, strategy, {}))
        self.session, self.work = wrap(face, self.engine), []
        self.planner = Planner(self.engine, self.submit)

    def submit(self, function, *arguments):
        self.work.append((Future(), function, arguments))
        return self.work[-1][0]

    def finish(self):
        future, function, arguments = self.work.pop()
        future.set_result(function(*arguments))
        self.planner.poll()


@pytest.fixture
def background():
    return Background()


def test_questions_are_random_until_a_plan_is_in(background):
    background.planner.poll()
    assert background.engine.ask_at_once("a")[1].job is None
    background.finish()
    assert background.engine.ask_at_once("b")[1].job == 0
    assert not background.work


def test_of_two_planners_one_plans_until_it_has_done_or_gives_up(background):
    other = Planner(background.engine, background.submit)
    background.planner.poll()
    other.poll()
    assert (len(background.work), other.is_busy) == (1, False)
    background.planner.close()
    other.poll()
    assert other.is_busy


def test_a_plan_that_an_event_has_outdated_is_dropped_and_made_again(background):
    background.planner.poll()
    background.session.configure(budget=500)
    background.finish()
    assert not background.engine.state.jobs.free
    background.finish()
    assert background.engine.state.jobs.free


def test_planning_goes_on_for_someone_who_has_had_every_waiting_question(background):
    engine = background.engine
    had = answer(background.session, N, participant="p")
    engine.accept(engine.view(), Plan(np.array([shown(q) for q in had]), engine.memory))
    background.planner.poll()
    assert not background.work
    question, asked = engine.ask_at_once("p")
    assert asked.job is None
    background.session.skip(question)
    background.planner.poll()
    background.finish()
    assert engine.ask_at_once("p")[1].job >= 2 * N


def test_someone_who_has_had_every_pair_waits_for_a_plan_that_repeats_some():
    background = Background(fe.Sorter, "pair", 2, "bayes")
    background.session.configure(min_gain=0)
    question, _ = background.engine.ask_at_once("p")
    background.session.tell(question, 0)
    with pytest.raises(fe.NotReady):
        background.engine.ask_at_once("p")
    background.planner.poll()
    background.finish()
    assert background.engine.ask_at_once("p")[1].job == 0


def test_someone_who_has_skipped_every_pair_is_let_go():
    background = Background(fe.Sorter, "pair", 2, "bayes")
    background.session.skip(background.engine.ask_at_once("p")[0])
    background.planner.poll()
    background.finish()
    assert background.engine.ask_at_once("p") is None


def test_an_answer_after_a_sorters_stop_is_weighed_in_the_background():
    background = Background(fe.Sorter, "pair", 3, "bayes")
    sorter, slow = background.session, background.session.ask(participant="slow")
    sorter.run(min)
    background.engine.tell(Answered(slow.id, slow.left > slow.right))
    background.planner.poll()
    background.finish()
    assert sorter.stop_reason is None
