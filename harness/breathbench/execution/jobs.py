"""A job: one segmenter with its settings, as plain values. Only workers build the segmenter."""

import os
import pickle
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from breathbench.core.errors import InputError, PluginError, listing
from breathbench.core.parameters import (
    as_path,
    names_a_path,
    parameters_of,
    refuse_training_parameters,
    shown,
    values_of,
)
from breathbench.core.segmenter import Segmenter, TrainableSegmenter, decision_parameters
from breathbench.execution.code_identity import identify
from breathbench.files.storage import digest, file_digest
from breathbench.plugins.loader import Plugin, construct, plugin_context, plugin_file
from breathbench.plugins.registry import describe_plugin, load_once
from breathbench.plugins.worker import Worker

# The attribute in which `segment` notes how it has loaded a segmenter.
LOADED = "_breathbench_loaded"


@dataclass(frozen=True, eq=False)
class Job:
    """The first fields say what to build. `inspect_job` fills in the others."""

    # The registered name.
    segmenter: str
    # The plugin that offers it or, for an object from Python, its class and parameters, pickled.
    origin: Plugin | bytes = b""
    # The parameters that the user set.
    given: dict[str, Any] = field(default_factory=dict)
    # Those that tuning has changed since.
    tuned: dict[str, Any] = field(default_factory=dict)
    # As tables show it.
    name: str = ""
    seed: int = 0
    device: str = "cpu"
    # Whether the command trains what can be trained.
    training: bool = False
    # Relative paths count from here, on any machine.
    folder: Path = field(default_factory=Path.cwd)
    # Where it may keep frames: a folder of the cache, and then a hash of the installed software.
    frames: Path | None = None

    # Why it cannot run.
    error: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    training_parameters: frozenset[str] = frozenset()
    sample_rate: int = 0
    summary: str = ""
    training_data: str = ""
    settings_chosen_on: list[str] = field(default_factory=list)
    trainable: bool = False
    needs_labels: bool = False
    adaptable: bool = False
    training_requires: list[str] = field(default_factory=list)
    # The model folder that was given, or else the shipped one.
    model: Path | None = None
    # All that it declares to read, and hashes of that and of its source.
    files: list[Path] = field(default_factory=list)
    weights: str | None = None
    code: str | None = None
    libraries: list[str] = field(default_factory=list)
    cacheable: bool = False
    # A hash of all that it declares to decide its output.
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    # The same without the parameters that only `decide` can read.
    frames_key: str = ""
    decision_parameters: frozenset[str] = frozenset()

    @property
    def plugin_file(self) -> Path | None:
        return self.origin.file if isinstance(self.origin, Plugin) else None

    def build(self) -> Segmenter:
        """In a worker: a new instance, not yet loaded."""
        os.chdir(self.folder)
        if isinstance(self.origin, Plugin):
            cls = next(cls for cls in load_once(self.origin)[0] if cls.name == self.segmenter)
            return construct(cls, self.given | self.tuned)
        cls, values = pickle.loads(self.origin)
        if self.trainable and "model" in self.given:  # a run that trains sets it afterwards
            values["model"] = self.given["model"]
        return construct(cls, values | self.tuned)


def job_from_object(segmenter: Segmenter) -> Job:
    """Workers build a segmenter from its parameters, so anything else set on it is refused."""
    import cloudpickle

    cls, values = type(segmenter), values_of(segmenter)
    assigned = vars(segmenter).keys() - vars(construct(cls, values)).keys()
    if assigned and LOADED not in assigned:
        raise InputError(
            f"{segmenter.name}: workers get only parameters, not {listing(sorted(assigned))}. "
            "Give the class a field with a type, or set it in `load` and pass a new object."
        )
    given = {k: plain(v) for k, v in values.items() if v != parameters_of(cls)[k].default}
    file = plugin_file(cls)
    origin = Plugin(file.stem, file=file) if file else cloudpickle.dumps((cls, values))
    return Job(segmenter.name, origin, given)


def inspect_job(job: Job, worker: Worker) -> Job:
    """The job with all its fields. A plugin's fault becomes its `error`; the user's is raised."""
    if not job.name:
        settings = ",".join(f"{key}={shown(value)}" for key, value in job.given.items())
        job = replace(job, name=job.segmenter + (f":{settings}" if settings else ""))
    if job.error:
        return job
    try:
        if isinstance(job.origin, Plugin):
            worker.prepare(describe_plugin, job.origin)
        else:
            worker.prepare(_unpickle, job.origin)
        job = worker.call(_inspect, job, timeout=worker.timeout)
    except PluginError as error:
        return replace(job, error=f"{job.segmenter} {error}")
    if missing := [file.name for file in job.files if not file.exists()]:
        return replace(job, error=f"{job.segmenter} lacks its weights: no {listing(missing)}")
    weights = digest([file_digest(file) for file in job.files]) if job.files else None
    key, frames_key = (digest(k, weights, job.device, job.seed) for k in (job.key, job.frames_key))
    return replace(job, weights=weights, key=key, frames_key=frames_key)


def _unpickle(origin: bytes) -> None:
    pickle.loads(origin)


def _inspect(job: Job) -> Job:
    """In a worker. It returns none of a plugin's own types, which the command cannot unpickle."""
    segmenter = job.build()
    cls, values = type(segmenter), values_of(segmenter)
    if not job.training:
        refuse_training_parameters(cls, job.given)
    files = []
    for name, value in values.items():
        if names_a_path(value) and (path := as_path(value)):
            if not path.exists():
                raise InputError(f"{cls.name}: {name}={value} does not exist. Check the path.")
            files.append(path)
    model = None
    if isinstance(segmenter, TrainableSegmenter):
        model = segmenter.model or segmenter.shipped_model
        if model and not segmenter.model:
            files.append(Path(model))
    with plugin_context(cls):
        files += map(Path, segmenter.weights())
        code, libraries = identify(cls)
    # Of a path, only the contents count.
    settings = {name: None if isinstance(v, Path) else repr(v) for name, v in values.items()}
    chosen_on, decided = cls.settings_chosen_on, decision_parameters(cls)
    identity = digest(
        [cls.name, str(job.plugin_file or cls.__module__), cls.__qualname__, code or job.key],
        job.origin if isinstance(job.origin, bytes) else None,  # a repr can be cut short
        int(segmenter.sample_rate),
    )
    return replace(
        job,
        given={name: plain(values[name]) for name in job.given},
        parameters={name: plain(value) for name, value in values.items()},
        training_parameters=frozenset(n for n, p in parameters_of(cls).items() if p.training),
        sample_rate=int(segmenter.sample_rate),
        summary=(cls.__doc__ or "").strip().partition("\n")[0],
        training_data=str(segmenter.training_data or ""),
        settings_chosen_on=[chosen_on] if isinstance(chosen_on, str) else [*map(str, chosen_on)],
        trainable=isinstance(segmenter, TrainableSegmenter),
        needs_labels=bool(getattr(segmenter, "needs_labels", False)),
        adaptable=bool(getattr(segmenter, "adaptable", False)),
        training_requires=[*map(str, getattr(segmenter, "training_requires", ()))],
        model=Path(model) if model else None,
        files=files,
        code=code,
        libraries=libraries,
        cacheable=cls.cacheable and code is not None,
        key=digest(identity, settings),
        frames_key=digest(identity, {k: v for k, v in settings.items() if k not in decided}),
        decision_parameters=decided,
    )


def plain(value: object) -> Any:
    """Without a plugin's own types, which only a process that imports it could unpickle."""
    if isinstance(value, Path):
        return value
    return msgspec.to_builtins(value, enc_hook=lambda v: str(v) if isinstance(v, Path) else repr(v))
