"""The shipped autoencoder."""

from pathlib import Path

import breathbench
from breathbench_plugins.autoencoder import Autoencoder
from recipes import data


def train(folder: Path, out: Path) -> None:
    """Train autoencoder as it ships."""
    breathbench.train(
        data.load(folder, "librispeech-train", held_out=False),
        Autoencoder(steps=10_000),
        out=out,
        unlabelled=data.load(folder, "coswara-train", held_out=False),
        device="cpu",
        notes="Trained without labels. Its model card is in docs/baselines.md.",
    )
