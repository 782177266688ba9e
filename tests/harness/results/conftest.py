"""A small dataset of noise, and another program's label files for it."""

import numpy as np
import pytest
import soundfile

import breathbench

PHRASES = [(0.5, 2, "speech"), (2, 2.5, "breath"), (2.5, 4, "speech"), (4, 4.6, "breath")]


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Runs `tool`, whose segments are 30 ms late, with more rows on either side."""
    monkeypatch.chdir(tmp_path)

    def run(marked=(), found=(), *, late=0.03, card="", out=None):
        sides = {
            "data": [*PHRASES, *marked],
            "tool": [*((a + late, b + late, label) for a, b, label in PHRASES), *found],
        }
        for folder, rows in sides.items():
            (tmp_path / folder).mkdir(exist_ok=True)
            for take in range(3):
                text = "".join(f"{a}\t{b}\t{label}\n" for a, b, label in rows)
                (tmp_path / folder / f"take{take}.txt").write_text(text)
        for take in range(3):
            noise = np.random.default_rng(take).normal(0, 0.01, 80_000)
            soundfile.write(tmp_path / f"data/take{take}.wav", noise, 8000)
        (tmp_path / "data/dataset.toml").write_text(card)
        return breathbench.benchmark("data", [], predictions={"tool": "tool"}, out=out, jobs=1)

    return run
