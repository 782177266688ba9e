"""From predictions to a result."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from breathbench.core.segments import SPEECH, Segment
from breathbench.dataset.dataset import Dataset
from breathbench.execution.prediction import Prediction
from breathbench.files.storage import digest
from breathbench.results.result import DatasetInfo, Location, Result, SegmenterInfo, Setup
from breathbench.scoring.counts import Counts, count
from breathbench.scoring.own_output import own_output
from breathbench.scoring.precision_recall import precision_recall
from breathbench.scoring.rule import Rule
from breathbench.scoring.scores import note_unscored, scores_from_counts


def assemble(
    scored: Dataset,
    setup: Setup,
    rule: Rule,
    rows: Sequence[tuple[SegmenterInfo, Mapping[str, Prediction]]],
) -> Result:
    references = {r.id: r.reference or () for r in scored.recordings}
    ids = list(references)
    predictions = {info.name: {id_: by[id_].segments for id_ in ids} for info, by in rows}
    everything = {"all speech": {r.id: [Segment(0, r.duration, SPEECH)] for r in scored.recordings}}
    note_unscored(counts := count_all(scored, predictions, rule))
    described: dict[str, Any] = {
        f.name: getattr(scored.card, f.name, None) for f in fields(DatasetInfo)
    }
    described |= {"name": scored.name, "annotated": scored.annotated}
    described |= {"location": location_of(scored), "fingerprint": fingerprint_of(scored, setup)}
    timings = [
        (i.name, sum(p.duration for p in by.values()), sum(p.seconds for p in by.values()))
        for i, by in rows
    ]
    durations = [recording.duration for recording in scored.recordings]
    probabilities = {info.name: [by[id_].probabilities for id_ in ids] for info, by in rows}
    result = Result(
        dataset=DatasetInfo(**described),
        setup=setup,
        rule=rule,
        segmenters=[
            replace(info, own_output=len(own_output(references, predictions[info.name])))
            for info, _ in rows
        ],
        recordings=recordings_of(scored),
        predictions=predictions,
        counts=counts.to_table(ids),
        all_speech=count_all(scored, everything, rule).to_table(ids),
        scores=scores_from_counts(counts, rule),
        timings=pd.DataFrame(timings, columns=["segmenter", "audio_seconds", "seconds"]).round(6),
        precision_recall=precision_recall(references, durations, probabilities, scored.annotated),
    )
    return replace(result, scores=result.caveats.added_to(result.scores))


def count_all(
    scored: Dataset, predictions: Mapping[str, Mapping[str, Sequence[Segment]]], rule: Rule
) -> Counts:
    references, annotated = {r.id: r.reference or () for r in scored.recordings}, scored.annotated
    return Counts.joined(
        [
            count(references, by, rule, name, annotated, curves=True)
            for name, by in predictions.items()
        ]
    )


def recordings_of(scored: Dataset) -> pd.DataFrame:
    return pd.DataFrame(
        [(r.id, r.speaker or "", round(r.duration, 6), r.fingerprint) for r in scored.recordings],
        columns=["recording", "speaker", "duration", "fingerprint"],
    )


def location_of(dataset: Dataset) -> Location:
    folder = None if dataset.registered else (dataset.manifest or dataset.folder).resolve()
    return Location(registered=dataset.registered, folder=folder, reading=dataset.reading)


def fingerprint_of(scored: Dataset, setup: Setup) -> str:
    if setup.condition:
        return digest(scored.fingerprint, setup.condition.fingerprint, setup.seed)
    return scored.fingerprint
