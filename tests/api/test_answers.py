"""Answers out of one session, and into the next."""

import numpy as np
import pytest
from helpers import EXACT, TRUTH, N, answer

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle


def test_roles_and_exclusions_carry_over():
    first = fe.Session(N, strategy="random", holdout=0.25, min_gain=0)
    answer(first, 400, participant="careful")
    answer(first, 800, Oracle(TRUTH[::-1]), participant="elsewhere")
    first.configure(excluded=["elsewhere"])
    earlier = first.answers()
    session = fe.Session.restore(fe.Session(N, strategy="bayes", answers=earlier).snapshot())
    assert session.excluded == ("elsewhere",)
    assert session.answers().roles.tolist() == earlier.roles.tolist()
    assert session.fit().holdout_accuracy.count == 100

    table = [row for row in earlier.table() if row["role"] == "fit" and not row["excluded"]]
    usable = [(row["head"], row["winner"], row["loser"]) for row in table]
    assert np.array_equal(
        session.embedding(), fe.Session(N, strategy="bayes", answers=usable).embedding()
    )
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.7
    assert fe.Session(N, answers=earlier.without("elsewhere"), strategy="frft").excluded == ()


@pytest.fixture
def with_checks(tmp_path):
    (tmp_path / "a.csv").write_text(
        "head,left,right,winner,participant,role,seconds\n"
        "ash,ash,elm,ash,p1,check,1\n"
        "ash,elm,fir,elm,p1,practice,\n"
        "elm,ash,fir,fir,p2,holdout,2.5\n"
        "fir,ash,elm,ash,p3,,3\n"
    )
    return fe.read_answers(tmp_path / "a.csv")


def test_the_table_credits_the_right_people_among_checks(with_checks):
    assert [tuple(row.values()) for row in with_checks.table()] == [
        ("ash", "ash", "elm", "ash", "elm", "p1", "check", 1, None, False),
        ("ash", "elm", "fir", "elm", "fir", "p1", "practice", None, None, False),
        ("elm", "fir", "ash", "ash", "fir", "p2", "holdout", 2.5, None, False),
        ("fir", "ash", "elm", "ash", "elm", "p3", "fit", 3, None, False),
    ]


def test_a_files_checks_and_roles_carry_over_too(with_checks):
    session = fe.Session.restore(
        fe.Session(["fir", "elm", "ash"], answers=with_checks, strategy="frft").snapshot()
    )
    fields = "head", "winner", "loser", "participant", "role"
    ours, theirs = (
        [[row[field] for field in fields] for row in answers.table()]
        for answers in (session.answers(), with_checks)
    )
    assert ours == theirs
    assert session.fit().holdout_accuracy.count == 1


def test_answers_to_one_kind_are_refused_for_another():
    sorter, session = fe.Sorter(N, strategy="mergesort"), fe.Session(N, strategy="frft")
    answer(sorter, 5, min)
    answer(session, 5, EXACT)
    with pytest.raises(fe.InputError, match="to pair questions"):
        fe.Session(N, answers=sorter.answers(), strategy="frft")
    with pytest.raises(fe.InputError, match="to triplet questions"):
        fe.Sorter(N, strategy="bayes", answers=session.answers())
    with pytest.raises(fe.InputError, match="no triples"):
        fe.embed(sorter.answers().triples)
