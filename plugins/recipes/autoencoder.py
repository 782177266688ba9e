"""Trains the shipped model: ``python -m recipes.autoencoder FOLDER``."""

from dataclasses import replace
from pathlib import Path

import click

import breathbench
from breathbench_plugins.autoencoder import Autoencoder

NOTES = "Trained without labels. Its model card is in docs/baselines.md."


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=Autoencoder.shipped_model,
    help="The model folder, by default the shipped one.",
)
def main(folder: Path, out: Path) -> None:
    """Train on FOLDER: LibriSpeech utterances, with a manifest that gives their reader ids."""
    try:
        dataset = breathbench.load_dataset(folder)
        # The corpus's name lets breathbench refuse to score the model on these readers.
        dataset = replace(dataset, card=replace(dataset.card, corpus="librispeech"))
        breathbench.train(dataset, Autoencoder(steps=10_000), out=out, device="cpu", notes=NOTES)
    except breathbench.InputError as error:
        raise click.UsageError(str(error)) from error


if __name__ == "__main__":
    main()
