"""What adding and retiring items leads to. Each function returns the events to log.

An item keeps its index and its answers for good. Retiring it only ends the questions about it.
"""

from dataclasses import replace

from frft_engine.common.errors import InputError
from frft_engine.common.settings import Item
from frft_engine.engine import events as ev
from frft_engine.engine.roster import checked_names, described
from frft_engine.engine.state import State
from frft_engine.models.features import Features, check_size
from frft_engine.strategies import registry


def newcomers(state: State, names: tuple[Item, ...]) -> tuple[Item, ...]:
    """Of the items to add, those that are not coming back from retirement."""
    registry.require_flexible(state.settings, "add items")
    roster, retired = state.roster, set(state.roster.retired)
    for name in names:
        if name in roster.index and roster.index[name] not in retired:
            raise InputError(f"item {name!r} is here already")
    return tuple(name for name in names if name not in roster.index)


def add(state: State, names: tuple[Item, ...], features: Features | None) -> list[ev.Event]:
    """`features` are those of the `newcomers`."""
    roster, new = state.roster, newcomers(state, names)
    events: list[ev.Event] = []
    if new:
        everyone = checked_names((*roster.names, *new), 0)
        registry.check_workable(replace(state.settings, items=everyone))
        events.append(ev.Added(new))
    if new and roster.features:
        if features is None:
            raise InputError("the other items have features, so give those of the new ones too")
        check_size(len(roster) + len(new), features.values.shape[1])
        events.append(described(features))
    elif features is not None:
        raise InputError("the other items have no features, so the new ones can have none")
    return events + bring_back(state, names)


def bring_back(state: State, names: tuple[Item, ...]) -> list[ev.Event]:
    """Those of them that are retired. A strategy that takes no new items can do this too."""
    roster = state.roster
    back = {roster.index.get(name) for name in names}
    staying = tuple(item for item in roster.retired if item not in back)
    return [ev.Retired(staying)] if len(staying) < len(roster.retired) else []


def retire(state: State, names: tuple[Item, ...]) -> list[ev.Event]:
    """Open questions about them are released, so an answer that is on its way still counts."""
    registry.require_retiring(state.settings)
    roster, kind = state.roster, state.kind
    if unknown := [name for name in names if name not in roster.index]:
        raise InputError(f"there is no item {unknown[0]!r} to retire")
    retired = {*roster.retired, *(roster.index[name] for name in names)}
    if (left := len(roster) - len(retired)) < kind.width:
        raise InputError(f"that would leave {left} items, and a question shows {kind.width}")
    if len(retired) == len(roster.retired):
        return []
    out = [q for q, asked in state.leases.open.items() if retired.intersection(asked.shown)]
    return [*map(ev.Released, sorted(out)), ev.Retired(tuple(sorted(retired)))]
