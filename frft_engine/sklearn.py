"""An estimator for scikit-learn, which takes cblearn's (X, y). Needs the `sklearn` extra."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.table import Answers, informative, map_kind
from frft_engine.api import fits
from frft_engine.api.inputs import as_answers, is_table, questions_of
from frft_engine.common import checks
from frft_engine.common.arrays import Floats
from frft_engine.common.checks import require_extra
from frft_engine.common.errors import InputError
from frft_engine.models.maps.estimate import AUTO

require_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, check_random_state  # noqa: E402

__all__ = ["OrdinalEmbedding"]

ORDER, BOOLEAN, COUNT = "list-order", "list-boolean", "list-count"


class OrdinalEmbedding(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`fit` as an estimator, for `clone`, `cross_val_score` and `GridSearchCV`.

    `X` is rows (head, winner, loser); or, with `y`, rows (head, left, right), where `y` is true or
    positive if left won. A DataFrame or `Answers` of any kind of question will do too.

    Args:
        n_components: The number of dimensions.
        method: As in `embed`.
        random_state: A seed, a `RandomState` or None, for the random starts.

    Attributes:
        embedding_: Coordinates, with a row per item.
        items_: The items of those rows.
        fit_: The whole `Fit`.
        n_features_in_: The number of columns of `X`; for `Answers`, the items in a question.

    >>> from sklearn.model_selection import GridSearchCV
    >>> from frft_engine.sklearn import OrdinalEmbedding
    >>> session = fe.Session(20, strategy="random_tails", budget=300)
    >>> session.run(Oracle(cube(20, 2)))
    >>> search = GridSearchCV(OrdinalEmbedding(random_state=0), {"n_components": [1, 2]}, cv=3)
    >>> search.fit(session.answers().triples).best_params_
    {'n_components': 2}
    """

    def __init__(
        self, n_components: int = 2, *, method: str = AUTO, random_state: Any = None
    ) -> None:
        self.n_components, self.method, self.random_state = n_components, method, random_state

    def fit(self, X: Any, y: Any = None, n_objects: int | None = None) -> Self:
        """Learn the map. `n_objects` is the number of items, where the last are in no answer."""
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        dim = checks.whole_number("n_components", self.n_components, 1, checks.MAX_DIM)
        given = _as_table(X, y)
        self.fit_ = fits.fit(given, dim=dim, method=self.method, seed=int(seed), n_items=n_objects)
        self.embedding_, self.items_ = self.fit_.embedding, self.fit_.items
        self.n_features_in_ = _width(given)
        return self

    def transform(self, X: Any = None) -> Floats:
        """`embedding_`, whatever `X` is."""
        check_is_fitted(self)
        return self.embedding_

    def predict(self, X: Any, result_format: str | None = None) -> NDArray[Any]:
        """The map's answers to rows (head, left, right).

        By default, as "list-order", they are rows (head, winner, loser). "list-boolean" says of
        each row whether left wins, and "list-count" gives 1 or -1 for that. Left is the
        second column, as for `y`; cblearn's `predict` means the option with the lower index.
        """
        wanted = checks.one_of("result_format", result_format or ORDER, (ORDER, BOOLEAN, COUNT))
        x = list(X) if isinstance(X, Answers) else X
        questions = np.array(np.column_stack(questions_of(x, TRIPLET)[0]).tolist())
        items, rows = np.unique(questions, return_inverse=True)
        left_wins = TRIPLET.hits(self._points_of(items.tolist()), rows.reshape(-1, 3))
        if wanted == ORDER:
            return TRIPLET.rows(questions, TRIPLET.outcome_of_choices(left_wins.astype(int)))
        return left_wins if wanted == BOOLEAN else np.where(left_wins, 1, -1)

    def score(self, X: Any, y: Any = None) -> float:
        """The share of the answers that the map predicts; of picks, the first."""
        answers = as_answers(_as_table(X, y))
        answers = answers.without(answers.excluded)
        rows = answers.rows[informative(answers)]
        if not len(rows):
            raise InputError("there are no answers to score")
        return float(map_kind(answers).hits(self._points_of(answers.items), rows).mean())

    def _points_of(self, items: Any) -> Floats:
        """An item that no answer in training named lies at the centre."""
        check_is_fitted(self)
        index = {item: at for at, item in enumerate(self.items_)}
        if index.keys().isdisjoint(items):
            raise InputError(f"the map has none of these items; it has such as {self.items_[0]!r}")
        points = np.vstack([self.embedding_, self.embedding_.mean(axis=0)])
        return points[[index.get(item, -1) for item in items]]


def _as_table(X: Any, y: Any) -> Any:
    return X if y is None and is_table(X) else (X, y)


def _width(table: Any) -> int:
    if isinstance(table, Answers):
        return table.kind.width
    rows = table[0] if isinstance(table, tuple | list) else table
    return int(np.shape(rows)[1])
