"""What each error looks like to a client."""

from fastapi import HTTPException
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from frft_engine.common.errors import AnswerError, FrftError, StorageError
from frft_engine.study.conductor import TooSoon, UnknownQuestion

# The first that fits counts.
STATUS_CODES = {UnknownQuestion: 404, TooSoon: 429, AnswerError: 409, StorageError: 503}


def refusal(error: FrftError | HTTPException) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    code = next((code for each, code in STATUS_CODES.items() if isinstance(error, each)), 422)
    # A storage error names the study, which is for the owner alone.
    detail = "the study could not be read or written; try again" if code == 503 else str(error)
    return JSONResponse(
        {"detail": detail}, code, {"Retry-After": "1"} if code in (429, 503) else None
    )


def malformed(error: RequestValidationError) -> JSONResponse:
    """Without the input, which may be something that JSON cannot hold, such as NaN."""
    faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in error.errors()]
    return JSONResponse({"detail": faults}, 422)
