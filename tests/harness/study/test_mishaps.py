"""What happens to a study's files between one command and the next."""

import codecs
import shutil

import openpyxl
import pytest

import breathbench as bb

READING = [(0.5, 3, "speech"), (3.2, 3.7, "breath"), (4, 6, "speech"), (6.5, 7, "cough")]


def test_saved_tables_are_marked_for_excel_and_read_back(study, tmp_path, cli):
    folder = study({"Zoë": READING, "NA": READING[:3]})
    for _ in range(2):  # the guard must know its own files
        cli("segment", folder, "-s", "stft", "--summary", "--out", tmp_path / "cut", "-j", 1)
        bb.review(folder, tmp_path / "review", mark_reviewed="*")
    result = bb.benchmark(tmp_path / "review", "stft", out=tmp_path / "result", jobs=1)
    printed = cli("agree", folder, tmp_path / "cut", "--disagreements", tmp_path / "d.csv")
    for name in "cut/summary", "review/manifest", "result/recordings", "d":
        assert (tmp_path / f"{name}.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert bb.load_result(tmp_path / "result").predictions == result.predictions
    assert "summary" not in printed.stderr
    assert cli("segment", folder, "-s", "stft", "--summary", "-j", 1).stdout.startswith("recording")
    assert set(bb.measure(folder, jobs=1).events.recording) == {"Zoë", "NA"}


def test_every_column_of_a_spreadsheet_survives_a_review(study, tmp_path, table):
    folder, book = study({"a": READING}), openpyxl.Workbook()
    book.active.append(["file", "FEV1", "FEV1", "z", "note"])
    book.active.append(["a.wav", 2.1, 2.4, -1.5, "rested\n2,5 hours"])
    book.save(folder / "manifest.xlsx")
    bb.review(folder, tmp_path / "review", mark_reviewed="*")
    expected = {"FEV1": "2.1", "FEV1.1": "2.4", "z": "-1.5", "note": "rested 2,5 hours"}
    assert expected.items() <= table(tmp_path / "review" / "manifest.csv")[0].items()
    assert expected.items() <= bb.load_dataset(tmp_path / "review").recordings[0].columns.items()


@pytest.mark.parametrize("name", ["list.csv", "list.json"])
def test_saved_disagreements_are_not_labels(study, cli, name):
    first, second, bare = (
        study({"a": labels}, f"rater{n}") for n, labels in enumerate([READING, READING[:2], None])
    )
    assert cli("agree", first, second, "--disagreements", bare / name).exit_code == 0
    assert bb.load_dataset(bare).references == {}
    (bare / name).write_text("mine")
    refusal = cli("agree", first, second, "--disagreements", bare / name).stderr
    assert "--overwrite" in refusal
    assert "--out" not in refusal


def test_a_recording_that_was_made_again_does_not_keep_its_labels(study, tmp_path):
    folder, out = study({"a": READING, "b": READING}), tmp_path / "review"
    bb.review(folder, out, mark_reviewed="*")
    shutil.copy(study({"a": READING[:1]}, "again") / "a.wav", folder)
    with pytest.raises(bb.InputError, match=r"a\.TextGrid holds the labels of other sound"):
        bb.measure(out)
    (out / "a.TextGrid").unlink()
    assert bb.review(folder, out, serve=False).status.tolist() == ["draft", "reviewed"]
    assert len(bb.load_dataset(out, drafts=True).recordings) == 2


def test_a_second_rater_marks_only_breaths_in_a_subset_and_sends_the_folder(study, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    bb.review(study(dict.fromkeys("abc", READING)), first, mark_reviewed="*")
    bb.review(first, second, blank=True, mark_reviewed=["a", "b"])
    for name in "ab":
        bb.write_labels(second / f"{name}.TextGrid", [(3.2, 3.8, "breath")], duration=10)
    shutil.copytree(second, sent := tmp_path / "mail" / "second")
    for other in second, sent:
        found = bb.agree(first, other).statistics.set_index(["measure", "statistic"])
        assert found.value["breath_mean_s", "bias"] == pytest.approx(0.1)
        assert set(found.recordings) == {2}
        assert all(measure.startswith("breath") for measure, _ in found.index)


def test_the_drafter_is_known_in_subfolders_and_after_a_move(study, tmp_path):
    (tmp_path / "all").mkdir()
    for name, labels in {"all/p1": READING, "all/p2": READING[:1]}.items():
        (study({"rest": labels}, name) / "rest.TextGrid").unlink()
    for segmenter in "threshold", "stft":
        bb.segment_files(tmp_path / "all", segmenter, out=tmp_path / "all", jobs=1)
    moved = (tmp_path / "all").rename(tmp_path / "moved")
    bb.write_labels(moved / "p1" / "rest.txt", READING, "audacity")
    listed = bb.review(moved, tmp_path / "review", serve=False, jobs=1)
    assert listed.drafted_by.tolist() == ["stft", "stft"]


def test_the_clips_of_a_killed_run_do_not_stay_hidden(study, tmp_path):
    (left := tmp_path / "out" / f".{'a' * 32}.partial" / "clips").mkdir(parents=True)
    (left / "a.wav").touch()
    folder = study({"a": READING})
    for clips in True, False:
        bb.measure(folder, out=tmp_path / "out", clips=clips, jobs=1)
    assert not (tmp_path / "out" / "clips").exists()
    assert not list((tmp_path / "out").rglob("*.wav"))


@pytest.mark.parametrize("order", [1, -1])
def test_a_consensus_with_a_rater_of_breaths_keeps_the_speech(study, tmp_path, order):
    whole, breath = study(dict.fromkeys("ab", READING[:3]), "whole"), READING[1]
    breaths = study({"a": [breath], "b": [breath, (8, 9, "breath")]}, "breaths")
    bb.review(whole, out := tmp_path / "out", consensus_of=(whole, breaths)[::order], serve=False)
    with pytest.raises(bb.InputError, match="disagree on b, and nobody"):
        bb.review(out, mark_reviewed="*")
    bb.write_labels(out / "b.TextGrid", [*READING[:3], (8, 8.5, "breath")], duration=10)
    bb.review(out, mark_reviewed="*")
    assert bb.load_dataset(out).references["a"] == tuple(READING[:3])
