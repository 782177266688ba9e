import subprocess
import sys
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest

import breathbench
from breathbench_plugins.common import bands

HEURISTICS = ["threshold", "stft", "autoencoder"]
BASELINES = [*HEURISTICS, "silero", "pyannote"]


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize("length", [0, 1, 160, 32_000])
def test_silence_has_no_events(loaded, name, length):
    assert list(loaded(name).segment(np.zeros(length, np.float32))) == []


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", BASELINES)
def test_odd_audio_gives_ordered_segments_inside_it(loaded, name, demo_speech):
    part = demo_speech[:80_000]
    odd = [part[9000:9001], part[9000:9160], (part * 1e3).clip(-1, 1), part * 1e-7, part + 0.5]
    for samples in odd:
        segments = list(loaded(name).segment(samples))
        times = [0, *(time for s in segments for time in s[:2]), len(samples) / 16_000]
        assert all(earlier <= later for earlier, later in pairwise(times))
        assert all(s.end > s.start and s.label in ("breath", "speech") for s in segments)


@pytest.mark.parametrize("name", BASELINES)
def test_blocks_give_the_same_segments(loaded, name, demo_speech):
    whole = loaded(name).segment(demo_speech)
    assert {segment.label for segment in whole} == {"breath", "speech"}
    assert loaded(name).segment_blocks(iter(np.array_split(demo_speech, 37))) == whole


@pytest.mark.parametrize("name", HEURISTICS)
@pytest.mark.parametrize("gain", [2**-14, 4])
def test_gain_does_not_matter(loaded, name, gain, demo_speech):
    assert loaded(name).segment(demo_speech * gain) == loaded(name).segment(demo_speech)


@pytest.mark.parametrize("name", HEURISTICS)
def test_no_heuristic_is_a_straw_man(loaded, name, demo):
    recordings = demo.split("train").recordings
    scores = breathbench.score_segments(
        {r.id: r.reference for r in recordings},
        {r.id: loaded(name).segment(breathbench.read_audio(r.audio)) for r in recordings},
    ).set_index(["label", "metric"])["value"]
    assert scores["breath", "event_f1"] > 0.8
    assert scores["speech", "time_f1"] > 0.85


@pytest.mark.parametrize(
    "spec", ["stft:n_fft=256", "stft:mask_low=5000", "pyannote:onset=0.4,offset=0.6"]
)
def test_parameters_that_contradict_each_other_are_refused(spec):
    with pytest.raises(breathbench.InputError, match=spec.partition(":")[0]):
        breathbench.create_segmenter(spec)


def test_constructing_them_imports_nothing_heavy():
    script = f"""
import importlib, sys
import breathbench_datasets.demo
for name in {BASELINES}:
    importlib.import_module("breathbench_plugins." + name).breathbench_segmenters()[0]()
assert not {{"numpy", "torch", "onnxruntime", "huggingface_hub"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_only_the_detectors_need_heavy_libraries_to_segment():
    script = f"""
import importlib, sys, numpy
for name in {HEURISTICS}:
    segmenter = importlib.import_module("breathbench_plugins." + name).breathbench_segmenters()[0]()
    segmenter.load()
    segmenter.segment(numpy.sin(numpy.arange(16_000, dtype="f4")))
assert not {{"torch", "onnx", "scipy", "numba", "librosa"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", [*HEURISTICS, "breathgru", "silero"])
def test_memory_grows_slowly_enough_for_ten_hours(loaded, name, demo_speech, monkeypatch):
    # One slab is copied at a time. That cost is fixed only if the audio is longer than a slab.
    monkeypatch.setattr(bands, "_SLAB", 2**13)

    def peak(minutes):
        blocks = (demo_speech[:160_000].copy() for _ in range(6 * minutes))
        tracemalloc.start()
        segmenter.segment_blocks(blocks)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    segmenter = loaded(name)
    segmenter.segment(demo_speech)
    assert (peak(15) - peak(5)) * 60 < 700e6


def test_the_detectors_stay_offline_and_leave_the_caller_s_torch_alone(loaded):
    loaded("pyannote")  # so that its weights are cached
    script = """
import os, sys
attempts = []
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        attempts.append(arguments)
        raise OSError("no network")
sys.addaudithook(refuse)

os.environ["PYANNOTE_METRICS_ENABLED"] = "true"
import numpy, torch
from pyannote.audio.telemetry import metrics
torch.set_num_threads(3)
assert metrics.is_metrics_enabled()

import breathbench
for name in ("silero", "pyannote"):
    segmenter = breathbench.create_segmenter(name)
    segmenter.load()
    segmenter.segment(numpy.zeros(1600, "float32"))
assert not metrics.is_metrics_enabled()
assert torch.get_num_threads() == 3
assert not attempts, attempts
"""
    subprocess.run([sys.executable, "-c", script], check=True)
