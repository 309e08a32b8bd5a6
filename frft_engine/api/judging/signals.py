"""The errors that an oracle raises to tell its run what to do, where a retry would be wrong."""

import email.utils
import math
import time

from frft_engine.common import checks
from frft_engine.common.errors import FrftError


class RetryLater(FrftError):
    """An oracle raises `RetryLater(reason, after)` if it is busy, or has met a rate limit.

    No call of the run starts for `after` seconds. That may also be the text of a `Retry-After`
    header, with seconds or a date; or None, for the run's own backoff.
    """

    def __init__(self, reason: object = "busy", after: float | str | None = None) -> None:
        super().__init__(reason)
        if isinstance(after, str):
            after = _seconds_in(after)
        # A wait that was worked out from a date may have passed already.
        self.seconds = max(0.0, checks.real_number("after", after or 0, -math.inf))


class DoNotRetry(FrftError):
    """An oracle raises `DoNotRetry(reason)` if no call can work, as when its credit is spent.

    The run stores the answers of the calls that are out, and then raises this.
    """


class Refused(FrftError):
    """An oracle raises `Refused(reason)` if it will not answer this question, but may others.

    The run skips the question. It names and retires an item whose questions are all refused.
    """


def _seconds_in(header: str) -> float | None:
    """The wait in a `Retry-After` header; None if it is neither a number nor a date."""
    try:
        date = email.utils.parsedate_tz(header)
        seconds = email.utils.mktime_tz(date) - time.time() if date else float(header)
    except (ValueError, OverflowError):
        return None
    return seconds if math.isfinite(seconds) else None
