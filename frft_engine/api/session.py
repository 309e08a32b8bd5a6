"""`Session`: learn a map of the items by asking questions."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from frft_engine.answers.kinds import map_kinds
from frft_engine.answers.kinds.menus import OPTIONS, PICKS
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.api.base import BaseSession, Items, documenting_settings, new_record
from frft_engine.api.features import GivenFeatures
from frft_engine.api.fit_result import Fit
from frft_engine.api.fits import beliefs_of, check_individual, warn_of_gaps, with_own_maps
from frft_engine.api.values import Progress
from frft_engine.common import checks
from frft_engine.common.arrays import Floats
from frft_engine.common.errors import TooFewAnswersWarning
from frft_engine.common.settings import BUDGET, HOLDOUT_SHARE, SEED
from frft_engine.engine import evidence
from frft_engine.engine.engine import Engine
from frft_engine.evaluation.metrics import accuracy
from frft_engine.models.maps.canonical import canonical
from frft_engine.models.maps.estimate import check_method
from frft_engine.sorts.protocol import SortFunction
from frft_engine.sorts.registry import name_and_function, plain_name
from frft_engine.strategies import sort_jobs
from frft_engine.strategies.maps.fitting import DIM, METHOD, Dim, data_of, too_small
from frft_engine.strategies.maps.frft import MAX_ANCHORS, SORT, TOLERANCE
from frft_engine.strategies.maps.stopping import MIN_GAIN, TARGET


@documenting_settings(TRIPLET.name)
class Session(BaseSession[Any]):
    """One run of a strategy: it asks questions, keeps the answers, and gives the embedding.

    It may be called from any thread. `ask` takes seconds when it has to plan, as does `embedding`.

    Args:
        items: Distinct names, all strings or all integers; or a count, for the items 0 to n - 1.
        strategy: "bayes" suits any oracle. "frft", the paper's, plans faster, but only suits one
            that never errs. The baselines are "random", "random_tails" and "crowd_kernel".
        question: "triplet", for which `ask` gives a `Question`; or, for bayes and random,
            "odd_one_out" or "pick", for which it gives a `Choice`.
        options: For a pick, how many options are shown: from 2 to 12, and 8 by default.
        picks: For a pick, how many of them are picked, in order; 1 by default.
        features: For bayes and random, a row of numbers per item: an array in their order, a
            mapping or a DataFrame by item, or the path of a `.npy` or of a table keyed by item.
        answers: Earlier answers to start from: rows of items, a DataFrame or (X, y), as `fit`
            takes them; or `Answers`, whose exclusions carry over. They use up no budget.

    >>> truth = cube(20, 2)
    >>> session = fe.Session(20, dim=2, budget=400)
    >>> session.run(Oracle(truth))
    >>> mean_tau_ap(truth, session.embedding()) > 0.9
    True
    """

    _KINDS = map_kinds()

    def __init__(
        self,
        items: Items,
        *,
        dim: Dim = DIM.default,
        strategy: str = "bayes",
        question: str = TRIPLET.name,
        options: int | None = None,
        picks: int | None = None,
        features: GivenFeatures | None = None,
        seed: int = SEED.default,
        budget: int | None = BUDGET.default,
        answers: Iterable[Sequence[Any]] | None = None,
        holdout: float = HOLDOUT_SHARE.default,
        method: str = METHOD.default,
        tolerance: float = TOLERANCE.default,
        max_anchors: int | None = MAX_ANCHORS.default,
        sort: str | SortFunction = SORT.default,
        target: float | None = TARGET.default,
        min_gain: float = MIN_GAIN.default,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        settings: dict[str, Any] = {
            "dim": dim,
            "seed": seed,
            "budget": budget,
            "holdout": holdout,
            "method": method,
            "target": target,
            "min_gain": min_gain,
            "metadata": metadata,
        }
        # A kind of question refuses the settings of other kinds, so pass these on only if set.
        if options is not None:
            settings[OPTIONS.name] = options
        if picks is not None:
            settings[PICKS.name] = picks
        sort, function = name_and_function("sort", sort)
        for setting, value in (TOLERANCE, tolerance), (MAX_ANCHORS, max_anchors), (SORT, sort):
            if np.any(value != setting.default):  # a wrong value may be an array
                settings[setting.name] = value
        checks.one_of("question", question, self._KINDS)
        check_method(method, features is not None)
        name, _ = name_and_function("strategy", strategy)
        super().__init__(Engine(new_record(question, items, name, settings, answers, features)))
        self._with_sort(function)
        warn_of_budget(self._engine)

    def embedding(self) -> Floats:
        """Coordinates of shape (n, dim), in item order, from the answers so far."""
        return np.array(self._engine.view().estimate().points)

    def fit(self, *, individual: bool = False) -> Fit:
        """The embedding, with each item's uncertainty, the noise, the participants and predictions.

        With `individual`, each participant has a map too, and the axes are turned to suit those.
        """
        view = self._engine.view()
        data = data_of(view.evidence)
        items = self._engine.roster.names[: data.n]
        warn_of_gaps(canonical(data), items)
        if individual:
            check_individual(data, view.evidence.settings[METHOD])
        found = with_own_maps(view.estimate(), data, self.seed) if individual else view.estimate()
        held_out = view.evidence.held_out.rows
        return Fit(found, beliefs_of(found, data), data, items, held_out)

    @property
    def progress(self) -> Progress:
        """Where it stands. This computes no fit."""
        with self._engine.current() as state:
            memory = self._engine.memory
            latest = sort_jobs.latest(evidence.sorts(state))
            sorts = [sort for sort in latest if sort.order is not None]
            at_stop = state.stop.estimate if state.stop else None
            estimate = memory.estimate if at_stop is None else at_stop
            if memory.points is not None:
                count, dim = memory.points.shape
                if count < len(self.items) or state.settings[DIM] not in (dim, "auto"):
                    estimate = None  # it was made before items were added, or for another dim
            tested = None
            if evidence.plan_is_far_behind(state):
                estimate = None
            elif memory.points is not None and isinstance(state.kind, Similarity):
                rows = evidence.held_out(state)
                placed = rows.max(axis=1) < len(memory.points)  # items added since are not
                tested = accuracy(state.kind, memory.points, rows[placed])
            return Progress(
                answers=state.leases.counts.answered,
                open_questions=len(state.leases.open),
                budget=state.settings[BUDGET],
                estimated_tau_ap=estimate,
                holdout_accuracy=tested,
                anchors=tuple(self.items[sort.job.head or 0] for sort in sorts),
                disorder=tuple(sort.disorder for sort in sorts),
                questions=tuple(sort.questions for sort in sorts),
                sorts=tuple(plain_name(sort.job.sort) for sort in sorts),
            )

    @property
    def dim(self) -> int:
        """The number of dimensions of the map. With "auto", that of `embedding`, which it fits."""
        dim = self._current().settings[DIM]
        return self.embedding().shape[1] if dim == "auto" else dim


def warn_of_budget(engine: Engine) -> None:
    """Warn if the budget is too small for a map of these items."""
    budget = engine.settings[BUDGET]
    if budget is not None and (warning := too_small(engine.view().evidence, budget)):
        warnings.warn(warning, TooFewAnswersWarning, stacklevel=3)
