"""Shared by the tests. Most use N items in 2 dimensions, since each new shape compiles anew."""

import contextlib
import subprocess
import sys

import numpy as np

import frft_engine as fe
from frft_engine.simulation import Oracle, mixture

N = 20
TRUTH = mixture(N, 2, seed=7)
EXACT = Oracle(TRUTH)


def answer(session, count=10**9, oracle=EXACT, participant=None):
    """Answer up to `count` questions, and return them."""
    asked = []
    while len(asked) < count and (q := session.ask(participant=participant)) is not None:
        session.tell(q.id, oracle(*shown(q)), participant=participant)
        asked.append(q)
    return asked


def shown(q):
    return (q.head, q.left, q.right) if isinstance(q, fe.Question) else (q.left, q.right)


def judge(scores, noise=0, lapse=0, seed=0):
    """An oracle for a sorter, who puts the lower score first."""
    rng = np.random.default_rng([seed, 1])

    def first(left, right):
        left_wins = scores[left] + noise * rng.normal() < scores[right]
        return left if left_wins != (rng.random() < lapse) else right

    return first


def smaller(question):
    """The side of a served pair whose name starts with the smaller number."""
    return min(("left", "right"), key=lambda side: int(question[side]["name"].split()[0]))


def meddle(session, rng, asked):
    """One call of any sort, by any of three participants; it may well be refused."""
    who, q = rng.choice(["a", "b", None]), asked and rng.choice(asked[-4:])
    with contextlib.suppress(fe.AnswerError, fe.NotReady):
        match rng.choice("aaaaaattttttturrrsc") if q else "a":
            case "a":
                asked += session.ask_many(rng.choice([1, 1, 3]), participant=who)
            case "t":
                session.tell(
                    q.id, rng.choice([q.left, q.right]), participant=rng.choice([who, None])
                )
            case "u":
                asked.append(session.undo(participant=who))
            case "r":
                session.release(q.id)
            case "s":
                session.skip(q.id)
            case "c":
                session.configure(budget=session.progress.answers + rng.choice([1, 3, 99]))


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
