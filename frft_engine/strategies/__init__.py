"""What to ask next. A new strategy is one module and one line here."""

from frft_engine.strategies import bayes, crowd_kernel, frft, random_tails, uniform

STRATEGIES = {
    "frft": frft.STRATEGY,
    "bayes": bayes.STRATEGY,
    "random": uniform.STRATEGY,
    "random_tails": random_tails.STRATEGY,
    "crowd_kernel": crowd_kernel.STRATEGY,
}
