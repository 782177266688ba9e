"""Running again what a result records, with today's code and no cached predictions."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TypedDict

from breathbench.core.errors import InputError, explain, listing, unknown
from breathbench.core.segmenter import TrainableSegmenter
from breathbench.dataset.model import Dataset
from breathbench.dataset.splits import scored_part
from breathbench.dataset.training_data import read_model
from breathbench.execution.entries import Request, resolve
from breathbench.execution.predicting import vet
from breathbench.execution.workers import Workers
from breathbench.plugins.registry import Plugin, Registry, plugin_context, plugin_file
from breathbench.results.comparing import require_dataset
from breathbench.results.datasets import open_location
from breathbench.results.model import Result, SegmenterInfo
from breathbench.workflows.run import benchmark


class RerunOptions(TypedDict, total=False):
    """The keywords for a check without a candidate. Each is the flag of the same name."""

    # Where things are now, if they have moved.
    dataset: Dataset | str | Path | None
    unlabelled: Dataset | str | Path | None
    plugins: Iterable[str | Path]
    predictions: Mapping[str, str | Path]
    jobs: int | None
    scheduler: str | None
    timeout: float | None
    device: str | None


def rerun(baseline: Result, options: RerunOptions) -> tuple[Result | None, dict[str, str]]:
    """Today's result if anything can still run, and for each segmenter that cannot, the reason."""
    setup = baseline.setup
    whole = open_location(baseline.dataset.location, options.get("dataset"))
    scored = scored_part(whole, setup.split, folds=setup.folds is not None)
    require_dataset(baseline, scored)
    unlabelled = _unlabelled(baseline, options.get("unlabelled"))
    label_files, lost = _label_files(baseline, options.get("predictions", {}))

    recorded = [info for info in baseline.segmenters if info.plugin]
    with Workers(1) as workers:
        try_first = partial(vet, workers, options.get("timeout"))
        files = _plugin_files(recorded, list(map(Path, options.get("plugins", ()))), try_first)
        registry = Registry(files, try_first)
    training = setup.train or setup.folds is not None
    lost |= {i.name: why for i in recorded if (why := _obstacle(i, registry, scored, training))}
    requests = [_request(info) for info in recorded if info.name not in lost]
    if not requests and not label_files:
        return None, lost
    result = benchmark(
        whole,
        requests,
        plugins=files,
        predictions=label_files,
        split=setup.split,
        train=setup.train,
        folds=setup.folds,
        unlabelled=unlabelled,
        adapt=setup.adapt,
        condition=setup.condition,
        seed=setup.seed,
        jobs=options.get("jobs"),
        scheduler=options.get("scheduler"),
        timeout=options.get("timeout"),
        device=options.get("device"),
        cache=False,
        **asdict(baseline.rule),
    )
    return result, lost


def _request(info: SegmenterInfo) -> Request:
    """With only the parameters that the user set, so that a changed default shows."""
    return Request(info.plugin or "", info.given, info.name)


def _unlabelled(baseline: Result, instead: Dataset | str | Path | None) -> Dataset | None:
    if (location := baseline.setup.unlabelled) is None:
        if instead:
            raise InputError("The baseline was made without --unlabelled. Leave it out.")
        return None
    if not instead and location.folder and not location.folder.exists():
        raise InputError(
            f"The baseline's unlabelled audio, {location.folder.name}, is not where it was. "
            "Give it with --unlabelled."
        )
    return open_location(location, instead)


def _label_files(
    baseline: Result, moved: Mapping[str, str | Path]
) -> tuple[dict[str, str | Path], dict[str, str]]:
    recorded = {info.name: info.label_files for info in baseline.segmenters if info.label_files}
    for name in moved.keys() - recorded.keys():
        raise unknown("name", name, recorded, " after --predictions")
    lost = {
        name: f"{path.name} is not where it was. Give it with --predictions {name}=DIR."
        for name, path in recorded.items()
        if name not in moved and not path.exists()
    }
    return {name: moved.get(name, recorded[name]) for name in recorded if name not in lost}, lost


def _plugin_files(
    recorded: list[SegmenterInfo], given: list[Path], try_first: Callable[[Plugin], str | None]
) -> list[Path]:
    """The user's files, and the recorded ones for which they do not stand in."""
    offered = [n for n, cls in Registry(given, try_first).segmenters.items() if plugin_file(cls)]
    return given + [
        file
        for info in recorded
        if (file := info.plugin_file) and file.is_file() and info.plugin not in offered
    ]


def _obstacle(
    info: SegmenterInfo, registry: Registry, scored: Dataset, training: bool
) -> str | None:
    """What keeps a segmenter from running as recorded. Reports get posted, so it shows no path."""
    file = info.plugin_file
    own = copy(registry)  # the run itself tells of the other broken plugins, once
    own.broken = {p: why for p, why in own.broken.items() if p == file or p.name == info.plugin}
    if file and info.plugin not in own.segmenters and not file.is_file():
        return f"{file.name} is not where it was. Give it with --plugin."
    needed = [value for value in info.given.values() if isinstance(value, Path)]
    try:
        segmenter = resolve([_request(info)], own, training=training)[0].segmenter
        if segmenter is None:  # its plugin is broken, which the run reports as a failure
            return None
        with plugin_context(type(segmenter)):
            needed += map(Path, segmenter.weights())
        if missing := [path.name for path in needed if not path.exists()]:
            return f"{listing(missing)} is not where it was."
        if isinstance(segmenter, TrainableSegmenter) and not training:
            needed.append(segmenter.model_folder)
            read_model(segmenter.model_folder, segmenter.name).trained_on.refuse(scored, info.name)
    except Exception as error:
        reason = explain(error)
        for path in needed:
            reason = reason.replace(str(path), path.name)
        return reason
    return None
