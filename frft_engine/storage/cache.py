"""The stored form of a strategy's memory: nested maps by field name, down to arrays and numbers.

A memory is only a cache, with a format number of its own. One of an unknown format is dropped, and
the strategy starts anew from the answers.
"""

from dataclasses import is_dataclass
from typing import Any, get_args, get_type_hints

import numpy as np

from frft_engine.common.settings import Settings
from frft_engine.strategies import registry

FORMAT = 2


def encode(memory: Any) -> dict[str, Any]:
    return {"format": FORMAT, "fields": _encoded(memory)}


def decode(stored: dict[str, Any], settings: Settings) -> Any:
    memory_type = registry.strategy_of(settings).memory
    if stored["format"] == 1:
        fields = _from_format_1(stored["arrays"])
        fields = {name: fields[name] for name in get_type_hints(memory_type) if name in fields}
    elif stored["format"] == FORMAT:
        fields = stored["fields"]
    else:
        return None
    return _decoded(fields, memory_type, len(settings.items))


def _is_record(value_type: Any) -> bool:
    return is_dataclass(value_type) or hasattr(value_type, "_fields")


def _encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.astype("<f8").tobytes()
    if _is_record(type(value)):
        fields = vars(value) if is_dataclass(value) else value._asdict()
        return {name: _encoded(field) for name, field in fields.items()}
    return value


def _decoded(stored: Any, hint: Any, n: int) -> Any:
    if isinstance(stored, dict):
        record = next(filter(_is_record, (hint, *get_args(hint))))
        hints = get_type_hints(record)
        return record(**{name: _decoded(field, hints[name], n) for name, field in stored.items()})
    if isinstance(stored, tuple) and hint != tuple[str, ...]:
        shape, data = stored
        # Compiled code indexes these by item without bounds checks. Strategies add later items.
        if len(shape) > 1 and shape[0] < n:
            raise ValueError("the stored fit has too few items")
        return np.frombuffer(data, "<f8").reshape(shape).copy()
    return stored


def _from_format_1(arrays: dict[str, Any]) -> dict[str, Any]:
    """Convert format 1, a flat map of arrays with numbers packed by position, to today's fields."""

    def numbers(name: str) -> Any:
        return np.frombuffer(arrays[name][1], "<f8")

    fields = {"points": arrays.get("points"), "warned": "warned" in arrays}
    if "estimate" in arrays:
        fields["estimate"] = numbers("estimate").item()
    if "state" in arrays:
        sigma, lapse, score, answers, unfolded_at = numbers("state").tolist()
        beliefs = {name: arrays[name] for name in ("mean", "covariance")}
        beliefs |= {"sigma": sigma, "lapse": lapse, "score": score}
        fields["tracked"] = {
            "beliefs": beliefs,
            "answers": int(answers),
            "unfolded_at": int(unfolded_at),
        }
    if "history" in arrays:
        counts, estimates = map(_encoded, numbers("history").reshape(-1, 2).T)
        fields["course"] = {
            "trend": {"counts": counts, "estimates": estimates},
            "earlier_map": arrays["earlier_map"],
            "earlier_answers": int(numbers("earlier_count").item()),
        }
    return fields
