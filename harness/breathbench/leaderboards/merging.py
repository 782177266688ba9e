"""Comparable results as one, so that a board has each recording in one place for all segmenters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from breathbench.core.names import numbered
from breathbench.core.segments import Segment
from breathbench.dataset.speakers import standard_id
from breathbench.leaderboards.board import ALL_SPEECH
from breathbench.results.comparing import recording_order
from breathbench.results.result import DatasetInfo, Result
from breathbench.scoring.counts import Counts


def merged(results: Mapping[Result, str]) -> Result:
    """Segmenters of the same name are told apart by the names of their results.

    The recordings gain the column `person`: the speaker id in its standard form.
    """
    persons = {r: [standard_id(id_) for id_ in r.recordings["speaker"].tolist()] for r in results}
    # Speaker ids are no part of the fingerprint, so results can disagree on them. Prefer the one
    # that names the most recordings' speakers, and then the fewest people.
    chosen = min(results, key=lambda result: (persons[result].count(""), len(set(persons[result]))))
    orders = {result: recording_order(result.recordings, result.arrays) for result in results}
    recordings = chosen.recordings.assign(person=persons[chosen]).iloc[orders[chosen]]
    ids = recordings["recording"].tolist()
    uses = Counter(info.name for result in results for info in result.segmenters)
    segmenters = []
    predictions: dict[str, dict[str, Sequence[Segment]]] = {}
    timings: list[pd.DataFrame] = []
    curves: list[pd.DataFrame] = []
    for result, order in orders.items():
        own_ids, renamed = result.recordings["recording"].iloc[order].tolist(), {}
        for info in result.segmenters:
            name = info.name if uses[info.name] == 1 else f"{info.name} ({results[result]})"
            name = renamed[info.name] = numbered([name], taken=[ALL_SPEECH, *predictions])[0]
            segmenters.append(replace(info, name=name))
            found = [result.predictions[info.name][id_] for id_ in own_ids]
            predictions[name] = dict(zip(ids, found, strict=True))
        for parts, table in ((timings, result.timings), (curves, result.precision_recall)):
            parts.append(table.assign(segmenter=table["segmenter"].map(renamed)))
    counts = Counts.joined([result.arrays.of_recordings(orders[result]) for result in results])
    # The one with most columns, in case the others are older.
    fullest = max(results, key=lambda result: result.all_speech.shape[1])
    all_speech = Counts.from_table(fullest.all_speech, ()).of_recordings(orders[fullest])
    return replace(
        chosen,
        dataset=_described(chosen.dataset, [result.dataset for result in results]),
        segmenters=segmenters,
        recordings=recordings,
        predictions=predictions,
        counts=replace(counts, segmenters=list(predictions)).to_table(ids),
        all_speech=replace(all_speech, segmenters=[ALL_SPEECH]).to_table(ids),
        scores=pd.DataFrame(),  # a board estimates its own
        timings=pd.concat(timings).dropna(subset="segmenter"),
        precision_recall=pd.concat(curves, ignore_index=True).dropna(subset="segmenter"),
    )


def _described(chosen: DatasetInfo, every: list[DatasetInfo]) -> DatasetInfo:
    """A card is no part of the fingerprint. Whatever any of the results' cards said holds."""
    said: dict[str, Any] = {}
    for field in fields(chosen):
        values = [getattr(info, field.name) for info in every]
        if field.type is bool:
            said[field.name] = any(values)
        elif field.default == "":  # the card's optional texts
            said[field.name] = "; ".join(dict.fromkeys(filter(None, values)))
    return replace(chosen, **said)
