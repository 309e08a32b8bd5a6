"""Build api.md from the docstrings: python docs/build_api.py"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import frft_engine as fe
from frft_engine import evaluation, simulation, sklearn, sorts
from frft_engine.api.base import BaseSession
from frft_engine.common.threads import cached_property

PAGE = Path(__file__).with_name("api.md")
MODULES = evaluation, simulation, sorts, sklearn
INTRODUCTION = """# API reference

`docs/build_api.py` builds this page from the docstrings. The examples run as tests, after
`import frft_engine as fe` and with the names of `evaluation`, `simulation` and `sorts` imported."""


def markdown(docstring: str) -> Iterator[str]:
    """Examples become code blocks, and a section of indented "name: text" entries a table."""
    for paragraph in docstring.split("\n\n"):
        title, _, body = paragraph.partition(":\n    ")
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```"
        elif body and "\n" not in title:
            entries = (entry.split(": ", 1) for entry in re.split(r"\n {4}(?=\S)", body))
            rows = (f"| `{name}` | {' '.join(text.split())} |" for name, text in entries)
            yield "\n".join([f"| {title} | |", "|---|---|", *rows])
        else:
            yield paragraph


def call(name: str, function: object) -> str:
    """Without the annotations, which an editor shows better."""
    given = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return f"{name}{inspect.Signature(plain)}"


def members(owner: type) -> Iterator[str]:
    for name, member in vars(owner).items():
        if name.startswith("_"):
            continue
        if isinstance(member, property | cached_property):
            yield f"#### `.{name}`"
        elif inspect.isfunction(member) or isinstance(member, classmethod):
            yield f"#### `.{call(name, getattr(owner, name))}`"
        else:
            continue
        yield from markdown(inspect.getdoc(getattr(owner, name)))


def entry(name: str, thing: object) -> Iterator[str]:
    yield f"### {name}"
    made_by_users = fe.Session, fe.Sorter, fe.Dissimilarities, simulation.Oracle
    made_by_users += simulation.Judge, sklearn.OrdinalEmbedding
    if inspect.isfunction(thing) or thing in made_by_users:
        yield f"`{call(name, thing)}`"
    yield from markdown(inspect.getdoc(thing))
    if inspect.isclass(thing):
        yield from members(thing)


def entries(module: ModuleType, without: list[str]) -> Iterator[str]:
    """Functions, then classes, then errors."""
    things = {name: getattr(module, name) for name in module.__all__ if name not in without}
    for name, thing in sorted(things.items(), key=lambda pair: place(pair[1])):
        yield from entry(name, thing)


def place(thing: object) -> int:
    if inspect.isfunction(thing):
        return 0
    return 2 if isinstance(thing, type) and issubclass(thing, Exception) else 1


def blocks() -> Iterator[str]:
    yield INTRODUCTION
    yield "## frft_engine"
    yield from entry("Sorter", fe.Sorter)
    yield from entry("Session", fe.Session)
    yield "### On both Sorter and Session"
    yield from members(BaseSession)
    yield from entries(fe, without=["Sorter", "Session"])
    for module in MODULES:
        yield f"## {module.__name__}"
        yield from markdown(inspect.getdoc(module))
        yield from entries(module, without=[])


def page() -> str:
    return "\n\n".join(blocks()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
