"""Write a matplotlib figure to a file. Needs the `plot` extra."""

import io
from pathlib import Path

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from frft_engine.errors import InputError
from frft_engine.formats.output import write_whole

SCREEN_DPI, PRINT_DPI = 110, 300
TRUETYPE = 42  # journals refuse matplotlib's usual Type 3 fonts


def check_picture_format(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(
            f"cannot tell a picture format from {path.name}; end it in .png, .svg or .pdf"
        )


def save(figure: Figure, path: Path, dpi: int = SCREEN_DPI) -> None:
    """In the format that the suffix names."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=path.suffix[1:].lower(), dpi=dpi)
    write_whole(path, buffer.getvalue())


def save_for_print(figure: Figure, path: Path) -> None:
    """At the resolution that journals ask for, and with text that can still be edited."""
    with matplotlib.rc_context({"pdf.fonttype": TRUETYPE, "svg.fonttype": "none"}):
        save(figure, path, PRINT_DPI)
