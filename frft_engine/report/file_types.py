"""What a report's output holds, by the suffix of its name."""

from enum import Enum, auto
from pathlib import Path

from frft_engine.common.errors import InputError

FIGURE_SUFFIXES = ".svg", ".png", ".pdf", ".jpg", ".jpeg", ".tif", ".tiff", ".webp"
# HTML under any of these names would open as a damaged file.
OTHER_FORMATS = {
    *(".eps", ".ps", ".svgz", ".pgf", ".ai", ".emf", ".wmf", ".psd"),
    *(".gif", ".bmp", ".avif", ".heic", ".ico", ".jp2", ".jxl", ".ppm", ".pgm", ".raw", ".rgba"),
    *(".csv", ".tsv", ".xls", ".xlsx", ".ods", ".parquet", ".npy", ".npz", ".mat", ".sav"),
    *(".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".tex", ".gz", ".zip"),
}


class FileType(Enum):
    PAGE = auto()
    FIGURE = auto()
    JSON = auto()


def file_type(path: Path) -> FileType:
    """A page, unless the suffix names another format."""
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS:
        raise InputError(
            f"cannot write {path.name} in that format; end it in .html for the page, "
            ".svg, .png, .pdf, .jpg or .tif for a figure, or .json for the data"
        )
    if suffix in FIGURE_SUFFIXES:
        return FileType.FIGURE
    return FileType.JSON if suffix == ".json" else FileType.PAGE


def check_table_name(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix != ".csv" and suffix in {*OTHER_FORMATS, *FIGURE_SUFFIXES, ".json", ".html", ".htm"}:
        raise InputError(f"{path.name} would hold CSV; end its name in .csv")
