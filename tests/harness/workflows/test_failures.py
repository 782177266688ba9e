"""A bad plugin costs only its own result."""

import os
from pathlib import Path

import pytest

import breathbench

ON_ONE_RECORDING = {
    "raises": ("1 / 0", "ZeroDivisionError: division by zero (raises.py, line"),
    "exits": ("sys.exit(0)", "SystemExit"),
    "dies": ("os._exit(3)", "ended its process"),
    "hangs": ("time.sleep(600)", "no answer within 3 s"),
    "nothing": ("None", "returned NoneType"),
    "numbers": ("[1, 2]", "returned 1, not Segment"),
    "backwards": ("[(2, 1, 'breath')]", "before the start"),
    "overlong": ("[(0, len(samples), 'breath')]", "past the end"),
    "nan": ("[(float('nan'), 1, 'breath')]", "not a time"),
    "label": ("[(0, 1, 'sneeze')]", "'breath' or 'speech'"),
}


def test_a_failure_on_one_recording_costs_that_recording(cli, corpus, plugin, breath_f1, tmp_path):
    arguments = ["--plugin", plugin("good"), "-s", "good"]
    for name, (act, _) in ON_ONE_RECORDING.items():
        body = f"def segment(self, samples): return {act} if len(samples) == 43_200 else RIGHT"
        arguments += ["--plugin", plugin(name, body), "-s", name]
    out = tmp_path / "result"
    result = cli("run", corpus, *arguments, "--timeout", 3, "--format", "json", "--out", out)
    assert result.exit_code == 1
    one_missed = dict.fromkeys(ON_ONE_RECORDING, pytest.approx(10 / 11))
    assert breath_f1(result.stdout) == {"good": 1, **one_missed}
    saved = breathbench.load_result(out)
    for segmenter in saved.segmenters[1:]:
        assert f"{segmenter.name} failed on r2: " in result.stderr
        assert list(segmenter.failures) == ["r2"]
        assert ON_ONE_RECORDING[segmenter.name][1] in segmenter.failures["r2"]
    assert "(!) dies failed on 1 recording" in breathbench.format_scores(saved.scores)


def test_a_plugin_that_does_not_load_costs_itself(cli, corpus, plugin, breath_f1, calls):
    works = "\ndef segment(self, samples): return RIGHT"
    bodies = {
        "good": works,
        "syntax": "def (",
        "missing": "import no_such_library",
        "dies": "os._exit(1)",
        "abstract": "pass",
        "init": "def __post_init__(self): [][0]" + works,
        "quits": "def weights(self): os._exit(0)" + works,
        "sleeps": "def weights(self): time.sleep(600)" + works,
        "declared": "def weights(self): return [Path('gone.onnx')]" + works,
        "weights": "def load(self, device): log('load'); open('/no/such/folder/w.bin')" + works,
    }
    files = [plugin(name, body) for name, body in bodies.items()]
    misspelt = plugin("misspelt")
    misspelt.write_text(misspelt.read_text().replace("_segmenters", "_segmenter"))
    names = [*bodies, "misspelt"]
    arguments = [a for f in (*files, misspelt) for a in ("--plugin", f, "-s", f.stem)]
    result = cli("run", corpus, *arguments, "--format", "json", "--jobs", 1, "--timeout", 3)
    assert result.exit_code == 1
    assert breath_f1(result.stdout) == dict.fromkeys(names, 0) | {"good": 1}
    for words in ("SyntaxError", "no_such_library", "ended its process", "lacks segment()"):
        assert words in result.stderr
    assert "unknown hook 'breathbench_segmenter'" in result.stderr
    assert "init raised IndexError" in result.stderr
    assert "quits ended its process" in result.stderr
    assert "sleeps gave no answer within 3 s" in result.stderr
    assert "gone.onnx" in result.stderr
    assert "'w.bin'" in result.stderr
    assert calls() == ["load"]


def test_a_broken_file_fails_the_run_even_if_it_is_not_asked_for(cli, corpus, plugin):
    result = cli("run", corpus, "--plugin", plugin("bad", "def ("), "-s", "stft")
    assert result.exit_code == 1
    assert "bad.py did not load" in result.stderr


def test_a_script_in_the_working_folder_does_not_break_workers(cli, corpus, plugin, monkeypatch):
    (corpus / "copy.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(corpus)
    assert cli("run", ".", "--plugin", plugin("p"), "-s", "p").exit_code == 0


def test_a_name_cannot_be_taken_twice(cli, corpus, plugin):
    result = cli("run", corpus, "--plugin", plugin("silero"))
    assert result.exit_code == 2
    assert "'silero', a name that is taken" in result.stderr


def test_a_broken_installed_plugin_leaves_the_others(cli, corpus, tmp_path, monkeypatch):
    info = tmp_path / "broken-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[breathbench]\nbroken = no_such_module\n")
    monkeypatch.syspath_prepend(tmp_path)
    listed = cli("list")
    assert listed.exit_code == 0
    assert "silero" in listed.stdout
    assert "Plugin broken did not load" in listed.stderr
    assert cli("run", corpus, "-s", "stft").exit_code == 0
    assert cli("run", corpus, "-s", "stft", "-s", "broken").exit_code == 1


def test_no_command_imports_a_plugin_itself(cli, corpus, plugin, calls, tmp_path, monkeypatch):
    body = """
    log(str(os.getpid()))
    def fit(self, training, folder): pass
    def segment(self, samples): return []
    """
    file = plugin("installed", body, "TrainableSegmenter")
    file.with_name("quits.py").write_text("import os; os._exit(0)")
    (info := file.with_name("installed-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: installed\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[breathbench]\ninstalled = installed\nquits = quits\n")
    monkeypatch.syspath_prepend(file.parent)
    monkeypatch.chdir(tmp_path)
    for command in (
        "train corpus -s installed --out model --device cpu",
        "run demo -s installed:model=model --out result -j 1",
        "check result -j 1",
        "segment corpus/r0.wav -s installed:model=model",
        "list",
        "conform installed",
        "new-plugin mine",
        "validate demo",
        "score demo result/predictions/*.csv --split test",
    ):
        words = [next(Path().glob(word)) if "*" in word else word for word in command.split()]
        assert cli(*words).exit_code == 0, command
        processes = calls()
        assert processes, command
        assert str(os.getpid()) not in processes, command


@pytest.mark.parametrize("stage", ["fit(self, training, folder)", "segment(self, samples)"])
def test_a_full_disk_is_not_the_plugins_fault(cli, corpus, plugin, tmp_path, stage):
    body = f"""
    def fit(self, training, folder): pass
    def segment(self, samples): return []
    def {stage}: raise OSError(28, "No space left on device")
    """
    flags = ["--plugin", plugin("p", body, "TrainableSegmenter"), "-s", "p", "--device", "cpu"]
    result = cli("run", corpus, *flags, "--folds", 2, "-j", 1, "--out", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "disk is full" in result.stderr
    assert "failed" not in result.stderr
