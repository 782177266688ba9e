"""Writing into a folder that may also hold the user's own labels."""

import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

from breathbench.core.errors import InputError
from breathbench.files.storage import atomic_write

_LEDGER = ".breathbench-written"


class OutputFolder:
    """Replaces a file only if it is still as we wrote it, so corrections by hand are safe too.

    A hidden ledger holds a hash of each file that was written, and of what it was made from.
    """

    def __init__(self, folder: Path, *, overwrite: bool = False) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give --out a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._overwrite, self._ledger = folder, overwrite, folder / _LEDGER
        self._written = _ledger_of(folder)

    def write(self, name: str, content: str | bytes, sources: Iterable[str]) -> None:
        """`sources` identify the input, as by its path and its hash. Any one of them may match."""
        path, data = self.folder / name, content.encode() if isinstance(content, str) else content
        origins = [_entry(name, source.encode(errors="surrogateescape")) for source in sources]
        if path.exists() and not self._overwrite:
            present = path.read_bytes()
            if present == data:
                return
            fix = "Choose another --out, or pass --overwrite to replace it."
            if (entry := _entry(name, present)) not in self._written:
                raise InputError(
                    f"{path} exists, and breathbench did not write it, or it was edited. {fix}"
                )
            if self._written.isdisjoint(entry + origin for origin in origins):
                raise InputError(f"{path} was made from other audio. {fix}")
        entry = _entry(name, data)
        with self._ledger.open("ab") as ledger:  # first, so that a crash cannot disown the file
            ledger.write(b" ".join([b"\n" + entry, *(entry + origin for origin in origins)]))
        atomic_write(path, data)


def unedited_outputs(files: Iterable[Path]) -> dict[Path, Path]:
    """Those that are still as an `OutputFolder` wrote them, each with that folder."""
    ledger_of = functools.cache(_ledger_of)

    @functools.cache
    def ledgers_above(parent: Path) -> list[tuple[Path, Path]]:
        real = parent.resolve()
        return [(f, real.relative_to(f)) for f in (real, *real.parents) if ledger_of(f)]

    return {
        file: folder
        for file in files
        for folder, inside in ledgers_above(file.parent)
        if _entry((inside / file.name).as_posix(), file.read_bytes()) in ledger_of(folder)
    }


def _ledger_of(folder: Path) -> set[bytes]:
    ledger = folder / _LEDGER
    return set(ledger.read_bytes().split() if ledger.is_file() else ())


def _entry(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode(errors="surrogateescape") + b"\0" + data).hexdigest().encode()
