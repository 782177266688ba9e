"""How and where segmenters run. Each option is defined here, once.

Its line in `ExecutionOptions` gives the Python keyword, the command-line flag and the default.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict, cast, get_args, get_type_hints

from breathbench.core.errors import InputError


class Option(NamedTuple):
    default: Any
    # As click spells them.
    flags: str
    metavar: str | None
    help: str
    # For a number: the type, and the bounds that it must lie strictly between.
    number: tuple[type, float, float] | None = None


class ExecutionOptions(TypedDict, total=False):
    """The keywords on how segmenters run. Each is also a flag."""

    plugins: Annotated[
        str | Path | Iterable[str | Path], Option((), "--plugin", "FILE", "Load a plugin file.")
    ]
    jobs: Annotated[
        int | None,
        Option(None, "--jobs -j", "N", "Worker processes.  [default: all cores]", (int, 0, 10**4)),
    ]
    scheduler: Annotated[
        str | None,
        Option(None, "--scheduler", "ADDRESS", "Run on a Dask cluster that sees these files."),
    ]
    timeout: Annotated[
        float | None,
        Option(
            None,
            "--timeout",
            "SECONDS",
            "Fail a segmenter that takes longer for one recording.",
            (float, 0, 10**6),
        ),
    ]
    device: Annotated[
        str | None,
        Option(
            None,
            "--device",
            "DEVICE",
            "A torch device such as cuda.  [default: cpu; training takes a GPU if there is one]",
        ),
    ]
    cache: Annotated[bool, Option(True, "--cache/--no-cache", None, "Reuse earlier predictions.")]


OPTIONS: dict[str, Option] = {
    name: get_args(hint)[1]
    for name, hint in get_type_hints(ExecutionOptions, include_extras=True).items()
}


def execution_options(keywords: Mapping[str, Any]) -> ExecutionOptions:
    """The execution options among `keywords`, checked, with the default for each that is absent."""
    chosen = {}
    for name, option in OPTIONS.items():
        value = keywords.get(name, option.default)
        if option.default == ():  # it repeats, and one value may stand for a list of one
            value = [value] if isinstance(value, str | Path) else list(value)
        if option.number and value is not None:
            _, low, high = option.number
            if not low < value < high:
                raise InputError(f"{name} must be a number above {low} and under {high}: {value}.")
        chosen[name] = value
    return cast(ExecutionOptions, chosen)
