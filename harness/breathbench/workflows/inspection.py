"""Error analysis: which recordings went worst, and what each segmenter made of one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, listing, unknown
from breathbench.core.messages import counted
from breathbench.core.names import numbered
from breathbench.core.segments import MAIN_CLASSES, Segment
from breathbench.dataset.dataset import Dataset, Recording
from breathbench.reports.plotting import Picture
from breathbench.reports.tables import EVENT_HEADERS, Table, event_cells, format_number, score_cell
from breathbench.results.caveats import Caveats
from breathbench.results.comparing import scored_recordings
from breathbench.results.folder import as_result
from breathbench.results.records import format_records
from breathbench.results.result import Result
from breathbench.scoring.counts import OVERALL
from breathbench.scoring.disagreements import disagreements
from breathbench.scoring.events import Integers
from breathbench.scoring.metrics import EVENT_COUNTS, METRICS, Count, Floats, Metric
from breathbench.scoring.scores import checked_metric

# The lanes that show a segmenter's errors, and the kinds of disagreement in each.
_ERRORS = {
    "missed": ["only_reference"],
    "false alarms": ["only_other"],
    "boundary off": ["start", "end"],
}


def worst_recordings(
    result: Result | str | Path,
    *,
    metric: str = "event_f1",
    label: str | None = None,
    segmenters: str | Iterable[str] = (),
    top: int = 5,
) -> pd.DataFrame:
    """Each segmenter's `top` worst recordings. Among equals, more missed and false events is worse.

    `label` is a class or `overall`: by default breath, or else the class that the labels mark. A
    recording on which the metric is undefined is left out.
    """
    measure, result = checked_metric(metric, label), as_result(result)
    scored = result.arrays.scored_labels
    if (label := label or next(iter(scored), "events")) not in scored:
        raise InputError(
            f"{result.dataset.name} marks no {label}. "
            f"Its scores are for: {listing(scored) or 'nothing'}."
        )
    if top < 1:
        raise InputError(f"List at least one recording, not {top}.")
    values, events, mistakes = _per_recording(result, measure, label)
    ids, wanted, tables = result.recordings["recording"].to_numpy(), _chosen(result, segmenters), []
    for i, info in enumerate(result.segmenters):
        if info.name in wanted:
            worst = _worst_first(measure.merit(values[i]), mistakes[i])[:top]
            columns = {"segmenter": info.name, "recording": ids[worst], "label": label}
            columns |= {"metric": metric, "value": values[i, worst]}
            columns |= {name: column[i, worst] for name, column in events.items()}
            tables.append(pd.DataFrame(columns | {"failed": np.isin(ids[worst], [*info.failures])}))
    return result.caveats.added_to(pd.concat(tables, ignore_index=True))


def format_worst(worst: pd.DataFrame, format: str) -> str:
    if format in ("csv", "json"):
        return format_records(worst, format)
    if worst.empty:
        return "The metric is undefined on every recording.\n"
    records, caveats = worst.to_dict("records"), Caveats.from_table(worst)
    rows = [
        [
            r["segmenter"] + caveats.marks(r["segmenter"]),
            r["recording"] + (" (failed)" if r["failed"] else ""),
            score_cell(r),
            *event_cells(r),
        ]
        for r in records
    ]
    score = METRICS[records[0]["metric"]].title(records[0]["label"])
    headers = ["segmenter", "recording", score, *EVENT_HEADERS]
    return Table("Worst recordings", headers, rows, [], 2, caveats).render(format) + "\n"


def plot_recording(
    result: Result | str | Path,
    recording: str,
    *,
    segmenters: str | Iterable[str] = (),
    dataset: Dataset | str | Path | None = None,
    start: float = 0,
    end: float | None = None,
) -> Picture:
    """A PNG of one recording's spectrogram, with the reference and each segmenter beneath it.

    `start` and `end` are seconds. `dataset` says where the audio is now, if it has moved.
    """
    result = as_result(result)
    if recording not in (ids := result.recordings["recording"].tolist()):
        similar = [id_ for id_ in ids if id_ in recording or recording in id_]
        raise InputError(
            f"The result has no recording {recording!r}. It has {listing(similar or ids)}."
        )
    chosen = {name: result.predictions[name][recording] for name in _chosen(result, segmenters)}
    source = scored_recordings(result, dataset)[recording]
    return _draw(result, chosen, source, recording, start, end)


def worst_pictures(
    result: Result,
    sources: Mapping[str, Recording],
    segmenter: str,
    label: str,
    metric_name: str,
    top: int,
) -> list[Picture]:
    """Captioned pictures, without ids, of the recordings on which one segmenter did worst."""
    values, events, mistakes = _per_recording(result, metric := METRICS[metric_name], label)
    row, pictures = result.arrays.segmenters.index(segmenter), []
    wanted, merit = MAIN_CLASSES if label == OVERALL else [label], metric.merit(values[row])
    # Undefined, as precision is when nothing is found, counts as the worst if events were missed.
    merit = np.where(np.isnan(merit) & (mistakes[row] > 0), np.finfo(float).min, merit)
    flawed = (mistakes[row] > 0) | (merit < (0 if metric.unit else 1))
    worst = _worst_first(np.where(flawed, merit, np.nan), mistakes[row])[:top]
    for number, i in enumerate(worst, 1):
        id_ = result.recordings["recording"].iloc[i]
        found, source = result.predictions[segmenter][id_], sources[id_]
        errors = disagreements({id_: source.reference or ()}, {id_: found}, result.rule)
        lanes = {segmenter: found} | {
            name: [Segment(*e[1:4]) for e in errors if e.kind in kinds and e.label in wanted]
            for name, kinds in _ERRORS.items()
        }
        pictures.append(picture := _draw(result, lanes, source, f"Recording {number}"))
        marked, predicted, pairs = (int(column[row, i]) for column in events.values())
        picture.caption = (
            f"Recording {number}: {segmenter} missed {marked - pairs} of "
            f"{counted(marked, ' and '.join(wanted) + ' event')}, and gave "
            f"{counted(predicted - pairs, 'false alarm')}. Its {metric.title(label)} there is "
            f"{'undefined' if np.isnan(values[row, i]) else format_number(values[row, i])}."
        )
    return pictures


def _chosen(result: Result, segmenters: str | Iterable[str]) -> list[str]:
    names = [info.name for info in result.segmenters]
    wanted = [segmenters] if isinstance(segmenters, str) else list(segmenters)
    for name in wanted:
        if name not in names:
            raise unknown("segmenter", name, names, " in this result")
    return wanted or names


def _per_recording(
    result: Result, metric: Metric, label: str
) -> tuple[Floats, dict[str, Count], Count]:
    """The metric, the event counts, and the missed and false events, by segmenter and recording."""
    counts = result.arrays
    row = counts.labels.index(label)
    events = {n: counts.with_overall(counts.columns[n], np.sum)[:, row] for n in EVENT_COUNTS}
    reference, predicted, pairs = events.values()
    values = counts.with_overall(metric.value(counts.columns))[:, row]
    return values, events, reference + predicted - 2 * pairs


def _worst_first(merit: Floats, mistakes: Count) -> Integers:
    order = np.lexsort([-mistakes, merit])
    return np.asarray(order[np.isfinite(merit[order])])


def _draw(
    result: Result,
    lanes: Mapping[str, Sequence[Segment]],
    source: Recording,
    name: str,
    start: float = 0,
    end: float | None = None,
) -> Picture:
    from breathbench.reports.pictures import draw_recording  # matplotlib is slow to import

    caveats = replace(result.caveats, condition="", failures={})
    title = f"{name} in {caveats.data}"
    if condition := result.setup.condition:
        title += f" (the clean audio; the segmenters were given it with {condition})"
    names = numbered(["reference", *(each + caveats.marks(each) for each in lanes)])
    tracks = dict(zip(names, [source.reference or (), *lanes.values()], strict=True))
    return draw_recording(
        source.audio, tracks, title=title, start=start, end=end, channel=source.channel
    )
