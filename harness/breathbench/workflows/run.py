"""Running segmenters on a dataset and scoring them."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from breathbench.audio.conditions import Condition
from breathbench.core.errors import InputError, by_reason, listing
from breathbench.core.messages import note
from breathbench.core.names import TUNED
from breathbench.dataset.dataset import Dataset
from breathbench.dataset.loading import as_dataset, as_unlabelled
from breathbench.dataset.predictions import read_predictions
from breathbench.dataset.splits import note_part, scored_part
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import open_pool
from breathbench.execution.prediction import Prediction
from breathbench.execution.selection import Segmenters, Selection
from breathbench.files import guard
from breathbench.results.assembly import assemble, location_of
from breathbench.results.folder import (
    RESULT_FILE,
    check_destination,
    file_name,
    load_result,
    remove_result,
    save_result,
)
from breathbench.results.result import Result, SegmenterInfo, Setup
from breathbench.scoring.rule import RuleSettings
from breathbench.workflows.folds import plain_folds, training_folds
from breathbench.workflows.runner import describe_job, predict_parts, ready_parts
from breathbench.workflows.searching import objective, tune_all

CLEAN = "clean"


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
    tune: bool
    # The flag for `label` is --class.
    metric: str | None
    label: str | None
    budget: int | None


def run(
    dataset: Dataset | str | Path = "demo",
    segmenters: Segmenters = None,
    *,
    conditions: str | Condition | Iterable[str | Condition] = (),
    out: str | Path | None = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Score segmenters (by default all) on a dataset: a row for each segmenter, label and metric.

    A `value` is in seconds for errors and bias, and is otherwise a share from 0 to 1. A failure is
    scored as an empty prediction and counted in the `failures` column. With `conditions`, the clean
    audio and each condition are scored, each into its own folder in `out`.

    >>> scores = run("demo", ["threshold", "stft"], match="shorter", jobs=1)
    >>> list(scores["segmenter"].unique())
    ['threshold', 'stft']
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
    folders = {each: out / file_name(name) if out else None for name, each in named.items()}
    results = _benchmarks(dataset, segmenters, folders, options)
    for file in out.glob(f"*/{RESULT_FILE}") if out else ():
        if file.parent not in folders.values():
            _remove_condition(file.parent)
    tables = [r.scores.assign(condition=name) for name, r in zip(named, results, strict=True)]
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
    condition = _as_condition(condition) if condition else None
    folder = Path(out).expanduser() if out else None
    return _benchmarks(dataset, segmenters, {condition: folder}, options)[0]


def _benchmarks(
    dataset: Dataset | str | Path,
    segmenters: Segmenters,
    folders: dict[Condition | None, Path | None],
    options: Options,
) -> list[Result]:
    """A result for each condition. None is saved in its folder until all are ready."""
    label_files = options.get("predictions", {})
    for folder in filter(None, folders.values()):
        check_destination(folder)
    if label_files and any(folders):
        raise InputError("--predictions were made on the clean audio, so no condition can apply.")
    with open_pool(options, Options) as pool:
        whole = as_dataset(dataset)
        rule = whole.card.scoring.overridden(options)
        unlabelled = as_unlabelled(extra, whole) if (extra := options.get("unlabelled")) else None
        setup = _setup(options, unlabelled)
        scored = scored_part(whole, setup.split, folds=setup.folds is not None, tune=setup.tune)
        aim = options.get("metric"), options.get("label"), options.get("budget")
        if goal := objective(scored, rule, *aim) if setup.tune else None:
            setup = replace(setup, metric=goal.metric, label=goal.label, budget=goal.budget)
        elif aim != (None, None, None):
            raise InputError("--metric, --class and --budget apply to tuning. Add --tune.")
        plain = plain_folds(whole, scored, setup)
        training = training_folds(whole, scored, unlabelled, setup) if setup.trains else []
        outside = _outside_predictions(label_files, whole, scored)

        jobs = Selection(pool, seed=setup.seed, training=setup.trains).jobs(segmenters)
        names = [job.name for job in jobs] + [job.name + TUNED for job in jobs if setup.tune]
        for folder in filter(None, folders.values()):
            check_destination(folder, [*names, *label_files])
        if taken := [name for name in names if name in label_files]:
            raise InputError(f"--predictions: {listing(taken)} is a segmenter. Use another name.")
        if not jobs and not outside:
            raise InputError("There is nothing to score. Name a segmenter or some predictions.")

        note_part("Scoring", scored, whole)
        parts = ready_parts(jobs, scored, plain, training, setup.adapt, pool)
        parts, tunings = tune_all(parts, goal, setup.folds, pool) if goal else (parts, {})
        predictions = predict_parts(parts, folders, pool)
    results = []
    for condition in folders:
        rows = []
        for job in jobs:
            found = predictions[condition, job.name]
            rows.append((describe_job(job, parts, setup, tunings.get(job.name), found), found))
        results.append(assemble(scored, replace(setup, condition=condition), rule, rows + outside))
        for info, _ in rows + outside:
            for line in by_reason(info.failures):
                note(f"{info.name} failed on {line}")
    for result, out in zip(results, folders.values(), strict=True):
        if out:
            save_result(result, out)
    return results


def _as_condition(condition: str | Condition) -> Condition:
    """A new object, since its noise may have changed after an earlier run in a notebook."""
    if isinstance(condition, str):
        return Condition.parse(condition)
    return replace(condition).checked()


def _remove_condition(folder: Path) -> None:
    """Remove an earlier run's result for a condition. A copy under another name is the user's."""
    try:
        condition = load_result(folder).setup.condition
    except InputError:
        return
    if condition and folder.name == file_name(str(condition)):
        remove_result(folder)
        if all(path.name == guard.LEDGER or path.is_dir() for path in folder.rglob("*")):
            shutil.rmtree(folder)


def _setup(options: Options, unlabelled: Dataset | None) -> Setup:
    """What the keywords ask for, unless they contradict each other."""
    setup = Setup(
        split=options.get("split"),
        train=options.get("train", False),
        folds=options.get("folds"),
        unlabelled=location_of(unlabelled) if unlabelled else None,
        adapt=options.get("adapt", False),
        seed=options.get("seed", 0),
        tune=options.get("tune", False),
    )
    if setup.train and setup.folds is not None and not setup.tune:
        raise InputError("--train uses the train split and --folds makes its own. Choose one.")
    if not setup.trains and (setup.unlabelled or setup.adapt):
        fix = "--train or --adapt" if setup.tune else "--train or --folds K"
        raise InputError(f"--unlabelled and --adapt apply to training. Add {fix}.")
    return setup


def _outside_predictions(
    paths: Mapping[str, str | Path], whole: Dataset, scored: Dataset
) -> list[tuple[SegmenterInfo, dict[str, Prediction]]]:
    rows = []
    for name, given in paths.items():
        path = Path(given).expanduser()
        if not name.strip():
            raise InputError(f"The predictions in {path} need a name: --predictions NAME=DIR.")
        found = read_predictions(path, whole)
        missing = {r.id: "has no label file" for r in scored.recordings if r.id not in found}
        info = SegmenterInfo(name=name, label_files=path.resolve(), failures=missing)
        rows.append((info, {r.id: Prediction([*found.get(r.id, ())]) for r in scored.recordings}))
    return rows
