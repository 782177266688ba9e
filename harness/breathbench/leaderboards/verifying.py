"""Scoring the predictions of a result again, so that a keeper need not trust its figures."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, listing
from breathbench.dataset.model import Dataset
from breathbench.execution.prediction import Prediction
from breathbench.results.assembly import assemble
from breathbench.results.comparing import paired_recordings, under_todays_rule
from breathbench.results.model import Result

_KEYS = ["segmenter", "label"]


def verified(result: Result, name: str, scored: Dataset) -> Result:
    """The result as the keeper's dataset gives it, with that dataset's speakers and card."""
    result = under_todays_rule(result, scored) if result.kept_slivers else result
    ids = paired_recordings(result, scored)
    rows = [
        (info, {ids[id_]: Prediction([*s]) for id_, s in result.predictions[info.name].items()})
        for info in result.segmenters
    ]
    fresh = assemble(scored, result.setup, result.rule, rows)
    wrong = _differing(result.counts, fresh.counts, ["recording"], ids)
    wrong |= _differing(result.scores[[*_KEYS, "metric", "value"]], fresh.scores, ["metric"], {})
    if wrong:
        raise InputError(
            f"{name} fails verification: the predictions of {listing(sorted(wrong))} do not give "
            "the figures that it states. Ask for the folder as `breathbench run --out` wrote it."
        )
    return replace(fresh, timings=result.timings, precision_recall=result.precision_recall)


def _differing(
    stated: pd.DataFrame, found: pd.DataFrame, keys: list[str], ids: Mapping[str, str]
) -> set[str]:
    """The segmenters with a stated number that is not the one found. Older results state fewer."""
    stated = stated.assign(recording=stated["recording"].map(ids)) if ids else stated
    stated, found = (table.set_index([*_KEYS, *keys]) for table in (stated, found))
    found = found.reindex(index=stated.index, columns=stated.columns)
    same = np.isclose(stated, found, rtol=0, atol=1e-6, equal_nan=True).all(axis=1)
    return set(stated.index.get_level_values("segmenter").to_numpy()[~same])
