"""Nothing that a model learnt from is scored, however it is spelt, named or filed."""

import json
from pathlib import Path

import pytest

import breathbench
from breathbench import Card, Dataset, InputError, Recording, load_dataset
from breathbench.dataset.splits import scored_part, training_part
from breathbench.dataset.training_data import TrainingSet, read_model
from breathbench.files.storage import digest


def study(*speakers, registered=None, **card):
    recordings = tuple(Recording(id, Path(), 1, id, speaker=id) for id in speakers)
    return Dataset(Path(), recordings, Card(**card), registered=registered)


def shared(learnt, scored):
    learnt = learnt if isinstance(learnt, TrainingSet) else TrainingSet.of([learnt])
    only_speakers = TrainingSet(speakers=learnt.speakers, names=learnt.names)
    return [r.id for r in scored.recordings if only_speakers.holds(scored, r)]


@pytest.mark.parametrize(
    "ids",
    [
        ("174", "174.0", "174,00", "0174", "'174", "1.74E+02", "174\u200b"),
        ("P7", "p07", "P-07", "P_7", "P 007"),
    ],
)
def test_one_speaker_in_any_spelling(ids):
    for id in ids:
        assert shared(study(id), study(*ids, "1740", "17.4", "P70", "7")) == list(ids)


@pytest.mark.parametrize(
    ("learnt", "scored", "leak"),
    [
        ({"name": "a"}, {}, True),
        ({}, {"name": "b"}, True),
        ({"name": "a"}, {"name": "b"}, True),
        ({"name": "a"}, {"corpus": "A"}, True),
        ({"corpus": "a"}, {"name": "a"}, True),
        ({"corpus": "a"}, {"corpus": "b"}, False),
        ({"name": "a", "corpus": "a"}, {}, False),
        ({}, {"name": "b", "registered": "b"}, False),
    ],
)
def test_only_a_corpus_keeps_speakers_apart(learnt, scored, leak):
    assert bool(shared(study("1", **learnt), study("1", **scored))) == leak


def test_the_hashes_of_the_first_release_are_searched(tmp_path):
    hashes = [digest("clinic (2026)", id) for id in ("174.0", "p-7", "12")]
    saved = {"format": 1, "segmenter": "m", "parameters": {}, "seed": 0}
    saved["training_data"] = ["Clinic (2026) (1.0 min; 3 speakers; labels: us (twice))"]
    saved["heard"] = {"audio": [], "speakers": hashes}
    (tmp_path / "model.json").write_text(json.dumps(saved))
    learnt = read_model(tmp_path, "m").trained_on
    assert shared(learnt, study("174", "P07", "12.0", "13")) == ["174", "P07", "12.0"]


@pytest.mark.parametrize("name", ["breathgru", "breathgru-plus", "autoencoder"])
def test_a_clinics_numbers_are_not_the_shipped_models_speakers(name):
    learnt = read_model(breathbench.create_segmenter(name).model_folder, name).trained_on
    assert not shared(learnt, study(*map(str, range(300)), name="clinic"))


@pytest.mark.parametrize("name", ["breathgru", "breathgru-plus", "autoencoder"])
@pytest.mark.parametrize(
    ("corpus", "speaker"), [("librispeech", "103"), ("coswara", "0Rlzhiz6bybk77wdLjxwy7yLDhg1")]
)
def test_the_shipped_models_know_their_own_speakers(name, corpus, speaker):
    learnt = read_model(breathbench.create_segmenter(name).model_folder, name).trained_on
    assert shared(learnt, study(speaker, "stranger", corpus=corpus)) == [speaker]


@pytest.mark.parametrize("manifest", [False, True])
def test_folders_named_after_splits_are_splits(make, manifest):
    audio = ["wav/Training/p1/a.wav", "wav/dev/p2/b.wav", "wav/test_set/p3/c.wav"]
    files = dict.fromkeys(["a.txt", "b.txt", "c.txt"], "0\t1\tbreath\n")
    if manifest:
        files["manifest.csv"] = "\n".join(["audio", *audio])
    dataset = load_dataset(make(*audio, files=files), breathbench.Reading(speakers="folder"))
    assert dataset.splits == ["dev", "test", "train"]
    assert [r.speaker for r in training_part(dataset).recordings] == ["p1"]
    assert [r.speaker for r in scored_part(dataset, None).recordings] == ["p3"]


def test_a_test_and_its_retest_are_not_splits(make):
    dataset = load_dataset(make("test/a.wav", "retest/b.wav"))
    assert not dataset.splits
    with pytest.raises(InputError, match="no train split, only mine"):
        training_part(load_dataset(make(files={"manifest.csv": "audio,split\ntest/a.wav,mine"})))
