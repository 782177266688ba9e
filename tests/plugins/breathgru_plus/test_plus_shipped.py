import tracemalloc

import numpy as np
import pytest

import breathbench
from breathbench import Condition
from breathbench_plugins.breathgru import BreathGRU
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from recipes import data


@pytest.fixture(scope="module")
def segmenter():
    loaded = BreathGRUPlus()
    loaded.load()
    return loaded


@pytest.fixture(scope="module")
def demo():
    recordings = breathbench.load_dataset("demo").split("test").recordings
    return [(breathbench.read_audio(r.audio), r.reference) for r in recordings]


def seconds(segments, label=None):
    return sum(end - start for start, end, found in segments if label in (None, found))


def breath_scores(segmenter, demo, condition):
    scores = breathbench.score_segments(
        {str(i): reference for i, (_, reference) in enumerate(demo)},
        {
            str(i): segmenter.segment(breathbench.degrade(x, condition))
            for i, (x, _) in enumerate(demo)
        },
    )
    return scores[scores.label == "breath"].set_index("metric").value


def test_it_is_the_default(segmenter, demo):
    assert breathbench.segment(demo[0][0]) == list(segmenter.segment(demo[0][0]))


def test_boundaries_follow_the_sound(segmenter, demo):
    scores = breath_scores(segmenter, demo, Condition())
    assert scores.event_f1 >= 0.9
    assert scores.onset_error <= 0.05
    assert scores.offset_error <= 0.025


@pytest.mark.parametrize("condition", ["gain=20", "rate=8000", "mp3=32"])
def test_a_poor_channel_costs_little(segmenter, demo, condition):
    assert breath_scores(segmenter, demo[:6], Condition.parse(condition)).event_f1 >= 0.85


@pytest.mark.parametrize("gain", [2**-5, 2**-14])
def test_level_changes_nothing(segmenter, demo, gain):
    samples = demo[0][0]
    assert list(segmenter.segment(samples * gain)) == list(segmenter.segment(samples))


@pytest.mark.parametrize("length", [0, 1, 160, 4000, 200_000])
@pytest.mark.parametrize("level", [0, 1e-9, 1e-4, 0.2])
def test_silence_and_steady_noise_hold_no_events(segmenter, length, level):
    found = segmenter.segment(np.random.default_rng(0).standard_normal(length, np.float32) * level)
    assert list(found) == []
    assert np.isfinite(found.probabilities["breath"]).all()


def test_sensitivity_adds_breath(demo):
    found = []
    for sensitivity in (-8, 0, 8):
        segmenter = BreathGRUPlus(sensitivity=sensitivity)
        segmenter.load()
        found.append(seconds(segmenter.segment(demo[0][0]), "breath"))
    assert found[0] < found[1] < found[2]


def test_blocks_give_the_same_segments_in_bounded_memory(segmenter, demo):
    samples = np.concatenate([samples for samples, _ in demo[:3]])
    blocks = np.array_split(samples, 37)
    assert list(segmenter.segment_blocks(iter(blocks))) == list(segmenter.segment(samples))

    def peak(minutes):
        tracemalloc.start()
        segmenter.segment_blocks(samples[:160_000].copy() for _ in range(6 * minutes))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Eight more minutes of samples would take 31 MB, and of mel bands 9 MB.
    assert peak(12) - peak(4) < 3e6


def test_another_segmenters_model_is_refused():
    with pytest.raises(breathbench.InputError, match="it is one of breathgru"):
        BreathGRUPlus(model=BreathGRU.shipped_model).load()


def test_it_beats_silero_on_real_speech(shared):
    dataset = shared / "data/respiro-dev"
    scores = breathbench.run(dataset, ["breathgru-plus"], match="shorter", jobs=1)
    value = scores.set_index(["label", "metric"]).value
    assert value["breath", "event_f1"] >= 0.87
    assert value["breath", "event_recall"] >= 0.83
    assert value["breath", "time_recall"] >= 0.5
    assert value["speech", "time_f1"] >= 0.968


def test_unseen_noise_is_background(segmenter, shared):
    clips = data.load(shared / "data", "noise", held_out=True).recordings
    marked = sum(seconds(segmenter.segment(breathbench.read_audio(c.audio))) for c in clips)
    assert marked < 0.02 * sum(clip.duration for clip in clips)


def test_deep_breathing_is_not_speech(segmenter, shared):
    samples = breathbench.read_audio(shared / "data/coswara-app-samples/breathing-deep.mp3")
    found = segmenter.segment(samples)
    assert seconds(found, "breath") > 2
    assert seconds(found, "speech") < 0.05 * len(samples) / 16_000


def test_an_unheard_persons_coughs_are_coughs(segmenter, shared):
    samples = breathbench.read_audio(shared / "data/coswara-app-samples/cough-heavy.mp3")
    found = segmenter.segment(samples)
    assert sum(segment.label == "cough" for segment in found) >= 3
    assert seconds(found, "speech") == 0
