"""Labels in the place of participants' ids, for pages, which are made to be shared."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from frft_engine.report import summary

SHORTEST_ID = 4  # a shorter one, out of quotation marks, may well be a count or a word


def labelled(figures: dict[str, Any]) -> dict[str, Any]:
    """A report's figures, with no id left in them."""
    labels = {person["participant"]: person["label"] for person in figures["participants"]}
    people = [person | {"participant": person["label"]} for person in figures["participants"]]
    standings = {"participants": summary.standings(people)} if people else {}
    return figures | {
        "participants": people,
        "verdict": figures["verdict"] | standings,
        "notes": without_ids(figures["notes"], labels),
    }


def without_ids(notes: Iterable[str], labels: Mapping[str, str]) -> list[str]:
    """Notes may quote a row, or name a file that is called after its participant."""
    found = []
    for note in notes:
        for name in sorted(
            (name for name in labels if name in note or repr(name) in note), key=len, reverse=True
        ):
            note = note.replace(repr(name), labels[name])
            if len(name) >= SHORTEST_ID:
                note = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", labels[name], note)
        found.append(note)
    return found
