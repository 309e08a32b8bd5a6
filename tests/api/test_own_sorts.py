"""A user's own generator, as the strategy of a sorter and as the sort of frft."""

import copy
import random
import sys
from functools import partial
from itertools import combinations, cycle

import pytest
from helpers import EXACT, TRUTH, N, answer, drive, frft, shown

import frft_engine as fe
from frft_engine import sorts
from frft_engine.api.base import new_record
from frft_engine.engine import Engine, sortings
from frft_engine.evaluation import mean_tau_ap
from frft_engine.study.conductor import Conductor, Visit
from frft_engine.study.design import Design

WORDS = [f"word {k:03}" for k in random.Random(0).sample(range(1000), 12)]


def bubble(items):
    """It asks many a pair again."""
    for end in reversed(range(len(items))):
        for at in range(end):
            if not (yield items[at], items[at + 1]):
                items[at : at + 2] = items[at + 1], items[at]
    return items


def league(items):
    """By wins, so its order may go against some answers."""
    wins = dict.fromkeys(items, 0)
    for a, b in combinations(items, 2):
        wins[a if (yield a, b) else b] += 1
    return sorted(items, key=wins.get, reverse=True)


def first(count):
    return partial(sorts.tournament, top=count)


def pairs(questions):
    return [frozenset(shown(q)[-2:]) for q in questions]


def test_each_pair_is_paid_for_once_though_restored_at_every_question():
    sorter, asked = fe.Sorter(WORDS, strategy=bubble), []
    while batch := answer(sorter, 1, min):
        asked += batch
        sorter = fe.Sorter.restore(sorter.snapshot(), strategy=bubble)
    bare = [frozenset(pair) for *pair, _ in drive(bubble(list(WORDS)), str.__lt__)[1]]
    assert pairs(asked) == list(dict.fromkeys(bare)) != bare
    assert (sorter.order(), sorter.stop_reason) == (sorted(WORDS), "sorted")
    assert sorter.strategy.endswith("test_own_sorts:bubble")


def test_a_study_with_run_undo_and_a_copy(tmp_path):
    with fe.Sorter.create(tmp_path / "s.frft", WORDS, strategy=bubble) as sorter:
        answer(sorter, 5, min)
    with fe.Sorter.open(tmp_path / "s.frft", strategy=bubble) as sorter:
        sorter.run(min)
        last = sorter.undo()
        assert sorter.stop_reason is None
        sorter.tell(last.id, max(last.options))
        sorter.run(min)
        assert sorter.order() != sorted(WORDS)
        while any(winner > loser for winner, loser in sorter.answers()):
            sorter.undo()
    with fe.Sorter.open(tmp_path / "s.frft", strategy=bubble) as sorter:
        sorter.run(min)
        assert sorter.order() == sorted(WORDS)
    duplicate = copy.deepcopy(fe.Sorter(WORDS, strategy=bubble))
    duplicate.run(min)
    assert duplicate.order() == sorted(WORDS)


@pytest.mark.parametrize("sort", [bubble, league, first(3), "tournament"])
def test_excluding_someone_asks_only_what_they_answered(sort):
    sorter = fe.Sorter(WORDS, strategy=sort)
    good = answer(sorter, 4, min, "good")
    answer(sorter, 5, max, "bad")
    good += answer(sorter, oracle=min, participant="good")
    sorter.configure(excluded=["bad"])
    again = answer(sorter, oracle=min, participant="good")
    assert again
    assert not {*pairs(again)} & {*pairs(good)}
    assert sorter.order()[:3] == sorted(WORDS)[:3]


def test_without_the_function_all_can_be_read_and_ask_says_what_to_pass():
    sorter = fe.Sorter(WORDS, strategy=league)
    answer(sorter, 9, min)
    q = sorter.ask()
    bare = fe.Sorter.restore(sorter.snapshot())
    with pytest.raises(fe.InputError, match=r"needs the sort \S+:league.*strategy="):
        bare.ask()
    bare.tell(q.id, q.left)
    assert (len(bare.answers()), bare.progress.questions_left) == (10, None)

    rng = random.Random(0)
    sorter.run(lambda *options: rng.choice(options))
    beats = set(sorter.answers())
    expected, _ = drive(league(WORDS), lambda *pair: pair in beats)
    bare = fe.Sorter.restore(sorter.snapshot())
    assert (bare.order(), bare.ask(), bare.stop_reason) == (expected, None, "sorted")


@pytest.mark.parametrize("count", [8, 99])
def test_a_changed_function_uses_every_answer_that_comes_up(count):
    sorter = fe.Sorter(WORDS, strategy=first(3))
    before = answer(sorter, count, min)
    sorter = fe.Sorter.restore(sorter.snapshot(), strategy=league)
    sorter.configure(metadata={"and": "this does not bring the stop back"})
    after = answer(sorter, oracle=min)
    assert sorted(map(sorted, pairs(before + after))) == [
        *map(list, combinations(sorted(WORDS), 2))
    ]
    assert fe.Sorter.restore(sorter.snapshot()).order() == sorted(WORDS)


def after_three(misdeed):
    def sort(items):
        for other in items[1:4]:
            yield items[0], other
        return (yield from misdeed(items))

    return sort


def returning(result):
    def sort(items):
        return result(items)
        yield

    return sort


@pytest.mark.parametrize(
    ("misdeed", "message"),
    [
        (lambda items: 1 / 0, "raised ZeroDivisionError: division by zero"),
        (lambda items: (each for each in [items[:3]]), "two different items"),
        (lambda items: (each for each in [(items[0], items[0])]), "two different items"),
        (lambda items: (each for each in [(0, 1)]), r"two different items, not \(0, 1\)"),
        (lambda items: (each for each in [([], None)]), "two different items"),
        (lambda items: (each for each in cycle([items[:2], items[1::-1]])), "loop for ever"),
        (returning(lambda items: None), "must return a list.*not None"),
        (returning(lambda items: items[0]), "must return a list"),
        (returning(set), "must return a list"),
        (returning(lambda items: items * 2), "each once"),
    ],
)
def test_a_broken_sort_gives_a_clear_error_and_loses_nothing(
    misdeed, message, tmp_path, monkeypatch
):
    monkeypatch.setattr(sortings, "MOST_REPEATS", 100)
    with fe.Sorter.create(tmp_path / "s.frft", WORDS, strategy=after_three(misdeed)) as sorter:
        for call in partial(sorter.run, min), sorter.ask:
            with pytest.raises(fe.InputError, match=message):
                call()
    with fe.Sorter.open(tmp_path / "s.frft", strategy=league) as sorter:
        assert len(sorter.answers()) == 3
        sorter.run(min)
        assert (sorter.order(), len(sorter.answers())) == (sorted(WORDS), 66)


def test_what_is_no_sort_is_refused_at_once():
    data = fe.Sorter(WORDS, strategy=sorts.mergesort).snapshot()
    assert fe.Sorter.restore(data, strategy=sorts.mergesort).strategy == "mergesort"
    for call, message in [
        (lambda: fe.Sorter(WORDS, strategy=sorted), "must be a generator function"),
        (lambda: fe.Sorter(WORDS, strategy=bubble(WORDS)), "function itself"),
        (lambda: fe.Sorter(WORDS, strategy="os:getcwd"), "function itself"),
        (lambda: fe.Sorter(WORDS, strategy=bubble, question="list"), "asks pairs"),
        (lambda: fe.Session(WORDS, strategy=bubble), 'sort of the strategy "frft"'),
        (lambda: fe.Session(WORDS, sort=bubble), "a setting of frft"),
        (lambda: fe.Sorter.restore(data, strategy=bubble), "no sort of your own"),
    ]:
        with pytest.raises(fe.InputError, match=message):
            call()


def test_a_tournament_follows_its_top_and_pays_for_nothing_twice():
    words = [str(k) for k in random.Random(1).sample(range(100, 999), 60)]
    sorter = fe.Sorter(words, strategy="tournament", top=20)
    asked = answer(sorter, 70, min)
    for top in 10, 3, 15, None:
        sorter.configure(top=top)
        asked += answer(sorter, oracle=min)
        sorter = fe.Sorter.restore(sorter.snapshot())
        assert (sorter.order()[:top], sorter.stop_reason) == (sorted(words)[:top], "sorted")
        if top != 3:
            assert len(asked) == len(drive(sorts.tournament(words, top), str.__lt__)[1])


def test_frft_maps_with_it_and_finished_anchors_need_it_no_more():
    session = fe.Session(N, strategy="frft", sort=bubble, tolerance=0, max_anchors=6)
    while len(session.progress.anchors) < 4:
        answer(session, 1)
    done = session.progress.anchors
    with pytest.raises(fe.InputError, match="sort="):
        fe.Session.restore(session.snapshot()).ask()
    session = fe.Session.restore(session.snapshot(), sort=sorts.quicksort)
    assert not {q.head for q in answer(session)} & {*done}
    assert mean_tau_ap(TRUTH, fe.Session.restore(session.snapshot()).embedding()) > 0.85


def test_frft_takes_no_order_of_the_first_few_for_a_whole_one():
    session = fe.Session(N, strategy="frft", sort=first(2), max_anchors=N - 1)
    session.run(EXACT)
    assert session.stop_reason == "max_anchors"
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.85


@pytest.fixture
def mine(tmp_path, monkeypatch):
    code = "from frft_engine.sorts import tournament\n"
    code += "def best(items):\n    return (yield from tournament(items, 2))\n"
    (tmp_path / "mine.py").write_text(code)
    (tmp_path / "items.txt").write_text("\n".join(WORDS))
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield partial(frft, cwd=tmp_path)
    sys.modules.pop("mine", None)


def test_commands_import_only_what_is_typed(mine, tmp_path):
    own = "--strategy", "mine:best"
    mine("ask", "s.frft", "--items", "items.txt", *own, input="1\n" * 4, check=True)
    mine("simulate", "scores", "-n", 9, *own, "--budget", 5, "--snapshot", "x", check=True)
    del sys.modules["mine"]
    assert "--strategy mine:best" in mine("ask", "s.frft").stderr
    assert "--strategy mine:best" in mine("simulate", "--resume", "x").stderr
    mine("export", "s.frft", check=True)
    assert len((tmp_path / "s-export" / "answers.csv").read_text().splitlines()) == 5
    assert "mine" not in sys.modules
    assert "(sorted)" in mine("ask", "s.frft", *own, input="1\n" * 20).stdout
    assert "has ended" in mine("simulate", "--resume", "x", *own, "--budget", 99).stdout
    assert "cannot import the sort mine:worst" in mine("ask", "s.frft", own[0], "mine:worst").stderr


def test_a_server_keeps_the_answer_that_breaks_the_sort_and_tells_only_the_owner(caplog):
    engine = Engine(new_record("pair", WORDS, "mine:sort", {}))
    engine.use_sort(after_three(lambda items: 1 / 0))
    engine.ask("p", 1)
    conductor = Conductor(engine, Design.checked({}, engine.kind))
    for question in range(3):
        turn = engine.transaction(conductor.answer, Visit("p"), question, [0], None)
    assert (turn.status, engine.counts.answered) == ("wait", 3)
    assert "ZeroDivisionError" in caplog.text
