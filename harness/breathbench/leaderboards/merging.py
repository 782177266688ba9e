"""Comparable results as one, so that a board has each recording in one place for all segmenters."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from breathbench.core.names import numbered
from breathbench.dataset.speakers import standard_id
from breathbench.leaderboards.model import ALL_SPEECH
from breathbench.results.comparing import recording_order
from breathbench.results.model import DatasetInfo, Result
from breathbench.scoring.counts import Counts


def merged(results: Mapping[Result, str]) -> Result:
    """Segmenters of the same name are told apart by the names of their results.

    The recordings gain the column `person`: the speaker id in its standard form.
    """
    # Speaker ids are no part of the fingerprint, so results can disagree on them.
    chosen = min(results, key=_vagueness)
    orders = {result: recording_order(result.recordings, result.arrays) for result in results}
    recordings = chosen.recordings.assign(person=_persons(chosen)).iloc[orders[chosen]]
    ids = recordings["recording"].tolist()
    rows = [(result, info) for result in results for info in result.segmenters]
    uses = Counter(info.name for _, info in rows)
    names = numbered(
        (i.name if uses[i.name] == 1 else f"{i.name} ({results[result]})" for result, i in rows),
        taken=[ALL_SPEECH],
    )
    segmenters, predictions = [], {}
    timings: list[pd.DataFrame] = []
    curves: list[pd.DataFrame] = []
    for name, (result, info) in zip(names, rows, strict=True):
        own_ids = result.recordings["recording"].iloc[orders[result]]
        found = map(result.predictions[info.name].__getitem__, own_ids)
        predictions[name] = dict(zip(ids, found, strict=True))
        segmenters.append(replace(info, name=name))
        for parts, table in ((timings, result.timings), (curves, result.precision_recall)):
            parts.append(table[table["segmenter"] == info.name].assign(segmenter=name))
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
        counts=replace(counts, segmenters=names).to_table(ids),
        all_speech=replace(all_speech, segmenters=[ALL_SPEECH]).to_table(ids),
        scores=pd.DataFrame(),  # a board estimates its own
        timings=pd.concat(timings),
        precision_recall=pd.concat(curves, ignore_index=True),
    )


def _described(chosen: DatasetInfo, every: list[DatasetInfo]) -> DatasetInfo:
    """A card is no part of the fingerprint. Whatever any of the results' cards said holds."""
    said = {}
    for name, value in vars(chosen).items():
        values = [getattr(info, name) for info in every]
        if isinstance(value, bool | str) and name != "name":
            stated = dict.fromkeys(filter(None, values))
            said[name] = "; ".join(stated) if isinstance(value, str) else bool(stated)
    return replace(chosen, **said)  # type: ignore[arg-type]


def _persons(result: Result) -> list[str]:
    return [standard_id(speaker) for speaker in result.recordings["speaker"].tolist()]


def _vagueness(result: Result) -> tuple[int, int]:
    """Prefers the result that names the most recordings' speakers, and then the fewest people."""
    persons = _persons(result)
    return persons.count(""), len(set(persons))
