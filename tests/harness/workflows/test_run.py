import importlib
import json
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import soundfile

import breathbench


def test_run_prints_results_alone_on_standard_output(cli, corpus, plugin, breath_f1, capfd):
    body = "print('importing')\ndef segment(self, samples): print('working'); return RIGHT"
    result = cli(
        "run", corpus, "--plugin", plugin("chatty", body), "-s", "chatty", "--format", "json"
    )
    assert result.exit_code == 0
    assert breath_f1(result.stdout) == {"chatty": 1}
    assert capfd.readouterr().out == ""


def test_parameters_reach_the_segmenter_typed(corpus, plugin, breath_f1):
    body = """
    shift: float = bb.parameter(0.0, "Seconds", minimum=0)
    on: bool = True
    def segment(self, samples):
        return [(a + self.shift, b + self.shift, c) for a, b, c in RIGHT[:2] if self.on is True]
    """
    specs = ["p", "p:shift=.2", "p:on=false", "p"]
    scores = breathbench.run(corpus, specs, plugins=[plugin("p", body)], jobs=1)
    assert breath_f1(scores) == {"p": 1, "p:shift=.2": 0, "p:on=false": 0, "p #2": 1}


def test_a_class_from_the_callers_own_code_runs(corpus, breath_f1):
    def make(start):
        class Local(breathbench.Segmenter):
            name = "local"

            def segment(self, samples):
                return [breathbench.Segment(start, 1.5, "breath")]

        return Local()

    assert breath_f1(breathbench.run(corpus, make(1.2), jobs=1)) == {"local": 1}
    assert breath_f1(breathbench.run(corpus, make(0.0), jobs=1)) == {"local": 0}


SCRIPT = """
from __future__ import annotations
import sys
from typing import Literal
import breathbench as bb

class Cut(bb.Segmenter):
    name = "cut"
    label: Literal["breath", "speech"] = "breath"
    def segment(self, samples):
        return [(START, 1.5, self.label)]

for START in (1.2, 0.0):
    print(bb.run(sys.argv[1], Cut(), jobs=1)["value"][2])
"""


def test_a_class_in_a_script_sees_the_scripts_globals_as_they_are(corpus, tmp_path):
    (script := tmp_path / "sweep.py").write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, script, corpus], text=True) == "1.0\n0.0\n"


def test_a_subclass_with_its_parents_name_gets_its_own_predictions(
    corpus, plugin, breath_f1, monkeypatch
):
    file = plugin("family")
    file.write_text(file.read_text() + "class Child(Plugin):\n  def segment(self, _): return []\n")
    monkeypatch.syspath_prepend(file.parent)
    family = importlib.import_module("family")
    scores = breathbench.run(corpus, [family.Plugin(), family.Child()], jobs=1)
    assert breath_f1(scores) == {"family": 1, "family #2": 0}


def test_state_that_would_not_reach_the_workers_is_refused(corpus):
    segmenter = breathbench.create_segmenter("stft")
    segmenter.treshold = 0.2
    with pytest.raises(breathbench.InputError, match="not treshold"):
        breathbench.run(corpus, segmenter)


def test_text_that_looks_like_a_path_stays_text(corpus, plugin, calls):
    file = plugin("p", "text: str = ''\ndef segment(self, samples): log(self.text); return []")
    breathbench.run(corpus, ["p:text=.", "p:text=/v1/x"], plugins=file, jobs=1)
    assert set(calls()) == {".", "/v1/x"}


def test_conditions_cannot_share_a_name_or_hide_beside_a_result(cli, corpus, tmp_path):
    flags = []
    for place in ("ward", "street"):
        shutil.copytree(corpus, tmp_path / place / "noise")
        flags += ["--condition", f"snr=10,noise={tmp_path / place / 'noise'}"]
    assert "would both be snr=10,noise=noise" in cli("run", corpus, *flags).stderr
    assert "holds other files" in cli("run", corpus, *flags[:2], "--out", corpus).stderr


def test_one_segmenter_cannot_change_anothers_samples(corpus, plugin, breath_f1):
    files = [
        plugin("wipe", "def segment(self, samples): samples[:] = 0; return []"),
        plugin("hear", "def segment(self, samples): return RIGHT if samples.any() else []"),
    ]
    assert breath_f1(breathbench.run(corpus, ["wipe", "hear"], plugins=files, jobs=1))["hear"] == 1


def test_random_segmenters_do_not_depend_on_the_number_of_jobs(corpus, plugin):
    body = "def segment(self, samples): import random; return [(random.random(), 2, 'breath')]"
    options = {"plugins": [plugin("dice", body)], "cache": False}
    one, two = (breathbench.run(corpus, "dice", jobs=jobs, **options) for jobs in (1, 2))
    assert one.equals(two)
    assert not one.equals(breathbench.run(corpus, "dice", jobs=1, seed=1, **options))


def test_workers_have_one_thread_and_no_telemetry(corpus, plugin, calls, monkeypatch):
    monkeypatch.setenv("PYANNOTE_METRICS_ENABLED", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    names = (
        "OMP_NUM_THREADS PYANNOTE_METRICS_ENABLED ORT_DISABLE_TELEMETRY HF_HUB_DISABLE_TELEMETRY"
    )
    body = f"def segment(self, _): log(' '.join(map(os.getenv, {names.split()}))); return []"
    breathbench.run(corpus, "env", plugins=[plugin("env", body)], jobs=1)
    assert set(calls()) == {"1 0 1 1"}


def test_two_plugins_keep_their_own_helpers(corpus, plugin, breath_f1):
    body = "def segment(self, samples): import helper; return RIGHT[: helper.KEEP]"
    files = [plugin(name, body, folder=name) for name in ("old", "new")]
    for file, keep in zip(files, (1, 3), strict=True):
        file.with_name("helper.py").write_text(f"KEEP = {keep}")
    scores = breathbench.run(corpus, ["old", "new"], plugins=files, jobs=1)
    assert breath_f1(scores) == {"old": 0, "new": 1}


def test_label_files_of_another_program_enter(cli, corpus, plugin, tmp_path, breath_f1):
    theirs = tmp_path / "theirs"
    shutil.copytree(corpus, theirs, ignore=shutil.ignore_patterns("*.wav", "*.csv", "r5.txt"))
    result = cli(
        *("run", corpus, "--plugin", plugin("p"), "-s", "p"),
        *("--predictions", f"matlab={theirs}", "--format", "json"),
    )
    assert result.exit_code == 1
    assert "matlab failed on r5: has no label file" in result.stderr
    assert breath_f1(result.stdout) == {"p": 1, "matlab": pytest.approx(10 / 11)}


def test_only_the_test_split_is_scored_and_that_is_said(cli, corpus, plugin):
    rows = [f"r{n}.wav,{'test' if n > 3 else 'train'}" for n in range(6)]
    (corpus / "manifest.csv").write_text("\n".join(["audio,split", *rows]))
    result = cli("run", corpus, "--plugin", plugin("p"), "-s", "p", "--format", "json")
    assert json.loads(result.stdout)[0]["reference_events"] == 2
    assert "Scoring 2 of the 6 recordings" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-s", "sielro"], "Did you mean 'silero'"),
        (["-s", "stft:hopp=3"], "Did you mean 'hop'"),
        (["-s", "stft:hop=many"], "hop must be a whole number"),
        (["-s", "stft:score_threshold=nan"], "must be a number"),
        (["-s", "stft:hop"], "key=value"),
        (["-s", "breathgru:model=nowhere"], "model=nowhere does not exist"),
        (["--overlap", "50"], "from 0 to 1"),
        (["--split", "dev"], "Unknown split 'dev'"),
        (["--plugin", "nowhere.py"], "no such plugin file"),
        (["--predictions", "folder"], "NAME=DIR"),
        (["--condition", "snow=3"], "snr=VALUE"),
        (["--adapt"], "Add --train"),
        (["-s", "stft", "--timeout", "inf"], "timeout must be a number above 0"),
        (["--condition", "snr=9999"], "at most 120"),
        (["--predictions", "=folder"], "need a name"),
        (["--out", f"{__file__}/result"], "cannot be written"),
    ],
)
def test_bad_arguments_get_one_message(cli, corpus, arguments, words):
    result = cli("run", corpus, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("r1.wav", "not audio", "r1.wav"),
        ("r1.txt", None, "no labels for r1.wav"),
        ("r1.txt", "0\t9\tspeech\n", "past the end of the audio"),
    ],
)
def test_bad_files_stop_the_run_before_it_starts(cli, corpus, name, content, words):
    (corpus / name).unlink()
    if content:
        (corpus / name).write_text(content)
    result = cli("run", corpus, "-s", "stft")
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


def test_a_misspelt_keyword_is_not_dropped(corpus):
    with pytest.raises(TypeError, match="overlpa"):
        breathbench.run(corpus, "stft", overlpa=0.2)


def test_conditions_give_a_robustness_table(cli, corpus, plugin, tmp_path):
    file = plugin("level", "def segment(self, samples): return RIGHT * int(samples.std() > 0.05)")
    out = tmp_path / "robust"
    result = cli(
        "run", corpus, "--plugin", file, "-s", "level", "--condition", "gain=-30", "--out", out
    )
    assert [line.split() for line in result.stdout.splitlines()[3:5]] == [
        ["clean", "1.000"],
        ["gain=-30", "0.000"],
    ]
    clean, quiet = (breathbench.load_result(out / name) for name in ("clean", "gain=-30"))
    assert clean.dataset.fingerprint != quiet.dataset.fingerprint
    assert quiet.setup.condition == breathbench.Condition(gain=-30)


def test_a_recording_is_decoded_once_for_all_conditions(corpus, plugin):
    body = f"""
    def segment(self, samples):
        Path({str(corpus)!r}, f"r{{(len(samples) - 40_000) // 1600}}.wav").write_text("gone")
        return RIGHT
    """
    options = {"plugins": [plugin("p", body)], "conditions": ["gain=-6", "rate=8000"], "jobs": 2}
    assert not breathbench.run(corpus, "p", **options)["failures"].any()
    assert {file.read_text() for file in corpus.glob("*.wav")} == {"gone"}


def test_a_rerun_leaves_no_earlier_condition_and_all_of_the_users_files(corpus, plugin, tmp_path):
    out, options = tmp_path / "robust", {"plugins": plugin("p"), "jobs": 1}
    breathbench.run(corpus, "p", conditions=["gain=-30", "gain=-20"], out=out, **options)
    (out / "gain=-20" / "notes.txt").write_text("mine")
    shutil.copytree(out / "gain=-30", out / "kept")
    breathbench.run(corpus, "p", conditions="gain=-10", out=out, **options)
    assert {f.parent.name for f in out.glob("*/result.json")} == {"clean", "gain=-10", "kept"}
    assert not (out / "gain=-30").exists()
    assert (out / "gain=-20" / "notes.txt").read_text() == "mine"


def test_a_tilde_is_the_home_folder(cli, corpus, plugin, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    shutil.copytree(corpus, tmp_path / "theirs", ignore=shutil.ignore_patterns("*.wav", "*.csv"))
    plugin("p")
    flags = ["--plugin", "~/plugins/p.py", "--predictions", "theirs=~/theirs", "-j", 1]
    assert cli("run", "~/corpus", "-s", "p", "--out", "~/result", *flags).exit_code == 0
    assert cli("check", "~/result", *flags).exit_code == 0
    assert breathbench.new_plugin("mine", "~") == tmp_path / "mine.py"


def test_a_condition_given_twice_in_two_spellings_runs_once(corpus):
    scores = breathbench.run(corpus, "stft", conditions=["gain=0", "gain=-0", "gain=0.0"], jobs=1)
    assert list(scores["condition"].unique()) == ["clean", "gain=0"]


@pytest.fixture
def noise(tmp_path):
    (folder := tmp_path / "ward").mkdir()
    soundfile.write(folder / "fan.wav", np.random.default_rng(0).normal(0, 0.1, 8000), 16_000)
    return folder


def test_a_result_opens_without_the_noise_that_it_was_made_with(cli, corpus, noise, tmp_path):
    condition, out = breathbench.Condition(snr=10, noise=noise), tmp_path / "r"
    made = breathbench.benchmark(corpus, "stft", condition=condition, out=out, jobs=1)
    assert "fan.wav" not in (out / "result.json").read_text()
    shutil.rmtree(noise)
    assert breathbench.load_result(out).predictions == made.predictions
    assert "snr=10,noise=ward" in cli("leaderboard", out).stdout
    assert cli("check", out, out).exit_code == 0
    rerun = cli("check", out)
    assert (rerun.exit_code, "ward does not exist" in rerun.stderr) == (2, True)
    with pytest.raises(breathbench.InputError, match="ward does not exist"):
        breathbench.run(corpus, "stft", conditions=condition)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_second_run_in_one_process_hears_new_noise(corpus, plugin, calls, noise, as_text):
    file = plugin("p", "def segment(self, samples): log(str(samples[:3])); return []")
    given = f"snr=0,noise={noise}" if as_text else breathbench.Condition(snr=0, noise=noise)
    run = partial(breathbench.benchmark, corpus, "p", condition=given, plugins=file, jobs=1)
    first, heard = run(), calls()
    run()
    assert not calls()  # the same noise is cached
    (noise / "fan.wav").unlink()
    soundfile.write(noise / "hum.wav", 0.1 * np.sin(np.arange(8000) / 10), 16_000)
    assert run().dataset.fingerprint != first.dataset.fingerprint
    assert len(set(calls()) - set(heard)) == len(first.recordings)
