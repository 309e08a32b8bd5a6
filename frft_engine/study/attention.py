"""Attention checks as participants get them: each says in plain words which option to choose.

Prolific counts no check without such an instruction. It names the option that a careful person
would choose anyway, so a page that does not show it fails nobody unfairly.
"""

import numpy as np

from frft_engine.answers.kinds.base import Shown
from frft_engine.answers.kinds.ordering import Ordering
from frft_engine.answers.table import CHECK
from frft_engine.common.arrays import Ints
from frft_engine.engine import Asked, Engine
from frft_engine.evaluation.participants import CheckResult, check_results
from frft_engine.study.design import OPTION, Design

# A table of attachments, of no participant: by the key of a sort's check, the item to pick. The
# order may change later, and whoever did as they were told must still pass.
TOLD = "Told"


def draw(engine: Engine, items: Ints, rng: np.random.Generator) -> Ints | None:
    """A check about these items; None if there is none yet. Call this inside a transaction."""
    row = engine.draw_check(items, rng)
    if row is not None and isinstance(engine.kind, Ordering):
        engine.attach(TOLD, "", engine.kind.key(tuple(row.tolist())), int(row[0]))
    return row


def right_position(engine: Engine, shown: Shown) -> int | None:
    """The place among a check's options of the one to pick first."""
    kind, options = engine.kind, shown[-engine.kind.options :]
    if isinstance(kind, Ordering):
        item = engine.attachments(TOLD).get(("", kind.key(shown)))
    else:  # an item is shown twice: pick the head's twin, or the odd one out
        item = shown[0] if kind.has_head else min(shown, key=shown.count)
    return options.index(item) if item in options else None


def instruction(engine: Engine, design: Design, asked: Asked) -> str | None:
    """What to show in the place of the prompt, if this is a check."""
    position = right_position(engine, asked.shown) if asked.role == CHECK else None
    if position is None:
        return None
    then = "" if engine.kind.picks == 1 else " first, and then any others"
    usual = f"This is an attention check: choose option {OPTION}{then}."
    return (design.check_prompt or usual).replace(OPTION, str(position + 1))


def told(engine: Engine) -> dict[int, int]:
    return {key: item for (_, key), item in engine.attachments(TOLD).items()}


def results(engine: Engine) -> dict[str, CheckResult]:
    return check_results(engine.answers_with_role(CHECK), told=told(engine))
