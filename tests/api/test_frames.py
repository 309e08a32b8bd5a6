"""Data frames and cblearn's (X, y) in, and frames and pictures out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import EVERY_KIND, EXACT, TRUTH, N, answer, python, random_rows, random_triples
from matplotlib.figure import Figure

import frft_engine as fe
from frft_engine.api.inputs import as_answers

ROWS = random_triples(TRUTH, 300)
NAMES = np.array([f"item {number:02}" for number in range(N)])
FRAME = pd.DataFrame(ROWS, columns=["head", "winner", "loser"])
NAMED = pd.DataFrame(NAMES[ROWS], columns=FRAME.columns)
LEFT_WON = np.random.default_rng(1).random(len(ROWS)) < 0.5
SHOWN = np.where(LEFT_WON[:, None], ROWS, ROWS[:, [0, 2, 1]])
LAID_OUT = pd.DataFrame(SHOWN, columns=["head", "left", "right"])

SAME_AS_ROWS = {
    "another order": FRAME[["winner", "loser", "head"]],
    "other spellings": FRAME.set_axis(["Anchor", " WINNER", "Loser"], axis=1).iloc[:, ::-1],
    "more columns": FRAME.assign(note="x", score=0.5).set_axis(range(300, 0, -1)),
    "no titles": pd.DataFrame(ROWS),
    "floats": FRAME.astype(float),
    "nullable": FRAME.astype("Int64"),
    "categories": FRAME.astype("category"),
    "options": LAID_OUT.assign(winner=ROWS[:, 1]),
    "sides": LAID_OUT.assign(answer=np.where(LEFT_WON, "left", "right")),
    "Sides": LAID_OUT.assign(answer=np.where(LEFT_WON, "Left", "RIGHT ")),
    "booleans": (SHOWN, LEFT_WON),
    "ones and zeros": (SHOWN.tolist(), LEFT_WON.astype(int).tolist()),
    "booleans as objects": (SHOWN, LEFT_WON.astype(object)),
    "winners that all won": (FRAME.iloc[:, ::-1], np.ones(len(ROWS))),
    "signs": (SHOWN.astype(np.uint32), np.where(LEFT_WON, 1, -1)),
    "a frame and a series": (LAID_OUT[["right", "head", "left"]], pd.Series(LEFT_WON)),
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("given", SAME_AS_ROWS.values(), ids=SAME_AS_ROWS)
def test_each_form_gives_the_map_and_the_session_of_its_rows(given):
    assert np.array_equal(fe.embed(given, method="soe"), fe.embed(ROWS, method="soe"))
    assert fe.Session(N, answers=given, strategy="frft").answers().rows.tolist() == ROWS.tolist()


def test_a_frame_of_indexes_takes_all_that_rows_take():
    options = {"n_items": N + 2, "participants": ["a", "b"] * 150}
    assert np.array_equal(fe.embed(FRAME, **options), fe.embed(ROWS, **options))
    without_the_first = FRAME[(FRAME != 0).all(axis=1)]
    with pytest.warns(UserWarning, match="19 items from 1 to 19; .* give n_items"):
        assert len(fe.embed(without_the_first)) == N - 1
    assert fe.fit(without_the_first, n_items=N).items == tuple(range(N))
    assert fe.embed(FRAME, features=np.r_[TRUTH, TRUTH[:1]]).shape == (N + 1, 2)


@pytest.mark.parametrize("names", [NAMES, np.arange(N) + 10**9, np.arange(10, 10 + N).astype(str)])
def test_a_map_comes_out_by_name(names):
    fit = fe.fit(pd.DataFrame(names[ROWS], columns=FRAME.columns))
    frame = fit.to_frame()
    assert (frame.index.name, frame.index.tolist()) == ("item", names.tolist())
    assert np.array_equal(frame[["x1", "x2"]], fe.embed(ROWS))
    assert np.array_equal(frame["uncertainty"], fit.uncertainty)
    assert frame.loc[names[3], "answers"] == (ROWS == 3).sum()


def test_a_sessions_ids_come_back_from_its_frame_as_ids():
    session = fe.Session([9000, 10, 500, 42, 77], strategy="random_tails")
    answer(session, 20, lambda *shown: shown[1])
    frame = session.answers().to_frame()
    assert fe.fit(frame[frame.index > 0]).items == (9000, 10, 500, 42, 77)
    renamed = replace(session.answers(), items=tuple(np.arange(50, 0, -10)))
    assert as_answers(renamed.to_frame()).items == (50, 40, 30, 20, 10)


def test_a_sessions_frame_keeps_the_order_of_its_items():
    session = fe.Session(list(map(str, range(N))), strategy="random_tails")
    answer(session, 300, lambda *shown: str(EXACT(*map(int, shown))))
    frame = session.answers().to_frame()
    assert np.array_equal(fe.embed(frame), fe.embed(session.answers()))
    without_one = frame[(frame != "3").all(axis=1)]
    with pytest.warns(UserWarning, match="no answer names '3', so the map has no row for it"):
        assert len(fe.embed(without_one)) == N - 1
    assert fe.fit(frame.replace("3", "three")).items[-1] == "three"


def test_preferences_go_by_chosen_and_rejected():
    frame = pd.DataFrame({"prompt": "?", "rejected": ["a", "b"], "chosen": ["b", "c"]})
    assert list(as_answers(frame, "pair")) == [("b", "a"), ("c", "b")]


@pytest.mark.parametrize("index", [[], ["subject"], ["subject", "head"]])
def test_who_answered_and_what_counts_are_read_with_y_and_from_the_index(index):
    def detailed(frame):
        frame = frame.assign(subject=7, excluded=[True, False] * 150, role=["check", "", ""] * 100)
        return frame.set_index(index) if index else frame

    for given in detailed(FRAME), (detailed(LAID_OUT), LEFT_WON):
        found = as_answers(given)
        assert {*found.participants} == {"7"}
        assert list(found) == [tuple(row) for at, row in enumerate(ROWS) if at % 2 and at % 3]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (FRAME.assign(excluded=["too fast", "no", None] * 100), "100 rows .* such as 'too fast'"),
        ((SHOWN, 2 - LEFT_WON), "y is taken as counts, and left won them all"),
        (NAMED.assign(head=NAMED["head"].replace("item 03", "Item 03")), "'Item 03' differ"),
    ],
)
def test_what_is_more_likely_a_slip_gets_a_warning(given, message):
    with pytest.warns(UserWarning, match=message):
        as_answers(given)


def test_participants_come_from_a_column_and_go_out_as_a_frame():
    fit = fe.fit(NAMED.assign(subject=[7, 8, 8, np.nan] * 75), individual=True)
    people = fit.participants_frame()
    assert people["answers"].to_dict() == {"7": 75, "8": 150}
    one = fit.participants["8"]
    assert people.loc["8"].tolist() == [150, one.noise, one.lapse, one.lean, *one.stretch]
    assert fe.fit(ROWS).participants_frame().columns.tolist() == [
        "answers",
        "noise",
        "lapse",
        "lean",
    ]


@pytest.mark.parametrize("kind", EVERY_KIND.values(), ids=EVERY_KIND)
def test_a_sessions_frame_goes_back_in_whole(kind):
    def start(**options):
        if kind.get("question") == "pair":
            return fe.Sorter(NAMES.tolist(), strategy="bayes", **options)
        return fe.Session(NAMES.tolist(), strategy="bayes", holdout=0.3, **kind, **options)

    session = start()
    for who in "a", "b", None:
        answer(session, 2, lambda *shown: shown[-2:] if "picks" in kind else shown[-1], who)
        answer(session, 1, lambda *shown: shown[:-3:-1] if "picks" in kind else shown[-2], who)
    frame = session.answers().to_frame()
    assert frame.equals(pd.DataFrame(session.answers().table()))
    assert start(answers=frame.iloc[:, ::-1]).answers().table() == session.answers().table()
    session.configure(excluded=["a"])
    assert len(start(answers=session.answers().to_frame()).answers()) == 6
    assert start().answers().to_frame().columns.equals(frame.columns)
    assert not len(start(answers=frame[:0]).answers())


@pytest.mark.parametrize("kind", [{"question": "odd_one_out"}, {"question": "pick", "picks": 2}])
def test_untitled_columns_of_other_kinds_go_by_their_order(kind):
    rows = random_rows(TRUTH, 30, **kind, options=4)
    assert as_answers(pd.DataFrame(rows), **kind).rows.tolist() == rows.tolist()


def test_compare_takes_frames():
    frame = NAMED.assign(participant=["a", "b", "c"] * 100)
    found = fe.compare(
        frame[["loser", "participant", "head", "winner"]], frame, dim=2, paired=False
    )
    assert (found.participants, found.correlation > 0.99) == ((3, 3), True)


def test_counts_repeat_an_answer_and_what_is_left_out_is_said():
    with pytest.warns(UserWarning, match="rows with a count of 0, left out: 1"):
        found = as_answers(
            ([[0, 1, 2], [1, 2, 3], [3, 0, 1]], [2, 0, -1]), participants=["a", "b", "c"]
        )
    assert list(zip(found, found.participants, strict=True)) == [((0, 1, 2), "a")] * 2 + [
        ((3, 1, 0), "c")
    ]
    with pytest.warns(UserWarning, match="2 rows unanswered, left out"):
        assert len(as_answers(NAMED.assign(winner=[None, np.nan, *NAMED.winner[2:]]))) == 298
    with pytest.warns(UserWarning, match="left out as checks: 1"):
        assert len(as_answers(FRAME.assign(winner=[ROWS[0, 0], *ROWS[1:, 1]]))) == 299


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (LAID_OUT, {}, "found 'head', 'left', 'right', but not the columns"),
        (FRAME.set_axis(["anchor", "b", "c"], axis=1), {}, "Bare indexes go in an array"),
        (FRAME.set_axis(["winner", "loser", "top"], axis=1), {}, "--head top"),
        (FRAME.set_axis(["subject", "winner", "loser"], axis=1), {}, "an order and not a map"),
        (FRAME[["head", "winner"]], {}, "but not the columns head, winner, loser"),
        (FRAME[["head", "winner", "loser", "loser"]], {}, "two columns are called 'loser'"),
        (LAID_OUT.assign(winner=N), {}, "row 0: winner '20' is neither option"),
        (LAID_OUT.assign(winner=ROWS[:, 1], loser=ROWS[:, 1]), {}, "is not the other option"),
        (NAMED.assign(loser=None)[150:], {}, "row 150: the loser is missing"),
        (LAID_OUT.assign(winner=LEFT_WON), {}, r"which side won goes in \(X, y\)"),
        (NAMED.assign(loser=NAMED.winner), {}, "both options are"),
        (FRAME[:0], {}, "there are no"),
        (FRAME, {"n_items": 5}, "n_items 20, not 5"),
        (NAMED, {"features": TRUTH}, "does not say which row is whose"),
        (FRAME.assign(participant="a"), {"participants": ["a"] * 300}, "leave participants out"),
        (LAID_OUT.assign(key=ROWS[:, 1]), {}, "or head, left, right, winner"),
        (NAMED.to_numpy(), {}, "give a DataFrame"),
        ((FRAME, LEFT_WON), {}, "X has a column of winners, and y says that some of them lost"),
        ((SHOWN, LEFT_WON[1:]), {}, "a value for each of X's 300 rows"),
        ((SHOWN, np.full(300, 0.5)), {}, "booleans, or whole numbers"),
        ((SHOWN, np.full(300, 10**12)), {}, "the number of answers in y"),
        ((SHOWN[:, :2], LEFT_WON), {}, r"X must be rows of \(head, left, right\)"),
    ],
)
def test_what_could_be_misread_is_refused(given, options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.fit(given, **options)


@pytest.mark.parametrize(("dim", "axes"), [(3, (3, 1)), (1, (1, 2))])
def test_a_fit_draws_itself_on_the_given_axes(dim, axes):
    fit, figure = fe.fit(NAMED.replace("item 00", "$x^$"), dim=dim, method="soe"), Figure((12, 5))
    _, ax = figure.subplots(1, 2, sharex=True, sharey=True)
    assert fit.plot(ax, axes=axes) is ax
    figure.draw_without_rendering()
    shown = [axis - 1 for axis in axes[:dim]]
    assert np.allclose(ax.collections[0].get_offsets()[:, : len(shown)], fit.embedding[:, shown])
    places = {text.get_text(): text.xy[0] for text in ax.texts}
    bars = 2 * np.sqrt(fit.covariance[:, 0, 0]) if dim == 1 else 0  # which no label may hide
    assert places == dict(zip(fit.items, fit.embedding[:, shown[0]] + bars, strict=True))
    bare = fit.plot(Figure().subplots(), labels=False, uncertainty=False)
    assert (len(bare.texts), len(bare.collections), len(ax.collections)) == (0, 1, 2)
    with pytest.raises(fe.InputError, match=r"ax[ie]s"):
        fit.plot(ax, axes=(1, 4))
    with pytest.raises(fe.InputError, match="matplotlib's Axes, not a Figure"):
        fit.plot(figure)
    with pytest.raises(fe.InputError, match="labels is True or False"):
        fit.plot(ax, labels=["a", "b"])


def test_the_core_imports_none_of_these_libraries():
    script = """
import sys, frft_engine as fe
fe.Session(5, budget=3).run(lambda head, left, right: left)
fe.fit(([(0, 1, 2), (2, 0, 1)], [True, False]), dim=1)
print(sys.modules.keys() & {"pandas", "sklearn", "matplotlib", "psycopg"})
"""
    assert python("-c", script, check=True).stdout == "set()\n"


def test_reversed_answers_start_no_session_and_no_comparison():
    rows = random_rows(TRUTH, 1200)
    right, wrong = (
        pd.DataFrame(each, columns=FRAME.columns).assign(subject=[*"abcd"] * 300)
        for each in (rows, rows[:, [0, 2, 1]])
    )
    for given in wrong, rows[:, [0, 2, 1]].tolist():
        with pytest.raises(fe.InputError, match="far better reversed"):
            fe.Session(N, strategy="bayes", answers=given)
    with pytest.raises(fe.InputError, match=r"group 'second': .* far better reversed"):
        fe.compare(right, wrong)
