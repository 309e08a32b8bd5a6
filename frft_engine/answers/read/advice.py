"""What to tell the user whose table has no layout that we can find."""

from collections import Counter

from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PICK
from frft_engine.answers.kinds.two_options import PAIR, TRIPLET
from frft_engine.answers.read.cells import Batch, Row, Table, filled, number, plain
from frft_engine.answers.read.lists import is_bracketed
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import Titles
from frft_engine.common import checks
from frft_engine.common.errors import InputError

TITLES_SHOWN = 40
NEEDED = {
    TRIPLET.name: "head, winner, loser or head, left, right, winner; name yours with --head, "
    "--winner, and --loser, or --left and --right, or --options",
    ODD_ONE_OUT.name: "alike_1, alike_2, odd or option_1, option_2, option_3, odd; name the three "
    "items with --options A,B,C and the odd one with --winner",
    PICK.name: "head and pick_1, ... with other_1, ... or option_1, ...; or head and rank_1, ...; "
    "name yours with --head, --options A,B,... and --winner",
    PAIR.name: "winner, loser or left, right, winner; name yours with --winner, and --loser or "
    "--left and --right",
}
OTHER_KINDS = ". For odd-one-out answers or picks, give --question"


def refusal(table: Table, top: Batch, rows: list[Row], first: Row, request: Request) -> InputError:
    """The header was sought among `rows`, of which `first` is the first but for captions."""
    is_bare = sum(number(cell) is not None for cell in first[1]) >= 2
    likeliest = max(rows, key=lambda row: (-len(request.missing(row[1])), len(filled(row[1]))))
    row, cells = first if is_bare else likeliest
    found = ", ".join(map(checks.quoted, filled(cells)[:TITLES_SHOWN]))
    found += ", ..." * (len(filled(cells)) > TITLES_SHOWN)
    if missing := request.missing(cells):
        cause = f"no column {missing[0]!r} among {found}"
        cause += "; positions count from 1" * missing[0].isdecimal()
    elif (
        list(map(plain, cells[:4])) == ["winner", "loser", "left", "right"] and not request.columns
    ):
        cause = "no column head. Answers about pairs give an order, not a map"
    else:
        advice = _for_numbers(request) if is_bare else _for_titles(cells, top[row:], request)
        cause = f"found {found}, but not the columns {advice}"
    return InputError(f"{table.place(row)}: {cause}")


def _for_numbers(request: Request) -> str:
    return (
        "of an answer, and no titles; if this row has a slip in it, mend that. Else say what the "
        "columns hold by their positions, from 1: --participant 4, say, or --head 2 --winner 3 "
        "--loser 4, or --options 1,2,3 --winner 4" + OTHER_KINDS * (not request.question)
    )


def _for_titles(titles: list[str], below: Batch, request: Request) -> str:
    if not request.question and Titles(titles).parts(ODD_ONE_OUT.name, loosely=True):
        return (
            "of a triplet; if the odd one of three was chosen, give --question odd_one_out. Else "
            "name the columns with --head, --left, --right and --winner"
        )
    advice = f"{NEEDED[request.question or TRIPLET.name]}. A column's position, from 1, will do too"
    cells = (pair for row in below for pair in zip(titles, row, strict=False))
    for title, _ in Counter(title for title, cell in cells if is_bracketed(cell)).most_common(1):
        advice += f". --options can be one column of lists, such as {checks.quoted(title)}"
    return advice + OTHER_KINDS * (not request.question)
