"""Running again what a result records, with today's code and no cached predictions."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from breathbench.core.errors import InputError, listing, unknown
from breathbench.core.messages import argument
from breathbench.core.names import TUNED
from breathbench.core.requirements import require
from breathbench.dataset.dataset import Dataset
from breathbench.execution.jobs import Job
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import Pool, open_pool
from breathbench.execution.selection import Selection
from breathbench.plugins.registry import described
from breathbench.results.comparing import open_location, scored_dataset
from breathbench.results.result import Result, SegmenterInfo
from breathbench.workflows.run import benchmark
from breathbench.workflows.runner import refuse_leakage


class RerunOptions(ExecutionOptions, total=False):
    """The keywords for a check without a candidate. Each is the flag of the same name."""

    # Where things are now, if they have moved.
    dataset: Dataset | str | Path | None
    unlabelled: Dataset | str | Path | None
    predictions: Mapping[str, str | Path]


def rerun(
    baseline: Result, options: RerunOptions, accept: bool = False
) -> tuple[Result | None, dict[str, str]]:
    """Today's result if anything can still run, and for each segmenter that cannot, the reason."""
    setup = baseline.setup
    with open_pool(options, RerunOptions) as pool:
        whole = open_location(baseline.dataset.location, options.get("dataset"))
        scored = scored_dataset(baseline, whole)
        unlabelled = options.get("unlabelled") or None
        if setup.unlabelled:
            unlabelled = open_location(setup.unlabelled, unlabelled, "--unlabelled")
        elif unlabelled:
            raise InputError("The baseline was made without --unlabelled. Leave it out.")
        label_files, lost = _label_files(baseline, options.get("predictions", {}))

        recorded = [info for info in baseline.segmenters if info.plugin]
        pool.options |= {"plugins": _plugin_files(recorded, pool), "cache": False}
        selection = Selection(pool, training=setup.trains)
        for name, found in selection.registry.segmenters.items():
            # It has vanished only from this install, so the new baseline must not lose it.
            if accept and any(info.plugin == name for info in recorded):
                require(f"The baseline stays as it was: {name}", found.requires)
        lost |= {i.name: why for i in recorded if (why := _obstacle(i, selection, scored))}
        jobs = [_job(info) for info in recorded if info.name not in lost]
        if not jobs and not label_files:
            return None, lost
        # Each field of the setup and of the rule is a keyword of the same name.
        again = vars(setup) | asdict(baseline.rule)
        again["unlabelled"] = unlabelled
        return benchmark(whole, jobs, predictions=label_files, **again, **pool.options), lost


def _job(info: SegmenterInfo) -> Job:
    """With only the parameters that the user set, so that a changed default shows."""
    name = info.name.removesuffix(TUNED) if info.tuning else info.name
    return Job(info.plugin or "", given=info.given, name=name)


def _label_files(
    baseline: Result, moved: Mapping[str, str | Path]
) -> tuple[dict[str, str | Path], dict[str, str]]:
    recorded = {info.name: info.label_files for info in baseline.segmenters if info.label_files}
    for name in moved.keys() - recorded.keys():
        raise unknown("name", name, recorded, " after --predictions")
    lost = {
        name: f"{path.name} is not where it was. Give it with --predictions "
        f"{argument(f'{name}=DIR')}."
        for name, path in recorded.items()
        if name not in moved and not path.exists()
    }
    return {name: moved.get(name, recorded[name]) for name in recorded if name not in lost}, lost


def _plugin_files(recorded: list[SegmenterInfo], pool: Pool) -> list[Path]:
    """The user's files, and the recorded ones for which they do not stand in."""
    registry = described(pool.first, pool.options["plugins"])
    offered = [name for name, found in registry.segmenters.items() if found.plugin.file]
    return registry.files + [
        file
        for info in recorded
        if (file := info.plugin_file) and file.is_file() and info.plugin not in offered
    ]


def _obstacle(info: SegmenterInfo, selection: Selection, scored: Dataset) -> str | None:
    """What keeps a segmenter from running as recorded. Reports get posted, so it shows no path."""
    file = info.plugin_file
    if file and info.plugin not in selection.registry.segmenters and not file.is_file():
        return f"{file.name} is not where it was. Give it with --plugin."
    needed = [value for value in info.given.values() if isinstance(value, Path)]
    reason = None
    try:  # a broken plugin raises nothing here: the run reports it as a failure
        needed += (job := selection.job(_job(info))).files
        if not selection.training:
            refuse_leakage(job, scored)
    except InputError as error:
        reason = str(error)
    if missing := dict.fromkeys(path.name for path in needed if not path.exists()):
        return f"{listing(missing)} is not where it was."
    for path in needed:
        reason = reason and reason.replace(str(path), path.name)
    return reason
