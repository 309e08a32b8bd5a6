"""Splaysort (Moffat, Eddy and Petersson, 1996): few questions when the input is nearly in order."""

from collections.abc import Iterable

from frft_engine.sorts.protocol import Sort, T

NONE = -1
Children = tuple[list[int], list[int]]  # each node's earlier child, and each node's later child


def splaysort(items: Iterable[T]) -> Sort[T]:
    """Insert each item into a splay tree: n - 1 questions for a sorted or reversed list.

    The newest item is rotated to the root, so an item that belongs near it is placed quickly.
    """
    items = list(items)
    children = [NONE] * len(items), [NONE] * len(items)
    for new in range(1, len(items)):
        node, path = new - 1, []
        while node != NONE:
            side = 1 if (yield items[node], items[new]) else 0
            path.append((node, side))
            node = children[side][node]
        _splay(children, new, path)
    return [items[node] for node in _in_order(children, root=len(items) - 1)]


def _splay(children: Children, node: int, path: list[tuple[int, int]]) -> None:
    """Rotate `node` to the root, along the (ancestor, side taken) steps that led down to it."""

    def rotate(child: int, parent: int, side: int) -> None:
        children[side][parent], children[1 - side][child] = children[1 - side][child], parent

    while len(path) >= 2:
        (parent, side), (grandparent, upper_side) = path.pop(), path.pop()
        if side == upper_side:
            rotate(parent, grandparent, side)
            rotate(node, parent, side)
        else:
            rotate(node, parent, side)
            rotate(node, grandparent, upper_side)
    if path:
        rotate(node, *path.pop())


def _in_order(children: Children, root: int) -> list[int]:
    # With a stack of its own, since sorted input makes the tree n deep.
    order: list[int] = []
    stack: list[int] = []
    node = root
    while stack or node != NONE:
        if node != NONE:
            stack.append(node)
            node = children[0][node]
        else:
            order.append(stack.pop())
            node = children[1][order[-1]]
    return order
