"""The package's errors and warnings, split by what the caller can do about them."""

import re

_PASSWORD = re.compile(
    r"(:/+[^\s:/@]*:)\S*(?=@)"  # after a scheme and a user, up to the last @
    r"|(\w:)[^\s@\\/]\S*(?=@)"  # after a user alone, but not after a drive's letter
    r"|(password\s*=\s*)\S+",
    re.IGNORECASE,
)


def concealed(message: str) -> str:
    """The message with the password of any database address in it replaced by ***."""
    return _PASSWORD.sub(r"\1\2\3***", message)


class FrftError(Exception):
    """Base of every error that this package raises on purpose."""

    _may_quote_an_address = True

    def __init__(self, *args: object) -> None:
        if self._may_quote_an_address:
            args = tuple(concealed(each) if isinstance(each, str) else each for each in args)
        super().__init__(*args)


class InputError(FrftError, ValueError):
    """An argument or an input file is wrong. Nothing was changed."""


class AnswerError(FrftError, ValueError):
    """A `tell`, `undo`, `skip` or `release` does not fit the session. Nothing was changed."""

    _may_quote_an_address = False  # it quotes items, which may be any text


class StorageError(FrftError):
    """A snapshot or a study cannot be read or written."""


class ConnectionLost(StorageError):
    """A database is out of reach. The call may or may not be stored, and is safe to repeat."""


class NoisyAnswersWarning(UserWarning):
    """No map fits a session's answers: with `frft` some are wrong, else they may be guesses."""


class TooFewAnswersWarning(UserWarning):
    """The budget is far too small for a map, or the answers say less than their number suggests."""


class NotReady(FrftError):
    """There is no question for this participant now, but there may be one soon: ask again."""
