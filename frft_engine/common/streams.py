"""Every random generator that the package uses, by name.

Each is derived from a seed and from numbers in the log. So no random state is stored, and a resumed
session draws what an unbroken one would. Seeds are hashed, so that no stream equals a user's
`default_rng(seed)`: a fit could otherwise start from the very numbers that made a simulated truth.
"""

from functools import partial
from hashlib import blake2b

from numpy.random import PCG64, Generator, SeedSequence, default_rng


def _named(name: str, seed: int, *numbers: int) -> Generator:
    digest = blake2b(" ".join(map(str, ("frft_engine", name, seed, *numbers))).encode()).digest()
    return default_rng(int.from_bytes(digest[:16]))


# A name is part of its stream's seed, so changing one changes results. These take a seed:
fit = partial(_named, "fit")
individual_fit = partial(_named, "individual fit")
folds = partial(_named, "folds")
traversal = partial(_named, "traversal")  # picks anchors and landmarks outside a session
completion = partial(_named, "completion")  # simulates the rest of a sort, to count its questions
permutations = partial(_named, "permutations")  # for the test of two groups
cheap_score = partial(_named, "cheap score")  # of a simulated sort
guesses = partial(_named, "guesses")  # the lists on which the paper's sorts are compared
item_numbers = partial(_named, "item numbers")  # by which a blind study's items go
# These take a seed and a number:
plan = partial(_named, "plan")  # the step's
refit = partial(_named, "refit")  # the fold's
random_question = partial(_named, "random question")  # the question's
designed_question = partial(_named, "designed question")  # the question's
wave = partial(_named, "wave")  # the wave's
wave_script = partial(_named, "wave script")  # likewise, for its checks and practice
# These are the same each time, so that two measurements differ only by what they measure:
measurement = partial(_named, "measurement", 0)
halves = partial(_named, "halves", 0)
rival = partial(_named, "rival")  # takes its number


def lot(seed: int, number: int, question: tuple[int, ...], *more: object) -> bytes:
    """Random bytes that order a question's options. A hash is far quicker than a generator."""
    return blake2b(" ".join(map(str, (seed, number, *question, *more))).encode()).digest()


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
