"""Model folders as release 0.1.0 saved them, beside the segments that it gave with them."""

from pathlib import Path

import numpy as np
import pytest

import breathbench

ONE = Path(__file__).parent / "1"


@pytest.mark.parametrize("name", ["autoencoder", "breathgru"])
def test_a_saved_model_gives_the_segments_that_it_gave(name):
    recordings = breathbench.load_dataset("demo").split("test").recordings[:6]
    samples = np.concatenate([breathbench.read_audio(r.audio) for r in recordings])
    segmenter = breathbench.create_segmenter(f"{name}:model={ONE / name}")
    segmenter.load()
    rows = (line.split("\t") for line in (ONE / f"{name}.txt").read_text().splitlines())
    expected = [(float(start), float(end), label) for start, end, label in rows]
    assert len(expected) > 30
    assert list(segmenter.segment(samples)) == expected
