"""Learn a map of items from answers to "is A more like B or C?", with few questions.

Or their order, from answers to "which goes first?".
Public are the names in `__all__` here and in `sorts`, `evaluation`, `simulation` and `sklearn`.
"""

from frft_engine.answers import Answers
from frft_engine.api.comparing import compare
from frft_engine.api.comparison_result import Comparison
from frft_engine.api.fit_result import Fit, Participant
from frft_engine.api.fits import embed, fit
from frft_engine.api.ranking import frft_ranking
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
from frft_engine.distances import Dissimilarities
from frft_engine.errors import (
    AnswerError,
    FrftError,
    InputError,
    NoisyAnswersWarning,
    NotReady,
    StorageError,
    TooFewAnswersWarning,
)
from frft_engine.formats.answer_files import read_answers

__all__ = [
    "AnswerError",
    "Answers",
    "Choice",
    "Comparison",
    "Dissimilarities",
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
    "Session",
    "SortProgress",
    "Sorter",
    "StorageError",
    "TooFewAnswersWarning",
    "compare",
    "embed",
    "fit",
    "frft_ranking",
    "read_answers",
]
