"""Code above api/ uses the engine only through its documented interface."""

import ast
from pathlib import Path

import pytest

from frft_engine import engine

ROOT = Path(engine.__file__).parents[1]
ABOVE_THE_API = "cli", "report", "simulation", "study", "sklearn"
INTERNAL = {"state", "append", "amend", "claims", "epoch", "deal", "accept"}


def internals_in(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom(module, names) if f"{module}.".startswith("frft_engine.engine."):
                yield from (each.name for each in names if each.name not in engine.__all__)
            case ast.Import(names):
                yield from (each.name for each in names if "frft_engine.engine." in each.name)
            case ast.Attribute(owner, name) if name in INTERNAL:
                if name == "state" or ast.unparse(owner).endswith("engine"):
                    yield ast.unparse(node)


@pytest.mark.parametrize(
    "line",
    [
        "study.engine.state.kind",
        "self._engine.append(event)",
        "from frft_engine.engine import dealing",
        "from frft_engine.engine.state import State",
        "import frft_engine.engine.log",
    ],
)
def test_the_check_finds_internals(line):
    assert list(internals_in(line))


def test_nothing_above_the_api_touches_the_internals():
    files = [
        f for f in ROOT.rglob("*.py") if Path(f.relative_to(ROOT).parts[0]).stem in ABOVE_THE_API
    ]
    found = [(file.name, name) for file in files for name in internals_in(file.read_text("utf-8"))]
    assert files
    assert found == []
