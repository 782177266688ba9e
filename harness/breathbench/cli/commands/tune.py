from typing import Any

import click

from breathbench.cli import options
from breathbench.core.errors import InputError
from breathbench.core.messages import argument


@click.command("tune")
@click.argument("dataset")
@click.option(
    "--segmenter",
    "-s",
    "segmenters",
    required=True,
    multiple=True,
    metavar="SPEC",
    help="NAME, or NAME:key=value,key=value to hold those parameters.",
)
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME[=VALUES]",
    help="Vary only these parameters, over LOW..HIGH or A,B,C.  [default: the declared ranges]",
)
@options.tuning
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "spec", "csv", "json"]),
    default="table",
    help="spec is the best setting alone; csv and json have every setting.",
)
@options.scoring
@click.option("--split", help="The split to tune on.  [default: dev, or else all but test]")
@options.reading
@options.source
@options.seed
@options.execution()
def command(
    dataset: str,
    segmenters: tuple[str, ...],
    vary: tuple[str, ...],
    output_format: str,
    **rest: Any,
) -> None:
    """Find a segmenter's best settings on a dataset.

    To compare tuned segmenters on recordings that did not choose their settings, use `run --tune`.
    """
    import breathbench
    from breathbench.results.records import format_records

    if len(segmenters) > 1:
        raise InputError("tune takes one -s. To compare several, use `breathbench run --tune`.")
    ranges = options.pairs("--vary", "NAME=LOW..HIGH", tuple(v for v in vary if "=" in v))
    found = breathbench.tune(
        breathbench.load_dataset(dataset, rest.pop("reading"), source=rest.pop("source")),
        segmenters[0],
        vary=dict.fromkeys(v.partition("=")[0] for v in vary) | ranges,
        label=rest.pop("tuned_class"),
        **rest,
    )
    if output_format == "table":
        click.echo(f"{found}\n\nTo use the best:\n  -s {argument(found.spec)}")
    elif output_format == "spec":
        click.echo(found.spec)
    else:
        click.echo(format_records(found.table, output_format), nl=False)
    if found.table["failures"].iloc[0]:
        raise SystemExit(1)
