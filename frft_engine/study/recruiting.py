"""Links from and to a recruiting platform.

A platform sends participants with fields in the address, and wants them back at a redirect, in
which slots such as `{participant}` are filled in.
"""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from frft_engine.study.design import Design

# Prolific writes {{%NAME%}} or {%NAME%}, SONA %NAME%, Qualtrics ${e://Field/name}, and we {name}.
_PLACEHOLDER = re.compile(r"\{\{.*\}\}|\{.*%\}|%[A-Za-z_]+%|\$\{.*\}|\{[A-Za-z_]+\}")
_SLOT = re.compile(r"\{([^{}]*)\}")
PARTICIPANT = "participant"


def is_unfilled(value: str) -> bool:
    """Whether it is still the platform's placeholder, which pasting may have encoded twice."""
    return any(_PLACEHOLDER.fullmatch(each.strip()) for each in (value, unquote(value)))


def fields_of(design: Design, given: Mapping[str, str]) -> dict[str, str]:
    """The design's fields that have a value among `given`, in any letter case."""
    values = {name.lower(): value for name, value in given.items() if not is_unfilled(value)}
    return {name: values[name.lower()] for name in design.fields if values.get(name.lower())}


def filled(design: Design, redirect: str, participant: str, fields: Mapping[str, str]) -> str:
    values = {name.lower(): fields.get(name, "") for name in design.fields}
    values[PARTICIPANT] = participant

    def value_of(slot: re.Match[str]) -> str:
        name = slot[1].lower()
        return quote(values[name], safe="") if name in values else slot[0]

    return _SLOT.sub(value_of, redirect)


def unknown_slots(design: Design) -> list[str]:
    """The slots in the design's redirects that nothing will fill in."""
    known = {PARTICIPANT, *map(str.lower, design.fields)}
    slots = (slot for each in design.exits.values() for slot in _SLOT.finditer(each.redirect))
    return [slot[0] for slot in slots if slot[1].lower() not in known]
