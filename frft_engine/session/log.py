"""The log, which is all that is stored of a session, and the state that follows from it."""

from typing import NamedTuple

from frft_engine.session.events import Event
from frft_engine.session.state import State
from frft_engine.settings import Settings
from frft_engine.strategies.protocol import Cache


class Record(NamedTuple):
    """Everything that a session is."""

    settings: Settings  # as at the start; Configured events hold the changes
    events: list[Event]
    cache: Cache


class Log:
    def __init__(self, record: Record) -> None:
        self._settings, self.events, self.cache = record
        self.state = State(self._settings, self.events)

    def record(self) -> Record:
        return Record(self._settings, self.events.copy(), self.cache)

    def append(self, *events: Event, cache: Cache | None = None) -> None:
        """Log and apply the events, all or none. A plan's cache goes in with its event."""
        length, old_cache = len(self.events), self.cache
        try:
            self.events += events
            self.cache = old_cache if cache is None else cache
            for event in events:
                self.state.apply(event)
        except BaseException:  # Ctrl-C can land in the middle of a transition
            del self.events[length:]
            self.cache, self.state = old_cache, State(self._settings, self.events)
            raise
