"""Finding audio files and giving each an id."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from breathbench.audio.discovery import AUDIO_EXTENSIONS, audio_in
from breathbench.audio.wav import note_wrong_lengths
from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note
from breathbench.core.problems import Problems
from breathbench.dataset.locating import locate
from breathbench.dataset.manifest import Manifest, absolute, find_manifest, read_manifest
from breathbench.files.text import REVIEW_RECORD, files_in
from breathbench.labels.pairing import shared_depth
from breathbench.labels.tables.cells import SPREADSHEETS


def audio_path(given: str | Path, source: Path | None = None) -> Path:
    """A path as it is, or the folder of the corpus with this name. The user's audio comes first."""
    path = Path(given).expanduser()
    mine = path.is_file() or path.suffix or (path.is_dir() and files_in(path, AUDIO_EXTENSIONS))
    if mine and not source:
        return path
    return locate(given, source, download=True)[0]


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", *SPREADSHEETS)


def find_audio(paths: Iterable[Path]) -> dict[str, Path]:
    """The audio files among these files, folders and manifests, by id. None is decoded.

    A folder with a manifest gives the recordings that it lists. An id is a safe relative path.
    """
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check the path.")
        if not (path.is_dir() or is_manifest(path)):
            files.append(absolute(path))
        elif manifest_path := find_manifest(path) if path.is_dir() else path:
            problems = Problems()
            manifest = read_manifest(manifest_path, problems)
            problems.raise_any()
            note_unlisted(manifest)
            files += [row.audio for row in manifest.rows]
        else:
            files += audio_in(absolute(path))
    note_wrong_lengths(files)
    return {id: file for file, id in recording_ids(files).items()}


def note_unlisted(manifest: Manifest) -> list[Path]:
    """The audio in a manifest's folder that it leaves out."""
    listed = {row.audio for row in manifest.rows}
    present = files_in(absolute(manifest.path.parent), AUDIO_EXTENSIONS)
    unlisted = [file for file in present if file not in listed]
    # The only audio in a review's folder is its copies for Praat.
    if unlisted and not (manifest.path.parent / REVIEW_RECORD).is_file():
        note(f"{manifest.path} does not list {listing(file.name for file in unlisted)}: left out.")
    return unlisted


def recording_ids(files: Iterable[Path]) -> dict[Path, str]:
    """The stem; where stems repeat, with its folders; where those do too, with its extension."""
    files = list(dict.fromkeys(files))
    depth = shared_depth(file.parent.parts for file in files)
    ids = {file: _safe(file.stem) for file in files}
    for with_extension in False, True:
        counts = Counter(id.casefold() for id in ids.values())
        for file in files:
            if counts[ids[file].casefold()] > 1:
                parts = *file.parent.parts[depth:], file.name if with_extension else file.stem
                ids[file] = "/".join(map(_safe, parts))
    taken: set[str] = set()
    for file in sorted(files):
        name, copies = ids[file], 1
        while ids[file].casefold() in taken:
            copies += 1
            ids[file] = f"{name}~{copies}"
        taken.add(ids[file].casefold())
    return ids


def _safe(name: str) -> str:
    """A part of a path that is valid text, is not hidden, and survives a trip through a table."""
    name = unicodedata.normalize("NFC", name).strip()
    return re.sub(r"^\.|^~(?=\$)|[\\\x00-\x1f\x7f-\x9f\ud800-\udfff]", "_", name) or "_"
