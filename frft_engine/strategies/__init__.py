"""What to ask next. A new strategy is one module, and one line in `registry`."""
