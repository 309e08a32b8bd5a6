"""Learn a map of items from answers to "is A more like B or C?", with few questions.

Or their order, from answers to "which goes first?".
Public are the names in `__all__` here and in `sorts`, `evaluation`, `simulation` and `sklearn`.
"""

from frft_engine.answers.kinds.ordering import TIE
from frft_engine.answers.read import read_answers
from frft_engine.answers.table import Answers
from frft_engine.api.compare import Comparison, compare
from frft_engine.api.fit_result import Fit, Participant
from frft_engine.api.fits import embed, fit
from frft_engine.api.frft_ranking import frft_ranking
from frft_engine.api.judging.signals import DoNotRetry, Refused, RetryLater
from frft_engine.api.rank import rank
from frft_engine.api.ranking import Ranking
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.api.values import (
    Choice,
    OpenQuestion,
    Pair,
    Progress,
    Question,
    Rank,
    SortProgress,
)
from frft_engine.common.errors import (
    AnswerError,
    FrftError,
    InputError,
    NoisyAnswersWarning,
    NotReady,
    StorageError,
    TooFewAnswersWarning,
)
from frft_engine.models.distances import Dissimilarities

__all__ = [
    "TIE",
    "AnswerError",
    "Answers",
    "Choice",
    "Comparison",
    "Dissimilarities",
    "DoNotRetry",
    "Fit",
    "FrftError",
    "InputError",
    "NoisyAnswersWarning",
    "NotReady",
    "OpenQuestion",
    "Pair",
    "Participant",
    "Progress",
    "Question",
    "Rank",
    "Ranking",
    "Refused",
    "RetryLater",
    "Session",
    "SortProgress",
    "Sorter",
    "StorageError",
    "TooFewAnswersWarning",
    "compare",
    "embed",
    "fit",
    "frft_ranking",
    "rank",
    "read_answers",
]
