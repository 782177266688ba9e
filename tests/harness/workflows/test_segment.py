import csv
import json
import shutil

import numpy as np
import pytest
import soundfile

import breathbench
from breathbench import InputError, Segment

RIGHT = [Segment(0.2, 1, "speech"), Segment(1.2, 1.5, "breath"), Segment(1.7, 2.4, "speech")]


@pytest.fixture
def segment(cli, plugin):
    file = plugin("p", "keep: int = 3\ndef segment(self, samples): return RIGHT[: self.keep]")
    return lambda *arguments, spec="p": cli("segment", *arguments, "--plugin", file, "-s", spec)


def test_one_recording_is_printed(segment, corpus):
    assert segment(corpus / "r0.wav").stdout.splitlines()[1] == "1.200000\t1.500000\tbreath"
    assert segment(corpus).exit_code == 2
    assert len(segment(corpus, "--format", "csv").stdout.splitlines()) == 1 + 6 * 3


@pytest.mark.parametrize("format", ["audacity", "csv", "textgrid", "rttm", "json"])
def test_what_it_writes_can_be_scored(segment, corpus, tmp_path, format, breath_f1):
    assert (
        segment(corpus, "--out", tmp_path / "out", "--format", format, "--summary").exit_code == 0
    )
    assert breath_f1(breathbench.score(corpus, tmp_path / "out")) == {"out": 1}


def test_a_users_labels_are_never_overwritten(segment, corpus):
    mine = (corpus / "r0.txt").read_text()
    (corpus / "r1.txt").unlink()
    result = segment(corpus, "--out", corpus)
    assert result.exit_code == 2
    assert "r0.txt exists, and breathbench did not write it" in result.stderr
    assert (corpus / "r0.txt").read_text() == mine
    assert breathbench.read_labels(corpus / "r1.txt") == RIGHT
    assert segment(corpus, "--out", corpus, "--overwrite").exit_code == 0
    assert (corpus / "r0.txt").read_text() != mine


def test_its_own_files_are_replaced_until_someone_corrects_them(segment, corpus, tmp_path):
    out = tmp_path / "out"
    segment(corpus, "--out", out)
    (out / "r0.txt").write_text("0\t1\tbreath\n")
    assert segment(corpus, "--out", out, spec="p:keep=1").exit_code == 2
    assert (out / "r0.txt").read_text() == "0\t1\tbreath\n"
    assert breathbench.read_labels(out / "r1.txt") == RIGHT[:1]


@pytest.mark.parametrize("format", ["audacity", "textgrid"])
def test_the_summary_is_of_the_corrected_labels(segment, corpus, tmp_path, format):
    flags = [corpus, "--out", (out := tmp_path / "out"), "--summary", "--format", format]
    segment(*flags)
    (file,) = out.glob("r0.*")
    corrected = file.read_text().replace("1.5", "1.6")
    file.write_text(corrected)
    result = segment(*flags)
    assert result.exit_code == 0
    assert f"summarised as corrected: {file.name}" in result.stderr
    assert file.read_text() == corrected
    rows = csv.DictReader((out / "summary.csv").read_text("utf-8-sig").splitlines())
    assert [float(row["breath_mean_s"]) for row in rows] == [0.4] + [0.3] * 5


@pytest.mark.parametrize("format", ["audacity", "csv", "textgrid", "rttm", "json"])
def test_coughs_are_written_with_their_confidence(cli, corpus, plugin, tmp_path, format):
    body = """
    def segment(self, samples):
        chances = {"breath": [0, 0.6, 0, 0, 0], "cough": [0, 0, 0, 0.875, 0]}
        return bb.segments_from_probabilities(chances, hop=0.5, duration=2.5)
    """
    flags = ["--plugin", plugin("p", body), "-s", "p", "--format", format, "--summary"]
    assert cli("segment", corpus / "r0.wav", *flags, "--out", tmp_path / "out").exit_code == 0
    (file,) = (tmp_path / "out").glob("r0.*")
    assert breathbench.read_labels(file) == [(0.25, 0.75, "breath"), (1.25, 1.75, "cough")]
    assert ("0.875" in file.read_text()) == (format in ("csv", "rttm", "json"))


def test_another_recording_with_the_same_stem_does_not_replace_labels(segment, corpus, tmp_path):
    for n, patient in enumerate(["p1", "p2"]):
        (tmp_path / patient).mkdir()
        shutil.copy(corpus / f"r{n}.wav", tmp_path / patient / "reading.wav")
    flags = ["--out", tmp_path / "out", "--format", "json"]
    segment(tmp_path / "p1", *flags)
    assert "made from other audio" in segment(tmp_path / "p2", *flags).stderr
    assert json.loads((tmp_path / "out/reading.json").read_text())["duration"] == 2.5
    shutil.copy(corpus / "r2.wav", tmp_path / "p1/reading.wav")
    assert segment(tmp_path / "p1", *flags).exit_code == 0


def test_a_file_that_cannot_be_saved_costs_only_itself(segment, corpus, tmp_path):
    (tmp_path / "out/r0.txt").mkdir(parents=True)
    assert segment(corpus, "--out", tmp_path / "out").exit_code == 2
    assert sum(file.is_file() for file in (tmp_path / "out").glob("r*.txt")) == 5


def test_a_bad_recording_is_reported_and_the_rest_finish(segment, corpus, tmp_path):
    (corpus / "r2.wav").write_text("not audio")
    result = segment(corpus, "--out", tmp_path / "out", "--summary")
    assert result.exit_code == 2
    assert "r2.wav" in result.stderr
    assert sorted(f.stem for f in (tmp_path / "out").glob("*.txt")) == [
        "r0",
        "r1",
        "r3",
        "r4",
        "r5",
    ]
    rows = list(csv.DictReader((tmp_path / "out" / "summary.csv").read_text().splitlines()))
    assert [row["breaths"] for row in rows] == ["1", "1", "", "1", "1", "1"]
    assert float(rows[0]["breaths_per_minute"]) == 24


def test_a_failing_segmenter_exits_with_one(cli, corpus, plugin):
    file = plugin("bad", "def segment(self, samples): 1 / 0")
    result = cli("segment", corpus / "r0.wav", "--plugin", file, "-s", "bad")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "bad failed on" in result.stderr


def test_equal_stems_get_their_own_files(segment, corpus, tmp_path):
    for n, folder in enumerate(["a", "b"]):
        (tmp_path / "in" / folder).mkdir(parents=True)
        (corpus / f"r{n}.wav").rename(tmp_path / "in" / folder / "take.wav")
    segment(tmp_path / "in", "--out", tmp_path / "out", "--format", "json")
    written = [json.loads((tmp_path / "out" / f / "take.json").read_text()) for f in "ab"]
    assert [file["duration"] for file in written] == [2.5, 2.6]


def test_confidence_is_the_mean_probability(cli, corpus, plugin):
    body = """
    def segment(self, samples):
        breath = [0.1, 0.6, 0.8, 0.2, 0.9]
        return bb.segments_from_probabilities({"breath": breath}, hop=0.5, duration=2.5)
    """
    result = cli(
        "segment", corpus / "r0.wav", "--plugin", plugin("p", body), "-s", "p", "--format", "json"
    )
    assert [s["confidence"] for s in json.loads(result.stdout)["segments"]] == [0.7, 0.9]
    table = cli("segment", corpus, "--plugin", plugin("p", body), "-s", "p", "--format", "csv")
    assert table.stdout.splitlines()[:2] == [
        "recording,start,end,label,confidence",
        "r0,0.250000,1.250000,breath,0.7000",
    ]


def test_tables_say_when_the_reference_is_its_own_output(cli, segment, corpus):
    segment(corpus, "--out", corpus, "--overwrite")
    assert cli("run", corpus, "-s", "stft").stdout.count("on corpus, model-labelled (") == 5


def test_pictures(segment, corpus, tmp_path):
    assert segment(corpus / "r0.wav", "--out", tmp_path / "out", "--pictures").exit_code == 0
    assert (tmp_path / "out" / "r0.png").read_bytes().startswith(b"\x89PNG")


def test_samples_in_memory_are_resampled_and_the_model_loads_once(plugin, calls):
    body = """
    def load(self, device): log("load")
    def segment(self, samples): return [(0, len(samples) / 16_000, "speech")]
    """
    segmenter = breathbench.create_segmenter("p", [plugin("p", body)])
    for rate in (8000, 48_000):
        assert breathbench.segment(np.zeros(2 * rate), segmenter, sample_rate=rate) == [
            (0, 2, "speech")
        ]
    assert calls() == ["load"]
    for bad in (np.zeros((2, 100)), np.zeros(100, np.int16), np.full(100, np.nan)):
        with pytest.raises(InputError, match="one channel of finite floats"):
            breathbench.segment(bad, segmenter)


def test_it_takes_a_manifest_or_a_corpus_by_name(segment, corpus, tmp_path, monkeypatch):
    def recordings(*arguments):
        table = segment(*arguments, "--summary").stdout.splitlines()
        return [row["recording"] for row in csv.DictReader(table)]

    (corpus / "visit 2.csv").write_text("File;Patient\nr4.wav;a\nr1.wav;b\n")
    assert recordings(corpus / "visit 2.csv") == ["r4", "r1"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo").mkdir()
    assert len(recordings("demo")) == 21
    shutil.copy(corpus / "r0.wav", "demo")
    assert recordings("demo") == ["r0"]
    assert "Did you mean 'demo'" in segment("dmeo").stderr
    assert "gone.wav: no such file" in segment("gone.wav").stderr


def test_a_datasets_card_chooses_the_channel(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, (16_000, 2))
    soundfile.write(tmp_path / "two.wav", noise * [1, 0], 16_000)
    (tmp_path / "dataset.toml").write_text("channel = 2")
    (item,) = breathbench.segment_files(tmp_path, lambda x: [(0, 1, "speech")] * int(x.any()))
    assert (item.prediction.error, item.prediction.segments) == (None, [])


def test_it_warns_where_breaths_could_not_be_heard(segment, tmp_path):
    tone = np.sin(np.arange(48_000)) * np.repeat([0.5, 0, 0.5], 16_000)
    noise = np.random.default_rng(0).normal(0, 0.5 / 2**0.5, 48_000)
    (folder := tmp_path / "in").mkdir()
    for name, samples in (
        ("clear", tone + noise / 100),
        ("noisy", tone + noise / 4),
        ("off", 0 * tone),
    ):
        soundfile.write(folder / f"{name}.wav", samples, 16_000)
    for _cached in False, True:
        result = segment(folder, "--summary")
        assert "noisy: too noisy" in result.stderr
        assert "clear" not in result.stderr
        clear, noisy, off = csv.DictReader(result.stdout.splitlines())
        assert [float(r["snr_db"]) for r in (clear, noisy)] == pytest.approx([40, 12.3], abs=1)
        assert [r["warning"][:9] for r in (clear, noisy, off)] == ["", "too noisy", "no sound"]


def test_a_function_is_a_segmenter_and_is_never_cached(corpus, tmp_path, breath_f1):
    (kept := tmp_path / "kept").write_text("3")

    def mine(samples):
        return RIGHT[: int(kept.read_text())]

    assert breathbench.segment(corpus / "r0.wav", mine) == RIGHT
    assert breath_f1(breathbench.benchmark(corpus, mine, jobs=1).scores) == {"mine": 1}
    kept.write_text("1")
    scores = breathbench.run(corpus, [mine, lambda samples: RIGHT], jobs=1)
    assert breath_f1(scores) == {"mine": 0, "lambda": 1}
    for wrong in 3, breathbench.Segmenter:
        with pytest.raises(InputError, match="is no segmenter"):
            breathbench.segment(np.zeros(9), wrong)


def test_segments_come_with_their_confidences():
    def chances(samples):
        breath = [0.1, 0.6, 0.8, 0.2, 0.9]
        return breathbench.segments_from_probabilities({"breath": breath}, hop=0.5, duration=2.5)

    assert breathbench.segment(np.zeros(40_000), chances).confidences == [0.7, 0.9]
    assert breathbench.segment(np.zeros(40_000), lambda samples: RIGHT).confidences is None


def test_printing_one_recording_gives_each_note_once(cli, tmp_path):
    for name in "a.wav", "b.wav":
        soundfile.write(tmp_path / name, np.zeros(16_000), 16_000)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:-8000])
    refused = cli("segment", tmp_path, "-s", "stft")
    assert (refused.exit_code, "needs its own audacity file" in refused.stderr) == (2, True)
    (tmp_path / "manifest.csv").write_text("audio\na.wav\n")
    notes = cli("segment", tmp_path, "-s", "stft").stderr
    assert [notes.count(text) for text in ("the wrong length", "does not list b.wav")] == [1, 1]
