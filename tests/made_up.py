"""A report's figures without a fit, for tests of how they are shown."""

import numpy as np
from scipy.spatial import KDTree

# Plotly reads tags, entities and templates, matplotlib reads dollars, and spreadsheets formulas.
AWKWARD = [
    *("<b>x</b>", "<a href=//a.b>a</a>", "a&amp;b", "$1$", r"$\frac$", "%{x}", "</script>"),
    *('=1+"a,b"', "007", "Zürich", "a;b"),
]


def names(count):
    return [*AWKWARD, *(f"item{k}" for k in range(len(AWKWARD), count))][:count]


def items(labels, dim=2):
    """Each axis has 0.6 of the last one's deviation."""
    rng = np.random.default_rng(5)
    points = (rng.uniform(-2, 2, (len(labels), dim)) * 0.6 ** np.arange(dim)).round(4)
    nearest = KDTree(points).query(points, min(6, len(labels)))[1][:, 1:]
    covariance = 0.002 * (np.eye(dim) + 1)
    return [
        {
            "item": label,
            "answers": 30,
            "position": point.tolist(),
            "covariance": covariance.tolist(),
            "uncertainty": 0.06,
            "neighbours": [labels[k] for k in row],
        }
        for label, point, row in zip(labels, points, nearest, strict=True)
    ]


def figures(labels, dim=2, **changes):
    def accuracy(value):
        return {"value": value, "low": value - 0.02, "high": value + 0.02}

    person = {"answers": 90, "agreement": 0.8, "excluded": False, "noise": 0.1, "lapse": 0.05}
    person |= {"flags": [], "standing": "all clear"}
    return {
        "verdict": {
            "dimensions": "Two or three dimensions. More do no better.",
            "more_answers_help": True,
            "reliability": "Halves agree. Even <b>p1</b> does.",
        },
        "methods": "We asked 39 people <i>once</i> & fitted a map.",
        "question": "triplet",
        "is_order": False,
        "attributes": 0,
        "axes": [{"lowest": labels[:1], "highest": labels[-1:], "goes_with": []}] * dim,
        "colourings": [],
        "options": 2,
        "picks": 1,
        "chance": 0.5,
        "answers_used": 3510,
        "scores_random_only": False,
        "dim": dim,
        "dim_range": [2, 3],
        "individual": False,
        "notes": [],
        "accuracy_by_dim": [{"dim": d, **accuracy(0.85 - 0.1 / d**2)} for d in range(1, 6)],
        "accuracy_by_answers": [
            {"answers": 175 * 2**k, **accuracy(0.85 - 0.2 / 2**k)} for k in range(5)
        ],
        "ceiling": None,
        "participants": [
            person | {"participant": f"person{k:02}", "label": f"L{k}", "answers": 90 + k * 7 % 39}
            for k in range(39)
        ],
        "items": items(labels, dim),
    } | changes
