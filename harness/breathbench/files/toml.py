"""Settings that users write in TOML."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from breathbench.core.errors import InputError
from breathbench.files.text import read_text

T = TypeVar("T")


def read_toml(path: Path, convert: Callable[[dict[str, Any]], T], advice: str) -> T:
    """`convert` of a file's table. Errors name the file, and bad syntax or types get `advice`."""
    # Text that was pasted from a web page has no-break spaces, which TOML takes only in quotes.
    text = re.sub(r"""("[^"\n]*"|'[^'\n]*')|\xa0""", lambda m: m[1] or " ", read_text(path))
    try:
        return convert(tomllib.loads(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        problem = str(error).replace("$.", "").rstrip(".")  # msgspec starts a key's path with $.
        raise InputError(f"{path}: {problem}. {advice}.") from error
