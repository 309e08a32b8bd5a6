"""Answers in and out of a log."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from frft_engine.answers import FIT, Answers
from frft_engine.errors import InputError
from frft_engine.session.events import Event, Imported
from frft_engine.session.state import State, triple
from frft_engine.settings import Item, participant_name


def imported(answers: Iterable[Sequence[Any]], items: tuple[Item, ...]) -> list[Event]:
    if isinstance(answers, str | bytes) or not isinstance(answers, Iterable):
        raise InputError(f"answers must be rows of (head, winner, loser), not {answers!r:.60}")
    index = {item: position for position, item in enumerate(items)}
    who = answers.participants[answers._informative] if isinstance(answers, Answers) else repeat("")
    events: list[Event] = []
    for number, (row, participant) in enumerate(zip(answers, who, strict=False)):
        try:
            head, winner, loser = (index[item] for item in row)
        except KeyError as error:
            raise InputError(f"answers, row {number}: there is no item {error.args[0]!r}") from None
        except (TypeError, ValueError):
            raise InputError(
                f"answers, row {number}: {row!r} is not (head, winner, loser)"
            ) from None
        if len({head, winner, loser}) < 3:
            raise InputError(f"answers, row {number}: {row!r} names an item twice")
        name = participant_name(participant) if participant else None
        events.append(Imported(head, winner, loser, name))
    return events


def exported(state: State) -> Answers:
    """Every answer that was not withdrawn, in the order of arrival."""
    numbers: list[tuple[float | None, ...]] = [(None, None, None)] * len(state.imported)
    rows = [event[:3] for event in state.imported]
    who = [event.participant for event in state.imported]
    roles = [FIT] * len(rows)
    for question, answer in state.answers.items():
        asked = state.questions[question]
        rows.append(triple(asked, answer))
        who.append(answer.participant)
        roles.append(asked.role)
        numbers.append((answer.response_time, answer.chose_left, answer.time))
    milliseconds, chose_left, times = np.array(numbers, float).reshape(-1, 3).T
    return Answers(
        items=state.settings.items,
        rows=np.array(rows, np.int32).reshape(-1, 3),
        participants=np.array([name or "" for name in who], object),
        roles=np.array(roles, object),
        seconds=milliseconds / 1000,
        chose_left=chose_left,
        times=times / 1000,
    )
