"""`frft sort`: one person ranks their own items, on the participant's page."""

from bisect import bisect_left
from dataclasses import astuple

from frft_engine.api.sorter import Sorter
from frft_engine.api.values import Rank
from frft_engine.study.conductor import UNSHOWABLE, Conductor, Turn, Visit
from frft_engine.study.design import FINISHED, MAX_QUOTA, Design
from frft_engine.study.setup import Study


def for_one_person(study: Study) -> Study:
    """With a design that has ties, undo and no quota. It is not stored, so no crowd gets it."""
    texts = {"title": study.design.title, "prompt": study.design.prompt}
    design = Design.checked(
        texts | {"ties": True, "undo": True, "quota": MAX_QUOTA}, study.engine.kind
    )
    return study._replace(design=design)


def present_ranks(sorter: Sorter) -> list[Rank]:
    """The ranks among the items that have not been taken out of the folder or the list."""
    ranks, retired = sorter.ranks(), set(sorter.retired)
    gone = [rank.rank for rank in ranks if rank.item in retired]

    def among_the_rest(rank: int) -> int:
        return min(rank - bisect_left(gone, rank), len(ranks) - len(gone))

    return [
        Rank(item, among_the_rest(rank), low and among_the_rest(low), high and among_the_rest(high))
        for item, rank, low, high in map(astuple, ranks)
        if item not in retired
    ]


class SoloConductor(Conductor):
    """Asks until the sort stops, and goes on if an answer is taken back or items are added.

    It plans as it is asked. A crowd gets random questions while a plan is made, but one person can
    wait the moment, and so is asked just what a `Sorter` would ask.
    """

    serves_a_crowd = False

    def __init__(self, study: Study) -> None:
        super().__init__(study.engine, study.design)
        assert isinstance(study.session, Sorter)
        self._sorter = study.session

    def turn(self, visit: Visit) -> Turn:
        """Its `total` is an estimate, and is the number of answers so far where there is none."""
        engine, who = self._engine, visit.participant
        self._release_unshowable(visit)
        if len(engine.roster.showable(visit.cannot_show)) < engine.kind.width:
            return Turn("closed", UNSHOWABLE, enrolled=True)
        engine.reconsider()
        leases = engine.ask(who, 1, visit.cannot_show)
        turn = Turn("question", None, *leases[0]) if leases else Turn("done", FINISHED)
        answered, progress = self._progress(who), self._sorter.progress
        return turn._replace(
            answered=answered,
            total=answered + (progress.questions_left or 0),
            estimated_tau=progress.estimated_tau,
            may_undo=self._may_undo(visit),
            enrolled=True,
        )

    def _may_go_on(self, participant: str) -> bool:
        return True
