"""`Fit`, the result of fitting a map, and its `Participant` records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.api.features import GivenFeatures, table_of
from frft_engine.common import checks
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.checks import require_extra
from frft_engine.common.errors import InputError
from frft_engine.common.threads import cached_property
from frft_engine.evaluation.metrics import Accuracy, accuracy
from frft_engine.evaluation.quality import Assessment
from frft_engine.models.distances import Distances
from frft_engine.models.features import checked
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.canonical import Canonical, canonical
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.estimate import NOISE_AWARE, SOE, Estimate
from frft_engine.models.people import NOBODY, People


@dataclass(frozen=True, slots=True, kw_only=True)
class Participant:
    """How someone answers, as far as their answers show. With few, these are the group's values.

    Attributes:
        answers: How many of theirs were fitted.
        noise: As `Fit.noise`, or `Ranking.noise`. It says little about someone who mostly guesses.
        lapse: As `Fit.lapse`. A guesser's is near 1/2 with two options, and 2/3 with odd-one-out.
        lean: As `Fit.lean`.
        stretch: With `individual`, what each axis is multiplied by in their map; else None.
        tie_width: For an order, as `Ranking.tie_width`; else None.
    """

    answers: int
    noise: float
    lapse: float
    lean: float
    stretch: tuple[float, ...] | None
    tie_width: float | None = None


def participants_of(
    people: People,
    counts: Ints,
    unit: float,
    wrong_per_lapse: float,
    tie_width: float | None = None,
) -> dict[str, Participant]:
    """The named ones, with their lengths in this `unit`. `tie_width` is the group's."""
    ties = np.ones(len(counts)) if people.tie is None else people.tie
    return {
        name: Participant(
            answers=int(counts[at]),
            noise=float(people.sigma[at]) / unit,
            lapse=float(people.lapse[at]) * wrong_per_lapse,
            lean=float(people.lean[at]) / unit,
            stretch=None if people.stretch is None else tuple(people.stretch[at].tolist()),
            tie_width=None if tie_width is None else tie_width * float(ties[at]) / unit,
        )
        for at, name in enumerate(people.names)
        if name
    }


def indexes_of(index: Mapping[Any, int], names: str, *items: Any) -> Ints:
    """Of items, or of arrays of them, along a last axis. `names` are the arguments'."""
    try:
        given = np.stack(np.broadcast_arrays(*(np.array(each, object) for each in items)), -1)
        return np.array([index[item] for item in given.ravel()], int).reshape(given.shape)
    except KeyError as error:
        raise InputError(f"there is no item {error.args[0]!r}") from None
    except (ValueError, TypeError):
        raise InputError(f"{names} must be items, or arrays of one shape") from None


def axes_to_draw_on(ax: Any, inches: tuple[float, float] | None = None) -> Any:
    """The caller's, or else those of a new figure."""
    require_extra("plot", "matplotlib")
    from matplotlib.axes import Axes

    if not isinstance(ax, Axes | None):
        raise InputError(f"ax must be one of matplotlib's Axes, not a {type(ax).__name__}")
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=inches, layout=inches and "constrained")
    return ax


class Fit:
    """An embedding, and what the answers say about how far to trust it.

    `fit` and `Session.fit` make these.

    Attributes:
        items: Their names, in the order of the rows.
        embedding: Coordinates, of shape (n, dim).
        dim: The number of dimensions.
        method: What gave the coordinates: "soe" or "noise_aware".
        lapse: The estimated chance that an answer is a wrong one, however easy the question.
        explained: The share of the map's variance that the features explain; None without them.
        holdout_accuracy: On a session's held-out answers; None if there are none.
    """

    def __init__(
        self, found: Estimate, beliefs: Beliefs, data: Data, items: Sequence[Any], held_out: Ints
    ) -> None:
        self._beliefs, self._features = beliefs, data.features
        self._points, self._data = found.points, data
        self._people = beliefs.people_among(data.names)
        self._counts = np.bincount(data.who, minlength=len(data.names))
        self._wrong = data.kind.wrong_per_lapse
        self.items: tuple[Any, ...] = tuple(items)
        self.embedding: Floats = found.points.copy()
        self.dim: int = beliefs.dim
        self.method: str = NOISE_AWARE if found.beliefs else SOE
        self.lapse: float = beliefs.lapse * self._wrong
        self.explained: float | None = None
        if data.features and len(data):
            self.explained = 0.0 if data.components is None else beliefs.widths.explained
        self.holdout_accuracy: Accuracy | None = accuracy(data.kind, found.points, held_out)

    @cached_property
    def covariance(self) -> Floats:
        """Of each item's true position about its place on the map, of shape (n, dim, dim).

        It allows for other maps that fit the answers as well, so its first use refits them.
        """
        return self._assessment.covariance[self._canonical.places]

    @cached_property
    def uncertainty(self) -> Floats:
        """Each item's root mean square error by `covariance`, in the units of the coordinates."""
        return np.asarray(np.sqrt(np.trace(self.covariance, axis1=1, axis2=2)))

    @cached_property
    def noise(self) -> float:
        """The estimated error in judging a difference of two distances, in mean distances."""
        return self._beliefs.sigma / self._mean_distance

    @cached_property
    def lean(self) -> float:
        """How much the option shown first may lose by and still be picked, in mean distances.

        It is negative if that option is avoided, and 0 if the answers do not say which it was.
        """
        total = float(self._people.lean @ self._counts)
        return total / max(int(self._counts.sum()), 1) / self._mean_distance

    @cached_property
    def participants(self) -> dict[str, Participant]:
        """By id, as a string; empty if the answers do not say who gave them."""
        return participants_of(self._people, self._counts, self._mean_distance, self._wrong)

    @cached_property
    def estimated_tau_ap(self) -> float:
        """An estimate of the map's mean τ_AP with the truth, whatever dimension the truth has.

        While the answers are too few to rule out chance, it errs on the low side. Its first use
        refits the answers, from other starts and with more dimensions.
        """
        return self._assessment.tau_ap()

    def probability(self, head: Any, left: Any, right: Any, *, participant: Any = None) -> Any:
        """The chance that `left` is chosen as closer to `head`. Takes items, or arrays of them.

        With a participant, it goes by their noise and their own map. It leaves every lean out, so
        it is as if the sides were drawn at random.
        """
        from frft_engine.models.maps.ep_kernels import predict

        given = indexes_of(self._index, "head, left and right", head, left, right)
        questions = given.reshape(-1, 3)
        people, names = NOBODY, None
        if participant is not None:
            people, names = self._people, [self._known(participant)] * len(questions)
        data = Data.of(TRIPLET, len(self.items), questions, None, names)
        chance = predict(self._beliefs._replace(people=people), data)[0]
        chance = chance.astype(float).reshape(given.shape[:-1])
        return chance if chance.ndim else float(chance)

    def embedding_of(self, participant: Any) -> Floats:
        """A participant's own map, of shape (n, dim). It needs a fit with `individual=True`."""
        stretch = self.participants[self._known(participant)].stretch
        if stretch is None:
            raise InputError("this fit has one map for all; fit with individual=True")
        return self.embedding * stretch

    def place(self, features: GivenFeatures) -> Floats:
        """Coordinates on this map for further items, from a row of features each.

        They are as good as `explained` is high.

        >>> truth = cube(30, 2)
        >>> session = fe.Session(25, features=truth[:25], budget=200)
        >>> session.run(Oracle(truth))
        >>> fit = session.fit()
        >>> mean_tau_ap(truth, [*fit.embedding, *fit.place(truth[25:])]) > 0.9
        True
        """
        from frft_engine.models.maps.priors import weights

        if self._features is None:
            raise InputError("this fit has no features to place items by; fit with features=")
        known = self._features
        new = known.components_of(checked(table_of(features), like=known).values)
        return new @ weights(known.components, self.embedding, self._beliefs.widths)

    def to_frame(self) -> Any:
        """A pandas DataFrame by item: x1, x2, ..., `uncertainty`, and how many `answers` name it.

        >>> session = fe.Session(["ash", "elm", "fir"], answers=[("ash", "elm", "fir")])
        >>> session.fit().to_frame().loc["elm"].index.tolist()
        ['x1', 'x2', 'uncertainty', 'answers']
        """
        require_extra("pandas", "pandas")
        import pandas

        columns: dict[str, Any] = {f"x{k}": axis for k, axis in enumerate(self.embedding.T, 1)}
        counts = np.bincount(self._data.rows.ravel(), minlength=len(self.items))
        columns |= {"uncertainty": self.uncertainty, "answers": counts}
        return pandas.DataFrame(columns, pandas.Index(self.items, name="item"))

    def participants_frame(self) -> Any:
        """`participants` as a pandas DataFrame by id; with `individual`, `stretch_1` and so on."""
        require_extra("pandas", "pandas")
        import pandas

        people, titles = self.participants.values(), ["answers", "noise", "lapse", "lean"]
        rows = [
            [*(getattr(one, title) for title in titles), *(one.stretch or ())] for one in people
        ]
        if self._people.stretch is not None:
            titles += [f"stretch_{axis + 1}" for axis in range(self.dim)]
        ids = pandas.Index(list(self.participants), name="participant")
        return pandas.DataFrame(rows, ids, titles)

    def plot(
        self,
        ax: Any = None,
        *,
        axes: tuple[int, int] = (1, 2),
        labels: bool = True,
        uncertainty: bool = True,
    ) -> Any:
        """Draw the map with matplotlib. Returns the `Axes`.

        Args:
            ax: Where to draw; in a new figure by default.
            axes: The map's axes to show across and up, counted from 1.
            labels: Name as many items as there is room for.
            uncertainty: Shade two standard deviations, for up to 150 items.
        """
        if np.iterable(labels):
            raise InputError("labels is True or False; the items' own names are shown")
        if not (isinstance(axes, tuple | list) and len(axes) == 2 and axes[0] != axes[1]):
            raise InputError(f"axes must be two different axes, not {checks.quoted(axes)}")
        if self.dim == 1 and tuple(axes) != (1, 2):
            raise InputError("a map in one dimension has no axes to choose from")
        across, up = (checks.whole_number("an axis", k, 1, max(self.dim, 2)) - 1 for k in axes)
        ax = axes_to_draw_on(ax)
        from frft_engine.api.plot import draw_map

        names = list(map(str, self.items)) if labels else None
        draw_map(ax, self.embedding, (across, up), self.covariance if uncertainty else None, names)
        return ax

    def _known(self, participant: Any) -> str:
        if str(participant) not in self.participants:
            raise InputError(f"this fit has no answers of a participant {participant!r}")
        return str(participant)

    @cached_property
    def _canonical(self) -> Canonical:
        return canonical(self._data)

    @cached_property
    def _assessment(self) -> Assessment:
        data, items, _ = self._canonical
        return Assessment(self._points[items], self._beliefs.of_items(items), data)

    @cached_property
    def _mean_distance(self) -> float:
        return Distances(self._beliefs.mean).mean() or 1

    @cached_property
    def _index(self) -> dict[Any, int]:
        return {item: index for index, item in enumerate(self.items)}

    def __repr__(self) -> str:
        return (
            f"<Fit: {len(self.items)} items, dim {self.dim}, {self.method}, "
            f"noise {self.noise:.2g}, lapse {self.lapse:.2g}>"
        )
