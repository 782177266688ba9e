from pathlib import Path
from typing import Any

import click

from breathbench.cli import options


@click.command("check")
@click.argument("baseline", type=options.PATH)
@click.argument("candidate", type=options.PATH, required=False)
@click.option("--config", type=options.PATH, metavar="FILE", help="Tolerances, in TOML.")
@click.option("--accept-improvements", is_flag=True, help="Let changes for the better pass.")
@click.option("--accept", is_flag=True, help="Make the candidate the new baseline.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "markdown", "junit", "json"]),
    default="table",
    show_default=True,
)
@click.option("--dataset", metavar="DATASET", help="Where the baseline's dataset is now.")
@click.option("--unlabelled", "--unlabeled", metavar="DATASET", help="And its unlabelled audio.")
@click.option("--predictions", multiple=True, metavar="NAME=DIR", help="And its label files.")
@options.execution(without=["cache"])
def command(
    baseline: Path,
    candidate: Path | None,
    predictions: tuple[str, ...],
    output_format: str,
    **rest: Any,
) -> None:
    """Catch drift from a saved result.

    BASELINE and CANDIDATE are folders from `breathbench run --out`. With no candidate, it runs
    what the baseline records again, with today's code and no cached predictions.

    The exit status is 0 for no drift, 1 for drift, and 2 if the dataset or scoring rule differs.
    """
    import breathbench

    moved = options.pairs("--predictions", "NAME=DIR", predictions)
    report = breathbench.check(baseline, candidate, predictions=moved, **rest)
    click.echo(breathbench.format_drift(report, output_format), nl=False)
    if report.drifted and not report.accepted:
        raise SystemExit(1)
