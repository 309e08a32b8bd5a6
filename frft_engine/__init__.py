"""Learn a map of items from answers to "is A more like B or C?", with few questions.

Public are the names in `__all__` here and in `sorts`, `evaluation` and `simulation`.
"""

from frft_engine.distances import Dissimilarities
from frft_engine.embedding.api import embed
from frft_engine.errors import AnswerError, FrftError, InputError, NotReady, StorageError
from frft_engine.session.session import Session
from frft_engine.session.values import Progress, Question
from frft_engine.strategies.ranking import frft_ranking

__all__ = [
    "AnswerError",
    "Dissimilarities",
    "FrftError",
    "InputError",
    "NotReady",
    "Progress",
    "Question",
    "Session",
    "StorageError",
    "embed",
    "frft_ranking",
]
