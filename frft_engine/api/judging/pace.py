"""When a run may start a call, and how many it may have out, once its oracle has asked it to wait.

A wait holds up every call, and halves the concurrency. Answers then raise that again, step by step.
So a run settles near what the oracle can take, as a TCP sender does.
"""

import math
import time

from frft_engine.api.judging.calls import Limits

MOST_WAITS = 10  # in a row, with no answer between them
LONGEST_PAUSE = 3600  # seconds
ANSWERS_PER_STEP = 10  # so an oracle that takes one call at a time turns away one per ten answers


class Pace:
    """The pace of one run. Times are those of `time.monotonic`."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._concurrency: float = limits.concurrency
        self._waits_in_a_row = 0
        self._paused_at = self.resumes_at = -math.inf

    @property
    def concurrency(self) -> int:
        return int(self._concurrency)

    @property
    def seconds_left(self) -> float:
        return max(0, self.resumes_at - time.monotonic())

    @property
    def reason_to_give_up(self) -> str | None:
        if self.seconds_left > LONGEST_PAUSE:
            return f"The oracle asked for a wait of {self.seconds_left:,.0f} s; run again after it."
        if self._waits_in_a_row > MOST_WAITS:
            return f"The oracle still gave no answer after {MOST_WAITS} waits."
        return None

    def pause(self, seconds: float, began: float) -> None:
        """Keep to the wait that a call asks for. Calls that were out together count as one wait."""
        now = time.monotonic()
        if began > self._paused_at:
            self._paused_at = now
            self._waits_in_a_row += 1
            self._concurrency = max(1, self._concurrency / 2)
            seconds = max(seconds, self._limits.wait_after(self._waits_in_a_row))
        self.resumes_at = max(self.resumes_at, now + seconds)

    def count_answer(self) -> None:
        self._waits_in_a_row = 0
        self._concurrency = min(self._concurrency + 1 / ANSWERS_PER_STEP, self._limits.concurrency)
