"""The counts and sentences that status, dashboard, export and report share."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, overload

from frft_engine.answers.table import CHECK, PRACTICE, SURPLUS
from frft_engine.api.fit_result import Fit, Participant
from frft_engine.api.ranking import Ranking
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.common.errors import TooFewAnswersWarning
from frft_engine.common.wording import counted, listed
from frft_engine.evaluation.participants import CLEAR, DIFFERENT, UNCHECKED, UNTOLD

NAMES_SHOWN = 20
FEWEST_FOR_HABITS = 10  # answers
UNUSED = {CHECK: "attention check", PRACTICE: "practice answer", SURPLUS: "late answer"}


def dimensions(count: int) -> str:
    return counted(count, "dimension")


def tally(counts: Mapping[tuple[Any, Any], int], excluded: set[str]) -> dict[str, Any]:
    """The answers given, used and left out, from their `counts` by participant and role."""
    given, unused = sum(counts.values()), dict.fromkeys([*UNUSED, "excluded"], 0)
    for (participant, role), count in counts.items():
        if participant in excluded:
            unused["excluded"] += count
        elif role in UNUSED:
            unused[role] += count
    return {
        "answers_given": given,
        "answers_used": given - sum(unused.values()),
        "answers_unused": unused,
    }


@overload
def fit_of(session: Session) -> Fit: ...
@overload
def fit_of(session: Sorter) -> Ranking: ...
def fit_of(session: Session | Sorter) -> Fit | Ranking:
    """The session's fit, without the warnings that the notes repeat."""
    with warnings.catch_warnings(action="ignore", category=TooFewAnswersWarning):
        return session.fit()


def habits(fitted: Participant | None) -> dict[str, Any]:
    """How someone errs. Not for those with so few answers that these would be the group's."""
    known = fitted if fitted and fitted.answers >= FEWEST_FOR_HABITS else None
    return {name: getattr(known, name, None) for name in ("noise", "lapse", "lean", "stretch")}


def held_out(fit: Fit | Ranking | None) -> dict[str, Any] | None:
    return asdict(fit.holdout_accuracy) if fit and fit.holdout_accuracy else None


def paragraphs(figures: dict[str, Any]) -> dict[str, str]:
    """A paragraph for each topic. Each begins with a sentence that can stand alone."""
    found = {"answers": answers_used(figures)}
    if figures.get("holdout_accuracy"):
        found["held_out"] = held_out_accuracy(figures)
    if figures["participants"]:
        found["participants"] = standings(figures["participants"])
    return found


def answers_used(figures: dict[str, Any]) -> str:
    text = f"{counted(figures['answers_used'], 'answer')} used"
    if not (unused := left_out(figures)):
        return f"{text}."
    return f"{text}, of {figures['answers_given']:,} given. Left out: {unused}."


def left_out(figures: dict[str, Any]) -> str:
    unused = figures["answers_unused"]
    parts = [counted(unused[role], noun) for role, noun in UNUSED.items() if unused[role]]
    if unused["excluded"]:
        parts.append(f"{counted(unused['excluded'], 'answer')} of excluded participants")
    return ", ".join(parts)


def held_out_accuracy(figures: dict[str, Any]) -> str:
    held = figures["holdout_accuracy"]
    guessing = "guessing the first pick" if figures["picks"] > 1 else "guessing"
    return (
        f"Held-out accuracy is {held['value']:.1%}. That is on {counted(held['count'], 'answer')} "
        f"that the study set aside, with a 95% interval of {held['low']:.1%} to "
        f"{held['high']:.1%}; {guessing} gives {figures['chance']:.0%}."
    )


def standings(people: list[dict[str, Any]]) -> str:
    """Who is doubtful and who is excluded, by name; and how many could be checked at all."""
    included = [person for person in people if not person["excluded"]]
    doubtful = [f"{p['participant']} ({', '.join(p['flags'])})" for p in included if p["flags"]]
    clear, different, untold, unchecked = (
        [p["participant"] for p in included if p["standing"] == standing]
        for standing in (CLEAR, DIFFERENT, UNTOLD, UNCHECKED)
    )
    who = "participant" if len(included) == len(people) else "included participant"
    if not included:
        text = "Every participant is excluded."
    elif doubtful:
        look = "looks" if len(doubtful) == 1 else "look"
        text = f"{len(doubtful):,} of {counted(len(included), who)} {look} doubtful."
        text += f" Look at {listed(doubtful, str, NAMES_SHOWN)}."
    elif len(unchecked) == len(included):
        text = "Participants were not checked for guessing. Nobody else's answers show enough."
    elif len(clear) == len(included):
        text = f"All clear: no {who} looks doubtful."
    else:
        text = f"No {who} is flagged."
    if different:
        text += f" Consistent, but at odds with the others: {listed(different, str, NAMES_SHOWN)}."
    if untold:
        text += f" Too few answers to tell: {counted(len(untold), 'participant')}."
    if unchecked and (doubtful or len(unchecked) < len(included)):
        text += f" Not checked, for want of a fit of the others' answers: {len(unchecked):,}."
    if excluded := [person["participant"] for person in people if person["excluded"]]:
        text += f" Excluded: {listed(excluded, str, NAMES_SHOWN)}."
    return text
