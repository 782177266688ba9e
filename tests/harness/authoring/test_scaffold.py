import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import breathbench


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def test_the_file_is_short_and_scores_at_once(cli):
    assert cli("new-plugin", "my-vad").stdout == "my-vad.py\n"
    assert len(Path("my-vad.py").read_text().splitlines()) <= 25
    done = cli("run", "--plugin", "my-vad.py", "-s", "my-vad", "--format", "json", "--jobs", 1)
    assert done.exit_code == 0
    scores = {(r["label"], r["metric"]): r["value"] for r in json.loads(done.stdout)}
    assert scores["breath", "event_f1"] > 0.4
    assert scores["speech", "time_f1"] > 0.85


def test_the_files_boundaries_are_not_early():
    samples = np.zeros(48_000)
    samples[16_000:32_000] = np.random.default_rng(0).normal(0, 0.1, 16_000)
    ((start, end, _),) = breathbench.segment(samples, "a", plugins=[breathbench.new_plugin("a")])
    assert (start + end) / 2 == pytest.approx(1.5)


def test_a_plugin_that_grows_from_the_file_sees_its_newest_checkpoint():
    file, audio = (
        breathbench.new_plugin("a").absolute(),
        breathbench.load_dataset().recordings[0].audio,
    )
    newest = "float(open(max(__import__('glob').glob('*.json'))).read())"
    file.write_text(file.read_text().replace("self.drop", newest))
    for name, drop, breaths in (("1.json", "15", True), ("2.json", "999", False)):
        Path(name).write_text(drop)
        (cut,) = breathbench.segment_files(audio, "a", plugins=[file])
        assert any(s.label == "breath" for s in cut.prediction.segments) == breaths


def test_the_package_installs_and_passes_its_own_test(cli, installed):
    done = cli("new-plugin", "my-vad", "--package")
    assert "pip install -e ./my-vad" in done.stderr
    project = tomllib.loads(Path("my-vad/pyproject.toml").read_text())["project"]
    assert not any("breathbench" in requirement for requirement in project["dependencies"])
    run = installed("my-vad")
    assert "1 passed" in run("pytest", Path("my-vad").absolute())


@pytest.mark.parametrize("name", ["class", "None", "3band", "My_VAD-2", "segmenter", "bb", "x.py"])
def test_an_awkward_name_works(name):
    path = breathbench.new_plugin(name)
    assert path.stem in breathbench.list_segmenters([path])


@settings(max_examples=20)
@given(st.from_regex(r"[A-Za-z0-9_. -]{0,8}|[A-Za-z0-9]{1,8}", fullmatch=True), st.booleans())
def test_any_name_gives_a_plugin_or_an_input_error(tmp_path_factory, name, package):
    folder = tmp_path_factory.mktemp("any")
    try:
        path = breathbench.new_plugin(name, folder, package=package)
    except breathbench.InputError:
        assert not list(folder.iterdir())
    else:
        (source,) = path.glob("src/*/__init__.py") if package else [path]
        assert name in breathbench.list_segmenters([source])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["silero"], "already installed"),
        (["Silero", "--package"], "already installed"),
        (["random"], "would hide the Python module random"),
        (["numpy"], "such as my-numpy"),
        (["plugins", "--package"], "would hide the Python module breathbench_plugins"),
        (["../up"], "use --out"),
        (["two words"], "such as my-vad"),
        (["x" * 300], "up to 40"),
    ],
)
def test_a_name_that_cannot_work_is_refused(cli, arguments, message):
    done = cli("new-plugin", *arguments)
    assert done.exit_code == 2
    assert message in done.stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("mine", "flags"), [("a.py", []), ("a/README.md", ["--package"])])
def test_nothing_is_overwritten(cli, mine, flags):
    Path(mine).parent.mkdir(exist_ok=True)
    Path(mine).write_text("mine")
    assert cli("new-plugin", "a", *flags).exit_code == 2
    assert [path.read_text() for path in Path().rglob("*.*")] == ["mine"]
