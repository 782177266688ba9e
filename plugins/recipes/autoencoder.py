"""Trains the shipped autoencoder: `python -m recipes.autoencoder DATA --out MODEL`."""

from pathlib import Path

import click

import breathbench
from breathbench_plugins.autoencoder import Autoencoder
from recipes import data


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The model folder.")
def main(folder: Path, out: Path) -> None:
    """FOLDER holds the audio, as recipes/data.py describes."""
    breathbench.train(
        data.load(folder, "librispeech-train", held_out=False),
        Autoencoder(steps=10_000),
        out=out,
        unlabelled=data.load(folder, "coswara-train", held_out=False),
        device="cpu",
        notes="Trained without labels. Its model card is in docs/baselines.md.",
    )


if __name__ == "__main__":
    main()
