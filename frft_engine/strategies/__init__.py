"""What to ask next. A new strategy is one module and one line here."""

from frft_engine.strategies import crowd_kernel, frft, random_tails

STRATEGIES = {
    "frft": frft.STRATEGY,
    "random_tails": random_tails.STRATEGY,
    "crowd_kernel": crowd_kernel.STRATEGY,
}
