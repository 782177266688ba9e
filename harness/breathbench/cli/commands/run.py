from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from breathbench.cli import options
from breathbench.core.messages import argument

if TYPE_CHECKING:
    import pandas as pd


@click.command("run")
@click.argument("dataset", default="demo")
@click.option(
    "--segmenter",
    "-s",
    "segmenters",
    multiple=True,
    metavar="SPEC",
    help="NAME or NAME:key=value,key=value. Repeat it for several.  [default: all]",
)
@click.option(
    "--predictions", multiple=True, metavar="NAME=DIR", help="Enter another program's label files."
)
@click.option("--out", type=options.PATH, metavar="DIR", help="Save the result folder.")
@options.table_format
@options.scoring
@click.option("--split", help="The split to score.  [default: test, if there is one]")
@options.reading
@options.source
@click.option("--train", is_flag=True, help="Train on the dataset's train split first.")
@click.option("--folds", type=int, metavar="K", help="Cross-validate by speaker.")
@click.option(
    "--tune", is_flag=True, help="Tune each segmenter first: on the dev split, or within --folds."
)
@options.tuning
@options.unlabelled
@options.adapt
@click.option(
    "--condition",
    "conditions",
    multiple=True,
    metavar="KEY=VALUE,...",
    help="Compare clean audio with degraded: snr, noise, gain, rate, mp3, reverb.",
)
@click.option("--robustness", is_flag=True, help="Compare it under a standard set of conditions.")
@options.seed
@options.execution()
def command(
    dataset: str,
    segmenters: tuple[str, ...],
    predictions: tuple[str, ...],
    conditions: tuple[str, ...],
    robustness: bool,
    output_format: str,
    **rest: Any,
) -> None:
    """Score segmenters on a dataset.

    DATASET is a folder of audio and label files, or a name from `breathbench list`. The default is
    the synthetic demo.
    """
    import breathbench
    from breathbench.audio.conditions import STANDARD

    scores = breathbench.run(
        breathbench.load_dataset(dataset, rest.pop("reading"), source=rest.pop("source")),
        segmenters or None,
        predictions=options.pairs("--predictions", "NAME=DIR", predictions),
        conditions=[*STANDARD * robustness, *conditions],
        label=rest.pop("tuned_class"),
        **rest,
    )
    click.echo(breathbench.format_scores(scores, output_format), nl=False)
    if output_format == "table":
        click.echo(_ending(scores, rest["out"]))
    if scores["failures"].any():
        raise SystemExit(1)


def _ending(scores: "pd.DataFrame", out: Path | None) -> str:
    from breathbench.reports.scores import summary_table

    alone = scores["segmenter"].nunique() == 1 or scores["condition"].nunique() > 1
    summary = "" if alone else f"\n{summary_table(scores).render('table')}\n"
    first = "run" if out else "add --out DIR, and then run"
    folder = argument(out or "DIR")
    return f"{summary}\nFor intervals and ties, {first}:\n  breathbench leaderboard {folder}"
