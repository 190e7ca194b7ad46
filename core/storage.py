"""Turns the frozen dataclasses that make up a model into JSON data and back."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T", bound=type)

_CLASSES: dict[str, type] = {}
_NAMES: dict[type, str] = {}
_ARRAY_TYPES = {"f": "float64", "i": "int64", "b": "bool"}
_TYPES: dict[str, Any] = {
    "bool": bool,
    "int": int,
    "float": (int, float),
    "str": str,
    "tuple": tuple,
    "Array": np.ndarray,
    "Mapping": dict,
}


def stored(name: str) -> Callable[[T], T]:
    """Lets a dataclass into model files. The name and the field names are part of the file format.

    Fields hold None, flags, numbers, text, arrays, tuples, mappings and other stored dataclasses.
    """

    def register(cls: T) -> T:
        _CLASSES[name], _NAMES[cls], _TYPES[cls.__name__] = cls, name, cls
        return cls

    return register


def to_data(value: Any) -> Any:
    if type(value) in _NAMES:
        fields = {f.name: to_data(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {"type": _NAMES[type(value)], **fields}
    if isinstance(value, np.ndarray):
        values = value.ravel().tolist()
        if not np.isfinite(value).all():
            values = [number if math.isfinite(number) else str(number) for number in values]
        return {
            "type": _ARRAY_TYPES[value.dtype.kind],
            "shape": list(value.shape),
            "values": values,
        }
    if isinstance(value, np.generic):
        return to_data(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "number", "value": str(value)}  # JSON has no NaN or infinity
    if isinstance(value, Mapping):
        return {"type": "mapping", "items": {key: to_data(item) for key, item in value.items()}}
    if isinstance(value, (tuple, list)):
        return [to_data(item) for item in value]
    return value


def from_data(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(from_data, data))
    if not isinstance(data, dict):
        return data
    kind = data["type"]
    if kind in _ARRAY_TYPES.values():
        return np.array(data["values"], dtype=kind).reshape(data["shape"])
    if kind == "number":
        return float(data["value"])
    if kind == "mapping":
        return {key: from_data(item) for key, item in data["items"].items()}
    values = {key: from_data(item) for key, item in data.items() if key != "type"}
    for field in dataclasses.fields(_CLASSES[kind]):
        if field.name in values and not _suits(values[field.name], str(field.type)):
            raise TypeError(f"the {field.name} of a {kind} must be {field.type}")
    return _CLASSES[kind](**values)


def _suits(value: Any, annotation: str) -> bool:
    """As far as the annotation names plain types and stored classes; an alias takes anything."""
    if annotation.endswith(" | None"):
        return value is None or _suits(value, annotation.removesuffix(" | None"))
    name, _, inner = annotation.partition("[")
    if name == "tuple" and inner.endswith(", ...]") and isinstance(value, tuple):
        one_of_each = dict(zip(map(type, value), value)).values()
        return all(_suits(item, inner.removesuffix(", ...]")) for item in one_of_each)
    return isinstance(value, _TYPES.get(name, object))
