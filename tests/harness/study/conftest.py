import csv

import numpy as np
import pytest
import soundfile

from breathbench import write_labels
from breathbench.dataset.dataset import ReviewStatus
from breathbench.dataset.review_record import write_record


@pytest.fixture
def study(tmp_path):
    """Write a folder of 10 s recordings: faint noise, and a loud tone wherever speech is marked."""

    def write(labels, name="study", rate=16_000, manifest=None):
        (folder := tmp_path / name).mkdir()
        for seed, (id, segments) in enumerate(labels.items()):
            samples = np.random.default_rng(seed).normal(0, 1e-3, 10 * rate)
            for start, end, label in segments or ():
                span = np.arange(round(start * rate), round(end * rate))
                samples[span] += 0.3 * np.sin(2 * np.pi * 500 * span / rate) * (label == "speech")
            soundfile.write(folder / f"{id}.wav", samples, rate)
            if segments is not None:
                write_labels(folder / f"{id}.TextGrid", segments, duration=10)
        if manifest:
            (folder / "manifest.csv").write_text(manifest, "utf-8")
        return folder

    return write


@pytest.fixture
def review():
    """Record that `stft` drafted a folder's labels, and that Ana has reviewed all but `drafts`."""

    def write(folder, drafts=()):
        draft = ReviewStatus(drafted_by=("stft",))
        done = ReviewStatus(status="reviewed", reviewed_by=("Ana",), drafted_by=("stft",))
        ids = [file.stem for file in folder.glob("*.TextGrid")]
        write_record(folder, {id: draft if id in drafts else done for id in ids})
        return folder

    return write


@pytest.fixture
def table():
    return lambda path: list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
