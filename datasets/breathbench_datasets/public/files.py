"""Reading a raw corpus, and writing a dataset's files.

Raw files are found by name alone, since users unpack and arrange their copies as they like.
"""

from __future__ import annotations

import csv
import io
import os
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, TypeAlias

from breathbench import SAMPLE_RATE, InputError, cache_folder, note, progress
from breathbench_datasets.public.downloading import Check, Remote, download_file

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# The tables that ship with the recipes, in a folder for each corpus.
DATA = Path(__file__).parent / "data"
_LARGEST_MEMBER = 256 * 2**20

Index: TypeAlias = dict[str, list[Path]]


def index(source: Path) -> Index:
    """The files in a folder, at any depth and through links, by name."""
    files: Index = {} if source.is_dir() else {source.name: [source]}
    seen: set[Path] = set()
    for place, folders, names in os.walk(source, followlinks=True):
        if (real := Path(place).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        for name in names:
            files.setdefault(unicodedata.normalize("NFC", name), []).append(Path(place, name))
    return files


def only(paths: Iterable[Path]) -> Path | None:
    """One of several copies of a file."""
    paths = sorted(paths)
    if len(paths) > 1 and len({path.read_bytes() for path in paths}) > 1:
        raise InputError(f"{', '.join(map(str, paths))} differ. Give --source only one of them.")
    return paths[0] if paths else None


def find(files: Index, remote: Remote) -> Path:
    """The verified copy of a published file. With --source, audio is never downloaded."""
    if not (path := only(files.get(remote.name, ()))):
        raise InputError(
            f"The copy in --source lacks {remote.name}, from {remote.url}. Give a folder that "
            "holds the whole corpus, or leave --source out to download it."
        )
    if not remote.matches(path):
        raise InputError(f"{path}: differs from {remote.url}. Download it again.")
    return path


def find_labels(files: Index, remote: Remote, check: Check | None = None) -> Path:
    """A published file of labels, which is fetched if the copy lacks it."""
    if remote.name in files:
        return find(files, remote)
    note(f"The copy in --source lacks the labels, so they come from {remote.url}.")
    return download_file(remote, cache_folder("corpus-labels"), check)


def read_members(files: Index, archive: Remote, names: set[str]) -> Iterator[tuple[str, bytes]]:
    """The files with these names, from an archive or from an unpacked copy of it."""
    missing = set(names)
    if archive.name not in files and names & files.keys():
        found: Iterator[tuple[str, bytes]] = (
            (n, path.read_bytes()) for n in sorted(names) if (path := only(files.get(n, ())))
        )
    else:
        found = read_archive(find(files, archive), lambda path: path.name in missing)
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


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_manifest(folder: Path, rows: list[dict[str, str]]) -> None:
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        manifest = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        manifest.writeheader()
        manifest.writerows(rows)


def write_flac(path: Path, samples: NDArray[np.int16]) -> None:
    import soundfile

    # Through Python, so that a full disk is an OSError.
    soundfile.write(encoded := io.BytesIO(), samples, SAMPLE_RATE, "PCM_16", format="FLAC")
    path.write_bytes(encoded.getvalue())
