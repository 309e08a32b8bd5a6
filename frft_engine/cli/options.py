"""Options that several commands take, and a way to declare a group of them once.

A group is a dataclass whose fields are Typer options, or other groups. A command takes it as one
keyword-only parameter, and `with_groups` shows Typer the fields in its place.
"""

import re
from collections.abc import Callable
from dataclasses import is_dataclass
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, Literal

from typer import Option

from frft_engine.answers.kinds import KINDS
from frft_engine.common.errors import InputError
from frft_engine.common.wording import counted
from frft_engine.strategies import registry

Name = Annotated[
    str | None, Option(help="Which study of a database. Its address may end in ?name= instead.")
]
OPTIONS_HELP = (
    "How many options a question shows: by default 8 for pick, 6 for list, 4 for best_worst."
)
Picks = Annotated[
    int | None,
    Option(help="How many are picked, in order: by default 1 for pick, and all of a list."),
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Unit = Annotated[
    str,
    Option(help="Of the scores: sd (standard deviations), logit (Bradley-Terry) or jod."),
]
Bom = Annotated[
    bool,
    Option("--bom", help="Start each CSV with a byte-order mark, so that Excel keeps its accents."),
]


def with_groups(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with the options of each group as parameters in that group's place."""
    own = signature(function).parameters
    groups = {
        name: with_groups(own[name].annotation)
        for name in own
        if is_dataclass(own[name].annotation)
    }
    members = {name: signature(group).parameters for name, group in groups.items()}
    parameters = [
        each.replace(kind=Parameter.POSITIONAL_OR_KEYWORD)
        for name in own
        for each in members.get(name, {name: own[name]}).values()
    ]

    def call(*arguments: Any, **keywords: Any) -> Any:
        values = signature(call).bind(*arguments, **keywords).arguments
        made = {
            name: group(**{field: values.pop(field) for field in members[name] if field in values})
            for name, group in groups.items()
        }
        return function(**values, **made)

    call.__name__, call.__doc__ = function.__name__, function.__doc__
    call.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(call)["__signature__"] = Signature(parameters)
    return call


def given(**options: Any) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in options.items() if value is not None}


def setting_option(name: str, panel: str | None = None, default: object = None) -> Any:
    """The flag for a session's setting, in the words of its declaration."""
    question = next(each for each in KINDS if name in registry.declared(each))
    setting, users = registry.declared(question)[name], registry.users(question, name)
    owner = "" if users == list(registry.STRATEGIES[question]) else f" For {' and '.join(users)}."
    default = setting.default if default is None else default
    shown = False if default is None else str(default)
    return Option(help=setting.help + owner, show_default=shown, rich_help_panel=panel)


def parse_dim(text: str | None) -> int | Literal["auto"] | None:
    if text is None:
        return None
    if text.strip().lower() == "auto":
        return "auto"
    if not re.fullmatch(r"\s*[+-]?[0-9]{1,9}\s*", text):
        raise InputError(f"--dim must be a whole number or auto, not {text!r}")
    return int(text)


def parse_axes(text: str | None, dim: int | None = None) -> tuple[int, int]:
    """The two axes of --axes, which a map in `dim` must have. The result counts them from 0."""
    if text is None:
        return 0, 1
    match = re.fullmatch(r"\s*([1-9][0-9]{0,3})\s*,\s*([1-9][0-9]{0,3})\s*", text)
    if not match or match[1] == match[2]:
        raise InputError(f"--axes must be two different axes, such as 1,3, not {text!r}")
    across, up = int(match[1]), int(match[2])
    if dim and (last := max(across, up)) > dim:
        raise InputError(
            f"a map in {counted(dim, 'dimension')} has no axis {last}; change --axes or --dim"
        )
    return across - 1, up - 1
