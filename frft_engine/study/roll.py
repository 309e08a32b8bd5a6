"""Everyone of whom a study has stored anything, and how far each has got.

All of it comes from counts that the engine keeps, so it costs the same however long the log is.
"""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

import numpy as np

from frft_engine.answers.table import CHECK, FIT, HOLDOUT, UNINFORMATIVE, VALIDATION
from frft_engine.common.settings import EXCLUDED
from frft_engine.engine.erasure import ALIASES
from frft_engine.engine.state import State
from frft_engine.study.design import FINISHED, SCREENED_OUT

# Notes, as SCREENED_OUT is too. The last is for whoever completed before they met their quota.
CONSENTED, STARTED, COMPLETED, CUT_SHORT = "consented", "started", "completed", "cut_short"
# Outcomes, beside FINISHED and SCREENED_OUT. The last two are of nobody who is to be paid.
UNFINISHED, IMPORTED, ERASED = "unfinished", "imported", "erased"
IN_THE_QUOTA = FIT, HOLDOUT, VALIDATION, CHECK


def date(seconds: float | None) -> str | None:
    if seconds is None or np.isnan(seconds):
        return None
    return datetime.fromtimestamp(round(seconds, 3), UTC).isoformat(timespec="milliseconds")


def has_started(state: State, participant: str) -> bool:
    return (participant, STARTED) in state.notes or participant in state.leases.counts.asked


def is_enrolled(state: State, participant: str) -> bool:
    return (participant, CONSENTED) in state.notes or has_started(state, participant)


def has_ended(state: State, participant: str) -> bool:
    return (participant, COMPLETED) in state.notes or (participant, SCREENED_OUT) in state.notes


def towards_quota(state: State, participant: str) -> int:
    return sum(state.leases.counts.given.get((participant, role), 0) for role in IN_THE_QUOTA)


def outcome(state: State, participant: str) -> str:
    if participant in ALIASES:
        return ERASED
    if (participant, SCREENED_OUT) in state.notes:
        return SCREENED_OUT
    if (participant, COMPLETED) in state.notes:
        return FINISHED
    is_here = is_enrolled(state, participant) or towards_quota(state, participant)
    return UNFINISHED if is_here else IMPORTED


def roll(state: State) -> list[dict[str, Any]]:
    """A row for each, roughly in the order that they came."""
    leases, excluded = state.leases, set(state.settings[EXCLUDED])
    answers = {who: 0 for who, _ in leases.counts.imported}
    answers |= {who: 0 for who in leases.counts.asked if who not in ALIASES}
    answers |= {who: 0 for who, _ in (*leases.counts.given, *state.notes)}
    for (who, role), count in (*leases.counts.imported.items(), *leases.counts.given.items()):
        answers[who] += 0 if role in UNINFORMATIVE else count
    unshown = Counter(who for who, _ in state.unshown)
    fields: dict[str, dict[str, str]] = {}
    for (who, name), value in state.tags.items():
        fields.setdefault(who, {})[name] = value

    def when(participant: str, note: str) -> str | None:
        milliseconds = state.notes.get((participant, note))
        return None if milliseconds is None else date(milliseconds / 1000)

    return [
        {
            "participant": who,
            "answers": count,
            "towards_quota": towards_quota(state, who),
            "outcome": outcome(state, who),
            CONSENTED: when(who, CONSENTED),
            COMPLETED: when(who, COMPLETED),
            CUT_SHORT: (who, CUT_SHORT) in state.notes,
            "unshown": unshown[who],
            "excluded": who in excluded,
            "fields": fields.get(who, {}),
        }
        for who, count in answers.items()
        if who
    ]
