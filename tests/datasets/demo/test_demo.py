import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import breathbench
from breathbench_datasets.demo import FOLDER
from demo_generator import __main__ as generator
from demo_generator import scene
from demo_generator.sound import frequencies, synthesise_breath


@pytest.fixture(scope="module")
def demo():
    return breathbench.load_dataset("demo")


def level(samples):
    return 10 * np.log10(np.mean(samples**2))


def test_it_is_small_and_says_that_it_is_synthetic(demo):
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 3_000_000
    assert demo.card.synthetic
    assert demo.annotated == ("breath", "speech")


def test_the_splits_share_no_voice_and_each_has_every_condition(demo):
    train, test = (demo.split(name).recordings for name in ("train", "test"))
    assert not {r.speaker for r in train} & {r.speaker for r in test}
    for recordings, speakers in ((train, 3), (test, 4)):
        assert len({r.speaker for r in recordings}) == speakers
        assert len({(r.columns["breathing"], r.columns["room"]) for r in recordings}) == 9


def test_every_label_holds_sound_and_the_rest_only_room_tone(demo):
    for recording in demo.recordings:
        # Differencing weighs the high frequencies, where a quiet breath stands out from hum.
        samples = np.diff(breathbench.read_audio(recording.audio))
        edges = [round(time * 16_000) for segment in recording.reference for time in segment[:2]]
        levels = np.array([level(part) for part in np.split(samples, edges)])
        background, labelled = levels[::2], levels[1::2]
        assert np.ptp(background) < 2
        assert labelled.min() > background.max() + 3


@pytest.mark.parametrize("name", ["silero", "pyannote"])
def test_the_detectors_accept_every_voice(demo, name):
    segmenter = breathbench.create_segmenter(name)
    segmenter.load()
    for recording in {r.speaker: r for r in demo.recordings}.values():
        found = segmenter.segment(breathbench.read_audio(recording.audio))
        scores = breathbench.score_segments({"": recording.reference}, {"": found})
        assert scores.set_index(["label", "metric"])["value"]["speech", "time_recall"] > 0.9


@given(st.integers(0, 2**32), st.floats(0.15, 1.5), st.booleans())
def test_a_breath_is_seeded_and_sounds_to_both_ends(seed, seconds, wheezy):
    breath, again = (
        synthesise_breath(np.random.default_rng(seed), seconds, wheezy=wheezy) for _ in range(2)
    )
    assert np.array_equal(breath, again)
    assert len(breath) == round(seconds * 16_000)
    assert level(breath) == pytest.approx(0, abs=1e-9)
    assert min(level(breath[:400]), level(breath[-400:])) > -25


@pytest.mark.parametrize("seed", range(5))
def test_a_wheeze_adds_a_low_tone(seed):
    def share_under_1200_hz(wheezy):
        breath = synthesise_breath(np.random.default_rng(seed), 0.5, wheezy=wheezy)
        power = np.abs(np.fft.rfft(breath)) ** 2
        return power[frequencies(len(breath)) < 1200].sum() / power.sum()

    assert share_under_1200_hz(True) > share_under_1200_hz(False) + 0.2


@given(st.integers(0, 2**32), st.sampled_from(list(scene.BREATHING)))
def test_labels_are_exact_to_the_sample_and_one_pause_is_silent(seed, breathing):
    phrases = [np.full(length, 100.0) for length in (801, 1602, 333)]
    sound, labels = scene.compose(np.random.default_rng(seed), phrases, breathing, "ward")
    edges = np.flatnonzero(np.diff(sound > 50)) + 1
    speech = [time for start, end, label in labels if label == "speech" for time in (start, end)]
    assert speech == (edges / 16_000).tolist()
    assert "".join(label[0] for *_, label in labels).lstrip("b") in ("sbss", "ssbs")


@pytest.mark.skipif(not shutil.which("flite"), reason="the flite program is not installed")
def test_the_generator_is_seeded_and_writes_a_dataset(tmp_path, monkeypatch):
    monkeypatch.setattr(generator, "SPLITS", {"flite-kal16": "test"})
    fingerprints = []
    for run, seed in enumerate((0, 0, 1)):
        generator.generate(tmp_path / str(run), seed)
        fingerprints.append(breathbench.load_dataset(tmp_path / str(run)).fingerprint)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]
