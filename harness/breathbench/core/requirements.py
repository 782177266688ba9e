"""Packages that a segmenter needs and an install may lack, as the light one lacks PyTorch."""

import re
from collections.abc import Iterable

from breathbench.core.errors import InputError
from breathbench.core.messages import argument


def lacking(packages: Iterable[str]) -> str:
    """Which of these are missing and how to get them, to follow a subject. Empty if none is."""
    if not (missing := [name for name in packages if not _installed(name)]):
        return ""
    command = " ".join(argument(_with_bounds(name)) for name in missing)
    return f"needs {' and '.join(missing)}, which this install lacks. Run: pip install {command}"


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

    declared = (line.partition(";")[0].strip() for line in requires("breathbench") or ())
    pattern = re.sub(r"[-_.]", "[-_.]", name) + "[<>=]"
    return next((line for line in declared if re.match(pattern, line, re.IGNORECASE)), name)
