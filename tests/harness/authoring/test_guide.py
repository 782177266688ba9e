"""The code in docs/plugins.md and docs/examples works."""

import json
import re
from pathlib import Path

import pytest

import breathbench

DOCS = Path(__file__).parents[3] / "docs"
GUIDE = (DOCS / "plugins.md").read_text("utf-8")
EXAMPLES = DOCS / "examples"


def test_the_webrtc_example_installs_as_its_own_package_and_runs(installed):
    pytest.importorskip("webrtcvad")
    assert "webrtc" not in breathbench.list_segmenters()
    run = installed(EXAMPLES / "webrtc")
    records = json.loads(run("breathbench", "run", "-s", "webrtc", "--format", "json", "-j", 1))
    scores = {(r["label"], r["metric"]): r["value"] for r in records}
    assert scores["speech", "time_f1"] > 0.85
    assert scores["breath", "time_recall"] > 0.2
    assert "webrtc conforms" in run("breathbench", "conform", "webrtc")


def test_the_trainable_example_is_trained_and_conforms():
    findings = breathbench.conform(plugins=[EXAMPLES / "levels.py"])
    assert findings[0].check == "training on the demo"
    assert [finding for finding in findings if not finding.passed] == []


def test_the_streaming_example_conforms():
    breathbench.assert_conforms(plugins=[EXAMPLES / "streaming.py"])


def test_the_example_in_two_stages_conforms_and_is_tuned():
    plugins = [EXAMPLES / "stages.py"]
    breathbench.assert_conforms(plugins=plugins)
    found = breathbench.tune("demo", "loud", label="speech", plugins=plugins, jobs=1)
    assert found.table["time_f1"].iloc[0] > found.table["time_f1"][0]


def test_each_block_of_code_in_the_guide_comes_from_a_tested_file(tmp_path):
    files = [*EXAMPLES.rglob("*.py"), *EXAMPLES.rglob("*.toml")]
    files += breathbench.new_plugin("my-vad", tmp_path, package=True).rglob("*.py")
    sources = [file.read_text("utf-8") for file in files]
    blocks = re.findall(r"```(?:python|toml)\n(.*?)```", GUIDE, re.DOTALL)
    assert len(blocks) >= 5
    assert [block for block in blocks if not any(block in source for source in sources)] == []
