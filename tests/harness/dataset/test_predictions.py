import shutil

import pytest

from breathbench import (
    InputError,
    Reading,
    load_dataset,
    read_labels,
    score,
    segment_files,
    write_labels,
)

EVENTS = [(0, 1, "breath"), (1, 2, "speech")]
ROWS = "0\t1\tbreath\n1\t2\tspeech\n"
TIERED = "start,end,label,tier\n0,1,breath,{}\n1,2,speech,{}\n"


def f1(reference, prediction, **options):
    scores = score(reference, prediction, **options).set_index(["label", "metric"])
    return scores.loc[("overall", "time_f1"), "value"]


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize("audio", [["a.wav"], []])
@pytest.mark.parametrize(
    ("card", "tiers"),
    [
        ('tiers = ["lungs"]', ("lungs", "lungs")),
        ('tiers = ["breath"]', ("breath", "breath")),
        ('tiers = ["breath=breath", "words=speech"]', ("breath", "words")),
    ],
)
def test_the_reference_s_tiers_do_not_bind_predictions(make, out, audio, card, tiers):
    folder = make(*audio, files={"dataset.toml": card, "a.csv": TIERED.format(*tiers)})
    write_labels(out / "a.TextGrid", EVENTS)
    (other := out / "a.csv").write_text(TIERED.format("vad", "vad"))
    assert f1(folder, out / "a.TextGrid") == f1(folder, other) == 1


@pytest.mark.parametrize("audio", [["a.wav"], []])
def test_the_reference_s_card_cannot_drop_predictions(make, out, audio):
    card = '[labels]\nb = "breath"\nword = "speech"\nspeech = "background"\n"*" = "background"'
    folder = make(*audio, files={"dataset.toml": card, "a.txt": "0\t1\tb\n1\t2\tword\n"})
    (out / "a.txt").write_text("0\t1\tb\n1\t2\tspeech\n")
    assert f1(folder, out) == 1
    (out / "a.txt").write_text("0\t1\tbreath\n1\t2\tSPEAKER_00\n")
    with pytest.raises(InputError, match="unknown label 'SPEAKER_00'"):
        f1(folder, out)
    assert f1(folder, out, reading=Reading({"*": "speech"})) == 1
    (out / "dataset.toml").write_text('[labels]\n"*" = "speech"')
    assert f1(folder, out) == 1


def test_predictions_for_other_recordings_are_named(make, out, caplog):
    for stem in "ab":
        (out / f"{stem}.txt").write_text(ROWS)
    assert f1(make("a.wav", files={"a.txt": ROWS}), out) == 1
    assert "study has no such recording: b." in caplog.text


def test_a_manifest_is_a_reference_with_or_without_its_audio(make, out):
    folder = make("a.wav", files={"a.txt": ROWS, "manifest.csv": "audio,labels\na.wav,a.txt"})
    (out / "a.txt").write_text(ROWS)
    assert f1(folder / "manifest.csv", out) == 1
    (folder / "a.wav").unlink()
    assert f1(folder, out) == 1


def test_predictions_inside_the_reference_s_folder(make, caplog):
    folder = make(files={"a.txt": ROWS, "out/a.txt": "0\t1\tbreath\n"})
    assert f1(folder, folder / "out") == 0.5
    (make("a.wav") / "a.txt").unlink()
    f1(folder, folder / "out")
    assert "is its reference too" in caplog.text


def test_a_reference_that_segment_wrote_is_pointed_out_without_audio(make, out, caplog):
    segment_files(folder := make("a.wav", files={"a.txt": ROWS}), "threshold", out=out, jobs=1)
    (folder / "a.wav").unlink()
    f1(folder, out)
    assert "Model-labelled" not in caplog.text
    f1(out, folder)
    assert "Model-labelled" in caplog.text


def test_a_reference_without_labels_is_named(make, out):
    with pytest.raises(InputError, match="study: has no labels to score against"):
        f1(make("a.wav"), out)


@pytest.mark.parametrize("suffix", [".txt", ".TextGrid", ".csv"])
def test_a_segmenter_scored_against_its_printed_output_is_pointed_out(cli, tmp_path, out, suffix):
    (study := tmp_path / "study").mkdir()
    audio = shutil.copy(load_dataset("demo").recordings[0].audio, study / "a.flac")
    (out / "a.txt").write_text(cli("segment", audio, "-s", "stft").stdout)
    saved = [(round(s, 2), round(e, 2), label) for s, e, label in read_labels(out / "a.txt")]
    write_labels(study / f"a{suffix}", saved)
    assert "out is scored against its own output" in cli("score", study, out).stdout
    table = cli("run", study, "-s", "stft", "-s", "threshold").stdout
    assert "stft is scored against its own output" in table
    assert "threshold is scored against" not in table
