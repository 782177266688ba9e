"""What a segmenter's output depends on besides the audio: its code, its weights and its libraries.

The source is read, not run, so imports inside functions count and no model has to load.
"""

import ast
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path

from breathbench.core.segmenter import Segmenter
from breathbench.files.storage import digest, file_digest
from breathbench.plugins.registry import plugin_context

_HARNESS = Path(__file__).parents[1]
_HARNESS_LIBRARIES = ("breathbench", "av", "numpy", "soxr")
_WEIGHTS = re.compile(
    r".{1,200}\.(onnx|ort|pt|pth|jit|ckpt|safetensors|np[yz]|pkl|joblib|bin|h5|keras|tflite)"
)


@dataclass(frozen=True)
class CodeIdentity:
    # A hash of the plugin's modules and helpers. None if there is no
    # source to read, as in a notebook or a script.
    source: str | None
    versions: dict[str, str]
    weights: list[Path] = field(default_factory=list)


def identify(cls: type[Segmenter]) -> CodeIdentity:
    with plugin_context(cls):
        bases = [base for base in cls.__mro__ if issubclass(base, Segmenter)]
        modules = [sys.modules.get(base.__module__) for base in bases]
        files = [Path(getattr(module, "__file__", None) or "") for module in modules]
        walk = _Walk(own={base.__module__.partition(".")[0] for base in bases})
        for module, file in zip(modules, files, strict=True):
            walk.visit(file, getattr(module, "__package__", None) or "")
    # A class made in a function or a script takes along values that no file shows.
    local = any("<locals>" in base.__qualname__ or base.__module__ == "__main__" for base in bases)
    readable = all(file.is_file() for file in files) and not local
    versions = {name: metadata.version(name) for name in _HARNESS_LIBRARIES} | walk.versions
    source = digest(sorted(walk.sources.values())) if readable else None
    return CodeIdentity(source, dict(sorted(versions.items())), sorted(walk.weights))


def environment() -> str:
    """A hash of breathbench's source and of every installed version, indirect ones included."""
    installed = [info.name for folder in sys.path for info in Path(folder).glob("*.dist-info")]
    harness = [file_digest(file) for file in sorted(_HARNESS.rglob("*.py"))]
    return digest(sys.version, sorted(set(installed)), harness)


@dataclass
class _Walk:
    # Top-level packages that count as the plugin's source even when they are installed.
    own: set[str]
    sources: dict[Path, str] = field(default_factory=dict)
    weights: set[Path] = field(default_factory=set)
    versions: dict[str, str] = field(default_factory=dict)

    def visit(self, file: Path, package: str) -> None:
        if file in self.sources or file.is_relative_to(_HARNESS) or not file.is_file():
            return
        self.sources[file] = file_digest(file)
        if file.suffix != ".py":
            return
        try:
            nodes = list(ast.walk(ast.parse(file.read_bytes())))
        except SyntaxError:  # the worker that imports it will say so
            return
        texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
        self.weights.update(_named_weights(texts, file.parent))
        for name in set(_imports(nodes, package)):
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
                self.versions |= _versions(".".join([top, *rest[:1]]))
                continue
            self.visit(place, "")
            for depth in range(len(rest) + 1):
                folder, package = place.joinpath(*rest[:depth]), ".".join([top, *rest[:depth]])
                for module in ("__init__", *rest[depth : depth + 1]):
                    for suffix in all_suffixes():
                        self.visit(folder / f"{module}{suffix}", package)


def _imports(nodes: list[ast.AST], package: str) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.rsplit(".", node.level - 1)[0] if node.level else ""
            for alias in node.names:
                yield ".".join(filter(None, [parents, node.module, alias.name]))


def _named_weights(texts: set[str], folder: Path) -> Iterator[Path]:
    """Weights that strings in the source name. Native code opens them, unseen by `Reads`."""
    if names := [text for text in texts if _WEIGHTS.fullmatch(text)]:
        inner = [
            path for path in folder.iterdir() if path.name in texts or f"{path.name}/" in texts
        ]
        for base in (Path.cwd(), folder, *inner):
            yield from (base / name for name in names if (base / name).is_file())


@cache
def _versions(module: str) -> dict[str, str]:
    top = module.partition(".")[0]
    for name in (top, module):
        with suppress(metadata.PackageNotFoundError):
            return {name.replace("_", "-"): metadata.version(name)}
    return {name: metadata.version(name) for name in metadata.packages_distributions().get(top, ())}
