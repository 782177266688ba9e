"""The hooks that a plugin implements, in a file or under the entry-point group `breathbench`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import pluggy

from breathbench.core.segmenter import Segmenter

PROJECT = "breathbench"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@dataclass(frozen=True)
class Corpus:
    """A dataset that users can ask for by name.

    `prepare` returns its dataset folder. It receives the user's own copy of the raw corpus
    (`--source`), or None. If it downloads, `ready` says whether it has done so already.
    """

    name: str
    summary: str
    prepare: Callable[[Path | None], Path]
    ready: Callable[[], bool] | None = None


@hookspec
def breathbench_segmenters() -> Iterable[type[Segmenter]]:
    """The segmenter classes that this plugin offers."""
    return ()


@hookspec
def breathbench_datasets() -> Iterable[Corpus]:
    """The named datasets that this plugin offers."""
    return ()
