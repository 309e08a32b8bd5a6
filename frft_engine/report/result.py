"""`Result`: what the analysis of a map or of an order hands to the part that they share."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from frft_engine.api.fit_result import Participant
from frft_engine.common.arrays import Floats, Ints
from frft_engine.evaluation.models import Model
from frft_engine.evaluation.validation import Tested

NEAR_TIES = 0.8  # questions with less than this share of random ones' breadth were chosen


class Result(NamedTuple):
    figures: dict[str, Any]  # its own part of the report
    model: Model
    model_of_halves: Model
    roles: Sequence[str]  # of the model's answers
    breadth: Floats | None  # how far apart each one's options are, if questions were adaptive
    participants: Mapping[str, Participant]
    by_dim: Tested | None = None  # for a map
    order: Ints | None = None  # for an order: all the items, first to last
