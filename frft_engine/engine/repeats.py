"""Which answers with no question id are stored already. Only their content can tell."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from frft_engine.answers.kinds.base import SPAN, Kind
from frft_engine.answers.table import Answers, milliseconds_of
from frft_engine.common.arrays import Ints, Mask, scrambled

# So many answers in a row that equal stored ones are no chance: all that an import or a participant
# has, or the start of more.
SHORT_RUN, LONG_RUN = 5, 30


def are_new(given: Answers, stored: Answers) -> Mask:
    """A participant's answer is a repeat if they gave the same one, unless its time differs."""
    new, old = (hashes(each.kind, each.shown, each.outcome) for each in (given, stored))
    times = defaultdict[Hashable, list[int | None]](list)  # of stored answers, not yet matched
    for who, answer, time in zip(stored.participants, old, milliseconds_of(stored), strict=True):
        if who:
            times[who, answer].append(time)
    is_new = np.ones(len(new), bool)
    for at, (who, time) in enumerate(zip(given.participants, milliseconds_of(given), strict=True)):
        own = times.get((who, new[at]), [])
        fitting = own[:1] if time is None else [each for each in (time, None) if each in own]
        if fitting:
            own.remove(fitting[0])
            is_new[at] = False
    anonymous, earlier = (np.flatnonzero(each.participants == "") for each in (given, stored))
    count = _repeated_start([new[at] for at in anonymous], [old[at] for at in earlier])
    is_new[anonymous[:count]] = False
    return is_new


def hashes(kind: Kind, shown: Ints, outcome: Ints) -> list[int]:
    """One for each answer, whatever its layout."""
    options = shown[:, -kind.options :].astype(np.uint64)
    places = scrambled(options * SPAN + outcome.astype(np.uint64)).sum(axis=1)
    found: list[int] = (places.view(np.int64) ^ kind.keys(shown)).tolist()
    return found


def _repeated_start(new: list[int], stored: list[int]) -> int:
    """How many of the first anonymous answers are stored already.

    Two people may well give the same answer, so only whole runs tell: all again in any order, the
    last import again, or a file that has grown.
    """
    if sorted(new) == sorted(stored) or new == stored[len(stored) - len(new) :]:
        return len(new)
    text, done = _as_text(stored), 0
    while rest := new[done:]:
        sizes = range(1, len(rest) + 1)
        run = bisect_left(sizes, True, key=lambda size: _as_text(rest[:size]) not in text)
        if run < (SHORT_RUN if run in (len(rest), len(stored)) else LONG_RUN):
            break
        done += run
    return done


def _as_text(answers: list[int]) -> str:
    """So that a run can be found as a substring."""
    return f",{','.join(map(str, answers))},"
