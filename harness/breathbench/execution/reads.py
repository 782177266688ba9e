"""The files that a plugin reads as it runs. What is cached holds only while they are the same.

The source cannot tell these from the logs that a plugin writes, so Python's audit hook watches.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from breathbench.files.storage import file_digest

# Libraries and breathbench are in every key already, and the system's own files decide nothing.
_SYSTEM = (
    *(f"{folder}{os.sep}" for folder in (Path(os.__file__).parent, Path(__file__).parents[1])),
    *("/proc/", "/sys/", "/dev/", "/etc/"),
)
_INSTALLED = {"site-packages", "dist-packages", "__pycache__"}
_ABSENT = ""


class Reads:
    _watching: "Reads | None" = None
    _hooked = False

    def __init__(self) -> None:
        self._digests: dict[str, str | None] = {}
        self._read: set[str] = set()
        self._written: set[str] = set()

    @contextmanager
    def watch(self) -> Iterator[None]:
        if not Reads._hooked:
            sys.addaudithook(Reads._on_event)
            Reads._hooked = True
        Reads._watching = self
        try:
            yield
        finally:
            Reads._watching = None

    def digests(self, besides: Iterable[Path]) -> dict[str, str]:
        """Each file, other than the recordings, that has been opened and not written so far."""
        self._read -= set(map(str, besides))
        for name in self._read - self._digests.keys():
            theirs = name.startswith(_SYSTEM) or _INSTALLED.intersection(Path(name).parts)
            self._digests[name] = None if theirs else current_digest(name)
        return {n: d for n, d in self._digests.items() if d is not None and n not in self._written}

    @staticmethod
    def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (self := Reads._watching) and not isinstance(arguments[0], int):
            name = os.fsdecode(arguments[0])
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self._written.add(name)
                return
            if name.endswith(".pyc"):
                with suppress(ValueError):
                    name = source_from_cache(name)
            self._read.add(name)


def current_digest(name: str) -> str:
    with suppress(OSError):
        if Path(name).is_file():
            return file_digest(Path(name))
    return _ABSENT


def unchanged(reads: Mapping[str, str], digest_of: Callable[[str], str] = current_digest) -> bool:
    return all(digest_of(name) == was for name, was in reads.items())
