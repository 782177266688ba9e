"""Paths inside a result, which gets shared and so must not show where the user keeps things."""

import os
from pathlib import Path
from typing import Any

from breathbench.files import cache
from breathbench.files.storage import digest

_RELATIVE = "relative_path"
_LOCAL = "local_key"


def encode(folder: Path, value: object) -> object:
    """A path as JSON, relative to the result's folder.

    A route through the root or above the home folder would be the absolute path in disguise. Then
    the result keeps only the last part, and this user's cache remembers the rest.
    """
    if not isinstance(value, Path):
        return repr(value)
    path = value.resolve()
    shared = next(
        (parent for parent in (folder, *folder.parents) if path.is_relative_to(parent)), None
    )
    if shared and shared != shared.parent and shared not in Path.home().parents:
        return {_RELATIVE: Path(os.path.relpath(path, folder)).as_posix()}
    cache.store("places", key := digest(str(path)), str(path))
    return {_RELATIVE: path.name, _LOCAL: key}


def decode(folder: Path, value: Any) -> Any:
    if not (isinstance(value, dict) and isinstance(value.get(_RELATIVE), str)):
        return value
    key = str(value.get(_LOCAL, ""))
    remembered = cache.fetch("places", key, str) if key.isalnum() else None
    return Path(remembered) if remembered else (folder / value[_RELATIVE]).resolve()
