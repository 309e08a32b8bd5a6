"""Sorts as generators that yield comparisons and receive answers, and a measure of disorder.

A sort yields a pair `(a, b)`, is sent True if `a` goes first, and returns the list. Whatever the
answers, these end with each item once, and never ask what earlier answers settle. To pause and
resume one, or [one of your own](own-sorts.md), give it to `Sorter`.

>>> sort = mergesort(["pear", "fig"])
>>> next(sort)
('pear', 'fig')
>>> sort.send(False)
Traceback (most recent call last):
StopIteration: ['fig', 'pear']
"""

from frft_engine.sorts.ford_johnson import merge_insertion
from frft_engine.sorts.insertion import binary_insertion
from frft_engine.sorts.measure import disorder, reg
from frft_engine.sorts.merge import mergesort
from frft_engine.sorts.natural import natural_mergesort, neatsort
from frft_engine.sorts.quick import quicksort
from frft_engine.sorts.selection import tournament
from frft_engine.sorts.splay import splaysort
from frft_engine.sorts.tim import timsort

__all__ = [
    "binary_insertion",
    "disorder",
    "merge_insertion",
    "mergesort",
    "natural_mergesort",
    "neatsort",
    "quicksort",
    "reg",
    "splaysort",
    "timsort",
    "tournament",
]
