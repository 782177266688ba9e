"""Packages that a segmenter needs and an install may lack, as the light one lacks PyTorch."""

import re
from collections.abc import Iterable

from breathbench.core.errors import InputError, listing
from breathbench.core.messages import argument


def lacking(packages: Iterable[str]) -> str:
    """Which of these are missing and how to get them, to follow a subject. Empty if none is."""
    if not (missing := [name for name in packages if not _installed(name)]):
        return ""
    command = " ".join(argument(_with_bounds(name)) for name in missing)
    return f"needs {listing(missing)}, which this install lacks. Run: pip install {command}"


def require(subject: str, packages: Iterable[str]) -> None:
    """Raise an InputError that says how to get those of the packages that are missing."""
    if problem := lacking(packages):
        raise InputError(f"{subject} {problem}")


def _installed(name: str) -> bool:
    from importlib.metadata import distributions  # slow, and most segmenters require nothing

    return any(distributions(name=name))


def _with_bounds(name: str) -> str:
    """As breathbench itself requires it, so that pip takes a version that works."""
    from importlib.metadata import requires

    # The light install lists what it leaves out as the extra `full`.
    pattern = rf"({re.sub('[_.]', '-', name)}[<>=][^;]*)(; extra == .full.)?"
    found = (re.fullmatch(pattern, line) for line in requires("breathbench") or ())
    return next((match[1] for match in found if match), name)
