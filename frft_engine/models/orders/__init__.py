"""Orders from answers to pairs, as `embedding` has maps from triples. NumPy and SciPy suffice."""
