"""Nothing stale, and nothing lost."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import numpy as np
import psutil
import pytest
import soundfile

import breathbench

WINDOWS = sys.platform == "win32"

LOGGING = """
keep: int = 3
def load(self, device): log("load")
def segment(self, samples): log(str(len(samples))); return RIGHT[: self.keep]
"""


@pytest.fixture
def run(corpus, breath_f1):
    def once(file, spec=None, **options):
        scores = breathbench.run(corpus, spec or file.stem, plugins=[file], jobs=1, **options)
        return next(iter(breath_f1(scores).values()))

    return once


def test_a_rerun_loads_nothing_whatever_the_rule_labels_or_names(run, corpus, plugin, calls):
    file = plugin("p", LOGGING)
    assert run(file) == 1
    assert len(calls()) == 7
    (corpus / "manifest.csv").unlink()
    (corpus / "r0.txt").unlink()
    (corpus / "r0.wav").rename(corpus / "other.wav")
    (corpus / "other.txt").write_text("0\t1\tspeech\n")
    assert run(file, overlap=0.9) == pytest.approx(10 / 11)
    assert calls() == []


def test_changed_audio_and_parameters_are_computed_again(run, corpus, plugin, calls):
    file = plugin("p", LOGGING)
    run(file)
    calls()
    before = (corpus / "r0.wav").stat()
    soundfile.write(corpus / "r0.wav", soundfile.read(corpus / "r0.wav")[0] / 2, 16_000)
    os.utime(corpus / "r0.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    run(file)
    assert calls() == ["load", "40000"]
    assert run(file, "p:keep=1") == 0


@pytest.mark.parametrize(
    ("reads", "changed"),
    [
        ("near()", "helper.py"),
        ("deep()", "tools/inner/deep.py"),
        ("int(self.weights()[0].joinpath('w.txt').read_text()[-1])", "weights/w.txt"),
        ("int(self.file.read_text()[-1])", "given"),
    ],
)
def test_an_edit_to_what_a_plugin_reads_is_never_missed(run, plugin, reads, changed):
    body = f"""
    file: Path | None = None
    def weights(self): return list(Path(__file__).parent.glob("weights"))
    def segment(self, samples):
        def near():
            import helper
            return helper.KEEP
        def deep():
            from tools.inner.deep import KEEP
            return KEEP
        return RIGHT[: {reads}]
    """
    file = plugin("p", body)
    target = file.parent / changed
    target.parent.mkdir(parents=True, exist_ok=True)
    spec = f"p:file={target}" if changed == "given" else "p"
    for keep, f1 in ((3, 1), (1, 0)):
        target.write_text(f"KEEP = {keep}")
        os.utime(target, (1e9, 1e9))  # the same size and time, which would fool bytecode
        assert run(file, spec) == f1


NEWEST = "int(sorted(Path(__file__).parent.glob('*.json'))[-1].read_text())"


@pytest.mark.parametrize(
    "declaration",
    ["cacheable = False", "def weights(self): return sorted(Path(__file__).parent.glob('*.json'))"],
)
def test_a_newer_checkpoint_is_used(run, plugin, declaration):
    file = plugin("p", f"{declaration}\ndef segment(self, samples): return RIGHT[: {NEWEST}]")
    for name, keep, f1 in (("1.json", "3", 1), ("2.json", "1", 0)):
        file.with_name(name).write_text(keep)
        assert run(file) == f1


def test_a_plugin_that_declares_nothing_is_computed_anew(run, plugin):
    body = """
    def segment(self, samples):
        import numpy as np
        return RIGHT[: np.load(Path(__file__).with_name("keep" + ".npy"), mmap_mode="r+")[0]]
    """
    file = plugin("p", body)
    file.write_text(file.read_text().replace("cacheable = True", ""))
    for keep, f1 in ((3, 1), (1, 0)):
        np.save(file.with_name("keep.npy"), [keep])
        assert run(file) == f1


def test_every_built_in_is_cacheable_but_its_subclass_is_not():
    built_in = breathbench.list_segmenters()
    assert all(cls.cacheable for cls in built_in.values())
    assert not type("Mine", (built_in["stft"],), {}).cacheable


def test_an_edit_to_the_plugin_is_seen_in_the_same_process(run, plugin):
    assert run(plugin("p", LOGGING)) == 1
    assert run(plugin("p", LOGGING.replace("= 3", "= 1"))) == 0


def test_failures_are_not_cached(run, plugin, monkeypatch):
    file = plugin("p", "def segment(self, samples): return RIGHT[: int(os.environ['KEEP'])]")
    assert run(file) == 0
    monkeypatch.setenv("KEEP", "3")
    assert run(file) == 1


def test_damaged_entries_are_computed_again(run, plugin, calls, empty_cache):
    file = plugin("p", LOGGING)
    run(file)
    calls()
    first, second, third, *_ = (empty_cache / "predictions").iterdir()
    first.write_bytes(b"\xff\x00")
    second.write_text(second.read_text().replace("1.2", "0.2"))
    third.write_text(third.read_text()[:-9])
    assert run(file) == 1
    assert len(calls()) == 1 + 3


@pytest.mark.skipif(WINDOWS, reason="Windows has no mode bits")
def test_only_its_owner_can_read_the_cache(run, plugin, empty_cache):
    run(plugin("p"))
    assert {folder.stat().st_mode & 0o077 for folder in empty_cache.iterdir()} == {0}


def command(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "breathbench", *map(str, arguments)],
        stdout=subprocess.PIPE,
        text=True,
        # A shell that runs the tests in the background has them ignore Ctrl-C.
        preexec_fn=None if WINDOWS else lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_a_killed_run_resumes_and_spares_the_earlier_result(
    corpus, plugin, calls, empty_cache, tmp_path, monkeypatch
):
    body = """
    def segment(self, samples):
        log(str(len(samples)))
        if len(samples) == 43_200 and os.getenv("STALL"):
            time.sleep(600)
        return [(1.2, 1.5 + float(abs(samples[0])), "breath")]
    """
    options = {"plugins": [plugin("p", body)], "jobs": 1}
    out = tmp_path / "result"
    earlier = breathbench.run(corpus, "stft", out=out)
    cached = len(list((empty_cache / "predictions").iterdir()))
    with monkeypatch.context() as patch:
        patch.setenv("STALL", "1")
        process = command(
            "run", corpus, "--plugin", *options["plugins"], "-s", "p", "-j", 1, "--out", out
        )
    wait_for(lambda: len(list((empty_cache / "predictions").glob("[!.]*"))) == cached + 3)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    process.stdout.close()
    assert breathbench.load_result(out).scores.equals(earlier)
    wait_for(lambda: all(map(is_gone, children)))

    calls()
    again = command("run", corpus, "--plugin", *options["plugins"], "-s", "p", "--out", out)
    again.communicate()
    assert sorted(calls()) == ["40000", "41600", "43200"]
    unbroken = breathbench.run(corpus, "p", cache=False, **options)
    assert breathbench.load_result(out).scores.equals(unbroken)


HOLD_THE_GIL = "(log('busy'), sum(range(10**12)))"
STAGES = {
    "import": f"x = {HOLD_THE_GIL}",
    "construction": f"def __post_init__(self): {HOLD_THE_GIL}",
    "weights": f"def weights(self): {HOLD_THE_GIL}",
    "fit": f"def fit(self, training, folder): {HOLD_THE_GIL}",
    "segment": f"def segment(self, samples): {HOLD_THE_GIL}",
}


@pytest.mark.parametrize(
    ("stage", "number"),
    [
        *((stage, signal.SIGTERM) for stage in STAGES),
        ("fit", signal.SIGINT),
        ("segment", None),
    ],
)
def test_a_signal_ends_the_run_and_its_workers_and_spares_the_earlier_result(
    corpus, plugin, tmp_path, stage, number
):
    if WINDOWS and number:
        pytest.skip("Windows can only kill another process")
    out = tmp_path / "result"
    earlier = breathbench.run(corpus, "stft", out=out, jobs=1)
    body = "def fit(self, training, folder): pass\ndef segment(self, samples): return []\n"
    file = plugin("p", body + STAGES[stage], "TrainableSegmenter")
    flags = ["--folds", 2, "--device", "cpu", "-j", 1, "--out", out]
    process = command("run", corpus, "--plugin", file, "-s", "p", *flags)
    wait_for((tmp_path / "calls").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number) if number else process.kill()
    process.communicate()
    assert process.returncode == (128 + number if number else 1 if WINDOWS else -9)
    wait_for(lambda: all(map(is_gone, children)))
    assert breathbench.load_result(out).scores.equals(earlier)


def test_a_plugins_own_child_ends_with_the_run(corpus, plugin, calls):
    body = """
    def load(self, device):
        import subprocess
        log(str(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid))
    def segment(self, samples): return []
    """
    breathbench.run(corpus, "p", plugins=[plugin("p", body)], jobs=1)
    (child,) = map(int, calls())
    with suppress(psutil.NoSuchProcess):
        wait_for(partial(is_gone, psutil.Process(child)))


def test_two_runs_share_a_cache(corpus, plugin, breath_f1):
    arguments = ["run", corpus, "--plugin", plugin("p"), "-s", "p", "--format", "json", "-j", 1]
    outputs = [process.communicate()[0] for process in [command(*arguments), command(*arguments)]]
    assert [breath_f1(output) for output in outputs] == [{"p": 1}] * 2


@pytest.mark.skipif(WINDOWS, reason="Windows has no SIGHUP")
def test_a_closed_terminal_leaves_no_half_trained_model(corpus, plugin, tmp_path):
    body = f"def segment(self, samples): return []\n{STAGES['fit']}"
    flags = ["--plugin", plugin("p", body, "TrainableSegmenter"), "--device", "cpu"]
    usual = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    process = command("train", corpus, "-s", "p", "--out", out := tmp_path / "model", *flags)
    signal.signal(signal.SIGHUP, usual)
    wait_for((tmp_path / "calls").exists)
    assert list(out.glob(".*.partial"))
    process.send_signal(signal.SIGHUP)
    process.communicate()
    assert not list(out.iterdir())
    assert process.returncode == 128 + signal.SIGHUP
