"""The experiments of "Triple Selection for Ordinal Embedding"."""
