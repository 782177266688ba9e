"""A segmenter with its settings, in the form that workers receive."""

import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle

from breathbench.core.errors import InputError, check_seed, listing
from breathbench.core.parameters import names_a_path, values_of
from breathbench.core.segmenter import Segmenter, TrainableSegmenter
from breathbench.execution.code_identity import CodeIdentity
from breathbench.files.storage import digest, file_digest
from breathbench.plugins.registry import (
    blaming,
    load_plugin,
    module_of,
    plugin_context,
    plugin_file,
)

# The attribute in which `segment` notes how it has loaded a segmenter.
LOADED = "_breathbench_loaded"


@dataclass(frozen=True)
class Job:
    name: str
    parameters: dict[str, Any]
    # The plugin file that offers the class, or else the class, pickled by its importable name.
    origin: Path | bytes
    module: str
    # The working folder, from which relative paths count on any machine.
    folder: Path
    # A hash of all that decides the output, other than the audio.
    key: str
    # Whether `key` really covers the code.
    cacheable: bool
    weights: str | None
    device: str
    seed: int

    @classmethod
    def of(
        cls, segmenter: Segmenter, code: CodeIdentity, environment: str, device: str, seed: int
    ) -> "Job":
        kind, values = type(segmenter), values_of(segmenter)
        check_seed(seed)
        _refuse_state(segmenter)
        paths = {key: Path(value) for key, value in values.items() if names_a_path(value)}
        for name, path in paths.items():
            if not path.exists():
                raise InputError(f"{kind.name}: {name}={path} does not exist. Check the path.")
        files = [*paths.values(), *code.weights]
        if isinstance(segmenter, TrainableSegmenter) and not segmenter.model:
            files += filter(None, [segmenter.shipped_model])
        with blaming(kind):
            hashes = [file_digest(Path(file)) for file in (*files, *segmenter.weights())]
        weights = digest(hashes) if hashes else None
        settings = {k: repr(value) for k, value in values.items() if not isinstance(value, Path)}
        plugin = [kind.name, module_of(kind), kind.__qualname__, code.source or uuid.uuid4().hex]
        return cls(
            name=kind.name,
            parameters=values,
            origin=plugin_file(kind) or cloudpickle.dumps(kind),
            module=module_of(kind),
            folder=Path.cwd(),
            key=digest(plugin, settings, weights, environment, device, seed),
            cacheable=code.source is not None,
            weights=weights,
            device=device,
            seed=seed,
        )

    def segmenter(self) -> Segmenter:
        """A new instance, not yet loaded."""
        if isinstance(self.origin, Path):
            kind = next(cls for cls in load_plugin(self.origin)[0] if cls.name == self.name)
        else:
            kind = cloudpickle.loads(self.origin)
        with plugin_context(kind):
            return kind(**self.parameters)


def _refuse_state(segmenter: Segmenter) -> None:
    """Workers build a segmenter from its parameters, so anything else set on it would be lost."""
    with blaming(type(segmenter)):
        assigned = vars(segmenter).keys() - vars(replace(segmenter)).keys()
    if assigned and LOADED not in assigned:
        raise InputError(
            f"{segmenter.name}: workers get only parameters, not {listing(sorted(assigned))}. "
            "Give the class a field with a type, or set it in `load` and pass a new object."
        )
