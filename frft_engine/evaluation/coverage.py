"""Remarks on a set of answers: rows that are not fitted, and items that the rest leave open."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frft_engine.answers.kinds.similarity import Similarity, passes_check, repeats_an_item
from frft_engine.answers.table import CHECK, PRACTICE, SURPLUS, Answers, informative, map_kind
from frft_engine.common.arrays import Ints
from frft_engine.common.wording import listed

FEWEST_COPIES = 100  # a crowd may well agree on fewer repeats than this


def remarks(answers: Answers, has_features: bool = False) -> list[str]:
    found = list(answers.notes)
    if len(checks := answers.rows[answers.roles == CHECK]):
        failed = (repeats_an_item(checks) & ~passes_check(checks)).sum()
        found.append(f"attention checks, not fitted: {len(checks):,}, of which {failed:,} failed")
    if practice := (answers.roles == PRACTICE).sum():
        found.append(f"practice answers, not fitted: {practice:,}")
    if surplus := (answers.roles == SURPLUS).sum():
        found.append(f"late answers that were repeats or past a limit, not fitted: {surplus:,}")
    return found + caveats(answers, answers.rows[informative(answers)], has_features)


def caveats(answers: Answers, rows: Ints, has_features: bool) -> list[str]:
    """Warnings about a map of these rows: the items in none of them, and the `weaknesses`."""
    found, mentions = [], np.bincount(rows.ravel(), minlength=len(answers.items))
    if len(unmentioned := np.flatnonzero(mentions == 0)):
        meaning = "come from their features alone" if has_features else "mean nothing"
        found.append(
            f"no answer mentions {len(unmentioned):,} of the items, so their places {meaning}: "
            f"{listed(answers.items[item] for item in unmentioned)}"
        )
    return found + weaknesses(map_kind(answers), rows, answers.items, has_features)


def weaknesses(kind: Similarity, rows: Ints, items: Sequence[Any], has_features: bool) -> list[str]:
    """Warnings of unconnected groups, and of copied answers. Features connect all items."""
    found = [] if has_features else _unconnected(rows, items)
    if has_copies(kind, rows, len(items)):
        found.append(
            f"the {len(rows):,} answers are to only {len(np.unique(kind.keys(rows))):,} different "
            "questions, and repeats never disagree; if they are copies, remove them, or the noise "
            "and the uncertainty come out too small, and people seem to agree"
        )
    return found


def has_copies(kind: Similarity, rows: Ints, n: int) -> bool:
    """Whether most rows look like copies: repeats that always agree, of few of the questions."""
    questions, _ = kind.votes(rows)
    distinct = len(np.unique(questions))
    are_many = len(rows) - distinct >= max(FEWEST_COPIES, len(rows) / 2)
    return are_many and distinct == len(questions) and distinct <= kind.count(n) / 2


def groups(rows: Ints, n: int) -> Ints:
    """Per item, a label that it shares with those that a chain of answers connects it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.repeat(rows[:, 0], rows.shape[1] - 1), rows[:, 1:].ravel()
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(n, n))
    return np.asarray(connected_components(graph, directed=False)[1])


def _unconnected(rows: Ints, items: Sequence[Any]) -> list[str]:
    group = groups(rows, len(items))
    labels, sizes = np.unique(group, return_counts=True)
    labels, sizes = labels[sizes > 1], sizes[sizes > 1]  # an item alone is in no answer
    if len(labels) < 2:
        return []
    smallest = np.flatnonzero(group == labels[sizes.argmin()]).tolist()
    return [
        f"the items fall into {len(labels):,} groups that no answer connects, so distances "
        f"between groups mean nothing; the smallest is {listed(items[item] for item in smallest)}"
    ]
