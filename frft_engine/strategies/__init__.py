"""Strategies, which choose what to ask next. A new one is a module, and a line in `registry`."""
