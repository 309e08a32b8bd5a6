"""Features are set aside if no map has formed with them, once one might form without.

Until a map has, answers say little about their worth, and the doubt about W only blurs it.
"""

from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import USEFUL, Data

FORMED = 0.6  # of the variance that features should explain, the part that has been found
TRIAL_FROM, CONVINCING = 0.5, 0.7  # answers per coordinate; and the share that features explain


def has_formed(beliefs: Beliefs) -> bool:
    return 1 - beliefs.doubt > FORMED * beliefs.widths.explained


def has_failed(beliefs: Beliefs, data: Data, dim: int) -> bool:
    is_due = data.components is not None and data.worth >= TRIAL_FROM * data.n * dim
    return is_due and USEFUL / 2 < beliefs.widths.explained < CONVINCING and not has_formed(beliefs)


def set_aside(beliefs: Beliefs) -> Beliefs:
    return beliefs._replace(widths=beliefs.widths._replace(explained=USEFUL / 2))
