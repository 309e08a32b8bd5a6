"""Tables that do not have a row per answer, made into ones that do.

    a matrix of wins       how often each row's item beat each column's
    a row per item shown   with its rank, or marked as the best or the worst of its set
    uneven rankings        a row each, but of several lengths, or longer than a list can be

An answer has a fixed number of options, so sets of uneven size become the pairs that they imply.
The fit learns how far one participant's pairs repeat each other: see `models.orders.clusters`.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import chain, combinations, islice
from typing import NamedTuple

from frft_engine.answers.kinds.menus import MAX_OPTIONS, numbered
from frft_engine.answers.kinds.ordering import BEST_WORST, LIST, PAIR
from frft_engine.answers.read import details
from frft_engine.answers.read.cells import (
    MAX_ROWS,
    ROWS_ABOVE_HEADER,
    Batch,
    Row,
    Table,
    batched,
    check_rows,
    filled,
    filled_rows,
    in_one_order,
    number,
    plain,
)
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import ITEM_FIELDS, LOOSE_HEADS, TITLES, Titles
from frft_engine.common.checks import quoted
from frft_engine.common.errors import InputError

PEOPLE = *details.TITLES["participant"], "respondent", "respondentid", "id"
ITEMS = "item", "itemid", "option", "alternative", "object", "stimulus", "word", "name", "player"
RANKS = "rank", "position", "place"
MARKS = "value", "choice", "response", "bw", "bestworst", "selection", "score"
BEST, NEITHER, WORST = range(3)
PLACES = dict.fromkeys(["1", "+1", "1.0", "best", "most"], BEST)
PLACES |= dict.fromkeys(["-1", "−1", "-1.0", "worst", "least"], WORST)
PLACES |= dict.fromkeys(["0", "0.0", *details.NO_VALUE], NEITHER)

MATRIX_NOTE = "the matrix is taken to say how often the item of a row beat that of a column"
PAIRS_NOTE = "the sets of items are uneven or long, so each is taken as the pairs that it implies"


class Reshaped(NamedTuple):
    rows: Iterable[Row]  # the header first; each with the number of the row that it comes from
    note: str = ""


Shape = Callable[[Iterator[Row]], Reshaped]  # from the rows below the header


def reshaped(table: Table, request: Request) -> tuple[Table, Reshaped | None]:
    """The table with a row per answer; and how it was made, unless it had that already."""
    top = next(table.batches, [])
    table = table._replace(batches=chain([top], table.batches))
    if request.question not in (None, PAIR.name, LIST.name, BEST_WORST.name) or not top:
        return table, None
    rows = list(islice(filled_rows(top), ROWS_ABOVE_HEADER))
    if request.columns.keys() & ITEM_FIELDS or not rows:
        return table, None
    widest = max(len(filled(cells)) for _, cells in rows)
    header = row, _ = next(
        each for each in rows if len(filled(each[1])) >= max(widest - 1, min(widest, 2))
    )
    for shape in _matrix, _long, _uneven:
        if convert := shape(table, header, top[row:], request):
            found = convert(each for each in table.rows() if each[0] > row)
            return _table_of(found, table), found
    return table, None


def _table_of(found: Reshaped, source: Table) -> Table:
    origins: list[int] = []

    def rows() -> Iterator[list[str]]:
        for origin, cells in found.rows:
            origins.append(origin)
            yield cells

    return source._replace(
        batches=batched(rows()),
        row_name=lambda row: source.row_name(origins[min(row, len(origins)) - 1]),
    )


def _matrix(table: Table, header: Row, below: Batch, request: Request) -> Shape | None:
    """Its rows and its columns are titled with the same items, and the cells between are counts."""
    rows = [cells for _, cells in filled_rows(below)]
    labels, names = [cells[0].strip() for cells in rows], filled(header[1])
    if names and names[0] not in labels and header[1][0].strip() and number(names[0]) is None:
        names = names[1:]  # a title in the corner
    has_corner = len(header[1]) > len(names) and number(header[1][0]) is None
    is_square = len({*labels}) == len(labels) > 1 and {*labels} <= {*names}
    is_whole = len(labels) == len(names) or len(below) > ROWS_ABOVE_HEADER
    if not (is_square and is_whole and (has_corner or len(rows[0]) > len(header[1]))):
        return None
    if not all(_wins(cell) is not None for cell in rows[0][1:]):
        return None

    def convert(rows: Iterator[Row]) -> Reshaped:
        wins, origin = dict[tuple[str, str], float](), dict[str, int]()
        for row, (label, *cells) in rows:
            if (label := label.strip()) not in names or origin.setdefault(label, row) != row:
                cause = "has a row already" if label in names else "has no column"
                raise InputError(f"{table.place(row)}: {quoted(label)} {cause} in this matrix")
            check_rows(len(origin) * len(names), table.name)
            for name, cell in zip(names, cells, strict=False):
                if (count := _wins(cell)) is None or count < 0 or count % 0.5:
                    raise InputError(f"{table.place(row)}: {quoted(cell)} is no count of wins")
                if count and name != label:
                    wins[label, name] = count
        if len(wins) > 2 and all(wins.get((b, a)) == count for (a, b), count in wins.items()):
            raise InputError(f"{table.name}: this matrix is symmetric, so it holds no wins")
        answers = [(header[0], ["winner", "loser", "tie", "count"])]
        for (winner, loser), count in wins.items():
            if count % 1 != wins.get((loser, winner), 0) % 1:
                raise InputError(
                    f"{table.place(origin[winner])}: half a win over {quoted(loser)} would be a "
                    "tie, but that item does not have the other half"
                )
            if count >= 1:
                answers.append((origin[winner], [winner, loser, "0", f"{count // 1:.0f}"]))
            if count % 1 and winner < loser:
                answers.append((origin[winner], [winner, loser, "1", "1"]))
        return Reshaped(answers, MATRIX_NOTE)

    return convert


def _wins(cell: str) -> float | None:
    is_blank = details.is_gap(cell) or cell.strip() in ("x", "X", "—", "–")
    return 0 if is_blank else number(cell.replace(",", "") if cell[-4:-3] == "," else cell)


class _Set(NamedTuple):
    """The items that one answer is about."""

    row: int  # the first that it has
    places: dict[str, float]  # the least goes first
    cells: list[str]  # of the columns that are no items


def _long(table: Table, header: Row, below: Batch, request: Request) -> Shape | None:
    """A column of items, one of ranks or marks, and some that tell the sets apart."""
    titles = list(map(plain, header[1]))
    given = [plain(each) for each in request.columns.get("participant", ())]

    def find(*wanted: str) -> list[int]:
        return [titles.index(title) for title in wanted if title in titles]

    person, item, rank = find(*given, *PEOPLE)[:1], find(*ITEMS)[:1], find(*RANKS)[:1]
    marks = (
        []
        if rank
        else find("best", "worst")
        if len(find("best", "worst")) == 2
        else find(*MARKS)[:1]
    )
    keys = person + sorted(find(*details.SET_TITLES))
    if not (item and keys and (rank or marks)) or find(
        *TITLES["head"], *LOOSE_HEADS[:-1], "winner"
    ):
        return None

    def place(cells: list[str]) -> float | None:
        if rank:
            return number(cells[rank[0]])
        if len(marks) == 1:
            return PLACES.get(cells[marks[0]].strip().casefold())
        is_best, is_worst = (details.truth(cells[at]) for at in marks)
        return (
            None
            if None in (is_best, is_worst)
            else BEST
            if is_best
            else WORST
            if is_worst
            else NEITHER
        )

    sample = [place(_padded(cells, titles)) for _, cells in filled_rows(below)]
    if sample.count(None) > len(sample) / 2 or (marks and not {BEST, WORST} <= {*sample}):
        return None

    def convert(rows: Iterator[Row]) -> Reshaped:
        sets, kept = dict[tuple[str, ...], _Set](), {*range(len(titles))} - {*item, *rank, *marks}
        for count, (row, cells) in enumerate(in_one_order(header[1], rows)):
            check_rows(count, table.name)
            cells = _padded(cells, titles)
            own = sets.setdefault(tuple(cells[at].strip() for at in keys), _Set(row, {}, cells))
            kept -= {at for at in kept if cells[at].strip() != own.cells[at].strip()}
            if (name := cells[item[0]].strip()) in own.places:
                raise InputError(
                    f"{table.place(row)}: {quoted(name)} is in this set already, which goes by "
                    f"{', '.join(header[1][at] for at in keys)}; number the sets in a column block"
                )
            if (found := place(cells)) is not None:
                own.places[name] = found
            elif not details.is_gap(cell := cells[(rank or marks)[0]]):
                wanted = "no rank" if rank else "neither 1 for the best, -1 for the worst, nor 0"
                raise InputError(f"{table.place(row)}: {quoted(cell)} is {wanted}")
        others = sorted(kept)
        names = [
            "participant"
            if [at] == person and titles[at] not in (*given, *TITLES["participant"])
            else header[1][at]
            for at in others
        ]
        answers = [each._replace(cells=[each.cells[at] for at in others]) for each in sets.values()]
        return (_best_worst if marks else _lists)(answers, (header[0], names), table)

    return convert


def _uneven(table: Table, header: Row, below: Batch, request: Request) -> Shape | None:
    """Rankings, with nothing said of items that are not ranked. They may yet prove even."""
    parts = Titles(header[1]).parts(None, loosely=True)
    if not parts or parts.question != LIST.name or parts.others or parts.shown or request.picks:
        return None
    others = [at for at in range(len(header[1])) if at not in parts.picks]
    gaps = (
        details.NO_VALUE if request.missing is None else {"", *map(str.casefold, request.missing)}
    )

    def convert(rows: Iterator[Row]) -> Reshaped:
        Titles(header[1]).check(parts, table.place(header[0]))
        sets, given = [], list(islice(rows, MAX_ROWS + 1))
        for row, cells in in_one_order(header[1], given):
            cells = _padded(cells, header[1])
            names = [cells[at].strip() for at in parts.picks]
            places = {
                name: float(at) for at, name in enumerate(names) if name.casefold() not in gaps
            }
            sets.append(_Set(row, places, [cells[at] for at in others]))
        lengths = {len(each.places) for each in sets} - {0}
        if lengths <= {len(parts.picks)} and len(parts.picks) <= MAX_OPTIONS:
            return Reshaped([header, *given])
        return _lists(sets, (header[0], [header[1][at] for at in others]), table)

    return convert


def _lists(sets: list[_Set], others: Row, table: Table) -> Reshaped:
    """`others` has the titles of the sets' cells."""
    sizes = {len(each.places) for each in sets} - {0}
    has_ties = any(len({*each.places.values()}) < len(each.places) for each in sets)
    if len(sizes) != 1 or not 2 <= (size := max(sizes)) <= MAX_OPTIONS or has_ties:
        return _pairs(sets, others, with_ties=True)
    rows = (
        (
            each.row,
            [*_padded(sorted(each.places, key=each.places.__getitem__), range(size)), *each.cells],
        )
        for each in sets
    )
    return Reshaped(chain([(others[0], [*numbered("rank", size), *others[1]])], rows))


def _best_worst(sets: list[_Set], others: Row, table: Table) -> Reshaped:
    rows, sizes = [], {len(each.places) for each in sets}
    for each in sets:
        best, worst = (
            [name for name, at in each.places.items() if at == end] for end in (BEST, WORST)
        )
        if len(best) > 1 or len(worst) > 1:
            raise InputError(f"{table.place(each.row)}: this set has more than one best or worst")
        rows.append((each.row, [*(best or [""]), *(worst or [""]), *each.places, *each.cells]))
    if len(sizes) != 1 or not 3 <= (size := max(sizes)) <= MAX_OPTIONS:
        return _pairs(sets, others, with_ties=False)
    return Reshaped([(others[0], ["best", "worst", *numbered("option", size), *others[1]]), *rows])


def _pairs(sets: list[_Set], others: Row, with_ties: bool) -> Reshaped:
    """Unless several participants are named, each set is one's, to keep its pairs together."""
    (header, titles), person = others, Titles(others[1]).field("participant")
    is_named = bool(person) and len({each.cells[person[0]] for each in sets}) > 1
    kept = [at for at in range(len(titles)) if is_named or [at] != person]

    def rows() -> Iterator[Row]:
        yield (
            header,
            [
                "winner",
                "loser",
                "tie",
                *([] if is_named else ["participant"]),
                *(titles[at] for at in kept),
            ],
        )
        for row, places, cells in sets:
            rest = [*([] if is_named else [f"row {row}"]), *(cells[at] for at in kept)]
            for first, second in combinations(sorted(places, key=places.__getitem__), 2):
                is_tie = places[first] == places[second]
                if with_ties or not is_tie:
                    yield row, [first, second, str(int(is_tie)), *rest]

    return Reshaped(rows(), PAIRS_NOTE)


def _padded(cells: list[str], titles: Sized) -> list[str]:
    return cells + [""] * (len(titles) - len(cells))
