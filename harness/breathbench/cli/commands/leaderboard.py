from pathlib import Path
from typing import Any

import click

from breathbench.cli import options
from breathbench.core.errors import InputError


def _bins(context: click.Context, parameter: click.Parameter, text: str | None) -> object:
    try:
        if text and "," in text:
            return [float(edge) for edge in text.strip(",").split(",")]
        return None if text is None else int(text)
    except ValueError:
        raise click.BadParameter("give a number of bins, such as 4, or edges: 50,80") from None


@click.command("leaderboard")
@click.argument("results", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "markdown", "latex", "csv", "json", "html"]),
    help="[default: what the extension of --out suggests, or else table]",
)
@click.option(
    "--out",
    type=options.PATH,
    metavar="FILE",
    help="Write it here. A name in .xlsx gets the tables, and in .svg or .pdf the charts.",
)
@click.option(
    "--metric", help="The metric to rank by.  [default: event_f1; time_f1 without breaths]"
)
@options.ranked_class
@click.option("--compare", nargs=2, metavar="A B", help="Two segmenters' paired differences.")
@click.option("--full", is_flag=True, help="Print every table, not only the main ones.")
@click.option(
    "--chart",
    metavar="NAME",
    help="Only this chart: ranking, precision-recall, overlap, tolerance or breath-time.",
)
@click.option("--by", metavar="COLUMN", help="Add a table by a column of the manifest.")
@click.option(
    "--bins",
    metavar="N|EDGES",
    callback=_bins,
    help="For a column of numbers: how many bins (0 for none), or edges such as 50,80.",
)
@click.option(
    "--spectrograms",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Put pictures of the N worst recordings in the HTML page. They can identify a speaker.",
)
@click.option(
    "--segmenter", "-s", metavar="NAME", help="Whose errors they show.  [default: the leader]"
)
@click.option("--verify", is_flag=True, help="Score every prediction again, against --dataset.")
@click.option(
    "--dataset", multiple=True, metavar="DATASET", help="Your copy of a dataset, or where it moved."
)
@options.seed
@options.overwrite
def command(
    results: tuple[Path, ...],
    output_format: str | None,
    out: Path | None,
    chart: str | None,
    overwrite: bool,
    **rest: Any,
) -> None:
    """Rank segmenters, with intervals and ties.

    RESULTS are folders that `run --out` wrote, or folders of those. Results that differ in dataset,
    condition or scoring rule go on separate boards.
    """
    import breathbench
    from breathbench.leaderboards.formatting import format_for

    output_format = format_for(out, output_format)
    shown = {name: rest.pop(name) for name in ("compare", "full")}
    if rest["spectrograms"] and output_format != "html":
        raise InputError("Only the HTML page can hold spectrograms. Add --format html.")
    if (figure := output_format in ("svg", "pdf")) and (shown["compare"] or rest["by"]):
        raise InputError("--compare and --by make tables, which a figure cannot hold.")
    if chart and not figure:
        raise InputError("--chart is for a figure. Give --out a name that ends in .svg or .pdf.")
    boards = breathbench.leaderboard(results, **rest)
    if out:
        breathbench.save_leaderboard(
            boards, out, output_format, chart=chart, overwrite=overwrite, **shown
        )
        breathbench.note(f"Wrote {out}.")
    else:
        text = breathbench.format_leaderboard(boards, output_format, **shown)
        # As bytes, because a page says that it is UTF-8 whatever the terminal's encoding.
        click.echo(text if output_format == "table" else text.encode(), nl=False)
