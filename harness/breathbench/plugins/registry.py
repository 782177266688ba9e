"""Every segmenter and corpus by name. Each plugin loads alone: a broken one costs only itself.

A command's registry holds plain descriptions, which a worker made. `create_segmenter` and
`list_segmenters` hold the classes, and so import plugins in the caller's process.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from breathbench.core.errors import InputError, PluginError, explain, unknown
from breathbench.core.parameters import parameters_of
from breathbench.core.segmenter import Segmenter, TrainableSegmenter
from breathbench.core.spec import parse_spec
from breathbench.plugins.hooks import PROJECT, Corpus
from breathbench.plugins.loader import Plugin, construct, load_plugin
from breathbench.plugins.worker import SHARED, Worker


class Description(NamedTuple):
    """What a command knows of a segmenter class."""

    name: str
    plugin: Plugin
    doc: str
    preference: int
    trainable: bool
    # It is trainable, and ships no model.
    untrained: bool
    requires: list[str]
    # `name=default`, and its meaning.
    parameters: list[tuple[str, str]]


T = TypeVar("T", Description, type[Segmenter])
Files = str | Path | Iterable[str | Path]

# For workers. They end with their command, so no edit is missed.
load_once = cache(load_plugin)


class Registry(Generic[T]):
    """What `load` finds in the installed plugins and in the given plugin files."""

    def __init__(
        self, files: Files, load: Callable[[Plugin], tuple[Sequence[T], Sequence[Corpus]]]
    ) -> None:
        self.segmenters: dict[str, T] = {}
        self.corpora: dict[str, Corpus] = {}
        # Why each of the others did not load.
        self.broken: dict[Plugin, str] = {}
        plugins = _plugins(files)
        self.files = [plugin.file for plugin in plugins if plugin.file]
        for plugin in plugins:
            try:
                segmenters, corpora = load(plugin)
            except PluginError as error:
                name = plugin.file.name if plugin.file else plugin.name
                self.broken[plugin] = f"Plugin {name} {error}"
                continue
            names = [s.name for s in segmenters if s.name in self.segmenters]
            for name in names + [c.name for c in corpora if c.name in self.corpora]:
                raise InputError(
                    f"Plugin {plugin.name} offers {name!r}, a name that is taken. Rename it."
                )
            self.segmenters |= {segmenter.name: segmenter for segmenter in segmenters}
            self.corpora |= {corpus.name: corpus for corpus in corpora}

    @property
    def preferred(self) -> str:
        """The segmenter that `segment` takes by default."""
        return max(self.segmenters, key=lambda name: self.segmenters[name].preference, default="")

    def segmenter(self, name: str) -> T:
        if name not in self.segmenters:
            error = unknown("segmenter", name, self.segmenters)
            raise InputError(" ".join([str(error), *self.broken.values()]))
        return self.segmenters[name]


def described(worker: Worker, files: Files = ()) -> Registry[Description]:
    """The registry, with no plugin code run in this process. The worker imports each one once."""

    def load(plugin: Plugin) -> tuple[list[Description], list[Corpus]]:
        segmenters, corpora = worker.prepare(describe_plugin, plugin)
        prepare = partial(worker.call, _prepare_corpus, plugin)
        ready = partial(worker.call, _is_ready, plugin, timeout=worker.timeout)
        return segmenters, [
            Corpus(name, summary, partial(prepare, name), partial(ready, name))
            for name, summary in corpora
        ]

    return Registry(files, load)


def find_corpora() -> Mapping[str, Corpus]:
    """The named datasets: through the worker of the command that is running, if one is."""
    return (described(worker) if (worker := SHARED.get()) else imported()).corpora


def imported(files: Files = ()) -> Registry[type[Segmenter]]:
    """The registry, with every plugin imported into this process."""

    def load(plugin: Plugin) -> tuple[list[type[Segmenter]], list[Corpus]]:
        try:
            return load_plugin(plugin)
        except (Exception, SystemExit) as error:
            raise PluginError(f"did not load: {explain(error)}") from error

    return Registry(files, load)


def create_segmenter(spec: str | None = None, plugins: Files = ()) -> Segmenter:
    """The segmenter for `name` or `name:key=value,key=value`, in this process and not yet loaded.

    `plugins` are plugin files. Without a `spec`, it is the one that `segment` takes by default.

    >>> create_segmenter("threshold:min_breath=0.3").min_breath
    0.3
    """
    registry = imported(plugins)
    name, values = parse_spec(spec or registry.preferred)
    return construct(registry.segmenter(name), values)


def list_segmenters(plugins: Files = ()) -> dict[str, type[Segmenter]]:
    """Every segmenter class by name: the installed ones, then those in the plugin files.

    >>> list_segmenters()["silero"].sample_rate
    16000
    """
    return imported(plugins).segmenters


def describe_plugin(plugin: Plugin) -> tuple[list[Description], list[tuple[str, str]]]:
    """In a worker: its segmenters, and the name and summary of each of its corpora."""
    classes, corpora = load_once(plugin)
    descriptions = [
        Description(
            str(cls.name),
            plugin,
            inspect.cleandoc(cls.__doc__ or ""),
            int(cls.preference),
            issubclass(cls, TrainableSegmenter),
            issubclass(cls, TrainableSegmenter) and not cls.shipped_model,
            [*map(str, cls.requires)],
            [declared.help for declared in parameters_of(cls).values()],
        )
        for cls in classes
    ]
    return descriptions, [(str(corpus.name), str(corpus.summary)) for corpus in corpora]


def _corpus(plugin: Plugin, name: str) -> Corpus:
    return next(corpus for corpus in load_once(plugin)[1] if corpus.name == name)


def _is_ready(plugin: Plugin, name: str) -> bool:
    return not (ready := _corpus(plugin, name).ready) or bool(ready())


def _prepare_corpus(plugin: Plugin, name: str, source: Path | None) -> Path:
    try:
        return Path(_corpus(plugin, name).prepare(source))
    except OSError as error:  # the user's disk or network, not the plugin
        raise InputError(str(error)) from error


def _plugins(files: Files) -> list[Plugin]:
    named = [files] if isinstance(files, str | Path) else files
    paths = dict.fromkeys(Path(file).expanduser().resolve() for file in named)
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path}: no such plugin file. Check the path after --plugin.")
    from importlib.metadata import entry_points  # slow, and workers never need it

    installed = [Plugin(e.name, f"{e.module}:{e.attr or ''}") for e in entry_points(group=PROJECT)]
    return installed + [Plugin(path.stem, file=path) for path in paths]
