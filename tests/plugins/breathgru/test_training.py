import numpy as np
import pytest
import torch

import breathbench
from breathbench import Example, Segment, Training
from breathbench_plugins.breathgru import BreathGRU
from breathbench_plugins.breathgru.network import BiGRU
from breathbench_plugins.breathgru.training import entropy_weights
from breathbench_plugins.neural import optimiser
from breathbench_plugins.neural.model import Model, Settings
from breathbench_plugins.neural.network import restore, save_model
from breathbench_plugins.neural.targets import ANY, BACKGROUND, BREATH, SPEECH, frame_targets

LABELS = [Segment(0, 1, "speech"), Segment(1, 1.4, "breath"), Segment(1.4, 2.5, "speech")]


def hum_and_hiss(seed):
    samples = np.sin(np.arange(40_000, dtype=np.float32) * (0.06 + seed / 200))
    samples[16_000:22_400] = np.random.default_rng(seed).normal(0, 0.05, 6400)
    return samples


def examples(seeds, segments=()):
    return [Example(lambda seed=seed: hum_and_hiss(seed), 2.5, segments) for seed in seeds]


def weights(folder, training, **parameters):
    BreathGRU(batch=2, **parameters).fit(training, folder)
    return (folder / "network.onnx").read_bytes()


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(optimiser, "LEAST_STEPS", 2)


@pytest.mark.parametrize("shape", [(2, True), (3, False)])
def test_the_saved_network_is_the_torch_network(shape, tmp_path):
    torch.manual_seed(0)
    network = BiGRU(*shape)
    architecture = dict(zip(("classes", "bidirectional"), shape, strict=True))
    save_model(tmp_path, network, Settings("breathgru", architecture, []))
    model = Model(tmp_path, "breathgru")
    batch = np.random.default_rng(0).standard_normal((3, 37, 59), np.float32)
    np.testing.assert_allclose(model.posteriors(batch), network.posteriors(batch), atol=1e-5)
    restored = restore(model, BiGRU, "cpu")
    np.testing.assert_array_equal(restored.posteriors(batch), network.posteriors(batch))


def test_the_network_has_the_published_size():
    assert sum(weights.numel() for weights in BiGRU().parameters()) == 276_578


def test_it_learns_speech_from_labels_that_mark_only_breaths(tmp_path, monkeypatch):
    monkeypatch.setattr(optimiser, "LEAST_STEPS", 15)
    weights(tmp_path, Training(examples(range(3), LABELS[1:2]), annotated=["breath"]))
    segmenter = BreathGRU(model=tmp_path)
    segmenter.load()
    found = list(segmenter.segment(hum_and_hiss(4)))
    assert [segment.label for segment in found] == ["speech", "breath", "speech"]
    assert found[1][:2] == pytest.approx((1, 1.4), abs=0.05)


@pytest.mark.usefixtures("brief")
def test_seed_and_settings_decide_the_weights(tmp_path):
    def train(name, seed=0, start=None, **parameters):
        training = Training(examples([0], LABELS), examples([1]), seed=seed, start=start)
        return weights(tmp_path / name, training, **{"epochs": 1, "rounds": 1, **parameters})

    full = train("full")
    assert train("again") == full
    variants = [train("seed", 1), train("first", rounds=0), train("flat", entropy_weights=False)]
    assert len({full, *variants}) == 4
    # The ablations share their supervised stage on the strength of this.
    assert train("resumed", start=tmp_path / "first", epochs=0) == full
    with pytest.raises(breathbench.InputError, match="classes=2,bidirectional=true"):
        train("other", start=tmp_path / "first", classes=3)


def test_labels_that_are_all_ignored_are_refused(tmp_path):
    with pytest.raises(breathbench.InputError, match="nothing to learn"):
        weights(tmp_path, Training(examples([0], [*LABELS, Segment(0, 2.51, "ignore")])))


def test_ignored_frames_and_unmarked_classes_give_no_gradient():
    segments = [Segment(0, 0.02, "breath"), Segment(0.01, 0.02, "ignore")]
    targets = frame_targets(segments, 3, SPEECH | BACKGROUND)
    assert targets.tolist() == [BREATH, ANY, SPEECH | BACKGROUND]
    logits = torch.zeros(3, 3, requires_grad=True)
    optimiser.loss(logits, torch.from_numpy(targets), torch.ones(3)).backward()
    assert logits.grad.sign().tolist() == [[1, -1, 1], [0, 0, 0], [-1, 1, -1]]
    assert logits.grad[2, 0] == logits.grad[2, 2]


def test_a_pseudo_label_counts_for_more_the_lower_its_entropy():
    posteriors = np.float32([[1, 0], [0.1, 0.9], [0.5, 0.5]])
    np.testing.assert_allclose(entropy_weights(posteriors), [1, 0.531, 0], atol=1e-3)
