"""The figures in docs/ablations.md."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import breathbench
from breathbench_plugins.breathgru import BreathGRU
from recipes import data
from recipes.breathgru import SEGMENTER, training_sets

_SEEDS = (0, 1, 2)
_RULES: dict[str, Any] = {"phone-dev": {"match": "iou"}, "respiro-dev": {"match": "shorter"}}


def measure(folder: Path, work: Path, every: int, out: Path) -> None:
    """Train and score breathgru without each of its parts. DATA holds the -dev sets too."""
    sets = training_sets(data.labelled(folder, work), work)
    labelled, unlabelled = (part.only(part.recordings[::every]) for part in sets)
    tables = []
    for seed in _SEEDS:
        with tempfile.TemporaryDirectory() as models:
            variants = _variants(labelled, unlabelled, seed, Path(models))
            tables += [_scored(folder / name, variants).assign(seed=seed) for name in _RULES]
    runs = pd.concat(tables).set_index(["dataset", "variant", "seed"])
    summary = runs.groupby(["dataset", "variant"], sort=False).agg(
        f1=("f1", "mean"),
        lowest=("f1", "min"),
        highest=("f1", "max"),
        precision=("precision", "mean"),
        recall=("recall", "mean"),
    )
    for name, table in ("runs", runs), ("summary", summary):
        breathbench.atomic_write(out / f"{name}.csv", table.to_csv(float_format="%.4f"))
    print(summary.round(3).to_string())


def _variants(
    labelled: breathbench.Dataset, unlabelled: breathbench.Dataset, seed: int, folder: Path
) -> dict[str, BreathGRU]:
    def train(name: str, start: Path | None = None, **changes: Any) -> Path:
        options, out = replace(SEGMENTER, **changes), folder / name
        return breathbench.train(
            labelled, options, out=out, unlabelled=unlabelled, start=start, seed=seed
        )

    # Going on from the supervised stage gives the very weights that a whole run would.
    supervised = train("supervised", rounds=0)
    full = train("full", supervised, epochs=0)
    flat = train("flat", supervised, epochs=0, entropy_weights=False)
    return {
        "as published": BreathGRU(model=full),
        "no pseudo-labels": BreathGRU(model=supervised),
        "no entropy weights": BreathGRU(model=flat),
        "no duration decoder": BreathGRU(model=full, durations=False),
        "one direction": BreathGRU(model=train("forward", bidirectional=False)),
        "three classes": BreathGRU(model=train("three", classes=3)),
    }


def _scored(dataset: Path, variants: dict[str, BreathGRU]) -> pd.DataFrame:
    """Breath event figures, with the leaderboard's interval and its test against the first."""
    result = breathbench.benchmark(dataset, list(variants.values()), jobs=1, **_RULES[dataset.name])
    (board,) = breathbench.leaderboard(result)
    names = [segmenter.name for segmenter in result.segmenters]
    breath = board.figures.query("label == 'breath'").pivot(index="segmenter", columns="metric")
    columns = {
        "f1": breath["value", "event_f1"],
        "low": breath["low", "event_f1"],
        "high": breath["high", "event_f1"],
        "p_value": board.p_values[names[0]],
        "precision": breath["value", "event_precision"],
        "recall": breath["value", "event_recall"],
    }
    return pd.DataFrame(columns, names).assign(dataset=dataset.name, variant=list(variants))
