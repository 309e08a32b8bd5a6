"""Earlier answers for a new study to start from."""

import re
import warnings
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np

from frft_engine.answers.kinds.menus import PICK
from frft_engine.answers.read import read_answers
from frft_engine.answers.table import Answers, informative
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.engine import evidence
from frft_engine.storage.homes import Home, read_saved
from frft_engine.study.spelling import as_items
from frft_engine.study.stimuli import TEXT, Stimuli


def read_earlier(
    path: Home, question: str | None, picks: int | None, encoding: str | None
) -> Answers:
    """From a file of answers, a snapshot or a study. Its items' names are all strings."""
    if engine := read_saved(path):
        answers = evidence.answers(engine.state)
    else:
        assert isinstance(path, Path)
        try:
            answers = read_answers(path, question=question, picks=picks, encoding=encoding)
        except InputError as error:
            raise InputError(_without_flags(str(error))) from None
    for note in answers.notes:
        warnings.warn(
            _without_flags(note if str(path) in note else f"{path}: {note}"), stacklevel=2
        )
    return replace(answers, items=tuple(map(str, answers.items)))


def _without_flags(message: str) -> str:
    if not re.search(r"--(head|winner|options|choices|participant|role|seconds)\b", message):
        return message
    return (
        f"{message}. But those flags for columns are frft embed's; for --answers, give the columns "
        "the usual titles, with items in the winner's"
    )


def kind_settings(answers: Answers) -> dict[str, object]:
    """The settings that ask the same kind of question."""
    sizes = {"options": answers.rows.shape[1] - 1, "picks": answers.picks}
    return {"question": answers.question, **(sizes if answers.question == PICK.name else {})}


def stimuli_of(answers: Answers) -> Stimuli:
    return Stimuli(TEXT, _named(answers))


def about(stimuli: Stimuli, answers: Answers, path: Home) -> Answers:
    """With the study's own names for the items."""
    answers = replace(answers, items=as_items(answers.items, stimuli.names))
    known = set(stimuli.names)
    if strangers := [name for name in _named(answers) if name not in known]:
        raise InputError(
            f"{path} has answers about items that the study lacks: {listed(strangers, str)}. Its "
            f"own have names such as {stimuli.names[0]!r}; add those items, or take out those rows"
        )
    return answers


def fingerprint(answers: Answers) -> str:
    """By which a study knows the answers that it began with, so that one command also resumes."""
    return sha256(repr(list(answers)).encode()).hexdigest()[:16]


def _named(answers: Answers) -> tuple[str, ...]:
    return tuple(answers.items[index] for index in np.unique(answers.rows[informative(answers)]))
