import json
import textwrap

import numpy as np
import pytest
import soundfile

LABELS = "0.2\t1.0\tspeech\n1.2\t1.5\tbreath\n1.7\t2.4\tspeech\n"

PLUGIN = """
import os, sys, time
from pathlib import Path
import breathbench as bb

RIGHT = [(0.2, 1.0, "speech"), (1.2, 1.5, "breath"), (1.7, 2.4, "speech")]

def log(text):
    with open(os.environ["CALL_LOG"], "a") as file:
        file.write(text + "\\n")

class Plugin(bb.{base}):
    name = {name!r}
    cacheable = True
{body}

@bb.hookimpl
def breathbench_segmenters():
    return [Plugin]
"""


@pytest.fixture
def corpus(tmp_path):
    """Six synthetic recordings by three speakers. `r<n>` lasts 2.5 + n / 10 seconds."""
    folder = tmp_path / "corpus"
    folder.mkdir()
    rows = ["audio,speaker"]
    for n in range(6):
        samples = np.random.default_rng(n).normal(0, 0.1, 40_000 + 1600 * n)
        soundfile.write(folder / f"r{n}.wav", samples, 16_000)
        (folder / f"r{n}.txt").write_text(LABELS)
        rows.append(f"r{n}.wav,s{n // 2}")
    (folder / "manifest.csv").write_text("\n".join(rows) + "\n")
    return folder


@pytest.fixture
def plugin(tmp_path, monkeypatch, empty_cache):
    """Write a plugin file from its class's body. In it, `RIGHT` is the corpus's reference."""
    monkeypatch.setenv("CALL_LOG", str(tmp_path / "calls"))

    def write(name, body="def segment(self, samples): return RIGHT", base="Segmenter", folder="."):
        file = tmp_path / "plugins" / folder / f"{name}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        indented = textwrap.indent(textwrap.dedent(body), "    ")
        file.write_text(PLUGIN.format(name=name, body=indented, base=base))
        return file

    return write


@pytest.fixture
def calls(tmp_path):
    """What plugins have logged since the last look."""

    def take():
        log = tmp_path / "calls"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return lines

    return take


@pytest.fixture
def breath_f1():
    """Segmenter -> breath event F1, from a frame of scores or a command's JSON."""

    def read(scores):
        records = json.loads(scores) if isinstance(scores, str) else scores.to_dict("records")
        return {
            r["segmenter"]: r["value"]
            for r in records
            if (r["label"], r["metric"]) == ("breath", "event_f1")
        }

    return read
