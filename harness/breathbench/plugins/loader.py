"""Importing one plugin and asking what it offers. Commands do this only inside a worker."""

import importlib.util
import inspect
import pkgutil
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pluggy

from breathbench.core.errors import InputError, PluginError, unknown
from breathbench.core.parameters import parameters_of
from breathbench.core.segmenter import Segmenter
from breathbench.plugins import hooks


class Plugin(NamedTuple):
    """An entry point with its `module:attribute`, or a file."""

    name: str
    target: str = ""
    file: Path | None = None


_FILES: WeakKeyDictionary[type[Segmenter], "_PluginFile"] = WeakKeyDictionary()


def load_plugin(plugin: Plugin) -> tuple[list[type[Segmenter]], list[hooks.Corpus]]:
    """Its segmenter classes and corpora. A misspelt hook is an error."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    file = _PluginFile(plugin.file) if plugin.file else None
    with file.active() if file else nullcontext(), redirect_stdout(sys.stderr):
        manager.register(file.load() if file else pkgutil.resolve_name(plugin.target), plugin.name)
        manager.check_pending()
        segmenters = [_checked(s) for some in manager.hook.breathbench_segmenters() for s in some]
        corpora = [corpus for some in manager.hook.breathbench_datasets() for corpus in some]
    if not segmenters and not corpora:
        raise PluginError("it offers nothing. Add the hook `breathbench_segmenters`")
    if file:
        _FILES.update(dict.fromkeys(segmenters, file))
    return segmenters, corpora


def plugin_file(cls: type[Segmenter]) -> Path | None:
    """The plugin file that offered a class, if one did."""
    return _FILES[cls].path if cls in _FILES else None


def plugin_context(cls: type[Segmenter]) -> AbstractContextManager[None]:
    """Run a segmenter's code inside this, so that it finds its helper modules."""
    return next((_FILES[base].active() for base in cls.__mro__ if base in _FILES), nullcontext())


def construct(cls: type[Segmenter], values: Mapping[str, object]) -> Segmenter:
    """A segmenter with these parameters. An unknown or a missing one is an InputError."""
    declared = parameters_of(cls)
    for key in values.keys() - declared.keys():
        raise unknown("parameter", key, declared, f" of {cls.name}")
    for key in declared.keys() - values.keys():
        if declared[key].required:
            raise InputError(f"{cls.name} needs a value for {key}: -s {cls.name}:{key}=VALUE.")
    with plugin_context(cls):
        return cls(**values)


def _checked(offered: object) -> type[Segmenter]:
    if not (isinstance(offered, type) and issubclass(offered, Segmenter)):
        raise PluginError(f"{offered!r} is not a subclass of breathbench.Segmenter")
    if inspect.isabstract(offered):
        raise PluginError(f"{offered.__name__} lacks {', '.join(offered.__abstractmethods__)}()")
    if not re.fullmatch(r"\w[\w.-]*", getattr(offered, "name", "")):
        raise PluginError(f"{offered.__name__} needs a `name` of letters, digits, `-`, `_` and `.`")
    parameters_of(offered)  # its annotations resolve only while its module is importable
    return offered


class _SourceOnly(machinery.SourceFileLoader):
    """Bytecode is trusted by size and whole second, so it can hide a quick edit."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _PluginFile:
    """A plugin file's modules, which are importable only while it is `active`.

    So two plugins can each have their own `helper.py`, and an edit shows in the next run.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._modules: dict[str, ModuleType] = {}
        self._searched: list[str] = []

    def load(self) -> ModuleType:
        """Import the file. Call it while active."""
        loader = _SourceOnly("breathbench_plugin_file", str(self.path))
        spec = importlib.util.spec_from_loader(loader.name, loader)
        assert spec is not None
        module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
        return module

    @contextmanager
    def active(self) -> Iterator[None]:
        folder, before = str(self.path.parent), set(sys.modules)
        sys.modules.update(self._modules)
        sys.path.append(folder)  # last, so that a plugin named after its library cannot hide it
        sys.path_importer_cache.pop(folder, None)
        sys.path_hooks.insert(0, self._finder)
        try:
            yield
        finally:
            sys.path.remove(folder)
            sys.path_hooks.remove(self._finder)
            while self._searched:
                sys.path_importer_cache.pop(self._searched.pop(), None)
            for name in [name for name in sys.modules.keys() - before if self._owns(name)]:
                self._modules[name] = sys.modules.pop(name)

    def _finder(self, folder: str) -> machinery.FileFinder:
        path = Path(folder)
        if not path.is_relative_to(self.path.parent) or "site-packages" in path.parts:
            raise ImportError(folder)  # which hands the folder to the next hook
        self._searched.append(folder)
        return machinery.FileFinder(
            folder,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (_SourceOnly, machinery.SOURCE_SUFFIXES),
        )

    def _owns(self, name: str) -> bool:
        top = name.partition(".")[0]
        spec = getattr(sys.modules.get(top), "__spec__", None)
        places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
        return any(place and Path(place).parent == self.path.parent for place in places)
