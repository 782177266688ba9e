from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import breathbench
from breathbench import Example, Segment, Training
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from breathbench_plugins.breathgru_plus.augmentation.batches import Batches
from breathbench_plugins.breathgru_plus.augmentation.scenes import Scenes
from breathbench_plugins.breathgru_plus.augmentation.signals import Random
from breathbench_plugins.breathgru_plus.augmentation.sources import Source
from breathbench_plugins.breathgru_plus.network import build
from breathbench_plugins.neural import optimiser
from breathbench_plugins.neural.corpus import Stored, temporary_file
from breathbench_plugins.neural.model import Model, Settings
from breathbench_plugins.neural.network import save_model
from breathbench_plugins.neural.targets import ANY, BACKGROUND, BREATH, COUGH, SPEECH, frame_targets
from recipes.data import TEACHER


@pytest.fixture(scope="module")
def reading():
    recording = breathbench.load_dataset("demo").split("train").recordings[1]
    return Example(
        lambda: breathbench.read_audio(recording.audio), recording.duration, recording.reference
    )


@pytest.fixture(scope="module")
def batches(reading):
    """Beside a reading: recordings that are empty, 10 ms long, silent, a cough, and only noise."""
    noise = np.random.default_rng(0).standard_normal(9000, np.float32)
    awkward = [(noise[:0], ()), (noise[:160], [Segment(0, 0.01, "breath")]), (0 * noise, ())]
    awkward += [(noise, [Segment(0, 0.3, "cough")]), (0 * noise, [Segment(0, 0.5, "speech")])]
    with temporary_file() as file:
        sources = [
            Source.measure(
                Stored(file, x), frame_targets(segments, 1 + len(x) // 160, BACKGROUND, COUGH)
            )
            for x, segments in [(reading.read(), reading.segments), (noise, ()), *awkward * 9]
        ]
        yield Batches(sources, [noise[:900]], 0.9, 64)


def scores(segmenter, reading):
    segmenter.load()
    found = segmenter.segment(reading.read())
    table = breathbench.score_segments({"a": reading.segments}, {"a": found})
    return table.set_index(["label", "metric"]).value


@given(st.integers(0, 10**6))
def test_an_excerpt_has_a_target_for_each_frame(batches, seed):
    for features, targets, weights in batches.draw(np.random.default_rng(seed), 900):
        assert features.shape == (len(targets), 128) == (len(weights), 128)
        assert features.dtype == np.float32
        assert np.isfinite(features).all()
        assert set(targets.tolist()) <= {SPEECH, BREATH, BACKGROUND, COUGH, ANY}


def test_augmentation_keeps_targets_on_their_sounds():
    samples = np.zeros(96_000, np.float32)
    speech = [Segment(start, start + 0.8, "speech") for start in (0.3, 1.7, 3.1, 4.5)]
    targets = frame_targets(speech, 601, BACKGROUND)
    samples[np.repeat(targets == SPEECH, 160)[:96_000]] = 1
    samples *= np.sin(np.arange(96_000) * 0.3, dtype=np.float32)
    random, agreement = Random(np.random.PCG64(0)), []
    with temporary_file() as file:
        scenes = Scenes([Source.measure(Stored(file, samples), targets)])
        for sound, drawn in (scenes.altered(random, 400) for _ in range(40)):
            if (drawn == SPEECH).any():
                power = np.square(sound).reshape(-1, 160).mean(axis=1)
                loud = power > np.median(power[drawn == SPEECH]) / 4
                agreement.append((loud == (drawn == SPEECH))[drawn != BREATH].mean())
    assert np.median(agreement) > 0.98


@pytest.mark.parametrize(
    ("architecture", "width"),
    [({}, 96), ({"bands": 64}, 128), ({"bands": 64, "kept_coughs": True}, 128)],
)
def test_the_saved_network_is_the_torch_network_at_any_length(architecture, width, tmp_path):
    torch.manual_seed(0)
    network = build(**architecture)
    network(torch.randn(2, 50, width))  # moves the batch norms off their defaults
    save_model(tmp_path, network, Settings("breathgru-plus", architecture, []))
    model = Model(tmp_path, "breathgru-plus")
    for frames in (1, 2, 4, 5, 103):
        batch = np.random.default_rng(0).standard_normal((2, frames, width), np.float32)
        np.testing.assert_allclose(model.posteriors(batch), network.posteriors(batch), atol=1e-5)


def test_the_seed_decides_the_weights(reading, tmp_path, monkeypatch):
    monkeypatch.setattr(optimiser, "LEAST_STEPS", 2)
    weights = []
    for seed, unlabelled in ((0, [reading]), (0, [reading]), (1, [reading]), (0, [])):
        BreathGRUPlus(epochs=0, batch=4).fit(Training([reading], unlabelled, seed=seed), tmp_path)
        weights.append((tmp_path / "network.onnx").read_bytes())
    assert weights[0] == weights[1]
    assert len(set(weights)) == 3


def test_adapting_learns_a_new_convention_and_keeps_the_unmarked_class(
    reading, tmp_path, monkeypatch
):
    monkeypatch.setattr(optimiser, "LEAST_STEPS", 25)
    breaths = [segment for segment in reading.segments if segment.label == "breath"]
    halves = replace(reading, segments=[Segment(a, (a + b) / 2, label) for a, b, label in breaths])
    training = Training([halves], annotated=["breath"], start=BreathGRUPlus.shipped_model)
    BreathGRUPlus(epochs=0, batch=16, augment=0).fit(training, tmp_path)
    before, after = (scores(BreathGRUPlus(model=m), halves) for m in (None, tmp_path))
    assert after["breath", "time_iou"] > before["breath", "time_iou"] + 0.1
    assert scores(BreathGRUPlus(model=tmp_path), reading)["speech", "time_f1"] > 0.9


def adapted(start, example, folder):
    """The segmentations of the example before and after adapting on it."""
    BreathGRUPlus(epochs=0, batch=4).fit(Training([example], start=start), folder)
    for segmenter in (BreathGRUPlus(model=start), BreathGRUPlus(model=folder)):
        segmenter.load()
        yield segmenter.segment(example.read())


def test_adapting_without_coughs_keeps_them_however_often(reading, tmp_path, monkeypatch):
    monkeypatch.setattr(optimiser, "LEAST_STEPS", 3)
    start = BreathGRUPlus.shipped_model
    for folder in (tmp_path / "once", tmp_path / "twice"):
        folder.mkdir()
        before, after = (found.probabilities for found in adapted(start, reading, folder))
        np.testing.assert_allclose(after["cough"], before["cough"], rtol=1e-3, atol=1e-7)
        assert np.abs(after["breath"] - before["breath"]).max() > 0.01
        start = folder


def test_adapting_with_coughs_changes_them(reading, tmp_path, monkeypatch):
    monkeypatch.setattr(optimiser, "LEAST_STEPS", 3)
    with_cough = replace(reading, segments=[*reading.segments, Segment(0, 0.2, "cough")])
    before, after = adapted(BreathGRUPlus.shipped_model, with_cough, tmp_path)
    assert not np.allclose(after.probabilities["cough"], before.probabilities["cough"], rtol=0.05)


def test_a_three_class_model_of_the_first_release_can_be_adapted(reading, tmp_path, monkeypatch):
    monkeypatch.setattr(optimiser, "LEAST_STEPS", 3)
    with_cough = replace(reading, segments=[*reading.segments, Segment(0, 0.2, "cough")])
    before, after = (found.probabilities for found in adapted(TEACHER, with_cough, tmp_path))
    assert set(after) == {"speech", "breath"}
    assert np.abs(after["breath"] - before["breath"]).max() > 0.01
    assert scores(BreathGRUPlus(model=tmp_path), reading)["breath", "event_f1"] > 0.8


def test_training_on_the_processor_leaves_a_visible_gpu_alone(monkeypatch):
    def driver_too_old(*_):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_rng_state", driver_too_old)
    with pytest.raises(RuntimeError, match="too old"), torch.random.fork_rng(device_type="cuda"):
        pass
    with optimiser.seeded(0, 0, "cpu") as random:
        assert random.random() < 1
