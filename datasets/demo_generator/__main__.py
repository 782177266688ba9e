"""Makes the demo: ``python -m demo_generator [FOLDER]``, from `datasets/`."""

from pathlib import Path

import click
import numpy as np
import soundfile

import breathbench
from breathbench import SAMPLE_RATE
from breathbench_datasets.demo import FOLDER
from demo_generator.scene import BREATHING, ROOMS, compose
from demo_generator.sound import amplitude
from demo_generator.voices import speak

SPLITS = {
    "piper-cori": "train",
    "piper-john": "train",
    "flite-kal16": "train",
    "piper-ljspeech": "test",
    "flite-awb": "test",
    "flite-rms": "test",
    "flite-slt": "test",
}
# One recording a line, with a bar between its phrases.
SCRIPT = Path(__file__).with_name("script.txt")


def generate(folder: Path, seed: int = 0) -> None:
    """Each voice reads one line for each kind of breathing, in rooms that rotate."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = iter(SCRIPT.read_text("utf-8").splitlines())
    rows = ["audio,labels,speaker,split,breathing,room"]
    for number, (voice, split) in enumerate(breathbench.progress(SPLITS.items(), "Voices")):
        for kind, breathing in enumerate(BREATHING):
            rng = np.random.default_rng([seed, number, kind])
            room = list(ROOMS)[(number + kind) % len(ROOMS)]
            phrases = [speak(voice, f"{text.strip()}.") for text in next(lines).split("|")]
            sound, labels = compose(rng, phrases, breathing, room)
            sound *= amplitude(rng.uniform(-35, -30))
            stem = f"{voice}-{breathing}"
            soundfile.write(folder / f"{stem}.flac", sound, SAMPLE_RATE, compression_level=1.0)
            breathbench.write_labels(folder / f"{stem}.txt", labels)
            rows.append(f"{stem}.flac,{stem}.txt,{voice},{split},{breathing},{room}")
    breathbench.atomic_write(folder / "manifest.csv", "\n".join([*rows, ""]))
    breathbench.atomic_write(folder / "dataset.toml", (FOLDER / "dataset.toml").read_bytes())


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=FOLDER)
@click.option("--seed", type=click.IntRange(0), default=0, help="0 gives the bundled demo.")
def main(folder: Path, seed: int) -> None:
    """Write the synthetic demo dataset to FOLDER, by default over the bundled one."""
    try:
        generate(folder, seed)
    except breathbench.InputError as error:
        raise click.UsageError(str(error)) from error


if __name__ == "__main__":
    main()
