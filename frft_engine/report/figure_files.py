"""Write a matplotlib figure to a file. Needs the `plot` extra."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from frft_engine.answers.write import write_whole
from frft_engine.common.errors import InputError

SCREEN_DPI, PRINT_DPI = 110, 300
# The first that is installed sets the look. The later ones fill in other scripts.
FONTS = ("Arial", "Liberation Sans", "DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS")
TRUETYPE = 42  # journals refuse matplotlib's usual Type 3 fonts


def check_picture_format(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(
            f"cannot tell a picture format from {path.name}; end it in .png, .svg or .pdf"
        )


def save(figure: Figure, path: Path, dpi: int = SCREEN_DPI) -> None:
    """Write the figure in the format that the suffix names."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=path.suffix[1:].lower(), dpi=dpi)
    write_whole(path, buffer.getvalue())


def write_for_print(path: Path, draw: Callable[[], tuple[Figure, list[str]]]) -> list[str]:
    """Write a figure at the resolution that journals ask for, with text that can be edited.

    `draw` returns the figure and notes on what it had to leave out. Those notes are returned.
    """
    installed = {font.name for font in fontManager.ttflist}
    style: Any = {
        "font.family": [*(font for font in FONTS if font in installed), "sans-serif"],
        "font.size": 8,
        "text.parse_math": False,
        "pdf.fonttype": TRUETYPE,
        "svg.fonttype": "none",
    }
    # Start from the defaults, since a user's own settings could crop the figure or call for TeX.
    with matplotlib.rc_context(), warnings.catch_warnings(record=True, action="always") as caught:
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(style)
        figure, notes = draw()
        save(figure, path, PRINT_DPI)
    if path.suffix.lower() != ".svg" and any("Glyph" in str(each.message) for each in caught):
        notes.append("the figure's fonts lack letters of some names; an .svg keeps them as text")
    return notes
