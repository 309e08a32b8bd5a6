"""Earlier answers, as the events that a new session starts with."""

from collections.abc import Iterable, Sequence
from typing import Any

from frft_engine import checks
from frft_engine.answers import FIT, UNINFORMATIVE, Answers, answer_kind, choices_of
from frft_engine.api.given_answers import as_answers, is_table
from frft_engine.engine import events as ev
from frft_engine.engine.roster import Roster
from frft_engine.errors import InputError
from frft_engine.observations import NONE
from frft_engine.questions.kind import Kind
from frft_engine.questions.pick import PICK
from frft_engine.settings import EXCLUDED


def imported(answers: Iterable[Sequence[Any]], roster: Roster, kind: Kind) -> list[ev.Event]:
    """`Answers` and frames bring their participants and roles; `Answers` also who is excluded."""
    if is_table(answers):
        picks = kind.picks if kind.name == PICK.name else None
        return _from_table(as_answers(answers, kind.name, picks), roster, kind)
    if isinstance(answers, str | bytes) or not isinstance(answers, Iterable):
        raise InputError(f"answers must be rows of {_shape(kind)}, not {checks.quoted(answers)}")
    return [ev.Imported(_indexes(k, row, FIT, roster, kind)) for k, row in enumerate(answers)]


def _from_table(answers: Answers, roster: Roster, kind: Kind) -> list[ev.Event]:
    if answers.question != kind.name:
        raise InputError(f"these answers are to {answers.question} questions, not {kind.name} ones")
    if (theirs := answer_kind(answers)).columns != kind.columns:
        raise InputError(f"these answers are to {theirs.description}, not {kind.description}")
    events: list[ev.Event] = []
    choices = [None if choice == NONE else choice for choice in choices_of(answers).tolist()]
    columns = answers.rows.tolist(), answers.participants, answers.roles, choices
    # A file cannot tell the name "10" from the number.
    by_text = {str(name): name for name in roster.index}
    items = [i if i in roster.index else by_text.get(str(i), i) for i in answers.items]
    for number, (row, who, role, choice) in enumerate(zip(*columns, strict=True)):
        names = [items[index] for index in row]
        # A check or a practice question may have shown something that is not among these items.
        if role not in UNINFORMATIVE or all(name in roster.index for name in names):
            indexes = _indexes(number, names, role, roster, kind)
            participant = checks.participant(who) if who else None
            role = checks.text("a role", str(role))
            events.append(ev.Imported(indexes, participant, role, choice))
    if answers.excluded:
        events.append(ev.Configured({EXCLUDED.name: EXCLUDED.checked(answers.excluded)}))
    return events


def _indexes(number: int, row: Any, role: str, roster: Roster, kind: Kind) -> tuple[int, ...]:
    try:
        indexes = tuple(roster.index[item] for item in row)
    except KeyError as error:
        cause = f"there is no item {checks.quoted(error.args[0])}"
        raise InputError(f"answers, row {number}: {cause}") from None
    except TypeError:
        indexes = ()
    if len(indexes) != kind.width:
        raise InputError(f"answers, row {number}: {checks.quoted(row)} is not {_shape(kind)}")
    if len(set(indexes)) < kind.width and role not in UNINFORMATIVE:
        raise InputError(f"answers, row {number}: {checks.quoted(row)} names an item twice")
    return indexes


def _shape(kind: Kind) -> str:
    return f"({', '.join(kind.columns)})"
