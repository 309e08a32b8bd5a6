"""`rank`, which turns answers into a `Ranking`, and the steps that the commands share."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import Any, overload

import numpy as np

from frft_engine.answers import table
from frft_engine.answers.kinds import order_kinds
from frft_engine.answers.kinds.base import is_item
from frft_engine.answers.kinds.menus import numbered
from frft_engine.answers.kinds.ordering import BEST_WORST, LIST, PAIR
from frft_engine.answers.read.cells import plain
from frft_engine.answers.read.collect import MOST_LABELS
from frft_engine.answers.read.frames import Frame
from frft_engine.answers.table import Answers
from frft_engine.api.features import GivenFeatures
from frft_engine.api.inputs import as_answers, is_table, refuse_a_path, with_given_features
from frft_engine.api.ranking import Ranking, order_of, warn_of_notes
from frft_engine.common import checks
from frft_engine.common.arrays import grouped
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.models.features import Features
from frft_engine.models.orders import batch
from frft_engine.models.orders.data import Data

MAX_ITEMS = 200_000
MAX_PAIRS = 20_000_000  # that the answers compare; a list of 6 has 15


@overload
def rank(
    answers: Any,
    *,
    by: None = None,
    question: str | None = None,
    participants: Iterable[Any] | None = None,
    features: GivenFeatures | None = None,
) -> Ranking: ...
@overload
def rank(
    answers: Any,
    *,
    by: str,
    question: str | None = None,
    participants: Iterable[Any] | None = None,
    features: GivenFeatures | None = None,
) -> dict[str, Ranking]: ...
def rank(
    answers: Any,
    *,
    by: str | None = None,
    question: str | None = None,
    participants: Iterable[Any] | None = None,
    features: GivenFeatures | None = None,
) -> Ranking | dict[str, Ranking]:
    """Scores and ranks, with intervals, from comparisons that you already have.

    A `TooFewAnswersWarning` names groups of items that no answer connects. See
    [ranking](ranking.md).

    Args:
        answers: Rows (winner, loser) of names or numbers. Or `Answers`, a DataFrame or a list of
            dicts, which may bring ties, counts, sides and participants. Those that are excluded
            are left out.
        by: The title of a column, such as "scene". It gives a dict with a `Ranking` for each of
            the column's values, as text.
        question: "list" or "best_worst", for rows of items from first to last. A table's titles
            say it themselves.
        participants: Who gave each answer. Reliable participants then count for more.
        features: A row of numbers per item, or just one, as for `embed`.

    >>> ranking = fe.rank([("teak", "oak"), ("oak", "elm"), ("teak", "elm")] * 10)
    >>> ranking.order(), ranking.probability("teak", "elm") > 0.9
    (['teak', 'oak', 'elm'], True)
    """
    if question is not None:
        checks.one_of("question", question, order_kinds())
    if _are_records(answers):
        answers = _frame_of_records(answers)
    elif not is_table(answers):
        answers, question = _frame_of(answers, question or PAIR.name), None
    found = as_answers(answers, question, None, participants, usual=PAIR.name)
    require_an_order(found, 'If they are pairs after all, give question="pair"')
    if question not in (None, found.question):
        raise InputError(f"these answers have question {found.question!r}, not {question!r}")
    known = None
    if features is not None:
        found, known = with_given_features(found, features, is_listed=found is answers)
    found = found.without(found.excluded)
    if by is None:
        warn_of_notes(ranking := ranking_of(found, known))
        return ranking
    rankings = rankings_by(by, found, known)
    for label, ranking in rankings.items():
        warn_of_notes(ranking, f"in {by} {label!r}, ")
    return rankings


def require_an_order(answers: Answers, advice: str) -> None:
    if answers.question not in order_kinds():
        raise InputError(
            f"these answers are to {answers.kind.description} questions, which give a map and not "
            f"an order. {advice}"
        )


def ranking_of(answers: Answers, features: Features | None = None) -> Ranking:
    """Of answers that are already checked, and have no excluded participant."""
    answers = with_placed_items(answers, features)
    data = Data.unrelated(table.where(answers, table.informative(answers)))
    return Ranking(order_of(batch.fit(data, features)), answers.items, data.rows[:0])


def with_placed_items(answers: Answers, features: Features | None) -> Answers:
    """Only the items that answers or features place. Refuses too few, or too many."""
    count = int(table.informative(answers).sum())
    if not count:
        raise InputError("there are no answers to rank by")
    if features is None:
        answers = table.with_own_items(answers)
    checks.whole_number("the number of items to rank", len(answers.items), 2, MAX_ITEMS)
    pairs = count * answers.kind.options * (answers.kind.options - 1) // 2
    checks.whole_number("the number of pairs that the answers compare", pairs, 1, MAX_PAIRS)
    return answers


def rankings_by(title: str, answers: Answers, features: Features | None) -> dict[str, Ranking]:
    """One for each value of a column, in the order that those first come up."""
    index, found = {item: at for at, item in enumerate(answers.items)}, {}
    answers = table.where(answers, table.informative(answers))
    parts = sorted(grouped(_labels(title, answers)).items(), key=lambda part: part[1][0])
    for code, rows in parts:
        own = table.with_own_items(table.where(answers, rows))
        items = [index[item] for item in own.items]
        found[answers.texts[code]] = ranking_of(own, features and Features(features.values[items]))
    return found


def _labels(title: object, answers: Answers) -> Any:
    titles = list(map(plain, answers.label_titles))
    if not isinstance(title, str):
        raise InputError(f"by must be the title of a column, not {checks.quoted(title)}")
    if plain(title) in titles:
        return answers.label_codes[:, titles.index(plain(title))]
    if plain(title) == "participant" and any(answers.participants):
        return answers.participant_codes
    known = f"there are {listed(answers.label_titles)}" if titles else "these answers have none"
    raise InputError(
        f"there is no column {title!r} to rank by, with up to {MOST_LABELS:,} different values; "
        f"{known}"
    )


def _are_records(given: object) -> bool:
    return (
        isinstance(given, list) and bool(given) and all(isinstance(each, Mapping) for each in given)
    )


def _frame_of_records(records: list[Mapping[str, Any]]) -> Frame:
    titles = list(dict.fromkeys(chain.from_iterable(records)))
    columns = [np.fromiter((each.get(title) for each in records), object) for title in titles]
    return Frame(list(map(str, titles)), columns, range(len(records)), {})


def _frame_of(rows: Any, question: str) -> Frame:
    """Bare rows as a frame, in which every name is surely an item."""
    refuse_a_path(rows)
    try:
        if isinstance(rows, Mapping | bytes):
            raise TypeError
        rows = rows if isinstance(rows, np.ndarray | Sequence) else list(rows)
        if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "iu":
            columns, items, lengths = list(rows.T), np.unique(rows).tolist(), {rows.shape[1]}
        else:
            rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
            lengths, cells = {*map(len, rows)}, list(chain.from_iterable(rows))
            items, width = list({*cells}), max(lengths, default=0)
            if len(lengths) > 1:
                cells = [cell for row in rows for cell in [*row, *[""] * (width - len(row))]]
            columns = list(np.fromiter(cells, object, len(cells)).reshape(len(rows), width).T)
            if any(issubclass(each, str | Set | Mapping) for each in {*map(type, rows)}):
                raise TypeError
    except TypeError:
        raise InputError(
            f"answers must be rows of (winner, loser) or a table, not {checks.quoted(rows)}"
        ) from None
    if not len(rows):
        raise InputError("there are no answers to rank by")
    if odd := [item for item in items if not is_item(item) or item == ""]:
        raise InputError(f"an item must be a name or a whole number, not {checks.quoted(odd[0])}")
    if len({isinstance(item, str) for item in items}) > 1:
        raise InputError("the items must be all names or all whole numbers")
    width = len(columns)
    if question == PAIR.name and lengths != {2}:
        raise InputError(
            f"a row must be (winner, loser), and one has {max(lengths - {2})} values. For items "
            'from first to last, give question="list"; for sides, ties or counts, a DataFrame'
        )
    titles = {
        PAIR.name: PAIR.columns,
        LIST.name: numbered("rank", width),
        BEST_WORST.name: ("best", *numbered("other", width - 2), "worst"),
    }
    names = {str(item): item if isinstance(item, str) else int(item) for item in sorted(items)}
    return Frame(list(titles[question]), columns, range(len(rows)), names)
