"""What a participant goes through, as set by a TOML file and flags."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Final, NamedTuple
from urllib.parse import urlsplit

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.read.containers import read_text
from frft_engine.common import checks
from frft_engine.common.errors import InputError

# These go to the session, which keeps them itself.
SESSION_OPTIONS = "holdout", "budget", "target", "min_gain", "tolerance", "max_anchors"
MAX_QUOTA, MAX_FIELDS = 100_000, 10
USUAL_SCREEN_OUT = 2  # failed checks; a single one may be a slip

FINISHED: Final = "finished"
SCREENED_OUT: Final = "screened_out"
DECLINED: Final = "declined"
CLOSED: Final = "closed"


class Exit(NamedTuple):
    """What someone is given as they leave."""

    code: str = ""
    redirect: str = ""


@dataclass(frozen=True)
class Design:
    title: str
    instructions: str
    prompt: str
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
    min_play_seconds: float = 0
    fields: tuple[str, ...] = ()
    screen_out_after: int = 0
    screened_out_code: str = ""
    screened_out_redirect: str = ""
    declined_code: str = ""
    declined_redirect: str = ""
    closed_code: str = ""
    closed_redirect: str = ""

    @property
    def exits(self) -> dict[str, Exit]:
        return {
            FINISHED: Exit(self.completion_code, self.redirect),
            SCREENED_OUT: Exit(self.screened_out_code, self.screened_out_redirect),
            DECLINED: Exit(self.declined_code, self.declined_redirect),
            CLOSED: Exit(self.closed_code, self.closed_redirect),
        }

    @property
    def failures_to_screen_out(self) -> int:
        """0 if nobody is screened out."""
        by_default = min(USUAL_SCREEN_OUT, self.checks) if any(self.exits[SCREENED_OUT]) else 0
        return self.screen_out_after or by_default

    def has_break_after(self, counted: int) -> bool:
        """So many answers towards the quota."""
        return self.break_every > 0 and counted > 0 and counted % self.break_every == 0

    @classmethod
    def checked(cls, values: Mapping[str, Any], kind: Kind) -> "Design":
        types = {field.name: field.type for field in fields(cls)}
        if unknown := values.keys() - types.keys():
            known = ", ".join([*types, *SESSION_OPTIONS])
            raise InputError(f"a design has no setting {min(unknown)!r}; it has {known}")
        given = {
            "title": kind.title,
            "instructions": kind.instructions,
            "prompt": kind.prompt,
            **values,
        }
        design = cls(**{name: _checked(name, types[name], value) for name, value in given.items()})
        if design.checks and not kind.has_checks:
            raise InputError(
                f"no {kind.name} question has an answer that is known in advance, so there can be "
                "no attention checks; leave checks out"
            )
        checks.whole_number("quota", design.quota, 1)
        checks.real_number("abandon_seconds", design.abandon_seconds, design.min_view_seconds + 1)
        if design.validation + design.checks > design.quota:
            raise InputError(
                f"{design.validation} validation questions and {design.checks} checks do not fit "
                f"in a quota of {design.quota}"
            )
        if design.screen_out_after > design.checks:
            raise InputError(
                f"nobody can fail {design.screen_out_after} of {design.checks} checks; "
                "raise checks, or lower screen_out_after"
            )
        if any(design.exits[SCREENED_OUT]) and not design.checks:
            raise InputError("people are screened out by failing checks, and there are no checks")
        _check_fields(design.fields)
        for _, redirect in design.exits.values():
            if redirect and not _is_web_address(redirect):
                raise InputError(
                    f"a redirect must start with https:// or http://, not {redirect!r}"
                )
        for origin in design.origins:
            if origin != "*" and (not _is_web_address(origin) or urlsplit(origin).path):
                raise InputError(f"an origin looks like https://example.org, not {origin!r}")
        return design


def _checked(name: str, field_type: object, value: Any) -> Any:
    if field_type is int:
        return checks.whole_number(name, value, 0, MAX_QUOTA)
    if field_type is float:
        return checks.real_number(name, value, 0)
    if field_type is str:
        if not isinstance(value, str):
            raise InputError(f"{name} must be text, not {value!r}")
        return value
    if not isinstance(value, list | tuple) or not all(isinstance(each, str) for each in value):
        raise InputError(f"{name} must be a list of texts, not {value!r}")
    return tuple(each.removesuffix("/") for each in value)


def _check_fields(names: tuple[str, ...]) -> None:
    checks.whole_number("the number of fields", len(names), 0, MAX_FIELDS)
    seen = {"participant"}  # which a redirect knows as the id
    for name in names:
        if not re.fullmatch(r"[\w.-]{1,50}", name):
            raise InputError(f"a field is one name from the address, as STUDY_ID is; not {name!r}")
        if name.lower() in seen:
            raise InputError(f"the field {name!r} is stored already; leave it out")
        seen.add(name.lower())


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.netloc)


def read_design(path: Path, encoding: str | None = None) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path, encoding))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return {name.lower().replace("-", "_"): value for name, value in values.items()}
