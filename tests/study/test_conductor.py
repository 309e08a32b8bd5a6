"""Budgets, endings and payments, without a server."""

import csv
import random
import time
from collections import Counter
from itertools import product

import pytest
from helpers import EVERY_KIND, answer

import frft_engine as fe
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.storage import snapshot
from frft_engine.study import controls, downloads, payments, recruiting, status
from frft_engine.study.conductor import Conductor, TooSoon, Visit
from frft_engine.study.design import Design
from frft_engine.study.roll import Roll
from frft_engine.study.setup import open_study
from frft_engine.study.stimuli import Stimuli, swatches


class Room:
    """A study, and the calls that its server would make."""

    def __init__(self, path, stimuli=None, shared=False, **design):
        self.study = open_study(path, stimuli or swatches(), design, shared=shared)
        self.engine, self.conductor = (
            self.study.engine,
            Conductor(self.study.engine, self.study.design),
        )

    def turn(self, who, **more):
        return self.engine.transaction(self.conductor.turn, Visit(who, **more))

    def answer(self, who, turn, first=0):
        picks = list(range(first, first + self.engine.kind.picks))
        reply = turn.question, picks, 2.0
        return self.engine.transaction(self.conductor.answer, Visit(who), *reply)

    def take_part(self, who, count=10**9, passes=True):
        """Passes each check, or fails each; and else chooses at random."""
        turn, rng = self.turn(who, consents=True), random.Random(who)
        while turn.question is not None and turn.answered < count:
            head, left, _ = turn.asked.shown
            first = (head == left) != passes if turn.asked.role == "check" else rng.randrange(2)
            turn = self.answer(who, turn, int(first))
        return turn

    def sweep(self):
        self.engine.transaction(self.conductor.release_abandoned)


@pytest.fixture
def room(tmp_path):
    rooms = []

    def open_room(**design):
        for earlier in rooms:
            earlier.engine.close()
        rooms.append(Room(tmp_path / "study.frft", **design))
        return rooms[-1]

    yield open_room
    rooms[-1].engine.close()


@pytest.fixture
def clock(monkeypatch):
    """Seconds to add to the time of day, and to the clock that nobody can set."""
    ahead = Counter()
    for name in "time", "monotonic":
        real = getattr(time, name)
        monkeypatch.setattr(time, name, lambda name=name, real=real: real() + ahead[name])
    monkeypatch.setattr(time, "time_ns", lambda: int(1e9 * time.time()))
    return ahead


@pytest.mark.parametrize("kind", EVERY_KIND.values(), ids=EVERY_KIND)
@pytest.mark.parametrize("seed", range(3))
def test_in_any_order_those_let_in_finish_and_spend_just_the_budget(room, kind, seed):
    here, rng = room(budget=12, quota=5, practice=2, validation=1, **kind), random.Random(seed)
    turns, promised = dict.fromkeys("abcdef"), set()
    while active := [who for who, turn in turns.items() if not turn or turn.question is not None]:
        who = rng.choice(active)
        turns[who] = here.answer(who, turns[who]) if turns[who] else here.turn(who)
        if turns[who].asked:
            promised.add((who, turns[who].total))
    ends = sorted((turn.status, turn.answered) for turn in turns.values())
    assert ends == [("closed", 0)] * 3 + [("done", 2 + 2), ("done", 2 + 5), ("done", 2 + 5)]
    assert sorted(total for _, total in promised) == [2 + 2, 2 + 5, 2 + 5]
    assert status.facts(here.study)["spent"] == 12


def test_a_place_is_kept_across_a_restart_and_freed_although_the_clock_is_set_back(room, clock):
    room(budget=5, quota=5).take_part("gone", 1)
    here = room()
    here.sweep()
    assert here.turn("next").status == "closed"
    clock.update(time=-3600, monotonic=119)
    here.sweep()
    assert len(here.engine.questions.open) == 1
    clock.update(monotonic=2)
    here.sweep()
    assert not here.engine.questions.open
    assert here.take_part("next").answered == 4


def test_the_viewing_time_passes_whichever_way_the_clock_is_set(room, clock):
    here = room(min_view_seconds=30)
    turn = here.turn("p")
    clock.update(time=3600)
    with pytest.raises(TooSoon):
        here.answer("p", turn)
    clock.update(time=-7200, monotonic=30)
    assert here.answer("p", turn).answered == 1


def test_a_late_answer_is_not_stored_past_the_quota(room, clock):
    here = room(quota=2)
    left_open = here.turn("p")
    clock.update(monotonic=121)
    here.sweep()
    here.take_part("p")
    with pytest.raises(fe.AnswerError, match="not stored"):
        here.answer("p", left_open)
    assert len(here.study.session.answers().rows) == 2


@pytest.mark.parametrize("strategy", ["bayes", "random", "frft"])
def test_no_question_of_any_role_shows_what_a_browser_cannot(room, strategy):
    here = room(strategy=strategy, quota=20, practice=3, validation=8, checks=4)
    here.study.session.ask(participant="first")  # which makes the first plan
    broken, shown = frozenset(range(0, 24, 2)), []
    while (turn := here.turn("p", cannot_show=broken)).question is not None:
        shown += turn.asked.shown
        reply = turn.question, [0], None
        here.engine.transaction(here.conductor.answer, Visit("p", cannot_show=broken), *reply)
    assert (turn.status, len(shown)) == ("done", 3 * 23)
    assert not broken & set(shown)


def test_whom_to_approve_and_why(room):
    here = room(consent="May we?", quota=8, checks=3, screened_out_code="OUT", declined_code="NO")
    for who in "good", "excluded":
        here.take_part(who)
    here.take_part("halfway", 4)
    out = here.take_part("careless", passes=False)
    assert (out.reason, out.exit.code) == ("screened_out", "OUT")
    assert here.turn("shy", declines=True).exit.code == "NO"
    here.engine.transaction(controls.exclude, here.engine, "excluded", True)
    table = downloads.exports(here.study)["payments.csv"]().decode("utf-8-sig").splitlines()
    assert [row[:3] for row in csv.reader(table)] == [
        ["participant", "decision", "reasons"],
        ["good", "approve", "finished"],
        ["excluded", "review", "finished; excluded by the owner"],
        ["halfway", "review", "has not finished: 4 of 8 answers"],
        [
            "careless",
            "review",
            f"screened out after {out.answered} of 8 answers; failed 2 of 2 checks",
        ],
    ]


def test_an_excluded_participant_gets_no_question_and_no_code_until_they_are_included(room):
    here = room(quota=8, completion_code="C0DE")
    held = here.take_part("p", 3)
    here.study.session.configure(excluded=["p"])
    turn = here.answer("p", held)
    assert (turn.status, turn.reason, turn.exit.code) == ("closed", "excluded", "")
    here.study.session.configure(excluded=[])
    assert here.turn("p").status == "question"


def advice(here):
    return {
        p["participant"]: payments.advice(p, here.study.design.quota)
        for p in status.people(here.study)
    }


@pytest.mark.parametrize(("left", "ending"), [(3, "unshowable"), (4, "finished")])
def test_running_out_of_showable_questions_is_never_approved_unseen(room, left, ending):
    here = room(completion_code="C0DE", stimuli=Stimuli("text", tuple("abcdefg")))
    visit = Visit("p", cannot_show=frozenset(range(left, 7)))
    while not visit.cannot_show & {*(turn := here.turn("p")).asked.shown}:
        here.answer("p", turn)
    while (turn := here.engine.transaction(here.conductor.turn, visit)).asked:
        here.engine.transaction(here.conductor.answer, visit, turn.question, [0], None)
    assert (turn.reason, bool(turn.exit.code)) == (ending, ending == "finished")
    decision, reasons = advice(here)["p"]
    assert decision == "review"
    assert ("could not show" if ending == "finished" else "not finished") in str(reasons)


def test_a_break_keeps_a_place_for_longer(room, clock):
    here = room(quota=4, budget=4, break_every=2)
    resting = here.take_part("p", 2)
    clock.update(monotonic=400)
    here.sweep()
    assert (resting.take_break, here.turn("next").status) == (True, "closed")
    assert here.answer("p", resting).answered == 3


def test_a_late_answer_is_kept_but_takes_nobody_elses_part_of_the_budget(room, clock):
    here = room(quota=4, budget=6)
    left_open = here.take_part("late", 2)
    clock.update(monotonic=121)
    here.sweep()
    here.turn("next")
    assert here.answer("late", left_open).reason == "finished"
    assert here.take_part("next").answered == 4
    assert Counter(here.study.session.answers().roles)["surplus"] == 1
    assert advice(here)["late"].reasons == [
        "finished early, as the study had no more to ask of them"
    ]


def test_consent_holds_through_a_pause_and_keeps_a_place_across_a_restart(room):
    here = room(quota=4, budget=4, consent="May we?")
    here.engine.transaction(controls.admit, here.engine, "paused")
    assert here.turn("reader", consents=True).reason == "paused"
    here.engine.transaction(controls.admit, here.engine, "open")
    here = room()
    assert [here.turn(who).status for who in ("next", "reader")] == ["closed", "question"]


@pytest.mark.parametrize("practice", [0, 5])
def test_a_changed_design_neither_cuts_a_quota_nor_casts_doubt_on_the_finished(room, practice):
    here = room(quota=3, practice=2)
    here.take_part("finished")
    here.take_part("halfway", 3)
    here = room(quota=6, practice=practice)
    here.take_part("halfway")
    assert [person["towards_quota"] for person in status.people(here.study)] == [3, 6]
    assert [each.reasons for each in advice(here).values()] == [["finished"]] * 2


def test_an_erasure_that_takes_no_answer_away_leaves_a_sort_stopped(room):
    here = room(question="pair", strategy="mergesort", consent="May we?")
    here.turn("lurker", consents=True, starts=False)
    answer(here.study.session, oracle=min, participant="judge")
    for who in "lurker", "judge":
        here.conductor.erase(who)
        assert here.turn("newcomer").status == "closed"
    assert [person["outcome"] for person in status.facts(here.study)["participants"]] == ["erased"]


def test_without_a_setting_for_it_nobody_is_screened_out(room):
    assert room(quota=4, checks=4).take_part("careless", passes=False).reason == "finished"


def test_a_pause_outlasts_a_restart(room):
    here = room()
    here.engine.transaction(controls.admit, here.engine, "paused")
    assert room(quota=5).turn("p").reason == "paused"


@pytest.mark.parametrize(
    ("value", "is_unfilled"),
    [
        ("{{%PROLIFIC_PID%}}", True),
        ("%7B%7B%25PROLIFIC_PID%25%7D%7D", True),
        ("{%PROLIFIC_PID%}", True),
        ("%7B%25PROLIFIC_PID%25%7D", True),
        ("{participant}", True),
        ("%SURVEY_CODE%", True),
        ("${e://Field/ResponseID}", True),
        ("5f3a9c", False),
        ("100%", False),
        ("{3F2504E0-4F89}", False),
    ],
)
def test_placeholders(value, is_unfilled):
    assert recruiting.is_unfilled(value) is is_unfilled


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"fields": ["a", "A"]}, "stored already"),
        ({"fields": ["a=b"]}, "one name from the address"),
        ({"screened_out_code": "OUT"}, "there are no checks"),
        ({"checks": 1, "screen_out_after": 2}, "nobody can fail 2 of 1"),
        ({"check_prompt": "Choose the left one."}, "must say which option"),
        ({"closed_redirect": "javascript:alert(1)"}, "must start with https"),
    ],
)
def test_a_design_that_cannot_work(design, message):
    with pytest.raises(fe.InputError, match=message):
        Design.checked(design, TRIPLET)


@pytest.mark.parametrize("kind", EVERY_KIND.values(), ids=EVERY_KIND)
def test_a_retired_item_is_not_shown_until_it_is_brought_back(room, kind):
    here = room(quota=30, practice=3, validation=10, **kind)

    def items_shown(who):
        shown, turn = set(), here.turn(who)
        while turn.asked:
            shown |= {*turn.asked.shown}
            turn = here.answer(who, turn)
        return shown

    for item in range(12):
        here.engine.transaction(controls.retire, here.engine, item, True)
    assert min(items_shown("first")) >= 12
    for item in range(6):
        here.engine.transaction(controls.retire, here.engine, item, False)
    assert set() < items_shown("second") & {*range(12)} <= {*range(6)}


@pytest.mark.parametrize("seed", range(5))
def test_three_servers_share_out_a_budget_as_one_does(tmp_path, seed):
    design = {"quota": 6, "budget": 40, "practice": 1, "consent": "May we?", "strategy": "random"}

    def turns_at(rooms):
        rng, proxy, turns, seen = random.Random(seed), random.Random(seed), {}, []
        for _ in range(250):
            who, room = f"p{rng.randrange(10)}", proxy.choice(rooms)
            if who in turns and turns[who].question is not None:
                turn = turns[who] = room.answer(who, turns[who])
            else:
                turn = turns[who] = room.turn(who, consents=True, starts=rng.random() < 0.5)
            seen.append((who, turn.status, turn.answered, turn.total, len(room.conductor.seats)))
        return seen

    several = [Room(tmp_path / "shared.frft", shared=True, **design) for _ in range(3)]
    alone = turns_at([Room(tmp_path / "alone.frft", **design)])
    assert turns_at(several) == alone
    assert {"closed", "done"} <= {status for _, status, *_ in alone}


def test_an_erasure_at_one_server_frees_the_seat_at_another(tmp_path):
    first, second = (Room(tmp_path / "s.frft", shared=True, quota=5, budget=5) for _ in range(2))
    first.turn("gone")
    assert second.turn("next").status == "closed"
    first.conductor.erase("gone")
    assert second.turn("next").total == 5


def test_the_roll_is_rolled_back_shared_copied_and_erased(tmp_path):
    first, second = (Room(tmp_path / "s.frft", shared=True, consent="May we?") for _ in range(2))
    here, there = Roll(first.engine), Roll(second.engine)

    def arrive(who, fails=False):
        first.turn(who, consents=True, fields={"batch": f"of-{who}"})
        here.record_unshown(who, 3)
        if fails:
            raise fe.StorageError

    def contents(roll):
        return [*roll.steps], dict(roll.fields), [*roll.unshown]

    first.engine.transaction(arrive, "p")
    with pytest.raises(fe.StorageError):
        first.engine.transaction(arrive, "failed", True)
    expected = [("p", "consented"), ("p", "started")], {("p", "batch"): "of-p"}, [("p", 3)]
    with second.engine.current():
        assert contents(here) == contents(there) == expected
    assert contents(Roll(snapshot.decode(second.study.session.snapshot()))) == expected

    with fe.Session.open(tmp_path / "s.frft", shared=True) as plain:
        plain.erase("p")
    with first.engine.current():
        assert contents(here) == ([], {}, [])


def test_a_late_answer_to_a_question_that_was_answered_again_is_not_stored(room, clock):
    here = room(strategy="frft")
    here.study.session.ask(participant="p")  # which makes the first plan
    left_open = here.turn("p")
    clock.update(monotonic=121)
    here.sweep()
    here.answer("p", here.turn("p"))
    with pytest.raises(fe.AnswerError, match="not stored"):
        here.answer("p", left_open)


def stay(here, who):
    here.engine.transaction(here.conductor.stay, who)


@pytest.mark.parametrize("place", ["here", "another server", "after a restart"])
def test_an_open_page_keeps_its_place_and_its_late_answer_counts(tmp_path, clock, place):
    def server():
        return Room(tmp_path / "s.frft", shared=True, quota=2, budget=2, completion_code="C0DE")

    here, there = server(), server()
    reading = here.turn("reader")
    for _ in range(5):
        clock.update(time=60, monotonic=60)
        stay(here, "reader")
        here.sweep()
        there.sweep()
    assert not here.engine.questions.open
    there = {"here": here, "another server": there}.get(place) or server()
    assert there.turn("newcomer").status == "closed"
    assert there.answer("reader", there.answer("reader", reading)).exit.code == "C0DE"


def test_only_those_under_way_can_stay(room):
    here = room(quota=1, budget=5)
    here.take_part("finished")
    here.turn("erased")
    here.conductor.erase("erased")
    before = here.engine.revision
    for who in "stranger", "erased", "finished":
        stay(here, who)
    assert (here.engine.revision, len(here.conductor.seats)) == (before, 0)


def undo(here, who, answered):
    return here.engine.transaction(here.conductor.undo, Visit(who), answered)


@pytest.mark.parametrize("kind", EVERY_KIND.values(), ids=EVERY_KIND)
def test_undo_goes_back_one_answer_at_a_time_and_keeps_to_the_budget(room, kind):
    here = room(quota=4, budget=4, validation=2, practice=1, undo=True, **kind)
    turns = [here.turn("p")]
    for _ in range(3):
        turns.append(here.answer("p", turns[-1]))
    assert [turn.may_undo for turn in turns] == [False, True, True, True]
    for answered in 3, 3, 2, 1:  # one request is sent twice
        turn = undo(here, "p", answered)
        assert (turn.answered, turn.asked.shown) == (answered - 1, turns[answered - 1].asked.shown)
        assert here.turn("newcomer").status == "closed"
    while turn.asked:
        turn = here.answer("p", turn)
    assert undo(here, "p", 5) == turn
    roles = Counter(here.study.session.answers().roles)
    assert (roles.total(), roles["practice"], roles["validation"]) == (5, 1, 2)


def test_a_crowd_can_undo_only_by_design_and_that_holds_up_no_plan(room):
    here = room(strategy="random")
    here.take_part("p", 2)
    with pytest.raises(fe.InputError, match="must turn undo on"):
        undo(here, "p", 2)
    here = room(undo=True)
    view = here.engine.view()
    assert undo(here, "p", 2).answered == 1
    assert here.engine.accept(view, view.plan(5))


@pytest.mark.parametrize("requests", [*product(["paused", "resumed", "closed"], repeat=2)])
def test_only_reopening_reopens_a_closed_study(room, requests):
    here = room(strategy="random")
    for request in "closed", *requests:
        here.engine.transaction(controls.admit, here.engine, request)
        assert here.turn("newcomer").status == "closed"
    here.engine.transaction(controls.admit, here.engine, "open")
    assert here.turn("newcomer").status == "question"


@pytest.mark.parametrize("kind", [{}, {"question": "odd_one_out"}, EVERY_KIND["pick"]], ids=str)
def test_a_check_says_which_option_passes_it(room, kind):
    here = room(quota=6, checks=6, check_prompt="Prends {option} !", **kind)
    options, picks = here.engine.kind.options, here.engine.kind.picks
    for who, offset in ("obeys", 0), ("does not", 1):
        turn = here.turn(who)
        while turn.asked:
            first = int(turn.instruction.removeprefix("Prends ").removesuffix(" !")) - 1 + offset
            reply = turn.question, [(first + at) % options for at in range(picks)], None
            turn = here.engine.transaction(here.conductor.answer, Visit(who), *reply)
    assert [row["failed_checks"] for row in status.facts(here.study)["participants"]] == [0, 6]


def test_whoever_did_as_a_sorts_check_said_has_passed_though_the_order_turns_round(room):
    here = room(
        question="pair", stimuli=Stimuli("text", tuple("abcdefgh")), quota=3, checks=3, min_gain=0
    )
    answer(here.study.session, 80, min, participant="contrary")
    turn = here.turn("obeys")
    while turn.asked:
        turn = here.answer("obeys", turn, int(turn.instruction[-2]) - 1)
    here.study.session.configure(excluded=["contrary"])
    answer(here.study.session, 40, max, participant="others")
    assert here.study.session.order()[0] == "h"
    (person,) = (each for each in status.people(here.study) if each["participant"] == "obeys")
    assert (person["checks"], person["failed_checks"], person["flags"]) == (3, 0, [])


def test_one_failed_check_screens_nobody_out_by_default(room):
    here = room(quota=4, checks=1, screened_out_code="OUT")
    assert here.take_part("p", passes=False).reason == "finished"
    assert advice(here)["p"].decision == "approve"


def test_a_payment_is_pending_only_until_all_of_their_answers_are_analysed(room):
    def payment(analysis):
        return status.combined(status.facts(here.study), analysis)["participants"][0]["payment"]

    here = room(question="pair", ties=True, quota=2)
    last = here.answer("p", here.turn("p"))
    earlier = status.analysis(here.study.home)
    here.engine.transaction(here.conductor.answer, Visit("p"), last.question, fe.TIE, 2.0)
    assert (payment(earlier), payment(status.analysis(here.study.home))) == ("pending", "approve")


def test_a_failed_check_cannot_be_undone(room):
    here = room(quota=3, checks=3, undo=True)
    assert not here.take_part("p", 1, passes=False).may_undo
    assert undo(here, "p", 1).answered == 1


def test_a_restart_with_fewer_items_leaves_a_stopped_study_ended(tmp_path):
    first = Room(tmp_path / "s.frft", Stimuli("text", tuple("cadb")), question="pair")
    first.turn("visitor")
    answer(first.study.session, oracle=min)
    first.engine.close()
    study = open_study(tmp_path / "s.frft", Stimuli("text", tuple("cab")), {}, agree=bool)
    with study.session:
        assert (study.engine.stop_reason, controls.admission(study.engine)) == (None, "ended")
