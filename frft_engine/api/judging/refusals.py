"""Finding the items that an oracle always refuses. A refusal does not say which item caused it.

An item is *cleared* once the oracle has answered a question that shows it. The other items of a
refused question are its *suspects*, and the refusal counts against one that is its only suspect.
Questions about cleared items alone show how often the oracle refuses by chance. An item is a
*culprit* once more refusals count against it than that chance explains.

A strategy may show suspects only together, or stop showing one. So the run settles the matter with
*probes*: questions that show one suspect among cleared items.

A culprit is retired, since an item with no answers is the most uncertain, and attracts every plan.
"""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from frft_engine.answers.table import FIT
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.engine import dealing
from frft_engine.engine.engine import Engine

FEWEST_REFUSALS = 3  # to probe, retire or name an item
MOST_UNCONFIRMED = 5  # retirements with no answer between them, since the oracle may be broken
FALSE_ALARM = 0.01  # roughly the chance that an oracle that refuses at random loses an item

logger = logging.getLogger("frft_engine")


class Refusals:
    """The refusals of one run. Items are indexes here."""

    def __init__(self, engine: Engine, participant: str | None) -> None:
        self._engine, self._participant = engine, participant
        self._cleared: set[int] | None = None  # until the first refusal, which most runs never have
        self._suspects: list[set[int]] = []  # of each refusal that has some
        self._answered = self._refused = 0  # what tells how often it refuses by chance
        self._probes = 0
        self._retired: list[int] = []
        self._confirmed = 0  # how many of those were retired before the latest answer

    @property
    def may_be_of_new_items(self) -> bool:
        """Has the oracle answered before, and refused items that it has not answered about?"""
        return bool(self._cleared and self._suspects)

    def count_refusal(self, shown: Iterable[int]) -> None:
        if self._cleared is None:
            self._cleared = self._read_the_past()
        if suspects := set(shown) - self._cleared:
            self._suspects.append(suspects)
        else:
            self._refused += 1

    def count_answer(self, shown: Iterable[int]) -> None:
        self._confirmed = len(self._retired)
        if self._cleared is None:
            return
        if newly := set(shown) - self._cleared:
            self._cleared.update(newly)
            self._suspects = [left for each in self._suspects if (left := each - newly)]
        else:
            self._answered += 1

    def probe(self, shown: Iterable[int]) -> None:
        """Open a probe, if this refused question has a suspect that keeps being refused."""
        if not (self._cleared and self._engine.strategy.retires):
            return
        suspects = set(shown).difference(self._cleared, self._retired)
        times, against = self._times_suspected(), self._counts_against()
        if any(times[item] >= FEWEST_REFUSALS for item in suspects):
            # One answer clears an item, so try each once. Then keep to the one nearest retirement.
            item = min(sorted(suspects), key=lambda item: (against[item] > 0, -against[item]))
            if against[item] >= FEWEST_REFUSALS:  # a control, to learn the chance of a refusal
                self._engine.transaction(self._pose_among, self._cleared, set())
            self._engine.transaction(self._pose_among, self._cleared, {item})
            self._probes += 1

    def retire_culprits(self) -> bool:
        """Returns whether it retired any."""
        roster, before = self._engine.roster, len(self._retired)
        for item, count in self._counts_against().items():
            if len(self._retired) - self._confirmed == MOST_UNCONFIRMED:
                break
            if item not in self._retired and self._are_too_many(count):
                with suppress(InputError):  # the strategy needs all items, or too few are left
                    self._engine.retire((roster.names[item],))
                    self._retired.append(item)
        return len(self._retired) > before

    def take_back_unconfirmed(self) -> None:
        """Bring back what was retired since the last answer: the oracle may refuse everything."""
        if unconfirmed := self._retired[self._confirmed :]:
            self._engine.bring_back(tuple(self._engine.roster.named(unconfirmed)))
            del self._retired[self._confirmed :]

    def report(self) -> None:
        """Name the items that were refused every time."""
        message = "the oracle refused every question that showed %s; %s"
        named = self._engine.roster.named
        if self._retired:
            logger.warning(message, listed(named(self._retired)), "retired, until you add() them")
        times = self._times_suspected().most_common()
        others = [item for item, count in times if count >= FEWEST_REFUSALS]
        if others and self._cleared:
            logger.warning(message, listed(named(others)), "retire() them, or doubt their places")

    def _are_too_many(self, refusals: int) -> bool:
        """Are so many in a row more than chance? By Laplace's rule of succession, at each step."""
        refused, asked = self._refused, self._refused + self._answered
        chance = math.prod((refused + 1 + step) / (asked + 2 + step) for step in range(refusals))
        return refusals >= FEWEST_REFUSALS and chance < FALSE_ALARM / len(self._engine.roster)

    def _counts_against(self) -> Counter[int]:
        return Counter(item for each in self._suspects if len(each) == 1 for item in each)

    def _times_suspected(self) -> Counter[int]:
        """By item, in the refusals that no retired item explains."""
        left = (each for each in self._suspects if each.isdisjoint(self._retired))
        return Counter(item for each in left for item in each)

    def _pose_among(self, cleared: set[int], items: set[int]) -> None:
        """Open a question about these items and some cleared ones, which take turns."""
        state = self._engine.state
        retired, wanted = set(state.roster.retired), state.kind.width - len(items)
        pool = sorted(cleared - retired)
        if len(pool) < wanted or state.budget_left < 1 or items & retired:
            return
        shown = items | {pool[(self._probes + at) % len(pool)] for at in range(wanted)}
        avoid = set(range(len(state.roster))) - shown
        if question := dealing.random_question(state, self._participant, FIT, avoid):
            self._engine.pose(question)

    def _read_the_past(self) -> set[int]:
        """Count the answers and skips so far, earlier runs' too. Returns the items they clear."""
        with self._engine.lock:
            leases = self._engine.state.leases
            answered = leases.answered_by(self._participant)
            self._answered, self._refused = len(answered), leases.skipped.total()
            return {item for question in answered for item in leases.asked(question).shown}
