"""Finding the items that an oracle always refuses. A refusal does not say which item caused it.

An item is *cleared* once the oracle has answered a question that shows it. The other items of a
refused question are its *suspects*, and the refusal counts against one that is its only suspect.
Refusals that are left with no suspect show how often the oracle refuses by chance. An item is a
*culprit* once more refusals count against it than that chance explains.

A culprit is retired, since an item with no answers is the most uncertain, and attracts every plan.
"""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.engine.engine import Engine

FEWEST_REFUSALS = 3  # to retire or name an item
FALSE_ALARM = 0.01  # the chance that an oracle that refuses at random has any item retired

logger = logging.getLogger("frft_engine")


class Refusals:
    """The refusals of one run. Items are indexes here."""

    def __init__(self, engine: Engine, participant: str | None) -> None:
        self._engine, self._participant = engine, participant
        self._cleared: set[int] | None = None  # until the first refusal, which most runs never have
        self._suspects: list[set[int]] = []  # of each refusal that has some
        self._answers = self._by_chance = 0
        self._retired: list[int] = []
        self._confirmed = 0  # how many of those were retired before the latest answer

    @property
    def may_be_of_new_items(self) -> bool:
        """Has the oracle answered before, and refused items that it has not answered about?"""
        return bool(self._cleared and self._suspects)

    def count_refusal(self, shown: Iterable[int]) -> None:
        if self._cleared is None:
            self._cleared = self._answered_items()
        if suspects := set(shown) - self._cleared:
            self._suspects.append(suspects)
        else:
            self._by_chance += 1

    def count_answer(self, shown: Iterable[int]) -> None:
        self._answers += 1
        self._confirmed = len(self._retired)
        if self._cleared is not None and (newly := set(shown) - self._cleared):
            self._cleared.update(newly)
            left = [each - newly for each in self._suspects]
            self._suspects = [each for each in left if each]
            self._by_chance += len(left) - len(self._suspects)

    def retire_culprits(self) -> bool:
        """Returns whether it retired any."""
        roster, before = self._engine.roster, len(self._retired)
        chance = (self._by_chance + 1) / (self._by_chance + self._answers + 2)
        counts = Counter(item for each in self._suspects if len(each) == 1 for item in each)
        for item, count in counts.items():
            is_culprit = count >= FEWEST_REFUSALS and chance**count < FALSE_ALARM / len(roster)
            if is_culprit and item not in self._retired:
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
        left = [each for each in self._suspects if each.isdisjoint(self._retired)]
        counts = Counter(item for each in left for item in each)
        others = [item for item, count in counts.most_common() if count >= FEWEST_REFUSALS]
        if others and self._cleared:
            logger.warning(message, listed(named(others)), "retire() them, or doubt their places")

    def _answered_items(self) -> set[int]:
        """Those that the participant has answered about, in this run or before."""
        with self._engine.lock:
            questions = self._engine.questions
            answered = questions.answered_by(self._participant)
            return {item for question in answered for item in questions.asked(question).shown}
