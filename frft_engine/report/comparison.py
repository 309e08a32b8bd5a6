"""A comparison of two groups as plain data, which `--json` prints, and as a page."""

from html import escape
from importlib.metadata import version
from typing import Any

import numpy as np

from frft_engine.answers.kinds import order_kinds
from frft_engine.api.compare import SPARE_DIMS, Comparison, p_text
from frft_engine.api.groups import Groups
from frft_engine.common.arrays import Floats
from frft_engine.common.wording import counted
from frft_engine.evaluation.permutation import LEVEL, MOST_LABELLINGS
from frft_engine.report import page
from frft_engine.report.labels import without_ids
from frft_engine.report.map_analysis import NEIGHBOURS
from frft_engine.report.summary import dimensions


def figures(found: Comparison, groups: Groups, paired: bool) -> dict[str, Any]:
    is_tested, moved = found.p_value is not None, set(found.moved)
    positions = np.stack(found.embeddings, axis=1)
    variances = np.concatenate(found.embeddings).var(axis=0)
    is_order = groups.first.answers.question in order_kinds()
    compared = "Their scores" if is_order else "The distances in their maps"
    likeness = f"{compared} correlate at r = {found.correlation:.2f}."
    if found.p_value is not None and found.p_value > LEVEL:
        likeness += " Noise alone would keep that below 1."
    return {
        "verdict": found.verdict,
        "likeness": likeness,
        "p_value": found.p_value,
        "permutations": found.permutations,
        "correlation": found.correlation,
        "groups": [
            {"name": group.name, "participants": tested, "answers": len(group.answers)}
            for group, tested in zip(groups.both, found.participants, strict=True)
        ],
        "question": groups.first.answers.question,
        "is_order": is_order,
        "dim": len(variances),
        "shown": _axes_to_show(positions[[item in moved for item in found.items]], variances),
        "axis_shares": (variances / (variances.sum() or 1)).round(4).tolist(),
        "moved": list(found.moved),
        "notes": list(found.notes),
        "methods": _methods(found, groups, paired, is_order),
        "items": [
            {
                "item": item,
                "positions": positions[at].round(4).tolist(),
                "shift": round(float(found.shifts[at]), 4),
                "p_value": float(found.item_p_values[at]) if is_tested else None,
                "moved": item in moved,
            }
            for at, item in enumerate(found.items)
        ],
    }


def _axes_to_show(moved: Floats, variances: Floats) -> list[int]:
    """From 0: the two along which these positions moved most; else the two longest."""
    movement = ((moved[:, 0] - moved[:, 1]) ** 2).sum(axis=0)
    shown = sorted(np.lexsort((-variances, -movement))[:2].tolist())
    return shown if len(shown) == 2 else [0, 1]


def _methods(found: Comparison, groups: Groups, paired: bool, is_order: bool) -> str:
    one, other = (
        f"{group.name!r} ({counted(len(group.answers), 'answer')}; "
        f"{counted(size, 'participant')} tested)"
        for group, size in zip(groups.both, found.participants, strict=True)
    )
    maps = (
        f"With frft-engine {version('frft-engine')}, maps in "
        f"{dimensions(found.embeddings[0].shape[1])} were fitted separately to the "
        f"{groups.first.answers.kind.description} judgements of {one} and {other}, and "
        f"aligned by Procrustes' method. The distances among their {len(found.items):,} shared "
        f"items correlated at r = {found.correlation:.2f}."
    )
    common = f"a map of all answers with {SPARE_DIMS} further dimensions"
    if is_order:
        common = "the scores of all answers"
        maps = (
            f"With frft-engine {version('frft-engine')}, Thurstonian scores were fitted separately "
            f"to the comparisons of {one} and {other}. Those of their {len(found.items):,} shared "
            f"items correlated at r = {found.correlation:.2f}."
        )
    if found.p_value is None:
        return f"{maps} The answers allowed no test of the difference."
    count = f"all {found.permutations:,} permutations"
    if found.permutations == MOST_LABELLINGS:
        count = f"{found.permutations - 1:,} random permutations"
    if paired and groups.first.participants & groups.second.participants:
        count += ", within the person for those in both groups"
    return (
        f"{maps} The groups were compared by a permutation test over participants ({count}), on "
        f"each one's likelihood gradient at {common}, adjusted for their noise, lapses and side "
        f"bias: p = {p_text(found.p_value)}. "
        f"Items were tested by Westfall and Young's step-down method, at a family-wise error "
        f"rate of {LEVEL:.0%}; it marked {counted(len(found.moved), 'item')} as moved."
    )


def render(title: str, figures: dict[str, Any], thumbnails: dict[str, str], ids: set[str]) -> str:
    """The page, which names none of the participants' `ids`."""
    from scipy.spatial import KDTree

    rows = figures["items"]
    firsts = [row["positions"][0] for row in rows]
    nearest = KDTree(firsts).query(firsts, min(NEIGHBOURS + 1, len(rows)))[1].tolist()
    items = [
        row
        | {"p": "–" if row["p_value"] is None else p_text(row["p_value"])}
        | {"neighbours": [rows[other]["item"] for other in nearest[at] if other != at]}
        for at, row in enumerate(rows)
    ]
    notes = without_ids(figures["notes"], dict.fromkeys(ids, "[id]"))
    result = "orders" if figures["is_order"] else f"maps in {dimensions(figures['dim'])}"
    fields = {
        "counts": f"{len(items):,} shared items · {result}",
        "verdict": page.lead_in_bold(figures["verdict"]),
        "likeness": escape(figures["likeness"]),
        "notes": page.list_items(notes),
        "results": "orders" if figures["is_order"] else "maps",
        "unit": "standard deviations of the scores"
        if figures["is_order"]
        else "mean distances between items",
        "methods": escape(figures["methods"]),
    }
    data = figures | {"items": page.for_display(items, thumbnails), "notes": notes}
    data["p"] = figures["p_value"] and p_text(figures["p_value"])
    scripts = page.ORDER_SCRIPTS if figures["is_order"] else page.MAP_SCRIPTS
    return page.document(title, "comparison", fields, [*scripts, "comparison.js"], data)
