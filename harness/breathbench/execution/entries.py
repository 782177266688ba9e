"""The rows of a benchmark: segmenters with their settings, under the names that tables show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from breathbench.core.errors import InputError, PluginError
from breathbench.core.messages import note
from breathbench.core.names import numbered
from breathbench.core.parameters import parameters_of, shown, values_of
from breathbench.core.segmenter import Segmenter, TrainableSegmenter
from breathbench.core.spec import parse_spec
from breathbench.plugins.registry import Plugin, Registry, plugin_file


@dataclass(frozen=True)
class Request:
    """A registered segmenter with the parameters that the user set, and its name in tables."""

    plugin: str
    given: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None


@dataclass(frozen=True)
class Entry:
    name: str
    plugin: str
    given: dict[str, Any] = field(default_factory=dict)
    segmenter: Segmenter | None = None
    # Why there is no segmenter, and the plugin to blame.
    failure: str | None = None
    broken: Plugin | None = None


def resolve(
    wanted: Iterable[str | Segmenter | Request] | None, registry: Registry, *, training: bool
) -> list[Entry]:
    """An entry for each segmenter that is wanted, or for all. A broken plugin is a failed entry."""
    entries = [_entry(item, registry) for item in wanted or ()]
    if wanted is None:
        for name, cls in registry.segmenters.items():
            if issubclass(cls, TrainableSegmenter) and not (cls.shipped_model or training):
                note(f"{name} is left out: it ships no model. Add --train, or name one with -s.")
            else:
                entries.append(_entry(name, registry))
    blamed = {entry.broken for entry in entries}
    for plugin, problem in zip(registry.broken, registry.problems, strict=True):
        if plugin in blamed:
            continue
        if wanted is None or isinstance(plugin, Path):
            entries.append(_failed(Request(_plugin_name(plugin)), plugin, registry))
        else:
            note(problem)
    if not training:
        for entry in entries:
            _refuse_training_parameters(entry.segmenter, entry.given)
    names = numbered(entry.name for entry in entries)
    return [replace(entry, name=name) for entry, name in zip(entries, names, strict=True)]


def single(spec: str | None, registry: Registry) -> Segmenter:
    """The one segmenter that is to cut recordings, by default the preferred one."""
    entry = _entry(spec or registry.preferred, registry)
    if entry.segmenter is None:
        raise PluginError(f"{entry.name}: {entry.failure}")
    _refuse_training_parameters(entry.segmenter, entry.given)
    return entry.segmenter


def _refuse_training_parameters(segmenter: Segmenter | None, given: Iterable[str]) -> None:
    """They would change nothing, and the result would still carry their name."""
    if segmenter and (keys := [k for k in given if parameters_of(type(segmenter))[k].training]):
        raise InputError(
            f"{segmenter.name}: {', '.join(keys)} only applies in training. Set it in "
            "`breathbench train`, or add --train or --folds to `breathbench run`."
        )


def _entry(item: str | Segmenter | Request, registry: Registry) -> Entry:
    if isinstance(item, Segmenter):
        declared = parameters_of(type(item))
        given = {k: value for k, value in values_of(item).items() if value != declared[k].default}
        return Entry(_name(Request(item.name, given)), item.name, given, item)
    if not isinstance(item, str | Request):
        raise InputError(f"{item!r} is no segmenter. Give a name, or an object of such a class.")
    request = Request(*parse_spec(item)) if isinstance(item, str) else item
    if request.plugin not in registry.segmenters:
        # What a broken plugin offers is unknown: suspect its namesake, then any that was named.
        namesakes = [p for p in registry.broken if _plugin_name(p) == request.plugin]
        for plugin in namesakes or [p for p in registry.broken if isinstance(p, Path)]:
            return _failed(request, plugin, registry)
    try:
        segmenter = registry.build(request.plugin, request.given)
    except PluginError as error:
        file = plugin_file(registry.segmenters[request.plugin])
        return Entry(_name(request), request.plugin, dict(request.given), None, str(error), file)
    given = {key: getattr(segmenter, key) for key in request.given}
    return Entry(_name(request), request.plugin, given, segmenter)


def _failed(request: Request, plugin: Plugin, registry: Registry) -> Entry:
    failure = f"plugin {plugin.name} did not load: {registry.broken[plugin]}"
    return Entry(_name(request), request.plugin, dict(request.given), None, failure, plugin)


def _plugin_name(plugin: Plugin) -> str:
    return plugin.stem if isinstance(plugin, Path) else plugin.name


def _name(request: Request) -> str:
    settings = ",".join(f"{key}={shown(value)}" for key, value in request.given.items())
    return request.name or request.plugin + (f":{settings}" if settings else "")
