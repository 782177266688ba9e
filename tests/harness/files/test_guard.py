"""Nothing replaces or deletes a file that breathbench did not write, or that was edited since."""

import dataclasses
import errno
import hashlib
import os
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import breathbench
from breathbench import InputError
from breathbench.core.errors import PluginError
from breathbench.files.guard import LEDGER, OutputFolder, write_file

RELEASED = Path(__file__).parents[2] / "formats" / "1"
FORMATS = ["table", "markdown", "latex", "csv", "json", "html"]


@pytest.fixture(scope="module")
def result():
    return breathbench.benchmark("demo", ["stft", "threshold"])


@pytest.fixture(scope="module")
def boards(result):
    return breathbench.leaderboard([result])


@pytest.fixture
def out(result, tmp_path):
    breathbench.save_result(result, tmp_path / "r")
    return tmp_path / "r"


def names(folder):
    return sorted(file.name for file in folder.iterdir())


def contents(folder):
    return {f.relative_to(folder): f.is_file() and f.read_bytes() for f in folder.rglob("*")}


def replace(folder, files, remove=()):
    with OutputFolder(folder).replacing(remove) as staging:
        for name, text in files.items():
            breathbench.atomic_write(staging / name, text)


@pytest.mark.parametrize("format", FORMATS)
def test_a_leaderboard_is_replaced_until_it_is_edited(boards, tmp_path, format):
    board, file = breathbench.format_leaderboard(boards, format), tmp_path / "page"
    for text in board, "new", board:
        write_file(file, text)
        assert file.read_text("utf-8") == text
    assert names(tmp_path) == ["page"]
    for edited in f"# My notes\n{board}", board.replace("stft", "ours"):
        file.write_text(edited, "utf-8")
        with pytest.raises(InputError, match="or it was edited"):
            write_file(file, "new")
    write_file(file, "new", overwrite=True)
    assert file.read_text() == "new"


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("checksum", [True, False])
def test_a_leaderboard_from_elsewhere_is_replaced(boards, tmp_path, format, checksum):
    board = breathbench.format_leaderboard(boards, format)
    board = board if checksum else re.sub(r" \(checksum \w+\)", "", board)
    (tmp_path / "page").write_text(board, "utf-8", newline="\r\n")
    write_file(tmp_path / "page", "new")
    assert (tmp_path / "page").read_text() == "new"


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_an_edit_made_on_another_machine_is_kept(boards, tmp_path, format):
    edited = breathbench.format_leaderboard(boards, format).replace("stft", "ours")
    (tmp_path / "page").write_text(edited, "utf-8")
    with pytest.raises(InputError, match="or it was edited"):
        write_file(tmp_path / "page", "new")


def test_a_users_predictions_inside_a_result_are_never_changed(out):
    header, *rows = (out / "predictions/stft.csv").read_text().splitlines()
    mine = "\n".join([f"{header},remark", *(f"{row},sure" for row in rows)])
    (file := out / "predictions/mytool.csv").write_text(mine)
    with pytest.raises(InputError, match=r"mytool\.csv exists"):
        breathbench.run("demo", "stft", predictions={"mytool": file}, out=out)
    breathbench.run("demo", "stft", out=out)
    assert names(file.parent) == ["mytool.csv", "stft.csv"]
    assert file.read_text() == mine


def test_a_users_file_that_equals_ours_stays_the_users(tmp_path):
    (tmp_path / "a").write_text("same")
    replace(tmp_path, {"a": "same", "b": "ours"})
    replace(tmp_path, {"c": "ours"}, remove=["a", "b"])
    assert names(tmp_path) == [LEDGER, "a", "c"]


@pytest.mark.parametrize("name", ["scores.csv", "result.json", "predictions/threshold.csv"])
def test_an_edited_result_is_left_whole(result, out, name):
    (out / name).write_bytes((out / name).read_bytes() + b"\n")
    before = contents(out)
    with pytest.raises(InputError, match=f"{Path(name).name} exists"):
        breathbench.save_result(result, out)
    assert contents(out) == before


def test_edited_predictions_are_not_deleted(out):
    (file := out / "predictions/threshold.csv").write_text("mine")
    breathbench.run("demo", "stft", out=out)
    assert file.read_text() == "mine"


@pytest.mark.parametrize("hidden", [True, False])
def test_a_copy_with_other_line_endings_is_replaced(out, tmp_path, empty_cache, hidden):
    shutil.copytree(out, copy := tmp_path / "copy")
    if not hidden:
        (copy / LEDGER).unlink()
    for file in filter(Path.is_file, copy.rglob("*")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    breathbench.run("demo", "stft", out=copy)
    assert names(copy / "predictions") == ["stft.csv"]


def test_a_format_1_result_is_replaced_but_not_the_users_file_in_it(result, tmp_path):
    shutil.copytree(RELEASED / "result", out := tmp_path / "r")
    (mine := out / "predictions/threshold.csv").write_text("mine")
    with pytest.raises(InputError, match=r"threshold\.csv exists"):
        breathbench.save_result(result, out)
    mine.unlink()
    breathbench.save_result(result, out)
    assert names(mine.parent) == ["stft.csv", "threshold.csv"]


def test_a_format_1_model_is_replaced_until_it_is_edited(tmp_path):
    shutil.copytree(RELEASED / "autoencoder", out := tmp_path / "model")
    (out / "notes.md").write_text("mine")
    breathbench.train("demo", "autoencoder:steps=1", out=out)
    assert (out / "notes.md").read_text() == "mine"
    (weights := out / "autoencoder.safetensors").write_text("tuned elsewhere")
    with pytest.raises(InputError, match=r"safetensors exists"):
        breathbench.train("demo", "autoencoder:steps=1", out=out)
    assert weights.read_text() == "tuned elsewhere"


def test_the_first_releases_ledger_is_read(tmp_path):
    entry, origin = (hashlib.sha256(b"a.txt\0" + x).hexdigest() for x in (b"old\n", b"a.wav"))
    (tmp_path / LEDGER).write_text(f"\n{entry} {entry}{origin}")
    (tmp_path / "a.txt").write_bytes(b"old\r\n")
    with pytest.raises(InputError, match="other audio"):
        OutputFolder(tmp_path).write("a.txt", "new", ["b.wav"])
    OutputFolder(tmp_path).write("a.txt", "new", ["a.wav"])
    assert (tmp_path / "a.txt").read_text() == "new"


@pytest.mark.parametrize("locked", ["a", "m/b", "z"])
def test_a_file_that_is_open_on_windows_undoes_the_whole_replacement(tmp_path, monkeypatch, locked):
    replace(tmp_path, {"a": "old", "m/b": "old", "z": "old"})
    before, real = contents(tmp_path), os.replace

    def as_on_windows(source, target):
        if tmp_path / locked in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "It is being used by another process")
        real(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(InputError, match=f"{Path(locked).name} cannot be written: it is open"):
        replace(tmp_path, {"a": "new", "m/b": "new", "n": "new"}, remove=["z"])
    assert contents(tmp_path) == before


@contextmanager
def held_open(path, sharing):
    """As another Windows program holds it. Others may do nothing (0), read (1) or write too (3)."""
    import _winapi

    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, sharing, 0, 3, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")
@pytest.mark.parametrize("sharing", [0, 1, 3])
@pytest.mark.parametrize("name", ["counts.csv", "scores.csv", "predictions/threshold.csv"])
def test_a_really_locked_file_leaves_the_old_result_whole(result, out, name, sharing):
    before, other = contents(out), dataclasses.replace(result, counts=result.counts[::-1])
    with held_open(out / name, sharing), pytest.raises(InputError) as refusal:
        breathbench.save_result(other, out)
    assert f"{Path(name).name} cannot be written: it is open" in str(refusal.value)
    assert contents(out) == before
    breathbench.save_result(other, out)
    assert contents(out) != before


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")
def test_a_file_that_excel_holds_is_named_before_the_run(out, cli):
    with held_open(out / "scores.csv", sharing=1):
        refused = cli("run", "-s", "stft", "--out", out)
    assert refused.exit_code == 2
    assert "scores.csv cannot be written: it is open" in refused.stderr
    assert "Scoring" not in refused.stderr


def test_a_full_disk_is_named_and_no_plugin_is_blamed(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(InputError, match="the disk is full"), OutputFolder(tmp_path).replacing():
        raise PluginError("p failed: OSError: [Errno 28] No space left on device")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="page cannot be written: the disk is full"):
        write_file(tmp_path / "page", "text")
    assert not names(tmp_path)


@pytest.mark.parametrize("theirs", [".ready", ".ready/notes.txt"])
def test_a_pipelines_hidden_marker_is_not_taken_for_an_interrupted_save(result, out, theirs):
    (out / "notes.txt").write_text("mine")
    (out / theirs).parent.mkdir(exist_ok=True)
    (out / theirs).write_text("theirs")
    breathbench.load_result(out)
    breathbench.save_result(result, out)
    assert [(out / name).read_text() for name in ("notes.txt", theirs)] == ["mine", "theirs"]
