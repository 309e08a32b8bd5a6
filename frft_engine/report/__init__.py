"""Reports on a map or on two groups: the analysis as plain data, and its pages, figures and tables.

Throughout, `figures` is that data, which `--json` prints; a `Figure` is matplotlib's.
"""
