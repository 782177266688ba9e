import av
import numpy as np
import pytest
import soundfile

import breathbench as bb
from breathbench.reviews.opening import open_review

LABELS = [(0.5, 2.0, "speech"), (2.2, 2.7, "breath"), (3.0, 4.5, "speech"), (5.5, 7.0, "speech")]


def noise(seed, seconds=8, rate=16_000):
    return np.random.default_rng(seed).normal(0, 0.05, int(seconds * rate)).astype(np.float32)


@pytest.fixture
def make_study(tmp_path):
    """A folder of recordings, each with `labels` unless that is None."""

    def make(names=("a", "b"), labels=LABELS, folder="study"):
        (place := tmp_path / folder).mkdir(exist_ok=True)
        for name in names:
            soundfile.write(place / f"{name}.wav", noise(list(name.encode())), 16_000)
            if labels is not None:
                bb.write_labels(place / f"{name}.txt", labels, "audacity")
        return place

    return make


@pytest.fixture
def opened():
    """A review that exists already, as the server holds it."""
    return lambda out: open_review(bb.load_dataset(out, drafts=True), out, lambda _: {})


@pytest.fixture
def out(make_study, tmp_path):
    """A review of `a` and `b`, which started from `LABELS`."""
    bb.review(make_study(), tmp_path / "out", serve=False)
    return tmp_path / "out"


@pytest.fixture(scope="session")
def write_m4a():
    def write(path, samples, rate=44_100):
        with av.open(str(path), "w") as file:
            stream = file.add_stream("aac", rate, layout="mono")
            frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
            frame.rate, frame.pts = rate, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])

    return write
