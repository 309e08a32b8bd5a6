"""`Questionnaire`: a session's questions, by which the cells of a table are understood."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from frft_engine.answers.kinds.base import Kind, Shown
from frft_engine.answers.read.cells import plain
from frft_engine.answers.read.details import is_gap
from frft_engine.answers.read.layout import entries
from frft_engine.answers.read.titles import SIDES
from frft_engine.answers.read.words import NO_CHOICE, TIES, folded
from frft_engine.common.checks import quoted

_ID = re.compile(r"(?:q|question)?[ _-]?([0-9]{1,12})(?:[.,]0+)?", re.IGNORECASE)

Cell = str | int  # the text of a pick; or its position among the options, where that is known


@dataclass(frozen=True)
class Questionnaire:
    kind: Kind
    items: Sequence[object]
    shown: Sequence[Shown]  # by question id
    holders: Sequence[str | None]  # likewise: who it was asked of, or its wave and list
    texts: Mapping[str, str]  # by name, for the items that are shown as a text

    def question(self, cell: str) -> int | None:
        """The id in a cell, as 17 or Q17; None unless a question has it."""
        match = _ID.fullmatch(cell)
        return int(match[1]) if match and int(match[1]) < len(self.shown) else None

    def names(self, items: Shown) -> list[str]:
        return [str(self.items[item]) for item in items]

    def place_of(self, cell: str, items: Shown) -> int | None:
        """Which of the items a cell names: by its name or its text, or as the end of a path."""
        names = self.names(items)
        if cell in names:
            return names.index(cell)
        texts = [self.texts.get(name, name) for name in names]
        for spelt, own in (folded, names), (folded, texts), (_file_name, names):
            fitting = [at for at, each in enumerate(own) if spelt(each) == spelt(cell)]
            if len({items[at] for at in fitting}) == 1:
                return fitting[0]
        return None

    def choice(self, cells: Sequence[Cell], shown: Shown, choices: Sequence[str]) -> int | None:
        """The answer as a log stores it; None if there is none. Raises ValueError.

        `choices` are what the user says that the cells hold for each option, and then for a tie.
        """
        kind, options = self.kind, shown[-self.kind.options :]

        def position(cell: Cell) -> int | None:
            if isinstance(cell, int):
                return cell
            for code in folded(cell), folded(cell).removesuffix("."):  # as a model ends a reply
                if code in choices[: kind.options]:
                    return choices.index(code)
            found = self.place_of(cell, options)
            is_a_side = found is None and kind.options == 2 and folded(cell) in SIDES
            return SIDES.index(folded(cell)) if is_a_side else found

        picks = [cell for cell in cells if position(cell) is not None or not is_gap(str(cell))]
        if len(picks) == 1 and position(picks[0]) is None:
            word = plain(text := str(picks[0]))
            if kind.has_ties and (word in TIES or folded(text) in choices[2:]):
                return kind.choice([])
            picks = [] if word in NO_CHOICE else [entry for entry in entries(text) if entry]
        if not picks:
            return None
        positions = list(map(position, picks))
        if None in positions:
            raise ValueError(kind.is_no_option(picks[positions.index(None)], self.names(options)))
        if len({*positions}) < len(positions) or not kind.takes(len(positions)):
            raise ValueError(f"the answer must be {kind.wanted}, not {quoted(picks)}")
        return kind.choice(kind.picked(range(kind.options), positions))


def _file_name(path: str) -> str:
    return folded(PurePosixPath(path.replace("\\", "/")).name)
