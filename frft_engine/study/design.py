"""A study's design: what a participant goes through, from the first page to their way out.

Each setting is declared here once, with its help, default and limits. `frft serve` makes its flags
from these declarations, a TOML file uses the same names, and the study stores the values by them.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Final, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationError
from pydantic.dataclasses import dataclass

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.read.containers import read_text
from frft_engine.common.checks import quoted, real_number
from frft_engine.common.errors import InputError

# A design file may have these too. They are settings of the session, which stores them itself.
SESSION_OPTIONS = (
    "dim",
    "top",
    "holdout",
    "budget",
    "target",
    "min_gain",
    "tolerance",
    "max_anchors",
)
USUAL_QUOTA, MAX_QUOTA, MAX_FIELDS = 100, 100_000, 10
USUAL_SCREEN_OUT = 2  # failed checks; one may be a slip, and Prolific takes it for no ground
OPTION = "{option}"  # in a check's prompt, the number of the one to choose

FINISHED: Final = "finished"
SCREENED_OUT: Final = "screened_out"
DECLINED: Final = "declined"
CLOSED: Final = "closed"

# What a value must be, by the type of pydantic's error.
EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a finite number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "string_type": "text",
    "tuple_type": "a list of texts",
    "greater_than_equal": "at least {ge:,g}",
    "less_than_equal": "at most {le:,}",
    "too_long": "a list of at most {max_length}",
}


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.netloc)


def _redirect(address: str) -> str:
    if address and not _is_web_address(address):
        raise InputError(f"a redirect must start with https:// or http://, not {address!r}")
    return address


def _origin(address: str) -> str:
    origin = address.removesuffix("/")
    if origin != "*" and (not _is_web_address(origin) or urlsplit(origin).path):
        raise InputError(f"an origin looks like https://example.org, not {origin!r}")
    return origin


def _field_names(names: tuple[str, ...]) -> tuple[str, ...]:
    seen = {"participant"}  # in a redirect, this one is the id
    for name in names:
        if not re.fullmatch(r"[\w.-]{1,50}", name):
            raise InputError(f"a field is one name from the address, as STUDY_ID is; not {name!r}")
        if name.lower() in seen:
            raise InputError(f"the field {name!r} is stored already; leave it out")
        seen.add(name.lower())
    return names


Count = Annotated[int, Field(strict=True, ge=0, le=MAX_QUOTA)]
Quota = Annotated[int, Field(strict=True, ge=1, le=MAX_QUOTA)]
Seconds = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
Flag = Annotated[bool, Field(strict=True)]
Text = Annotated[str, Field(strict=True)]
Redirect = Annotated[Text, AfterValidator(_redirect)]
Origins = tuple[Annotated[Text, AfterValidator(_origin)], ...]
FieldNames = Annotated[tuple[Text, ...], Field(max_length=MAX_FIELDS), AfterValidator(_field_names)]


def _setting(default: object, meaning: str) -> Any:
    return Field(default, description=meaning)


class Exit(NamedTuple):
    """What a participant is given as they leave."""

    code: str = ""
    redirect: str = ""


@dataclass(frozen=True)
class Recruiting:
    """The part of a design that deals with a recruiting platform."""

    fields: FieldNames = _setting((), "A field of the address to store, such as SESSION_ID.")
    completion_code: Text = _setting("", "For those who finish.")
    redirect: Redirect = _setting(
        "", "Where they go then. {participant} and {FIELD} are filled in."
    )
    screen_out_after: Count = _setting(
        0,
        f"So many failed checks. By default {USUAL_SCREEN_OUT} with a code or redirect, or never.",
    )
    screened_out_code: Text = _setting("", "For those who are screened out.")
    screened_out_redirect: Redirect = _setting("", "Where they go then.")
    declined_code: Text = _setting("", "For those who do not consent.")
    declined_redirect: Redirect = _setting("", "Where they go then.")
    closed_code: Text = _setting("", "For those who come too late.")
    closed_redirect: Redirect = _setting("", "Where they go then.")

    @property
    def exits(self) -> dict[str, Exit]:
        return {
            FINISHED: Exit(self.completion_code, self.redirect),
            SCREENED_OUT: Exit(self.screened_out_code, self.screened_out_redirect),
            DECLINED: Exit(self.declined_code, self.declined_redirect),
            CLOSED: Exit(self.closed_code, self.closed_redirect),
        }


@dataclass(frozen=True)
class Design(Recruiting):
    """A whole design. Make one with `checked`, which fills in the texts for a kind of question."""

    title: Text = _setting("", "The page's title.")
    instructions: Text = _setting("", "Shown before the first question.")
    prompt: Text = _setting("", "Shown with each question.")
    check_prompt: Text = _setting("", "Shown with a check instead. {option} is filled in.")
    show_names: Flag = _setting(False, "Show the items' names, which are hidden otherwise.")
    undo: Flag = _setting(False, "Let participants take answers back.")
    ties: Flag = _setting(False, "For pairs: offer the answer that the two are equal.")
    consent: Text = _setting("", "A text to agree to first.")
    quota: Quota = _setting(USUAL_QUOTA, "Answers per participant.")
    practice: Count = _setting(0, "Questions that do not count, at the start.")
    validation: Count = _setting(0, "Questions that everyone gets.")
    checks: Count = _setting(0, "Attention checks per participant.")
    break_every: Count = _setting(0, "Offer a rest after so many answers.")
    min_view_seconds: Seconds = _setting(0, "Before an answer is taken.")
    min_play_seconds: Seconds = _setting(
        0, "Each sound or video must play so long, or to its end, first."
    )
    abandon_seconds: Seconds = _setting(
        120, "Until a question, or a closed page's place, is freed."
    )
    origins: Origins = _setting((), "Let pages from this origin call the API.")

    @classmethod
    def checked(cls, values: Mapping[str, Any], kind: Kind) -> "Design":
        names = [field.name for field in fields(cls)]
        if unknown := values.keys() - names:
            known = ", ".join(sorted([*names, *SESSION_OPTIONS]))
            raise InputError(f"a design has no setting {min(unknown)!r}; it has {known}")
        texts = {"title": kind.title, "instructions": kind.instructions, "prompt": kind.prompt}
        try:
            design = cls(**{**texts, **values})
        except ValidationError as error:
            raise InputError(_explained(error)) from None
        design._check_together(kind)
        return design

    def _check_together(self, kind: Kind) -> None:
        """The rules that involve more than one setting."""
        if self.ties and not kind.has_ties:
            raise InputError(f"only pairs can tie, not {kind.name} questions; leave ties out")
        real_number("abandon_seconds", self.abandon_seconds, self.min_view_seconds + 1)
        if self.validation + self.checks > self.quota:
            raise InputError(
                f"{self.validation} validation questions and {self.checks} checks do not fit "
                f"in a quota of {self.quota}"
            )
        if self.check_prompt and OPTION not in self.check_prompt:
            raise InputError(f"check_prompt must say which option to choose, with {OPTION}")
        if self.screen_out_after > self.checks:
            raise InputError(
                f"nobody can fail {self.screen_out_after} of {self.checks} checks; "
                "raise checks, or lower screen_out_after"
            )
        if any(self.exits[SCREENED_OUT]) and not self.checks:
            raise InputError("people are screened out by failing checks, and there are no checks")

    @property
    def failures_to_screen_out(self) -> int:
        """How many failed checks screen a participant out; 0 if nobody is screened out."""
        by_default = USUAL_SCREEN_OUT if any(self.exits[SCREENED_OUT]) else 0
        return self.screen_out_after or by_default

    def has_break_after(self, counted: int) -> bool:
        """Whether a rest is offered after so many answers towards the quota."""
        return self.break_every > 0 and counted > 0 and counted % self.break_every == 0


def _explained(error: ValidationError) -> str:
    """The first of pydantic's complaints, worded like our other messages."""
    first = error.errors()[0]
    (name, *position), details = first["loc"], first.get("ctx", {})
    if first["type"] not in EXPECTED:
        return str(details.get("error", f"{name}: {first['msg']}"))
    subject = f"each of {name}" if position else name
    expected = EXPECTED[first["type"]].format(**details)
    return f"{subject} must be {expected}, not {quoted(first['input'])}"


def read_design(path: Path, encoding: str | None = None) -> dict[str, Any]:
    """The settings in a TOML file, not yet checked. They may be spelt as the flags are."""
    try:
        values = tomllib.loads(read_text(path, encoding))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    return {name.lower().replace("-", "_"): value for name, value in values.items()}
