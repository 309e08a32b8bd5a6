"""The participants of a study, and how far each has got.

The study's own events are attachments in the engine's log, in the tables named below. All
else comes from the engine's running counts, so nothing here gets slower as the log grows.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np

from frft_engine.answers.table import CHECK, FIT, HOLDOUT, UNINFORMATIVE, VALIDATION
from frft_engine.common.settings import EXCLUDED
from frft_engine.engine import ALIASES, Engine, wave_and_list
from frft_engine.study.design import FINISHED, SCREENED_OUT

# The tables, by their stored names.
STEPS = "Noted"  # a step that a participant has reached, and when, in milliseconds since 1970
FIELDS = "Tagged"  # a field of the address that they came by, and its value
UNSHOWN = "Unshown"  # an item that their browser could not show
SEEN = "Seen"  # a time at which their page was open, though it sent no answer

# The steps, with SCREENED_OUT. CUT_SHORT marks someone who completed before their quota was met.
CONSENTED, STARTED, COMPLETED, CUT_SHORT = "consented", "started", "completed", "cut_short"
# The outcomes, with FINISHED and SCREENED_OUT. Imported and erased participants are not paid.
UNFINISHED, IMPORTED, ERASED = "unfinished", "imported", "erased"
IN_THE_QUOTA = FIT, HOLDOUT, VALIDATION, CHECK


class Roll:
    """Reads and writes what a study knows of its participants. It keeps nothing outside the log."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def steps(self) -> Mapping[tuple[str, str], int | None]:
        return self._engine.attachments(STEPS)

    @property
    def fields(self) -> Mapping[tuple[str, str], str]:
        return self._engine.attachments(FIELDS)

    @property
    def unshown(self) -> Collection[tuple[str, int]]:
        return self._engine.attachments(UNSHOWN).keys()

    @property
    def seen(self) -> Collection[tuple[str, int]]:
        return self._engine.attachments(SEEN).keys()

    @property
    def has_had_visitors(self) -> bool:
        """Whether anyone has started on the page of a served study."""
        return any(step == STARTED for _, step in self.steps)

    def record_seen(self, participant: str, interval: int) -> None:
        """Rounded up to an `interval` in milliseconds, so that no page is logged more often."""
        now = self._engine.now() or 0
        self._engine.attach(SEEN, participant, math.ceil(now / interval) * interval)

    def record_step(self, participant: str, step: str) -> None:
        self._engine.attach(STEPS, participant, step, self._engine.now())

    def record_field(self, participant: str, name: str, value: str) -> None:
        self._engine.attach(FIELDS, participant, name, value)

    def record_unshown(self, participant: str, item: int) -> None:
        self._engine.attach(UNSHOWN, participant, item)

    def has(self, participant: str, step: str) -> bool:
        return (participant, step) in self.steps

    def has_started(self, participant: str) -> bool:
        return self.has(participant, STARTED) or participant in self._engine.counts.asked

    def is_enrolled(self, participant: str) -> bool:
        return self.has(participant, CONSENTED) or self.has_started(participant)

    def has_ended(self, participant: str) -> bool:
        return self.has(participant, COMPLETED) or self.has(participant, SCREENED_OUT)

    def towards_quota(self, participant: str) -> int:
        given = self._engine.counts.given
        return sum(given.get((participant, role), 0) for role in IN_THE_QUOTA)

    def outcome(self, participant: str) -> str:
        if participant in ALIASES:
            return ERASED
        if self.has(participant, SCREENED_OUT):
            return SCREENED_OUT
        if self.has(participant, COMPLETED):
            return FINISHED
        took_part = self.is_enrolled(participant) or self.towards_quota(participant)
        return UNFINISHED if took_part else IMPORTED

    def rows(self) -> list[dict[str, Any]]:
        """A row for each participant, roughly in the order that they came."""
        counts, excluded = self._engine.counts, set(self._engine.settings[EXCLUDED])
        answers = {who: 0 for who, _ in counts.imported}
        answers |= {who: 0 for who in counts.asked if who not in ALIASES and not wave_and_list(who)}
        answers |= {who: 0 for who, _ in (*counts.given, *self.steps)}
        for (who, role), count in (*counts.imported.items(), *counts.given.items()):
            if role not in UNINFORMATIVE:
                answers[who] += count
        unshown = Counter(who for who, _ in self.unshown)
        fields: dict[str, dict[str, str]] = {}
        for (who, name), value in self.fields.items():
            fields.setdefault(who, {})[name] = value
        return [
            {
                "participant": who,
                "answers": count,
                "towards_quota": self.towards_quota(who),
                "outcome": self.outcome(who),
                CONSENTED: self._date_of(who, CONSENTED),
                COMPLETED: self._date_of(who, COMPLETED),
                "last_answer": self._date_of_last_answer(who),
                CUT_SHORT: self.has(who, CUT_SHORT),
                "unshown": unshown[who],
                "excluded": who in excluded,
                "fields": fields.get(who, {}),
            }
            for who, count in answers.items()
            if who
        ]

    def _date_of_last_answer(self, participant: str) -> str | None:
        questions = self._engine.questions
        last = questions.last_answered_by(participant)
        answer = None if last is None else questions.answer(last)
        return date(answer.time / 1000) if answer and answer.time else None

    def _date_of(self, participant: str, step: str) -> str | None:
        milliseconds = self.steps.get((participant, step))
        return None if milliseconds is None else date(milliseconds / 1000)


def date(seconds: float | None) -> str | None:
    """A time since 1970 in ISO 8601, in UTC."""
    if seconds is None or np.isnan(seconds):
        return None
    return datetime.fromtimestamp(round(seconds, 3), UTC).isoformat(timespec="milliseconds")
