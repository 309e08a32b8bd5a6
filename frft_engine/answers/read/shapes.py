"""Tables that do not have a row per answer, made into ones that do.

    a matrix of wins       how often each row's item beat each column's
    a column for each side whether it won, or how often
    a row per item shown   with its rank, or marked as the best or the worst of its set
    uneven rankings        a row each, but of several lengths, or longer than a list can be

An answer has a fixed number of options, so sets of uneven size become the pairs that they imply.
The fit learns how far one participant's pairs repeat each other: see `models.orders.clusters`.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, combinations, islice, pairwise
from typing import NamedTuple

from frft_engine.answers.kinds.menus import MAX_OPTIONS, numbered
from frft_engine.answers.kinds.ordering import BEST_WORST, LIST, PAIR
from frft_engine.answers.read import details
from frft_engine.answers.read.cells import (
    BATCH_ROWS,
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
from frft_engine.answers.read.titles import ITEM_FIELDS, LOOSE_HEADS, TITLES, Titles, side_that_won
from frft_engine.answers.read.words import folded
from frft_engine.common.checks import quoted
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed

MOSTLY = 0.7  # the share of its titles and cells that must fit, for a table to be a matrix
# Titles in a table with a row per item shown.
PERSON_TITLES = *details.TITLES["participant"], "respondent", "respondentid", "id"
ITEM_TITLES = (
    "item",
    "itemid",
    "option",
    "alternative",
    "object",
    "stimulus",
    "word",
    "name",
    "player",
)
RANK_TITLES = "rank", "place", "position"
MARK_TITLES = "value", "choice", "response", "bw", "bestworst", "selection", "score"
BEST, NEITHER, WORST = range(3)
MARKS = dict.fromkeys(["1", "+1", "1.0", "best", "most"], BEST)
MARKS |= dict.fromkeys(["-1", "−1", "-1.0", "worst", "least"], WORST)
MARKS |= dict.fromkeys(["0", "0.0", *details.NO_VALUE], NEITHER)
TOTALS = "total", "sum", "all"  # the margins of a matrix, as `plain` gives them

PAIR_TITLES = "winner", "loser", "tie"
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
    for shape in _matrix, _both_sides, _long, _uneven:
        if convert := shape(table, header, top[row:], request):
            found = convert(each for each in table.rows() if each[0] > row)
            if found.note == PAIRS_NOTE and request.question not in (None, PAIR.name):
                raise InputError(f"{table.name}: {PAIRS_NOTE}; leave --question out")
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
    rows, titles = [cells for _, cells in filled_rows(below)], header[1]
    if not rows or (len(rows[0]) <= len(titles) and number(titles[0]) is not None):
        return None
    titles = titles if len(rows[0]) > len(titles) else titles[1:]  # R leaves the corner out
    columns = {
        folded(name): at
        for at, name in enumerate(titles)
        if name.strip() and plain(name) not in TOTALS
    }
    labels = [folded(cells[0]) for cells in rows if plain(cells[0]) not in TOTALS]
    shared = len(columns.keys() & labels)
    if shared < max(2, MOSTLY * len(labels), MOSTLY * min(len(columns), BATCH_ROWS / 2)):
        return None
    cells = [cell for row in rows for cell in row[1:]]
    if sum(_wins(cell) is not None for cell in cells) <= MOSTLY * len(cells):
        return None

    def convert(rows: Iterator[Row]) -> Reshaped:
        wins: dict[tuple[str, str], float] = {}
        named: dict[str, tuple[int, str]] = {}  # each item's row, and its name as that spells it
        for row, (label, *cells) in rows:
            if plain(label) in TOTALS:
                continue
            place, item = table.place(row), folded(label)
            if item not in columns or named.setdefault(item, (row, label.strip()))[0] != row:
                cause = "has a row already" if item in columns else "has no column"
                raise InputError(f"{place}: {quoted(label)} {cause} in this matrix of wins")
            check_rows(len(named) * len(columns), table.name)
            cells = _padded(cells, len(titles))
            for other, at in columns.items():
                if (count := _wins(cells[at])) is None or count < 0 or count % 0.5:
                    raise InputError(f"{place}: {quoted(cells[at])} is no count of wins")
                if count and other != item:
                    wins[item, other] = count
        if lacking := [titles[at] for item, at in columns.items() if item not in named]:
            raise InputError(
                f"{table.name}: {quoted(lacking[0])} has no row in this matrix of wins"
            )
        return Reshaped(
            [(header[0], [*PAIR_TITLES, "count"]), *_counted_pairs(wins, named, table)], MATRIX_NOTE
        )

    return convert


def _wins(cell: str) -> float | None:
    if details.is_gap(cell) or cell.strip() in ("x", "X", "—", "–"):
        return 0
    return number(cell.replace(",", "") if cell[-4:-3] == "," else cell)  # counts are whole


def _counted_pairs(
    wins: dict[tuple[str, str], float], named: dict[str, tuple[int, str]], table: Table
) -> Iterator[Row]:
    if len(wins) > 2 and all(wins.get((b, a)) == count for (a, b), count in wins.items()):
        raise InputError(f"{table.name}: this matrix is symmetric, so it holds no wins")
    for (one, other), count in wins.items():
        (row, winner), (_, loser) = named[one], named[other]
        if count % 1 != wins.get((other, one), 0) % 1:
            raise InputError(
                f"{table.place(row)}: half a win over {quoted(loser)} would be a tie, but that "
                "item does not have the other half"
            )
        if count >= 1:
            yield row, [winner, loser, "false", f"{count // 1:.0f}"]
        if count % 1 and one < other:
            yield row, [winner, loser, "true", "1"]


def _both_sides(table: Table, header: Row, below: Batch, request: Request) -> Shape | None:
    """Two sides with a column each, of whether or how often it won. Neither or both is a tie."""
    parts, titles = Titles(header[1]).parts(PAIR.name), list(map(plain, header[1]))
    if not parts or not parts.shown:
        return None
    sides = [titles[at] for at in parts.shown]
    won = {side_that_won(title, sides): at for at, title in enumerate(titles)}
    if not {0, 1} <= won.keys() or parts.picks[0] not in (won[0], won[1]):
        return None
    dropped = [
        won[0],
        won[1],
        *(at for at, title in enumerate(titles) if title in details.TIE_TITLES),
    ]
    kept = [at for at in range(len(titles)) if at not in dropped]

    def count_of(cell: str, row: int) -> float:
        count = _wins(cell) if (truth := details.truth(cell)) is None else int(truth)
        if count is None or count < 0 or count % 1:
            raise InputError(f"{table.place(row)}: {quoted(cell)} is no count of wins")
        return count

    def convert(rows: Iterator[Row]) -> Reshaped:
        given = [
            (row, _padded(cells, len(titles)))
            for row, cells in in_one_order(header[1], islice(rows, MAX_ROWS + 1))
        ]
        counts = [[count_of(cells[at], row) for at in dropped] for row, cells in given]
        are_counts = any(max(each) > 1 for each in counts)
        answers = [
            (
                header[0],
                [*(header[1][at] for at in kept), "winner", *(["count"] if are_counts else [])],
            )
        ]
        for (row, cells), (left, right, *ties) in zip(given, counts, strict=True):
            own = [cells[at] for at in kept]
            if are_counts:
                outcomes = zip((*sides, "tie"), (left, right, sum(ties)), strict=True)
                answers += [
                    (row, [*own, winner, f"{count:.0f}"]) for winner, count in outcomes if count
                ]
            elif all(details.is_gap(cells[at]) for at in dropped):
                answers.append((row, [*own, ""]))
            else:
                answers.append((row, [*own, "tie" if left == right else sides[right > left]]))
        return Reshaped(answers)

    return convert


class _Set(NamedTuple):
    """The items that one answer is about."""

    row: int  # the first that it has
    ranks: dict[str, float]  # by item; the least goes first
    cells: list[str]  # of the columns that are no items


class _Grading(NamedTuple):
    """How a table with a row per item says where each stands."""

    columns: list[int]
    rank_of: Callable[..., float | None]  # from those cells; None if they say no such thing
    wanted: str  # for messages


def _rank(cell: str) -> float | None:
    found = number(cell)
    return found if found is not None and found >= 0 else None


def _mark(cell: str) -> int | None:
    return MARKS.get(cell.strip().casefold())


def _flags(best: str, worst: str) -> int | None:
    marks: dict[object, int] = {(True, False): BEST, (False, False): NEITHER, (False, True): WORST}
    return marks.get((details.truth(best), details.truth(worst)))


def _grading(titles: list[str], sample: Batch) -> _Grading | None:
    """Marks come before ranks, since a position beside them is that on the screen."""
    options = [
        _Grading(_find(titles, "best", "worst"), _flags, "one of best and worst, or neither")
    ]
    options = [each for each in options if len(each.columns) == 2]
    options += [
        _Grading([at], _mark, "1 for the best, -1 for the worst, or 0")
        for at in _find(titles, *MARK_TITLES)
    ]
    options += [_Grading([at], _rank, "a rank") for at in _find(titles, *RANK_TITLES)[:1]]
    for each in options:
        ranks = [each.rank_of(*(cells[at] for at in each.columns)) for cells in sample]
        if ranks.count(None) < len(ranks) / 2 and (
            each.rank_of is _rank or {BEST, WORST} <= {*ranks}
        ):
            return each
    return None


def _find(titles: list[str], *wanted: str) -> list[int]:
    return [titles.index(title) for title in wanted if title in titles]


def _long(table: Table, header: Row, below: Batch, request: Request) -> Shape | None:
    """A column of items, one of ranks or marks, and some that tell the sets apart."""
    titles = list(map(plain, header[1]))
    given = [plain(each) for each in request.columns.get("participant", ())]
    person, item = _find(titles, *given, *PERSON_TITLES)[:1], _find(titles, *ITEM_TITLES)[:1]
    keys = person + sorted(_find(titles, *details.SET_TITLES))
    has_a_head = _find(titles, *TITLES["head"], *LOOSE_HEADS[:-1], "winner")
    if not item or not keys or has_a_head:
        return None
    if not (
        grading := _grading(
            titles, [_padded(cells, len(titles)) for _, cells in filled_rows(below)]
        )
    ):
        return None
    names = list(header[1])
    if person and titles[person[0]] not in (*given, *TITLES["participant"]):
        names[person[0]] = "participant"

    def convert(rows: Iterator[Row]) -> Reshaped:
        sets: dict[tuple[str, ...], _Set] = {}
        constant = {*range(len(titles))} - {*item, *grading.columns}  # within each set
        for count, (row, cells) in enumerate(in_one_order(header[1], rows)):
            check_rows(count, table.name)
            cells = [cell.strip() for cell in _padded(cells, len(titles))]
            name, grades = cells[item[0]], [cells[at] for at in grading.columns]
            if not name and len(filled(cells)) < 2:  # a caption
                continue
            own = sets.setdefault(tuple(cells[at] for at in keys), _Set(row, {}, cells))
            constant -= {at for at in constant if cells[at] != own.cells[at]}
            if not name:
                raise InputError(f"{table.place(row)}: the item is missing")
            if name in own.ranks:
                raise InputError(
                    f"{table.place(row)}: {quoted(name)} is in this set already, which goes by "
                    f"{', '.join(header[1][at] for at in keys)}; number the sets in a column block"
                )
            if (rank := grading.rank_of(*grades)) is not None:
                own.ranks[name] = rank
            elif not all(map(details.is_gap, grades)):
                raise InputError(f"{table.place(row)}: {listed(grades)} is not {grading.wanted}")
        kept = sorted(constant)
        answers = [each._replace(cells=[each.cells[at] for at in kept]) for each in sets.values()]
        others = header[0], [names[at] for at in kept]
        if grading.rank_of is not _rank:
            return _best_worst(answers, others, table)
        _check_zeros(answers, table)
        return _lists(answers, others)

    return convert


def _check_zeros(sets: list[_Set], table: Table) -> None:
    """Ranks may count from 0. But if only some sets have one, or several, it may mean no rank."""
    zeros = [[*each.ranks.values()].count(0) for each in sets if each.ranks]
    if any(zeros) and {*zeros} != {1}:
        first = next(each for each in sets if 0 in each.ranks.values())
        raise InputError(
            f"{table.place(first.row)}: a rank of 0 in this set may be the first, or none; leave "
            "the cell empty for an item that was not ranked"
        )


def _uneven(table: Table, header: Row, below: Batch, request: Request) -> Shape | None:
    """Rankings, with nothing said of items that are not ranked. They may yet prove even."""
    titles = header[1]
    parts = Titles(titles).parts(None, loosely=True)
    if not parts or parts.question != LIST.name or parts.others or parts.shown or request.picks:
        return None
    others = [at for at in range(len(titles)) if at not in parts.picks]

    def convert(rows: Iterator[Row]) -> Reshaped:
        Titles(titles).check(parts, table.place(header[0]))
        given = list(islice(rows, MAX_ROWS + 1))
        whole = [(row, _padded(cells, len(titles))) for row, cells in in_one_order(titles, given)]
        rankings = [[cells[at].strip() for at in parts.picks] for _, cells in whole]
        gaps, sets = _gaps(rankings, request.missing), []
        for (row, cells), names in zip(whole, rankings, strict=True):
            names = [name for name in names if name not in gaps]
            if len({*names}) < len(names):
                twice = max(names, key=names.count)
                raise InputError(f"{table.place(row)}: {quoted(twice)} is ranked twice")
            ranks = {name: float(at) for at, name in enumerate(names)}
            sets.append(_Set(row, ranks, [cells[at] for at in others]))
        lengths = {len(each.ranks) for each in sets} - {0}
        if lengths <= {len(parts.picks)} and len(parts.picks) <= MAX_OPTIONS:
            return Reshaped([header, *given])
        return _lists(sets, (header[0], [titles[at] for at in others]))

    return convert


def _gaps(rankings: Batch, missing: tuple[str, ...] | None) -> set[str]:
    """The words for no item. One such as NA is an item if it ever stands before another."""
    if missing is not None:
        return {"", *missing}
    gaps = {name for name in {*chain.from_iterable(rankings)} if details.is_gap(name)}
    items = {name for names in rankings for name, after in pairwise(names) if after not in gaps}
    return gaps - items | {""}


def _lists(sets: list[_Set], others: Row) -> Reshaped:
    """`others` has the titles of the sets' cells."""
    sizes = {len(each.ranks) for each in sets} - {0}
    has_ties = any(len({*each.ranks.values()}) < len(each.ranks) for each in sets)
    if len(sizes) != 1 or not 2 <= (size := max(sizes)) <= MAX_OPTIONS or has_ties:
        return Reshaped(_pairs(sets, others, with_ties=True), PAIRS_NOTE)
    rows = [(others[0], [*numbered("rank", size), *others[1]])]
    for row, ranks, cells in sets:
        rows.append((row, [*_padded(sorted(ranks, key=ranks.__getitem__), size), *cells]))
    return Reshaped(rows)


def _best_worst(sets: list[_Set], others: Row, table: Table) -> Reshaped:
    rows, sizes = [], {len(each.ranks) for each in sets}
    for row, ranks, cells in sets:
        best, worst = ([name for name in ranks if ranks[name] == end] for end in (BEST, WORST))
        if len(best) > 1 or len(worst) > 1:
            raise InputError(f"{table.place(row)}: this set has more than one best or worst")
        rows.append((row, [*_padded(best, 1), *_padded(worst, 1), *ranks, *cells]))
    if len(sizes) != 1 or not 3 <= (size := max(sizes)) <= MAX_OPTIONS:
        return Reshaped(_pairs(sets, others, with_ties=False), PAIRS_NOTE)
    return Reshaped([(others[0], ["best", "worst", *numbered("option", size), *others[1]]), *rows])


def _pairs(sets: list[_Set], others: Row, with_ties: bool) -> Iterator[Row]:
    """Unless several participants are named, each set is one's, to keep its pairs together."""
    header, titles = others
    person = Titles(titles).field("participant")
    if not person or len({each.cells[person[0]] for each in sets}) < 2:
        titles = [
            "participant",
            *("" if [at] == person else title for at, title in enumerate(titles)),
        ]
        sets = [each._replace(cells=[f"row {each.row}", *each.cells]) for each in sets]
    yield header, [*PAIR_TITLES, *titles]
    for row, ranks, cells in sets:
        for first, second in combinations(sorted(ranks, key=ranks.__getitem__), 2):
            is_tie = ranks[first] == ranks[second]
            if with_ties or not is_tie:
                yield row, [first, second, str(is_tie), *cells]


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))
