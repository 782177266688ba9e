"""The shipped breathgru-plus."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import breathbench
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from recipes import data

SEGMENTER = BreathGRUPlus(augment=0.92, batch=96, bfloat16=True)
# Epochs and peak learning rate. The first round starts from random weights. Each later one goes
# on from the last one's weights, on labels that those weights helped to make.
ROUNDS = ((15, 0.006), (45, 0.012), (150, 0.012))


def train(folder: Path, work: Path, out: Path) -> None:
    """Train breathgru-plus as it ships. WORK keeps finished rounds, so a run can be resumed."""
    rooms, start = data.load(folder, "rooms", held_out=False), None
    for number, (epochs, rate) in enumerate(ROUNDS, 1):
        place = work / f"round-{number}"
        if not (place / "model").exists():
            parts = data.labelled(folder, place, teacher=start or data.TEACHER).values()
            # Relative, because model.json shows it.
            responses = Path(os.path.relpath(data.copied(rooms, place / "rooms")))
            breathbench.train(
                data.joined(parts),
                replace(SEGMENTER, epochs=epochs, learning_rate=rate, rooms=responses),
                out=place / "model",
                start=start,
                seed=number,
                device="cpu",
                indirect=[*parts, rooms],
                notes="All labels are model-labelled. No person made or checked them.",
            )
        start = place / "model"
    shutil.copytree(place / "model", out, dirs_exist_ok=True)
