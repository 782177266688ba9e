"""The light install is the full one without PyTorch. .ci/run also installs it and runs the demo."""

import textwrap
import tomllib
from email import message_from_bytes
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

import breathbench
from breathbench.core import requirements

ROOT = Path(__file__).parents[1]
PLUGIN = """
    import breathbench

    class Big(breathbench.Segmenter):
        name = "big"
        requires = ("numpy", "absent-package")

        def segment(self, samples):
            return []

    class Learner(breathbench.TrainableSegmenter):
        name = "learner"
        training_requires = ("absent-package",)

        def segment(self, samples):
            return []

        def fit(self, training, folder):
            pass

    @breathbench.hookimpl
    def breathbench_segmenters():
        return [Big, Learner]
"""
HOW = "needs absent-package, which this install lacks. Run: pip install absent-package"


def built(project, folder):
    (wheel,) = WheelBuilder(str(project)).build(directory=str(folder), versions=["standard"])
    with ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def declared(wheel):
    metadata = next(data for name, data in wheel.items() if name.endswith("/METADATA"))
    return message_from_bytes(metadata).get_all("Requires-Dist")


def test_the_wheels_differ_only_in_their_dependencies(tmp_path):
    full, light = built(ROOT, tmp_path / "full"), built(ROOT / "light", tmp_path / "light")
    differing = {Path(n).name for n in full.keys() | light.keys() if full.get(n) != light.get(n)}
    assert differing == {"METADATA", "RECORD", "LICENSE"}

    def dependencies(wheel, extra=""):
        listed = map(Requirement, declared(wheel))
        wanted = [r for r in listed if not r.marker or r.marker.evaluate({"extra": extra})]
        return {r.name: r.specifier for r in wanted}

    assert dependencies(light, "full") == dependencies(full)
    left_out = dependencies(full).keys() - dependencies(light).keys()
    assert left_out == {"huggingface-hub", "onnx", "pyannote-audio", "silero-vad", "torch"}


@pytest.fixture
def plugin(tmp_path):
    (file := tmp_path / "needy.py").write_text(textwrap.dedent(PLUGIN))
    return file


@pytest.fixture
def light(monkeypatch):
    """This process, though not its workers, finds no torch."""
    monkeypatch.setattr(requirements, "_installed", lambda name: name != "torch")


def test_asking_for_what_is_missing_says_how_to_get_it(cli, plugin, tmp_path):
    for command, subject in [
        (["run", "-s", "big"], "big"),
        (["run", "-s", "learner", "--folds", 2], "Training learner"),
        (["train", "demo", "-s", "learner", "--out", tmp_path / "model"], "Training learner"),
    ]:
        result = cli(*command, "--plugin", plugin)
        assert result.exit_code == 2
        assert f"{subject} {HOW}" in result.stderr
    assert "big [not installed]" in " ".join(cli("list", "--plugin", plugin).stdout.split())
    with pytest.raises(breathbench.InputError, match=HOW):
        breathbench.create_segmenter("big", plugin)


@pytest.mark.parametrize("project", [ROOT, ROOT / "light"])
def test_the_command_has_our_own_bounds(monkeypatch, tmp_path, project):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    bounds = {r.name: r.specifier for r in map(Requirement, listed)}
    monkeypatch.setattr("importlib.metadata.requires", lambda _: declared(built(project, tmp_path)))
    monkeypatch.setattr(requirements, "_installed", lambda name: False)
    command = requirements.lacking(["pyannote.audio", "torch"]).partition("pip install ")[2]
    suggested = {r.name: r.specifier for r in map(Requirement, command.replace('"', "").split())}
    assert suggested == {"pyannote-audio": bounds["pyannote.audio"], "torch": bounds["torch"]}


def test_run_leaves_out_what_is_missing_and_says_so(light, caplog):
    demo = breathbench.load_dataset("demo")
    scores = breathbench.run(demo.only(demo.recordings[:1]), jobs=1)
    left_out = breathbench.list_segmenters().keys() - set(scores["segmenter"])
    assert left_out == {"silero", "pyannote"}
    assert not scores["failures"].any()
    for name in left_out:
        assert f"{name} is left out: it needs torch" in caplog.text


def test_check_neither_passes_nor_drops_what_is_missing(cli, plugin, tmp_path, monkeypatch):
    baseline = tmp_path / "baseline"
    needy = plugin.read_text()
    plugin.write_text(needy.replace(', "absent-package")', ",)"))
    breathbench.run("demo", ["threshold", "big"], plugins=[plugin], out=baseline, jobs=1)
    plugin.write_text(needy)

    report = breathbench.check(baseline, jobs=1)
    assert [(s.drifted, s.vanished) for s in report.segmenters] == [
        (False, None),
        (True, f"big {HOW}"),
    ]
    monkeypatch.setenv("COLUMNS", "30")
    assert "\nRun: pip install absent-package\n" in breathbench.format_drift(report)
    accepted = cli("check", baseline, "--accept")
    assert accepted.exit_code == 2
    assert HOW in accepted.stderr
    assert len(breathbench.load_result(baseline).segmenters) == 2
