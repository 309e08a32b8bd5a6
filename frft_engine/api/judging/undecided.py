"""The questions on which an oracle says "cannot tell".

A skip is for good, and an oracle that returns None may just be broken. So a run's skips wait until
it has had an answer. They use up no budget, so too many in a row end the run.
"""

from frft_engine.common.errors import AnswerError

MOST_IN_A_ROW, MOST_AT_FIRST = 100, 20


class Undecided:
    def __init__(self) -> None:
        self.to_skip: list[int] = []
        self.has_had_an_answer = False
        self._in_a_row = 0

    def add(self, question: int) -> None:
        self.to_skip.append(question)
        self._in_a_row += 1

    def note_an_answer(self) -> None:
        self._in_a_row, self.has_had_an_answer = 0, True

    def are_too_many(self) -> bool:
        return self._in_a_row >= (MOST_IN_A_ROW if self.has_had_an_answer else MOST_AT_FIRST)

    def give_up(self) -> AnswerError:
        """Those that wait stay open. Returns the error that the run ends with."""
        self.to_skip.clear()
        often = "once" if self._in_a_row == 1 else f"{self._in_a_row} times in a row"
        advice = (
            "only ties may be left, and then the result stands as it is"
            if self.has_had_an_answer
            else "skip() the open questions"
        )
        return AnswerError(
            f'the oracle returned None, for "cannot tell", {often}. Check it; if it is right, '
            + advice
        )
