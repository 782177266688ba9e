from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from breathbench_plugins.common.bands import CENTRES, Bands
from breathbench_plugins.common.runs import bridged, without_short
from breathbench_plugins.common.stream import frames


@given(st.data(), st.integers(0, 200), st.integers(1, 12), st.integers(1, 4))
def test_frames_are_those_of_the_whole_audio_however_it_is_cut(data, length, size, batch):
    hop, lead = data.draw(st.integers(1, size)), data.draw(st.integers(0, size - 1))
    samples = np.arange(1, length + 1, dtype=np.float32)
    blocks = np.split(samples, sorted(data.draw(st.lists(st.integers(0, length)))))
    batches = frames(iter(blocks), size, hop, (lead, size - lead - 1), batch)
    padded = np.pad(samples, (lead, size))
    expected = [padded[start : start + size].tolist() for start in range(0, length, hop)]
    assert [frame.tolist() for some in batches for frame in some] == expected


@given(st.lists(st.booleans(), min_size=1), st.integers(0, 6))
def test_run_lengths_agree_with_a_plain_loop(values, shortest):
    runs = [list(run) for _, run in groupby(values)]
    inner = range(1, len(runs) - 1)
    kept = [value and len(run) >= shortest for run in runs for value in run]
    filled = [v or (i in inner and len(run) < shortest) for i, run in enumerate(runs) for v in run]
    assert without_short(np.array(values), shortest).tolist() == kept
    assert bridged(np.array(values), shortest).tolist() == filled


def test_a_tone_lands_in_its_band_at_its_time_and_level():
    tone = np.sin(2 * np.pi * CENTRES[12] * np.arange(16_000) / 16_000).astype(np.float32)
    bands = Bands([tone * 0.5, tone * 0.05])
    assert bands.chunks[0][50].argmax() == 12
    assert bands.level()[[50, 98, 102, 150]] == pytest.approx([0, 0, -20, -20], abs=0.1)


def test_padding_with_zeros_leaves_the_noise_floor(demo_speech):
    plain = Bands([demo_speech])
    padded = Bands([demo_speech, np.zeros_like(demo_speech)])
    assert padded.rise()[:1000] == pytest.approx(plain.rise()[:1000], abs=0.1)
