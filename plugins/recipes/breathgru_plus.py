"""Trains the shipped breathgru-plus: `python -m recipes.breathgru_plus DATA WORK --out MODEL`."""

import os
import shutil
from pathlib import Path

import click

import breathbench
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from recipes import data

# Epochs and peak learning rate. The first round starts from random weights. Each later one goes
# on from the last one's weights, on labels that those weights helped to make.
ROUNDS = ((15, 0.006), (45, 0.012), (150, 0.012))


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The model folder.")
def main(folder: Path, work: Path, out: Path) -> None:
    """FOLDER holds the audio. WORK keeps labels and finished rounds, so a run can be resumed."""
    model = None
    for number, (epochs, rate) in enumerate(ROUNDS, 1):
        place = work / f"round-{number}"
        if not (place / "model").exists():
            train_round(folder, place, model, epochs, rate, seed=number)
        model = place / "model"
    shutil.copytree(place / "model", out, dirs_exist_ok=True)


def train_round(
    folder: Path, work: Path, start: Path | None, epochs: float, rate: float, seed: int
) -> Path:
    parts = data.labelled(folder, work, teacher=start or data.TEACHER).values()
    rooms = data.load(folder, "rooms", held_out=False)
    segmenter = BreathGRUPlus(
        epochs=epochs,
        learning_rate=rate,
        augment=0.92,
        batch=96,
        rooms=Path(os.path.relpath(data.copied(rooms, work / "rooms"))),  # model.json shows it
        bfloat16=True,
    )
    return breathbench.train(
        data.joined(parts),
        segmenter,
        out=work / "model",
        start=start,
        seed=seed,
        device="cpu",
        indirect=[*parts, rooms],
        notes="All labels are model-labelled. No person made or checked them.",
    )


if __name__ == "__main__":
    main()
