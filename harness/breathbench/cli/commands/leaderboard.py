from pathlib import Path
from typing import Any

import click

from breathbench.cli import board_options, options
from breathbench.core.errors import InputError

_FORMATS = {".txt": "table", ".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json"}
_FORMATS |= {".html": "html", ".htm": "html"}


@click.command("leaderboard")
@click.argument("results", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(list(dict.fromkeys(_FORMATS.values()))),
    help="[default: what the extension of --out suggests, or else table]",
)
@click.option("--out", type=options.PATH, metavar="FILE", help="Write it here instead of printing.")
@board_options.metric
@board_options.label
@click.option("--by", metavar="COLUMN", help="Split the tables by a column of the manifest.")
@click.option(
    "--spectrograms",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Put pictures of the N worst recordings in the HTML page. They can identify a speaker.",
)
@click.option(
    "--dataset", multiple=True, metavar="DATASET", help="Where a dataset is now, if it has moved."
)
@options.seed
@board_options.overwrite
def command(
    results: tuple[Path, ...],
    output_format: str | None,
    out: Path | None,
    overwrite: bool,
    **rest: Any,
) -> None:
    """Rank segmenters, with intervals and ties.

    RESULTS are folders that `run --out` wrote, or folders of those. Results that differ in dataset,
    condition or scoring rule go on separate boards.
    """
    import breathbench
    from breathbench.files.guard import write_file

    output_format = _format_for(out, output_format)
    if rest["spectrograms"] and output_format != "html":
        raise InputError("Only the HTML page can hold spectrograms. Add --format html.")
    text = breathbench.format_leaderboard(breathbench.leaderboard(results, **rest), output_format)
    if out:
        write_file(out, text, overwrite=overwrite)
        breathbench.note(f"Wrote {out}.")
    else:
        # As bytes, because a page says that it is UTF-8 whatever the terminal's encoding.
        click.echo(text if output_format == "table" else text.encode(), nl=False)


def _format_for(out: Path | None, chosen: str | None) -> str:
    if not out or not out.suffix or out.is_dir():
        return chosen or "table"
    if (named := _FORMATS.get(out.suffix.lower())) is None:
        raise InputError(
            f"breathbench does not write {out.suffix} leaderboards. "
            f"Give --out a name that ends in one of {', '.join(_FORMATS)}."
        )
    return chosen or named
