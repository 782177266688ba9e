from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

import breathbench
from breathbench import Example, InputError, Segment, Training
from breathbench_plugins.autoencoder import Autoencoder, codebook, learning
from breathbench_plugins.autoencoder.codebook import FILE, Codebook
from breathbench_plugins.autoencoder.learning import Network


@pytest.fixture(scope="module")
def examples(demo):
    return [
        Example(partial(breathbench.read_audio, r.audio), r.duration, r.reference)
        for r in demo.split("train").recordings[:3]
    ]


def fitted(folder, training, **settings):
    Autoencoder(**{"steps": 5, "clusters": 8} | settings).fit(training, folder)
    return (folder / FILE).read_bytes()


def network_in(folder):
    network = Network(8)
    network.load_state_dict({k: torch.tensor(v) for k, v in Codebook.read(folder).network.items()})
    return network


def test_it_learns_from_audio_alone_to_rebuild_and_segment_other_voices(demo, tmp_path):
    train, test = demo.split("train"), demo.split("test").recordings
    unlabelled = train.only(replace(r, reference=None) for r in train.recordings)
    folder = breathbench.train(unlabelled, "autoencoder", out=tmp_path / "model", device="cpu")
    audio = {r.id: breathbench.read_audio(r.audio) for r in test}

    heard = [Example(samples.copy, len(samples) / 16_000) for samples in audio.values()]
    clean = torch.tensor(learning.draw_excerpts(heard, np.random.default_rng(0))[0]).float()
    error = network_in(folder).loss(clean.mT, torch.zeros(1))
    assert error < 0.25 * clean.var(dim=(0, 1)).mean()

    segmenter = Autoencoder(model=folder)
    segmenter.load()
    scores = breathbench.score_segments(
        {r.id: r.reference for r in test}, {id: segmenter.segment(audio[id]) for id in audio}
    ).set_index(["label", "metric"])["value"]
    assert scores["breath", "event_f1"] > 0.5
    assert scores["speech", "time_f1"] > 0.85


def test_the_seed_decides_the_model_and_the_labels_do_not(examples, tmp_path):
    bare = [replace(example, segments=()) for example in examples]
    model = fitted(tmp_path, Training(examples))
    assert fitted(tmp_path, Training(bare[:1], bare[1:])) == model
    assert fitted(tmp_path, Training(examples, seed=1)) != model


def test_it_goes_on_from_a_model(examples, tmp_path):
    training = Training(examples, start=Autoencoder.shipped_model)
    fitted(tmp_path, training, steps=1)
    before, after = (Codebook.read(folder).network for folder in (training.start, tmp_path))
    assert 0 < max(np.abs(after[name] - before[name]).max() for name in before) < 0.005
    with pytest.raises(InputError, match="latent=8"):
        fitted(tmp_path, training, latent=4)


def test_silence_scraps_and_ignored_time_are_nothing_to_learn_from(examples, tmp_path):
    useless = [
        Example(lambda: np.zeros(0, np.float32), 0),
        Example(lambda: np.zeros(32_000, np.float32), 2),
        Example(lambda: examples[0].read()[9000:9160], 0.01),
        replace(examples[0], segments=[Segment(0, examples[0].duration, "ignore")]),
    ]
    with pytest.raises(InputError, match="longer recordings"):
        fitted(tmp_path, Training(useless))
    assert fitted(tmp_path, Training([*useless, examples[1]]))


def test_a_large_corpus_is_sampled(examples, monkeypatch):
    monkeypatch.setattr(learning, "BUDGET", 40)
    _, traits = learning.draw_excerpts(examples * 10, np.random.default_rng(0))
    assert len(traits) * learning.LENGTH / 100 == pytest.approx(40, rel=0.3)


def test_the_numpy_encoder_is_the_trained_one():
    frames = np.random.default_rng(0).uniform(-1, 1, (50, 64)).astype(np.float32)
    folder = Autoencoder.shipped_model
    expected = network_in(folder).encoder(torch.tensor(frames).float().T).T.detach()
    latents = codebook.encode(Codebook.read(folder).network, frames)
    np.testing.assert_allclose(latents, expected, atol=1e-4)


def test_batches_leave_no_seams(loaded, demo_speech, monkeypatch):
    whole = loaded("autoencoder").segment(demo_speech)
    monkeypatch.setattr(codebook, "_BATCH", 50)
    assert loaded("autoencoder").segment(demo_speech) == whole


def test_a_damaged_model_is_refused(tmp_path):
    (tmp_path / FILE).write_text("cut short")
    with pytest.raises(InputError, match="cannot be read as an autoencoder"):
        Autoencoder(model=tmp_path).load()


def test_the_shipped_model_is_not_scored_on_what_it_heard(shared, tmp_path):
    heard = min((shared / "data/librispeech-train/audio").glob("*.flac"))
    (tmp_path / "copy.flac").write_bytes(heard.read_bytes())
    (tmp_path / "copy.txt").write_text("0\t1\tspeech\n")
    with pytest.raises(InputError, match="train"):
        breathbench.run(tmp_path, ["autoencoder"])
