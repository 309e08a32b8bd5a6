"""The contract that every sort keeps, and Reg."""

import math
import random
from functools import cmp_to_key, partial
from itertools import permutations

import pytest
from helpers import drive
from hypothesis import given
from hypothesis import strategies as st

from frft_engine.sorts import (
    disorder,
    merge_insertion,
    mergesort,
    natural_mergesort,
    reg,
    splaysort,
    timsort,
    tournament,
)
from frft_engine.sorts.registry import SORTS

every_sort = pytest.mark.parametrize("sort", SORTS.values(), ids=SORTS)


def in_order(a, b):
    return a < b


def nearly_sorted(n, spread, rng):
    return sorted(range(n), key=lambda item: item + rng.gauss(0, spread))


def assert_nothing_settled_was_asked(log):
    after = {}  # item: everything known to come after it
    for a, b, a_first in log:
        assert a != b
        assert b not in after.setdefault(a, set())
        assert a not in after.setdefault(b, set())
        first, second = (a, b) if a_first else (b, a)
        for item, later in after.items():
            if item == first or first in later:
                later |= after[second] | {second}


@every_sort
def test_sorts_every_short_list(sort):
    for n in range(7):
        for items in permutations(range(n)):
            result, log = drive(sort(items), in_order)
            assert result == list(range(n))
            assert_nothing_settled_was_asked(log)


@every_sort
@given(st.integers(0, 200), st.sampled_from([0.3, 1, 3, 20, 999]), st.integers(0, 3), st.integers())
def test_sorts_lists_of_any_disorder(sort, n, spread, cuts, seed):
    rng = random.Random(seed)
    items = nearly_sorted(n, spread, rng)
    for _ in range(cuts):
        cut = rng.randint(0, n)
        items = items[cut:] + items[:cut][:: rng.choice([1, -1])]
    result, log = drive(sort(items), in_order)
    assert result == list(range(n))
    assert_nothing_settled_was_asked(log)


@every_sort
@given(st.integers(0, 200), st.sampled_from([0, 0.05, 0.5, 0.95, 1]), st.integers())
@pytest.mark.slow
def test_any_answers_give_a_permutation_that_agrees_with_them(sort, n, bias, seed):
    rng = random.Random(seed)
    result, log = drive(sort(range(n)), lambda a, b: rng.random() < bias)
    assert sorted(result) == list(range(n))
    assert all((result.index(a) < result.index(b)) == a_first for a, b, a_first in log)
    assert_nothing_settled_was_asked(log)


@every_sort
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.slow
def test_long_lists_need_no_deep_recursion(sort, step):
    assert drive(sort(range(20_000)[::step]), in_order)[0] == list(range(20_000))


@every_sort
def test_takes_any_objects_and_leaves_its_input_alone(sort):
    items = [[3], [1], [2], [1]]
    assert drive(sort(items), in_order)[0] == [[1], [1], [2], [3]]
    assert items == [[3], [1], [2], [1]]


def test_question_counts_on_499_items():
    shuffled = random.Random(0).sample(range(499), 499)
    assert len(drive(splaysort(range(499)), in_order)[1]) == 498
    assert len(drive(splaysort(range(499)[::-1]), in_order)[1]) == 498
    assert 4700 < len(drive(splaysort(shuffled), in_order)[1]) < 5300
    assert 3800 < len(drive(mergesort(shuffled), in_order)[1]) < 3900


@pytest.mark.parametrize(
    ("guess", "value"), [("12345", 1), ("54321", 1), ("2143", 3), ("15243", 16)]
)
def test_reg_worked_examples(guess, value):
    assert reg(guess, sorted(guess)) == value


@given(st.permutations(range(25)))
def test_reg_equals_its_definition(guess):
    expected = math.prod(
        min(t + abs(guess[i] - guess[i - t]) - 1 for t in range(1, i + 1)) for i in range(1, 25)
    )
    assert reg(guess, range(25)) == expected
    assert disorder(guess, range(25)) == pytest.approx(math.log2(expected) / 25)


def test_reg_needs_the_same_items():
    with pytest.raises(ValueError, match="same items"):
        reg([1, 2, 2], [1, 2, 3])


@pytest.mark.parametrize("spread", [0, 0.5, 3, 30, 9999])
def test_timsort_asks_about_as_much_as_pythons_own(spread):
    items, count = nearly_sorted(2000, spread, random.Random(0)), 0

    def compare(a, b):
        nonlocal count
        count += 1
        return a - b

    sorted(items, key=cmp_to_key(compare))
    assert len(drive(timsort(items), in_order)[1]) == pytest.approx(count, rel=0.03)


def test_timsort_gallops_over_long_stretches():
    blocks = [list(range(start, start + 100)) for start in range(0, 2000, 100)]
    items = [item for block in blocks[::2] + blocks[1::2] for item in block]
    assert len(drive(timsort(items), in_order)[1]) < 2400
    assert len(drive(natural_mergesort(items), in_order)[1]) > 3700


def worst_case(sort, n):
    """By brute force, over every order."""
    return max(len(drive(sort(items), in_order)[1]) for items in permutations(range(n)))


def most_asked(sort, n):
    rng = random.Random(n)
    return max(len(drive(sort(rng.sample(range(n), n)), in_order)[1]) for _ in range(150))


def test_merge_insertion_meets_the_known_worst_cases():
    assert [worst_case(merge_insertion, n) for n in range(1, 8)] == [0, 1, 3, 5, 7, 10, 13]
    known = {8: 16, 10: 22, 11: 26, 12: 30, 13: 34, 16: 46, 20: 62, 21: 66, 22: 71, 42: 171}
    assert {n: most_asked(merge_insertion, n) for n in known} == known


@pytest.mark.parametrize(("n", "top"), [(6, 1), (6, 2), (5, 3), (6, 4), (32, 2), (60, 10), (65, 3)])
def test_a_tournament_keeps_to_the_bound_of_tree_selection(n, top):
    sort = partial(tournament, top=top)
    bound = n - top + sum(math.ceil(math.log2(j)) for j in range(n - top + 2, n + 1))
    most = worst_case(sort, n) if n < 7 else most_asked(sort, n)
    assert most == bound if top <= 2 else most <= bound
    assert drive(sort(range(n)[::-1]), in_order)[0] == list(range(top))
