"""How long each open question has been out, by a clock that nobody can set."""

import time

from frft_engine.engine.engine import Engine


class Stopwatch:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._since: dict[int, float] = {}

    def seconds(self, question: int) -> float:
        """Only the first look goes by the time of day, which is all that outlives a restart."""
        if question not in self._since:
            asked = self._engine.state.leases.asked(question)
            milliseconds = (self._engine.now() or 0) - (asked.time or 0)
            self._since[question] = time.monotonic() - max(milliseconds, 0) / 1000
        return time.monotonic() - self._since[question]

    def out_for(self, seconds: float) -> list[int]:
        """The open questions that have been out for longer than this."""
        held = self._engine.state.leases.open
        self._since = {question: at for question, at in self._since.items() if question in held}
        return [question for question in held if self.seconds(question) > seconds]
