"""Whom to pay: the advice in payments.csv and on the dashboard.

Nobody is marked for rejection, since a flag is a reason to look and no proof.
"""

from typing import Any, NamedTuple

from frft_engine.study.design import FINISHED, SCREENED_OUT
from frft_engine.study.roll import CUT_SHORT, ERASED, IMPORTED

APPROVE, REVIEW = "approve", "review"
Person = dict[str, Any]  # a row of `status.people`


class Advice(NamedTuple):
    decision: str
    reasons: list[str]  # how they ended, and then their `concerns`


def was_recruited(person: Person) -> bool:
    return person["outcome"] not in (IMPORTED, ERASED)


def advice(person: Person, quota: int) -> Advice:
    """Whether to approve their payment, or to review it first."""
    answered, found = f"{person['towards_quota']:,} of {quota:,} answers", concerns(person)
    if person["outcome"] == SCREENED_OUT:
        return Advice(REVIEW, [f"screened out after {answered}", *found])
    if person["outcome"] != FINISHED:
        return Advice(REVIEW, [f"has not finished: {answered}", *found])
    finished = "finished"
    if person[CUT_SHORT]:
        finished = "finished early, as the study had no more to ask of them"
    return Advice(REVIEW if found else APPROVE, [finished, *found])


def concerns(person: Person) -> list[str]:
    found = [flag for flag in person["flags"] if flag != "failed checks"]
    if "failed checks" in person["flags"] or person["outcome"] == SCREENED_OUT:
        found.insert(0, f"failed {person['failed_checks']} of {person['checks']} checks")
    if person["outcome"] == FINISHED and not person["towards_quota"]:
        found.append("gave only practice answers")
    if person["excluded"]:
        found.append("excluded by the owner")
    if person[CUT_SHORT] and person["unshown"]:
        found.append(f"their browser could not show {person['unshown']:,} of the items")
    return found
