"""Remarks on a set of answers: rows that are not fitted, and items that the rest leave open."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frft_engine.answers.kinds.similarity import Similarity, passes_check
from frft_engine.answers.table import CHECK, PRACTICE, SURPLUS, Answers, informative, map_kind
from frft_engine.common.arrays import Ints, repeats_an_item
from frft_engine.common.wording import counted, listed
from frft_engine.models.maps.canonical import Canonical, canonical
from frft_engine.models.maps.data import Data
from frft_engine.models.orders.scores import Belief

FEWEST_COPIES = 100  # a crowd may well agree on fewer repeats than this


def remarks(answers: Answers, has_features: bool = False) -> list[str]:
    found = list(answers.notes)
    if len(checks := answers.rows[answers.roles == CHECK]):
        found.append(f"attention checks, not fitted: {len(checks):,}")
        if isinstance(answers.kind, Similarity):
            found[-1] += (
                f", of which {(repeats_an_item(checks) & ~passes_check(checks)).sum():,} failed"
            )
    if practice := (answers.roles == PRACTICE).sum():
        found.append(f"practice answers, not fitted: {practice:,}")
    if surplus := (answers.roles == SURPLUS).sum():
        found.append(f"late answers that were repeats or past a limit, not fitted: {surplus:,}")
    if not isinstance(answers.kind, Similarity):
        return found
    return found + caveats(answers, answers.rows[informative(answers)], has_features)


def order_caveats(belief: Belief, items: Sequence[Any]) -> list[str]:
    """Warnings about an order: of two camps, of guesses, and of items that no answer connects."""
    data, groups, found = belief.data, belief.data.graph.groups, list[str]()
    if belief.scores.is_divided:
        found.append(
            "the participants form two camps with opposite orders, and this is their average; "
            "rank each camp by itself"
        )
    elif belief.trust < 0.5:
        found.append("these answers show no order so far: they are too few, or they are guesses")
    if not belief.groups.any() and belief.has_features:
        return found
    if len(unmentioned := np.flatnonzero(data.mentions == 0)):
        found.append(
            f"no answer mentions {len(unmentioned):,} of the items, so they may have any rank: "
            f"{listed(items[at] for at in unmentioned.tolist())}"
        )
    if len(groups) > 1:
        found.append(
            f"the items fall into {len(groups):,} groups that no answer connects, so only the "
            "order within a group is known; the smallest is "
            f"{listed(items[at] for at in groups[-1])}"
        )
    return found


def caveats(answers: Answers, rows: Ints, has_features: bool) -> list[str]:
    """Warnings about a map of these rows: the items in none of them, and the `weaknesses`."""
    found, mentions = [], np.bincount(rows.ravel(), minlength=len(answers.items))
    if len(unmentioned := np.flatnonzero(mentions == 0)):
        meaning = "come from their features alone" if has_features else "mean nothing"
        found.append(
            f"no answer mentions {len(unmentioned):,} of the items, so their places {meaning}: "
            f"{listed(answers.items[item] for item in unmentioned)}"
        )
    ordered = canonical(Data.of(map_kind(answers), len(answers.items), rows))
    return found + weaknesses(ordered, answers.items, has_features)


def weaknesses(ordered: Canonical, items: Sequence[Any], has_features: bool) -> list[str]:
    """Warnings of barely connected groups, and of copied answers. Features connect all items."""
    kind, rows = ordered.data.kind, ordered.data.rows
    found = [] if has_features else _divided(ordered, items)
    if has_copies(kind, rows, len(items)):
        found.append(
            f"the {len(rows):,} answers are to only {len(np.unique(kind.keys(rows))):,} different "
            "questions, and repeats never disagree; if they are copies, remove them, or the noise "
            "and the uncertainty come out too small, and people seem to agree"
        )
    return found


def has_copies(kind: Similarity, rows: Ints, n: int) -> bool:
    """Whether most rows look like copies: repeats that always agree, of few of the questions."""
    distinct = np.count_nonzero(np.diff(np.sort(kind.keys(rows)))) + 1
    if len(rows) - distinct < max(FEWEST_COPIES, len(rows) / 2) or distinct > kind.count(n) / 2:
        return False
    return bool(distinct == len(kind.votes(rows)[0]))


def _divided(ordered: Canonical, items: Sequence[Any]) -> list[str]:
    def named(group: Ints) -> str:
        return listed(items[at] for at in np.sort(ordered.items[group]))

    graph = ordered.data.graph
    if len(groups := graph.groups) > 1:
        return [
            f"the items fall into {len(groups):,} groups that no answer connects, so distances "
            f"between groups mean nothing; the smallest is {named(groups[-1])}"
        ]
    if cut := graph.weak_cut:
        return [
            f"the items fall into two groups with only {counted(cut.answers, 'answer')} between "
            "them, so distances between the groups mean little; ask questions that mix them. The "
            f"smaller is {named(cut.items)}"
        ]
    return []
