"""Finding segmenters and datasets. Each plugin loads alone: a broken one costs only itself."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import pluggy

from breathbench.core.errors import InputError, PluginError, explain, unknown
from breathbench.core.parameters import parameters_of
from breathbench.core.segmenter import Segmenter
from breathbench.core.spec import parse_spec
from breathbench.plugins import hooks
from breathbench.plugins.hooks import Corpus
from breathbench.plugins.plugin_files import PluginFile

T = TypeVar("T")
Plugin: TypeAlias = EntryPoint | Path

_FILES: WeakKeyDictionary[type[Segmenter], PluginFile] = WeakKeyDictionary()


class Registry:
    """What the installed plugins and the given plugin files offer.

    `vet` tries a plugin before it is imported here, and returns the reason not to, if any.
    """

    def __init__(
        self,
        plugins: Iterable[str | Path] = (),
        vet: Callable[[Plugin], str | None] | None = None,
    ) -> None:
        self.segmenters: dict[str, type[Segmenter]] = {}
        self.corpora: dict[str, Corpus] = {}
        # Plugin -> why it did not load.
        self.broken: dict[Plugin, str] = {}
        named = [plugins] if isinstance(plugins, str | Path) else plugins
        files = list(dict.fromkeys(Path(file).expanduser().resolve() for file in named))
        for file in files:
            if not file.is_file():
                raise InputError(f"{file}: no such plugin file. Check the path after --plugin.")
        every: list[Plugin] = [*entry_points(group=hooks.PROJECT), *files]
        for plugin in every:
            try:
                if vet and (reason := vet(plugin)):
                    self.broken[plugin] = reason
                    continue
                segmenters, corpora = load_plugin(plugin)
            except (Exception, SystemExit) as error:
                self.broken[plugin] = f"{type(error).__name__}: {error}"
                continue
            for segmenter in segmenters:
                _claim(self.segmenters, segmenter.name, segmenter, plugin)
            for corpus in corpora:
                _claim(self.corpora, corpus.name, corpus, plugin)

    @property
    def problems(self) -> list[str]:
        return [f"Plugin {plugin.name} did not load: {why}" for plugin, why in self.broken.items()]

    @property
    def preferred(self) -> str:
        return max(self.segmenters, key=lambda name: self.segmenters[name].preference)

    def create(self, spec: str) -> Segmenter:
        """The segmenter for `name` or `name:key=value,key=value`, not yet loaded."""
        return self.build(*parse_spec(spec))

    def build(self, name: str, values: Mapping[str, object]) -> Segmenter:
        if name not in self.segmenters:
            error = unknown("segmenter", name, self.segmenters)
            raise InputError(" ".join([str(error), *self.problems]))
        declared = parameters_of(self.segmenters[name])
        for key in values.keys() - declared.keys():
            raise unknown("parameter", key, declared, f" of {name}")
        for key in declared.keys() - values.keys():
            if declared[key].required:
                raise InputError(f"{name} needs a value for {key}: -s {name}:{key}=VALUE.")
        with blaming(self.segmenters[name]):
            return self.segmenters[name](**values)


def load_plugin(plugin: Plugin) -> tuple[list[type[Segmenter]], list[Corpus]]:
    """Import one plugin and ask what it offers. A misspelt hook is an error."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    source = PluginFile(plugin) if isinstance(plugin, Path) else plugin
    context = source.active() if isinstance(source, PluginFile) else nullcontext()
    with context, redirect_stdout(sys.stderr):
        manager.register(source.load(), plugin.name)
        manager.check_pending()
        segmenters = [_checked(s) for some in manager.hook.breathbench_segmenters() for s in some]
        corpora = [corpus for some in manager.hook.breathbench_datasets() for corpus in some]
    if not segmenters and not corpora:
        raise ValueError(
            "it offers nothing. Add `@breathbench.hookimpl def breathbench_segmenters`"
        )
    if isinstance(source, PluginFile):
        _FILES.update(dict.fromkeys(segmenters, source))
    return segmenters, corpora


def plugin_file(cls: type[Segmenter]) -> Path | None:
    """The plugin file that offered a class, if one did."""
    return _FILES[cls].path if cls in _FILES else None


def module_of(cls: type[Segmenter]) -> str:
    """A name for a class's module that is the same in every process."""
    return str(plugin_file(cls) or cls.__module__)


def plugin_context(cls: type[Segmenter]) -> AbstractContextManager[None]:
    """Run a segmenter's code inside this, so that it finds its helper modules."""
    return _FILES[cls].active() if cls in _FILES else nullcontext()


@contextmanager
def blaming(cls: type[Segmenter]) -> Iterator[None]:
    """`plugin_context`, with whatever the segmenter's code raises as a PluginError."""
    try:
        with plugin_context(cls), redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"{cls.name} raised {explain(error)}") from error


def create_segmenter(spec: str, plugins: Iterable[str | Path] = ()) -> Segmenter:
    """The segmenter for `name` or `name:key=value,key=value`, not yet loaded."""
    return Registry(plugins).create(spec)


def list_segmenters(plugins: Iterable[str | Path] = ()) -> dict[str, type[Segmenter]]:
    """Every segmenter class by name: the installed ones, then those in the given files."""
    return Registry(plugins).segmenters


def _checked(offered: object) -> type[Segmenter]:
    if not (isinstance(offered, type) and issubclass(offered, Segmenter)):
        raise TypeError(f"{offered!r} is not a subclass of breathbench.Segmenter")
    if inspect.isabstract(offered):
        raise TypeError(f"{offered.__name__} lacks {', '.join(offered.__abstractmethods__)}()")
    if not re.fullmatch(r"\w[\w.-]*", getattr(offered, "name", "")):
        raise TypeError(f"{offered.__name__} needs a `name` of letters, digits, `-`, `_` and `.`")
    parameters_of(offered)  # its annotations resolve only while its module is importable
    return offered


def _claim(names: dict[str, T], name: str, offered: T, plugin: Plugin) -> None:
    if name in names:
        raise InputError(f"Plugin {plugin.name} offers {name!r}, a name that is taken. Rename it.")
    names[name] = offered
