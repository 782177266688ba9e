import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from breathbench import Condition, InputError, degrade
from breathbench.audio import conditions
from breathbench.audio.conditions import STANDARD, degrade_blocks

NOISE = np.random.default_rng(0).normal(0, 0.05, 32_001).astype(np.float32)


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples)))


@pytest.mark.parametrize("text", STANDARD)
def test_nothing_moves_in_time_and_the_seed_decides(text):
    condition = Condition.parse(text)
    changed = degrade(NOISE, condition, seed=1)
    assert str(condition) == text
    assert (changed.shape, changed.dtype) == (NOISE.shape, np.float32)
    assert not np.allclose(changed, NOISE, atol=1e-4)
    assert correlate(changed, NOISE).argmax() == NOISE.size - 1
    assert np.array_equal(changed, degrade(NOISE, condition, seed=1))
    for count in (0, 1, 100):
        assert np.abs(degrade(np.zeros(count, np.float32), condition)).sum() < 1e-6


@pytest.mark.parametrize("text", [*STANDARD, "reverb=0.6,snr=10,rate=11025,gain=3"])
def test_a_long_recording_comes_out_as_it_would_in_one_piece(monkeypatch, text):
    condition = Condition.parse(text)
    in_one_piece = degrade(NOISE, condition)
    monkeypatch.setattr(conditions, "_WHOLE", 12_000)
    monkeypatch.setattr(conditions, "_CHUNK", 5_000)
    streamed = np.concatenate([*degrade_blocks(lambda: np.array_split(NOISE, 23), condition)])
    assert np.array_equal(streamed, degrade(NOISE, condition))
    assert streamed == pytest.approx(in_one_piece, abs=1e-6)


def test_memory_does_not_grow_with_the_length(monkeypatch):
    monkeypatch.setattr(conditions, "_WHOLE", 1 << 18)
    condition, count = Condition(0.1, 20, rate=8_000, gain=3), 400 * NOISE.size
    degrade(NOISE, condition)  # imports and the noise itself
    tracemalloc.start()
    assert sum(map(len, degrade_blocks(lambda: [NOISE] * 400, condition))) == count
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < count * 4 / 2


def test_a_seed_gives_the_noise_and_the_room_of_the_first_release():
    changed = degrade(NOISE, Condition(reverb=0.3, snr=5), seed=7)
    assert changed[[0, 9_000, 32_000]] == pytest.approx(
        [0.0627125, -0.0176393, -0.0860061], abs=1e-6
    )


def test_noise_has_the_level_asked_for(tmp_path):
    soundfile.write(tmp_path / "hum.wav", np.sin(np.arange(4000) / 5), 8000)
    for condition in (Condition(snr=12), Condition(snr=12, noise=tmp_path)):
        added = degrade(NOISE, condition) - NOISE
        assert decibels(NOISE) - decibels(added) == pytest.approx(12, abs=0.01)
        assert not np.array_equal(added, degrade(NOISE, condition, seed=1) - NOISE)


def test_gain_scales_and_clips():
    assert decibels(degrade(NOISE, Condition(gain=-30))) == pytest.approx(decibels(NOISE) - 30)
    assert degrade(NOISE, Condition(gain=40)).max() == 1


def test_a_lower_rate_removes_the_top_of_the_band():
    spectrum = np.fft.rfft(degrade(NOISE, Condition(rate=8000)) * np.hanning(NOISE.size))
    assert decibels(abs(spectrum[:7000])) - decibels(abs(spectrum[8200:])) > 60


def test_reverberation_decays_at_its_rate():
    click = np.zeros(16_000, np.float32)
    click[0] = 1
    tail = degrade(click, Condition(reverb=0.6))
    assert decibels(tail[800:2400]) - decibels(tail[5600:7200]) == pytest.approx(30, abs=1.5)


@pytest.mark.parametrize("text", ["loud", "gain=x", "reverb=0", "noise=.", "snr=1,noise=nowhere"])
def test_bad_conditions_are_refused(text):
    with pytest.raises(InputError):
        Condition.parse(text)
