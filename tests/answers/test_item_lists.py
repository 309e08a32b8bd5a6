"""Lists of items: telling a title from an item, and texts to show in place of names."""

import pytest

import frft_engine as fe
from frft_engine.answers.read.item_lists import TITLES, read_items

WORDS = ["time", "year", "people", "way", "day", "man", "thing"]


@pytest.fixture
def table(tmp_path):
    def write(*lines, name="items.csv"):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize("word", TITLES)
@pytest.mark.parametrize("at", [1, 4])
def test_a_title_like_word_among_words_is_an_item(table, word, at):
    words = [*WORDS[:at], word, *WORDS[at:]]
    assert list(read_items(table(*words))) == words
    assert list(read_items(table("\n\n".join(words)))) == words
    assert list(read_items(table("item", *words))) == words
    assert list(read_items(table("My words", "", "item", *words))) == words


@pytest.mark.parametrize(
    ("top", "items"),
    [
        (["item"], WORDS),
        (["name"], WORDS),
        (["words"], WORDS),
        (["Word"], WORDS),
        (["word"], sorted(WORDS)),
        (["word"], ["桜", "松", "梅"]),
        (["text"], ["Trees cool a street.", "Roots hold a bank."]),
        (["Nouns", "", "name"], WORDS),
        (["Items", "", "name"], WORDS),
        (["# Trees", "Exported: 2 May", "item"], ["Red oak", "Elm"]),
        (["sep=,"], WORDS),
        (["My list of nouns", "item"], WORDS),
        (["item"], ["word", *WORDS]),
    ],
)
def test_a_title_that_can_be_nothing_else_is_left_out(table, top, items):
    assert list(read_items(table(*top, *items))) == items


@pytest.mark.parametrize(
    "top", [["word"], ["text"], ["label"], ["ice cream", "name"], ["nouns", "Item"]]
)
def test_what_may_be_a_title_or_an_item_is_refused_and_the_advice_works(table, top):
    with pytest.raises(fe.InputError, match=f"row {len(top)}: '{top[-1]}' may be the column's"):
        read_items(table(*top, *WORDS))
    assert list(read_items(table("item", *top, *WORDS))) == [*top, *WORDS]
    assert list(read_items(table(*top, *WORDS, name="items.txt"))) == [*top, *WORDS]


def test_rows_of_data_are_not_taken_for_captions_above_a_header(table):
    with pytest.raises(fe.InputError, match="row 1: more cells"):
        read_items(table("time,noun", "year,noun", "word,noun", "day,noun", "man,noun"))


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("name,text,x", {"a": "One, two.", "b": "Three."}),
        ("Item,Sentence,x", {"a": "One, two.", "b": "Three."}),
        ("item,text,word", {"a": "One, two.", "b": "Three."}),
        ("x,text,name", {"1": "One, two.", "2": "Three."}),
        ("id,text,x", {"One, two.": "One, two.", "Three.": "Three."}),
        ("name,notes,x", {"a": "a", "b": "b"}),
    ],
)
def test_a_column_of_texts_beside_the_names(table, header, expected):
    assert read_items(table(header, 'a,"One, two.",1', "b,Three.,2")) == expected


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["name,text", "a,One.", "b,"], "row 3: the text of 'b' is missing"),
        (["name,text", "a,One, two."], "row 2: more cells"),
        (["item,word,sentence", "1,ash,An ash."], "'word' and 'sentence' could both"),
    ],
)
def test_bad_texts(table, lines, message):
    with pytest.raises(fe.InputError, match=message):
        read_items(table(*lines))
