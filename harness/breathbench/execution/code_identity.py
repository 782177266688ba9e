"""Which code a segmenter runs: its own source, its helper modules and its libraries.

The source is read, not run, so imports inside functions count and no model has to load.
"""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path

from breathbench.core.segmenter import Segmenter
from breathbench.files.storage import digest, file_digest

_HARNESS = Path(__file__).parents[1]
_HARNESS_LIBRARIES = ("breathbench", "av", "numpy", "soxr")


def identify(cls: type[Segmenter]) -> tuple[str | None, list[str]]:
    """A hash of a class's modules and their helpers, and the installed modules that they import.

    There is no hash where no file shows all of the code, as for a class in a script or a function.
    """
    bases = [base for base in cls.__mro__ if issubclass(base, Segmenter)]
    modules = [sys.modules.get(base.__module__) for base in bases]
    files = [Path(getattr(module, "__file__", None) or "") for module in modules]
    walk = _Walk(own={base.__module__.partition(".")[0] for base in bases})
    for module, file in zip(modules, files, strict=True):
        walk.visit(file, getattr(module, "__package__", None) or "")
    local = any("<locals>" in base.__qualname__ or base.__module__ == "__main__" for base in bases)
    readable = all(file.is_file() for file in files) and not local
    return digest(sorted(walk.sources.values())) if readable else None, sorted(walk.libraries)


def environment() -> str:
    """A hash of breathbench's source and of every installed version, indirect ones included."""
    installed = [info.name for folder in sys.path for info in Path(folder).glob("*.dist-info")]
    harness = [file_digest(file) for file in sorted(_HARNESS.rglob("*.py"))]
    return digest(sys.version, sorted(set(installed)), harness)


def versions(libraries: Iterable[str]) -> dict[str, str]:
    """The version of each package that holds one of these modules, and of breathbench's own."""
    found = [pair for module in (*_HARNESS_LIBRARIES, *libraries) for pair in _versions(module)]
    return dict(sorted(found))


@cache
def _versions(module: str) -> list[tuple[str, str]]:
    from importlib import metadata

    top = module.partition(".")[0]
    for name in (top, module):
        with suppress(metadata.PackageNotFoundError):
            return [(name.replace("_", "-"), metadata.version(name))]
    return [(n, metadata.version(n)) for n in metadata.packages_distributions().get(top, ())]


class _Walk:
    """Follows imports. The packages in `own` count as source even when they are installed."""

    def __init__(self, own: set[str]) -> None:
        self.own = own
        self.sources: dict[Path, str] = {}
        self.libraries: set[str] = set()
        self._followed: set[str] = set()

    def visit(self, file: Path, package: str) -> None:
        if file in self.sources or not file.is_file() or file.is_relative_to(_HARNESS):
            return
        self.sources[file] = file_digest(file)
        if file.suffix == ".py":
            for name in _imported_by(file.read_bytes(), package):
                self._follow(name)

    def _follow(self, name: str) -> None:
        top, *rest = name.split(".")
        if top in sys.stdlib_module_names or top in ("", "breathbench", "__main__"):
            return
        try:
            spec = find_spec(top)
        except (ImportError, ValueError):
            return
        if spec is None:
            return
        for place in map(Path, spec.submodule_search_locations or filter(None, [spec.origin])):
            if top not in self.own and {"site-packages", "dist-packages"} & set(place.parts):
                self.libraries.add(".".join([top, *rest[:1]]))
                continue
            self.visit(place, "")
            for depth in range(len(rest) + 1):
                folder, package = place.joinpath(*rest[:depth]), ".".join([top, *rest[:depth]])
                for module in ("__init__", *rest[depth : depth + 1]):
                    if (module_name := f"{folder}/{module}") not in self._followed:
                        self._followed.add(module_name)
                        for suffix in all_suffixes():
                            self.visit(Path(module_name + suffix), package)


@cache  # segmenters share most of their helpers
def _imported_by(source: bytes, package: str) -> list[str]:
    try:
        return list(_imports(ast.parse(source), package))
    except SyntaxError:  # whatever imports it will say so
        return []


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parents = package.rsplit(".", node.level - 1)[0] if node.level else ""
        for alias in node.names:
            yield ".".join(filter(None, [parents, node.module, alias.name]))
    elif not isinstance(node, ast.expr):  # most of the tree, and it holds no statement
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, package)
