"""Running segmenters on a dataset and scoring them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

import pandas as pd

from breathbench.audio.conditions import Condition
from breathbench.core.errors import InputError, by_reason, listing, refuse_misspelt
from breathbench.core.messages import note
from breathbench.core.segmenter import Segmenter
from breathbench.dataset.model import Dataset
from breathbench.dataset.splits import note_part, scored_part
from breathbench.dataset.unlabelled import as_dataset, as_unlabelled
from breathbench.execution.devices import checked_device
from breathbench.execution.entries import Request, resolve
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.predicting import vet
from breathbench.execution.prediction import Prediction
from breathbench.execution.workers import Workers
from breathbench.files import guard
from breathbench.plugins.registry import Registry
from breathbench.results.assembly import assemble, location_of
from breathbench.results.folder import RESULT_FILE, check_destination, file_name, save_result
from breathbench.results.model import Result, SegmenterInfo, Setup
from breathbench.scoring.rule import RuleSettings
from breathbench.workflows.folds import plan_folds
from breathbench.workflows.runner import Contest
from breathbench.workflows.score import read_predictions

CLEAN = "clean"

Segmenters = str | Segmenter | Iterable[str | Segmenter | Request] | None


class Options(RuleSettings, ExecutionOptions, total=False):
    """The keywords of `run` and `benchmark`. Each is the flag of the same name."""

    # Name -> label files that another program made.
    predictions: Mapping[str, str | Path]
    split: str | None
    train: bool
    folds: int | None
    unlabelled: Dataset | str | Path | None
    adapt: bool
    seed: int


def run(
    dataset: Dataset | str | Path = "demo",
    segmenters: Segmenters = None,
    *,
    conditions: str | Condition | Iterable[str | Condition] = (),
    out: str | Path | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Score segmenters (by default all) on a dataset: a row for each segmenter, label and metric.

    A failure is scored as an empty prediction and counted in the `failures` column. With
    `conditions`, the clean audio and each condition are scored, each into its own folder in `out`.

    >>> scores = run("demo", ["threshold", "stft"], match="shorter")  # doctest: +SKIP
    """
    given = [conditions] if isinstance(conditions, str | Condition) else conditions
    named: dict[str, Condition | None] = {CLEAN: None}
    for condition in map(_as_condition, given):
        if named.setdefault(str(condition), condition) != condition:
            raise InputError(f"Two conditions would both be {condition}. Rename one's noise.")
    if len(named) == 1:
        return benchmark(dataset, segmenters, out=out, **options).scores
    out = Path(out).expanduser() if out else None
    if out:
        guard.check_destination(out, f"{CLEAN}/{RESULT_FILE}", "results of conditions")
    dataset, segmenters = as_dataset(dataset), _listed(segmenters)
    tables = []
    for name, each in named.items():
        folder = out / file_name(name) if out else None
        result = benchmark(dataset, segmenters, condition=each, out=folder, **options)
        tables.append(result.scores.assign(condition=name))
    return pd.concat(tables, ignore_index=True)


def benchmark(
    dataset: Dataset | str | Path = "demo",
    segmenters: Segmenters = None,
    *,
    condition: str | Condition | None = None,
    out: str | Path | None = None,
    **options: Unpack[Options],
) -> Result:
    """Like `run`, but returns the whole result: predictions, counts, failures and timings too."""
    refuse_misspelt(options, Options)
    condition = _as_condition(condition) if condition else None
    if out:
        check_destination(Path(out).expanduser())
    whole = as_dataset(dataset)
    rule = whole.card.scoring.overridden(options)
    unlabelled = as_unlabelled(extra, whole) if (extra := options.get("unlabelled")) else None
    setup = Setup(
        split=options.get("split"),
        train=options.get("train", False),
        folds=options.get("folds"),
        unlabelled=location_of(unlabelled) if unlabelled else None,
        adapt=options.get("adapt", False),
        condition=condition,
        seed=options.get("seed", 0),
    )
    training = _wants_training(setup)
    scored = scored_part(whole, setup.split, folds=setup.folds is not None)
    folds = plan_folds(whole, scored, unlabelled, setup.folds, setup.seed) if training else []
    outside = _outside_predictions(options.get("predictions", {}), whole, scored, condition)
    timeout, device = options.get("timeout"), options.get("device")
    if device and not options.get("scheduler"):
        checked_device(device)
    with Workers(options.get("jobs"), options.get("scheduler")) as workers:
        registry = Registry(options.get("plugins", ()), partial(vet, workers, timeout))
        entries = resolve(_listed(segmenters), registry, training=training)
        if taken := [e.name for e in entries if e.name in options.get("predictions", {})]:
            raise InputError(
                f"--predictions: {listing(taken)} is a segmenter. Choose another name."
            )
        if not entries and not outside:
            raise InputError("There is nothing to score. Name a segmenter or some predictions.")
        if not condition:
            note_part("Scoring", scored, whole)
        reuse = options.get("cache", True)
        contest = Contest(workers, seed=setup.seed, device=device, timeout=timeout, reuse=reuse)
        outcomes = contest.run(entries, scored, folds, condition, adapt=setup.adapt)
    rows = [(contest.describe(outcome, setup.folds), outcome.predictions) for outcome in outcomes]
    result = assemble(scored, setup, rule, [*rows, *outside])
    _note_failures(result.segmenters)
    if out:
        save_result(result, out)
    return result


def _as_condition(condition: str | Condition) -> Condition:
    return Condition.parse(condition) if isinstance(condition, str) else condition


def _listed(segmenters: Segmenters) -> Sequence[str | Segmenter | Request] | None:
    if isinstance(segmenters, str | Segmenter):
        return [segmenters]
    return None if segmenters is None else list(segmenters)


def _wants_training(setup: Setup) -> bool:
    if setup.train and setup.folds is not None:
        raise InputError("--train uses the train split and --folds makes its own. Choose one.")
    training = setup.train or setup.folds is not None
    if not training and (setup.unlabelled or setup.adapt):
        raise InputError("--unlabelled and --adapt apply to training. Add --train or --folds K.")
    return training


def _outside_predictions(
    paths: Mapping[str, str | Path], whole: Dataset, scored: Dataset, condition: Condition | None
) -> list[tuple[SegmenterInfo, dict[str, Prediction]]]:
    if paths and condition:
        raise InputError("--predictions were made on the clean audio, so no condition can apply.")
    rows = []
    for name, path in paths.items():
        if not name.strip():
            raise InputError(f"The predictions in {path} need a name: --predictions NAME=DIR.")
        found = read_predictions(Path(path), whole)
        missing = {r.id: "has no label file" for r in scored.recordings if r.id not in found}
        info = SegmenterInfo(name=name, label_files=Path(path).resolve(), failures=missing)
        rows.append((info, {r.id: Prediction(found.get(r.id, [])) for r in scored.recordings}))
    return rows


def _note_failures(segmenters: list[SegmenterInfo]) -> None:
    for segmenter in segmenters:
        for line in by_reason(segmenter.failures):
            note(f"{segmenter.name} failed on {line}")
