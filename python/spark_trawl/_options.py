"""Python values as the strings that the engine takes. The engine checks them."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Fields = Mapping[str, Any] | str
"""A field spec, as a dict or as JSON text."""

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

# A byte of a name that is not UTF-8, from Python's spelling to the engine's.
_STRAY_BYTES = {0xDC00 + byte: 0xEF00 + byte for byte in range(0x80, 0x100)}


def fields_json(fields: Fields) -> str:
    if isinstance(fields, str):
        return fields
    return json.dumps(dict(fields) if isinstance(fields, Mapping) else fields)


def path_list(paths: Sequence[Paths]) -> list[str]:
    """Flattens the arguments, each of which is a path or several."""
    groups = ([given] if isinstance(given, str | os.PathLike) else given for given in paths)
    return [os.fspath(path).translate(_STRAY_BYTES) for group in groups for path in group]


def as_text(fields: Fields | None, options: Mapping[str, object]) -> dict[str, str]:
    """None leaves an option unset, and a list is joined by commas."""
    given = {"fields": None if fields is None else fields_json(fields), **options}
    return {
        name: ",".join(value) if isinstance(value, list | tuple) else str(value)
        for name, value in given.items()
        if value is not None
    }
