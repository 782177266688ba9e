"""Trying a segmenter's settings on recordings, and choosing among them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, PluginError, listing
from breathbench.core.messages import argument, note
from breathbench.core.spec import format_spec
from breathbench.dataset.dataset import Dataset, Recording
from breathbench.execution.candidates import Setting, candidates
from breathbench.execution.code_identity import environment
from breathbench.execution.in_worker import Clip
from breathbench.execution.jobs import Job, inspect_job
from breathbench.execution.pool import Pool
from breathbench.execution.sweeping import Batch, Outcome, Sweep, sweep_each
from breathbench.files.cache import cache_folder
from breathbench.reports.scores import headline
from breathbench.results.result import Tuning
from breathbench.scoring.counts import count
from breathbench.scoring.metrics import EVENT_COUNTS, METRICS, Count
from breathbench.scoring.rule import Rule
from breathbench.scoring.scores import checked_metric, scores_from_counts
from breathbench.workflows.folds import Part

BUDGET = 50


class Objective(NamedTuple):
    """The score that chooses, and the most settings that a segmenter may try."""

    label: str
    metric: str
    rule: Rule
    budget: int
    annotated: Sequence[str]


def objective(
    dataset: Dataset, rule: Rule, metric: str | None, label: str | None, budget: int | None
) -> Objective:
    """By default the first class that is marked: speech by its time, the others by events."""
    if budget is not None and budget < 2:
        raise InputError(f"A budget of {budget} leaves nothing to try but the defaults. Raise it.")
    marked = count({"": ()}, {"": ()}, rule, "", dataset.annotated).scored_labels
    label = label or next(iter(marked), "breath")
    metric = metric or headline(label).name
    checked_metric(metric, label)
    if label not in marked:
        fix = f"Choose --class from: {listing(marked)}." if marked else "Add labels."
        raise InputError(f"The labels of {dataset.name} give no {label} score to tune. {fix}")
    return Objective(label, metric, rule, budget or BUDGET, dataset.annotated)


class Search:
    """A job's settings, and each one's counts on each recording. `run_searches` fills those in."""

    def __init__(self, job: Job, goal: Objective, pool: Pool, vary: Mapping[str, Any]) -> None:
        self.job, self.goal, self.recordings = job, goal, dict[str, Recording]()
        self.ranges, self.settings = pool.first.call(
            candidates, job, vary, goal.budget, timeout=pool.first.timeout
        )
        self.described = {name: str(each) for name, each in self.ranges.items()}
        # Recording -> setting -> why it failed there.
        self.failures: dict[str, dict[int, str]] = defaultdict(dict)
        # Recording -> count, by setting and class.
        self._columns: dict[str, dict[str, Count]] = defaultdict(dict)

    def sweeps(self, pool: Pool) -> list[tuple[Sweep, list[int]]]:
        """The settings in groups that share their frames, each with their indices."""
        groups = defaultdict(list)
        for index, setting in enumerate(self.settings):
            costly = {k: v for k, v in setting.items() if k not in self.job.decision_parameters}
            groups[repr(costly)].append(index)
        sweeps = []
        for indices in groups.values():
            settings = [self.settings[index] for index in indices]
            job = self.job_for(settings[0], pool)
            sweeps.append((Sweep(job, settings, pool.options["cache"]), indices))
        return sweeps

    def job_for(self, setting: Setting, pool: Pool) -> Job:
        job = replace(self.job, tuned=setting)
        return inspect_job(job, pool.first) if setting else job

    def add(self, r: Recording, indices: list[int], outcomes: list[Outcome]) -> None:
        """Count the outcomes at once, each as if it were a recording, and keep no segments."""
        by_index = dict(zip(indices, outcomes, strict=True))
        self.failures[r.id] |= {i: why for i, why in by_index.items() if isinstance(why, str)}
        found = {str(i): () if isinstance(each, str) else each for i, each in by_index.items()}
        references = dict.fromkeys(found, r.reference or ())
        self._counts = count(references, found, self.goal.rule, "", self.goal.annotated)
        for name, (column,) in self._counts.columns.items():
            empty = np.zeros((len(self.settings), len(column)), column.dtype)
            self._columns[r.id].setdefault(name, empty)[indices] = column.T

    def ranked(self, dataset: Dataset) -> pd.DataFrame:
        """Every metric and event count of the objective's class, on these recordings alone.

        It has a row for each setting, by its index, with the best first. A setting that fails on
        more recordings comes later, and a tie goes to the earlier one, and so to the defaults.
        """
        ids, indices = [r.id for r in dataset.recordings], range(len(self.settings))
        columns = {
            name: np.stack([self._columns[id_][name] for id_ in ids], axis=-1)
            for name in self._counts.columns
        }
        counts = replace(self._counts, segmenters=[*map(str, indices)], columns=columns)
        scores = scores_from_counts(counts, self.goal.rule)
        scores = scores[scores["label"] == self.goal.label]
        table = pd.DataFrame(
            scores["value"].to_numpy().reshape(len(indices), -1), columns=[*METRICS]
        )
        table[[*EVENT_COUNTS]] = scores[[*EVENT_COUNTS]].to_numpy()[:: len(METRICS)]
        table["failures"] = [sum(index in self.failures[id_] for id_ in ids) for index in indices]
        if table["failures"].min() == len(ids):
            raise PluginError(f"tuning failed: {self.failures[ids[0]][0]}")
        merit = METRICS[self.goal.metric].merit(table[self.goal.metric].to_numpy())
        return table.iloc[np.lexsort([np.nan_to_num(-merit, nan=np.inf), table["failures"]])]


def run_searches(searches: Sequence[Search], pool: Pool) -> None:
    """Try each search's settings on its recordings."""
    frames = cache_folder("frames") / environment()
    # A recording is decoded once for a round, which has one group of settings from each search.
    work: dict[tuple[int, str], list[tuple[Search, Sweep, list[int]]]] = defaultdict(list)
    for search in searches:
        search.job = replace(search.job, frames=frames if search.job.cacheable else None)
        for round_, (sweep, indices) in enumerate(search.sweeps(pool)):
            for id_ in search.recordings:
                work[round_, id_].append((search, sweep, indices))
    recordings = {id_: r for search in searches for id_, r in search.recordings.items()}
    batches = [
        Batch(round_, Clip.of(recordings[id_]), [sweep for _, sweep, _ in work[round_, id_]])
        for round_, id_ in sorted(work, key=lambda key: (key[0], -recordings[key[1]].duration))
    ]
    for (round_, clip, _), found in pool.map(sweep_each, batches, "Tuning", cluster=True):
        for (search, _, indices), outcomes in zip(work[round_, clip.id], found, strict=True):
            search.add(recordings[clip.id], indices, outcomes)
    for search in searches:
        if failed := {i: why for by in search.failures.values() for i, why in by.items()}:
            note(
                f"{search.job.name}: {len(failed)} of {len(search.settings)} settings failed on "
                f"some recording: {failed[min(failed)]}"
            )


def tune_all(
    parts: Sequence[Part], goal: Objective, folds: int | None, pool: Pool
) -> tuple[list[Part], dict[str, Tuning]]:
    """A run's parts with their best settings or an error, and by name what was tuned."""
    searches, failed = dict[Job, Search](), dict[Job, Job]()
    for job in dict.fromkeys(job for job, _ in parts if not job.error):
        try:
            if len((search := Search(job, goal, pool, {})).settings) > 1:
                searches[job] = search
        except InputError as error:
            failed[job] = replace(job, error=f"tuning failed: {error}")
    for job, fold in parts:
        if job in searches and fold.tuning:
            searches[job].recordings |= {r.id: r for r in fold.tuning.recordings}
    run_searches(list(searches.values()), pool)

    on = f"{folds} folds by speaker" if folds else "the dev split"
    new_record = partial(Tuning, label=goal.label, metric=goal.metric, on=on)
    tuned, records = [], dict[str, Tuning]()
    for job, fold in parts:
        if (found := searches.get(job)) and fold.tuning:
            job = _best(found, fold.scored, fold.tuning, pool)
            record = new_record(tried=len(found.settings), ranges=found.described, chosen=[])
            records.setdefault(job.name, record).chosen.append(job.tuned)
        tuned.append((failed.get(job, job), fold))
    for name, job in {job.name: job for job, _ in tuned if not job.error}.items():
        note(_summary(job, records.get(name)))
    return tuned, records


def _best(search: Search, scored: Dataset, tuning: Dataset, pool: Pool) -> Job:
    try:
        job = search.job_for(search.settings[search.ranked(tuning).index[0]], pool)
    except PluginError as error:
        return replace(search.job, error=str(error))
    # It reads frames only where this run has just stored them, so --no-cache holds.
    swept = job.decision_parameters and all(r.id in search.recordings for r in scored.recordings)
    return job if swept else replace(job, frames=None)


def _summary(job: Job, tuning: Tuning | None) -> str:
    if tuning is None:
        return f"{job.name} has no range to tune over, so it runs as it is."
    spec = argument(format_spec(job.segmenter, job.given | job.tuned))
    reusable = len(tuning.chosen) == 1 and not job.training
    return f"{job.name} takes {tuning}{f': -s {spec}' if reusable else '.'}"
