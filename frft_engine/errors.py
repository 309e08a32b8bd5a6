"""Errors, split by whose move it is."""


class FrftError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(FrftError, ValueError):
    """An argument or an input file is wrong. Nothing was changed."""


class AnswerError(FrftError, ValueError):
    """A `tell`, `undo`, `skip` or `release` does not fit the session. Nothing was changed."""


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
