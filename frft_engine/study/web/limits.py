"""Limits on size and rate, and the headers that every response carries."""

import time

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 4096
MAX_TRACKED = 100_000  # keys of one `Rate`
# (per second, at once). The limits per address allow for 2,000 people behind one address.
PER_PARTICIPANT = 10, 40
PER_ADDRESS = 5000, 30_000
NEWCOMERS_PER_ADDRESS = 2, 3000

POLICY = "default-src 'self'; img-src 'self' blob: data:; media-src blob:; base-uri 'none'"
# Plotly adds style elements as it loads. Inline scripts and style attributes stay barred.
DASHBOARD_HEADERS = {"Content-Security-Policy": f"{POLICY}; style-src-elem 'self' 'unsafe-inline'"}
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",  # addresses hold participants' ids and the owner's token
    "Cache-Control": "no-store",
}
_RAW_HEADERS = dict(Headers(HEADERS).raw)
TOO_FREQUENT = "too many requests; wait a second"


class Rate:
    """A token bucket per key."""

    def __init__(self, per_second: float, at_once: float) -> None:
        self._interval, self._allowance = 1 / per_second, at_once / per_second
        self._full_at: dict[str, float] = {}

    def allows(self, key: str) -> bool:
        now = time.monotonic()
        full_at = max(self._full_at.get(key, now), now) + self._interval
        if full_at - now > self._allowance:
            return False
        if len(self._full_at) >= MAX_TRACKED:
            self._full_at.clear()
        self._full_at[key] = full_at
        return True

    def knows(self, key: str) -> bool:
        return key in self._full_at

    def require(self, key: str) -> None:
        if not self.allows(key):
            raise HTTPException(429, TOO_FREQUENT, {"Retry-After": "1"})


def address(scope: Scope) -> str:
    return str((scope.get("client") or ("",))[0])


class RequestLimits:
    """Middleware that refuses oversized and too frequent requests, and adds the headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._rate = app, Rate(*PER_ADDRESS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0
        too_large = f"a request may have {MAX_BODY_BYTES} bytes at most"

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_RAW_HEADERS | dict(message["headers"])).items())
            await send(message)

        respond = self._app
        if not self._rate.allows(address(scope)):
            respond = JSONResponse({"detail": TOO_FREQUENT}, 429, {"Retry-After": "1"})
        elif int(Headers(scope=scope).get("content-length", 0)) > MAX_BODY_BYTES:
            respond = JSONResponse({"detail": too_large}, 413)
        return await respond(scope, counting, with_headers)
