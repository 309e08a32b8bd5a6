"""Files of features, of odd-one-out answers and of picks."""

import numpy as np
import pytest

import frft_engine as fe
from frft_engine.api.features import read_features
from frft_engine.api.inputs import with_features


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "item,size,tame\nash,1.5,1\n007,-2,0\n",
        "Trees\n\n Name ;Size;Tame\n\nash;1,5;TRUE\n007;-2;false\n;;\n",
        "size\tITEM\ttame\t\n1.5\tash\t1\t\n-2\t007\t0\t\n",
        ",item,size,tame\n0,ash,1.5,1\n1,007,-2,0\n",
        ",0,1\nash,1.5,1\n007,-2,0\n",
        "tree,size,tame\nash,1.5,1\n007,-2,0\n",
        "Tree,Measures\nitem,size,tame\nash,1.5,1\n007,-2,0\n",
        "item,size,tame\nash,1.5,1\nTame,Item,Size\n0,007,-2\n",
    ],
)
def test_a_table_of_features_however_it_was_saved(saved, text):
    found = read_features(saved(text))
    assert (found.labels, np.array(found.rows).tolist()) == (("ash", "007"), [[1.5, 1], [-2, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,a,b\nash,1,\n", r"row 2 \(item 'ash'\), column 'b': the value is missing"),
        ("item,a,b\nash,1,NaN\n", "column 'b': 'NaN' is not a finite number"),
        ("item,a,kind\nash,1,tree\n", "column 'kind': 'tree' is not"),
        ("item,a\nash,1\nash,2\n", "row 3: item 'ash' has a row already"),
        ("item,a\nash,1\n,2\n", "row 3: the item's name is missing"),
        ("item,a\nash,1,2\n", "row 2: 3 cells where 2"),
        ('item,a\nash,"1,200"\nelm,3.5\n', "both decimal points and commas"),
        ("a,b\n1,2\n3,4\n", 'add a column titled "item"'),
        ("item,a\n", "holds no features"),
        ("", "is empty"),
    ],
)
def test_a_bad_table_of_features(saved, text, message):
    with pytest.raises(fe.InputError, match=message):
        read_features(saved(text))


def test_a_counter_among_the_features_is_pointed_out(saved):
    with pytest.warns(UserWarning, match="column 'Unnamed: 0' only counts the rows"):
        read_features(saved("Unnamed: 0,item,a\n0,ash,1\n1,elm,5\n2,fir,2\n3,oak,2\n"))


def test_a_table_of_features_needs_no_header(saved):
    found = read_features(saved("ash 1.5 1\nelm -2 0\n"))
    assert (found.labels, found.titles, found.rows[0].tolist()) == (("ash", "elm"), (), [1.5, 1])


def test_features_for_all_indexes_bring_in_the_items_that_no_answer_names(saved):
    answers, features = with_features(fe.read_answers(saved("2,4,3\n")), np.eye(7))
    assert (answers.items, list(answers), len(features.values)) == (tuple(range(7)), [(2, 4, 3)], 7)
    with pytest.raises(fe.InputError, match="no item '9'"):
        with_features(fe.read_answers(saved("2,4,3\n")), {k: [k] for k in (2, 3, 4, 9)})


ODD = [("a", "b", "c"), ("d", "a", "b")]
PICKS = [("a", "c", "b", "d"), ("b", "d", "a", "c")]


@pytest.mark.parametrize(
    ("text", "options", "rows", "positions"),
    [
        ("alike_1,alike_2,odd\na,b,c\nd,a,b\n", {}, ODD, [[-1], [-1]]),
        ("Day 1\nOdd;Alike 1;Alike 2\nc;a;b\n\nb;d;a\n;a;d\n", {}, ODD, [[-1], [-1]]),
        ("option_1,option_2,option_3,odd\nc,a,b,c\nd,a,b,b\na,b,c,NA\n", {}, ODD, [[0], [2]]),
        ("head,pick_1,pick_2,other_1\na,c,b,d\nb,d,a,c\n", {}, PICKS, [[-1, -1]] * 2),
        ("head,rank_1,rank_2,rank_3\na,c,b,d\nb,d,a,c\n", {}, PICKS, [[-1, -1]] * 2),
        ("head,rank_1,rank_2,rank_3\na,c,b,d\nb,d,a,c\n", {"picks": 1}, PICKS, [[-1]] * 2),
        (
            "cue,option_1,option_2,option_3,pick_1,pick_2\na,b,c,d,c,b\nb,a,c,d,d,a\n",
            {"columns": {"head": "cue"}},
            PICKS,
            [[1, 0], [2, 0]],
        ),
        ("head,rank_0,rank_1,rank_2\na,c,b,d\nb,d,a,c\n", {}, PICKS, [[-1, -1]] * 2),
        (
            "option 0,option 1,option 2,key\nc,a,b,c\nd,a,b,b\n",
            {"columns": {"winner": "key"}},
            ODD,
            [[0], [2]],
        ),
        ("0 1 2\n3 0 1\n", {"question": "odd_one_out"}, [(0, 1, 2), (3, 0, 1)], [[-1], [-1]]),
        ("0,2,1,3\n", {"question": "pick", "picks": 2}, [(0, 2, 1, 3)], [[-1, -1]]),
    ],
)
def test_answers_of_other_kinds(saved, text, options, rows, positions):
    answers = fe.read_answers(saved(text), **options)
    assert (list(answers), answers.positions.tolist()) == (rows, positions)
    assert answers.question == ("odd_one_out" if len(rows[0]) == 3 else "pick")


def test_columns_of_ranks_beside_a_triplet_are_passed_over(saved):
    assert list(fe.read_answers(saved("head,winner,loser,rank1,rank2\nh,a,b,5,7\n"))) == [
        ("h", "a", "b")
    ]


def test_later_features_are_matched_by_their_titles(saved):
    def added(text):
        first = saved("item,h,w\nash,1,2\nelm,3,1\nfir,0,5\n", "first.csv")
        session = fe.Session(["ash", "elm", "fir"], strategy="bayes", features=first)
        session = fe.Session.restore(session.snapshot())
        session.add(["yew"], features=saved(text))
        return session.snapshot()

    assert added("item,h,w\nyew,7,8\n") == added("item,W,H\nash,2,1\nyew,8,7\n")
    with pytest.raises(fe.InputError, match="no column 'w'"):
        added("item,h,depth\nyew,7,8\n")


def test_an_array_is_read_as_the_kind_says(tmp_path):
    np.save(tmp_path / "a.npy", [[0, 2, 1, 3]])
    answers = fe.read_answers(tmp_path / "a.npy", question="pick", picks=2)
    assert (answers.picks, answers.triples.tolist()) == (2, [[0, 2, 1], [0, 2, 3], [0, 1, 3]])


def test_an_item_shown_twice_makes_a_check(saved):
    answers = fe.read_answers(saved("alike_1,alike_2,odd\na,b,c\na,a,c\nb,c,b\n"))
    assert answers.roles.tolist() == ["fit", "check", "check"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("alike_1,alike_2,odd\na,b,c\n", {"question": "triplet"}, "has odd_one_out answers"),
        ("head,winner,loser\na,b,c\n", {"question": "odd_one_out"}, "alike_1, alike_2, odd"),
        ("head,winner,loser\na,b,c\n", {"picks": 2}, "picks is for the question pick"),
        ("option_1,option_2,option_3,odd\na,b,c,d\n", {}, "row 2: 'd' is none of the options"),
        ("head,rank_1,rank_2,rank_4\na,b,c,d\n", {}, "not numbered in a row"),
        ("head,rank_1,x\na,b,c\n", {}, "file.csv, row 1: options must be at least 2"),
        (
            "alike_1,alike_2,odd\n2,1,7\n",
            {"choices": ("1", "2")},
            "has the options as they were shown",
        ),
        ("alike_1,alike_2,odd\na,,c\n", {}, "row 2: an item is missing"),
        ("alike_1,alike_2,odd\na,b,c\na,a,a\n", {}, "row 3: too many of its options"),
        ("head,pick_1,other_1,other_2\na,b,c,d\n", {"picks": 2}, "columns for 1 picks, not 2"),
        ("head,option_1,option_2,option_3,pick_1,pick_2\na,b,c,d,c,c\n", {}, "picked twice"),
    ],
)
def test_bad_answers_of_other_kinds(saved, text, options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.read_answers(saved(text), **options)
