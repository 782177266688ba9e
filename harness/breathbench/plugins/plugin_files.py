"""Plugins given as a file, with the helper modules beside them."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import machinery
from pathlib import Path
from types import CodeType, ModuleType


class _SourceOnly(machinery.SourceFileLoader):
    """Bytecode is trusted by size and whole second, so it can hide a quick edit."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class PluginFile:
    """A plugin file's modules, which are importable only while it is `active`.

    So two plugins can each have their own `helper.py`, and an edit shows in the next run.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._name = "breathbench_plugin_file"
        self._modules: dict[str, ModuleType] = {}
        self._searched: list[str] = []

    def load(self) -> ModuleType:
        """Import the file. Call it while active."""
        loader = _SourceOnly(self._name, str(self.path))
        spec = importlib.util.spec_from_file_location(self._name, self.path, loader=loader)
        assert spec is not None
        module = sys.modules[self._name] = importlib.util.module_from_spec(spec)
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
