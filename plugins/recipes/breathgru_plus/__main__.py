import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

import breathbench
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from recipes.breathgru_plus import data
from recipes.breathgru_plus.labels import by_rule, with_teacher
from recipes.corpus import FOLDER, Labeller, labelled

# Each round goes on from the last one's weights, on labels that those weights helped to make.
ROUNDS = (
    BreathGRUPlus(epochs=14, learning_rate=0.004),
    BreathGRUPlus(epochs=20, learning_rate=0.009),
    BreathGRUPlus(epochs=50, learning_rate=0.009),
)


@click.command()
@click.argument("librispeech", type=FOLDER)
@click.argument("noise", type=FOLDER)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The model folder.")
def main(librispeech: Path, noise: Path, out: Path) -> None:
    """Train the shipped breathgru-plus model on LibriSpeech utterances and clips of noise."""
    with tempfile.TemporaryDirectory() as folder:
        model = None
        for number in range(len(ROUNDS)):
            place = out if number == len(ROUNDS) - 1 else Path(folder) / str(number)
            model = train_round(number, librispeech, noise, model, place)


def train_round(number: int, speech: Path, noise: Path, start: Path | None, out: Path) -> Path:
    labeller: Labeller = by_rule
    by = "Silero's pauses and a rule for breath noise"
    if start:
        teacher = BreathGRUPlus(model=start, sensitivity=1.0, switch=0.1)
        teacher.load()
        labeller, by = partial(with_teacher, teacher), f"the rule and round {number}'s model"
    dataset = labelled(data.readers(speech, held_out=False), labeller, by)
    clips = data.noises(noise, held_out=False).recordings
    return breathbench.train(
        replace(dataset, recordings=dataset.recordings + clips),
        ROUNDS[number],
        out=out,
        start=start,
        seed=number,
        device="cpu",
        notes=f"No person made or checked these labels. Includes {len(clips)} ESC-10 noise clips.",
    )


if __name__ == "__main__":
    main()
