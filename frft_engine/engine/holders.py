"""What a log says of waves and imports, beyond its events: names of lists, and two attachments.

Nobody knows yet who will get a wave's list. So its questions are asked of a *holder*, a name such
as "(wave 2, list 7)".
"""

import re
import zlib

# The tables of attachments, by their stored names.
COPIES = "Copied"  # from a participant's copy of a question to its original
FORGOTTEN = "Forgotten"  # keyed by an original that someone erased had answered, and their `mark`

_HOLDER = re.compile(r"\(wave ([0-9]{1,9}), list ([0-9]{1,9})\)")


def holder(wave: int, number: int) -> str:
    return f"(wave {wave}, list {number})"


def wave_and_list(participant: str | None) -> tuple[int, int] | None:
    """The numbers in a holder's name; None for anyone else."""
    match = _HOLDER.fullmatch(participant or "")
    return (int(match[1]), int(match[2])) if match else None


def mark(participant: str) -> int:
    """One byte: too little to recover an id, but enough to tell it from that of a replacement."""
    return zlib.crc32(participant.encode()) % 256
