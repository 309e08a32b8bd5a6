"""Maps on matplotlib's axes, for the report's figures and for `Fit.plot`."""
