"""Options that several commands share."""

import functools
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, get_args

import click

from breathbench.core.errors import InputError
from breathbench.execution.options import OPTIONS, execution_options
from breathbench.plugins.worker import shared_worker
from breathbench.scoring.rule import Average, Match

Command = Callable[..., Any]


class _Path(click.Path):
    """Expands `~`, as no shell does on Windows, or after `--out=`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)  # noqa: PTH111


class _LabelFormat(click.Choice[str]):
    """Its choices are looked up late, since importing every parser would slow down `--help`."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @functools.cached_property
    def choices(self) -> list[str]:  # type: ignore[override]
        from breathbench.labels.formats import WRITTEN

        return list(WRITTEN)


PATH, LABEL_FORMAT = _Path(path_type=Path), _LabelFormat()


def _channel(context: click.Context, parameter: click.Parameter, text: str | None) -> object:
    if text is None or text == "mix":
        return text
    if text.isdecimal() and int(text):
        return int(text)
    raise click.BadParameter("give a number from 1 (the left), or mix.")


channel = click.option(
    "--channel",
    metavar="N|mix",
    callback=_channel,
    help="The audio channel to use (1 is the left), where they hold different sound.",
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Seeds all that is random."
)
unlabelled = click.option(
    "--unlabelled",
    "--unlabeled",
    metavar="DATASET",
    help="More audio to learn from, without labels.",
)
adapt = click.option(
    "--adapt", is_flag=True, help="Train on from the shipped weights, not from scratch."
)
source = click.option(
    "--source", type=PATH, metavar="DIR", help="Your own copy of a public corpus; no download."
)
ranked_class = click.option(
    "--label",
    "--class",
    metavar="CLASS",
    help="The class to rank by, or overall.  [default: breath, if the labels mark it]",
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace even a file that breathbench did not generate."
)
table_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "markdown", "latex", "csv", "json"]),
    default="table",
    show_default=True,
)


def pairs(flag: str, shape: str, values: tuple[str, ...], *, last: bool = False) -> dict[str, str]:
    """Repeated `KEY=VALUE` options as a dict. `last` lets the key hold `=`, not the value."""
    found: dict[str, str] = {}
    for text in values:
        key, equals, value = text.rpartition("=") if last else text.partition("=")
        if not equals or not value:
            raise InputError(f"{flag} {text!r}: write it as {shape}.")
        if found.setdefault(key, value) != value:
            raise InputError(f"{flag} gives {key!r} two values. Keep one.")
    return found


def execution(*names: str, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """The flags for the named execution options, or else for all but those in `without`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def flagged(**values: Any) -> Any:
            with shared_worker(execution_options(values)["timeout"]) as worker:
                worker.start()  # it gets ready while the command is still importing
                return command(**values)

        for name, option in reversed(OPTIONS.items()):
            if name in (names or OPTIONS) and name not in without:
                words = option.usage.split()
                click.option(
                    *(word for word in words if word.startswith("-")),
                    name,
                    default=option.default,
                    type=option.number,
                    multiple=option.default == (),
                    metavar=words[-1] if words[-1].isupper() else None,
                    help=option.help,
                )(flagged)
        return flagged

    return decorate


def _together(*flags: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several flags as one decorator."""
    return lambda command: functools.reduce(lambda inner, flag: flag(inner), flags[::-1], command)


# The flags that override the card's scoring rule.
scoring = _together(
    click.option(
        "--match", type=click.Choice(get_args(Match)), help="How events pair.  [default: iou]"
    ),
    click.option("--overlap", type=float, help="Share of time that a pair needs.  [default: 0.5]"),
    click.option(
        "--tolerance", type=float, help="Seconds that a boundary may be off.  [default: 0.1]"
    ),
    click.option(
        "--average",
        type=click.Choice(get_args(Average)),
        help="Pool the counts, or average over recordings.  [default: pooled]",
    ),
    click.option(
        "--keep-touching", is_flag=True, default=None, help="Count touching rows as two events."
    ),
)


# The flags on what tuning aims for.
tuning = _together(
    click.option(
        "--metric",
        metavar="NAME",
        help="The metric to tune for.  [default: event_f1, or time_f1 for speech]",
    ),
    click.option(
        "--class",
        "tuned_class",
        metavar="NAME",
        help="The class to tune for, or overall.  [default: breath, if it is marked]",
    ),
    click.option(
        "--budget",
        type=int,
        metavar="N",
        help="Settings for a segmenter to try.  [default: 50]",
    ),
)


def reading(command: Command) -> Command:
    """The flags on how to read a user's files, handed to the command as one `reading`."""

    @click.option(
        "--label",
        multiple=True,
        metavar="FROM=TO",
        help="Read a label as a class of sound, ignore or background. FROM may be * for the rest.",
    )
    @click.option(
        "--tier",
        multiple=True,
        metavar="NAME[=TO]",
        help="Read only this tier, or give all its intervals one class.",
    )
    @click.option(
        "--columns",
        metavar="ROLES",
        help="A table's columns, in order (-,start,end,label) or by name (start=From,end=To).",
    )
    @click.option(
        "--time-unit",
        metavar="UNIT",
        help="The unit of times whose file states none: s, ms, or a rate such as 16000Hz.",
    )
    @click.option(
        "--speakers",
        metavar="folder|PATTERN",
        help='Take speaker ids from folder names, or from file names such as "{speaker}_*".',
    )
    @channel
    @functools.wraps(command)
    def with_reading(label: tuple[str, ...], tier: tuple[str, ...], **others: Any) -> Any:
        from breathbench.labels.options import Reading

        labels = pairs("--label", "FROM=TO, such as cough=ignore", label, last=True)
        stated = {
            name: others.pop(name) for name in ("speakers", "columns", "time_unit", "channel")
        }
        return command(reading=Reading(labels, tier, **stated), **others)

    return with_reading
