"""A wave: questions that go out together, as a list for each participant, to be answered elsewhere.

Its questions stay open under their list's name (see `holders`), until `imports` settles them.
"""

from dataclasses import replace

import numpy as np

from frft_engine.answers.table import FIT, HOLDOUT, ordered
from frft_engine.common import checks, streams
from frft_engine.common.arrays import Ints
from frft_engine.common.errors import InputError
from frft_engine.common.settings import HOLDOUT_SHARE, SEED
from frft_engine.engine import events as ev
from frft_engine.engine.engine import Engine
from frft_engine.engine.evidence import View
from frft_engine.engine.holders import holder, wave_and_list
from frft_engine.strategies import balance
from frft_engine.strategies.protocol import EXHAUSTED, Plan

MAX_LISTS, MAX_QUESTIONS = 2000, 200_000
ONE_AT_A_TIME = "has one question at a time, so it cannot ask a wave; use the strategy bayes"


def count(engine: Engine) -> int:
    """How many waves have gone out."""
    return max((found[0] for found in map(wave_and_list, engine.counts.asked) if found), default=0)


def check(engine: Engine, lists: int, length: int) -> None:
    """Refuse a wave that the session cannot ask. `length` leaves out practice."""
    if engine.strategy.plans_sorts:
        raise InputError(f"{engine.settings.strategy} {ONE_AT_A_TIME}")
    checks.whole_number("the number of participants in a wave", lists, 1, MAX_LISTS)
    checks.whole_number("the number of questions in a wave", lists * length, 0, MAX_QUESTIONS)
    if lists * length > engine.budget_left:
        raise InputError(
            f"{lists:,} lists of {length:,} would pass the budget, which has "
            f"{max(engine.budget_left, 0):,} answers left beside the open questions; ask for less, "
            "raise it, or release those"
        )


def plan(engine: Engine, wanted: int) -> Ints | None:
    """The strategy's questions for a wave, which may be fewer than wanted; None if it has stopped.

    The plan is logged without them, so that `ask` does not hand them out too.
    """
    while not engine.stopped_for_all:
        view = _view(engine)
        outcome = view.plan(wanted, as_a_wave=True)
        questions = nothing = np.zeros((0, engine.kind.width), int)
        if isinstance(outcome, Plan):
            assert isinstance(outcome.work, np.ndarray)
            questions, outcome = outcome.work[:wanted], outcome._replace(work=nothing)
        elif outcome.reason == EXHAUSTED:  # for one participant, but these are new ones
            outcome = Plan(nothing, outcome.memory or view.memory)
        if engine.accept(view, outcome) and isinstance(outcome, Plan):
            return questions
    return None


def fitted_share(engine: Engine, length: int) -> int:
    """How many questions of a list are left for the strategy, beside the held-out ones."""
    return length - int(engine.settings.values.get(HOLDOUT_SHARE.name, 0) * length)


def lists_of(engine: Engine, planned: Ints, lists: int, length: int) -> list[list[ev.Asked]]:
    """The next wave, not yet asked: these questions, the held-out ones, and a balanced rest."""
    kind, known, wave = engine.kind, _view(engine).evidence, count(engine) + 1
    rng, fitted = streams.wave(engine.settings[SEED], wave), lists * fitted_share(engine, length)
    earlier = np.r_[ordered(known.fitted), known.pending, planned]
    rest = balance.spread(kind, known.active, fitted - len(planned), earlier, rng)
    held_out = known.active[kind.draw(len(known.active), lists * length - fitted, rng)]
    order = _mixed(fitted, len(held_out), lists, rng)
    questions = np.r_[planned, rest, held_out][order]
    return [
        [
            ev.Asked(
                None,
                kind.shuffled(tuple(questions[at].tolist()), rng),
                holder(wave, number),
                FIT if order[at] < fitted else HOLDOUT,
            )
            for at in places
        ]
        for number, places in enumerate(balance.split(kind, questions, lists).tolist(), 1)
    ]


def _mixed(fitted: int, held_out: int, lists: int, rng: np.random.Generator) -> Ints:
    """A shuffle with whole rounds of held-out questions, so that each list gets equally many."""
    order = np.r_[rng.permutation(fitted), fitted + np.arange(held_out)]
    return np.asarray(rng.permutation(order.reshape(-1, lists)).ravel())


def _view(engine: Engine) -> View:
    """For people who have had no question yet, while those of earlier waves may still be out."""
    with engine.current():
        view = engine.view(holder(0, 0))
        out = [each.shown for each in engine.questions.open.values() if each.role == FIT]
    pending = np.reshape(out, (-1, engine.kind.width)).astype(int)
    return view._replace(evidence=replace(view.evidence, pending=pending))
