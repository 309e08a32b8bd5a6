"""No header, counter or caption is taken for an answer, and no column for what it is not."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_answers import table, trials, triples

import frft_engine as fe

TRIALS = trials()
TRIPLES = triples(TRIALS)
NUMBERED = trials(names=range(6))
ROW = "{head},{winner},{loser}"
FIRST = table("head,winner,loser", ROW, TRIALS[:12])
BY_POSITION = {"head": 1, "winner": 2, "loser": 3}


def has_note(answers, text):
    return any(text in note for note in answers.notes)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("\ufeffHEAD, Winner ,loser", ROW),
        ("loser,head,winner", "{loser},{head},{winner}"),
        (",head,winner,loser", "{number}," + ROW),
        ("x,y,z,head,winner,loser", "1,2,3," + ROW),
        ("Center,Left,Right,Answer", "{head},{left},{right},{winner}"),
        ("head,options,winner", "{head},{left}|{right},{winner}"),
        ("probe,opt1,opt2,choice", "{head},{left},{right},{winner}"),
    ],
)
def test_a_joined_file_follows_its_new_header(file, header, row):
    assert list(fe.read_answers(file(FIRST + table(header, row, TRIALS[12:])))) == TRIPLES


@given(
    st.lists(
        st.tuples(st.permutations(range(5)), st.sampled_from([0, 1, 7, 498, 499, 500])),
        min_size=1,
        max_size=4,
    )
)
def test_headers_are_found_wherever_they_fall(tmp_path_factory, parts):
    names, text, every = ["head", "left", "tie", "oak", "ash", "elm", "fir"], "", trials(9)
    fields = ["head", "left", "right", "winner", "number"]
    text += table("head,winner,loser", ROW, every)
    for seed, (order, count) in enumerate(parts):
        own, titles = trials(count, seed, names), [fields[k] for k in order]
        text += table(",".join(titles), [f"{{{title}}}" for title in titles], own)
        every += own
    (path := tmp_path_factory.mktemp("joined") / "all.csv").write_text(text)
    assert list(fe.read_answers(path)) == triples(every)


def test_named_columns_are_followed_too(file):
    text = table("x,y,z", ROW, TRIALS[:12]) + table("x,z,y", "{head},{loser},{winner}", TRIALS[12:])
    columns = {"head": "x", "winner": "y", "loser": "z"}
    assert list(fe.read_answers(file(text), columns=columns)) == TRIPLES


def test_items_may_be_called_as_their_columns_are(file):
    rows = list(itertools.permutations("abcd", 3))
    path = file("\n".join(map(",".join, ["abc", *rows[1:]])))
    assert (
        list(fe.read_answers(path, columns={"head": "a", "winner": "b", "loser": "c"})) == rows[1:]
    )


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        (table("probe,far,near", ROW, TRIALS), {}, "row 14: .* if this is a header"),
        (table("head,loser,chosen", ROW, TRIALS), {}, "row 14: .* looks like the header"),
        (table("head,loser,winner", ROW, TRIALS), {"columns": BY_POSITION}, "row 14: .* header"),
        (
            table("alike_1,alike_2,odd", ROW, TRIALS),
            {},
            "odd-one-out questions, .* read them apart",
        ),
        (table("head,winner,loser", ROW, TRIALS[:6], ";"), {}, "row 14: it has another separator"),
    ],
)
def test_a_header_that_cannot_be_followed_is_refused(file, more, options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.read_answers(file(FIRST + more), **options)


def test_words_amid_indexes_are_refused_but_a_total_is_left_out(file):
    text = table("head,winner,loser", ROW, NUMBERED)
    with pytest.raises(fe.InputError, match=r"row 26: .* if this is a header"):
        fe.read_answers(file(text + table("oben,nein,ja", ROW, NUMBERED)))
    assert list(fe.read_answers(file(text + "in,all,done"))) == triples(NUMBERED)


def test_a_second_set_of_items_is_no_header(file):
    found = NUMBERED + trials(8, names=["0.5", "1.5", "2.5", "3.5"])
    assert len(fe.read_answers(file(table("head,winner,loser", ROW, found)))) == 32


@pytest.mark.parametrize("found", [TRIALS, NUMBERED])
def test_files_joined_with_no_line_break_are_refused(file, found):
    text = table("head,winner,loser", ROW, found).rstrip() + table("head,loser,winner", ROW, found)
    with pytest.raises(fe.InputError, match="row 25: an answer runs into a header"):
        fe.read_answers(file(text))


def test_a_colour_is_no_comment(file):
    found = trials(names=["#0f0", "#fff", "#00f", "#abcdef"])
    assert list(fe.read_answers(file(table(None, ROW, found)))) == triples(found)


@pytest.mark.parametrize("above", [FIRST.replace(",", "|"), table("x,y,z", ROW, TRIALS[:12])])
def test_answers_above_the_header_are_counted(file, above):
    answers = fe.read_answers(file("A caption\n" + above + table("head,winner,loser", ROW, TRIALS)))
    assert (list(answers), answers.notes) == (TRIPLES, ("13 rows above the header, left out",))


def test_a_header_with_no_title_that_we_know_is_pointed_out(file):
    answers = fe.read_answers(file(FIRST + table("oben,nein,ja", ROW, TRIALS[12:])))
    assert has_note(answers, "row 14: 'oben', 'nein', 'ja' are in no other question")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("head,winner,loser\nTop picture,Chosen picture,Other picture", ROW),
        ("id,head,winner,loser\nID,Top,Chosen,Other", "{number}," + ROW),
        ('head,winner,loser\nTop,Chosen,Other\n"{""ImportId"":1}",x,y', ROW),
    ],
)
@pytest.mark.parametrize("found", [TRIALS, NUMBERED])
def test_further_rows_of_titles_are_left_out(file, header, row, found):
    answers = fe.read_answers(file(f"{header}\n{table(None, row, found)}" * 2))
    assert list(answers) == triples(found) * 2
    assert has_note(answers, "left out")


@pytest.mark.parametrize("seed", range(40))
def test_where_items_seldom_recur_no_answer_is_taken_for_titles(file, seed):
    found = trials(10 + seed, seed, [f"item {k}" for k in range(30 + 5 * seed)])
    assert list(fe.read_answers(file(table("head,winner,loser", ROW, found)))) == triples(found)


@pytest.mark.parametrize(
    ("header", "row", "separator"),
    [
        ("head,winner,loser", "{number}," + ROW, " "),  # R's write.table
        ("head,winner,loser,note", "{number}," + ROW + ",NA", "\t"),
        (",V1,V2,V3", "{number}," + ROW, ","),  # its write.csv
        ("V1,V2,V3", "{number}," + ROW, " "),
        ("Var1,Var2,Var3", ROW, ","),  # MATLAB's writetable
        (",0,1,2", "{number}," + ROW, ","),  # pandas
        (None, "{number}," + ROW, ","),
    ],
)
@pytest.mark.parametrize("found", [TRIALS, NUMBERED])
def test_row_names_and_made_up_titles_are_no_items(file, header, row, separator, found):
    text = table(header, row, found, separator)
    assert list(fe.read_answers(file(text))) == triples(found)
    if header:
        assert list(fe.read_answers(file(text * 2))) == triples(found) * 2


@pytest.mark.parametrize("row", ["r{number}," + ROW + ",1", ROW + ",1,5"])
def test_a_cell_too_many_in_each_row_is_refused_if_it_is_no_row_number(file, row):
    with pytest.raises(fe.InputError, match="row 2: it has more cells"):
        fe.read_answers(file(table("head,winner,loser,rt", row, NUMBERED)))


def test_a_separator_at_the_end_of_each_row_shifts_nothing(file):
    text = table("trial,head,winner,loser", "{number}," + ROW + ",", NUMBERED)
    assert list(fe.read_answers(file(text))) == triples(NUMBERED)


def test_a_counter_that_is_taken_for_items_is_pointed_out(file):
    path = file(table(None, "{number},10{head},10{winner},10{loser}", NUMBERED))
    assert has_note(fe.read_answers(path, question="pick"), "column 1 counts the rows")


def test_numbers_above_names_are_titles(file):
    assert list(fe.read_answers(file(table("0,1,2", ROW, TRIALS)))) == TRIPLES


def test_an_array_says_what_its_columns_were_taken_for(tmp_path):
    np.save(tmp_path / "a.npy", triples(NUMBERED))
    assert has_note(fe.read_answers(tmp_path / "a.npy"), "taken as head, winner, loser")
    odd = fe.read_answers(tmp_path / "a.npy", question="odd_one_out", columns={"winner": 1})
    assert list(odd) == [(b, c, a) for a, b, c in triples(NUMBERED)]


@pytest.mark.parametrize("header", [None, "oben,nein,ja,wer", "head,x,y,participant"])
@pytest.mark.parametrize("found", [TRIALS, NUMBERED])
def test_columns_by_position(file, header, found):
    path = file(table(header, "{head},{loser},{winner},u1", found))
    answers = fe.read_answers(
        path, columns={"head": 1, "loser": 2, "winner": "3", "participant": 4}
    )
    assert (list(answers), set(answers.participants)) == (triples(found), {"u1"})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"head": 0, "winner": 1, "loser": 2}, "no column '0' .* positions count from 1"),
        ({"head": 1, "winner": 2, "loser": 4}, "no column '4'"),
        ({"head": 1, "winner": 2, "loser": 2}, "column 2 is given as both winner and loser"),
        ({"head": None}, "by its title or its position"),
        ({"head": [1, 2]}, "head takes one column"),
        ({"probe": 1}, "columns can name"),
    ],
)
def test_bad_positions(file, columns, message):
    with pytest.raises(fe.InputError, match=message):
        fe.read_answers(file(table(None, ROW, NUMBERED)), columns=columns)


@pytest.mark.parametrize(
    "cell",
    [
        '["{left}", "{right}"]',
        "['{left}', '{right}']",
        "['{left}' '{right}']",
        "{left}|{right}",
        "{left}; {right}",
        "{left},{right}",
        "{left} {right}",
        'c("{left}", "{right}")',
        "[{left} {right}]",
    ],
)
@pytest.mark.parametrize("found", [TRIALS, NUMBERED])
def test_options_in_one_cell(file, cell, found):
    path = file(table("head,both,winner", ["{head}", cell, "{winner}"], found))
    answers = fe.read_answers(path, columns={"options": "both"})
    assert list(answers) == triples(found)
    assert answers.chose_left.tolist() == [1 - each["side"] for each in found]


def test_a_screens_text_is_no_list_among_lists(file):
    text = table("head,both,winner", ["{head}", "['{left}', '{right}']", "{side}"], TRIALS)
    answers = fe.read_answers(file(text + "+,any key,0"), columns={"options": 2}, choices="01")
    assert (list(answers), answers.notes) == (TRIPLES, ("1 row with no question, left out",))


def test_a_slip_in_the_first_bare_row_is_shown(file):
    with pytest.raises(fe.InputError, match=r"row 1: found '3', '5', .* slip"):
        fe.read_answers(file(",3,5\n" + table(None, ROW, NUMBERED)))


def test_a_whole_question_in_one_cell(file):
    path = file(table("all,key", ["{head}|{left}|{right}", "[{side}]"], TRIALS))
    columns = {"head": "all", "options": "all", "winner": "key"}
    assert list(fe.read_answers(path, columns=columns, choices="01")) == TRIPLES
    odd = fe.read_answers(
        path, question="odd_one_out", columns={"options": 1, "winner": 2}, choices="x01"
    )
    assert list(odd) == [(head, loser, winner) for head, winner, loser in TRIPLES]


@pytest.mark.parametrize(
    ("header", "row", "columns", "choices"),
    [
        (
            "h,x,y,z,p,q",
            "{head},{loser},z,{winner},{winner},z",
            {"options": "x,y,z", "winner": "p,q"},
            None,
        ),
        (
            "h,all,picked",
            "{head},{loser}|z|{winner},3 2",
            {"options": "all", "winner": "picked"},
            "123",
        ),
        ("h,ranked", "{head},{winner};z;{loser}", {"winner": "ranked"}, None),
    ],
)
def test_picks_in_columns_or_in_a_list(file, header, row, columns, choices):
    path = file(table(header, row, TRIALS))
    answers = fe.read_answers(
        path, question="pick", columns={"head": "h", **columns}, choices=choices
    )
    assert answers.picks == 2
    assert list(answers) == [(head, winner, "z", loser) for head, winner, loser in TRIPLES]


def test_a_head_beside_three_options_makes_a_pick_and_no_odd_one_out(file):
    path = file(
        table("head,option_1,option_2,option_3,key", "{head},{left},{right},z,{winner}", TRIALS)
    )
    answers = fe.read_answers(path, columns={"winner": "key"})
    assert (answers.question, [row[:2] for row in answers]) == ("pick", [t[:2] for t in TRIPLES])


def test_the_title_odd_one_out_says_what_was_asked(file):
    path = file(table("item1,item2,item3,odd_one_out", "{head},{left},{right},{loser}", TRIALS))
    answers = fe.read_answers(path)
    assert (answers.question, answers.notes) == ("odd_one_out", ())
    assert [row[2] for row in answers] == [row[2] for row in TRIPLES]


def test_pairs(file):
    path = file(table("left,right,winner,rater", "{left},{right},{winner},r", TRIALS), "a.txt")
    answers = fe.read_answers(path, question="pair")
    assert (list(answers), set(answers.participants)) == ([t[1:] for t in TRIPLES], {"r"})
    sorter = fe.Sorter(answers.items, strategy="bayes", answers=answers)
    assert list(sorter.answers()) == list(answers)


def test_pairs_are_known_by_their_titles_unless_a_column_could_be_the_head(file):
    found = trials(names=["red oak", "ash tree", "elm", "fir"])
    pairs = fe.read_answers(file(table("winner,loser", "{winner},{loser}", found)))
    assert (pairs.question, list(pairs), pairs.notes) == (
        "pair",
        [t[1:] for t in triples(found)],
        (),
    )
    path = file(table("top,winner,loser", ROW, found))
    with pytest.raises(fe.InputError, match="give --question pair, or --head top"):
        fe.read_answers(path)
    assert list(fe.read_answers(path, question="pair")) == list(pairs)
    few = fe.read_answers(file(table("remark,winner,loser", ",{winner},{loser}", found[:3])))
    assert list(few) == list(pairs)[:3]
    dated = "winner,loser,day\noak,ash,Mon\nash,elm,Mon\nelm,oak,Tue\noak,ash,Wed\n"
    assert len(fe.read_answers(file(dated))) == 4
    with pytest.raises(fe.InputError, match="--head day"):
        fe.read_answers(file(dated.replace("Tue", "ash")))


@pytest.mark.parametrize(("header", "others"), [(None, 3), ("head,winner,loser", 3000)])
def test_items_called_positive_and_negative_are_no_header_of_pairs(file, header, others):
    found = trials(80, names=["positive", "negative", *(f"w{k}" for k in range(others))])
    found[60] |= {"head": "positive", "winner": "negative", "loser": "w1"}
    assert list(fe.read_answers(file(table(header, ROW, found)))) == triples(found)
