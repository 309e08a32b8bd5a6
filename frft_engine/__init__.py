"""Learn a map of items from answers to "is A more like B or C?", with few questions.

Public are the names in `__all__` here and in `sorts`, `evaluation` and `simulation`.
"""

from frft_engine.answers import Answers
from frft_engine.distances import Dissimilarities
from frft_engine.errors import (
    AnswerError,
    FrftError,
    InputError,
    NoisyAnswersWarning,
    NotReady,
    StorageError,
)
from frft_engine.fits import Fit, embed, fit
from frft_engine.formats.answer_files import read_answers
from frft_engine.session.session import Session
from frft_engine.session.values import Progress, Question
from frft_engine.strategies.ranking import frft_ranking

__all__ = [
    "AnswerError",
    "Answers",
    "Dissimilarities",
    "Fit",
    "FrftError",
    "InputError",
    "NoisyAnswersWarning",
    "NotReady",
    "Progress",
    "Question",
    "Session",
    "StorageError",
    "embed",
    "fit",
    "frft_ranking",
    "read_answers",
]
