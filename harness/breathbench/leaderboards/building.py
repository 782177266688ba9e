"""From results to boards."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from breathbench.core.errors import InputError, check_seed, unknown
from breathbench.core.messages import note
from breathbench.core.parameters import shown
from breathbench.dataset.dataset import Dataset
from breathbench.leaderboards.board import Board
from breathbench.leaderboards.estimates import board_of
from breathbench.leaderboards.finding import comparable, datasets_of, named_results, what_differs
from breathbench.leaderboards.groups import groups_of, is_speaker
from breathbench.leaderboards.merging import merged
from breathbench.leaderboards.verifying import verified
from breathbench.reports.scores import headline
from breathbench.results.comparing import scored_recordings
from breathbench.results.result import Result
from breathbench.scoring.metrics import divide, event_f1
from breathbench.scoring.scores import checked_metric
from breathbench.workflows.inspection import worst_pictures


def leaderboard(
    results: Result | str | Path | Iterable[Result | str | Path],
    *,
    metric: str | None = None,
    label: str | None = None,
    by: str | None = None,
    bins: int | Sequence[float] | None = None,
    dataset: Dataset | str | Path | Iterable[Dataset | str | Path] = (),
    verify: bool = False,
    spectrograms: int = 0,
    segmenter: str | None = None,
    seed: int = 0,
) -> list[Board]:
    """A board for each set of results that share their recordings, labels and scoring rule.

    `results` are results, their folders, or folders of those. `label` and `metric` are what to rank
    by: breath event F1, or speech time F1 where no breath is marked. `by` splits each board by a
    manifest column, whose numbers go into `bins`: how many, or their edges. `spectrograms` adds
    pictures of that many recordings on which `segmenter`, by default the leader, did worst.
    `verify` scores every prediction again against `dataset`, which otherwise says where one moved.

    >>> (board,) = leaderboard(["results/demo"], metric="time_f1")  # doctest: +SKIP
    >>> board.figures.query("label == 'breath' and metric == 'time_f1'")  # doctest: +SKIP
    """
    checked_metric(metric or event_f1.name, label)
    check_seed(seed)
    if (bins is not None and not by) or (segmenter and not spectrograms):
        raise InputError("--bins goes with --by COLUMN, and --segmenter with --spectrograms N.")
    named = named_results([results] if isinstance(results, Result | str | Path) else results)
    offered = [dataset] if isinstance(dataset, Dataset | str | Path) else list(dataset)
    every = [merged(each) for each in comparable(verified(named, offered) if verify else named)]
    if label and not any(label in result.arrays.labels for result in every):
        raise InputError(f"The labels of these results mark no {label}. Choose another --label.")
    names = dict.fromkeys(name for result in every for name in result.predictions)
    if segmenter and segmenter not in names:
        raise unknown("segmenter", segmenter, names, " in these results")
    needed = spectrograms or (by and not is_speaker(by))
    moved, boards = datasets_of(every, offered if needed else []), []
    for number, result in enumerate(every):
        sources = scored_recordings(result, moved.get(result)) if needed else {}
        key, details = _ranked_by(result, label, metric), _details(result)
        board = replace(board_of(result, details, key, seed), by=by or "", verified=verify)
        for group, rows in (groups_of(result, by, sources, bins) if by else {}).items():
            part = board_of(result, details, key, seed, rows)
            board.groups.append(replace(part, by=board.by, group=group, verified=verify))
        drawn = segmenter or board.names[0]
        if spectrograms > 0 and drawn in board.names:
            board.pictures.extend(worst_pictures(result, sources, drawn, *key, spectrograms))
        boards.append(replace(board, apart=what_differs(result, every[:number])))
    if len(boards) > 1:
        ways = [b.dataset.name + (b.apart and f" with a change in {b.apart}") for b in boards]
        note(f"The results make {len(boards)} boards: {'; '.join(ways)}.")
    return boards


def _ranked_by(result: Result, wanted: str | None, metric: str | None) -> tuple[str, str]:
    labels = result.arrays.scored_labels or result.arrays.labels
    if wanted and wanted in labels:
        return wanted, metric or event_f1.name
    if wanted:
        note(f"{result.dataset.name} has no {wanted} scores, so it is ranked by {labels[0]}.")
    return labels[0], metric or headline(labels[0]).name


def _details(result: Result) -> pd.DataFrame:
    """What may be published of each segmenter. Failure messages can name recordings."""
    rows = {}
    for info in result.segmenters:
        chosen = info.tuning.chosen if info.tuning else [{}]
        folds = [(info.parameters or info.given) | fold for fold in chosen]
        tuned = [{k: v for k, v in fold.items() if any(k in c for c in chosen)} for fold in folds]
        rows[info.name] = {
            "summary": info.summary,
            "training_data": "; ".join(_without_paths(info.training_data)),
            "settings_chosen_on": "; ".join(_without_paths(info.settings_chosen_on)),
            "parameters": _settings(folds),
            "versions": ", ".join(map(" ".join, info.versions.items())),
            "tuning": str(info.tuning or ""),
            "tuned_over": _settings([info.tuning.ranges]) if info.tuning else "",
            "tuned_settings": _settings(tuned),
        }
    timings = result.timings.set_index("segmenter").reindex(list(rows))
    speed = divide(timings["audio_seconds"], timings["seconds"])
    return pd.DataFrame.from_dict(rows, orient="index").assign(speed=speed)


def _settings(folds: Sequence[dict[str, Any]]) -> str:
    """Each parameter's value, or those that it takes in different folds."""
    parts = []
    for key in dict.fromkeys(key for fold in folds for key in fold):
        values = [_without_paths(fold[key]) for fold in folds if key in fold]
        numbers = all(type(value) in (int, float) for value in values)
        shown_values = dict.fromkeys(map(str, (min(values), max(values)) if numbers else values))
        parts.append(f"{key}={(' to ' if numbers else ' or ').join(shown_values)}")
    return ", ".join(parts)


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {shown(key): _without_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_paths(item) for item in value]
    return shown(value)
