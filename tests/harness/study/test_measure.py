import json
import os
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import soundfile

import breathbench
from breathbench import InputError
from breathbench.study import acoustics

READING = [(0.5, 3, "speech"), (3.2, 3.7, "breath"), (4, 6, "speech"), (6.5, 7, "cough")]


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_two_tables(study):
    found = breathbench.measure(study({"007": READING, "NA": [], "none": None}), jobs=1)
    rows = found.recordings.set_index("recording")
    expected = breathbench.summarise(READING, 10)
    assert rows.loc["007", list(expected)].to_dict() == expected
    assert rows.snr_db["007"] == pytest.approx(20 * np.log10(0.3 / 2**0.5 / 1e-3), abs=1)
    assert [text[:12] for text in rows.warning] == ["", "too noisy to", "not measured"]
    assert rows.breaths["NA"] == 0
    assert np.isnan(rows.breaths["none"])
    events = found.events
    assert [tuple(row) for row in events.iloc[:, :4].to_numpy()] == [("007", *s) for s in READING]
    np.testing.assert_equal(events.gap_before_s.to_numpy(), [np.nan, 0.2, 0.3, 0.5])
    np.testing.assert_equal(events.gap_after_s.to_numpy(), [0.2, 0.3, 0.5, np.nan])
    assert list(events.level_db) == pytest.approx([-13.5, -60, -13.5, -60], abs=0.2)
    assert events.confidence.isna().all()
    assert repr(found).startswith("Measures of 3 recordings, 2 with a warning. Labels: not stated")


def test_acoustic_measures_are_librosas():
    librosa = pytest.importorskip("librosa")
    y = breathbench.read_audio(breathbench.load_dataset("demo").recordings[0].audio)[8000:90_001]
    feature, magnitude = (
        librosa.feature,
        np.abs(librosa.stft(y, n_fft=512, hop_length=256, center=False)),
    )
    mel = feature.melspectrogram(S=magnitude**2, sr=16_000, n_mels=40)
    frames = [
        feature.spectral_centroid(S=magnitude, sr=16_000),
        feature.spectral_bandwidth(S=magnitude, sr=16_000),
        feature.spectral_rolloff(S=magnitude, sr=16_000),
        feature.spectral_flatness(S=magnitude),
        feature.zero_crossing_rate(y, frame_length=512, hop_length=256, center=False),
        feature.mfcc(S=librosa.power_to_db(mel, top_db=None), n_mfcc=13),
    ]
    expected = [10 * np.log10(np.mean(y**2)), *np.vstack(frames).mean(axis=1)]
    for blocks in [y], np.split(y, [100, 700, 40_001]):
        assert list(acoustics.describe(blocks)) == pytest.approx(expected, rel=1e-4, abs=1e-4)
    assert np.isnan(acoustics.describe([y[:511]])[1:]).all()


def test_a_segmenters_events_are_those_of_segment(study):
    audio = breathbench.load_dataset("demo").recordings[0].audio
    folder = study({})
    soundfile.write(folder / "a.wav", breathbench.read_audio(audio, 44_100), 44_100)
    found, expected = breathbench.measure(folder), breathbench.segment(folder / "a.wav")
    assert found.labelled_by == "model-labelled by breathgru-plus"
    assert [tuple(row) for row in found.events.iloc[:, 1:4].to_numpy()] == expected
    assert list(found.events.confidence) == expected.confidences


@pytest.mark.parametrize("segmenter", [None, lambda samples: READING])
def test_ignored_time_is_left_out_of_everything(study, tmp_path, segmenter):
    results = []
    for name in "plain", "interrupted":
        folder = study({"a": [*READING, (2, 3.65, "ignore")]}, name)
        samples, rate = soundfile.read(folder / "a.wav")
        samples[32_000:58_400] = 0 if name == "plain" else np.resize([1, -1], 26_400)
        soundfile.write(folder / "a.wav", samples, rate)
        found = breathbench.measure(folder, segmenter, out=(out := folder / "m"), clips=True)
        results.append({f.relative_to(out): f.read_bytes() for f in out.rglob("*.[cw][sa]v")})
    assert results[0] == results[1]
    assert len(results[0]) == 2 + 3 + 1
    (row,) = found.recordings.to_dict("records")
    assert (row["breaths"], row["ignored_s"], row["clipped_share"]) == (0, 1.65, 0)
    assert list(found.events.end) == [2, 6, 7]
    np.testing.assert_equal(found.events.gap_after_s.to_numpy(), [np.nan, 0.5, np.nan])


def test_clips_are_the_recordings_own_samples(study, cli, table, tmp_path):
    folder = study({"a": READING}, rate=44_100)
    samples = soundfile.read(folder / "a.wav")[0]
    samples[-4410:] = -1
    soundfile.write(folder / "a.wav", samples, 44_100)
    result = cli("measure", folder, "--out", (out := tmp_path / "out"), "--clips")
    assert "people's voices" in result.stderr
    cuts = [samples[round(start * 44_100) : round(end * 44_100)] for start, end, _ in READING]
    names = [row["clip"] for row in table(out / "events.csv")]
    joined = {"clips/speech/a.wav": np.concatenate(cuts[::2]), "clips/breath/a.wav": cuts[1]}
    for name, expected in (dict(zip(names, cuts, strict=True)) | joined).items():
        clip, rate = soundfile.read(out / name)
        assert rate == 44_100
        np.testing.assert_equal(clip, expected)
    assert table(out / "recordings.csv")[0]["clipped_share"] == "0.01"
    assert json.loads((out / "breathbench-measures.json").read_text())["format"] == 1
    cli("measure", folder, "--out", out)
    assert not list(out.rglob("*.wav"))


def test_a_spreadsheets_columns_arrive_as_text(study, table):
    folder, book = study({"=Zoë": READING}), openpyxl.Workbook()
    book.active.append(["File name", "Patient ID", "FEV1 z", "Notes", "Breaths", "@home"])
    book.active.append(["./=Zoë.wav", "007", -1.5, '+ cough, "dry"', 3, "NA"])
    book.save(folder / "manifest.xlsx")
    for _again in range(2):
        found = breathbench.measure(folder, out=folder / "out", clips=True)
    (row,) = table(folder / "out/recordings.csv")
    assert list(row.items())[-5:] == [
        ("speaker", "007"),
        ("FEV1 z", "-1.5"),
        ("Notes", '\'+ cough, "dry"'),
        ("manifest_Breaths", "3"),
        ("'@home", "NA"),
    ]
    for name in "recordings", "events":
        assert (folder / f"out/{name}.csv").read_bytes().startswith(b"\xef\xbb\xbfrecording,")
        assert table(folder / f"out/{name}.csv")[0]["recording"] == "'=Zoë"
        assert getattr(found, name).recording[0] == "=Zoë"


def test_a_class_that_is_not_marked_gives_no_number(study):
    (row,) = breathbench.measure(study({"a": READING[1:2]})).recordings.to_dict("records")
    assert (row["breaths"], row["speech_share"], row["phrases"]) == (1, None, None)


def test_drafts_never_pass_for_peoples_labels(study, review, cli, table, tmp_path):
    folder = review(study({"a": READING, "b": [*READING, (0, 1, "ignore")]}), drafts=["b"])
    assert "left out: b" in cli("measure", folder, "--out", tmp_path / "out").stderr
    (row,) = table(tmp_path / "out/recordings.csv")
    assert row["labelled_by"] == "reviewed by Ana; drafted by stft"
    rows = breathbench.measure(breathbench.load_dataset(folder, drafts=True), jobs=1).recordings
    assert rows.warning[1] == "not measured: no reviewed labels"
    rows = breathbench.measure(folder, "stft", jobs=1).recordings
    assert (set(rows.labelled_by), list(rows.ignored_s)) == ({"model-labelled by stft"}, [0, 1])
    breathbench.segment_files(plain := study({"a": None}, "plain"), lambda x: READING, out=plain)
    assert breathbench.measure(plain).labelled_by.startswith("model-labelled")


def test_a_recording_on_which_the_segmenter_fails_keeps_its_row(study):
    def fussy(samples):
        return READING if samples.max() > 0.1 else 1 / 0

    found = breathbench.measure(study({"a": READING, "b": []}), fussy, jobs=1)
    assert list(found.failures) == ["b"]
    assert found.recordings.warning[1].startswith("not measured: fussy raised ZeroDivisionError")
    assert set(found.events.recording) == {"a"}


def test_a_failure_replaces_nothing(study, tmp_path, monkeypatch):
    folder, out = study({"a": READING}), tmp_path / "out"
    breathbench.measure(folder, out=out, clips=True)
    before, replace = files(out), Path.replace
    with pytest.raises(InputError, match="Nothing was measured"):
        breathbench.measure(folder, lambda samples: os._exit(0), out=out)
    assert files(out) == before

    def as_on_windows(path, target):
        if path == out / "recordings.csv":
            raise PermissionError(13, "in use", str(path))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.raises(InputError, match="such as Excel"):
            breathbench.measure(folder, lambda samples: READING[:2], out=out, clips=True)
    assert files(out) == before
    (out / "events.csv").write_text("mine")
    for place, message in (out, "edited"), (folder, "holds other files"):
        with pytest.raises(InputError, match=message):
            breathbench.measure(folder, out=place)
    assert (out / "events.csv").read_text() == "mine"


def test_events_are_not_held_in_memory(study, tmp_path):
    def many(samples):
        return [(n / 100, (n + 0.5) / 100, "breath") for n in range(1000)]

    folder, peaks = study({"0": None}), []
    for count in 1, 1, 7:
        for copy in range(1, count):
            shutil.copy(folder / "0.wav", folder / f"{copy}.wav")
        dataset = breathbench.load_dataset(folder)
        tracemalloc.start()
        breathbench.measure(dataset, many, out=tmp_path / "out", jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # 6,000 more events of 23 numbers would be over a megabyte.
    assert peaks[2] - peaks[1] < 300_000
