"""How flags are declared, and those that several commands share."""

import functools
import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, get_args

import click

import breathbench
from breathbench.core.errors import InputError
from breathbench.execution.options import OPTIONS, execution_options
from breathbench.plugins.worker import shared_worker
from breathbench.scoring.rule import Average, Match

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


class _Path(click.Path):
    """Expands `~`, as no shell does on Windows, or after `--out=`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)  # noqa: PTH111


class LabelFormat(click.Choice[str]):
    """Its choices are looked up late, since importing every parser would slow down `--help`."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @functools.cached_property
    def choices(self) -> list[str]:  # type: ignore[override]
        from breathbench.labels.formats import WRITTEN

        return list(WRITTEN)


PATH = _Path(path_type=Path)
_TYPES = {"DIR": PATH, "FILE": PATH, "MODEL": PATH, "FLOAT": float, "SECONDS": float}


def option(usage: str, help: str, *name: str, **settings: Any) -> Decorator:
    """`click.option` from a usage such as `--jobs -j N`, or `--full` for a flag with no value.

    `_TYPES` gives the type for a value's name, such as a path for `DIR`. `name` is the command's
    parameter, if it is not the flag's.
    """
    flags = [word for word in usage.split() if word.startswith("-")]
    if value := " ".join(usage.split()[len(flags) :]):
        settings = {"metavar": value, "type": _TYPES.get(value)} | settings
    else:
        settings["is_flag"] = True
    return click.option(*flags, *name, help=help, **settings)


def formats(names: list[str], help: str | None = None, default: str | None = "table") -> Decorator:
    choice = click.Choice(names)
    return click.option("--format", type=choice, default=default, show_default=not help, help=help)


def pairs(flag: str, shape: str, values: Iterable[str], *, last: bool = False) -> dict[str, str]:
    """Repeated `KEY=VALUE` options as a dict. `last` lets the key hold `=`, not the value."""
    found: dict[str, str] = {}
    for text in values:
        key, equals, value = text.rpartition("=") if last else text.partition("=")
        if not equals or not value:
            raise InputError(f"{flag} {text!r}: write it as {shape}.")
        if found.setdefault(key, value) != value:
            raise InputError(f"{flag} gives {key!r} two values. Keep one.")
    return found


def predictions(help: str) -> Decorator:
    def as_dict(context: click.Context, _: click.Parameter, values: list[str]) -> dict[str, str]:
        return pairs("--predictions", "NAME=DIR", values)

    return option("--predictions NAME=DIR", help, multiple=True, callback=as_dict)


def _together(*flags: Decorator) -> Decorator:
    """Several flags as one decorator."""
    return lambda command: functools.reduce(lambda inner, flag: flag(inner), flags[::-1], command)


def _channel(context: click.Context, parameter: click.Parameter, text: str | None) -> object:
    if text is None or text == "mix":
        return text
    if text.isdecimal() and int(text):
        return int(text)
    raise click.BadParameter("give a number from 1 (the left), or mix.")


channel = option(
    "--channel N|mix",
    "The audio channel to use (1 is the left), where they hold different sound.",
    callback=_channel,
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Seeds all that is random."
)
source = option("--source DIR", "Your own copy of a public corpus; no download.")
overwrite = option("--overwrite", "Replace even a file that breathbench did not generate.")
table_format = formats(["table", "markdown", "latex", "csv", "json"])
ranked_class = option(
    "--label --class CLASS",
    "The class to rank by, or overall.  [default: breath, if the labels mark it]",
)
training = _together(
    option("--unlabelled --unlabeled DATASET", "More audio to learn from, without labels."),
    option("--adapt", "Train on from the shipped weights, not from scratch."),
)
# The flags that override the card's scoring rule.
scoring = _together(
    click.option(
        "--match", type=click.Choice(get_args(Match)), help="How events pair.  [default: iou]"
    ),
    option("--overlap FLOAT", "Share of time that a pair needs.  [default: 0.5]"),
    option("--tolerance FLOAT", "Seconds that a boundary may be off.  [default: 0.1]"),
    click.option(
        "--average",
        type=click.Choice(get_args(Average)),
        help="Pool the counts, or average over recordings.  [default: pooled]",
    ),
    option("--keep-touching", "Count touching rows as two events.", default=None),
)
# The flags on what tuning aims for.
tuning = _together(
    option("--metric NAME", "The metric to tune for.  [default: event_f1, or time_f1 for speech]"),
    option(
        "--class NAME",
        "The class to tune for, or overall.  [default: breath, if it is marked]",
        "label",
    ),
    option("--budget N", "Settings for a segmenter to try.  [default: 50]", type=int),
)


def execution(*names: str, without: Collection[str] = ()) -> Decorator:
    """The flags for the named execution options, or else for all but those in `without`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def flagged(**values: Any) -> Any:
            with shared_worker(execution_options(values)["timeout"]) as worker:
                worker.start()  # it gets ready while the command is still importing
                return command(**values)

        for name, each in reversed(OPTIONS.items()):
            if name in (names or OPTIONS) and name not in without:
                kind = {"default": each.default, "type": each.number}
                option(each.usage, each.help, name, multiple=each.default == (), **kind)(flagged)
        return flagged

    return decorate


def reading(command: Command) -> Command:
    """The flags on how to read a user's files, handed to the command as one `reading`."""

    @option(
        "--label FROM=TO",
        "Read a label as a class of sound, ignore or background. FROM may be * for the rest.",
        "labels",
        multiple=True,
    )
    @option(
        "--tier NAME[=TO]",
        "Read only this tier, or give all its intervals one class.",
        multiple=True,
    )
    @option(
        "--columns ROLES",
        "A table's columns, in order (-,start,end,label) or by name (start=From,end=To).",
    )
    @option(
        "--time-unit UNIT",
        "The unit of times whose file states none: s, ms, or a rate such as 16000Hz.",
    )
    @option(
        "--speakers folder|PATTERN",
        'Take speaker ids from folder names, or from file names such as "{speaker}_*".',
    )
    @channel
    @functools.wraps(command)
    def with_reading(labels: tuple[str, ...], tier: tuple[str, ...], **rest: Any) -> Any:
        from breathbench.labels.options import Reading

        classes = pairs("--label", "FROM=TO, such as cough=ignore", labels, last=True)
        stated = {name: rest.pop(name) for name in ("speakers", "columns", "time_unit", "channel")}
        return command(reading=Reading(classes, tier, **stated), **rest)

    return with_reading


def loaded(dataset: str, flags: dict[str, Any], drafts: bool = False) -> "breathbench.Dataset":
    """The dataset, as `reading` and `source` describe it. Those two are taken out of `flags`."""
    reading, source = flags.pop("reading"), flags.pop("source")
    return breathbench.load_dataset(dataset, reading, source=source, drafts=drafts)
