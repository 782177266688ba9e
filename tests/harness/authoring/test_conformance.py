"""Each check can fail, and says why."""

import pytest

import breathbench

PLUGIN = """
import os, random, time
import breathbench as bb
import numpy as np

class Mine(bb.Segmenter):
    name = "mine"
    calls = 0

    def segment(self, samples):
        self.calls += 1
        seconds = samples.size / self.sample_rate
        {body}
        return [bb.Segment(0, seconds, "speech")]

    {extra}

@bb.hookimpl
def breathbench_segmenters():
    return [Mine]
"""


@pytest.fixture
def plugin(tmp_path):
    def write(body="", extra=""):
        (tmp_path / "mine.py").write_text(PLUGIN.format(body=body, extra=extra))
        return tmp_path / "mine.py"

    return write


def failed(path, **options):
    return {
        f.check: f.detail for f in breathbench.conform(plugins=[path], **options) if not f.passed
    }


def test_a_sound_plugin_passes_and_only_it_is_checked(cli, plugin):
    done = cli("conform", "--plugin", plugin("seconds *= np.random.default_rng(0).random()"))
    assert done.exit_code == 0
    assert done.stdout.count("conforms") == 1
    assert "same output in a new process" in done.stdout


def test_each_signal_that_it_cannot_take_is_named(plugin):
    body = """seconds = seconds if samples.any() else float("nan")
        samples[400]
        if seconds > 60: return [(0, 1, "sneeze")]
        if 0.1 < seconds < 0.3: seconds += 0.1
        if abs(samples).max() == 1: return None"""
    found = failed(plugin(body))
    assert list(found) == [
        "silence",
        "clipped speech",
        "one sample",
        "10 ms",
        "200 ms",
        "5 minutes",
    ]
    assert "mine.py, line" in found["10 ms"]
    assert "past the end" in found["200 ms"]


@pytest.mark.parametrize("share", ["random.random()", "np.random.rand()", "1 / self.calls"])
def test_global_generators_and_state_fail_the_same_output_twice(plugin, share):
    assert list(failed(plugin(f"seconds *= {share}"))) == ["same output twice"]


def test_randomness_in_load_fails_in_a_new_process(plugin):
    path = plugin("seconds *= self.share", "def load(self, device): self.share = random.random()")
    assert list(failed(path)) == ["same output in a new process"]


def test_reading_only_the_first_block_fails(plugin):
    path = plugin(extra="def segment_blocks(self, blocks): return self.segment(next(blocks))")
    assert list(failed(path)) == ["same output in blocks"]


def test_a_hang_is_a_finding(plugin):
    found = failed(plugin("if not samples.any(): time.sleep(600)"), timeout=5)
    assert found == {"silence": "gave no answer within 5 s"}


@pytest.mark.parametrize(
    ("body", "extra", "check", "detail"),
    [
        ("os._exit(3)", "", "speech", "ended its process"),
        ("", "import not_installed", "importing", "not_installed"),
        ("", "def load(self, device): 1 / 0", "loading", "ZeroDivisionError"),
        ("", "def weights(self): return ['gone.onnx']", "weights", "gone.onnx"),
    ],
)
def test_what_stops_a_plugin_is_a_finding(cli, plugin, body, extra, check, detail):
    done = cli("conform", "mine", "--plugin", plugin(body, extra))
    assert done.exit_code == 1
    assert done.stdout.splitlines()[-1].startswith(check)
    assert detail in done.stdout


def test_the_assertion_holds_the_findings(plugin):
    with pytest.raises(AssertionError, match=r"(?s)mine does not conform.*not_installed"):
        breathbench.assert_conforms(plugins=[plugin(extra="import not_installed")])


@pytest.mark.parametrize("spec", ["treshold", "threshold:bridg=1", "breathgru:model=nowhere"])
def test_a_bad_spec_is_bad_input(cli, spec):
    assert cli("conform", spec).exit_code == 2
