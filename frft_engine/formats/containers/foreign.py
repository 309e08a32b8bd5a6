"""The formats that we do not read, and what to do with each."""

from frft_engine.errors import InputError
from frft_engine.formats import table

FORMATS = {
    ".mat": ("a MATLAB file", "save a row per answer with writetable or writematrix"),
    ".rds .rda .rdata": ("an R data file", "save the table with write.csv"),
    ".sav .zsav": ("an SPSS file", "export it as CSV"),
    ".dta": ("a Stata file", "save it with export delimited"),
    ".sas7bdat": ("a SAS file", "export it as CSV"),
    ".parquet .feather .arrow": ("a Parquet or Arrow file", "load it in pandas, and use to_csv"),
    ".h5 .hdf5": ("an HDF5 file", "save a row per answer as CSV"),
    ".pkl .pickle .pt .pth": ("a pickle, which could run code", "save its table as CSV"),
    ".npz": ("an archive of NumPy arrays", "save the one that you mean with numpy.save"),
    ".psydat": ("PsychoPy's own record of a run", "give the CSV that lies beside it"),
    ".numbers": ("a Numbers workbook", "export it as CSV or for Excel"),
    ".db .sqlite .sqlite3": ("a database", "export its table as CSV"),
    ".tar .tgz .7z .rar .bz2 .xz .zst": ("an archive that is no zip", "unpack it"),
    ".pdf .doc .docx .odt": ("a document", "save the table as CSV"),
}
BY_SUFFIX = {suffix: found for suffixes, found in FORMATS.items() for suffix in suffixes.split()}


def refuse(name: str, data: bytes) -> None:
    """If it is one of them. Text is let through, since MATLAB also saves tables as text in .mat."""
    if table.suffix(name) in BY_SUFFIX and (b"\0" in data or not data[:1000].isascii()):
        what, advice = BY_SUFFIX[table.suffix(name)]
        raise InputError(f"{name} is {what}, and cannot be read; {advice}")
