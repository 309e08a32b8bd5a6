"""Workbooks with merged cells, with damage, or with a far cell that would take gigabytes."""

import io
import re
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

import frft_engine as fe

ROWS = [["head", "winner", "loser"], list("abc"), list("bca"), list("cab")]
# LibreOffice saved merged.* from `merged_xlsx`. The others have ROWS: SheetJS wrote
# small_stream.xls, and xlwt the rest.
SAVED = Path(__file__).parent / "workbooks"


def zipped(parts, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", compression) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def parts_of(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def xlsx(*far, value="x", state="visible", without=None, put=b""):
    """The answers, and a sheet for each far cell. In their XML, `put` replaces `without`."""
    book, data = openpyxl.Workbook(), io.BytesIO()
    for at, address in enumerate([None, *far]):
        sheet = book.create_sheet(f"s{at}")
        for row in ROWS[: 1 if at else None]:
            sheet.append(row)
        if address:
            sheet.sheet_state, sheet[address] = state, value
            sheet[address].font = openpyxl.styles.Font(bold=True)
    book.save(data)
    parts = parts_of(data.getvalue())
    for name in parts:
        if without and "worksheets/" in name:
            parts[name] = re.sub(without, put, parts[name])
    return zipped(parts)


def ods(row, column, filled=True):
    def cell(text):
        return f'<table:table-cell office:value-type="string" office:string-value="{text}"/>'

    rows = [("", "".join(map(cell, each))) for each in ROWS]
    gap = f'<table:table-cell table:number-columns-repeated="{column - 1}"/>'
    rows += [(f' table:number-rows-repeated="{row - 5}"', gap), ("", gap + cell("x") * filled)]
    body = "".join(f"<table:table-row{many}>{cells}</table:table-row>" for many, cells in rows)
    content = f'<o:document><table:table table:name="a &amp; b">{body}</table:table></o:document>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content})


def xlsb(row, column, filled=True, rows=ROWS, merged=()):
    """It declares a size of one cell. A merge is (top, bottom, left, right)."""

    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind | 128, 1]) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def cells(row, by_column):
        each = (
            record(6 if value else 1, struct.pack("<II", at, 0) + text(value))
            for at, value in by_column
        )
        return record(0, struct.pack("<I21x", row)) + b"".join(each)

    def link(kind, target):
        kind = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
        return (
            f'<Relationships><Relationship Id="r" Type="{kind}" Target="{target}"/></Relationships>'
        )

    body = b"".join(cells(at, enumerate(each)) for at, each in enumerate(rows))
    body += cells(row - 1, [(column - 1, "x" * filled)]) + record(146)
    if merged:
        body += record(177, struct.pack("<I", len(merged)))
        body += b"".join(record(176, struct.pack("<4I", *each)) for each in merged) + record(178)
    sheets = record(156, struct.pack("<II", 0, 1) + text("r") + text("s1"))
    return zipped(
        {
            "_rels/.rels": link("officeDocument", "xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": link("worksheet", "worksheets/a.bin"),
            "xl/workbook.bin": sheets + record(144) + record(132),
            "xl/worksheets/a.bin": record(148, bytes(16)) + record(145) + body + record(130),
        }
    )


DIMENSION = rb"<dimension [^>]*>"
REFUSED = {
    "far.xlsx": (xlsx("XFD6000"), "sheet s1, cell XFD6000"),
    "far_row.xlsx": (xlsx("Z1048576"), "sheet s1, cell Z1048576"),
    "together.xlsx": (xlsx(*["XFD300"] * 12), "sheet s2, cell XFD300"),
    "no_size.xlsx": (xlsx("XFD6000", without=DIMENSION), "sheet s1, cell XFD6000"),
    "wrong_size.xlsx": (
        xlsx("XFD6000", without=DIMENSION, put=b'<dimension ref="A1:C4"/>'),
        "sheet s1, cell XFD6000",
    ),
    "no_addresses.xlsx": (
        xlsx("A1048576", without=rb'<c r="\w+"', put=b"<c/>" * 50 + b"<c"),
        "sheet s1, cell AY1048576",
    ),
    "far.ods": (ods(6000, 16384), "sheet a & b, cell XFD6000"),
    "far.xlsb": (xlsb(6000, 16384), "sheet s1, cell XFD6000"),
}
READ = {
    "formatted.xlsx": xlsx("XFD1048576", value=None),
    "hidden.xlsx": xlsx("XFD6000", state="hidden"),
    "wrong_size.xlsx": xlsx(without=DIMENSION, put=b'<dimension ref="A1:XFD1048576"/>'),
    "no_addresses.xlsx": xlsx(without=rb' r="\w+"'),
    "formatted.ods": ods(1048576, 16384, filled=False),
    "formatted.xlsb": xlsb(6000, 16384, filled=False),
    "formatted.xls": (SAVED / "only_formatted.xls").read_bytes(),
}
UNDER_A_CAP = """
import resource, sys
import frft_engine as fe

fe.read_answers(sys.argv[1])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 7 * 10**8,) * 2)
for path in sys.argv[2:]:
    try:
        print(len(fe.read_answers(path)))
    except fe.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it caps a process's memory as Linux does")
def test_a_far_cell_is_named_and_takes_no_memory(file):
    paths = [file(content, name) for name, (content, _) in REFUSED.items()]
    command = sys.executable, "-Xutf8", "-c", UNDER_A_CAP, file(xlsx(), "a.xlsx"), *paths
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    for line, (name, (_, cell)) in zip(done.stdout.splitlines(), REFUSED.items(), strict=True):
        assert re.search(f"{name} .* {cell} lies too far .* Delete that cell", line)


@pytest.mark.parametrize("name", READ)
def test_empty_and_hidden_cells_do_not_count(file, name):
    assert set(fe.read_answers(file(READ[name], name))) == set(map(tuple, ROWS[1:]))


def test_an_xls_is_read_row_by_row_as_text_is():
    assert list(fe.read_answers(SAVED / "small_stream.xls")) == list(map(tuple, ROWS[1:]))
    with pytest.raises(fe.InputError, match="row 65536: it has more cells"):
        fe.read_answers(SAVED / "four_far_cells.xls")


def test_in_a_folder_it_is_not_passed_over(file):
    file(xlsx(), "data/a.xlsx")
    with pytest.raises(fe.InputError, match="cell XFD600 "):
        fe.read_answers(file(xlsx("XFD600"), "data/b.xlsx").parent)


def with_a_short_sheet(content):
    return zipped(parts_of(content) | {"xl/worksheets/a.bin": b"\x94\x01\x10"})


def with_a_changed_letter(content):
    """As a bad disk would leave it: only the zip's checksum tells."""
    return zipped(parts_of(content), zipfile.ZIP_STORED).replace(b"\1\0\0\0c", b"\1\0\0\0x", 1)


DAMAGED = {
    "short.xls": READ["formatted.xls"][:700],
    "no_xml.xls": zipped({"xl/workbook.xml": "<"}),
    "short_sheet.xlsb": with_a_short_sheet(READ["formatted.xlsb"]),
    "changed.xlsb": with_a_changed_letter(xlsb(6, 3, filled=False)),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_workbook(file, name):
    with pytest.raises(fe.InputError, match="cannot be read as a workbook"):
        fe.read_answers(file(DAMAGED[name], name))


def test_a_far_cell_is_found_wherever_its_row_lists_it(file):
    parts, first = parts_of(xlsb(6000, 1)), b"\6\x14" + bytes(8)
    sheet = parts["xl/worksheets/a.bin"].replace(first, b"\6\x14" + struct.pack("<II", 1999, 0))
    with pytest.raises(fe.InputError, match="lies too far"):
        fe.read_answers(file(zipped(parts | {"xl/worksheets/a.bin": sheet}), "a.xlsb"))


def test_a_hidden_part_counts_towards_the_limit_of_size(file, monkeypatch):
    monkeypatch.setattr("frft_engine.answers.read.cells.MAX_BYTES", 10**6)
    with pytest.raises(fe.InputError, match=r"a\.xlsx is past the limit"):
        fe.read_answers(file(zipped(parts_of(xlsx()) | {".large": bytes(10**6)}), "a.xlsx"))


def test_a_damaged_picture_does_no_harm(file):
    content = zipped(parts_of(xlsx()) | {"xl/media/a.png": "picture"}, zipfile.ZIP_STORED)
    assert len(fe.read_answers(file(content.replace(b"picture", b"pictura"), "a.xlsx"))) == 3


MERGED = [
    ["", "", "", "A title, two rows high"],
    [],
    ["", "", "", "participant", "phase", "head", "winner", "loser", "excluded"],
    ["", "", "", "p1", "practice", "a", "b", "c"],
    ["", "", "", "", "", "", "c", "d"],
    ["", "", "", "", "main", "b", "a", "d"],
    [],
    ["", "", "", "p2", "", "c", "d", "a", "true"],
    ["", "", "", "", "", "d", "c", "a"],
    ["", "", "", "", "", "", "c", "b"],
]
MERGES = "D1:I2", "D4:D7", "D8:D10", "E4:E5", "E6:E10", "F4:F5", "F9:F10", "I8:I9"


def merged_xlsx():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in MERGED:
        book.active.append([cell or None for cell in row])
    for cells in MERGES:
        book.active.merge_cells(cells)
    book.save(data)
    return data.getvalue()


def merged_xlsb():
    bounds = map(openpyxl.utils.range_boundaries, MERGES)
    merged = [(top - 1, bottom - 1, left - 1, right - 1) for left, top, right, bottom in bounds]
    return xlsb(12, 1, filled=False, rows=MERGED, merged=merged)


WITH_MERGES = {"a.xlsx": merged_xlsx(), "a.xlsb": merged_xlsb()}
WITH_MERGES |= {name: (SAVED / name).read_bytes() for name in ("merged.xls", "merged.ods")}


@pytest.mark.parametrize("name", WITH_MERGES)
def test_a_cell_merged_down_a_column_holds_for_each_of_its_rows(file, name):
    with pytest.warns(UserWarning, match="2 rows marked as excluded"):
        answers = fe.read_answers(file(WITH_MERGES[name], name))
    rows = ["".join(answers.items[at] for at in row) for row in answers.rows]
    assert rows == ["abc", "acd", "bad", "dcb"]
    assert list(answers.participants) == ["p1", "p1", "p1", "p2"]
    assert list(answers.roles) == ["practice", "practice", "fit", "fit"]
