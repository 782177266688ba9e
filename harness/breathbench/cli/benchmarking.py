"""The commands that work on a labelled dataset: validate, run, score, train and tune."""

from pathlib import Path
from typing import Any

import click

import breathbench
from breathbench.cli import options
from breathbench.cli.options import option
from breathbench.core.errors import InputError
from breathbench.core.messages import argument, counted, note

commands = click.Group()


@commands.command()
@click.argument("dataset", default="demo")
@options.source
@options.reading
def validate(dataset: str, **rest: Any) -> None:
    """Summarise a dataset and list all its problems.

    It finds unpaired files, faulty labels, damaged or duplicate audio, and speakers in two splits.
    Exits with 2 if there are any.
    """
    validation = breathbench.validate(dataset, **rest)
    click.echo(validation.summary, nl=False)
    if problems := validation.problems:
        raise InputError("\n".join([counted(len(problems), "problem") + ":", *problems]))
    click.echo("No problems found.")


@commands.command()
@click.argument("dataset", default="demo")
@option(
    "--segmenter -s SPEC",
    "NAME or NAME:key=value,key=value. Repeat it for several.  [default: all]",
    multiple=True,
)
@options.predictions("Enter another program's label files.")
@option("--out DIR", "Save the result folder.")
@options.table_format
@options.scoring
@option("--split TEXT", "The split to score.  [default: test, if there is one]")
@options.reading
@options.source
@option("--train", "Train on the dataset's train split first.")
@option("--folds K", "Cross-validate by speaker.", type=int)
@option("--tune", "Tune each segmenter first: on the dev split, or within --folds.")
@options.tuning
@options.training
@option(
    "--condition KEY=VALUE,...",
    "Compare clean audio with degraded: snr, noise, gain, rate, mp3, reverb.",
    multiple=True,
)
@option("--robustness", "Compare it under a standard set of conditions.")
@options.seed
@options.execution()
def run(dataset: str, out: Path | None, format: str, robustness: bool, **rest: Any) -> None:
    """Score segmenters on a dataset.

    DATASET is a folder of audio and label files, or a name from `breathbench list`. The default is
    the synthetic demo.
    """
    from breathbench.audio.conditions import STANDARD
    from breathbench.reports.scores import summary_table

    conditions = [*(STANDARD if robustness else ()), *rest.pop("condition")]
    loaded, segmenters = options.loaded(dataset, rest), rest.pop("segmenter") or None
    scores = breathbench.run(loaded, segmenters, conditions=conditions, out=out, **rest)
    click.echo(breathbench.format_scores(scores, format), nl=False)
    if format == "table":
        if scores["segmenter"].nunique() > 1 and scores["condition"].nunique() == 1:
            click.echo(f"\n{summary_table(scores).render('table')}")
        click.echo(f"\nFor intervals and ties, {'run' if out else 'add --out DIR, and then run'}:")
        click.echo(f"  breathbench leaderboard {argument(out or 'DIR')}")
    if scores["failures"].any():
        raise SystemExit(1)


@commands.command()
@click.argument("reference")
@click.argument("prediction")
@options.table_format
@options.scoring
@option("--split TEXT", "Score one split of a dataset.")
@options.reading
def score(format: str, **rest: Any) -> None:
    """Score label files against reference labels.

    Give two label files, or two folders or tables whose recordings pair by name. REFERENCE can
    also be a dataset.
    """
    click.echo(breathbench.format_scores(breathbench.score(**rest), format), nl=False)


@commands.command()
@click.argument("dataset")
@option("--segmenter -s SPEC", "NAME or NAME:key=value,key=value.", required=True)
@option("--out MODEL", "The model folder.", required=True)
@options.training
@option("--split TEXT", "The split to learn from.  [default: train, if there is one]")
@options.reading
@options.source
@options.seed
@options.execution("plugins", "timeout", "device")
def train(dataset: str, segmenter: str, out: Path, **rest: Any) -> None:
    """Train a segmenter on your recordings.

    Recordings of DATASET that have no label file are learnt from as unlabelled.
    """
    loaded = options.loaded(dataset, rest)
    breathbench.train(loaded, segmenter, out=out, **rest)
    spec = f"{segmenter.partition(':')[0]}:model={out}"
    note(f"Saved. Use it with: -s {argument(spec)}")


@commands.command()
@click.argument("dataset")
@option(
    "--segmenter -s SPEC",
    "NAME, or NAME:key=value,key=value to hold those parameters.",
    required=True,
    multiple=True,
)
@option(
    "--vary NAME[=VALUES]",
    "Vary only these parameters, over LOW..HIGH or A,B,C.  [default: the declared ranges]",
    multiple=True,
)
@options.tuning
@options.formats(
    ["table", "spec", "csv", "json"],
    "spec is the best setting alone; csv and json have every setting.",
)
@options.scoring
@option("--split TEXT", "The split to tune on.  [default: dev, or else all but test]")
@options.reading
@options.source
@options.seed
@options.execution()
def tune(dataset: str, vary: tuple[str, ...], format: str, **rest: Any) -> None:
    """Find a segmenter's best settings on a dataset.

    To compare tuned segmenters on recordings that did not choose their settings, use `run --tune`.
    """
    from breathbench.results.records import format_records

    segmenter, *others = rest.pop("segmenter")
    if others:
        raise InputError("tune takes one -s. To compare several, use `breathbench run --tune`.")
    ranges = options.pairs("--vary", "NAME=LOW..HIGH", [v for v in vary if "=" in v])
    varied = dict.fromkeys(v.partition("=")[0] for v in vary) | ranges
    loaded = options.loaded(dataset, rest)
    found = breathbench.tune(loaded, segmenter, vary=varied, **rest)
    if format == "table":
        click.echo(f"{found}\n\nTo use the best:\n  -s {argument(found.spec)}")
    elif format == "spec":
        click.echo(found.spec)
    else:
        click.echo(format_records(found.table, format), nl=False)
    if found.table["failures"].iloc[0]:
        raise SystemExit(1)
