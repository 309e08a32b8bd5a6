"""The same rows give the same result from a file and from a frame, and that result is right."""

import itertools

import pandas
import pytest
from made_up_answers import table, trials, triples

import frft_engine as fe

WORDS = [first + second for first in "bcdfg" for second in ("at", "ox", "ug", "im")]
IDS = range(1001, 1021)
ORDERED = "head,winner,loser", "{head},{winner},{loser}"
SHOWN = "head,left,right,winner", "{head},{left},{right},{winner}"


@pytest.fixture
def read(file):
    def both_ways(text, **options):
        frame = pandas.read_csv(path := file(text))
        from_file, from_frame = (fe.read_answers(each, **options) for each in (path, frame))
        assert (from_frame.items, from_frame.table()) == (from_file.items, from_file.table())
        assert len(from_frame.notes) == len(from_file.notes)
        return from_file

    return both_ways


@pytest.mark.parametrize("names", [WORDS, IDS, range(20), range(1, 21)], ids=lambda n: str(n[0]))
@pytest.mark.parametrize("gap", ["", "NA", "NaN", "-1", "-99", "?"])
@pytest.mark.parametrize("field", ["head", "winner", "loser"])
@pytest.mark.parametrize("every", [12, 300])
def test_a_gap_is_never_one_more_item(read, names, gap, field, every):
    found = trials(300, names=names)
    damaged = [each if each["number"] % every else each | {field: gap} for each in found]
    answers = read(table(*ORDERED, damaged))
    assert sorted(answers.items) == sorted(names)
    assert list(answers) == triples(each for each in found if each["number"] % every)
    assert "left out" in answers.notes[0]


@pytest.mark.parametrize("names", [WORDS, IDS], ids=["words", "ids"])
@pytest.mark.parametrize("word", ["-1", "timeout", "NA", "tie"])
def test_a_winner_that_is_no_option_is_left_out(read, names, word):
    found = trials(100, names=names)
    answers = read(table(*SHOWN, [found[0] | {"winner": word}, *found]))
    assert (list(answers), len(answers.items)) == (triples(found), 20)


def test_joined_files_captions_and_details(read):
    found = trials(60, names=WORDS)
    header, row = SHOWN[0] + ",subject,rt,phase", SHOWN[1] + ",7,900,main"
    answers = read(table(header, row, found) + table(header, row.replace("7", "NA"), found))
    assert (list(answers), {*answers.seconds}) == (triples(found) * 2, {0.9})
    assert {*answers.participants} == {"7", ""}


def test_spaces_after_the_commas_make_no_further_items(read):
    found = trials(60)
    assert list(read(table(*ORDERED, found).replace(",", ", "))) == triples(found)


def test_a_frame_keeps_the_spaces_that_a_name_always_has():
    found = triples(trials(names=["ash ", " elm", "fir\n"]))
    assert (
        list(fe.read_answers(pandas.DataFrame(found, columns=["head", "winner", "loser"]))) == found
    )


@pytest.mark.parametrize("header", ["head,left,right", "a,b,c", "anchor,first,second"])
def test_what_a_file_is_refused_for_a_frame_is_too(file, header):
    path = file(table(header, ORDERED[1], trials()))
    for source in path, pandas.read_csv(path):
        with pytest.raises(fe.InputError, match="but not the columns"):
            fe.read_answers(source)


@pytest.mark.parametrize(
    "names",
    [["NA", *WORDS], ["none", *(f"{k}mg" for k in range(9))], range(-5, 5)],
    ids=lambda n: str(n[0]),
)
@pytest.mark.parametrize("shape", [ORDERED, SHOWN], ids=["ordered", "shown"])
@pytest.mark.parametrize("seed", range(5))
def test_what_comes_up_as_the_items_do_is_one(file, names, shape, seed):
    found = trials(200, seed, names)
    assert list(fe.read_answers(file(table(*shape, found)))) == triples(found)


def test_the_user_can_say_what_is_missing(file):
    found = trials(200, names=WORDS)
    path = file(table(*ORDERED, found) + "NA,bat,cat\nbat,999,cat\n")
    assert {*fe.read_answers(path, missing=[]).items} == {*WORDS, "NA", "999"}
    assert {*fe.read_answers(path, missing=["999"]).items} == {*WORDS, "NA"}
    assert list(fe.read_answers(path, missing=["999", "na"])) == triples(found)


def test_if_no_word_is_missing_a_row_may_have_only_such_words(file):
    rows = [("?", "."), ("!", "?"), ("-", "?"), (".", "!")]
    path = file("winner\tloser\n" + "".join(f"{a}\t{b}\n" for a, b in rows))
    assert list(fe.read_answers(path, missing=[])) == rows


def test_a_rare_item_called_na_comes_back_from_our_own_table(file):
    session = fe.Session(
        ["NA", *WORDS],
        answers=[*triples(trials(200, names=WORDS)), ("NA", "bat", "cat")],
        strategy="frft",
    )
    frame = session.answers().to_frame()
    for source in frame, file(frame.to_csv(index=False)):
        assert list(fe.read_answers(source)) == list(session.answers())


def test_minus_one_among_indexes_is_a_gap_however_evenly_it_comes(read):
    found = trials(600, names=range(-1, 40))
    assert list(read(table(*ORDERED, found))) == [row for row in triples(found) if -1 not in row]


@pytest.mark.parametrize("items", [[-1, 0, 1, 2], ["tie", "a", "b", "c"], ["a", "b", "c", "None"]])
def test_a_sorters_own_items_are_never_gaps(items):
    rows = list(itertools.combinations(items, 2)) * 5
    frame = pandas.DataFrame(rows, columns=["winner", "loser"])
    assert list(fe.Sorter(items, strategy="bayes", answers=frame).answers()) == rows
    assert list(fe.read_answers(frame, missing=[])) == rows


def test_a_column_may_mark_the_ties(read):
    answers = read("winner,loser,tie\na,b,False\nb,c,True\n", question="pair")
    assert (list(answers), answers.table()[1]["winner"]) == ([("a", "b")], "tie")


def test_a_frames_long_ids_and_durations_keep_their_meaning():
    found = triples(trials(names=[10**17 + 7 * k * k for k in range(5)]))
    frame = pandas.DataFrame(found, columns=["head", "winner", "loser"])
    answers = fe.read_answers(frame.assign(rt=pandas.Timedelta(milliseconds=800)))
    assert (list(answers), {*answers.seconds}) == (found, {0.8})
