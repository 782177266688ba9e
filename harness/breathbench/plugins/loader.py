"""Importing one plugin and asking what it offers. Commands do this only inside a worker."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pluggy

from breathbench.core.errors import InputError, PluginError, unknown
from breathbench.core.parameters import parameters_of
from breathbench.core.segmenter import Segmenter
from breathbench.plugins import hooks
from breathbench.plugins.plugin_files import PluginFile


class Plugin(NamedTuple):
    """An entry point with its `module:attribute`, or a file."""

    name: str
    target: str = ""
    file: Path | None = None


_FILES: WeakKeyDictionary[type[Segmenter], PluginFile] = WeakKeyDictionary()


def load_plugin(plugin: Plugin) -> tuple[list[type[Segmenter]], list[hooks.Corpus]]:
    """Its segmenter classes and corpora. A misspelt hook is an error."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    file = PluginFile(plugin.file) if plugin.file else None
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
    return _FILES[cls].active() if cls in _FILES else nullcontext()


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
