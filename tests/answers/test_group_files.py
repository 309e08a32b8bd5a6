import pytest

from frft_engine import InputError
from frft_engine.answers.read.groups import read_groups


def read(tmp_path, text, *titles):
    (path := tmp_path / "people.csv").write_text(text)
    return read_groups(path, *titles)


@pytest.mark.parametrize(
    "text",
    [
        "participant,age group\n007,young\n'=b,None\nc,\n",
        "Our people\n\nID;Age_Group;x\n 007 ; young ;1,5\n'=b;None\nc\n",
        "head,subject,age group\n1,007,\n2,007,young\n3,007,young\n4,'=b,None\n5,,old\n",
    ],
)
def test_a_table_of_participants_or_of_answers(tmp_path, text):
    assert read(tmp_path, text, "age group") == {"007": "young", "=b": "None"}


def test_a_title_that_is_given_goes_before_the_usual_ones(tmp_path):
    assert read(tmp_path, "id,who,age\n1,a,old\n", "age", "who") == {"a": "old"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("participant,age\n", "no row with both"),
        ("participant,sex\na,f\n", "row 1: no column 'age' among 'participant', 'sex'"),
        ("name,age\na,1\n", "no column 'participant' among 'name', 'age'"),
        ("participant,age,Age\na,1,2\n", "two columns are called 'age'"),
        (
            "participant,age\na,1\nb,2\na,3\n",
            "row 4: participant 'a' has age '3', but '1' in row 2",
        ),
        ("participant,age\nDoe, J,1\n", "row 2: 3 cells where 2"),
    ],
)
def test_what_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, "age")
