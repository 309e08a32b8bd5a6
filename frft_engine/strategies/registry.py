"""The strategies by kind of question and by name, and the settings that go with each."""

from collections.abc import Callable, Mapping
from typing import Any

from frft_engine.answers.kinds import KINDS
from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PICK
from frft_engine.answers.kinds.ordering import BEST_WORST, LIST, PAIR
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.common.settings import COMMON, Item, Setting, Settings
from frft_engine.sorts.registry import NEWEST, is_own
from frft_engine.strategies.maps import baselines, bayes, frft
from frft_engine.strategies.orders import bayes as bayes_order
from frft_engine.strategies.orders import plain
from frft_engine.strategies.protocol import REASONS, Strategy

STRATEGIES: dict[str, dict[str, Strategy[Any, Any]]] = {
    TRIPLET.name: {
        "frft": frft.STRATEGY,
        "bayes": bayes.STRATEGY,
        "random": bayes.RANDOM,
        "random_tails": baselines.RANDOM_TAILS,
        "crowd_kernel": baselines.CROWD_KERNEL,
    },
    ODD_ONE_OUT.name: {"bayes": bayes.STRATEGY, "random": bayes.RANDOM},
    PICK.name: {"bayes": bayes.STRATEGY, "random": bayes.RANDOM},
    PAIR.name: {
        **dict.fromkeys(NEWEST, plain.STRATEGY),
        "tournament": plain.TOURNAMENT,
        "bayes": bayes_order.STRATEGY,
    },
    LIST.name: {"bayes": bayes_order.STRATEGY},
    BEST_WORST.name: {"bayes": bayes_order.STRATEGY},
}


def named(question: str, name: str) -> Strategy[Any, Any]:
    strategies = STRATEGIES[checks.one_of("question", question, tuple(STRATEGIES))]
    if is_own(name):
        if question != PAIR.name:
            advice = 'to sort around anchors, give it as the sort of the strategy "frft"'
            raise InputError(f"a sort of your own asks pairs, not {question} questions; {advice}")
        return plain.STRATEGY
    if isinstance(name, str) and name not in strategies:
        for other, theirs in STRATEGIES.items():
            if name in theirs:
                raise InputError(
                    f"{name} is a strategy for {other} questions; for {question} questions, "
                    f"strategy must be one of {', '.join(strategies)}"
                )
    return strategies[checks.one_of("strategy", name, tuple(strategies))]


def strategy_of(settings: Settings) -> Strategy[Any, Any]:
    return named(settings.question, settings.strategy)


def plans_sorts(name: str) -> bool:
    """Whether a strategy of this name does, for whatever kind of question."""
    found = (each.get(name) for each in STRATEGIES.values())
    return is_own(name) or any(strategy.plans_sorts for strategy in found if strategy)


def explain_stop(question: str, strategy: str, reason: str) -> str:
    return {**REASONS, **named(question, strategy).reasons}[reason]


def declared(question: str, *strategies: str) -> dict[str, Setting[Any]]:
    """The settings that any of these strategies uses; by default, any for this kind of question."""
    own = (named(question, name).settings for name in strategies or STRATEGIES[question])
    every = COMMON, *own, KINDS[question].settings
    return {setting.name: setting for settings in every for setting in settings}


def users(question: str, setting: str) -> list[str]:
    return [name for name in STRATEGIES[question] if setting in declared(question, name)]


def describe(question: str) -> str:
    """The settings and the reasons to stop, as sections of a docstring."""
    strategies, lines, reasons = STRATEGIES[question], ["Settings:"], dict(REASONS)
    for name, setting in declared(question).items():
        line = f"    {name}: {setting.help}"
        if len(users(question, name)) < len(strategies):
            line += f" For {' and '.join(users(question, name))}."
        lines.append(f"{line} Fixed once started." if setting.fixed else line)
    for strategy in strategies.values():
        reasons |= strategy.reasons
    lines += ["", "Reasons to stop:"]
    lines += (f"    {name}: {text[0].upper()}{text[1:]}." for name, text in reasons.items())
    return "\n".join(lines)


def in_use(question: str, strategy: str, given: Mapping[str, object]) -> dict[str, Any]:
    """The given values as they are stored, checked, and without those of other strategies."""
    own, every = declared(question, strategy), declared(question)
    if unknown := given.keys() - every.keys():
        name = min(unknown)
        owners = [kind.name for kind in KINDS.values() if name in [s.name for s in kind.settings]]
        advice = f"; it goes with the question {' or '.join(owners)}" if owners else ""
        raise InputError(f"there is no setting called {name!r} for {question} questions{advice}")
    values = {name: every[name].checked(value) for name, value in given.items()}
    return {name: value for name, value in values.items() if name in own}


def refuse_unused(question: str, strategies: list[str], given: Mapping[str, object]) -> None:
    """Refuse a setting that none of these strategies would use, unless it is at its default."""
    own, every = declared(question, *strategies), declared(question)
    for name, value in given.items():
        if name not in own and name in every and every[name].checked(value) != every[name].default:
            owners = users(question, name)
            raise InputError(
                f"{name} is a setting of {' and '.join(owners)}, not of {' or '.join(strategies)}; "
                f"leave it out, or start with the strategy {' or '.join(owners)}"
            )


def settings_for(
    items: tuple[Item, ...], question: str, strategy: str, given: Mapping[str, object]
) -> Settings:
    """Defaults are filled in, so that a later change to one leaves stored sessions alone."""
    defaults = {name: setting.default for name, setting in declared(question, strategy).items()}
    return Settings(items, question, strategy, in_use(question, strategy, {**defaults, **given}))


def check_workable(settings: Settings) -> None:
    """Refuse settings that the strategy cannot work with. Stored sessions open regardless."""
    strategy, count = strategy_of(settings), len(settings.items)
    if count > strategy.max_items:
        larger = [
            name for name, each in STRATEGIES[settings.question].items() if count <= each.max_items
        ]
        advice = (
            f"; the strategy {larger[0]} takes more, from an oracle that never errs"
            if larger
            else ""
        )
        raise InputError(
            f"the number of items for {settings.strategy} must be at most {strategy.max_items:,}, "
            f"not {count:,}{advice}"
        )
    strategy.check(settings)


def require_flexible(settings: Settings, deed: str) -> None:
    _require(settings, deed, lambda strategy: strategy.flexible)


def require_retiring(settings: Settings) -> None:
    _require(settings, "retire items", lambda strategy: strategy.retires)


def require_checks(settings: Settings) -> None:
    _require(settings, "check attention", lambda strategy: strategy.draw_check is not None)


def _require(settings: Settings, deed: str, can: Callable[[Strategy[Any, Any]], bool]) -> None:
    if can(strategy_of(settings)):
        return
    able = [name for name, each in STRATEGIES[settings.question].items() if can(each)]
    advice = "" if "answers" in deed else ", which can start from earlier answers too"
    raise InputError(
        f"{settings.strategy} cannot {deed}; use the strategy {' or '.join(able)}{advice}"
    )


def check_change(settings: Settings, values: Mapping[str, Any]) -> None:
    """Refuse a change that makes workable settings unworkable."""
    try:
        check_workable(settings)
    except InputError:
        return
    check_workable(settings.changed(values))
