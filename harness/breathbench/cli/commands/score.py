from typing import Any

import click

from breathbench.cli import options


@click.command("score")
@click.argument("reference")
@click.argument("prediction")
@options.table_format
@options.scoring
@click.option("--split", help="Score one split of a dataset.")
@options.reading
def command(reference: str, prediction: str, output_format: str, **rest: Any) -> None:
    """Score label files against reference labels.

    Give two label files, or two folders or tables whose recordings pair by name. REFERENCE can
    also be a dataset.
    """
    import breathbench

    scores = breathbench.score(reference, prediction, **rest)
    click.echo(breathbench.format_scores(scores, output_format), nl=False)
