"""A lineup's figures, intervals and ranks, as tables."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from breathbench.core.segments import BREATH
from breathbench.leaderboards.lineup import Lineup
from breathbench.scoring.bootstrap import resample
from breathbench.scoring.counts import Counts
from breathbench.scoring.intervals import interval
from breathbench.scoring.metrics import EVENT_COUNTS, Metric
from breathbench.scoring.ranking import rank

LABELS = ("breath", "speech", "overall")

RANKS = ("rank", "best_rank", "worst_rank")


def figures_of(
    lineup: Lineup, measures: Collection[Metric], metric: str, label: str, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A board's `figures` and `p_values`, both with the best segmenter first."""
    result, names, ranked = lineup.result, lineup.names, len(lineup.names) - 1
    average, annotated = result.rule.average, result.dataset.annotated
    estimates = []
    for each in resample(
        Counts(names, list(LABELS[:2]), annotated, lineup.counts),
        lineup.units,
        measures,
        average,
        seed,
    ):
        estimate = np.stack([each.value, *interval(each)])
        value, *bounds = all_speech = estimate[:, -1, LABELS.index(BREATH)]
        if not each.metric.unit and np.isfinite(bounds).all():
            all_speech[:] = value  # it finds no breath, whoever is speaking
        estimates.append(estimate)
        if each.metric.name == metric:
            ranking = rank(each, LABELS.index(label), ranked)

    order = sorted(
        range(ranked), key=lambda i: (np.nan_to_num(ranking.rank[i], nan=ranked + 1), names[i])
    )
    rows = [*order, ranked]
    keys = [[names[i] for i in rows], LABELS, [measure.name for measure in measures]]
    figures = pd.DataFrame(
        np.stack(estimates, axis=-1)[:, rows].reshape(3, -1).T,
        pd.MultiIndex.from_product(keys, names=["segmenter", "label", "metric"]),
        ["value", "low", "high"],
    ).reset_index()
    for name in RANKS:
        places = np.append(getattr(ranking, name), np.nan)[rows]
        figures[name] = pd.Series(np.repeat(places, len(LABELS) * len(measures))).astype("Int64")
    for name in EVENT_COUNTS:
        events = lineup.counts[name][rows].sum(axis=-1)
        figures[name] = np.repeat(np.column_stack([events, events.sum(axis=1)]), len(measures))
    best_first = [names[i] for i in order]
    return figures, pd.DataFrame(ranking.p_values[np.ix_(order, order)], best_first, best_first)
