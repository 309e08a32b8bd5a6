"""Whom to approve on the recruiting platform, and whom to look at first.

Nobody is marked for rejection. A flag is a reason to look, and no proof.
"""

from typing import Any, NamedTuple

from frft_engine.study.design import FINISHED, SCREENED_OUT
from frft_engine.study.roll import CUT_SHORT

APPROVE, REVIEW = "approve", "review"


class Advice(NamedTuple):
    decision: str
    reasons: list[str]


def advice(person: dict[str, Any], quota: int) -> Advice:
    """For a row of `status.people`."""
    answered = f"{person['towards_quota']:,} of {quota:,} answers"
    failures = f"failed {person['failed_checks']} of {person['checks']} checks"
    doubts = [failures if flag == "failed checks" else flag for flag in person["flags"]]
    if person["outcome"] == FINISHED and not person["towards_quota"]:
        doubts.append("gave only practice answers")
    if person["excluded"]:
        doubts.append("excluded by the owner")
    if person["outcome"] == SCREENED_OUT:
        others = [doubt for doubt in doubts if doubt != failures]
        return Advice(REVIEW, [f"screened out after {answered}", failures, *others])
    if person["outcome"] != FINISHED:
        return Advice(REVIEW, [f"has not finished: {answered}", *doubts])
    finished = "finished"
    if person[CUT_SHORT]:
        finished = "finished early, as the study had no more to ask of them"
    if person[CUT_SHORT] and person["unshown"]:
        doubts.append(f"their browser could not show {person['unshown']:,} of the items")
    return Advice(REVIEW if doubts else APPROVE, [finished, *doubts])
