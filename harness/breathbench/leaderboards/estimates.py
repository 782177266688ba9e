"""Scores with their intervals, ranks and differences, as tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from breathbench.core.segments import MAIN_CLASSES, SPEECH
from breathbench.scoring.bootstrap import resample
from breathbench.scoring.counts import OVERALL, Counts
from breathbench.scoring.curves import CURVES
from breathbench.scoring.intervals import interval
from breathbench.scoring.metrics import EVENT_COUNTS, METRICS
from breathbench.scoring.ranking import Paired, Ranking, paired, rank
from breathbench.scoring.rule import Average


class Estimates(NamedTuple):
    """The `Board`'s fields of these names."""

    figures: pd.DataFrame
    p_values: pd.DataFrame
    differences: pd.DataFrame
    absent: str


def estimate(
    counts: Counts,
    recordings: pd.DataFrame,
    ranked_by: tuple[str, str],
    average: Average,
    seed: int,
    *,
    whole: bool,
) -> Estimates:
    """Best first. The last segmenter is all speech. A `whole` board has curves and differences."""
    names, labels, ranked = counts.segmenters, counts.labels, len(counts.segmenters) - 1
    metrics, compared = [*METRICS.values(), *CURVES * whole], counts.scored_labels * whole
    # What is resampled: a recording's speaker, or else its sound.
    person, units = recordings["person"], recordings["fingerprint"]
    if person.nunique() > 1:
        units = units.where(person == "", "speaker " + person)
    estimates, differences = [], []
    for each in resample(counts, pd.factorize(units)[0].astype(np.int64), metrics, average, seed):
        bounded = np.stack([each.value, *interval(each)])
        for label, all_speech in zip(labels, bounded[:, -1].T, strict=True):
            if label not in (SPEECH, OVERALL) and not each.metric.unit and all(all_speech >= 0):
                all_speech[:] = all_speech[0]  # it finds no other sound, whoever is speaking
        estimates.append(bounded)
        if each.metric.name in METRICS:
            differences += [paired(each, labels.index(label), ranked) for label in compared]
        if each.metric.name == ranked_by[1]:
            ranking = rank(each, labels.index(ranked_by[0]), ranked)
    if absent := _absent_class(counts, *ranked_by):
        ranking = Ranking(*(np.full(part.shape, np.nan) for part in ranking))

    order = sorted(
        range(ranked), key=lambda i: (np.nan_to_num(ranking.rank[i], nan=ranked + 1), names[i])
    )
    rows, best_first = [*order, ranked], [names[i] for i in order]
    figures = _long(
        np.stack(estimates, axis=-1)[:, rows],
        ["value", "low", "high"],
        segmenter=[names[i] for i in rows],
        label=labels,
        metric=[metric.name for metric in metrics],
    )
    for name in ("rank", "best_rank", "worst_rank"):
        places = np.append(getattr(ranking, name), np.nan)[rows]
        figures[name] = pd.Series(np.repeat(places, len(labels) * len(metrics))).astype("Int64")
    for name in EVENT_COUNTS:
        figures[name] = np.repeat(counts.total(name)[rows], len(metrics))
    p_values = pd.DataFrame(ranking.p_values[np.ix_(order, order)], best_first, best_first)
    pairs = np.reshape(differences, (len(METRICS), len(compared), 4, ranked, ranked))
    table = _long(
        pairs.transpose(2, 3, 4, 1, 0)[:, order][:, :, order],
        Paired._fields,
        segmenter=best_first,
        other=best_first,
        label=compared,
        metric=list(METRICS),
    )
    return Estimates(figures, p_values, table, absent)


def _absent_class(counts: Counts, label: str, metric: str) -> str:
    """With nothing to find, a share is 0 for those who invent events and undefined for the rest."""
    events = dict(zip(counts.labels, counts.total("reference_events")[0], strict=True))
    classes = MAIN_CLASSES if label == OVERALL else [label]
    return next((name for name in classes if not events[name] and not METRICS[metric].unit), "")


def _long(array: Any, columns: Sequence[str], **axes: list[str]) -> pd.DataFrame:
    """The array's first axis becomes the columns, and there is a row for each place in the rest."""
    keys = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    return pd.DataFrame(array.reshape(len(columns), -1).T, keys, list(columns)).reset_index()
