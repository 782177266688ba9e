from pathlib import Path

import click

import breathbench
from recipes.corpus import FOLDER, two_parts


@click.command()
@click.argument("librispeech", type=FOLDER)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The model folder.")
def main(librispeech: Path, out: Path) -> None:
    """Train the shipped breathgru model on a folder of LibriSpeech utterances."""
    labelled, unlabelled = two_parts(librispeech)
    notes = "No person made or checked these labels. A breath label spans its whole pause."
    breathbench.train(
        labelled, "breathgru", out=out, unlabelled=unlabelled, device="cpu", notes=notes
    )


if __name__ == "__main__":
    main()
