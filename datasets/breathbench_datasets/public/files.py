"""Reading a raw corpus, and writing a dataset's files."""

import csv
import io
import os
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, TypeAlias

import breathbench
from breathbench import SAMPLE_RATE, InputError, Segment, cache_folder, note, progress
from breathbench_datasets.public.downloading import Check, Remote, download_file

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# The tables that ship with the recipes, in a folder for each corpus.
DATA = Path(__file__).parent / "data"
_LARGEST_MEMBER = 256 * 2**20

Pcm: TypeAlias = "NDArray[np.int16]"
Row: TypeAlias = dict[str, str]
Rows: TypeAlias = Iterator[Row]


class Source:
    """A raw corpus. Its files are found by name alone, since users arrange copies as they like."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # By name, at any depth and through links.
        self.files: dict[str, list[Path]] = {} if path.is_dir() else {path.name: [path]}
        seen: set[Path] = set()
        for place, folders, names in os.walk(path, followlinks=True):
            if (real := Path(place).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            for name in names:
                copies = self.files.setdefault(unicodedata.normalize("NFC", name), [])
                copies.append(Path(place, name))

    def named(self, name: str, folder: str | None = None) -> Path | None:
        """The file of this name, if need be in a `folder` of that name. Its copies must agree."""
        paths = sorted(p for p in self.files.get(name, ()) if folder in (None, p.parent.name))
        if len(paths) > 1 and len({path.read_bytes() for path in paths}) > 1:
            listed = ", ".join(map(str, paths))
            raise InputError(f"{listed} differ. Give --source only one of them.")
        return paths[0] if paths else None

    def find(self, remote: Remote) -> Path:
        """The verified copy of a published file. With --source, audio is never downloaded."""
        if not (path := self.named(remote.name)):
            raise InputError(
                f"The copy in --source lacks {remote.name}, from {remote.url}. Give a folder that "
                "holds the whole corpus, or leave --source out to download it."
            )
        if not remote.matches(path):
            raise InputError(f"{path}: differs from {remote.url}. Download it again.")
        return path

    def find_labels(self, remote: Remote, check: Check | None = None) -> Path:
        """A published file of labels, which is fetched if the copy lacks it."""
        if remote.name in self.files:
            return self.find(remote)
        note(f"The copy in --source lacks the labels, so they come from {remote.url}.")
        return download_file(remote, cache_folder("corpus-labels"), check)

    def read_members(self, archive: Remote, names: set[str]) -> Iterator[tuple[str, bytes]]:
        """The files with these names, from an archive or from an unpacked copy of it."""
        missing = set(names)
        if archive.name in self.files or names.isdisjoint(self.files):
            found = read_archive(self.find(archive), lambda path: path.name in missing)
        else:
            found = ((n, path.read_bytes()) for n in sorted(names) if (path := self.named(n)))
        for name, content in progress(found, f"Reading {archive.name}", len(names)):
            missing.remove(name)
            yield name, content
        if missing:
            raise InputError(
                f"This copy of {archive.name} lacks {min(missing)}, and {len(missing)} of the "
                f"{len(names)} files that are needed. Use a whole copy."
            )


def read_archive(
    archive: Path, wanted: Callable[[PurePosixPath], bool]
) -> Iterator[tuple[str, bytes]]:
    """The bare names and contents of some of a .tar.gz's ordinary files.

    Nothing is extracted, so no path or link in an archive decides where anything is written.
    """
    import tarfile

    try:
        with tarfile.open(archive, "r|gz") as members:
            for member in members:
                path = PurePosixPath(member.name)
                if member.isreg() and wanted(path) and (file := members.extractfile(member)):
                    if member.size > _LARGEST_MEMBER:
                        raise tarfile.ReadError(f"{path.name} is far larger than expected")
                    yield path.name, file.read()
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"{archive}: is damaged ({error}). Download it again.") from error


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_recording(folder: Path, id: str, samples: Pcm, segments: Iterable[Segment]) -> Row:
    """Write 16 kHz audio and its labels, and return their columns of the manifest."""
    import soundfile

    row = {"audio": f"audio/{id}.flac", "labels": f"labels/{id}.txt"}
    # Through Python, so that a full disk is an OSError.
    soundfile.write(encoded := io.BytesIO(), samples, SAMPLE_RATE, "PCM_16", format="FLAC")
    (folder / row["audio"]).write_bytes(encoded.getvalue())
    breathbench.write_labels(folder / row["labels"], segments)
    return row
