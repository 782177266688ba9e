"""Which classes the reference labels count as annotating."""

from dataclasses import replace

import pytest

from breathbench import InputError, Reading, load_dataset, score

BREATH, SPEECH = "0\t0.4\tbreath\n", "0.5\t1\tspeech\n"


@pytest.fixture
def corpus(make):
    def fill(odd, usual=BREATH, count=20, audio=True):
        labels = {f"r{n}.txt": usual for n in range(count)} | {"r3.txt": odd}
        return make(*(f"r{n}.wav" for n in range(count * audio)), files=labels)

    return fill


@pytest.mark.parametrize("audio", [True, False])
@pytest.mark.parametrize(("odd", "count"), [(BREATH + SPEECH, 20), (SPEECH, 20), (SPEECH, 5)])
def test_a_stray_row_does_not_decide_what_is_annotated(corpus, odd, count, audio):
    folder = corpus(odd, count=count, audio=audio)
    with pytest.raises(InputError, match=r'r3.*only 1 of.*annotated = \["speech"\]'):
        score(folder, folder)
    for card, defined in ('annotated = ["speech"]', 1), ('[labels]\nspeech = "background"', 0):
        (folder / "dataset.toml").write_text(card)
        scores = score(folder, folder).set_index(["label", "metric"])["value"]
        assert scores.notna()["speech", "time_f1"] == defined


@pytest.mark.parametrize(
    ("odd", "usual", "annotated"),
    [
        (BREATH + "1\t1.2\tcough\n", BREATH, ("breath", "cough")),
        ("0.2\t1.8\tspeech\n", BREATH, ("breath", "speech")),
        (BREATH + "1\t1.2\tbreath\n1.4\t1.5\tbreath\n", SPEECH, ("breath", "speech")),
        (SPEECH, "", ("speech",)),
    ],
)
def test_a_rare_cough_or_a_recording_of_one_sound_is_no_slip(corpus, odd, usual, annotated):
    assert load_dataset(corpus(odd, usual)).annotated == annotated


def test_a_loaded_dataset_is_scored_with_the_reading_that_is_given(make, tmp_path):
    folder = make("a.wav", "b.wav", files={"a.txt": "0\t1\tb\n1\t2\tx\n", "b.txt": ""})
    (tmp_path / "a.txt").write_text("0\t2\tpuff\n")
    dataset = load_dataset(folder, Reading({"b": "breath", "x": "background"}))
    dataset, reading = dataset.only(dataset.recordings[:1]), Reading({"puff": "breath"})
    for more, expected in ({}, 0.5), ({"x": "ignore"}, 1):
        scores = score(dataset, tmp_path / "a.txt", reading=Reading(reading.labels | more))
        assert scores.set_index(["label", "metric"])["value"]["breath", "time_iou"] == expected
    changed = dataset.only([replace(dataset.recordings[0], reference=())])
    with pytest.raises(InputError, match="cannot be read another way"):
        score(changed, tmp_path / "a.txt", reading=reading)
