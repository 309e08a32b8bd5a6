"""Late answers: every one is kept, nobody counts twice, and the budget holds."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from helpers import EXACT, TRUTH, N, answer, shown
from hypothesis import given
from hypothesis import strategies as st

import frft_engine as fe

STARTS = {
    "frft": lambda **options: fe.Session(N, strategy="frft", **options),
    "bayes": lambda **options: fe.Session(N, strategy="bayes", **options),
    "mergesort": lambda **options: fe.Sorter(N, strategy="mergesort", **options),
    "bayes for pairs": lambda **options: fe.Sorter(N, strategy="bayes", **options),
}
start = pytest.fixture(params=STARTS)(lambda request: STARTS[request.param])


def original_and_copy(session, participant):
    original = session.ask(participant=participant)
    session.release(original.id)
    copy = session.ask(participant=participant)
    assert shown(copy) == shown(original)
    return original, copy


@pytest.mark.parametrize("asked_of", ["p", None])
@pytest.mark.parametrize("step", [1, -1], ids=["original first", "copy first"])
def test_of_one_persons_two_answers_the_first_counts_and_the_other_is_kept(start, asked_of, step):
    session = start()
    first, second = original_and_copy(session, asked_of)[::step]
    session.tell(first.id, first.left, participant="p")
    session.tell(second.id, first.left, participant="p")  # the same again is a resend
    assert len(session.answers().rows) == 1
    for _ in range(2):
        session.tell(second.id, first.right, participant="p")
    answers = type(session).restore(session.snapshot()).answers()
    assert [(row["winner"], row["role"]) for row in answers.table()] == [
        (first.left, "fit"),
        (first.right, "surplus"),
    ]
    assert session.progress.answers == len(answers) == 1
    assert not session.open_questions()


def test_two_peoples_answers_both_count(start):
    session = start()
    original, copy = original_and_copy(session, None)
    session.tell(original.id, original.left, participant="p1")
    session.tell(copy.id, copy.left, participant="p2")
    assert session.progress.answers == 2


def test_late_answers_count_only_while_the_budget_has_room():
    session = fe.Session(N, strategy="bayes", budget=12)
    late = session.ask_many(6, participant="slow")
    for q in late:
        session.release(q.id)
    held = session.ask_many(10, participant="quick")
    for q in [*late, *held]:
        session.tell(q.id, EXACT(*shown(q)))
    assert session.answers().roles.tolist() == ["fit"] * 2 + ["surplus"] * 4 + ["fit"] * 10
    assert (session.progress.answers, session.stop_reason) == (12, "budget")


def test_surplus_answers_are_not_fitted():
    honest, liar = (fe.Session(N, strategy="bayes", budget=100) for _ in range(2))
    for session in honest, liar:
        late = session.ask_many(30, participant="slow")
        for q in late:
            session.release(q.id)
        answer(session)
        for q in late:
            right = EXACT(*shown(q))
            session.tell(q.id, right if session is honest else q.left + q.right - right)
    assert (honest.embedding() == liar.embedding()).all()
    assert fe.embed(honest.answers().triples).shape == TRUTH.shape


@pytest.mark.parametrize("strategy", ["frft", "random_tails"])
@given(st.integers())
def test_the_rule_holds_whatever_the_calls(strategy, seed):
    rng, session, asked = random.Random(seed), fe.Session(N, strategy=strategy, budget=12), []
    told = set()
    for _ in range(150):
        who, (q, asked_of) = rng.choice("ab"), rng.choice(asked[-5:] or [(None, None)])
        with suppress(fe.AnswerError, fe.NotReady):
            match rng.choice("aarrt") if q else "a":
                case "a":
                    asked += [(each, who) for each in session.ask_many(1, participant=who)]
                case "r":
                    session.release(q.id)
                case "t":
                    session.tell(q.id, winner := rng.choice([q.left, q.right]))
                    told.add((asked_of, q.head, winner, q.left + q.right - winner))
    table = session.answers().table()
    assert {(r["participant"], r["head"], r["winner"], r["loser"]) for r in table} == told
    counted = [row for row in table if row["role"] != "surplus"]
    assert len(counted) == session.progress.answers <= 12
    times = Counter(
        (r["participant"], r["head"], frozenset((r["left"], r["right"]))) for r in counted
    )
    assert set(times.values()) <= {1}
