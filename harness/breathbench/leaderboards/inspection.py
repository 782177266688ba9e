"""Error analysis: which recordings went worst, and what each segmenter made of one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from breathbench.core.errors import InputError, listing, unknown
from breathbench.core.names import numbered
from breathbench.core.segments import BREATH, MAIN_CLASSES, Segment
from breathbench.dataset.model import Dataset, Recording
from breathbench.leaderboards import wording
from breathbench.leaderboards.lineup import Lineup, count_arrays, recording_order
from breathbench.leaderboards.originals import DatasetOrFolder, counterparts, original_datasets
from breathbench.leaderboards.sources import ResultOrFolder, Source
from breathbench.reports.tables import Table, format_number, format_records
from breathbench.results.folder import load_result
from breathbench.results.model import Result
from breathbench.scoring.counts import OVERALL
from breathbench.scoring.metrics import EVENT_COUNTS, Floats, Metric, divide
from breathbench.scoring.scores import checked_metric


def worst_recordings(
    result: ResultOrFolder,
    *,
    metric: str = "event_f1",
    label: str = BREATH,
    segmenters: str | Iterable[str] = (),
    top: int = 5,
) -> pd.DataFrame:
    """Each segmenter's `top` worst recordings. Among equals, more missed and false events is worse.

    A recording on which the metric is undefined is left out.
    """
    measure, result = checked_metric(metric, label), _loaded(result)
    if unmarked := [
        MAIN_CLASSES[i] for i in _classes(label) if MAIN_CLASSES[i] not in result.dataset.annotated
    ]:
        raise InputError(f"{result.dataset.name} marks no {unmarked[0]}. Choose another --label.")
    if top < 1:
        raise InputError(f"List at least one recording, not {top}.")
    counts = count_arrays(result.counts, len(result.recordings))
    values, events = _per_recording(counts, measure, label)
    ids, wanted, tables = result.recordings["recording"].to_numpy(), _chosen(result, segmenters), []
    for i, info in enumerate(result.segmenters):
        if info.name in wanted:
            worst = _worst_first(measure.merit(values[i]), _mistakes(events)[i])[:top]
            columns = {"segmenter": info.name, "recording": ids[worst], "label": label}
            columns |= {"metric": metric, "value": values[i, worst]}
            columns |= {name: events[name][i, worst] for name in EVENT_COUNTS}
            tables.append(pd.DataFrame(columns | {"failed": np.isin(ids[worst], [*info.failures])}))
    return pd.concat(tables, ignore_index=True).assign(
        dataset=result.dataset.name,
        synthetic=result.dataset.synthetic,
        condition=str(result.setup.condition or ""),
        rule=str(result.rule),
    )


def format_worst(worst: pd.DataFrame, format: str) -> str:
    if format in ("csv", "json"):
        return format_records(worst, format)
    if worst.empty:
        return "The metric is undefined on every recording.\n"
    records = worst.to_dict("records")
    rows = [
        [
            r["segmenter"],
            r["recording"] + " (failed)" * r["failed"],
            format_number(r["value"]),
            *(str(r[name]) for name in EVENT_COUNTS),
        ]
        for r in records
    ]
    first = records[0]
    data = [first["dataset"], "synthetic data" * first["synthetic"], first["condition"]]
    table = Table(
        f"Worst recordings: {', '.join(filter(None, data))} ({first['rule']})",
        ["segmenter", "recording", wording.figure_name(first["label"], first["metric"]), *"RPM"],
        rows,
        [wording.EVENTS],
        text_columns=2,
    )
    return table.render(format) + "\n"


def plot_recording(
    result: ResultOrFolder,
    recording: str,
    *,
    segmenters: str | Iterable[str] = (),
    dataset: DatasetOrFolder | None = None,
    start: float = 0,
    end: float | None = None,
) -> bytes:
    """A PNG of one recording's spectrogram, with the reference and each segmenter beneath it."""
    result = _loaded(result)
    if recording not in (ids := result.recordings["recording"].tolist()):
        similar = [id_ for id_ in ids if id_ in recording or recording in id_]
        raise InputError(
            f"The result has no recording {recording!r}. It has {listing(similar or ids)}."
        )
    tracks = {name: result.predictions[name][recording] for name in _chosen(result, segmenters)}
    (original,) = original_datasets([result], [dataset] if dataset else [])
    return _draw(result, counterparts(result, original)[recording], tracks, recording, start, end)


def worst_pictures(
    sources: Sequence[Source],
    lineup: Lineup,
    dataset: Dataset,
    metric: Metric,
    label: str,
    top: int,
) -> list[bytes]:
    """Pictures, without names, of the recordings on which a board's segmenters did worst."""
    counts = {name: column[:-1] for name, column in lineup.counts.items()}
    values, events = _per_recording(counts, metric, label)
    merit = divide(np.nansum(metric.merit(values), axis=0), np.isfinite(values).sum(axis=0))
    originals, pictures = counterparts(lineup.result, dataset), []
    for number, row in enumerate(_worst_first(merit, _mistakes(events).sum(axis=0))[:top], 1):
        found = [
            result.predictions[info.name][
                result.recordings["recording"].iloc[recording_order(result)[row]]
            ]
            for _, result in sources
            for info in result.segmenters
        ]
        tracks = dict(zip(lineup.names[:-1], found, strict=True))
        recording = originals[lineup.recordings["recording"].iloc[row]]
        pictures.append(_draw(lineup.result, recording, tracks, f"Recording {number}"))
    return pictures


def _loaded(result: ResultOrFolder) -> Result:
    return result if isinstance(result, Result) else load_result(result)


def _chosen(result: Result, segmenters: str | Iterable[str]) -> list[str]:
    names = [info.name for info in result.segmenters]
    wanted = [segmenters] if isinstance(segmenters, str) else list(segmenters)
    for name in wanted:
        if name not in names:
            raise unknown("segmenter", name, names, " in this result")
    return wanted or names


def _classes(label: str) -> list[int]:
    return [i for i, name in enumerate(MAIN_CLASSES) if label in (name, OVERALL)]


def _per_recording(
    counts: Mapping[str, NDArray[Any]], metric: Metric, label: str
) -> tuple[Floats, dict[str, NDArray[Any]]]:
    """The metric and the event counts, with axes segmenter and recording."""
    events = {name: counts[name][:, _classes(label)].sum(axis=1) for name in EVENT_COUNTS}
    return metric.value(counts)[:, _classes(label)].mean(axis=1), events


def _mistakes(events: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
    return np.asarray(events["reference_events"] + events["predicted_events"] - 2 * events["pairs"])


def _worst_first(merit: Floats, mistakes: NDArray[Any]) -> NDArray[np.intp]:
    order = np.lexsort([-mistakes, merit])
    return np.asarray(order[np.isfinite(merit[order])])


def _draw(
    result: Result,
    recording: Recording,
    tracks: Mapping[str, Sequence[Segment]],
    name: str,
    start: float = 0,
    end: float | None = None,
) -> bytes:
    from breathbench.reports.pictures import draw_recording  # matplotlib is slow to import

    title = f"{name} in {result.dataset.name}{', synthetic data' * result.dataset.synthetic}"
    if condition := result.setup.condition:
        title += f" (the clean audio; the segmenters heard it with {condition})"
    lanes = [recording.reference or (), *tracks.values()]
    named = dict(zip(numbered(["reference", *tracks]), lanes, strict=True))
    return draw_recording(recording.audio, named, title=title, start=start, end=end)
