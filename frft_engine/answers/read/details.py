"""An answer's details: its participant, role, time and count. Their titles, and their words."""

import re

from frft_engine.answers.read.cells import LONGEST_TITLE, plain
from frft_engine.answers.table import CHECK, FIT, PRACTICE

# As `plain` gives them. Of several that a table has, the earliest here is taken.
TITLES = {
    "participant": (
        *("participant", "participantid", "puid", "workerid", "subject", "subjectid"),
        *("prolificpid", "prolificid", "participantuid", "participantprivateid", "anonymousid"),
        *("subj", "subjid", "worker", "userid", "rater", "annotator", "observer", "who"),
        *("judge", "judgeid", "assignmentworkerid", "performer"),
    ),
    "role": ("role", "samplealg", "algident", "alglabel", "sampler"),
    "seconds": (
        *("seconds", "responsetime", "rt", "rtms", "responsetimems", "responsetimes", "rts"),
        *("reactiontime", "reactiontimems", "worktimeinseconds"),
    ),
    "excluded": ("excluded",),
    "count": ("count", "counts", "votes", "nvotes", "numvotes", "nanswers", "nresponses", "ntimes"),
}
TIE_TITLES = "tie", "istie", "tied", "draw", "winnertie"  # of a column of true and false
# Of columns that say which question a row is of, or what its items were judged in.
SET_TITLES = {"block", "set", "task", "trial", "question", "tuple", "screen", "round", "list"}
SET_TITLES |= {"scene", "topic", "category", "game", "match", "race"}
SET_TITLES |= {f"{title}id" for title in SET_TITLES}
LONGEST_MARK = 30  # letters; a longer cell that speaks of practice is an instruction
NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "#null!"}
NO_VALUE |= {"undefined", "missing", "-", ".", "?", "\\n"}  # the last is SQL's \N
TRUTHS = dict.fromkeys(["1", "1.0", "true", "yes", "t", "y", "wahr", "vrai"], True)
TRUTHS |= dict.fromkeys(["", "0", "0.0", "false", "no", "f", "n", "falsch", "faux"], False)

# These are matched against `_words`.
_PRACTICE = re.compile(r"\b(prac|practi[cs]e(trials?)?|warm ?up)\b")
_CATCH = re.compile(r"\b(catch(trials?)?|attention ?checks?)\b")
_CHECK = re.compile(r"(attention|checks?)\b")  # only in a column of roles: a task may be attention
_NEGATION = re.compile(r"\b(no|non|not|pre|before|post|after)\b")
_MAYBE_PRACTICE = re.compile(r"\b(training|demo|tutorial|example)\b")
# Not condition, of which practice may be one that the study compares.
_PHASE_TITLE = re.compile(
    r"((trial|block|test|exp) ?)?(phase|block|task|type|part|stage|kind)|display"
)
# Not attention_check, which may say that one was passed.
_FLAG_TITLE = re.compile(r"(is ?)?(practi[cs]e|catch)( ?trial)?|is ?attention ?check")
_LOOP_TITLE = re.compile(r".* this (n|rep n|trial n|index)")  # PsychoPy fills it inside that loop

_WHO = re.compile(
    r"particip|subj|worker|turker|prolific|respondent|rater|annotator|observer|person|session"
    r"|user(?!agent)|^(response|run|assignment|sona|s|p|u)?id$|^(pp|sub|judge|name)$"
)
_HOW_LONG = re.compile(
    r"\brt\b|(reaction|response|decision) ?time|duration|latency|^time( ms| s)?$"
)
# Titles of counts are made of these: n, vote_count, number_of_responses; size and 0 from pandas.
_AMOUNTS = {"n", "num", "number", "count", "cnt", "freq", "frequency", "total", "size", "tally"}
_AMOUNTS |= {"votes", "wins", "times", "weight", "weights", "repeats", "repetitions", "occurrences"}
_AMOUNTS |= {"amount", "quantity", "responses", "answers", "judgments", "judgements", "anzahl", "0"}
_COUNTED = re.compile(
    r"of|(vote|win|winner|response|answer|judge?ment|comparison|choice|pick)s?|obs.*|trials"
    r"|chosen|picked|selected|preferred|won|raters?|people|persons"
    r"|(participant|subject|respondent|judge|annotator|voter|worker|user)s"
)
_MILLISECONDS = re.compile(r"\b(ms|msecs?|millis\w*)\b|^rtms$|timems$")


def is_gap(cell: str) -> bool:
    return cell.strip().casefold() in NO_VALUE


def truth(cell: str) -> bool | None:
    """None for what is neither true nor false."""
    return TRUTHS.get(cell.strip().casefold())


def role_of(cell: str, title: str = "role") -> str:
    """The role in a cell. Its column may also hold true and false, as is_practice does."""
    if (is_so := truth(cell)) is not None and (meant := _unfitted_role(title, loosely=True)):
        return meant if is_so else FIT
    return _unfitted_role(cell, loosely=True) or cell.strip().casefold() or FIT


def _unfitted_role(text: str, loosely: bool = False) -> str:
    words = _words(text)
    if _NEGATION.search(words):
        return ""
    if _PRACTICE.search(words):
        return PRACTICE
    return CHECK if _CATCH.search(words) or (loosely and _CHECK.match(words)) else ""


def is_of_phases(title: str) -> bool:
    """Whether this is a column such as block or phase, which can mark practice and checks."""
    words = _words(title)
    is_loop = _LOOP_TITLE.fullmatch(words) and _unfitted_role(title)
    return bool(is_loop or _PHASE_TITLE.fullmatch(words) or _FLAG_TITLE.fullmatch(words))


def role_by_phase(cell: str, title: str) -> str:
    """Practice or check, if a column of phases says so; else ""."""
    if _LOOP_TITLE.fullmatch(_words(title)):
        return "" if is_gap(cell) else _unfitted_role(title)
    return _unfitted_role(title if truth(cell) else cell)


def may_be_practice(cell: str, title: str) -> bool:
    """Whether a role or a phase that is fitted sounds like practice."""
    if role_by_phase(cell, title) or is_gap(cell):
        return False
    if _FLAG_TITLE.fullmatch(_words(title)):
        return truth(cell) is None
    is_train = is_of_phases(title) and plain(cell) == "train"  # as a role, it is for fitting
    return is_train or bool(_MAYBE_PRACTICE.search(_words(cell)))


def may_hold(title: str, cells: list[str]) -> str | None:
    """The detail that a column seems to hold, going by its title and its first cells."""
    filled = [cell.strip() for cell in cells if not is_gap(cell)]
    marks = {cell for cell in filled if len(cell) <= LONGEST_MARK}
    is_flag = all(truth(mark) is not None for mark in marks)
    roles = {role_of(mark, title if is_flag else "") for mark in marks}
    if roles & {PRACTICE, CHECK} and not is_of_phases(title):
        return "role"
    if _WHO.search(plain(title)) and len(set(filled)) < len(filled):
        return "participant"
    return "seconds" if filled and _HOW_LONG.search(_words(title)) else None


def may_be_counts(title: str) -> bool:
    """Whether a column may say how many answers a row stands for. It often means something else."""
    words = {*_words(title).split()}
    return bool(words & _AMOUNTS) and all(map(_COUNTED.fullmatch, words - _AMOUNTS))


def unit_of(title: str) -> str | None:
    """As a column of times gives it: "ms", "seconds", or only "s"."""
    words = _words(title)
    if _MILLISECONDS.search(words):
        return "ms"
    if "seconds" in words:
        return "seconds"
    return "s" if re.search(r"\b(s|secs?)\b", words) else None


def _words(title: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|[\W_]+", " ", title[:LONGEST_TITLE])
    return spaced.casefold().strip()
