"""The GitHub Actions workflow in the docs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import breathbench

ROOT = Path(__file__).parents[3]
WORKFLOW = ROOT / "docs/examples/drift.yml"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_it():
    subprocess.run(["actionlint", WORKFLOW], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="the workflow runs on Linux")
def test_it_caches_the_folder_of_the_corpora(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in "BREATHBENCH_CACHE", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["check"]["steps"]
    (cache,) = (step for step in steps if "actions/cache" in step.get("uses", ""))
    assert Path(cache["with"]["path"]).expanduser() == breathbench.cache_folder("corpora")


@pytest.mark.skipif(sys.platform != "linux", reason="the workflow runs on Linux")
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="it installs from a git checkout")
def test_its_commands_pass_and_then_fail_on_drift(tmp_path):
    workflow = yaml.safe_load(WORKFLOW.read_text())
    install, check = (s["run"] for s in workflow["jobs"]["check"]["steps"] if "run" in s)
    site, summary = tmp_path / "site", tmp_path / "summary.md"
    environment = os.environ | workflow["env"]
    environment |= {
        "SOURCE": f"git+{ROOT.as_uri()}",
        "GITHUB_STEP_SUMMARY": str(summary),
        # Offline and beside this environment, whose libraries it borrows.
        "PIP_NO_DEPS": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one the other way round
        "PIP_TARGET": str(site),
        "PYTHONPATH": str(site),
        "PATH": f"{site}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
    }

    def status(command):
        shell = ["bash", "-eo", "pipefail", "-c", command]  # what `shell: bash` stands for
        return subprocess.run(shell, cwd=tmp_path, env=environment).returncode

    assert workflow["defaults"]["run"]["shell"] == "bash"
    assert status(install) == 0
    assert (site / "bin/breathbench").is_file()
    plugin = breathbench.new_plugin("mine", tmp_path)
    assert status("breathbench run --plugin mine.py -s mine -j 1 --out baseline") == 0
    assert status(check) == 0
    assert "No drift" in summary.read_text()

    with plugin.open("a") as file:
        file.write("\nMine.segment = Mine.segment_blocks = lambda self, samples: []\n")
    assert status(check) == 1
    assert "Drift in mine" in summary.read_text()
