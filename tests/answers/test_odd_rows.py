"""A few rows that are no answers are left out and counted. Many are refused."""

import csv

import pytest
from made_up_answers import table, trials, triples

import frft_engine as fe

TRIALS = trials(40)
TRIPLES = triples(TRIALS)
NUMBERED = trials(40, names=range(2, 9))
SHOWN = "head,left,right,winner", "{head},{left},{right},{winner}"
ORDERED = "head,winner,loser", "{head},{winner},{loser}"


@pytest.mark.parametrize(
    ("shape", "row", "cause"),
    [
        (SHOWN, "bolt,cork,dial,flute", "winner 'flute' is neither option"),
        (SHOWN, "bolt,cork,dial,weiß nicht", "is neither option"),
        (SHOWN, "bolt,cork,cork,cork", "both options are 'cork'"),
        (SHOWN, "bolt,cork,,cork", "the loser is missing"),
        (SHOWN, "bolt,cork,dial,dial,x", "more cells"),
        (ORDERED, "bolt,Time-out,cork", "'Time-out' is chosen, but is no item"),
        (ORDERED, "bolt,-1,-1", "'-1' is chosen"),
        (ORDERED, "bolt,cork,null", "the loser is missing; if 'null' is an item"),
        (ORDERED, ",bolt,cork", "the head is missing"),
        (("head,left,right,winner,loser", SHOWN[1] + ",{loser}"), "a,b,c,b,a", "loser 'a' is not"),
    ],
)
def test_few_are_counted_and_many_refused(file, shape, row, cause):
    text = table(*shape, TRIALS)
    answers = fe.read_answers(file(text + f"{row}\n" * 2))
    [note] = answers.notes
    assert list(answers) == TRIPLES
    assert note.startswith("2 rows")
    assert "row 42: " in note
    assert cause in note
    with pytest.raises(fe.InputError, match=f"row 42: .*{cause}.* 20 of 60 rows"):
        fe.read_answers(file(text + f"{row}\n" * 20))


def test_screens_and_blank_answers_have_no_limit(file):
    more = "+,,,\n<p>Ready?</p>,null,null,0\nbolt,cork,dial,\nbolt,cork,dial,NA\n,,,\n" * 50
    answers = fe.read_answers(file(table(*SHOWN, TRIALS) + more))
    assert list(answers) == TRIPLES
    assert answers.notes == ("100 rows with no question, left out", "100 rows unanswered, left out")


def test_a_winner_typed_in_another_case_is_not_stale(file):
    answers = fe.read_answers(
        file(table(*SHOWN, TRIALS) + "bolt,cork,dial,Dial\nx,right,cork,Right")
    )
    assert list(answers)[-2:] == [("bolt", "dial", "cork"), ("x", "cork", "right")]


def test_an_item_may_be_called_tie(file):
    found = trials(40, names=["tie", "same", "NA", "hat", "sock"])
    assert list(fe.read_answers(file(table(*ORDERED, found)))) == triples(found)


def test_a_screen_with_two_buttons_is_no_question(file):
    rows = table(None, ["{head}", '["{left}", "{right}"]', "{side}"], TRIALS)
    screens = '"May we, ok?","[""Yes"", ""No""]",0\nAge?,"[1,2,3,4]",2\n'
    path = file("head,buttons,winner\n" + (screens + rows) * 2)
    answers = fe.read_answers(path, columns={"options": "buttons"}, choices="01")
    assert list(answers) == TRIPLES * 2
    assert [note[:23] for note in answers.notes] == [
        "2 rows with another que",
        "2 rows unlike any other",
    ]


def test_screens_that_share_their_buttons_are_known_anywhere(file):
    shape = "head,left,right,winner", "{head},{left},{right},{side}"
    text = table(*shape, TRIALS) + "Tired?,Yes,No,0\n" + table(*shape, TRIALS) + "Fun?,Yes,No,1\n"
    assert list(fe.read_answers(file(text), choices="01")) == TRIPLES * 2


def test_two_fixed_options_below_true_heads_are_no_screen(file):
    text = table("head,left,right,winner", "{head},{left},{right},{side}", TRIALS)
    text += table(None, "{head},A,B,{side}", TRIALS)
    assert len(fe.read_answers(file(text), choices="01")) == 80


def test_two_clicks_are_no_win_for_the_first(file):
    text = table(SHOWN[0], "{head},{left},{right},['{winner}']", TRIALS)
    answers = fe.read_answers(file(text + "bolt,cork,dial,['cork' 'dial']"))
    assert list(answers) == TRIPLES
    assert "row 42: it has more picks than most rows" in answers.notes[0]


def test_a_winner_that_is_never_anything_else_is_pointed_out(file):
    answers = fe.read_answers(file(table(*ORDERED, NUMBERED) + "2,999,3"))
    assert "'999' is only ever chosen" in answers.notes[0]


def test_one_wrong_choice_is_refused_however_seldom_it_was_pressed(file):
    text = table("head,left,right,winner", "{head},{winner},{loser},f", TRIALS) + "a,b,c,j\n" * 3
    with pytest.raises(fe.InputError, match="the answers are 'f', 'j'"):
        fe.read_answers(file(text), choices="fk")


def test_positions_are_not_taken_for_items_with_the_same_numbers(file):
    found = trials(40, names=range(1, 5))
    rows = [each | {"place": 1 + each["number"] % 3} for each in found]
    path = file(table("option_1,option_2,option_3,odd", "{head},{left},{right},{place}", rows))
    with pytest.raises(fe.InputError, match="--choices"):
        fe.read_answers(path)


def test_a_code_for_a_tie_is_not_taken_for_an_item(file):
    text = table(SHOWN[0], "{head},{left},{right},{side}.0", NUMBERED) + "4,2,3,2\n"
    assert list(fe.read_answers(file(text), choices="01")) == triples(NUMBERED)


def test_an_odd_one_out_in_three_places_is_no_triplet(file):
    text = table("left,center,right,answer", "{left},{head},{right},{winner}", TRIALS)
    with pytest.raises(fe.InputError, match=r"their winner is the head, .* odd_one_out"):
        fe.read_answers(file(text + "bolt,cork,dial,cork\n" * 8))


@pytest.mark.parametrize(
    ("header", "end"),
    [("h,w,l,left,right", ""), ("h_file,winner_file,l_file,left_file,right_file", "_file")],
)
def test_named_columns_are_checked_against_the_options_too(file, header, end):
    text = (
        table(header, "{head},{winner},{loser},{left},{right}", TRIALS)
        + "bolt,dial,cork,cork,flute\n"
    )
    columns = dict(zip(["head", "winner", "loser"], header.split(","), strict=False))
    answers = fe.read_answers(file(text), columns=columns)
    assert list(answers) == TRIPLES
    assert "winner 'dial' is neither option" in answers.notes[0]


def test_options_that_call_the_items_otherwise_check_nothing(file):
    text = table("h,w,l,left,right", "{head},{winner},{loser},{left}.png,{right}.png", TRIALS)
    answers = fe.read_answers(file(text), columns={"head": "h", "winner": "w", "loser": "l"})
    assert (list(answers), answers.notes) == (TRIPLES, ())


@pytest.mark.parametrize("choices", [None, ("k0", "k1")])
def test_keys_are_not_fitted_as_winners(file, choices):
    path = file(table("h,key,b", "{head},k{side},{right}", TRIALS))
    with pytest.raises(fe.InputError, match="--left and --right"):
        fe.read_answers(path, columns={"head": "h", "winner": "key", "loser": "b"}, choices=choices)


@pytest.mark.parametrize(
    "cell", ["x" * 3_000_000, "1;2;3;4\n" * 50_000, '<p>"a" b c</p>' * 20_000], ids=len
)
def test_a_huge_cell_does_no_harm(file, cell):
    found, limit = (
        [each | {"log": cell * (each["number"] < 3)} for each in TRIALS],
        csv.field_size_limit(),
    )
    answers = fe.read_answers(file(table("log," + ORDERED[0], "{log}," + ORDERED[1], found)))
    assert (list(answers), answers.notes, csv.field_size_limit()) == (TRIPLES, (), limit)
