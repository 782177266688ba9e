"""The folder that a review makes, and what the other commands make of it."""

import json
import shutil
from pathlib import Path

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

import breathbench as bb

FORMAT_1 = Path(__file__).parents[2] / "formats" / "review-1"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def recordings(tmp_path):
    """Three of the demo's recordings and a spreadsheet, without labels."""
    (folder := tmp_path / "recordings").mkdir()
    for number, recording in enumerate(bb.load_dataset("demo").recordings[:9:3]):
        shutil.copy(recording.audio, folder / f"p{number}.flac")
    rows = [f"p{n}.flac;P{n};'=1+{n};a, b" for n in range(3)]
    (folder / "manifest.csv").write_text("\n".join(["File;Patient;FEV1;note", *rows]))
    return folder


def test_drafts_never_pass_for_labels_and_tables_name_their_drafter(recordings, tmp_path, cli):
    out = tmp_path / "out"
    listed = bb.review(recordings, out, segmenter="stft", serve=False, jobs=1)
    assert listed.to_numpy().tolist() == [[f"p{n}", "draft", "", "stft"] for n in range(3)]
    assert bb.read_labels(out / "p0.TextGrid") == list(bb.segment(recordings / "p0.flac", "stft"))
    for command in (
        ["run", out, "-s", "stft"],
        ["measure", out, "--out", tmp_path / "measures"],
        ["agree", out, "-s", "stft"],
        ["score", out, out],
        ["score", out / "p0.TextGrid", out / "p0.TextGrid"],
        ["train", out, "-s", "breathgru", "--out", tmp_path / "model"],
    ):
        done = cli(*command)
        assert (done.exit_code, "only drafts" in done.stderr) == (2, True), command

    done = cli("review", out, "--rater", "Ann", "--mark-reviewed", "p[01]")
    assert "2 of 3 recordings are reviewed" in done.stderr
    dataset = bb.load_dataset(out)
    assert [
        (r.id, r.speaker, r.columns["FEV1"], r.columns["note"]) for r in dataset.recordings
    ] == [
        ("p0", "P0", "=1+0", "a, b"),
        ("p1", "P1", "=1+1", "a, b"),
    ]
    assert ",'=1+0," in (out / "manifest.csv").read_text()
    assert dataset.card.labelled_by == "reviewed by Ann; drafted by stft"
    done = cli("run", out, "-s", "stft", "-j1", "--out", tmp_path / "result")
    assert "1 of 3 recordings are drafts" in done.stderr
    assert "stft (drafter)" in done.stdout
    board = bb.leaderboard(tmp_path / "result")
    for format in "table", "markdown", "latex", "html":
        assert "drafted by stft" in bb.format_leaderboard(board, format)
    assert json.loads(bb.format_leaderboard(board, "json"))[0]["drafted_by"] == "stft"


def test_the_default_segmenter_drafts_what_has_no_labels_or_only_its_own(recordings, tmp_path):
    bb.write_labels(recordings / "p0.txt", mine := [(1.0, 2.0, "breath")], "audacity")
    bb.segment_files(recordings / "p1.flac", out=recordings, jobs=1)
    listed = bb.review(recordings, tmp_path / "out", serve=False, jobs=1)
    assert listed["drafted_by"].tolist() == ["", "breathgru-plus", "breathgru-plus"]
    assert bb.read_labels(tmp_path / "out" / "p0.TextGrid") == mine


def test_corrected_output_of_segment_still_counts_as_drafted(recordings, tmp_path):
    bb.segment_files(recordings, "stft", out=recordings, jobs=1)
    bb.write_labels(recordings / "p0.txt", mine := [(1.0, 2.0, "breath")], "audacity")
    listed = bb.review(recordings, tmp_path / "out", serve=False, jobs=1)
    assert set(listed["drafted_by"]) == {"stft"}
    assert bb.read_labels(tmp_path / "out" / "p0.TextGrid") == mine


def test_a_named_segmenter_keeps_ignored_time_and_blank_keeps_nothing(make_study, tmp_path):
    study = make_study(["a"], [(1, 2, "cough"), (6, 7, "ignore")])
    bb.review(study, tmp_path / "drafts", segmenter="threshold", serve=False, jobs=1)
    expected = sorted([*bb.segment(study / "a.wav", "threshold"), (6, 7, "ignore")])
    assert bb.read_labels(tmp_path / "drafts" / "a.TextGrid") == expected
    bb.review(study, tmp_path / "blank", blank=True, serve=False)
    assert bb.read_labels(tmp_path / "blank" / "a.TextGrid") == []


def test_the_originals_stay_even_with_the_review_inside_their_folder(make_study):
    study = make_study()
    before, loaded = contents(study), bb.load_dataset(study)
    bb.review(study, study / "checked", praat=True, mark_reviewed="*")
    assert before.items() <= contents(study).items()
    assert bb.load_dataset(study) == loaded
    assert bb.load_dataset(study / "checked").references == loaded.references
    with pytest.raises(bb.InputError, match="holds other files and no review"):
        bb.review(study, study, serve=False)


def test_the_card_and_the_way_of_reading_carry_over(make_study, tmp_path):
    study = make_study(["x_1", "y_1"], labels=None)
    for name in "x_1", "y_1":
        (study / f"{name}.txt").write_text("1\t2\tb\n3\t4\tspeech\n")
    card = 'name = "Ward"\ncorpus = "ward"\nlabelled_by = "Zo\u00eb \\"Z\\""\nsynthetic = true\n'
    card += 'speakers = "{speaker}_*"\nscoring.match = "shorter"\nlabels.b = "breath"\n'
    (study / "dataset.toml").write_text(card + 'labels.speech = "ignore"', "utf-8")
    bb.review(study, tmp_path / "out", rater="Ann", mark_reviewed="*")
    done = bb.load_dataset(tmp_path / "out")
    assert done.references["x_1"] == ((1, 2, "breath"), (3, 4, "ignore"))
    assert [r.speaker for r in done.recordings] == ["x", "y"]
    assert (done.corpus, done.card.synthetic, done.card.scoring.match) == ("ward", True, "shorter")
    assert done.card.labelled_by == 'reviewed by Ann; starting from labels by Zo\u00eb "Z"'


def test_folders_keep_namesakes_and_splits_apart(make_study, tmp_path):
    study = make_study([])
    make_study(["a"], [(1, 2, "breath")], "study/train")
    make_study(["a"], [(3, 4, "breath")], "study/test")
    bb.review(study, tmp_path / "out", praat=True, mark_reviewed="train/*")
    [found] = bb.load_dataset(tmp_path / "out").recordings
    assert (found.id, found.split, found.reference) == ("train/a", "train", ((1, 2, "breath"),))
    assert (tmp_path / "out" / "test" / "a.wav").is_file()


def test_running_again_keeps_the_work_and_follows_the_sound(out, make_study, tmp_path):
    bb.write_labels(out / "a.TextGrid", mine := [(1.0, 2.0, "breath")], duration=8)
    bb.review(out, rater="Ann", mark_reviewed="*")
    study = make_study(["c"])
    for suffix in ".wav", ".txt":
        (study / f"a{suffix}").rename(study / f"renamed{suffix}")
    (out / "b.TextGrid").unlink()
    listed = bb.review(study, out, serve=False).set_index("recording")
    assert listed["status"].to_dict() == {"a": "reviewed", "b": "draft", "c": "draft"}
    (moved := tmp_path / "moved").mkdir()
    for folder in study, out:
        folder.rename(moved / folder.name)
    assert bb.load_dataset(moved / "out").references == {"renamed": tuple(mine)}


def test_labels_are_never_put_on_other_sound(out, make_study):
    other = make_study(["c"], folder="other")
    before = contents(out)
    with pytest.raises(bb.InputError, match="review of other recordings"):
        bb.review(other, out, serve=False)
    shutil.copy(other / "c.wav", out.parent / "study" / "a.wav")
    for dataset in out, out.parent / "study":
        with pytest.raises(bb.InputError, match="labels of other sound"):
            bb.review(dataset, out, serve=False)
    assert contents(out) == before


def test_an_edited_manifest_stays(out, caplog):
    edited = "audio,labels,split\n../study/a.wav,a.TextGrid,test\n"
    (out / "manifest.csv").write_text(edited)
    bb.review(out.parent / "study", out, serve=False)
    assert (out / "manifest.csv").read_text() == edited
    assert "stays as it is" in caplog.text


def test_praat_opens_the_copies_and_its_edits_count(tmp_path, write_m4a, cli):
    (study := tmp_path / "study").mkdir()
    write_m4a(study / "visit.1.m4a", np.sin(np.arange(88_200, dtype=np.float32) / 9) / 2)
    out = tmp_path / "out"
    assert "voices" in cli("review", study, "--out", out, "--blank", "--praat").stderr
    sound, grid = (parselmouth.read(str(out / f"visit.1.{kind}")) for kind in ("wav", "TextGrid"))
    assert np.allclose(sound.values[0], bb.read_audio(study / "visit.1.m4a", 44_100), atol=1e-6)
    assert (sound.sampling_frequency, sound.xmax) == (44_100, grid.xmax)
    call(grid, "Insert boundary", 1, 0.5)
    call(grid, "Set interval text", 1, 1, "breath")
    grid.save(str(out / "visit.1.TextGrid"))
    assert cli("review", out, "--mark-reviewed", out / "visit.1.TextGrid").exit_code == 0
    assert bb.load_dataset(out).references == {"visit.1": ((0, 0.5, "breath"),)}


def test_marking_takes_odd_names_as_they_are(make_study, tmp_path):
    study = make_study(["a[1]", "a1", "a1.2"])
    listed = bb.review(study, tmp_path / "out", mark_reviewed=["a[1]", "a1.2.wav"])
    assert listed.query("status == 'reviewed'")["recording"].tolist() == ["a1.2", "a[1]"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--mark-reviewed", "a", "--mark-reviewed", "z*"], "Unknown recording 'z*'"),
        (["--blank", "-s", "stft"], "Choose one"),
        (["--from", "first"], "--from twice"),
    ],
)
def test_bad_options_change_nothing(out, cli, flags, message):
    before = contents(out)
    done = cli("review", out, "--status", *flags)
    assert (done.exit_code, message in done.stderr) == (2, True)
    assert contents(out) == before


def test_a_consensus_takes_over_what_needs_no_decision(make_study, tmp_path):
    study = make_study(["agreed", "disputed", "neither", "one"])
    first, second = tmp_path / "first", tmp_path / "second"
    bb.review(study, first, rater="Ann", mark_reviewed=["agreed", "disputed", "one"])
    bb.review(study, second, rater="Bob", mark_reviewed=["agreed", "disputed"])
    bb.write_labels(second / "disputed.TextGrid", [(1, 2, "breath")], duration=8)
    for _ in range(2):
        listed = bb.review(study, tmp_path / "out", consensus_of=(first, second), serve=False)
        assert listed.to_numpy()[:, :3].tolist() == [
            ["agreed", "reviewed", "Ann, Bob"],
            ["disputed", "draft", ""],
            ["one", "reviewed", "Ann"],
        ]
    assert len(bb.review(tmp_path / "out", serve=False)) == 3
    assert "consensus of first" in bb.load_dataset(tmp_path / "out").card.labelled_by


def test_format_1_opens(out, opened):
    shutil.copytree(FORMAT_1, out, dirs_exist_ok=True)
    assert bb.review(out, serve=False).to_numpy().tolist() == [
        ["a", "reviewed", "Ann", "stft"],
        ["b", "draft", "", "stft"],
    ]
    progress = opened(out).progress("a")
    assert (progress.doubts[0].settled, progress.added) == (True, {(4.6, 5.4, "breath")})
