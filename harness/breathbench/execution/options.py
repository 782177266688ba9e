"""How and where segmenters run. Each option is defined here, once.

Its line in `ExecutionOptions` gives the Python keyword, the command-line flag and the default.
"""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict, cast, get_args, get_type_hints

from breathbench.core.errors import InputError

Files = str | Path | Iterable[str | Path]


class Option(NamedTuple):
    default: Any
    # The flags, and then what the help calls their value.
    usage: str
    help: str
    # The type of a number, which must be above 0.
    number: type | None = None


class ExecutionOptions(TypedDict, total=False):
    """The keywords on how segmenters run. Each is also a flag."""

    plugins: Annotated[Files, Option((), "--plugin FILE", "Load a plugin file.")]
    jobs: Annotated[
        int | None, Option(None, "--jobs -j N", "Worker processes.  [default: all cores]", int)
    ]
    scheduler: Annotated[
        str | None, Option(None, "--scheduler ADDRESS", "Use a Dask cluster that sees these files.")
    ]
    timeout: Annotated[
        float | None,
        Option(
            None, "--timeout SECONDS", "Fail a segmenter that needs more for one recording.", float
        ),
    ]
    device: Annotated[
        str | None,
        Option(None, "--device NAME", "A torch device.  [default: cpu, or a GPU for training]"),
    ]
    cache: Annotated[bool, Option(True, "--cache/--no-cache", "Reuse what was computed before.")]


OPTIONS: dict[str, Option] = {
    name: get_args(hint)[1]
    for name, hint in get_type_hints(ExecutionOptions, include_extras=True).items()
}


def execution_options(keywords: Mapping[str, Any]) -> ExecutionOptions:
    """The execution options among `keywords`, checked, with the default for each that is absent."""
    chosen = {}
    for name, option in OPTIONS.items():
        chosen[name] = value = keywords.get(name, option.default)
        if option.default == ():  # it repeats, and one value may stand for a list of one
            chosen[name] = [value] if isinstance(value, str | Path) else list(value)
        if option.number and value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be a number above 0, not {value}.")
    return cast(ExecutionOptions, chosen)
