"""Answers as callers give them, brought into one table: for a fit, or for a session to start from.

Frames go through the reader, as files do. Bare arrays, alone or as cblearn's (X, y), hold indexes.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from frft_engine.answers import table
from frft_engine.answers.kinds import kind_of_rows
from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.menus import PICK
from frft_engine.answers.kinds.ordering import LIST, PAIR
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.read import read_frame
from frft_engine.answers.read.cells import plain, text_of
from frft_engine.answers.read.frames import Column, Frame, is_frame
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import Titles, is_item_title
from frft_engine.answers.table import Answers
from frft_engine.api.features import GivenFeatures, table_of
from frft_engine.common import checks
from frft_engine.common.arrays import NONE, Ints, repeats_an_item
from frft_engine.common.errors import InputError
from frft_engine.engine.roster import Roster
from frft_engine.evaluation.readings import check_reading
from frft_engine.models.features import Features, checked
from frft_engine.models.maps.data import Data

GivenAnswers: TypeAlias = ArrayLike | Answers | tuple[ArrayLike, ArrayLike]


def is_table(given: object) -> bool:
    """As opposed to bare rows."""
    return isinstance(given, Answers) or is_frame(given) or _is_x_and_y(given)


def as_answers(
    given: Any,
    question: str | None = None,
    picks: int | None = None,
    participants: Iterable[Any] | None = None,
    items: Sequence[Any] = (),
    usual: str = TRIPLET.name,
) -> Answers:
    """From `Answers`, a data frame, or (X, y). `question` is for where the table does not say.

    `items` are surely items in a frame, even if one is called NA. `usual` is as in `Request`.
    """
    if isinstance(given, Answers):
        if participants is not None:
            raise InputError("Answers know their own participants; leave participants out")
        return given
    if is_frame(given) or isinstance(given, Frame):
        frame = given if isinstance(given, Frame) else Frame.of(given)
        frame = frame._replace(items=frame.items or {str(item): item for item in items})
        answers = _from_frame(frame, {}, question, picks, participants, usual)
    else:
        answers = _from_x_and_y(given[0], given[1], question or usual, participants)
    for note in answers.notes:
        warnings.warn(note, stacklevel=4)
    return answers


def refuse_a_path(given: object) -> None:
    if isinstance(given, str | PathLike):
        raise InputError("answers must be rows or a table; for a file, give fe.read_answers(path)")


def _from_frame(
    frame: Frame,
    columns: dict[str, int],
    question: str | None,
    picks: int | None,
    participants: Iterable[Any] | None,
    usual: str = TRIPLET.name,
) -> Answers:
    if participants is not None:
        if "participant" in frame.titles:
            raise InputError("this frame has a column of participants; leave participants out")
        ids = np.array(_ids(participants, len(frame.labels)), object)
        frame = frame.with_column("participants", ids)
        columns = columns | {"participant": len(frame.columns)}
    try:
        return read_frame(
            frame, Request.checked(columns, None, question, picks)._replace(usual=usual)
        )
    except InputError as error:
        if "--" not in str(error):
            raise
        advice = 'In Python, give --FIELD TITLE as fe.read_answers(frame, columns={"FIELD": '
        advice += '"TITLE"}), and --question, --picks, --choices and --missing as its arguments'
        if "--count" not in str(error):
            advice += ". Bare indexes go in an array, and which side won goes in (X, y)"
        raise InputError(f"{error}. {advice}") from None


def _ids(participants: Iterable[Any], count: int) -> list[str]:
    if isinstance(participants, str | bytes | Mapping) or not isinstance(participants, Iterable):
        raise InputError(
            f"participants must have an id for each answer, not {checks.quoted(participants)}"
        )
    ids = list(map(text_of, participants))
    if len(ids) != count:
        raise InputError(f"there are {len(ids):,} participants' ids for {count:,} answers")
    return ids


def refuse_misread(
    answers: Answers,
    name: str = "answers",
    columns: Sequence[str] = (),
    question: str | None = None,
) -> None:
    """Refuse answers that show a map only if read another way. A session's own were not read."""
    if isinstance(answers.kind, Similarity) and (answers.question_ids < 0).all():
        try:
            check_reading(Data.from_answers(answers.without(answers.excluded)), columns, question)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None


# cblearn's (X, y).


def _is_x_and_y(given: object) -> bool:
    """Rows of answers are flat, so a table in the first place tells the two apart."""
    if not isinstance(given, tuple | list) or len(given) != 2:
        return False
    x = given[0]
    is_nested = isinstance(x, tuple | list) and bool(x) and np.iterable(x[0])
    return getattr(x, "ndim", 0) == 2 or (is_nested and not isinstance(x[0], str))


def questions_of(x: Any, kind: Kind) -> tuple[list[Column], bool]:
    """The columns of X that hold triplets or pairs, and whether their titles say who won."""
    if is_frame(x) and any((frame := Frame.of(x)).titles):
        titles = Titles(frame.titles)
        for fields in kind.places, kind.columns:
            if all(found := list(map(titles.field, fields))):
                return [frame.columns[at] for [at] in found], fields is kind.columns
        raise InputError(
            f"X has the columns {frame.titles!r:.300}, and needs {', '.join(kind.places)}"
        )
    array = np.asarray(x, None if isinstance(x, np.ndarray) else object)
    if array.ndim != 2 or array.shape[1] != kind.width:
        raise InputError(f"X must be rows of ({', '.join(kind.places)}), not shape {array.shape}")
    return list(array.T), False


def _from_x_and_y(
    x: Any, y: Any, question: str | None, participants: Iterable[Any] | None
) -> Answers:
    """`y` says whether the first option won: as booleans, or as counts that are negative if not.

    The sides stay unknown, since cblearn sorts the options.
    """
    if question not in (None, TRIPLET.name, PAIR.name):
        raise InputError(f"(X, y) is for triplets and pairs, not for {question}")
    kind = PAIR if question == PAIR.name else TRIPLET
    (*head, left, right), names_the_winners = questions_of(x, kind)
    counts = _counts(y, len(left))
    if names_the_winners and (counts < 0).any():
        raise InputError(
            "X has a column of winners, and y says that some of them lost; leave y out, or give "
            f"the columns {', '.join(kind.places)}"
        )
    if (counts >= 0).all() and (counts > 1).any():
        warnings.warn(
            "y is taken as counts, and left won them all; for right, give 0 or -1", stacklevel=5
        )
    ordered = [*head, np.where(counts < 0, right, left), np.where(counts < 0, left, right)]
    if not is_frame(x) and (indexes := _as_indexes(np.column_stack(ordered))) is not None:
        return _from_counted_rows(kind, indexes, np.abs(counts), participants)

    given = Frame.of(x) if is_frame(x) else Frame([], [], range(len(left)), {})
    frame = given._replace(titles=[*kind.columns, "y"], columns=[*ordered, np.abs(counts)])
    columns = {"count": kind.width + 1} if (np.abs(counts) != 1).any() else {}
    for title, column in zip(given.titles, given.columns, strict=True):
        if title and not is_item_title(plain(title)):
            frame = frame.with_column(title, column)
    return _from_frame(frame, columns, kind.name, None, participants)


def _as_indexes(rows: Column) -> Ints | None:
    """None if they are names, or have gaps."""
    rows = np.array(rows.tolist()) if rows.dtype == object else rows
    if rows.dtype.kind not in "iuf" or not rows.size:
        return None
    are_indexes = (rows >= 0) & (rows < checks.MAX_ITEMS) & (rows == rows.round())
    return rows.astype(np.int32) if are_indexes.all() else None


def _from_counted_rows(
    kind: Kind, rows: Ints, counts: Ints, participants: Iterable[Any] | None
) -> Answers:
    is_check = repeats_an_item(rows)
    left_out = {"rows with a count of 0": counts == 0, "rows that show an item twice": is_check}
    notes = [f"{why}, left out: {these.sum():,}" for why, these in left_out.items() if these.any()]
    kept = np.repeat(np.arange(len(rows)), np.where(is_check, 0, counts))
    answers = table.from_rows(kind, range(rows.max() + 1), rows[kept], notes=tuple(notes))
    if participants is None:
        return answers
    return table.with_participants(answers, np.array(_ids(participants, len(rows)), object)[kept])


def _counts(y: Any, length: int) -> Ints:
    values = np.ones(length, bool) if y is None else np.asarray(y)
    if values.dtype == object:  # as pandas leaves a column that once had gaps
        values = np.array(values.tolist())
    if values.shape != (length,):
        raise InputError(f"y must have a value for each of X's {length:,} rows, not {values.shape}")
    if values.dtype.kind not in "biuf" or (values != np.round(values.astype(float))).any():
        raise InputError("y must hold booleans, or whole numbers such as 1 and -1")
    if np.isin(values, (0, 1)).all():
        return np.where(values, 1, -1)
    total = np.abs(values.astype(float)).sum()
    checks.real_number("the number of answers in y", total, 0, checks.MAX_TRIPLES)
    return values.astype(int)


# For a fit.


def checked_data(
    given: Any,
    question: str | None,
    picks: int | None,
    n_items: int | None,
    participants: Iterable[Any] | None,
    features: GivenFeatures | None,
) -> tuple[Data, Sequence[Any]]:
    """The data, and the names of its items."""
    if is_table(given):
        answers = as_answers(given, question, picks, participants)
    else:
        answers = _from_rows(given, question or TRIPLET.name, picks, n_items, participants)
    kind, known = table.map_kind(answers), None
    if n_items is not None and not isinstance(given, Answers):
        answers = _among_indexes(answers, checks.item_count(n_items))
    if features is not None:
        answers, known = with_given_features(answers, features, isinstance(given, Answers))
    own = {"question": answers.question, "picks": answers.picks, "n_items": len(answers.items)}
    for name, value in {"question": question, "picks": picks, "n_items": n_items}.items():
        if value not in (None, own[name]):
            raise InputError(f"these answers have {name} {own[name]!r}, not {value!r}")
    data = Data.from_answers(answers.without(answers.excluded), known)
    if is_table(given):
        checks.answer_rows(data.rows, kind.columns, data.n)
    return data, answers.items


def with_given_features(
    answers: Answers, given: GivenFeatures, is_listed: bool
) -> tuple[Answers, Features]:
    """`with_features`. An array suits named items only if the caller has them listed in order."""
    features = table_of(given)
    is_named = answers.items and isinstance(answers.items[0], str)
    if is_named and not features.labels and not is_listed:
        raise InputError(
            "these answers name their items, and an array of features does not say which row "
            "is whose; give a mapping or a DataFrame by item"
        )
    return with_features(answers, features)


def with_features(answers: Answers, features: GivenFeatures) -> tuple[Answers, Features]:
    """Where the items are indexes, features for 0 to n - 1 bring in those that no answer names."""
    given = table_of(features)
    count = given.count()
    if not given.labels or set(given.labels) == set(map(str, range(count))):
        answers = _among_indexes(answers, count)
    return answers, checked(given, answers.items)


def _among_indexes(answers: Answers, count: int) -> Answers:
    """With the items 0 to count - 1, if its own are some of those."""
    if count > len(answers.items) and set(answers.items) <= set(range(count)):
        return table.with_items(answers, range(count), np.array(answers.items, int))
    return answers


def _from_rows(
    rows: ArrayLike,
    question: str,
    picks: int | None,
    n_items: int | None,
    participants: Iterable[Any] | None,
) -> Answers:
    refuse_a_path(rows)
    array = checks.numbers("answers", rows, advice="; for names or titles, give a DataFrame")
    kind = kind_of_rows(question, array.shape, picks)
    indexes, n = checks.answer_rows(array, kind.columns, n_items)
    answers = table.from_rows(kind, range(n), indexes)
    if participants is None:
        return answers
    return table.with_participants(answers, _ids(participants, len(indexes)))


def warn_of_missing_rows(given: object, items: Sequence[Any]) -> None:
    """For a map with no labels, whose rows a caller will match with items that they know."""
    if not is_frame(x := given[0] if _is_x_and_y(given) else given):  # type: ignore[index]
        return
    known, advice = Frame.of(x).items.values(), "fit(...).to_frame() says which row is whose"
    if missing := set(known).difference(items):
        cause = f"no answer names {checks.quoted(min(missing))}, so the map has no row for it"
        warnings.warn(f"{cause}; {advice}", stacklevel=3)
    elif not known and isinstance(items[0], int) and items[-1] != len(items) - 1:
        cause = f"the map has a row for each of {len(items):,} items from {items[0]} to {items[-1]}"
        warnings.warn(f"{cause}; {advice}. For indexes from 0, give n_items", stacklevel=3)


# For a session.


def about_the_roster(given: Iterable[Sequence[Any]], roster: Roster, kind: Kind) -> Answers:
    """The answers, checked, with the roster's items in the place of their own."""
    if is_table(given):
        answers = as_answers(given, kind.name, picks_to_read(kind), items=roster.names)
        return _with_the_rosters_items(answers, roster, kind)
    refuse_a_path(given)
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise InputError(f"answers must be rows of {_shape(kind)}, not {checks.quoted(given)}")
    rows = [_indexes(k, row, roster, kind) for k, row in enumerate(given)]
    return table.from_rows(kind, roster.names, np.array(rows, int).reshape(-1, kind.width))


def picks_to_read(kind: Kind) -> int | None:
    """The `picks` of a reader, which takes them only where a table can have several."""
    return kind.picks if kind.name in (PICK.name, LIST.name) else None


def _with_the_rosters_items(answers: Answers, roster: Roster, kind: Kind) -> Answers:
    if answers.question != kind.name:
        raise InputError(f"these answers are to {answers.question} questions, not {kind.name} ones")
    if answers.kind.columns != kind.columns:
        raise InputError(f"these answers are to {answers.kind.description}, not {kind.description}")
    # A file cannot tell the name "10" from the number.
    by_text = {str(name): name for name in roster.index}
    items = [i if i in roster.index else by_text.get(str(i), i) for i in answers.items]
    indexes = np.array([roster.index.get(item, NONE) for item in items], int)
    is_foreign = (indexes[answers.shown] == NONE).any(axis=1)
    is_wrong = table.informative(answers) & (is_foreign | repeats_an_item(answers.shown))
    if is_wrong.any():  # `_indexes` raises, and says what is wrong with the first
        number = int(is_wrong.argmax())
        _indexes(number, [items[at] for at in table.ordered(answers)[number]], roster, kind)
    for who in {*answers.participants} - {""}:
        checks.participant(who)
    for role in {*answers.roles}:
        checks.text("a role", role)
    # A check or a practice question may have shown something that is not among these items.
    return table.with_items(table.where(answers, ~is_foreign), roster.names, indexes)


def _indexes(number: int, row: Any, roster: Roster, kind: Kind) -> tuple[int, ...]:
    try:
        indexes = tuple(roster.index[item] for item in row)
    except KeyError as error:
        cause = f"there is no item {checks.quoted(error.args[0])}"
        raise InputError(f"answers, row {number}: {cause}") from None
    except TypeError:
        indexes = ()
    if len(indexes) != kind.width:
        raise InputError(f"answers, row {number}: {checks.quoted(row)} is not {_shape(kind)}")
    if len(set(indexes)) < kind.width:
        raise InputError(f"answers, row {number}: {checks.quoted(row)} names an item twice")
    return indexes


def _shape(kind: Kind) -> str:
    return f"({', '.join(kind.columns)})"
