"""Synthetic results: some assembled in memory, and one run on a folder of noise."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import breathbench
from breathbench import Card, Dataset, Recording, Rule, Segment
from breathbench.execution.prediction import Prediction
from breathbench.results.assembly import assemble
from breathbench.results.result import SegmenterInfo, Setup


def marks(breaths=6, shift=0.0):
    """Six phrases, the first `breaths` of which end in a breath of half a second."""
    speech = [Segment(2.0 * i, 2 * i + 1.0, "speech") for i in range(6)]
    return speech + [
        Segment(2 * i + 1 + shift, 2 * i + 1.5 + shift, "breath") for i in range(breaths)
    ]


@pytest.fixture(scope="session")
def make_result():
    def make(
        found, speakers="own", rule=None, card=None, setup=None, marked=None, order=1, sounds=None
    ):
        """`found` gives each segmenter's `marks` by recording: breaths, or (breaths, shift)."""
        size = len(next(iter(found.values())))
        speakers = [f"person{i}" for i in range(size)] if speakers == "own" else speakers
        recordings = [
            Recording(
                f"take{i * order}",
                Path("unused.wav"),
                12.0,
                sounds[i] if sounds else f"sound{i}",
                tuple(marks(marked[i] if marked else 6)),
                speakers[i] if speakers else None,
            )
            for i in range(size)
        ]
        rows = [
            (
                SegmenterInfo(name=name),
                {
                    r.id: Prediction(marks(*np.array(n, object).flat), duration=12.0, seconds=0.1)
                    for r, n in zip(recordings, each, strict=True)
                },
            )
            for name, each in found.items()
        ]
        card = card or Card(name="toy", synthetic=True, labelled_by="a formula")
        dataset = Dataset(Path("absent"), tuple(recordings[::order]), card)
        return assemble(dataset, setup or Setup(), rule or Rule(), rows)

    return make


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """A folder with `data`, and the `result` of two programs, one of which left a file out."""
    root = tmp_path_factory.mktemp("private-place")
    random, rows = np.random.default_rng(0), ["audio,speaker,Dose"]
    for folder in ("data", "good", "poor"):
        (root / folder).mkdir()
    for i in range(8):
        soundfile.write(root / f"data/visit{i}x.wav", random.normal(0, 0.01, 96_000), 8000)
        rows.append(f"visit{i}x.wav,patient{i // 2}x,{['10 mg', '5 mg', '5 mg', ''][i // 2]}")
        labels = {"data": marks(), "good": marks(6 - i % 3, 0.04), "poor": marks(i // 2, 0.15)}
        for folder, segments in labels.items():
            if (folder, i) != ("poor", 7):
                breathbench.write_labels(root / folder / f"visit{i}x.txt", segments)
    (root / "data/manifest.csv").write_text("\n".join(rows))
    (root / "data/dataset.toml").write_text(
        'name = "noise"\nsynthetic = true\nlabelled_by = "a formula"'
    )
    predictions = {name: root / name for name in ("poor", "good")}
    breathbench.benchmark(root / "data", [], predictions=predictions, out=root / "result", jobs=1)
    return root
