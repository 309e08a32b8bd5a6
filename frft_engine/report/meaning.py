"""What a map's axes mean: the items at their ends, and the attributes that go with them.

An attribute has a number or a word for each item, or None. It is a fitted feature, or only
describes. Axes may also be turned, which changes no distance, so that each means one thing.
"""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from frft_engine.api.features import Attributes
from frft_engine.common.arrays import Floats, group_means
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed

AT_AN_END = 5  # items
LEVEL, LEAST_STRENGTH = 0.05, 0.3  # the first is for all the attributes and axes together
MOST_PER_AXIS, MOST_COLOURINGS = 3, 20
FEWEST_KNOWN = 4  # values of an attribute
# Okabe and Ito's, which the colour-blind can tell apart; and steps of viridis.
WORD_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000000",
    "#7b4fb0",
)
NUMBER_COLOURS = "#440154", "#3b528b", "#21918c", "#5ec962", "#e2c400"
OTHER = "#b9bfca"


def independent_axes(points: Floats) -> Floats:
    """The rotation whose axes are nearest to the map's independent components (Hyvärinen, 1999).

    The longest comes first, and each points to its sparser end, where items tend to be of a kind.
    """
    from scipy.linalg import orthogonal_procrustes
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    points = (points - points.mean(axis=0)).astype(float)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        sources = FastICA(random_state=0, max_iter=1000).fit_transform(points)
    turn = orthogonal_procrustes(points, sources)[0]
    turn = turn * np.where(((points @ turn) ** 3).sum(axis=0) < 0, -1, 1)
    return np.asarray(turn[:, np.argsort(-(points @ turn).var(axis=0))])


class _Association(NamedTuple):
    """Of one attribute with each axis."""

    strengths: Floats  # Pearson's r; for words, the correlation ratio
    p_values: Floats
    ends: list[tuple[str, str]] | None  # for words, those that lie lowest and highest


def described(
    items: Sequence[Any], points: Floats, attributes: Attributes, colour: str | None
) -> dict[str, Any]:
    """The figures `axes`, and the `colourings` on offer: the one named, or the strongest, first."""
    found = {
        title: each
        for title, values in attributes.items()
        if (each := _association(values, points))
    }
    level, axes = LEVEL / max(len(found) * points.shape[1], 1), []
    for axis, order in enumerate(np.argsort(points, axis=0).T.tolist()):
        ends = min(AT_AN_END, len(items) // 2)
        goes_with = [
            {
                "attribute": title,
                "strength": round(float(strengths[axis]), 3),
                "from_to": words and words[axis],
            }
            for title, (strengths, p_values, words) in sorted(
                found.items(), key=lambda pair: -abs(pair[1].strengths[axis])
            )
            if p_values[axis] < level and abs(strengths[axis]) >= LEAST_STRENGTH
        ]
        axes.append(
            {
                "lowest": [items[at] for at in order[:ends]],
                "highest": [items[at] for at in order[::-1][:ends]],
                "goes_with": goes_with[:MOST_PER_AXIS],
            }
        )
    titles = sorted(found, key=lambda title: found[title].p_values.min())[:MOST_COLOURINGS]
    titles = list(dict.fromkeys([colour, *titles] if colour else titles))
    return {
        "axes": axes,
        "attributes": len(attributes),
        "colourings": [_colouring(title, attributes[title]) for title in titles],
    }


def checked_colour(colour: str | None, attributes: Attributes) -> str | None:
    """Its title, as the attributes spell it."""
    by_folded = {title.casefold(): title for title in attributes}
    if colour is None or colour.casefold() in by_folded:
        return colour and by_folded[colour.casefold()]
    known = f"there are {listed(attributes)}" if attributes else "give --attributes or --features"
    raise InputError(f"there is no attribute {colour!r} to colour by; {known}")


def _association(values: Sequence[Any], points: Floats) -> _Association | None:
    """By an F test. None if it has too few values, one value, or nearly a word for each item."""
    from scipy.stats import f

    known = [at for at, value in enumerate(values) if value is not None]
    levels, groups = np.unique([values[at] for at in known], return_inverse=True)
    is_words, centred = levels.dtype.kind == "U", points[known]
    if len(known) < FEWEST_KNOWN or len(levels) < 2 or (is_words and len(levels) > len(known) / 2):
        return None
    centred = (centred - centred.mean(axis=0)) / (centred.std(axis=0) + 1e-12)
    if is_words:
        means, freedom = group_means(centred, groups), len(levels) - 1
        strengths = means.std(axis=0)
        # A word that few items have would lie at an end by chance.
        sizes = np.bincount(groups)[groups, None]
        shrunk, words = means * sizes / (sizes + 2), levels[groups].tolist()
        ends = [(words[axis.argmin()], words[axis.argmax()]) for axis in shrunk.T]
    else:
        numbers = (levels / np.abs(levels).max())[groups]
        strengths, freedom, ends = numbers @ centred / len(known) / numbers.std(), 1, None
    explained, rest = np.minimum(strengths**2, 1 - 1e-12), len(known) - freedom - 1
    return _Association(
        strengths, f.sf(explained / freedom / (1 - explained) * rest, freedom, rest), ends
    )


def _colouring(title: str, values: Sequence[Any]) -> dict[str, Any]:
    """A legend's `keys`, each a label and a colour; and `of_items`, each one's place in those."""
    counts = Counter(value for value in values if value is not None)
    palette: Sequence[str] = WORD_COLOURS
    if any(isinstance(value, str) for value in counts):
        labels = sorted(word for word, _ in counts.most_common(len(WORD_COLOURS)))
        place = {word: at for at, word in enumerate(labels)}
    else:
        # Equally many items in each step, as far as equal values allow.
        steps, known = len(NUMBER_COLOURS), sorted(counts.elements())
        tops = sorted(counts)
        if len(tops) > steps:
            tops = sorted(
                {known[math.ceil(len(known) * (k + 1) / steps) - 1] for k in range(steps)}
            )
        place = {value: int(np.searchsorted(tops, value)) for value in counts}
        lows = [min(value for value in counts if place[value] == at) for at in range(len(tops))]
        labels = [
            " to ".join(dict.fromkeys(f"{end:.4g}" for end in ends))
            for ends in zip(lows, tops, strict=True)
        ]
        palette = NUMBER_COLOURS if len(labels) > 2 else WORD_COLOURS
    keys = [
        {"label": label, "colour": colour} for label, colour in zip(labels, palette, strict=False)
    ]
    of_items = [place.get(value, len(keys)) for value in values]
    if len(keys) in of_items:
        keys.append({"label": "other" if len(place) < len(counts) else "unknown", "colour": OTHER})
    return {"attribute": title, "keys": keys, "of_items": of_items}
