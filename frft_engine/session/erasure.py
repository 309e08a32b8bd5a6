"""A log as it would be without one participant. Other people's questions keep their ids."""

from frft_engine.session import events as ev
from frft_engine.session.log import Record
from frft_engine.session.state import State, Status, options
from frft_engine.strategies.protocol import ONE

ANONYMOUS, ANONYMOUS_EXCLUDED = ALIASES = "(erased)", "(erased and excluded)"


def without(record: Record, participant: str) -> tuple[Record, int]:
    """The new record, and how many of the participant's answers had to stay for sorts' sake."""
    old, new, events = State(record.settings, record.events), State(record.settings), []

    alias = ANONYMOUS_EXCLUDED if participant in old.settings.excluded else ANONYMOUS

    def in_a_sort(question: int) -> bool:
        job = old.questions[question].job
        return job is not None and old.runs[job].job.kind != ONE

    def released(question: int) -> ev.Event | None:
        return ev.Released(question) if new.status[question] is Status.OPEN else None

    def rewritten(event: ev.Event) -> ev.Event | None:
        match event:
            case ev.Asked():
                if event.job is not None and not in_a_sort(len(new.questions)):
                    run = new.runs[event.job]
                    if run.pair != options(event) or run.holder is not None:
                        event = event._replace(job=None)  # someone else's answer now ends the job
                theirs = event.participant == participant
                return event._replace(participant=alias, time=None) if theirs else event
            case ev.Answered() if event.participant == participant:
                if in_a_sort(event.question):
                    return ev.Answered(event.question, event.chose_left, alias)
                return released(event.question)
            case ev.Withdrawn(question) if question not in new.answers:
                return None
            case ev.Stopped():  # it may have rested on their answers
                return None
            case ev.Imported() | ev.Noted() if event.participant == participant:
                return None
            case ev.Configured(changes) if participant in changes.get("excluded", ()):
                names = {
                    ANONYMOUS_EXCLUDED if name == participant else name
                    for name in changes["excluded"]
                }
                return ev.Configured(changes | {"excluded": tuple(sorted(names))})
        return event

    for event in record.events:
        if (kept := rewritten(event)) is not None:
            new.apply(kept)
            events.append(kept)
    events += map(ev.Released, new.open[alias])
    stayed = sum(a.participant == participant and in_a_sort(q) for q, a in old.answers.items())
    # The stored fit was made from their answers, so it goes too.
    return Record(record.settings, events, {}), stayed
