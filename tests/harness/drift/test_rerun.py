"""`breathbench check BASELINE`, with real plugins in real workers."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import breathbench
from breathbench.scoring.metrics import METRICS

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def check(cli, project):
    def run(*flags):
        return cli("check", "baseline", "--jobs", 1, *flags)

    return run


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_unchanged_rerun_passes_and_leaves_the_baseline(check, jobs):
    before = contents("baseline")
    done = check("--jobs", jobs, "--format", "json")
    assert done.exit_code == 0
    (gate,) = json.loads(done.stdout)["segmenters"]
    assert gate["differences"] == gate["movers"] == gate["changes"] == []
    assert contents("baseline") == before


def test_a_shift_of_20_ms_through_a_changed_default_is_caught(project):
    edit("gate.py", "delay: float = 0.0", "delay: float = 0.02")
    report = breathbench.check("baseline", jobs=1)
    assert report.drifted
    (gate,) = report.segmenters
    shifts = [d.new for d in gate.differences if d.metric == "boundary_shift"]
    assert shifts == pytest.approx([0.02, 0.02], abs=0.001)
    assert ("parameter delay", "0.0", "0.02") in [(c.what, c.old, c.new) for c in gate.changes]


def test_a_changed_threshold_in_a_helper_is_caught_and_can_be_accepted(check):
    edit("helper.py", "20", "21")
    with pytest.raises(AssertionError, match=r"(?s)Drift in gate.*What else changed.*code"):
        breathbench.assert_no_drift("baseline", jobs=1)
    accepted = check("--accept")
    assert accepted.exit_code == 0
    assert "now the baseline" in accepted.stdout
    breathbench.assert_no_drift("baseline", jobs=1)


def test_swapped_weights_are_caught(check):
    np.save("weights.npy", -45.0)
    done = check("--format", "json")
    assert done.exit_code == 1
    (gate,) = json.loads(done.stdout)["segmenters"]
    assert gate["differences"]
    assert "weights" in [change["what"] for change in gate["changes"]]


def test_cached_predictions_are_not_used(check, monkeypatch, empty_cache):
    """The cache cannot see an environment variable, so it would answer with the old segments."""
    edit("helper.py", "DROP = 20", "import os\nDROP = int(os.environ.get('GATE_DROP', 20))")
    assert check("--accept").exit_code == 0
    monkeypatch.setenv("GATE_DROP", "25")
    assert check().exit_code == 1


def test_a_change_in_the_scorer_is_caught(project, monkeypatch):
    wrong = replace(METRICS["time_f1"], name="time_iou")
    monkeypatch.setitem(METRICS, "time_iou", wrong)
    (gate,) = breathbench.check("baseline", jobs=1).segmenters
    assert {difference.metric for difference in gate.differences} == {"time_iou"}


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda: Path("gate.py").unlink(), "gate.py is not where it was. Give it with --plugin."),
        (lambda: Path("weights.npy").unlink(), "weights.npy is not where it was"),
        (lambda: edit("gate.py", '"gate"', '"door"'), "Unknown segmenter 'gate'"),
        (
            lambda: edit("baseline/result.json", '"given": {}', '"given": {"gone": 1}'),
            "Unknown parameter 'gone'",
        ),
    ],
)
def test_what_has_vanished_is_drift(check, project, damage, reason):
    damage()
    before = contents("baseline")
    done = check("--accept")
    assert done.exit_code == 1
    assert reason in done.stdout
    assert str(project) not in done.stdout
    assert contents("baseline") == before


@pytest.mark.parametrize("broken", ["DROP = None", "import not_installed"])
def test_a_new_failure_is_drift_and_never_becomes_the_baseline(check, broken):
    Path("helper.py").write_text(broken)
    before = contents("baseline")
    done = check("--accept")
    assert done.exit_code == 1
    assert "New failure on flite-awb-loud" in done.stdout
    assert contents("baseline") == before


def test_the_flags_say_where_things_are_now(check):
    Path("data").rename("moved")
    for file in Path("moved").glob("*-loud.*"):
        file.rename(file.with_stem("renamed"))
    lost = check()
    assert lost.exit_code == 2
    assert "--dataset" in lost.stderr
    shutil.copy("gate.py", "twin.py")  # the recorded file is still there, with the same segmenter
    assert check("--dataset", "moved", "--plugin", "twin.py").exit_code == 0
    edit("twin.py", "delay: float = 0.0", "delay: float = 0.02")
    assert check("--dataset", "moved", "--plugin", "twin.py").exit_code == 1


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda: Path("data/flite-awb-loud.txt").write_text("1\t2\tbreath\n"), "labels changed"),
        (lambda: [f.unlink() for f in Path("data").glob("*loud*")], "missing: flite-awb-loud"),
    ],
)
def test_a_changed_dataset_is_refused_before_any_plugin_runs(check, damage, reason):
    Path("helper.py").write_text("open('imported', 'w')")
    damage()
    done = check()
    assert done.exit_code == 2
    assert reason in done.stderr
    assert not Path("imported").exists()


def test_the_recorded_rule_reading_condition_and_parameters_apply_again(check):
    edit("data/flite-awb-loud.txt", "breath", "puff")
    dataset = breathbench.load_dataset("data", breathbench.Reading({"puff": "breath"}))
    options = {"match": "collar", "tolerance": 0.03, "average": "recording", "seed": 5, "jobs": 1}
    noisy = breathbench.Condition(snr=25)
    breathbench.benchmark(dataset, "stft", condition=noisy, out="noisy", **options)
    breathbench.assert_no_drift("noisy", jobs=1)
    breathbench.run(dataset, "gate:shortest=0.3", plugins=["gate.py"], out="baseline", jobs=1)
    edit("gate.py", "shortest: float = 0.15", "shortest: float = 0.01")
    assert check().exit_code == 0


def test_label_files_are_read_again(check):
    shutil.copytree("data", "theirs", ignore=shutil.ignore_patterns("*.flac"))
    breathbench.run("data", [], predictions={"theirs": "theirs"}, out="baseline")
    assert check().exit_code == 0
    Path("theirs").rename("moved")
    assert "Vanished" in check().stdout
    assert check("--predictions", "theirs=moved").exit_code == 0
    assert check("--predictions", "other=moved").exit_code == 2
    Path("moved/flite-awb-loud.txt").write_text("1\t2\tbreath\n")
    assert check("--predictions", "theirs=moved").exit_code == 1


def test_a_run_that_trains_is_trained_again(project):
    shutil.copy(EXAMPLES / "levels.py", ".")
    cheap = {"jobs": 1, "device": "cpu"}
    breathbench.run("demo", "levels:bins=9", plugins=["levels.py"], train=True, out="fit", **cheap)
    breathbench.assert_no_drift("fit", **cheap)
    edit("levels.py", "in training.labelled", "in training.labelled[:1]")
    assert breathbench.check("fit", **cheap).drifted


def test_a_vanished_model_does_not_stop_the_others(project):
    plugins = [EXAMPLES / "levels.py", "gate.py"]
    breathbench.train("demo", "levels", plugins=plugins, out="model", device="cpu")
    breathbench.run("data", ["levels:model=model", "gate"], plugins=plugins, out="two", jobs=1)
    shutil.rmtree("model")
    levels, gate = breathbench.check("two", jobs=1).segmenters
    assert levels.vanished == "model is not where it was."
    assert not gate.drifted


def test_a_candidate_folder_needs_no_dataset_or_plugin(cli, project):
    shutil.copytree("baseline", "candidate")
    shutil.rmtree("data")
    Path("gate.py").unlink()
    assert cli("check", "baseline", "candidate").exit_code == 0
    assert "no effect" in cli("check", "baseline", "candidate", "--dataset", "demo").stderr
    scores = pd.read_csv("candidate/scores.csv")
    scores.loc[0, "value"] += 0.002
    scores.to_csv("candidate/scores.csv", index=False)
    assert cli("check", "baseline", "candidate").exit_code == 1
    assert cli("check", "baseline", "candidate", "--accept-improvements").exit_code == 0
    Path("drift.toml").write_text("[tolerances]\nevent_precision = 0.002")
    assert cli("check", "baseline", "candidate", "--config", "drift.toml").exit_code == 0
