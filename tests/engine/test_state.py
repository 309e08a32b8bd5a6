"""The three ways to a state agree: from a whole log, event by event, and by rolling back."""

import copy
import random
from collections import Counter

import numpy as np
import pytest
from helpers import meddle
from hypothesis import given, settings
from hypothesis import strategies as st

import frft_engine as fe
from frft_engine.answers.table import PRACTICE, SURPLUS, Reply, Submission
from frft_engine.api.base import new_record, wrap
from frft_engine.engine import evidence, imports
from frft_engine.engine.engine import Engine
from frft_engine.engine.sortings import FixedSorting
from frft_engine.engine.state import State

# None of these fits a map, within frft's first sort and the random start of bayes.
CASES = [
    (fe.Session, "triplet", 60, "frft", {"holdout": 0.2}),
    (fe.Session, "triplet", 4, "random_tails", {"holdout": 0.2}),
    (fe.Session, "triplet", 9, "random_tails", {}),
    (fe.Session, "odd_one_out", 900, "random", {"holdout": 0.2}),
    (fe.Session, "pick", 900, "bayes", {"options": 4, "picks": 2}),
    (fe.Sorter, "pair", 6, "quicksort", {}),
    (fe.Sorter, "pair", 30, "timsort", {}),
    (fe.Sorter, "pair", 5, "bayes", {}),
    (fe.Sorter, "pair", 6, "tournament", {"top": 2}),
]


def each_of(cases):
    """One case of single questions and one of a sort are quick."""
    quick, params = ("random_tails-9", "quicksort-6"), []
    for case in cases:
        name = f"{case[3]}-{case[2]}"
        params.append(pytest.param(case, id=name, marks=() if name in quick else pytest.mark.slow))
    return pytest.mark.parametrize("case", params)


def facts(state):
    """All that anything reads of a state."""
    leases, people = state.leases, ("a", "b", None)
    sorts = [
        (s.job, s.replies, {*(s.verdicts or ())}, s.questions, np.array(s.order).tolist())
        for s in evidence.sorts(state)
    ]
    return (
        (
            state.settings,
            state.stop,
            dict(state.attachments.get(imports.COPIES, {})),
            list(state.log.events()),
        ),
        (state.roster.names, state.roster.retired),
        (
            leases.status,
            leases.open,
            leases.counts.answered,
            +leases.standing_by_role,
            leases.skipped,
        ),
        (leases.reserved, leases.paid, copy.deepcopy(leases.counts)),
        [(leases.held_by(p), leases.answered_by(p), sorted(leases.had_by(p))) for p in people],
        [leases.answer(question) for question in range(len(leases))],
        (
            state.jobs.free,
            sorts,
            [s.pair for s in state.jobs.sorts.values() if isinstance(s, FixedSorting)],
        ),
        evidence.answers(state).table(),
        evidence.held_out(state).tolist(),
    )


def started(case):
    face, *arguments = case
    engine = Engine(new_record(*arguments))
    return engine, wrap(face, engine)


def practise(engine, session, rng, asked):
    """Now and then, ask a question that is free of the budget, or import an answer."""
    if rng.random() < 0.1 and asked:
        question = rng.randrange(len(engine.questions))
        choice = engine.kind.choice(rng.sample(range(engine.kind.options), engine.kind.picks))
        reply = Reply(question, engine.questions.asked(question).shown, choice, None)
        submission = Submission(rng.choice("ab"), True, (), [reply])
        engine.transaction(imports.take, engine, [submission], [], rng.random() < 0.3)
    if rng.random() < 0.1 and (question := engine.random_question("a", PRACTICE, set())):
        engine.transaction(engine.pose, question)
        asked.append(session.open_questions()[-1].question)


def reloaded(engine):
    record = engine.record()
    return State(record.settings, record.log)


@each_of(CASES)
@settings(max_examples=5)
@given(st.integers())
def test_a_whole_log_gives_the_state_that_its_events_did(case, seed):
    (engine, session), rng, asked = started(case), random.Random(seed), []
    for step in range(200):
        meddle(session, rng, asked)
        practise(engine, session, rng, asked)
        if step % 10 == 9:
            assert facts(engine.state) == facts(reloaded(engine))
            held_out = engine.view().evidence.held_out.rows
            assert np.array_equal(evidence.held_out(engine.state), held_out)
    given = Counter((row["participant"], row["role"]) for row in session.answers().table())
    assert engine.state.leases.counts.given == given
    assert engine.spent == sum(
        n for (_, role), n in given.items() if role not in (PRACTICE, SURPLUS)
    )
    reserved = sum(each.role != PRACTICE for each in engine.questions.open.values())
    assert engine.state.leases.reserved == reserved


@each_of(CASES[::2])
@settings(max_examples=5)
@given(st.integers())
def test_amending_the_columns_equals_amending_a_list(case, seed):
    (engine, session), rng, asked = started(case), random.Random(seed), []
    for _ in range(60):
        meddle(session, rng, asked)
    events = list(engine.state.log.events())
    places = *rng.sample(range(len(events)), len(events) // 2), len(events) + 1, len(events)
    edits = {place: rng.choice(events) for place in places}
    expected = [event for _, event in sorted((dict(enumerate(events)) | edits).items())]
    assert list(engine.state.log.amended(edits).events()) == expected


@each_of(CASES)
@settings(max_examples=5)
@given(st.integers())
def test_a_failed_transaction_is_taken_back_in_place(case, seed):
    (engine, session), rng, asked = started(case), random.Random(seed), []
    state = engine.state

    def fail(also_asked):
        for _ in range(rng.choice([1, 3, 12])):
            meddle(session, rng, also_asked)
            practise(engine, session, rng, also_asked)
        raise fe.StorageError

    for _ in range(25):
        for _ in range(6):
            meddle(session, rng, asked)
        before, memory = facts(state), engine.memory
        with pytest.raises(fe.StorageError):
            engine.transaction(fail, asked.copy())
        assert engine.state is state
        assert engine.memory is memory
        assert facts(state) == before
    assert facts(state) == facts(reloaded(engine))
