"""What a set of answers cannot tell, and what became of its rows."""

import numpy as np

from frft_engine.answers import CHECK, PRACTICE, SURPLUS, Answers, informative
from frft_engine.arrays import Ints
from frft_engine.questions.similarity import passes_check, repeats_an_item

NAMES_SHOWN = 8


def remarks(answers: Answers, has_features: bool = False) -> list[str]:
    """The reader's notes, then checks, unmentioned items and unconnected groups."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    def names(indexes: Ints) -> str:
        shown = ", ".join(repr(answers.items[index]) for index in indexes[:NAMES_SHOWN])
        return shown + (", ..." if len(indexes) > NAMES_SHOWN else "")

    found, n, rows = list(answers.notes), len(answers.items), answers.rows[informative(answers)]
    if len(checks := answers.rows[answers.roles == CHECK]):
        failed = (repeats_an_item(checks) & ~passes_check(checks)).sum()
        found.append(f"attention checks, not fitted: {len(checks):,}, of which {failed:,} failed")
    if practice := (answers.roles == PRACTICE).sum():
        found.append(f"practice answers, not fitted: {practice:,}")
    if surplus := (answers.roles == SURPLUS).sum():
        found.append(f"late answers that were repeats or past a limit, not fitted: {surplus:,}")
    mentioned = np.bincount(rows.ravel(), minlength=n) > 0
    if not mentioned.all():
        meaning = "come from their features alone" if has_features else "mean nothing"
        found.append(
            f"no answer mentions {(~mentioned).sum():,} of the items, so their places {meaning}: "
            f"{names(np.flatnonzero(~mentioned))}"
        )
    if has_features:  # which connect all items
        return found
    edges = np.repeat(rows[:, 0], rows.shape[1] - 1), rows[:, 1:].ravel()
    graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(n, n))
    group = connected_components(graph, directed=False)[1]
    labels, sizes = np.unique(group[mentioned], return_counts=True)
    if len(labels) > 1:
        found.append(
            f"the items fall into {len(labels):,} groups that no answer connects, so distances "
            f"between groups mean nothing; the smallest is "
            f"{names(np.flatnonzero(group == labels[sizes.argmin()]))}"
        )
    return found
