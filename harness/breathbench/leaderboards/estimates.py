"""Scores with their intervals and ranks, as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from breathbench.core.segments import SPEECH
from breathbench.scoring.bootstrap import resample
from breathbench.scoring.counts import OVERALL, Counts
from breathbench.scoring.intervals import interval
from breathbench.scoring.metrics import EVENT_COUNTS, Metric
from breathbench.scoring.ranking import rank
from breathbench.scoring.rule import Average


def estimate(
    counts: Counts,
    recordings: pd.DataFrame,
    metrics: Sequence[Metric],
    ranked_by: tuple[str, str],
    average: Average,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A board's `figures` and `p_values`, best first. The last segmenter is all speech."""
    names, labels, ranked = counts.segmenters, counts.labels, len(counts.segmenters) - 1
    # What is resampled: a recording's speaker, or else its sound.
    person, units = recordings["person"], recordings["fingerprint"]
    if person.nunique() > 1:
        units = units.where(person == "", "speaker " + person)
    estimates = []
    for each in resample(counts, pd.factorize(units)[0].astype(np.int64), metrics, average, seed):
        bounded = np.stack([each.value, *interval(each)])
        for label, all_speech in zip(labels, bounded[:, -1].T, strict=True):
            if label not in (SPEECH, OVERALL) and not each.metric.unit and all(all_speech >= 0):
                all_speech[:] = all_speech[0]  # it finds no other sound, whoever is speaking
        estimates.append(bounded)
        if each.metric.name == ranked_by[1]:
            ranking = rank(each, labels.index(ranked_by[0]), ranked)

    order = sorted(
        range(ranked), key=lambda i: (np.nan_to_num(ranking.rank[i], nan=ranked + 1), names[i])
    )
    rows = [*order, ranked]
    keys = [[names[i] for i in rows], labels, [metric.name for metric in metrics]]
    table = pd.DataFrame(
        np.stack(estimates, axis=-1)[:, rows].reshape(3, -1).T,
        pd.MultiIndex.from_product(keys, names=["segmenter", "label", "metric"]),
        ["value", "low", "high"],
    ).reset_index()
    for name in ("rank", "best_rank", "worst_rank"):
        places = np.append(getattr(ranking, name), np.nan)[rows]
        table[name] = pd.Series(np.repeat(places, len(labels) * len(metrics))).astype("Int64")
    for name in EVENT_COUNTS:
        table[name] = np.repeat(counts.total(name)[rows], len(metrics))
    best_first = [names[i] for i in order]
    return table, pd.DataFrame(ranking.p_values[np.ix_(order, order)], best_first, best_first)
