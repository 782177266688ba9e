"""From results to boards."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from breathbench.core.errors import InputError, check_seed
from breathbench.core.messages import note
from breathbench.core.parameters import shown
from breathbench.dataset.model import Dataset
from breathbench.leaderboards.estimates import estimate
from breathbench.leaderboards.finding import comparable_results, recordings_of_each
from breathbench.leaderboards.groups import groups_of, is_speaker
from breathbench.leaderboards.merging import merged
from breathbench.leaderboards.model import Board
from breathbench.results.model import Result
from breathbench.scoring.counts import Counts
from breathbench.scoring.curves import CURVES
from breathbench.scoring.metrics import METRICS, divide
from breathbench.scoring.scores import checked_metric
from breathbench.workflows.inspection import worst_pictures


def leaderboard(
    results: Result | str | Path | Iterable[Result | str | Path],
    *,
    metric: str = "event_f1",
    label: str | None = None,
    by: str | None = None,
    dataset: Dataset | str | Path | Iterable[Dataset | str | Path] = (),
    spectrograms: int = 0,
    seed: int = 0,
) -> list[Board]:
    """A board for each set of results that share their recordings, labels and scoring rule.

    `results` are results, their folders, or folders of those. `label` is the class to rank by: by
    default breath, or else the class that the labels mark. `by` splits each board by a manifest
    column, and `spectrograms` adds pictures of that many of its worst recordings. Only these two
    read the dataset, and `dataset` says where it has moved.

    >>> (board,) = leaderboard(["results/demo"], metric="time_f1")  # doctest: +SKIP
    >>> board.figures.query("label == 'breath' and metric == 'time_f1'")  # doctest: +SKIP
    """
    ranked_by = checked_metric(metric, label)
    check_seed(seed)
    given = [results] if isinstance(results, Result | str | Path) else results
    every = [merged(comparable) for comparable in comparable_results(given)]
    if label and not any(label in result.arrays.labels for result in every):
        raise InputError(f"The labels of these results mark no {label}. Choose another --label.")
    offered = [dataset] if isinstance(dataset, Dataset | str | Path) else dataset
    needed = spectrograms or (by and not is_speaker(by))
    boards = []
    for result, recordings in zip_longest(
        every, recordings_of_each(every, offered) if needed else []
    ):
        key = _ranked_label(result, label), metric
        board = _board(result, key, seed)
        if by:
            groups = [
                replace(_board(result, key, seed, rows), by=by, group=group)
                for group, rows in groups_of(result, by, recordings).items()
            ]
            board = replace(board, by=by, groups=groups)
        if spectrograms > 0:
            pictures = worst_pictures(result, recordings, ranked_by, board.label, spectrograms)
            board = replace(board, pictures=pictures)
        boards.append(board)
    if len(boards) > 1:
        note(
            f"The results differ in dataset, condition or rule, so they make {len(boards)} boards."
        )
    return boards


def _ranked_label(result: Result, wanted: str | None) -> str:
    labels = result.arrays.scored_labels or result.arrays.labels
    if wanted and wanted not in labels:
        note(f"{result.dataset.name} has no {wanted} scores, so it is ranked by {labels[0]}.")
    return wanted if wanted and wanted in labels else labels[0]


def _board(
    result: Result, ranked_by: tuple[str, str], seed: int, group: Sequence[int] | None = None
) -> Board:
    """Of all the recordings or, without curves, of those in a group."""
    counts = Counts.joined([result.arrays, Counts.from_table(result.all_speech, ())])
    recordings, metrics = result.recordings, [*METRICS.values(), *CURVES * (group is None)]
    if group is not None:
        counts, recordings = counts.of_recordings(group), recordings.iloc[list(group)]
    figures, p_values = estimate(counts, recordings, metrics, ranked_by, result.rule.average, seed)
    return Board(
        figures=figures,
        p_values=p_values,
        segmenters=_segmenters(result).loc[p_values.index].reset_index(names="segmenter"),
        caveats=result.caveats,
        description=result.dataset.description,
        fingerprint=result.dataset.fingerprint,
        licence=result.dataset.licence,
        citation=result.dataset.citation,
        rule=result.rule,
        recordings=len(recordings),
        seconds=float(recordings["duration"].sum()),
        speakers=len(set(recordings["person"]) - {""}),
        without_speaker=int((recordings["person"] == "").sum()),
        labels=counts.scored_labels,
        label=ranked_by[0],
        metric=ranked_by[1],
        seed=seed,
    )


def _segmenters(result: Result) -> pd.DataFrame:
    """What may be published of each. Failure messages are not: they can name recordings."""
    rows = {
        info.name: {
            "training_data": "; ".join(_without_paths(info.training_data)),
            "parameters": ", ".join(
                f"{key}={_without_paths(value)}"
                for key, value in (info.parameters or info.given).items()
            ),
            "versions": ", ".join(map(" ".join, info.versions.items())),
        }
        for info in result.segmenters
    }
    timings = result.timings.set_index("segmenter").reindex(list(rows))
    speed = divide(timings["audio_seconds"], timings["seconds"])
    return pd.DataFrame.from_dict(rows, orient="index").assign(speed=speed)


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {shown(key): _without_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_paths(item) for item in value]
    return shown(value)
