"""A board's scores, with their intervals, ranks and differences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from breathbench.core.segments import MAIN_CLASSES, SPEECH
from breathbench.leaderboards.board import Board
from breathbench.results.result import Location, Result
from breathbench.scoring.bootstrap import resample
from breathbench.scoring.counts import OVERALL, Counts
from breathbench.scoring.curves import CURVES
from breathbench.scoring.intervals import interval
from breathbench.scoring.metrics import EVENT_COUNTS, METRICS, Floats, Metric
from breathbench.scoring.ranking import Paired, Ranking, paired, rank


def board_of(
    result: Result,
    segmenters: pd.DataFrame,
    ranked_by: tuple[str, str],
    seed: int,
    group: list[int] | None = None,
) -> Board:
    """Of all the recordings or, without curves and differences, of the rows in a `group`."""
    counts = Counts.joined([result.arrays, Counts.from_table(result.all_speech, ())])
    recordings, curves = result.recordings, result.precision_recall
    metrics, compared = [*METRICS.values(), *CURVES], counts.scored_labels
    if group is not None:
        counts, recordings = counts.of_recordings(group), recordings.iloc[group]
        metrics, compared, curves = list(METRICS.values()), [], curves.iloc[:0]
    # What is resampled: a recording's speaker, or else its sound.
    person, units = recordings["person"], recordings["fingerprint"]
    if person.nunique() > 1:
        units = units.where(person == "", "speaker " + person)
    speakers, size = pd.factorize(units)[0].astype(np.int64), len(segmenters)
    estimates, differences = {}, []
    for each in resample(counts, speakers, metrics, result.rule.average, seed):
        estimates[each.metric] = np.stack([each.value, *interval(each)])
        if each.metric.name in METRICS:
            differences += [paired(each, counts.labels.index(label), size) for label in compared]
        if each.metric.name == ranked_by[1]:
            ranking = rank(each, counts.labels.index(ranked_by[0]), size)
    if absent := _absent_class(counts, *ranked_by):
        ranking = Ranking(*(np.full(part.shape, np.nan) for part in ranking))

    order = np.lexsort([np.array(counts.segmenters[:size]), ranking.rank]).tolist()
    names = [counts.segmenters[i] for i in order]
    pairs = np.reshape(differences, (len(METRICS), len(compared), 4, size, size))
    pairs = pairs.transpose(2, 3, 4, 1, 0)[:, order][:, :, order]
    keys = {"segmenter": names, "other": names, "label": compared, "metric": list(METRICS)}
    return Board(
        figures=_figures(counts, estimates, ranking, [*order, size]),
        p_values=pd.DataFrame(ranking.p_values[np.ix_(order, order)], names, names),
        differences=_long(pairs, Paired._fields, keys),
        precision_recall=curves,
        segmenters=segmenters.loc[names].reset_index(names="segmenter"),
        dataset=replace(result.dataset, location=Location()),
        caveats=result.caveats,
        rule=result.rule,
        recordings=len(recordings),
        seconds=float(recordings["duration"].sum()),
        speakers=len(set(person) - {""}),
        without_speaker=int((person == "").sum()),
        labels=counts.scored_labels,
        label=ranked_by[0],
        metric=ranked_by[1],
        absent=absent,
        seed=seed,
    )


def _figures(
    counts: Counts, estimates: dict[Metric, Floats], ranking: Ranking, rows: list[int]
) -> pd.DataFrame:
    """With the segmenters in the order of `rows`. The last of them is all speech."""
    for metric, bounded in estimates.items():
        for label, all_speech in zip(counts.labels, bounded[:, -1].T, strict=True):
            if label not in (SPEECH, OVERALL) and not metric.unit and all(all_speech >= 0):
                all_speech[:] = all_speech[0]  # it finds no other sound, whoever is speaking
    names, metrics = [counts.segmenters[i] for i in rows], [metric.name for metric in estimates]
    keys = {"segmenter": names, "label": counts.labels, "metric": metrics}
    figures = _long(np.stack([*estimates.values()], -1)[:, rows], ["value", "low", "high"], keys)
    for name in ("rank", "best_rank", "worst_rank"):
        places = np.append(getattr(ranking, name), np.nan)[rows]
        figures[name] = pd.Series(np.repeat(places, len(figures) // len(rows))).astype("Int64")
    for name in EVENT_COUNTS:
        figures[name] = np.repeat(counts.total(name)[rows], len(metrics))
    return figures


def _absent_class(counts: Counts, label: str, metric: str) -> str:
    """With nothing to find, a share is 0 for those who invent events and undefined for the rest."""
    events = dict(zip(counts.labels, counts.total("reference_events")[0], strict=True))
    classes = MAIN_CLASSES if label == OVERALL else [label]
    return next((name for name in classes if not events[name] and not METRICS[metric].unit), "")


def _long(array: Any, columns: Sequence[str], axes: dict[str, list[str]]) -> pd.DataFrame:
    """The array's first axis becomes the columns, and there is a row for each place in the rest."""
    keys = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    return pd.DataFrame(array.reshape(len(columns), -1).T, keys, list(columns)).reset_index()
