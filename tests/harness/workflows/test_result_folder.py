import dataclasses
import errno
import json
import os
import shutil

import pandas as pd
import pytest

import breathbench
from breathbench import InputError, load_result, save_result
from breathbench.results.comparing import scored_dataset


@pytest.fixture
def result(corpus, plugin):
    names = ["007", "NA", "=1+1", "'quoted", "é, ü", "1e3"]
    for n, name in enumerate(names):
        for suffix in (".wav", ".txt"):
            (corpus / f"r{n}{suffix}").rename(corpus / f"{name}{suffix}")
    rows = [f'"{name}.wav","{name}",born 1950' for name in names]
    (corpus / "manifest.csv").write_text("\n".join(["audio,speaker,note", *rows]), "utf-8")
    body = """
    file: Path | None = None
    def segment(self, samples):
        if len(samples) == 40_000:
            open(self.file.parent / "O'Brien, M 2:3" / "gone.bin")
        return RIGHT * (len(samples) > 42_000)
    """
    file = plugin("p", body)
    return breathbench.benchmark(
        corpus, [f"p:file={file}", "stft"], plugins=[file], average="recording"
    )


def text_of(folder):
    return {f.name: f.read_text("utf-8") for f in sorted(folder.rglob("*")) if f.is_file()}


def test_a_result_reads_back_whole_after_a_move(result, tmp_path):
    save_result(result, tmp_path / "result")
    loaded = load_result(tmp_path / "result")
    for field in dataclasses.fields(result):
        ours, theirs = getattr(result, field.name), getattr(loaded, field.name)
        if isinstance(ours, pd.DataFrame):
            pd.testing.assert_frame_equal(theirs, ours, check_exact=True)
        else:
            assert theirs == ours
    moved = tmp_path.with_name(tmp_path.name + "-moved")
    shutil.copytree(tmp_path, moved)
    assert scored_dataset(load_result(moved / "result")).folder == moved / "corpus"


def test_it_holds_no_absolute_path_formula_or_other_manifest_column(result, tmp_path):
    save_result(result, tmp_path / "result")
    text = "\n".join(text_of(tmp_path / "result").values())
    assert "gone.bin" in text
    for secret in (tmp_path.name, "1950", "Brien", "\n=", ",="):
        assert secret not in text


def test_a_far_dataset_is_not_spelt_out_but_is_found_again(result, tmp_path, monkeypatch):
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path / "home"))
    save_result(result, out := tmp_path / "home" / "result")
    assert ".." not in (out / "result.json").read_text()
    assert scored_dataset(load_result(out)).folder == tmp_path / "corpus"


def test_a_dataset_that_was_a_manifest_is_found_again(corpus, tmp_path):
    (corpus / "some.csv").write_text("audio\nr1.wav\nr2.wav\n")
    breathbench.run(corpus / "some.csv", "stft", out=tmp_path / "result")
    assert len(scored_dataset(load_result(tmp_path / "result")).recordings) == 2


def test_its_predictions_score_the_same_as_label_files(result, corpus, tmp_path):
    save_result(result, tmp_path / "result")
    again = breathbench.score(corpus, tmp_path / "result/predictions/stft.csv", average="recording")
    ours = result.scores.query("segmenter == 'stft'").reset_index()
    assert again["value"].equals(ours["value"])


def test_saving_again_replaces_ours_and_keeps_the_users(result, corpus, tmp_path):
    save_result(result, out := tmp_path / "result")
    (out / "notes.md").write_text("mine")
    breathbench.run(corpus, "stft", out=out)
    assert [file.name for file in (out / "predictions").iterdir()] == ["stft.csv"]
    assert (out / "notes.md").read_text() == "mine"
    breathbench.run(corpus, [], predictions={"old": out / "predictions/stft.csv"}, out=out)
    assert (out / "predictions/stft.csv").exists()
    with pytest.raises(InputError, match="holds other files"):
        save_result(result, corpus)


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_an_error_at_any_step_of_saving_leaves_one_whole_result(
    result, tmp_path, monkeypatch, call
):
    renamed = dataclasses.replace(result.dataset, name="new")
    newer = dataclasses.replace(result, dataset=renamed, scores=result.scores.assign(dataset="new"))
    real, outcomes = getattr(os, call), set()
    for step in range(32):
        save_result(result, out := tmp_path / f"result{step}")
        left = iter(range(step, -1, -1))

        def failing(*arguments, left=left):
            if not next(left, 0):
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(os, call, failing)
            try:
                save_result(newer, out)
            except OSError:
                outcomes.add("failed")
        loaded = load_result(out)
        assert set(loaded.scores["dataset"]) == {loaded.dataset.name}
        outcomes.add(loaded.dataset.name)
    assert outcomes == {"failed", "corpus", "new"}


@pytest.mark.parametrize("name", ["counts", "scores", "recordings", "timings", "predictions/stft"])
def test_a_damaged_table_is_refused(result, tmp_path, name):
    save_result(result, out := tmp_path / "result")
    header, *rows = (file := out / f"{name}.csv").read_text("utf-8").splitlines()
    for lines in ([header, "<<<<<<< HEAD", *rows], [header], []):
        file.write_text("\n".join(lines), "utf-8")
        with pytest.raises(InputError, match="damaged"):
            load_result(out)


def test_a_newer_folder_is_refused(result, tmp_path):
    save_result(result, out := tmp_path / "result")
    (out / "result.json").write_text(json.dumps({"format": 3}))
    for attempt in (load_result, lambda folder: save_result(result, folder)):
        with pytest.raises(InputError, match="from a newer breathbench"):
            attempt(out)
    with pytest.raises(InputError, match="not a result folder"):
        load_result(tmp_path)
