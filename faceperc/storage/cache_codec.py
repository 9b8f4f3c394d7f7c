"""Conversion of engine values to JSON plus arrays, and back, with no pickle.

The supported values are None, bool, int, float, str, numpy arrays and scalars, tuples, lists,
dictionaries, and the dataclasses, named tuples and enums that faceperc defines.
"""

import pkgutil
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray


def encode_value(value: object, arrays: list[NDArray[Any]]) -> object:
    """Return the JSON form of `value`, and append each array that it refers to onto `arrays`."""
    match value:
        case np.ndarray() | np.generic():
            arrays.append(np.asarray(value))
            return ["array" if isinstance(value, np.ndarray) else "scalar", len(arrays) - 1]
        case Enum():
            return ["object", _get_class_path(value), {"value": value.value}]
        case None | int() | float() | str():
            return value
        case dict():
            return ["dict", [encode_value(pair, arrays) for pair in value.items()]]
        case list() | tuple() if not hasattr(value, "_fields"):
            return [type(value).__name__, [encode_value(element, arrays) for element in value]]
    names = [field.name for field in fields(value) if field.init] if is_dataclass(value) else None
    if (names := getattr(value, "_fields", names)) is None:
        raise TypeError(f"The cache cannot encode a value of type {type(value).__name__}.")
    attributes = {name: encode_value(getattr(value, name), arrays) for name in names}
    return ["object", _get_class_path(value), attributes]


def decode_value(encoded: Any, arrays: Sequence[NDArray[Any]]) -> Any:
    """Return the value that `encode_value` turned into `encoded` and `arrays`."""
    match encoded:
        case ["array", index]:
            return arrays[index]
        case ["scalar", index]:
            return arrays[index][()]
        case ["dict", pairs]:
            return dict(decode_value(pair, arrays) for pair in pairs)
        case ["list", elements]:
            return [decode_value(element, arrays) for element in elements]
        case ["tuple", elements]:
            return tuple(decode_value(element, arrays) for element in elements)
        case ["object", class_path, attributes]:
            decoded = {name: decode_value(element, arrays) for name, element in attributes.items()}
            return _resolve_class(class_path)(**decoded)
    return encoded


def _get_class_path(value: object) -> str:
    return f"{type(value).__module__}:{type(value).__qualname__}"


def _resolve_class(class_path: str) -> type:
    """Return the named class. A cache file can name only a record class of this package."""
    resolved = pkgutil.resolve_name(class_path) if class_path.startswith("faceperc.") else None
    if not (
        isinstance(resolved, type)
        and resolved.__module__.startswith("faceperc.")
        and (is_dataclass(resolved) or issubclass(resolved, tuple | Enum))
    ):
        raise TypeError(f"The cache cannot decode an instance of {class_path}.")
    return resolved
