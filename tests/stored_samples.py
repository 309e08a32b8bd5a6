"""The samples in tests/stored/format1, and what release 0.1 showed of each. Never rewrite them."""

import json
import shutil
from pathlib import Path

from helpers import shown

import frft_engine as fe

FORMAT_1 = Path(__file__).parent / "stored" / "format1"


def recorded(name):
    return json.loads((FORMAT_1 / f"{name}.json").read_text())


def opened(face, name, folder):
    """A copy of a sample, as a `Session` or a `Sorter`."""
    if name.endswith(".frft"):
        return face.open(shutil.copy(FORMAT_1 / name, folder))
    return face.restore((FORMAT_1 / name).read_bytes())


def assert_whole(session, expected):
    """Its items, settings, open questions and every detail of every answer are as recorded."""
    found = {
        "items": list(session.items),
        "strategy": session.strategy,
        "seed": session.seed,
        "budget": session.progress.budget,
        "excluded": list(session.excluded),
        "metadata": session.metadata,
        "stop_reason": session.stop_reason,
        "counted": session.progress.answers,
        "open": [
            [held.id, held.participant, list(shown(held.question)), held.since]
            for held in session.open_questions()
        ],
        "answers": [[row[c] for c in expected["columns"]] for row in session.answers().table()],
    }
    if isinstance(session, fe.Session):
        found |= {"dim": session.dim, "retired": list(session.retired)}
    assert found == {name: expected[name] for name in found}
