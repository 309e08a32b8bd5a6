"""A comparison of two groups as plain data, which `--json` prints, and as a page."""

from html import escape
from importlib.metadata import version
from typing import Any

import numpy as np

from frft_engine.answers.table import map_kind
from frft_engine.api.compare import SPARE_DIMS, Comparison, p_text
from frft_engine.api.groups import Groups
from frft_engine.common.wording import counted
from frft_engine.evaluation.permutation import LEVEL, MOST_LABELLINGS
from frft_engine.report import page
from frft_engine.report.summary import dimensions


def figures(found: Comparison, groups: Groups, paired: bool) -> dict[str, Any]:
    is_tested, moved = found.p_value is not None, set(found.moved)
    positions = np.stack(found.embeddings, axis=1)
    variances = np.concatenate(found.embeddings).var(axis=0)
    likeness = f"The distances in their maps correlate at r = {found.correlation:.2f}."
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
        "dim": len(variances),
        "axis_shares": (variances / (variances.sum() or 1)).round(4).tolist(),
        "moved": list(found.moved),
        "notes": list(found.notes),
        "methods": _methods(found, groups, paired),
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


def _methods(found: Comparison, groups: Groups, paired: bool) -> str:
    one, other = (
        f"{group.name!r} ({counted(len(group.answers), 'answer')}; "
        f"{counted(size, 'participant')} tested)"
        for group, size in zip(groups.both, found.participants, strict=True)
    )
    maps = (
        f"With frft-engine {version('frft-engine')}, maps in "
        f"{dimensions(found.embeddings[0].shape[1])} were fitted separately to the "
        f"{map_kind(groups.first.answers).description} judgements of {one} and {other}, and "
        f"aligned by Procrustes' method. The distances among their {len(found.items):,} shared "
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
        f"each one's likelihood gradient at a map of all answers with {SPARE_DIMS} further "
        f"dimensions, adjusted for their noise, lapses and side bias: p = {p_text(found.p_value)}. "
        f"Items were tested by Westfall and Young's step-down method, at a family-wise error "
        f"rate of {LEVEL:.0%}; it marked {counted(len(found.moved), 'item')} as moved."
    )


def render(title: str, figures: dict[str, Any]) -> str:
    # Names as strings, since JavaScript would round a long integer.
    items = [
        row
        | {"item": str(row["item"]), "p": "–" if row["p_value"] is None else p_text(row["p_value"])}
        for row in figures["items"]
    ]
    fields = {
        "counts": f"{len(items):,} shared items · maps in {dimensions(figures['dim'])}",
        "verdict": page.lead_in_bold(figures["verdict"]),
        "likeness": escape(figures["likeness"]),
        "notes": page.list_items(figures["notes"]),
        "methods": escape(figures["methods"]),
    }
    data = figures | {"items": items, "p": figures["p_value"] and p_text(figures["p_value"])}
    return page.document(title, "comparison", fields, [], data)
