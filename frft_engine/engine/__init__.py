"""The core of `Session` and `Sorter`: an event log, the state that follows from it, and dealing.

It does no I/O, and names no kind of question, no strategy and nothing of live studies. Every call
decides on events and appends them to the log. Code above `api/` uses only the names exported here.

    events, log   what happened, stored in columns
    item_column   the items of many questions, in one array
    roster        the items
    jobs          what strategies have planned: single questions, and sorts
    sortings      a sort under way, be it ours or a user's own
    leases        the status of each question, from being asked to being answered
    state         all of the above, as it follows from the log
    evidence      the state as strategies and users see it
    dealing       which question to hand out next
    rules         which events an answer, a skip or a change of items leads to
    erasure       the edits that take one participant out of the log
    store         what the engine needs of storage
    journal       transactions, which keep the state in step with a store
    engine        the calls themselves
    planner       plans made in the background
    holders       the names that a wave's lists go by
    waves         lists of questions that go out together
    imports       answers that come back, or that were given elsewhere
    repeats       which of those are stored already, where no question id says
"""

from frft_engine.engine import imports, waves
from frft_engine.engine.engine import Engine
from frft_engine.engine.erasure import ALIASES
from frft_engine.engine.events import Answered, Asked
from frft_engine.engine.holders import COPIES, holder, wave_and_list
from frft_engine.engine.log import Record
from frft_engine.engine.planner import Planner
from frft_engine.engine.roster import MAX_ITEMS, Roster
from frft_engine.engine.sortings import BrokenSort

__all__ = [
    "ALIASES",
    "COPIES",
    "MAX_ITEMS",
    "Answered",
    "Asked",
    "BrokenSort",
    "Engine",
    "Planner",
    "Record",
    "Roster",
    "holder",
    "imports",
    "wave_and_list",
    "waves",
]
