import os
import shutil
import signal
import subprocess
import sys

import pytest

import breathbench
from breathbench.cli import expanded
from breathbench.cli.studies import segment
from breathbench.core.parameters import parameters_of
from breathbench.execution.options import OPTIONS

PROBE = """
import sys
from breathbench.cli import main
main(sys.argv[1:], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""


def imported_by(*arguments):
    command = [sys.executable, "-c", PROBE, *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_light_commands_import_nothing_heavy(argument):
    modules = imported_by(argument)
    assert "click" in modules
    assert not modules & {"torch", "pandas", "numpy", "av", "breathbench.labels.formats"}


def test_the_built_in_plugins_import_nothing_heavy_until_they_are_used():
    code = "import sys, breathbench; breathbench.list_segmenters(); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "breathbench_datasets.public" in modules
    assert not modules & {"numpy", "chardet", "requests"}


def test_segment_leaves_all_that_is_heavy_to_its_worker():
    modules = imported_by("segment", breathbench.load_dataset("demo").recordings[0].audio)
    assert not modules & {"torch", "pandas", "numpy", "av", "onnxruntime", "breathbench_plugins"}


def test_score_imports_no_model_or_decoder(tmp_path):
    (file := tmp_path / "a.txt").write_text("0\t1\tbreath\n1\t2\tspeech\n")
    modules = imported_by("score", file, file)
    assert "pandas" in modules
    assert not modules & {"torch", "av", "scipy", "matplotlib"}


def test_every_parameter_is_listed_with_its_meaning(cli):
    segmenters = breathbench.list_segmenters()
    assert segmenters.keys() >= {
        "threshold",
        "stft",
        "autoencoder",
        "silero",
        "pyannote",
        "breathgru",
    }
    for name, segmenter in segmenters.items():
        page = cli("list", name).stdout
        for parameter in parameters_of(segmenter).values():
            assert parameter.doc
            assert f"{parameter.name}=" in page


def test_windows_wildcards_expand_for_files_but_not_for_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "b.wav", "a1.wav", "a[1].wav":
        (tmp_path / name).touch()
    words = ["--summary", "?.wav", "a[1].wav", "--out", "*", "*.mp3"]
    assert list(expanded(segment, words)) == ["--summary", "b.wav", *words[2:]]


@pytest.mark.skipif(os.name != "nt", reason="other shells expand wildcards themselves")
def test_a_windows_command_line_keeps_a_wildcard_in_an_option(tmp_path):
    (tmp_path / "a.txt").write_text("0\t1\tbreath\n1\t2\tspeech\n")
    command = [sys.executable, "-m", "breathbench", "score", "*.txt", "a.txt", "--label", "*"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "'*'" in printed.stderr  # it lacks its class
    assert subprocess.run(command[:-2], cwd=tmp_path, capture_output=True).returncode == 0


def test_a_misspelt_command_suggests_the_right_one(cli):
    result = cli("scoer")
    assert result.exit_code == 2
    assert "Did you mean 'score'" in result.stderr


def test_redirected_output_holds_any_name_under_a_windows_code_page(tmp_path):
    audio = breathbench.load_dataset("demo").recordings[0].audio
    copy = shutil.copy(audio, tmp_path / f"Michał{audio.suffix}")
    command = [sys.executable, "-m", "breathbench", "segment", copy, "-s", "stft", "--summary"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Michał" in printed.decode()


@pytest.mark.parametrize(("error", "status"), [(KeyError("x"), 3), (BrokenPipeError(), 141)])
def test_an_unexpected_error_is_not_taken_for_drift(cli, monkeypatch, error, status):
    def check(*arguments, **keywords):
        raise error

    monkeypatch.setattr(breathbench, "check", check)
    assert cli("check", "baseline").exit_code == status


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGHUP")
@pytest.mark.parametrize(("nohup", "status"), [(False, 129), (True, 2)])
def test_a_closed_terminal_stops_a_command_once_but_not_under_nohup(
    cli, monkeypatch, nohup, status
):
    cleaned = []

    def check(**keywords):
        try:
            signal.raise_signal(signal.SIGHUP)
            raise breathbench.InputError("It went on.")
        finally:
            signal.raise_signal(signal.SIGHUP)
            cleaned.append(True)

    monkeypatch.setattr(breathbench, "check", check)
    usual = signal.signal(signal.SIGHUP, signal.SIG_IGN if nohup else lambda *_: None)
    try:
        assert cli("check", "baseline").exit_code == status
    finally:
        signal.signal(signal.SIGHUP, usual)
    assert cleaned


def test_each_execution_option_is_a_flag_and_a_keyword(cli):
    page = cli("run", "--help").stdout
    for name, option in OPTIONS.items():
        assert option.usage.split()[0].partition("/")[0] in page
        assert breathbench.segment_files([], "stft", **{name: option.default}) == []
