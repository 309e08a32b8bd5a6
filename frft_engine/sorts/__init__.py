"""Sorts as generators that yield comparisons and receive answers, and a measure of disorder.

A sort yields a pair `(a, b)`, is sent True if `a` goes first, and returns the list. Whatever the
answers, it ends with a permutation, and it never asks what its earlier answers settle. To pause and
resume one, give its name to `Sorter`.

>>> sort = mergesort(["pear", "fig"])
>>> next(sort)
('pear', 'fig')
>>> sort.send(False)
Traceback (most recent call last):
StopIteration: ['fig', 'pear']
"""

from frft_engine.sorts.insertion import binary_insertion
from frft_engine.sorts.measure import disorder, reg
from frft_engine.sorts.merge import mergesort
from frft_engine.sorts.natural import natural_mergesort, neatsort
from frft_engine.sorts.quick import quicksort
from frft_engine.sorts.splay import splaysort
from frft_engine.sorts.tim import timsort

__all__ = [
    "binary_insertion",
    "disorder",
    "mergesort",
    "natural_mergesort",
    "neatsort",
    "quicksort",
    "reg",
    "splaysort",
    "timsort",
]
