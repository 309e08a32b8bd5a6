"""Shared by the tests. Most use N items in 2 dimensions, since each new shape compiles anew."""

import contextlib
import subprocess
import sys
import time
import warnings

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.stats import chi2
from typer.testing import CliRunner

import frft_engine as fe
from frft_engine import cli
from frft_engine.simulation import Oracle, mixture

N = 20
TRUTH = mixture(N, 2, seed=7)
EXACT = Oracle(TRUTH)
ODD, PICK = {"question": "odd_one_out"}, {"question": "pick", "picks": 2}
MENUS = {"odd_one_out": ODD, "pick": PICK | {"options": 5}}  # a session's options
EVERY_KIND = {"triplet": {}, "pair": {"question": "pair"}, **MENUS}


def answer(session, count=10**9, oracle=EXACT, participant=None):
    """Answer up to `count` questions, and return them."""
    asked = []
    while len(asked) < count and (q := session.ask(participant=participant)) is not None:
        session.tell(q.id, oracle(*shown(q)), participant=participant)
        asked.append(q)
    return asked


def shown(q):
    if isinstance(q, fe.Pair):
        return q.left, q.right
    return tuple(q.options) if q.head is None else (q.head, *q.options)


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
    is_flexible = len(session.items) >= 900  # too many for a fit to be due
    with contextlib.suppress(fe.AnswerError, fe.NotReady):
        match rng.choice("aaaaaattttttturrrsc" + "nx" * is_flexible) if q else "a":
            case "a":
                asked += session.ask_many(rng.choice([1, 1, 3]), participant=who)
            case "t":
                picks = getattr(q, "picks", 1)
                picked = rng.choice(shown(q)[-2:]) if picks == 1 else rng.sample(q.options, picks)
                session.tell(q.id, picked, participant=rng.choice([who, None]))
            case "u":
                asked.append(session.undo(participant=who))
            case "r":
                session.release(q.id)
            case "s":
                session.skip(q.id)
            case "n":
                session.add([rng.choice([len(session.items), *session.retired])])
            case "x":
                session.retire([shown(q)[-1]])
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


def random_rows(truth, count, question="triplet", picks=1, options=2, seed=0, noise=0, guesses=0):
    """Answers of any kind, in the order that `fit` takes them. It shares no code with `Oracle`."""
    rng, rows = np.random.default_rng([seed, 5]), []
    distances = np.linalg.norm(truth[:, None] - truth, axis=2)
    deviation = noise * distances.sum() / len(truth) / (len(truth) - 1) / 2**0.5
    for _ in range(count):
        items = rng.choice(len(truth), 3 if question != "pick" else options + 1, replace=False)
        if question == "odd_one_out":
            seen = distances[np.roll(items, 1), np.roll(items, 2)]
        else:
            seen = distances[items[0], items[1:]]
        seen = rng.random(len(seen)) if rng.random() < guesses else rng.normal(seen, deviation)
        if question == "odd_one_out":
            rows.append(np.roll(items, 2 - seen.argmin()))
        else:
            picked = items[1:][seen.argsort()[:picks]]
            rows.append([items[0], *picked, *(item for item in items[1:] if item not in picked)])
    return np.array(rows)


def covered(truth, fit):
    """The share of true positions that lie in their 95% regions."""
    truth = truth - truth.mean(axis=0)
    rotation, scale = orthogonal_procrustes(truth, fit.embedding)
    errors = truth @ rotation * scale / (truth**2).sum() - fit.embedding
    squares = np.einsum("ni,nij,nj->n", errors, np.linalg.inv(fit.covariance), errors)
    return np.mean(squares < chi2.ppf(0.95, fit.dim))


def satisfied(points, triples):
    head, winner, loser = (points[column] for column in np.asarray(triples).T)
    return np.mean(np.linalg.norm(head - winner, axis=1) < np.linalg.norm(head - loser, axis=1))


def eventually(condition, seconds=60):
    """Its result, once that is true."""
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def frft_process(*arguments, **options):
    """The command in a process of its own, for tests of signals, pipes and the environment."""
    return python("-m", "frft_engine", *arguments, **options)


def frft(*arguments, cwd=".", input="", check=False, encoding="utf-8"):
    """The command in this process, which saves seconds. It gives what `subprocess.run` would.

    `encoding` is that of its streams. Bytes that are not in it come back as surrogates.
    """
    arguments = list(map(str, arguments))
    with (
        contextlib.chdir(cwd),
        warnings.catch_warnings(action="default", category=UserWarning),
        CliRunner(encoding).isolation(input) as (out, err, _),
    ):
        warnings.showwarning = cli.show_warning
        try:
            cli.run(arguments)
        except SystemExit as end:
            status = end.code or 0
        if isinstance(status, str):
            print(status, file=sys.stderr)
            status = 1
        sys.stdout.flush()
        sys.stderr.flush()
        texts = (
            each.getvalue().decode(encoding, "surrogateescape").replace("\r\n", "\n")
            for each in (out, err)
        )
        result = subprocess.CompletedProcess(arguments, status, *texts)
    assert not (check and status), result.stderr
    return result
