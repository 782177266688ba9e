from pathlib import Path
from typing import Any

import click

from breathbench.cli import options


@click.command("measure")
@click.argument("dataset")
@click.option(
    "--segmenter",
    "-s",
    metavar="SPEC",
    help="Measure this segmenter's labels.  [default: the dataset's own, if it has any]",
)
@click.option("--out", type=options.PATH, metavar="DIR", required=True, help="Where to write.")
@click.option(
    "--clips",
    is_flag=True,
    help="Also write each event, and each recording's breaths and speech joined, as WAV. "
    "Clips are people's voices.",
)
@click.option("--overwrite", is_flag=True, help="Replace even tables that were edited.")
@options.reading
@options.source
@options.execution("plugins", "jobs", "timeout", "device")
def command(dataset: str, out: Path, **rest: Any) -> None:
    """Tabulate each recording and each event.

    DATASET is a folder, a manifest or a name from `breathbench list`. It writes recordings.csv and
    events.csv. Time that the dataset labels `ignore` is left out, even with --segmenter.
    """
    import breathbench

    loaded = breathbench.load_dataset(
        dataset, rest.pop("reading"), source=rest.pop("source"), drafts=bool(rest["segmenter"])
    )
    measures = breathbench.measure(loaded, out=out, **rest)
    breathbench.note(
        f"Wrote recordings.csv and events.csv to {out}. Labels: {measures.labelled_by}."
    )
    if measures.failures:
        raise SystemExit(1)
