"""Every random stream, by name. A stream follows from a seed and from numbers in the log.

So nothing random has a state to store, and a resumed session draws what an unbroken one would.
"""

from hashlib import blake2b

from numpy.random import PCG64, Generator, SeedSequence, default_rng

# Spawned streams differ from every `default_rng(seed)`, and from each other. Give a new stream one.
_DATASET, _ORACLE, _COMPLETION, _INDIVIDUAL = 1, 2, 3, 4


def dataset(seed: int) -> Generator:
    return default_rng(SeedSequence(seed, spawn_key=(_DATASET,)))


def oracle(seed: int, skipped_draws: int) -> Generator:
    return Generator(PCG64(SeedSequence(seed, spawn_key=(_ORACLE,))).advance(skipped_draws))


def completion(seed: int) -> Generator:
    """For imagining how a sort will go on."""
    return default_rng(SeedSequence(seed, spawn_key=(_COMPLETION,)))


def individual_fit(seed: int) -> Generator:
    return default_rng(SeedSequence(seed, spawn_key=(_INDIVIDUAL,)))


def plan(seed: int, step: int) -> Generator:
    return default_rng([seed, step])


def random_question(seed: int, question: int) -> Generator:
    return default_rng([seed, question, 1])


def shared_questions(seed: int) -> Generator:
    """For those that every participant of a study gets."""
    return default_rng([seed, 0, 2])


def slots(seed: int, participant: str) -> Generator:
    """For where in someone's quota the shared questions and the checks come."""
    return default_rng([seed, 3, *participant.encode()])


def designed_question(seed: int, question: int) -> Generator:
    return default_rng([seed, question, 4])


def fit(seed: int) -> Generator:
    return default_rng(seed)


def traversal(seed: int) -> Generator:
    """For picking anchors and landmarks outside a session."""
    return default_rng(seed)


def folds(seed: int) -> Generator:
    return default_rng(seed)


def refit(seed: int, fold: int) -> Generator:
    return default_rng([seed, fold])


def guesses(seed: int) -> Generator:
    """For the lists on which the paper's sorts are compared."""
    return default_rng(seed)


def measurement() -> Generator:
    """The same numbers each time, so that two measurements differ only by what they measure."""
    return default_rng(0)


def lot(seed: int, job: int, question: tuple[int, ...]) -> bytes:
    """Random bytes to lay a question out with. A hash is far quicker than a generator."""
    return blake2b(" ".join(map(str, (seed, job, *question))).encode()).digest()
