"""Sorts as generators that yield comparisons and receive answers, and a measure of disorder."""

from frft_engine.sorts.measure import disorder, reg
from frft_engine.sorts.merge import mergesort
from frft_engine.sorts.splay import splaysort

__all__ = ["disorder", "mergesort", "reg", "splaysort"]
