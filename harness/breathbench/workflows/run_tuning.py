"""Tuning inside a run: each part that is scored gets the settings that other speakers chose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from breathbench.core.errors import InputError, PluginError
from breathbench.core.messages import argument, note
from breathbench.core.spec import format_spec
from breathbench.dataset.model import Dataset
from breathbench.execution.jobs import Job
from breathbench.execution.pool import Pool
from breathbench.results.model import Tuning
from breathbench.workflows.searching import Objective, Search, run_searches


class Part(NamedTuple):
    """A job, the recordings that it is scored on, and any that choose its settings."""

    job: Job
    scored: Dataset
    tuning: Dataset | None = None


def tune_all(
    parts: Sequence[Part], goal: Objective, on: str, pool: Pool
) -> tuple[list[Part], dict[str, Tuning]]:
    """The parts with their best settings or an error, and by name what was tuned."""
    searches, errors = dict[Job, Search](), dict[Job, str]()
    for job in dict.fromkeys(part.job for part in parts if not part.job.error):
        try:
            if len((search := Search(job, goal, pool, {})).settings) > 1:
                searches[job] = search
        except InputError as error:
            errors[job] = f"tuning failed: {error}"
    for job, _, tuning in parts:
        if job in searches and tuning:
            searches[job].recordings |= {r.id: r for r in tuning.recordings}
    run_searches(list(searches.values()), pool)

    tuned, records = [], dict[str, Tuning]()
    for job, scored, tuning in parts:
        if (found := searches.get(job)) and tuning:
            job = _best(found, scored, tuning, pool)
            record = Tuning(
                label=goal.label,
                metric=goal.metric,
                on=on,
                tried=len(found.settings),
                ranges=found.described,
                chosen=[],
            )
            records.setdefault(job.name, record).chosen.append(job.tuned)
        tuned.append(Part(replace(job, error=errors[job]) if job in errors else job, scored))
    for name, job in {part.job.name: part.job for part in tuned if not part.job.error}.items():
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
