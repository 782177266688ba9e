import dataclasses
import shutil

import numpy as np
import pytest

import breathbench
from breathbench import Segment
from breathbench.execution.prediction import Prediction
from breathbench.results.assembly import assemble
from breathbench.results.result import SegmenterInfo, Setup

PLUGIN = """
from pathlib import Path

import breathbench as bb
import helper
import numpy as np


class Gate(bb.Segmenter):
    name = "gate"
    shortest: float = 0.15
    delay: float = 0.0

    def weights(self):
        return [Path(__file__).with_name("weights.npy")]

    def load(self, device="cpu"):
        self.floor = np.load(self.weights()[0])

    def segment(self, samples):
        db = 10 * np.log10(samples[: samples.size // 160 * 160].reshape(-1, 160).var(1) + 1e-12)
        kinds = np.where(db > db.max() - helper.DROP, 2, 1) * (db > self.floor)
        found = bb.segments_from_frames(
            kinds, [None, "breath", "speech"], hop=0.01, duration=samples.size / 16000,
            shortest={"breath": self.shortest, "speech": 0.1},
        )
        return [(start + self.delay, end + self.delay, label) for start, end, label in found]


@bb.hookimpl
def breathbench_segmenters():
    return [Gate]
"""


@pytest.fixture(scope="session")
def demo():
    return breathbench.load_dataset("demo").split("test")


@pytest.fixture(scope="session")
def _project(tmp_path_factory, demo):
    folder = tmp_path_factory.mktemp("project")
    (folder / "data").mkdir()
    for recording in demo.recordings[:3]:
        shutil.copy(recording.audio, folder / "data")
        shutil.copy(recording.audio.with_suffix(".txt"), folder / "data")
    (folder / "gate.py").write_text(PLUGIN)
    (folder / "helper.py").write_text("DROP = 20\n")
    np.save(folder / "weights.npy", -60.0)
    plugins = [folder / "gate.py"]
    breathbench.run(folder / "data", "gate", plugins=plugins, out=folder / "baseline", jobs=1)
    return folder


@pytest.fixture
def project(_project, tmp_path, monkeypatch):
    """A working folder: three recordings, a plugin with a helper and weights, and a baseline."""
    folder = shutil.copytree(_project, tmp_path / "project")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def result(demo):
    """A result on the demo for a segmenter that returns `move(index of recording, reference)`."""

    def make(move=lambda _, segments: segments, *, dataset=demo, rule=None, setup=None, **info):
        predictions = {
            recording.id: Prediction([Segment(*s) for s in move(i, list(recording.reference))])
            for i, recording in enumerate(dataset.recordings)
        }
        described = SegmenterInfo(name="mine", plugin="mine", code="same")
        rows = [(dataclasses.replace(described, **info), predictions)]
        return assemble(dataset, setup or Setup(), rule or breathbench.Rule(), rows)

    return make
