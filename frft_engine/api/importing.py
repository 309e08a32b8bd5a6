"""Answers as callers give them, sorted into replies to a session's questions and other answers."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from frft_engine.answers import read
from frft_engine.answers.kinds.ordering import TIE, Ordering
from frft_engine.answers.read.cells import Table, text_of
from frft_engine.answers.read.containers import Tables
from frft_engine.answers.read.frames import Frame, coded, is_frame
from frft_engine.answers.read.replies import ReplyReader
from frft_engine.answers.read.replies.by_row import NoAnswers
from frft_engine.answers.read.replies.questionnaire import Questionnaire
from frft_engine.answers.read.request import Request
from frft_engine.answers.table import Answers, Reply, Submission, choices_of, in_milliseconds, where
from frft_engine.api.inputs import about_the_roster, picks_to_read, refuse_misread
from frft_engine.common.wording import counted, listed
from frft_engine.engine import events as ev
from frft_engine.engine import imports
from frft_engine.engine.engine import Engine
from frft_engine.engine.erasure import ALIASES
from frft_engine.engine.holders import wave_and_list
from frft_engine.strategies import registry


class Gathered(NamedTuple):
    submissions: list[Submission]
    others: list[Answers]  # with no question ids; their items are the roster's
    notes: list[str]  # on what was assumed or left out


def import_answers(
    engine: Engine,
    given: Any,
    request: Request,
    encoding: str | None = None,
    texts: Mapping[str, str] | None = None,
    replace: bool = False,
) -> imports.Tally:
    """Store all that is new, or else nothing. `texts` are those that stand for some items."""
    with engine.current() as state:
        shown, holders = (list(state.log.column(ev.Asked, f)) for f in ("shown", "participant"))
        holders = list(map(cache(_as_participant), holders))
        asked = Questionnaire(state.kind, state.roster.names, shown, holders, texts or {})
    request = request._replace(question=asked.kind.name, picks=picks_to_read(asked.kind))
    submissions, others, notes = _gathered(engine, given, asked, request, encoding)
    others = [answers for answers in others if len(answers.shown)]
    if others and isinstance(asked.kind, Ordering):
        registry.require_flexible(engine.settings, "take answers that have no question id")
    for answers in others:
        refuse_misread(answers)
    tally = engine.transaction(imports.take, engine, submissions, others, replace)
    engine.reconsider()
    if tally.erased:
        notes.append(
            f"{counted(tally.erased, 'answer')} left out, as they seem to be those of someone who "
            "was erased; if they are not, import them with their items and without question ids"
        )
    if renamed := [f"{name!r} as {stored!r}" for name, stored in tally.renamed.items()]:
        notes.append(f"going by their answers, these are stored otherwise: {listed(renamed, str)}")
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return tally


def _as_participant(holder: str | None) -> str | None:
    """Whose an answer is if nothing else says: "wave 1, list 2", or whoever was asked."""
    if holder and wave_and_list(holder):
        return holder.strip("()")
    return None if holder in ALIASES else holder


def _gathered(
    engine: Engine, given: Any, asked: Questionnaire, request: Request, encoding: str | None
) -> Gathered:
    if isinstance(given, Answers):
        return _of_answers(engine, about_the_roster(given, engine.roster, asked.kind))
    if is_frame(given):
        return _of_frame(engine, Frame.of(given), asked, request)
    if isinstance(given, str | os.PathLike):
        given = [Path(given)]
    if isinstance(given, Iterable) and not isinstance(given, np.ndarray | tuple | bytes | Mapping):
        given = list(given)
        if given and all(isinstance(each, str | os.PathLike) for each in given):
            return _of_files(engine, read.checked_paths(given), asked, request, encoding)
        if given and all(isinstance(each, Mapping) for each in given):
            titles = list(dict.fromkeys(title for each in given for title in each))
            rows = [[_cell(each.get(title)) for title in titles] for each in given]
            return _of_frame(engine, _frame([list(map(str, titles)), *rows]), asked, request)
    return Gathered([], [about_the_roster(given, engine.roster, asked.kind)], [])


def _of_answers(engine: Engine, answers: Answers) -> Gathered:
    """Those of a copy of this session have its question ids. Another session's only look alike."""
    questions, is_reply = engine.questions, np.zeros(len(answers.shown), bool)
    people: dict[str | None, Submission] = {}
    columns = answers.question_ids.tolist(), map(tuple, answers.shown.tolist()), choices_of(answers)
    for at, (question, shown, choice) in enumerate(zip(*columns, strict=True)):
        own = questions.asked(question) if 0 <= question < len(questions) else None
        if own and choice is not None and (own.shown, own.role) == (shown, answers.roles[at]):
            who, seconds = answers.participants[at] or None, answers.seconds[at]
            people.setdefault(who, Submission(who, bool(who), (), []))
            people[who].replies.append(Reply(question, shown, choice, in_milliseconds(seconds)))
            is_reply[at] = True
    return Gathered(list(people.values()), [where(answers, ~is_reply)], [])


def _of_frame(engine: Engine, frame: Frame, asked: Questionnaire, request: Request) -> Gathered:
    reader = ReplyReader(asked, request)
    rest = reader.add(frame.table(list(map(coded, frame.columns))))
    others = _read_frames(engine, [frame] if rest is None else _frames([rest]), request)
    return Gathered(reader.submissions(), others, reader.notes + _notes(others))


def _of_files(
    engine: Engine, paths: list[Path], asked: Questionnaire, request: Request, encoding: str | None
) -> Gathered:
    reader, tables = ReplyReader(asked, request), Tables(paths, 2, encoding)
    rests, without_ids = [], list[Table]()
    for table in tables:
        try:
            rest = reader.add(table)
        except NoAnswers as error:  # such as the wave's own file, in a folder of results
            tables.pass_over(table.name, table.was_named, error)
            continue
        if rest is None:
            without_ids.append(table._replace(batches=iter([])))  # its rows are read anew
        else:
            rests.append(rest)
    notes, others = list(tables.notes[:1]), _read_frames(engine, _frames(rests), request)
    if reader.sheets:
        paths = [Path(table.name) for table in without_ids if table.was_named]
        if unread := [*tables.passed_over, *(t.name for t in without_ids if not t.was_named)]:
            notes.append(f"not read, as they have no answers by question id: {listed(unread, str)}")
    elif (
        any(isinstance(error, NoAnswers) for error in tables.passed_over.values())
        and not without_ids
    ):
        raise tables.first_error()
    if paths:
        found = read.read(paths, request, encoding, map(str, asked.items)).answers
        others.append(about_the_roster(found, engine.roster, asked.kind))
    submissions = reader.submissions()
    return Gathered(submissions, others, list(dict.fromkeys(notes + reader.notes + _notes(others))))


def _read_frames(engine: Engine, frames: list[Frame], request: Request) -> list[Answers]:
    items = {str(item): item for item in engine.roster.names}
    found = (read.read_frame(frame._replace(items=items), request) for frame in frames)
    return [about_the_roster(answers, engine.roster, engine.kind) for answers in found]


def _frames(tables: list[list[list[str]]]) -> list[Frame]:
    return [_frame(rows) for rows in tables if rows[1:]]


def _frame(rows: Sequence[list[str]]) -> Frame:
    """From a header and the rows below it."""
    columns = [np.array(column, object) for column in zip(*rows[1:], strict=True)]
    return Frame(rows[0], columns, range(len(rows) - 1), {})


def _cell(value: object) -> str:
    if value is TIE:
        return str(TIE.value)
    return text_of(value.tolist() if isinstance(value, np.ndarray) else value)


def _notes(found: list[Answers]) -> list[str]:
    return [note for answers in found for note in answers.notes]
