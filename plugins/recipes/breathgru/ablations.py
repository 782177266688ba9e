"""What each part of BreathGRU is worth."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd

import breathbench
from breathbench_plugins.breathgru import BreathGRU
from recipes.corpus import FOLDER, two_parts
from recipes.intervals import (
    COUNTS,
    breaths_by_speaker,
    f1,
    interval,
    resampled_f1,
)

_SEEDS = (0, 1, 2)
_FULL = "as published"
_REPORTED = [
    *(("breath", metric) for metric in ("event_precision", "event_recall", "time_recall")),
    ("speech", "time_f1"),
]


@click.command()
@click.argument("librispeech", type=FOLDER)
@click.argument("evaluation", type=FOLDER)
@click.option("--every", default=4, show_default=True, help="Train on every n-th recording.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="Folder for the CSVs.")
def main(librispeech: Path, evaluation: Path, every: int, out: Path) -> None:
    """Train each variant with three seeds on LIBRISPEECH, and score it on EVALUATION."""
    labelled, unlabelled = (part.only(part.recordings[::every]) for part in two_parts(librispeech))
    dataset = breathbench.load_dataset(evaluation)
    rows, counts = [], dict[str, list[pd.DataFrame]]()
    for seed in _SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            for variant, segmenter in _variants(labelled, unlabelled, seed, Path(folder)):
                result = breathbench.benchmark(dataset, [segmenter], match="shorter", jobs=1)
                counts.setdefault(variant, []).append(breaths_by_speaker(result))
                values = result.scores.set_index(["label", "metric"])["value"]
                wanted = [("breath", "event_f1"), *_REPORTED]
                rows.append(
                    {"variant": variant, "seed": seed} | {" ".join(k): values[k] for k in wanted}
                )
                breathbench.note(f"Seed {seed}, {variant}: F1 {values['breath', 'event_f1']:.3f}")
    runs = pd.DataFrame(rows)
    summary = runs.drop(columns="seed").groupby("variant", sort=False).mean()
    stacked = {
        name: np.stack([t[COUNTS].to_numpy() for t in each]) for name, each in counts.items()
    }
    draws = {name: resampled_f1(values) for name, values in stacked.items()}
    means = pd.Series({name: f1(values.sum(axis=1)).mean() for name, values in stacked.items()})
    summary.insert(1, "95% interval", [interval(values) for values in draws.values()])
    summary.insert(2, "change", means - means[_FULL])
    summary.insert(3, "its 95% interval", [interval(d - draws[_FULL]) for d in draws.values()])
    breathbench.atomic_write(out / "runs.csv", runs.to_csv(index=False, float_format="%.4f"))
    breathbench.atomic_write(out / "summary.csv", summary.to_csv(float_format="%.4f"))
    click.echo(summary.to_markdown(floatfmt=".3f"))


def _variants(
    labelled: breathbench.Dataset, unlabelled: breathbench.Dataset, seed: int, folder: Path
) -> Iterator[tuple[str, BreathGRU]]:
    def train(name: str, options: BreathGRU, start: Path | None = None) -> Path:
        return breathbench.train(
            labelled, options, out=folder / name, unlabelled=unlabelled, start=start, seed=seed
        )

    # Going on from the supervised stage gives the very weights that a whole run would.
    supervised = train("supervised", BreathGRU(rounds=0))
    full = train("full", BreathGRU(epochs=0), supervised)
    yield _FULL, BreathGRU(model=full)
    yield "no pseudo-labels", BreathGRU(model=supervised)
    flat = train("flat", BreathGRU(epochs=0, entropy_weights=False), supervised)
    yield "no entropy weights", BreathGRU(model=flat)
    yield "no duration decoder", BreathGRU(model=full, durations=False)
    yield "one direction", BreathGRU(model=train("forward", BreathGRU(bidirectional=False)))
    yield "three classes", BreathGRU(model=train("three", BreathGRU(classes=3)))


if __name__ == "__main__":
    main()
