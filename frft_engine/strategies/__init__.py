"""What to ask next. A new strategy is one module and one line here."""

from frft_engine.strategies import frft

STRATEGIES = {
    "frft": frft.STRATEGY,
}
