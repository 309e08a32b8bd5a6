"""What `Session` and `Sorter` wrap. It does no I/O, and names no kind of question or strategy.

The log is the state: every call decides on events, and appends them.

    events, log      what happened, in columns
    roster           the items
    jobs, sorting    what strategies have planned: single questions, and sorts under way
    leases           a question's life, from being asked to being answered
    state            all of the above, as it follows from the log
    evidence         the state as strategies and users see it
    dealing          what to hand out next
    answering        what an answer, a release or a skip leads to
    enrolment        what adding and retiring items leads to
    erasure          the edits that take one participant out of the log
    journal          transactions, which keep the state in step with a `store`
    claims           work that only one thread or process should do
    engine           the calls themselves
    planner          plans made in the background
"""

from frft_engine.engine.engine import Engine
from frft_engine.engine.erasure import ALIASES
from frft_engine.engine.events import Answered, Asked
from frft_engine.engine.log import Record
from frft_engine.engine.planner import Planner
from frft_engine.engine.roster import Roster

__all__ = ["ALIASES", "Answered", "Asked", "Engine", "Planner", "Record", "Roster"]
