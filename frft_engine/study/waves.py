"""A study's waves: lists as its design says, their table, and who has finished theirs."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from frft_engine.answers.table import PRACTICE
from frft_engine.common import checks, streams
from frft_engine.common.errors import InputError
from frft_engine.common.settings import SEED
from frft_engine.engine import COPIES, Asked, Engine, holder, wave_and_list, waves
from frft_engine.strategies.registry import explain_stop
from frft_engine.study import attention
from frft_engine.study.roll import COMPLETED, Roll
from frft_engine.study.script import Script
from frft_engine.study.setup import Study

# Not list or trial, which PsychoPy keeps for itself.
TITLES = "wave", "list_number", "trial_number", "question_id", "role"


def plan(study: Study, participants: int) -> list[list[Asked]]:
    """The next wave, a list for each participant. `Engine.pose` has yet to ask them."""
    engine, design = study.engine, study.design
    waves.check(engine, participants, design.quota)
    checks.whole_number(
        "the number of questions in a wave",
        participants * (design.quota + design.practice),
        0,
        waves.MAX_QUESTIONS,
    )
    length = design.quota - design.validation - design.checks
    planned = waves.plan(engine, participants * waves.fitted_share(engine, length))
    if planned is None:
        reason = str(engine.stop_reason)
        explained = explain_stop(engine.kind.name, engine.settings.strategy, reason)
        raise InputError(f"{study.home} has stopped ({reason}): {explained}")
    number, script = waves.count(engine) + 1, Script(engine, design)
    rng = streams.wave_script(engine.settings[SEED], number)
    holders = [holder(number, each + 1) for each in range(participants)]
    # A sort has no checks until some of its order is sure, and a retired item is not shown.
    scripted = engine.transaction(lambda: [script.in_advance(name, rng) for name in holders])
    lists = waves.lists_of(engine, planned, participants, design.quota - len(scripted[0]))
    for own, name, extras in zip(lists, holders, scripted, strict=True):
        for position, question in sorted(extras.items()):
            own.insert(position, question)
        drawn = engine.roster.active[
            engine.kind.draw(len(engine.roster.active), design.practice, rng)
        ]
        own[:0] = (Asked(None, tuple(shown), name, PRACTICE) for shown in drawn.tolist())
    return lists


def table(study: Study, wave: int) -> list[dict[str, Any]]:
    """A row for each question of a wave. Items' texts and checks' instructions have columns."""
    engine, stimuli = study.engine, study.stimuli
    rows: list[dict[str, Any]] = []
    trials = Counter[int]()
    for question in range(len(engine.questions)):
        asked = engine.questions.asked(question)
        if (place := wave_and_list(asked.participant)) and place[0] == wave:
            trials[place[1]] += 1
            names = dict(zip(engine.kind.places, engine.roster.named(asked.shown), strict=True))
            row = dict(zip(TITLES, (*place, trials[place[1]], question, asked.role), strict=True))
            texts = {f"{title}_text": stimuli.text(str(name)) for title, name in names.items()}
            row |= names | (texts if stimuli.texts else {})
            if study.design.checks:
                row["instruction"] = attention.instruction(engine, study.design, asked) or ""
            rows.append(row)
    if not rows:
        raise InputError(f"{study.home} has no wave {wave}; it has had {waves.count(engine)}")
    return rows


def unanswered(engine: Engine) -> list[int]:
    """The questions of waves that are still out."""
    held = engine.questions.open.items()
    return [question for question, asked in held if wave_and_list(asked.participant)]


def release_unanswered(engine: Engine) -> int:
    """Give those up, and say how many they were."""
    questions = unanswered(engine)
    for question in questions:
        engine.release(question)
    return len(questions)


def record_finishers(engine: Engine, participants: Iterable[str]) -> None:
    """Mark those who have answered a whole list, practice aside, as finished."""
    questions, originals = engine.questions, engine.attachments(COPIES)

    def by_list(ids: Iterable[int]) -> Counter[str | None]:
        asked = map(questions.asked, ids)
        return Counter(
            q.participant for q in asked if q.role != PRACTICE and wave_and_list(q.participant)
        )

    lengths = by_list(range(len(questions)))
    for who in participants:
        answered = by_list(
            {originals.get((who, each), each) for each in questions.answered_by(who)}
        )
        if any(count == lengths[name] for name, count in answered.items()):
            Roll(engine).record_step(who, COMPLETED)
