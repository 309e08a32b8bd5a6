"""Tree selection (Knuth, 1998): a knockout tournament that is replayed for each further place."""

from collections.abc import Iterable

from frft_engine.common import checks
from frft_engine.sorts.protocol import Asking, Sort, T


def tournament(items: Iterable[T], top: int | None = None) -> Sort[T]:
    """Find the first `top` items in order, or all of them. It returns only those.

    The first takes n - 1 questions, and each further one at most ⌈log2 n⌉ - 1.
    """
    items = list(items)
    n = len(items)
    wanted = n if top is None else min(checks.whole_number("top", top, 1), n)
    # A complete binary tree: node k holds the winner of nodes 2 k and 2 k + 1, or None once all the
    # items below it have been taken. The leaves start at n.
    tree: list[int | None] = [None] * n
    tree += range(n)

    def play(node: int) -> Asking[T, None]:
        a, b = tree[2 * node], tree[2 * node + 1]
        a_wins = b is None or (a is not None and (yield items[a], items[b]))
        tree[node] = a if a_wins else b

    found: list[T] = []
    matches = list(reversed(range(1, n)))
    while len(found) < wanted:
        for node in matches:
            yield from play(node)
        winner = tree[1]
        assert winner is not None
        found.append(items[winner])
        leaf = n + winner
        tree[leaf] = None
        matches = [leaf >> up for up in range(1, leaf.bit_length())]
    return found
