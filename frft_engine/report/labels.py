"""Labels in the place of participants' ids, for pages, which are made to be shared."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from frft_engine.report import summary

SHORTEST_ID = 4  # a shorter one of only digits or small letters may well be a count or a word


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
    spellings = {repr(name): label for name, label in labels.items()} | dict(labels)

    def relabelled(note: str) -> str:
        named = [name for name in labels if name in note or repr(name) in note]
        # All at once and the longest first, since a label or a part of an id may be another id.
        pattern = "|".join(map(_pattern, sorted(named, key=len, reverse=True)))
        return re.sub(pattern, lambda match: spellings[match[0]], note) if named else note

    return list(map(relabelled, notes))


def _pattern(name: str) -> str:
    """The id in quotation marks, or as a word of its own; a plain one only as a file's name."""
    is_plain = len(name) < SHORTEST_ID and (name.isdecimal() or (name.isalpha() and name.islower()))
    end = r"(?=\.[A-Za-z])" if is_plain else r"(?![^\W_])"
    return rf"{re.escape(repr(name))}|(?<![^\W_]){re.escape(name)}{end}"
