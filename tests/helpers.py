"""Shared by the tests. Most use N items in 2 dimensions, since each new shape compiles anew."""

import subprocess
import sys

import numpy as np

from frft_engine.simulation import Oracle, mixture

N = 20
TRUTH = mixture(N, 2, seed=7)
EXACT = Oracle(TRUTH)


def answer(session, count=10**9, oracle=EXACT, participant=None):
    """Answer up to `count` questions, and return them."""
    asked = []
    while len(asked) < count and (q := session.ask(participant=participant)) is not None:
        session.tell(q.id, oracle(q.head, q.left, q.right), participant=participant)
        asked.append(q)
    return asked


def drive(sort, goes_before):
    """A sort's result, and its (a, b, answer) in order."""
    log = []
    try:
        pair = next(sort)
        while True:
            log.append((*pair, goes_before(*pair)))
            pair = sort.send(log[-1][2])
    except StopIteration as end:
        return end.value, log


def random_triples(truth, count, seed=0, **errors):
    rng, oracle = np.random.default_rng(seed), Oracle(truth, seed=seed, **errors)
    rows = []
    for _ in range(count):
        head, a, b = rng.choice(len(truth), 3, replace=False)
        rows.append((head, a, b) if oracle(head, a, b) == a else (head, b, a))
    return np.array(rows)


def satisfied(points, triples):
    head, winner, loser = (points[column] for column in np.asarray(triples).T)
    return np.mean(np.linalg.norm(head - winner, axis=1) < np.linalg.norm(head - loser, axis=1))


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def frft(*arguments, **options):
    return python("-m", "frft_engine", *arguments, **options)
