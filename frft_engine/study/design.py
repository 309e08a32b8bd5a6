"""What a participant goes through, as set by a TOML file and flags."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from frft_engine import checks
from frft_engine.errors import InputError
from frft_engine.formats.table import read_text

# These go to the session, which keeps them itself.
SESSION_OPTIONS = "holdout", "budget", "target", "min_gain", "tolerance", "max_anchors"
MAX_QUOTA = 100_000


@dataclass(frozen=True)
class Design:
    title: str = "Which is more similar?"
    instructions: str = (
        "You will see one item above two others. Choose the one below that is more like the one "
        "above. Go by your first impression."
    )
    prompt: str = "Which is more like the one above?"
    consent: str = ""
    quota: int = 100
    practice: int = 0
    validation: int = 0
    checks: int = 0
    break_every: int = 0
    min_view_seconds: float = 0
    abandon_seconds: float = 120
    completion_code: str = ""
    redirect: str = ""
    origins: tuple[str, ...] = ()

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> "Design":
        kinds = {field.name: field.type for field in fields(cls)}
        if unknown := values.keys() - kinds.keys():
            known = ", ".join([*kinds, *SESSION_OPTIONS])
            raise InputError(f"a design has no setting {min(unknown)!r}; it has {known}")
        design = cls(**{name: _checked(name, kinds[name], value) for name, value in values.items()})
        checks.whole_number("quota", design.quota, 1)
        checks.real_number("abandon_seconds", design.abandon_seconds, design.min_view_seconds + 1)
        if design.validation + design.checks > design.quota:
            raise InputError(
                f"{design.validation} validation questions and {design.checks} checks do not fit "
                f"in a quota of {design.quota}"
            )
        if design.redirect and not _is_web_address(design.redirect):
            raise InputError(
                f"redirect must start with https:// or http://, not {design.redirect!r}"
            )
        for origin in design.origins:
            if origin != "*" and (not _is_web_address(origin) or urlsplit(origin).path):
                raise InputError(f"an origin looks like https://example.org, not {origin!r}")
        return design


def _checked(name: str, kind: object, value: Any) -> Any:
    if kind is int:
        return checks.whole_number(name, value, 0, MAX_QUOTA)
    if kind is float:
        return checks.real_number(name, value, 0)
    if kind is str and isinstance(value, str):
        return value
    if (
        kind is not str
        and isinstance(value, list | tuple)
        and all(isinstance(v, str) for v in value)
    ):
        return tuple(each.removesuffix("/") for each in value)
    raise InputError(
        f"{name} must be {'text' if kind is str else 'a list of texts'}, not {value!r}"
    )


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.netloc)


def read_design(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return {name.lower().replace("-", "_"): value for name, value in values.items()}
