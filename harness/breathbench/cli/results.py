"""The commands that work on saved results: leaderboard, inspect and check."""

from pathlib import Path
from typing import Any

import click

import breathbench
from breathbench.cli import options
from breathbench.cli.options import option
from breathbench.core.errors import InputError
from breathbench.core.messages import note

commands = click.Group()


def _bins(context: click.Context, parameter: click.Parameter, text: str | None) -> object:
    try:
        if text and "," in text:
            return [float(edge) for edge in text.strip(",").split(",")]
        return None if text is None else int(text)
    except ValueError:
        raise click.BadParameter("give a number of bins, such as 4, or edges: 50,80") from None


@commands.command()
@click.argument("results", nargs=-1, required=True, type=options.PATH)
@options.formats(
    ["table", "markdown", "latex", "csv", "json", "html"],
    "[default: what the extension of --out suggests, or else table]",
    default=None,
)
@option(
    "--out FILE", "Write it here. A name in .xlsx gets the tables, and in .svg or .pdf the charts."
)
@option("--metric TEXT", "The metric to rank by.  [default: event_f1; time_f1 without breaths]")
@options.ranked_class
@option("--compare A B", "Two segmenters' paired differences.", nargs=2)
@option("--full", "Print every table, not only the main ones.")
@option(
    "--chart NAME", "Only this chart: ranking, precision-recall, overlap, tolerance or breath-time."
)
@option("--by COLUMN", "Add a table by a column of the manifest.")
@option(
    "--bins N|EDGES",
    "For a column of numbers: how many bins (0 for none), or edges such as 50,80.",
    callback=_bins,
)
@option(
    "--spectrograms N",
    "Put pictures of the N worst recordings in the HTML page. They can identify a speaker.",
    type=click.IntRange(min=0),
    default=0,
)
@option("--segmenter -s NAME", "Whose errors they show.  [default: the leader]")
@option("--verify", "Score every prediction again, against --dataset.")
@option("--dataset DATASET", "Your copy of a dataset, or where it moved.", multiple=True)
@options.seed
@options.overwrite
def leaderboard(
    format: str | None, out: Path | None, chart: str | None, overwrite: bool, **rest: Any
) -> None:
    """Rank segmenters, with intervals and ties.

    RESULTS are folders that `run --out` wrote, or folders of those. Results that differ in dataset,
    condition or scoring rule go on separate boards.
    """
    from breathbench.leaderboards.formatting import format_for

    format = format_for(out, format)
    shown = {name: rest.pop(name) for name in ("compare", "full")}
    if rest["spectrograms"] and format != "html":
        raise InputError("Only the HTML page can hold spectrograms. Add --format html.")
    if (figure := format in ("svg", "pdf")) and (shown["compare"] or rest["by"]):
        raise InputError("--compare and --by make tables, which a figure cannot hold.")
    if chart and not figure:
        raise InputError("--chart is for a figure. Give --out a name that ends in .svg or .pdf.")
    boards = breathbench.leaderboard(**rest)
    if out:
        breathbench.save_leaderboard(boards, out, format, chart=chart, overwrite=overwrite, **shown)
        note(f"Wrote {out}.")
    else:
        text = breathbench.format_leaderboard(boards, format, **shown)
        # As bytes, because a page says that it is UTF-8 whatever the terminal's encoding.
        click.echo(text if format == "table" else text.encode(), nl=False)


@commands.command()
@click.argument("result", type=options.PATH)
@click.argument("recording", required=False)
@option("--segmenter -s NAME", "[default: all]", "segmenters", multiple=True)
@option("--metric TEXT", "The metric to rank by.", default="event_f1", show_default=True)
@options.ranked_class
@option("--top INTEGER", "Recordings to list for each segmenter.", default=5, show_default=True)
@options.table_format
@option("--out FILE", "The picture.  [default: RECORDING.png]")
@option("--start SECONDS", "Draw from here.", default=0.0)
@option("--end SECONDS", "Draw up to here.")
@option("--dataset DATASET", "Where the dataset is now, if it has moved.")
@options.overwrite
def inspect(
    recording: str | None, format: str, out: Path | None, overwrite: bool, **rest: Any
) -> None:
    """List a result's worst recordings, or draw one.

    With RECORDING, an id from that list, it draws the spectrogram with the reference and every
    segmenter beneath it.
    """
    from breathbench.files.guard import write_file
    from breathbench.workflows.inspection import format_worst

    ranking = {name: rest.pop(name) for name in ("metric", "label", "top")}
    view = {name: rest.pop(name) for name in ("start", "end", "dataset")}
    if recording is not None:
        out = out or Path(f"{Path(recording).name}.png")
        if out.suffix.lower() != ".png":
            raise InputError(
                f"The picture is a PNG. Give --out a name that ends in .png, not {out}."
            )
        picture = breathbench.plot_recording(recording=recording, **view, **rest)
        write_file(out, picture, overwrite=overwrite)
        note(f"Wrote {out}.")
    elif out or view["start"] or view["end"] is not None:
        raise InputError("--out, --start and --end are for a picture. Name a RECORDING to draw.")
    else:
        click.echo(format_worst(breathbench.worst_recordings(**ranking, **rest), format), nl=False)


@commands.command()
@click.argument("baseline", type=options.PATH)
@click.argument("candidate", type=options.PATH, required=False)
@option("--config FILE", "Tolerances, in TOML.")
@option("--accept-improvements", "Let changes for the better pass.")
@option("--accept", "Make the candidate the new baseline.")
@options.formats(["table", "markdown", "junit", "json"])
@option("--dataset DATASET", "Where the baseline's dataset is now.")
@option("--unlabelled --unlabeled DATASET", "And its unlabelled audio.")
@options.predictions("And its label files.")
@options.execution(without=["cache"])
def check(format: str, **rest: Any) -> None:
    """Catch drift from a saved result.

    BASELINE and CANDIDATE are folders from `breathbench run --out`. With no candidate, it runs
    what the baseline records again, with today's code and no cached predictions.

    The exit status is 0 for no drift, 1 for drift, and 2 if the dataset or scoring rule differs.
    """
    report = breathbench.check(**rest)
    click.echo(breathbench.format_drift(report, format), nl=False)
    if report.drifted and not report.accepted:
        raise SystemExit(1)
