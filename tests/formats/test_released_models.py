"""Model folders as release 0.1.0 saved them, beside the segments that it gave with them."""

from pathlib import Path

import numpy as np
import pytest

import breathbench
from recipes.data import TEACHER

ONE = Path(__file__).parent / "1"

# The recipes' first teacher is that release's breathgru-plus, so it is not kept twice.
MODELS = {
    "autoencoder": ONE / "autoencoder",
    "breathgru": ONE / "breathgru",
    "breathgru-plus": TEACHER,
}


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_gives_the_segments_that_it_gave(name):
    recordings = breathbench.load_dataset("demo").split("test").recordings[:6]
    samples = np.concatenate([breathbench.read_audio(r.audio) for r in recordings])
    segmenter = breathbench.create_segmenter(f"{name}:model={MODELS[name]}")
    segmenter.load()
    rows = (line.split("\t") for line in (ONE / f"{name}.txt").read_text().splitlines())
    expected = [(float(start), float(end), label) for start, end, label in rows]
    assert len(expected) > 30
    assert list(segmenter.segment(samples)) == expected
