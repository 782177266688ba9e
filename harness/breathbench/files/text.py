"""Users' files as bytes or text, and their folders without the clutter."""

import io
import os
import stat
from collections.abc import Collection
from pathlib import Path

from breathbench.core.errors import InputError

LARGEST_TEXT = 256 * 2**20
LONGEST_RECORDING = 24 * 3600
# These mark the folders that `breathbench review` and `breathbench measure` write.
REVIEW_RECORD, MEASURES_FILE = "review.json", "breathbench-measures.json"

# Hidden files, Office's lock files, and what macOS, Windows and Synology leave on a disk.
_CLUTTER = (".", "~$", "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir")


def read_bytes(path: Path) -> bytes:
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):
            raise InputError(f"{path}: is not an ordinary file. Check the path.")
        if status.st_size > LARGEST_TEXT:
            raise InputError(f"{path}: is over the limit of {LARGEST_TEXT >> 20} MB. Split it.")
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file. Check the path.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error


def read_text(path: Path) -> str:
    """A file's text, in the encoding that chardet finds and with Unix line endings."""
    import chardet

    content = read_bytes(path)
    encoding = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=LARGEST_TEXT,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{path}: is not a text file, or is damaged. Save it as text, in UTF-8.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except UnicodeError as error:
        raise InputError(f"{path}: is cut off or damaged. Save it again, in UTF-8.") from error


def files_in(folder: Path, extensions: Collection[str] | None = None) -> list[Path]:
    """The files at any depth and through links: all, or those with these extensions in any case.

    A folder inside that holds a review or measures is passed over, with its labels and its audio.
    """
    found: list[Path] = []

    def visit(place: Path, ancestors: frozenset[Path]) -> None:
        if (real := place.resolve()) in ancestors:
            return
        try:
            entries = sorted(os.scandir(place), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"{place}: cannot be listed ({error.strerror}).") from error
        for entry in entries:
            if entry.name.startswith(_CLUTTER):
                continue
            if entry.is_dir():
                if not any(Path(entry, mark).is_file() for mark in (REVIEW_RECORD, MEASURES_FILE)):
                    visit(place / entry.name, ancestors | {real})
            elif extensions is None or Path(entry.name).suffix.lower() in extensions:
                found.append(place / entry.name)

    visit(folder, frozenset())
    return found


def file_named(folder: Path, *names: str) -> Path | None:
    """The file with the first of these lower-case names that a folder holds, in any case."""
    try:
        files = {name.lower(): name for name in sorted(os.listdir(folder))}  # noqa: PTH208
    except OSError as error:
        raise InputError(f"{folder}: cannot be listed ({error.strerror}).") from error
    return next((folder / files[name] for name in names if name in files), None)
