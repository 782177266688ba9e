from pathlib import Path
from typing import Any

import click

from breathbench.cli import options
from breathbench.core.messages import argument


@click.command("train")
@click.argument("dataset")
@click.option(
    "--segmenter", "-s", required=True, metavar="SPEC", help="NAME or NAME:key=value,key=value."
)
@click.option("--out", required=True, type=options.PATH, metavar="MODEL", help="The model folder.")
@options.unlabelled
@options.adapt
@click.option("--split", help="The split to learn from.  [default: train, if there is one]")
@options.reading
@options.source
@options.seed
@options.execution("plugins", "timeout", "device")
def command(dataset: str, segmenter: str, out: Path, **rest: Any) -> None:
    """Train a segmenter on your recordings.

    Recordings of DATASET that have no label file are learnt from as unlabelled.
    """
    import breathbench

    loaded = breathbench.load_dataset(dataset, rest.pop("reading"), source=rest.pop("source"))
    breathbench.train(loaded, segmenter, out=out, **rest)
    spec = f"{segmenter.partition(':')[0]}:model={out}"
    breathbench.note(f"Saved. Use it with: -s {argument(spec)}")
