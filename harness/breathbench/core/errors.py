"""The errors that users are meant to see."""

import errno
import os
import traceback
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the place and the fix; the command line exits with 2."""


class PluginError(InputError):
    """A plugin's own code failed. That costs only its own result, and the exit status is 1."""


def unknown(kind: str, name: str, valid: Iterable[str], where: str = "") -> InputError:
    """The error for a misspelt name, with the nearest match and every valid name."""
    import difflib

    names = list(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none."
    return InputError(f"Unknown {kind} {name!r}{where}.{guess} {choices}")


def listing(names: Iterable[object], most: int = 10) -> str:
    """Names for a message, cut short where there are too many to read."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def refuse_misspelt(keywords: Iterable[str], known: Any) -> None:
    """Python does not hold `**keywords` to the TypedDict that describes them."""
    if misspelt := sorted(set(keywords) - known.__optional_keys__):
        valid = ", ".join(sorted(known.__optional_keys__))
        raise TypeError(f"Unknown options {listing(misspelt)}. Choose from: {valid}.")


def explain(error: BaseException) -> str:
    """One line: what was raised, and where in a plugin or its libraries."""
    if isinstance(error, InputError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not Path(f.filename).is_relative_to(Path(__file__).parents[1])]
    place = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:500]}{place}"


def is_full_disk(error: BaseException | None) -> bool:
    """Whether an error, or its cause, is a lack of space. Libraries may keep only its text."""
    if error is None:
        return False
    return any(
        getattr(error, "errno", None) == code or os.strerror(code) in str(error)
        for code in (errno.ENOSPC, errno.EDQUOT)
    ) or is_full_disk(error.__cause__ or error.__context__)


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed is a whole number from 0 to {2**32 - 1}, not {seed}.")


def by_reason(failures: Mapping[str, str]) -> list[str]:
    """From recording -> reason to a line for each reason, with its recordings."""
    recordings = defaultdict(list)
    for recording, reason in failures.items():
        recordings[reason].append(recording)
    return [f"{listing(ids, 5)}: {reason}" for reason, ids in recordings.items()]
