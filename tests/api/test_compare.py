from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import N
from scipy.spatial.distance import pdist
from two_groups import MOVED, POINTS, SHIFTED, group

import frft_engine as fe
from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.answers.table import with_participants
from frft_engine.api import compare
from frft_engine.api import groups as grouping
from frft_engine.api.compare import p_text
from frft_engine.api.groups import checked_groups, pooled
from frft_engine.report import comparison

FIRST, SECOND = group(POINTS, "abcdef"), group(SHIFTED, "uvwxyz", seed=1)
EVERYONE = group(POINTS, "abcdefuvwxyz", each=30)


def pool(first, second=None, by=None, names=None, paired=True):
    groups = checked_groups(first, second, by, names)
    pool = pooled(groups, paired)
    return pool, " | ".join([*groups.notes, *pool.notes])


def test_items_are_matched_by_name_and_those_that_moved_are_found():
    names = [*map(str, range(N)), "extra"]
    second = group(np.r_[SHIFTED, [[0, 0]]][::-1], "uvwxyz", seed=1, items=names[::-1])
    found = fe.compare(FIRST, second, groups=("old", "new"), dim=2)
    assert (found.p_value, found.permutations) == (2 / 924, 924)
    assert sorted(found.moved) == sorted(np.argsort(found.shifts)[-2:]) == list(MOVED)
    assert found.verdict.startswith(
        "The maps differ between 'old' and 'new' (p = 0.0022). At least"
    )
    assert (found.items, found.participants) == (tuple(range(N)), (6, 6))
    assert "only 'new' has" in found.notes[0]
    own = pdist(fe.embed(FIRST, dim=2))
    assert np.corrcoef(pdist(found.embeddings[0]), own)[0, 1] > 0.9999


def test_the_report_counts_only_the_answers_that_were_fitted():
    roles = np.where(np.arange(len(FIRST)) % 10, "fit", "practice")
    frame = FIRST.to_frame().assign(role=roles)
    groups = checked_groups(frame, SECOND, None, None)
    figures = comparison.figures(compare.compare_groups(groups, True, 2, 0), groups, True)
    assert [each["answers"] for each in figures["groups"]] == [810, 900]
    assert "'first' (810 answers;" in figures["methods"]


def test_no_difference_is_not_called_sameness():
    ids = list("abcdefuvwxyz")
    found = fe.compare(group(POINTS, ids), by=pd.Series([1, 2] * 6, ids), dim=2)
    assert found.verdict.startswith("No difference was found between '1' and '2'")
    assert (found.p_value > 0.05, found.moved) == (True, ())
    assert not found.notes


@pytest.mark.slow
def test_coin_flips_are_said_to_show_nothing():
    found = fe.compare(
        *(group(0 * POINTS, ids, seed=len(ids)) for ids in ("abcde", "uvwxyz")), dim=2
    )
    assert "too few or too noisy" in found.notes[-1]


def test_a_difference_in_a_dimension_that_the_maps_lack_is_found():
    one = np.c_[np.repeat(POINTS[:10, 0], 2), np.tile([0.7, -0.7], 10)]  # twins on the first axis
    other = np.c_[one[:, 0], one[:, 1] * np.repeat([1, -1] * 5, 2)]  # half of them change sides
    found = fe.compare(group(one, "abcdef"), group(other, "uvwxyz", seed=1), dim=1)
    assert found.p_value <= 0.05
    assert found.embeddings[1].shape == (N, 1)


def test_without_a_test_there_are_still_maps_in_the_dimension_that_all_answers_choose(monkeypatch):
    monkeypatch.setattr(compare, "by_dimension", len)
    monkeypatch.setattr(compare, "smallest_good", {900 + len(SECOND): 2}.get)
    found = fe.compare(group(POINTS, [""], 900), SECOND)
    assert found.verdict.startswith("The answers cannot tell whether 'first' and 'second' differ")
    assert "do not say who gave them" in found.verdict
    assert (found.p_value, found.moved, found.permutations) == (None, (), 0)
    assert np.isnan(found.item_p_values).all()
    assert found.correlation > 0.5


@pytest.mark.parametrize(
    ("one", "other", "paired", "obstacle"),
    [
        ("abc", "xyz", True, "With 3 and 3 participants, p cannot reach 0.05"),
        ("abc", "wxyz", True, None),
        ("a", "bcdefghijklmnopqrstuvwxyz", True, "'first' has 1"),
        ("abcde", "abcde", True, "paired=False"),
        ("abcde", "abcde", False, None),
        ("abcdef", "abcdef", True, None),
    ],
)
def test_too_few_participants_cannot_tell(one, other, paired, obstacle):
    found = pool(group(POINTS, one), group(POINTS, other), paired=paired)[0].obstacle
    assert obstacle in found if obstacle else found is None


def test_an_id_in_both_groups_is_one_person():
    pooled, notes = pool(group(POINTS, "abcd"), group(POINTS, "bdxy"))
    assert np.array(pooled.data.names)[pooled.labels.pairs].tolist() == [
        ["1 b", "2 b"],
        ["1 d", "2 d"],
    ]
    assert "took part twice: 2 ('b', 'd')" in notes


def test_who_is_left_out_is_said():
    who = EVERYONE.participants.copy()
    who[:27] = ""  # which leaves three answers to a
    answers = replace(with_participants(EVERYONE, who), excluded=("b",))
    by = dict.fromkeys("abcde", "p") | dict.fromkeys("uvwx", "q") | {"y": "r", "z": np.nan}
    pooled, notes = pool(answers, by=by, names=("q", "p"))
    assert pooled.data.names == ("1 u", "1 v", "1 w", "1 x", "2 c", "2 d", "2 e")
    assert len(pooled.data) == 7 * 30
    for part in "left out: 1, in 'r'", "left out: 2 ('f', 'z')", "left out: 27", "under 4 answers":
        assert part in notes


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (None, {}, "either two sets"),
        (SECOND, {"by": {}}, "either two sets"),
        (SECOND.rows, {}, "takes Answers"),
        (None, {"by": "age"}, "must map each participant"),
        (None, {"by": {"A": 1}}, "are by 'a', .* groups are of 'A'"),
        (None, {"by": {"a": 1, "b": 1.0}}, "only one group, '1'"),
        (None, {"by": {"a": 1, "b": 2, "c": 3}}, "3 groups: '1', '2', '3'; choose two"),
        (None, {"by": {"a": 1, "b": 2}, "groups": (1, 5)}, "no group '5' among '1', '2'"),
        (None, {"by": pd.Series([1, 2], ["a", "a"])}, "'a' is in both '1' and '2'"),
        (SECOND, {"groups": "ab"}, "two different names"),
        (SECOND, {"dim": 0}, "dim must be at least 1"),
        (SECOND, {"paired": "no"}, "True or False"),
        (
            replace(SECOND, kind=ODD_ONE_OUT, outcome=ODD_ONE_OUT.outcome_in_order(len(SECOND))),
            {},
            "had triplet and 'second' had odd-one-out",
        ),
        (replace(SECOND, items=tuple(range(18, 38))), {}, "share 2 items"),
        (replace(SECOND, items=("1", *range(1, N))), {}, "two items that are spelt '1'"),
        (replace(SECOND, excluded=tuple("uvwxyz")), {}, "'second' has no answers"),
    ],
)
def test_what_is_refused(second, options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.compare(FIRST, second, **options)


def test_too_many_participants_are_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr(grouping, "MAX_PARTICIPANTS", 11)
    with pytest.raises(fe.InputError, match="up to 11 participants, and there are 12"):
        fe.compare(FIRST, SECOND)


def test_rounding_keeps_a_p_value_on_its_side_of_the_level():
    assert [p_text(p) for p in (0.0502, 0.0498, 0.05, 0.1234, 1e-4)] == [
        *("0.0502", "0.0498", "0.05", "0.12", "0.0001")
    ]
