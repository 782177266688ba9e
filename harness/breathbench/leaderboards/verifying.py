"""Scoring the predictions of a result again, so that a keeper need not trust its figures."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, listing
from breathbench.dataset.dataset import Dataset
from breathbench.execution.prediction import Prediction
from breathbench.leaderboards.finding import datasets_of
from breathbench.results.assembly import assemble
from breathbench.results.comparing import paired_recordings, scored_dataset, under_todays_rule
from breathbench.results.result import Result


def verified(named: dict[Result, str], offered: list[Dataset | str | Path]) -> dict[Result, str]:
    if not offered:  # a result could point at labels that came with it
        raise InputError("--verify needs your own copy of each dataset. Give it with --dataset.")
    checked, datasets = {}, datasets_of(named, offered)
    for result, name in named.items():
        try:  # for a result that fits no dataset, the first says why
            scored = datasets.get(result) or scored_dataset(result, offered[0])
        except InputError as problem:
            raise InputError(f"{name} fails verification. {problem}") from None
        checked[_scored_again(result, name, scored)] = name
    return checked


def _scored_again(result: Result, name: str, scored: Dataset) -> Result:
    """The result as the keeper's dataset gives it, with that dataset's speakers and card."""
    result = under_todays_rule(result, scored) if result.kept_slivers else result
    ids = paired_recordings(result, scored)
    rows = [
        (info, {ids[id_]: Prediction([*s]) for id_, s in result.predictions[info.name].items()})
        for info in result.segmenters
    ]
    fresh = assemble(scored, result.setup, result.rule, rows)
    counts = result.counts.assign(recording=result.counts["recording"].map(ids))
    scores = result.scores[["segmenter", "label", "metric", "value"]]
    wrong = _differing(counts, fresh.counts, "recording")
    wrong |= _differing(scores, fresh.scores, "metric")
    if wrong:
        raise InputError(
            f"{name} fails verification: the predictions of {listing(sorted(wrong))} do not give "
            "the figures that it states. Ask for the folder as `breathbench run --out` wrote it."
        )
    return replace(fresh, timings=result.timings, precision_recall=result.precision_recall)


def _differing(stated: pd.DataFrame, found: pd.DataFrame, key: str) -> set[str]:
    """The segmenters with a stated number that is not the one found. Older results state fewer."""
    stated, found = (table.set_index(["segmenter", "label", key]) for table in (stated, found))
    found = found.reindex(index=stated.index, columns=stated.columns)
    same = np.isclose(stated, found, rtol=0, atol=1e-6, equal_nan=True).all(axis=1)
    return set(stated.index.get_level_values("segmenter").to_numpy()[~same])
