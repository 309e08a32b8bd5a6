"""What a run may spend."""

import math
import random
from dataclasses import dataclass

from frft_engine.common import checks

MAX_CONCURRENCY, MAX_RETRIES = 500, 100
USUAL_RETRIES = 6
FIRST_WAIT, LONGEST_WAIT = 0.25, 60.0  # seconds


@dataclass(frozen=True, kw_only=True)
class Terms:
    concurrency: int
    max_calls: float
    timeout: float
    retries: int
    backoff: float

    @classmethod
    def checked(
        cls,
        concurrency: int | None,
        max_calls: int | None,
        timeout: float | None,
        retries: int | None,
        backoff: float,
    ) -> "Terms":
        if retries is None:  # a plain function that raises has a fault, and would raise again
            retries = 0 if concurrency is None and timeout is None else USUAL_RETRIES
        if concurrency is None:
            concurrency = 1
        cap = math.inf if max_calls is None else checks.whole_number("max_calls", max_calls, 0)
        return cls(
            concurrency=checks.whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY),
            max_calls=cap,
            timeout=math.inf if timeout is None else checks.real_number("timeout", timeout, 0.001),
            retries=checks.whole_number("retries", retries, 0, MAX_RETRIES),
            backoff=checks.real_number("backoff", backoff, 0, LONGEST_WAIT),
        )

    def wait_after(self, failures: int) -> float:
        """Somewhat random, so that calls that failed together do not come back together."""
        wait: float = min(self.backoff * 2 ** (failures - 1), LONGEST_WAIT)
        return wait * random.SystemRandom().uniform(0.75, 1.25)
