"""Every random generator that the package uses, by name.

Each is derived from a seed and from numbers in the log. So no random state is stored, and a resumed
session draws what an unbroken one would. Seeds are hashed, so that no stream equals a user's
`default_rng(seed)`: a fit could otherwise start from the very numbers that made a simulated truth.
"""

from hashlib import blake2b

from numpy.random import PCG64, Generator, SeedSequence, default_rng


def _named(name: str, seed: int, *numbers: int) -> Generator:
    digest = blake2b(" ".join(map(str, ("frft_engine", name, seed, *numbers))).encode()).digest()
    return default_rng(int.from_bytes(digest[:16]))


def completion(seed: int) -> Generator:
    """For simulating the rest of a sort, to estimate the questions that are left."""
    return _named("completion", seed)


def individual_fit(seed: int) -> Generator:
    return _named("individual fit", seed)


def plan(seed: int, step: int) -> Generator:
    return _named("plan", seed, step)


def random_question(seed: int, question: int) -> Generator:
    return _named("random question", seed, question)


def designed_question(seed: int, question: int) -> Generator:
    return _named("designed question", seed, question)


def fit(seed: int) -> Generator:
    return _named("fit", seed)


def traversal(seed: int) -> Generator:
    """For picking anchors and landmarks outside a session."""
    return _named("traversal", seed)


def folds(seed: int) -> Generator:
    return _named("folds", seed)


def halves() -> Generator:
    return _named("halves", 0)


def refit(seed: int, fold: int) -> Generator:
    return _named("refit", seed, fold)


def permutations(seed: int) -> Generator:
    """For the permutation test of two groups."""
    return _named("permutations", seed)


def guesses(seed: int) -> Generator:
    """For the lists on which the paper's sorts are compared."""
    return _named("guesses", seed)


def measurement() -> Generator:
    """The same numbers each time, so that two measurements differ only by what they measure."""
    return _named("measurement", 0)


def lot(seed: int, job: int, question: tuple[int, ...]) -> bytes:
    """Random bytes that order a question's options. A hash is far quicker than a generator."""
    return blake2b(" ".join(map(str, (seed, job, *question))).encode()).digest()


# Stored simulations and studies draw these again when they resume, so they can never change.


def dataset(seed: int) -> Generator:
    return default_rng(SeedSequence(seed, spawn_key=(1,)))


def oracle(seed: int, skipped_draws: int) -> Generator:
    return Generator(PCG64(SeedSequence(seed, spawn_key=(2,))).advance(skipped_draws))


def shared_questions(seed: int) -> Generator:
    """For the validation questions, which every participant of a study gets."""
    return default_rng([seed, 0, 2])


def slots(seed: int, participant: str) -> Generator:
    """For where in someone's quota the shared questions and the checks come."""
    return default_rng([seed, 3, *participant.encode()])
