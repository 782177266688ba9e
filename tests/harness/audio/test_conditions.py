import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from breathbench import Condition, InputError, degrade
from breathbench.audio.conditions import STANDARD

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
