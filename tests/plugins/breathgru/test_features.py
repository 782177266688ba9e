import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import breathbench
from breathbench_plugins.breathgru.features import features
from breathbench_plugins.neural.model import in_windows
from breathbench_plugins.neural.spectrum import mel_power, stream_mel_power


def test_the_features_are_librosas():
    samples = breathbench.read_audio(breathbench.load_dataset("demo").recordings[0].audio)
    samples = np.resize(samples, 45 * 16_000)  # several chunks
    mel = librosa.power_to_db(
        librosa.feature.melspectrogram(
            y=samples, sr=16_000, n_fft=400, hop_length=160, n_mels=40, fmin=50, fmax=8000
        )
    )
    mfcc = librosa.feature.mfcc(S=mel, n_mfcc=13)
    deltas = [librosa.feature.delta(mfcc, width=9, order=order) for order in (1, 2)]
    table = np.vstack([mfcc, *deltas, mel[:20]]).T
    expected = (table - table.mean(axis=0)) / table.std(axis=0)
    assert expected.shape[1] == 59
    np.testing.assert_allclose(features(samples), expected, atol=2e-3)


@pytest.mark.parametrize("length", [0, 1, 160, 1279, 1280, 16_000])
def test_silence_of_any_length_has_features_near_zero(length):
    table = features(np.zeros(length, np.float32))
    assert table.shape == (1 + length // 160, 59)
    assert np.abs(table).max() < 0.1


@given(st.lists(st.integers(0, 900), max_size=8))
def test_the_spectrogram_does_not_depend_on_the_blocks(sizes):
    samples = np.random.default_rng(0).standard_normal(sum(sizes), np.float32)
    blocks = np.split(samples, np.cumsum(sizes, dtype=int))
    streamed = np.concatenate(list(stream_mel_power(blocks, 40)))
    np.testing.assert_allclose(streamed, mel_power(samples, 40), rtol=1e-4)


@given(st.lists(st.integers(1, 150), min_size=1, max_size=8), st.integers(0, 9))
def test_windows_label_each_frame_once_and_with_its_context(sizes, context):
    count = sum(sizes)
    chunks = np.split(np.arange(count, dtype=np.float32)[:, None], np.cumsum(sizes)[:-1])

    def frame_and_window_ends(batch):
        return np.concatenate(np.broadcast_arrays(batch, batch[:, :1], batch[:, -1:]), axis=2)

    frame, first, last = in_windows(frame_and_window_ends, chunks, 0.2, context / 100).T
    assert frame.tolist() == list(range(count))
    assert (first <= np.maximum(frame - context, 0)).all()
    assert (last >= np.minimum(frame + context, count - 1)).all()
