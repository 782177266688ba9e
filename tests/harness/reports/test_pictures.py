import io
import tracemalloc

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

from breathbench import InputError, Segment
from breathbench.reports.pictures import draw_recording, spectrogram

RATE = 16_000


def write(path, samples, rate=RATE):
    soundfile.write(path, samples, rate)
    return path


def beep(seconds, at, hertz=2000, rate=RATE):
    time = np.arange(int(seconds * rate)) / rate
    return 0.5 * np.sin(2 * np.pi * hertz * time) * (abs(time - at) < 0.02)


def orange_columns(png):
    pixels = imread(io.BytesIO(png))[..., :3]
    orange = (abs(pixels - np.array([0xD5, 0x5E, 0]) / 255) < 0.005).all(axis=-1)
    return orange[: -len(orange) // 10].any(axis=0).sum()  # above the legend


@pytest.mark.parametrize(("start", "end"), [(0, 40), (16.2, 17.5)])
def test_a_sound_is_drawn_at_its_time_and_frequency(tmp_path, start, end):
    audio = write(tmp_path / "a.wav", beep(40, at=17, rate=22_050), 22_050)
    decibels, (left, right) = spectrogram(audio, start, end)
    power = 10 ** (decibels / 10)
    step = (right - left) / len(power)
    times = left + step * (np.arange(len(power)) + 0.5)
    assert np.average(times, weights=power.sum(axis=1)) == pytest.approx(17, abs=step / 2)
    assert power.sum(axis=0).argmax() * 40 == 2000


def test_a_breath_is_as_wide_as_its_share_of_the_view(tmp_path):
    audio, tracks = write(tmp_path / "a.wav", beep(4, 1)), {"x": [Segment(1, 2, "breath")]}
    whole = orange_columns(draw_recording(audio, tracks, title="a"))
    half = orange_columns(draw_recording(audio, tracks, title="a", start=0.5, end=2.5))
    assert whole > 200
    assert half == pytest.approx(2 * whole, rel=0.05)


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize(("samples", "tracks"), [(1, {}), (RATE, {r"$\nope{$ 患者" * 9: []})])
def test_silence_and_odd_text_are_drawn_and_no_path_is_kept(tmp_path, samples, tracks):
    audio = write(tmp_path / "patient-7.wav", np.zeros(samples))
    png = draw_recording(audio, tracks, title="$\\frac{$ \0 \udce9")
    assert imread(io.BytesIO(png)).shape[1] > 1000
    assert b"patient-7" not in png


def test_memory_does_not_grow_with_the_length(tmp_path):
    peaks = []
    for seconds in (60, 400):
        audio = write(tmp_path / f"{seconds}.flac", np.zeros(seconds * RATE, np.int16))
        tracemalloc.start()
        spectrogram(audio, 0, seconds)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize(("start", "end"), [(-1, None), (2, None), (0.5, 0.5), (0, float("nan"))])
def test_a_view_outside_the_recording_is_refused(tmp_path, start, end):
    audio = write(tmp_path / "a.wav", np.zeros(RATE))
    with pytest.raises(InputError, match="lasts 1 s"):
        draw_recording(audio, {}, title="a", start=start, end=end)


def test_a_cough_is_drawn_in_its_colour_only_where_there_is_one(tmp_path):
    audio = write(tmp_path / "a.wav", np.zeros(RATE))
    for label, drawn in (("cough", True), ("breath", False)):
        png = draw_recording(audio, {"x": [Segment(0.2, 0.6, label)]}, title="a")
        pixels = imread(io.BytesIO(png))[..., :3]
        assert (abs(pixels - np.array([0, 0x9E, 0x73]) / 255) < 0.005).all(axis=-1).any() == drawn
