"""Which code a segmenter runs: its own source, its helper modules and its libraries.

The source is read, not run, so imports inside functions count and no model has to load.
"""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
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
    # Its own packages count as source even when they are installed.
    own = {base.__module__.partition(".")[0] for base in bases}
    sources: dict[Path, str] = {}
    libraries: set[str] = set()

    def visit(file: Path, package: str) -> None:
        if file in sources or not file.is_file() or file.is_relative_to(_HARNESS):
            return
        sources[file] = file_digest(file)
        for name in _imported_by(file.read_bytes(), package) if file.suffix == ".py" else ():
            parts = name.split(".")
            for found, its_package in _files_of(parts):
                if parts[0] not in own and {"site-packages", "dist-packages"} & set(found.parts):
                    libraries.add(".".join(parts[:2]))
                    break
                visit(found, its_package)

    modules = [sys.modules.get(base.__module__) for base in bases]
    files = [Path(getattr(module, "__file__", None) or "") for module in modules]
    for module, file in zip(modules, files, strict=True):
        visit(file, getattr(module, "__package__", None) or "")
    local = any("<locals>" in base.__qualname__ or base.__module__ == "__main__" for base in bases)
    readable = all(file.is_file() for file in files) and not local
    return digest(sorted(sources.values())) if readable else None, sorted(libraries)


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


def _files_of(parts: list[str]) -> Iterator[tuple[Path, str]]:
    """Each file that importing a dotted name would run, with its package. None is run here."""
    if parts[0] in sys.stdlib_module_names or parts[0] in ("", "breathbench", "__main__"):
        return
    folders: list[str] = []
    with suppress(ImportError, ValueError):
        for depth, part in enumerate(parts):
            if not (spec := PathFinder.find_spec(part, folders) if depth else find_spec(part)):
                return
            folders = list(spec.submodule_search_locations or ())
            if spec.origin:
                yield Path(spec.origin), ".".join(parts[: depth + 1 if folders else depth])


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
