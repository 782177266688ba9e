"""From predictions to a result."""

from collections.abc import Mapping, Sequence

import pandas as pd

from breathbench.core.segments import SPEECH, Segment
from breathbench.dataset.model import Dataset
from breathbench.execution.prediction import Prediction
from breathbench.files.storage import digest
from breathbench.results.model import DatasetInfo, Location, Result, SegmenterInfo, Setup
from breathbench.scoring.counts import Counts, count
from breathbench.scoring.rule import Rule
from breathbench.scoring.scores import note_unscored, scores_from_counts


def assemble(
    scored: Dataset,
    setup: Setup,
    rule: Rule,
    rows: Sequence[tuple[SegmenterInfo, Mapping[str, Prediction]]],
) -> Result:
    recordings = scored.recordings
    references = {r.id: r.reference or () for r in recordings}
    predictions = {info.name: {id_: by[id_].segments for id_ in references} for info, by in rows}
    everything = {r.id: [Segment(0, r.duration, SPEECH)] for r in recordings}
    *each, all_speech = (
        count(references, found, rule, name, scored.annotated, curves=True)
        for name, found in [*predictions.items(), ("all speech", everything)]
    )
    note_unscored(counts := Counts.joined(each))
    scores = scores_from_counts(counts, rule)
    scores = scores.assign(
        dataset=scored.name,
        synthetic=scored.card.synthetic,
        labelled_by=scored.card.labelled_by,
        failures=scores["segmenter"].map({info.name: len(info.failures) for info, _ in rows}),
    )
    if setup.condition:
        scores["condition"] = str(setup.condition)
    return Result(
        dataset=DatasetInfo(
            name=scored.name,
            location=location_of(scored),
            fingerprint=fingerprint_of(scored, setup),
            annotated=scored.annotated,
            synthetic=scored.card.synthetic,
            labelled_by=scored.card.labelled_by,
            licence=scored.card.licence,
            citation=scored.card.citation,
        ),
        setup=setup,
        rule=rule,
        segmenters=[info for info, _ in rows],
        recordings=pd.DataFrame(
            [(r.id, r.speaker or "", round(r.duration, 6), r.fingerprint) for r in recordings],
            columns=["recording", "speaker", "duration", "fingerprint"],
        ),
        predictions=predictions,
        counts=counts.to_table(list(references)),
        all_speech=all_speech.to_table(list(references)),
        scores=scores,
        timings=pd.DataFrame(
            [
                (
                    info.name,
                    round(sum(prediction.duration for prediction in by.values()), 3),
                    round(sum(prediction.seconds for prediction in by.values()), 6),
                )
                for info, by in rows
            ],
            columns=["segmenter", "audio_seconds", "seconds"],
        ),
    )


def location_of(dataset: Dataset) -> Location:
    folder = None if dataset.registered else (dataset.manifest or dataset.folder).resolve()
    return Location(registered=dataset.registered, folder=folder, reading=dataset.reading)


def fingerprint_of(scored: Dataset, setup: Setup) -> str:
    if setup.condition:
        return digest(scored.fingerprint, setup.condition.fingerprint, setup.seed)
    return scored.fingerprint
