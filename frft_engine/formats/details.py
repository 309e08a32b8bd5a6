"""What a table says of an answer besides its items: who gave it, why, and how quickly."""

import re

from frft_engine.answers import CHECK, FIT, PRACTICE
from frft_engine.formats.table import LONGEST_TITLE, plain

# As `plain` gives them. Of several that a table has, the earliest here is taken.
TITLES = {
    "participant": (
        *("participant", "participantid", "puid", "workerid", "subject", "subjectid"),
        *("prolificpid", "prolificid", "participantuid", "participantprivateid", "anonymousid"),
        *("subj", "subjid", "worker", "userid", "rater", "annotator", "observer", "who"),
    ),
    "role": ("role", "samplealg", "algident", "alglabel", "sampler"),
    "seconds": (
        *("seconds", "responsetime", "rt", "rtms", "responsetimems", "responsetimes", "rts"),
        *("reactiontime", "reactiontimems", "worktimeinseconds"),
    ),
    "excluded": ("excluded",),
}
NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
TRUTHS = dict.fromkeys(["1", "1.0", "true", "yes"], True)
TRUTHS |= dict.fromkeys(["", "0", "0.0", "false", "no"], False)

_ROLE_WORD = re.compile(
    r"(?:is[\W_]*)?(?:(practi[cs]e|warm[\W_]?up)|catch|attention|check)(?:trial|check)?s?(?![a-z])"
)
# Experiments also mark such trials in columns that are for much else. There we take no chances:
# a task may be called "attention", and "attention_check" may say that one was passed.
_PHASE_TITLE = re.compile(r"(trial|block|test|exp)?(phase|block|task|type|part|stage|kind)|display")
_PHASE = re.compile(r"(practi[cs]e|warmup|catch|attentioncheck)(trials?|block|phase)?\d*")
_FLAG_TITLE = re.compile(r"(is)?(practi[cs]e|catch)(trial)?|isattentioncheck")

_WHO = re.compile(
    r"particip|subj|worker|turker|prolific|respondent|rater|annotator|observer|person|session"
    r"|user(?!agent)|^(response|run|assignment|sona|s|p|u)?id$|^(pp|sub|judge|name)$"
)
_HOW_LONG = re.compile(
    r"\brt\b|(reaction|response|decision) ?time|duration|latency|^time( ms| s)?$"
)
_MILLISECONDS = re.compile(r"\b(ms|msecs?|millis\w*)\b|^rtms$|timems$")


def truth(cell: str) -> bool | None:
    """None for what is neither true nor false."""
    return TRUTHS.get(cell.strip().casefold())


def unclear_marks(count: int, example: str) -> str:
    return (
        f"{count:,} rows are kept, since their mark under excluded is neither true nor false, "
        f"such as {example}"
    )


def role_of(cell: str, title: str = "role") -> str:
    """From the column of roles. It may also be one of true and false, such as is_practice."""
    role = cell.strip().casefold()
    if (is_so := truth(role)) is not None and (meant := _unfitted_role(title)):
        return meant if is_so else FIT
    return _unfitted_role(role) or role or FIT


def _unfitted_role(text: str) -> str:
    if word := _ROLE_WORD.match(text[:LONGEST_TITLE].strip().casefold()):
        return PRACTICE if word[1] else CHECK
    return ""


def is_of_phases(title: str) -> bool:
    return bool(_PHASE_TITLE.fullmatch(plain(title)) or _FLAG_TITLE.fullmatch(plain(title)))


def role_by_phase(cell: str, title: str) -> str:
    """Practice or check, if a column of phases says so; else ""."""
    if _FLAG_TITLE.fullmatch(plain(title)) and truth(cell):
        return _unfitted_role(plain(title))
    phase = _PHASE.fullmatch(plain(cell))
    return _unfitted_role(phase[1]) if phase else ""


def may_hold(title: str, cells: list[str]) -> str | None:
    """The detail that a column seems to hold, going by its title and its first cells."""
    filled = [cell.strip() for cell in cells if cell.strip().casefold() not in NO_VALUE]
    roles = (role_of(cell, title) for cell in set(filled) if not role_by_phase(cell, title))
    if {PRACTICE, CHECK}.intersection(roles):
        return "role"
    if _WHO.search(plain(title)) and len(set(filled)) < len(filled):
        return "participant"
    return "seconds" if filled and _HOW_LONG.search(_words(title)) else None


def unit_of(title: str) -> str | None:
    """As a column of times gives it: "ms", "seconds", or only "s"."""
    words = _words(title)
    if _MILLISECONDS.search(words):
        return "ms"
    if "seconds" in words:
        return "seconds"
    return "s" if re.search(r"\b(s|secs?)\b", words) else None


def _words(title: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", title[:LONGEST_TITLE])
    return spaced.casefold().strip()
