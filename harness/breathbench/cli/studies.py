"""The commands that take a study from recordings to measures: segment, review, measure, agree."""

from pathlib import Path
from typing import Any

import click

import breathbench
from breathbench.cli import options
from breathbench.cli.options import option
from breathbench.core.errors import InputError
from breathbench.core.messages import note

commands = click.Group()


@commands.command()
@click.argument("audio", nargs=-1, required=True)
@option(
    "--segmenter -s SPEC",
    "NAME or NAME:key=value,key=value.  [default: marked in `breathbench list`]",
)
@option("--out DIR", "Write a file for each recording.")
@click.option(
    "--format",
    type=options.LabelFormat(),
    default="audacity",
    show_default=True,
    help="csv, rttm and json carry each event's confidence.",
)
@option("--summary", "Tabulate breath rate, lengths and shares of time.")
@option("--pictures --picture", "Draw each recording with its labels.")
@option("--overwrite", "Replace even files that were written by others.")
@options.channel
@options.source
@options.execution()
def segment(out: Path | None, format: str, summary: bool, source: Path | None, **rest: Any) -> None:
    """Cut recordings into speech and breath.

    AUDIO is files, folders, a manifest or a name from `breathbench list`. Without --out, the labels
    of one recording are printed, or the summary, or with --format csv or rttm the labels of many.
    """
    from breathbench.dataset.discovery import audio_path
    from breathbench.labels.writing import format_table

    paths = [audio_path(given, source) for given in rest.pop("audio")]
    rest["single"] = not (out or summary or format in ("csv", "rttm"))
    batch = breathbench.segment_files(paths, out=out, format=format, summary=summary, **rest)
    cut = [item for item in batch if not item.prediction.error]
    if out:
        note(f"Wrote the labels of {len(cut)} of {len(batch)} recordings to {out}.")
    elif summary:
        from breathbench.results.records import format_records

        table = breathbench.summarise_batch(batch)
        click.echo(format_records(table, "json" if format == "json" else "csv"), nl=False)
    elif format == "csv" and len(batch) > 1:
        segments = {item.id: item.prediction.segments for item in cut}
        confidences = {item.id: item.prediction.confidences for item in cut}
        click.echo(format_table(segments, confidences), nl=False)
    else:
        click.echo("".join(item.format(format) for item in cut), nl=False)
    if len(cut) < len(batch):
        raise SystemExit(2 if any(item.prediction.bad_input for item in batch) else 1)


@commands.command()
@click.argument("dataset")
@option("--out DIR", "The folder for the reviewed labels.")
@option("--rater NAME", "Who is reviewing.", default="")
@option(
    "--segmenter -s SPEC",
    "Start from this segmenter's drafts.  [default: the dataset's labels, if it has any]",
)
@option("--blank", "Start with no labels.")
@option(
    "--from DIR",
    "A rater's folder. Give two, to settle their disagreements.",
    "consensus_of",
    multiple=True,
)
@option("--praat", "Write a WAV beside each TextGrid; no page.")
@option(
    "--mark-reviewed PATTERN",
    "Mark recordings as reviewed, by name or with wildcards; no page. It may repeat.",
    multiple=True,
)
@option("--status", "List the recordings; no page.")
@option("--no-browser", "Only print the page's address.")
@options.reading
@options.source
@options.execution("plugins", "jobs", "timeout", "device")
def review(dataset: str, status: bool, no_browser: bool, **rest: Any) -> None:
    """Correct labels in your browser.

    DATASET is a folder, a manifest or a name from `breathbench list`. Its own files never change.
    The folder from --out is a dataset for the other commands, which leave out its unreviewed
    drafts. To carry on, repeat the command, or give that folder as DATASET.
    """
    from breathbench.reports.tables import Table

    loaded = options.loaded(dataset, rest, drafts=True)
    serve = not (status or rest["praat"] or rest["mark_reviewed"])
    table = breathbench.review(loaded, serve=serve, browser=not no_browser, **rest)
    if not serve:
        headers, rows = list(table.columns), table.to_numpy().tolist()
        click.echo(Table("Recordings", headers, rows, prose=headers[1:]).render("table"))
    note(f"{sum(table['status'] == 'reviewed')} of {len(table)} recordings are reviewed.")


@commands.command()
@click.argument("dataset")
@option(
    "--segmenter -s SPEC",
    "Measure this segmenter's labels.  [default: the dataset's own, if it has any]",
)
@option("--out DIR", "Where to write.", required=True)
@option(
    "--clips",
    "Also write each event, and each recording's breaths and speech joined, as WAV. "
    "Clips are people's voices.",
)
@option("--overwrite", "Replace even tables that were edited.")
@options.reading
@options.source
@options.execution("plugins", "jobs", "timeout", "device")
def measure(dataset: str, out: Path, **rest: Any) -> None:
    """Tabulate each recording and each event.

    DATASET is a folder, a manifest or a name from `breathbench list`. It writes recordings.csv and
    events.csv. Time that the dataset labels `ignore` is left out, even with --segmenter.
    """
    loaded = options.loaded(dataset, rest, drafts=bool(rest["segmenter"]))
    measures = breathbench.measure(loaded, out=out, **rest)
    note(f"Wrote recordings.csv and events.csv to {out}. Labels: {measures.labelled_by}.")
    if measures.failures:
        raise SystemExit(1)


@commands.command()
@click.argument("reference")
@click.argument("other", required=False)
@option("--segmenter -s SPEC", "Compare with a segmenter, not with OTHER.")
@options.table_format
@option("--plot FILE", "Save Bland-Altman plots: .png, .svg or .pdf.")
@option("--measure NAME", "Plot only this. It may repeat.", "measures", multiple=True)
@option("--disagreements FILE", "Save them all: .csv or .json.")
@options.overwrite
@option("--dataset TEXT", "The audio and speakers, if REFERENCE is label files alone.")
@option("--split TEXT", "The split to use.  [default: all; with -s, test if there is one]")
@options.scoring
@options.reading
@options.source
@options.seed
@options.execution()
def agree(
    format: str, plot: Path | None, disagreements: Path | None, overwrite: bool, **rest: Any
) -> None:
    """Report agreement between two raters, or with a segmenter.

    REFERENCE is a dataset, such as the folder of a review. OTHER is another, or label files for its
    recordings. It gives bias, limits of agreement, ICC, event F1 and kappa, with 95% intervals.
    """
    from breathbench.files.guard import write_file
    from breathbench.results.records import format_records
    from breathbench.study.sides import load_audio

    if (measures := rest.pop("measures")) and not plot:
        raise InputError("--measure chooses what to plot. Add --plot FILE.")
    if disagreements and _format(disagreements) not in ("csv", "json"):
        raise InputError(f"Give --disagreements a name that ends in .csv or .json: {disagreements}")
    key = "dataset" if rest["dataset"] else "reference"  # the argument that has the audio
    rest[key] = load_audio(rest[key], rest.pop("reading"), rest.pop("source"))
    found = breathbench.agree(**rest)
    picture = breathbench.plot_agreement(found, _format(plot), measures=measures) if plot else b""
    # The table first: if Excel holds it open, the plot stays as it was too.
    if disagreements:
        table = format_records(found.disagreements, _format(disagreements))
        write_file(disagreements, table, overwrite=overwrite)
    if plot:
        write_file(plot, picture, overwrite=overwrite)
    click.echo(breathbench.format_agreement(found, format), nl=False)


def _format(file: Path) -> str:
    return file.suffix.lower().removeprefix(".")
