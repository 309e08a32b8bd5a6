"""Uniformly random questions, with the fit and the stopping rules of `bayes`."""

from functools import partial

from frft_engine.strategies import bayes
from frft_engine.strategies.questions import uniform

# The questions do not depend on the beliefs, so those need refreshing far less often.
STRATEGY = bayes.STRATEGY._replace(
    plan=partial(
        bayes.plan,
        choose=lambda _, evidence, count, rng: uniform(evidence, count, rng),
        batches=8,
    )
)
