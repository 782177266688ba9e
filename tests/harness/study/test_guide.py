"""docs/study.md, followed from an installed wheel, with the synthetic demo as the recordings."""

import os
import re
import shlex
import subprocess
import sysconfig
import venv
from pathlib import Path

import av
import openpyxl
import pytest
from hatchling.builders.wheel import WheelBuilder

import breathbench

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/study.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture
def installed(tmp_path):
    """Run a program of an environment that has the wheel, and borrows only the libraries."""
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    venv.create(home := tmp_path / "environment", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(program, *arguments):
        command = [Path(paths["scripts"], program), *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return " ".join(done.stdout.split())

    run("python", "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "-I", wheel)
    assert run("python", "-c", "import breathbench as b; print(b.__file__)").startswith(str(home))
    return run


@pytest.fixture
def truth(tmp_path):
    """Write the page's spreadsheet and its m4a files. Returns each one's labels."""
    rows = [line.strip("| ").split(" | ") for line in PAGE.splitlines() if line.startswith("| ")]
    (folder := tmp_path / "recordings").mkdir()
    book, labels = openpyxl.Workbook(), {}
    for row in rows:
        book.active.append(row)
    book.save(folder / "manifest.xlsx")
    for (name, *_), demo in zip(rows[1:], breathbench.load_dataset().recordings, strict=False):
        samples = breathbench.read_audio(demo.audio, 44_100)
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate = 44_100
        with av.open(folder / name, "w") as file:
            stream = file.add_stream("aac", rate=44_100, layout="mono")
            file.mux([*stream.encode(frame), *stream.encode(None)])
        labels[Path(name).stem] = demo.reference
    return labels


@pytest.mark.full
def test_the_guide(installed, truth, tmp_path, table):
    printed = {}
    for line in blocks("sh").splitlines():
        words = shlex.split(line)
        if words[1] == "review":
            # In place of a person at the page, which has tests of its own.
            out, done = tmp_path / words[4], list(truth)[2 * ("--blank" in words) :]
            installed(*words, "--status")
            for name in done:
                breathbench.write_labels(out / f"{name}.TextGrid", truth[name])
            words += [f"--mark-reviewed={name}" for name in done]
        if words[1] == "train":
            words[4] += ":batch=1,augment=0,learning_rate=0.0003"  # in seconds, not minutes
        printed[line] = installed(*words)

    raters, model = (text for line, text in printed.items() if " agree " in line)
    assert "4 recordings that both sides labelled (by 2 speakers)" in raters
    assert "Other labels: reviewed by Second rater" in raters
    assert "(drafter) against reviewed" in model
    assert "test split" in model
    assert (tmp_path / "agreement.pdf").read_bytes().startswith(b"%PDF")
    rows = table(tmp_path / "measures/recordings.csv")
    breaths = [sum(s.label == "breath" for s in labels) for labels in truth.values()]
    assert [int(row["breaths"]) for row in rows] == breaths
    assert [row["FEV1"] for row in rows[::2]] == ["2.1", "3.4", "1.7"]
    assert rows[0]["labelled_by"] == "reviewed by First rater; drafted by breathgru-plus"
    clips = [
        tmp_path / "model-measures" / e["clip"]
        for e in table(tmp_path / "model-measures/events.csv")
    ]
    assert len(clips) > sum(breaths)
    assert all(clip.is_file() for clip in clips)
    assert "p03-walk" in installed("python", "-c", blocks("python"))
