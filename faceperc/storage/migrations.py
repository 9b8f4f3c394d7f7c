"""Migration of a model file's JSON from each earlier format to the next.

A migration only moves and adds fields. The current schema then validates the result.
"""

from typing import Any

type JsonObject = dict[str, Any]


def migrate_file(file: JsonObject, target_version: int) -> JsonObject:
    """Return `file` in the format `target_version`, or raise a ValueError if it is malformed."""
    for migrate in _MIGRATIONS[file["format_version"] - 1 : target_version - 1]:
        try:
            file = migrate(file) | {"format_version": file["format_version"] + 1}
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"it lacks a part of format {file['format_version']}") from error
    return file


def _migrate_from_1(file: JsonObject) -> JsonObject:
    """Format 1 has one norm component with only smooth terms, and only logistic items."""
    file = dict(file)
    if file.get("norms") is not None:
        component = {**file["norms"]}
        component["terms"] = [{**term, "type": "smooth"} for term in component["terms"]]
        shared_fields = {name: component.pop(name) for name in ("age_unit", "groups")}
        file["norms"] = shared_fields | {"components": [component]}
    if file.get("item_model") is not None:
        # The 3PL holds any logistic items.
        file["item_model"] = {**file["item_model"], "family": "3pl"}
    return file


_MIGRATIONS = (_migrate_from_1,)
"""The migration from each format, starting with 1."""
