"""The files that `frft report` writes. What can go wrong with them is checked before it fits."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from frft_engine.answers.write import check_output, with_bom, write_whole
from frft_engine.cli.terminal import console, given
from frft_engine.common.checks import require_extra
from frft_engine.common.errors import InputError
from frft_engine.report import page, tables
from frft_engine.report.file_types import FileType, check_table_name, file_type
from frft_engine.report.summary import dimensions

NARROWEST, WIDEST = 3, 24  # inches: from a journal's column to a poster


def parse_axes(text: str | None) -> tuple[int, int] | None:
    """Users count axes from 1, and the result does from 0."""
    if text is None:
        return None
    match = re.fullmatch(r"\s*([1-9][0-9]{0,3})\s*,\s*([1-9][0-9]{0,3})\s*", text)
    if not match or match[1] == match[2]:
        raise InputError(f"--axes must be two different axes, such as 1,3, not {text!r}")
    return int(match[1]) - 1, int(match[2]) - 1


@dataclass(frozen=True)
class Outputs:
    reports: list[Path]  # pages, figures and JSON
    coordinates: Path | None
    distances: Path | None
    axes: tuple[int, int] | None
    labels: bool
    uncertainty: bool
    inches: float | None
    bom: bool

    @property
    def paths(self) -> list[Path]:
        return [*self.reports, *self._tables]

    @property
    def _tables(self) -> list[Path]:
        return [path for path in (self.coordinates, self.distances) if path]

    def _of(self, wanted: FileType) -> list[Path]:
        return [path for path in self.reports if file_type(path) is wanted]

    def check(self, *inputs: object) -> None:
        targets = [path.resolve() for path in self.paths]
        for path in self.paths:
            check_output(path, *inputs)
            if targets.count(path.resolve()) > 1:
                raise InputError(f"{path} is given for two outputs; give each its own name")
        for path in self.reports:
            if path.suffix.lower() == ".csv":
                raise InputError(f"for a table, give --coordinates {path} or --distances {path}")
        for path in self._tables:
            check_table_name(path)
        if self.inches is not None and not NARROWEST <= self.inches <= WIDEST:
            raise InputError(f"--width must be {NARROWEST} to {WIDEST} inches, not {self.inches:g}")
        if self._of(FileType.FIGURE):
            require_extra("plot", "matplotlib", "PIL")
        elif self.axes or not self.labels or not self.uncertainty or self.inches:
            raise InputError(
                "--axes, --width, --no-labels and --no-uncertainty are for a figure; add -o map.svg"
            )

    def check_size(self, items: int, dim: int | None) -> None:
        if self.distances:
            tables.check_matrix_size(items)
        if dim:
            self._check_axes(dim)

    def _check_axes(self, dim: int) -> None:
        if self.axes and max(self.axes) >= dim:
            axis = max(self.axes) + 1
            raise InputError(
                f"a map in {dimensions(dim)} has no axis {axis}; change --axes or --dim"
            )

    def write(
        self, title: str, figures: dict[str, Any], thumbnails: dict[str, str], notes: Sequence[str]
    ) -> None:
        for path in self._of(FileType.JSON):
            _write_text(path, json.dumps(figures))
        for path in self._of(FileType.PAGE):
            _write_text(path, page.render(title, figures, thumbnails, notes, self.bom))
        if self.coordinates:
            _write_text(self.coordinates, tables.coordinates_csv(figures["items"]), self.bom)
        if self.distances:
            _write_text(self.distances, tables.distances_csv(figures["items"]), self.bom)
        # Last, since a dimension that the answers chose may yet lack the axes.
        if paths := self._of(FileType.FIGURE):
            self._check_axes(figures["dim"])
            self._draw(paths, figures["items"], thumbnails)

    def _draw(self, paths: list[Path], items: tables.Items, thumbnails: dict[str, str]) -> None:
        from frft_engine.report.figure import View, write_figure

        chosen = given(axes=self.axes, inches=self.inches)
        view = View(labels=self.labels, uncertainty=self.uncertainty, **chosen)
        notes = []
        for path in paths:
            notes += write_figure(path, items, thumbnails, view)
            console.print(f"Wrote {path}")
        for note in dict.fromkeys(notes):
            console.print(f"note: {note}")


def _write_text(path: Path, text: str, bom: bool = False) -> None:
    write_whole(path, with_bom(text.encode(errors="replace"), bom))
    console.print(f"Wrote {path}")
