from pathlib import Path
from typing import Any

import click

from breathbench.cli import options
from breathbench.core.errors import InputError


@click.command("agree")
@click.argument("reference")
@click.argument("other", required=False)
@click.option("--segmenter", "-s", metavar="SPEC", help="Compare with a segmenter, not with OTHER.")
@options.table_format
@click.option(
    "--plot", type=options.PATH, metavar="FILE", help="Save Bland-Altman plots: .png, .svg or .pdf."
)
@click.option(
    "--measure", "measures", multiple=True, metavar="NAME", help="Plot only this. It may repeat."
)
@click.option(
    "--disagreements", type=options.PATH, metavar="FILE", help="Save them all: .csv or .json."
)
@options.overwrite
@click.option("--dataset", help="The audio and speakers, if REFERENCE is label files alone.")
@click.option("--split", help="The split to use.  [default: all; with -s, test if there is one]")
@options.scoring
@options.reading
@options.source
@options.seed
@options.execution()
def command(
    reference: str,
    output_format: str,
    plot: Path | None,
    measures: tuple[str, ...],
    disagreements: Path | None,
    overwrite: bool,
    **rest: Any,
) -> None:
    """Report agreement between two raters, or with a segmenter.

    REFERENCE is a dataset, such as the folder of a review. OTHER is another, or label files for its
    recordings. It gives bias, limits of agreement, ICC, event F1 and kappa, with 95% intervals.
    """
    import breathbench
    from breathbench.files.guard import write_file
    from breathbench.results.records import format_records
    from breathbench.study.sides import load_audio

    if measures and not plot:
        raise InputError("--measure chooses what to plot. Add --plot FILE.")
    if disagreements and _format(disagreements) not in ("csv", "json"):
        raise InputError(f"Give --disagreements a name that ends in .csv or .json: {disagreements}")
    separate = rest.pop("dataset")
    audio = load_audio(separate or reference, rest.pop("reading"), rest.pop("source"))
    found = breathbench.agree(reference if separate else audio, dataset=separate and audio, **rest)
    picture = breathbench.plot_agreement(found, _format(plot), measures=measures) if plot else b""
    # The table first: if Excel holds it open, the plot stays as it was too.
    if disagreements:
        table = format_records(found.disagreements, _format(disagreements))
        write_file(disagreements, table, overwrite=overwrite)
    if plot:
        write_file(plot, picture, overwrite=overwrite)
    click.echo(breathbench.format_agreement(found, output_format), nl=False)


def _format(file: Path) -> str:
    return file.suffix.lower().removeprefix(".")
