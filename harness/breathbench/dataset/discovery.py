"""From what a user names, a path or a registered dataset, to audio files and their ids."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from breathbench.audio.discovery import AUDIO_EXTENSIONS
from breathbench.audio.headers import note_wrong_lengths
from breathbench.core.errors import InputError, unknown
from breathbench.core.problems import Problems
from breathbench.dataset.card import CARD
from breathbench.dataset.manifest import absolute, read_manifest
from breathbench.files.text import files_in
from breathbench.labels.pairing import shared_depth
from breathbench.labels.tables.cells import SPREADSHEETS


class NotDownloadedError(InputError):
    """A named corpus would have to be downloaded, and the user has not asked for that."""


def locate(dataset: str | Path, source: Path | None, download: bool) -> tuple[Path, str | None]:
    """The folder or manifest, and the registered name if it was asked for by one."""
    path = Path(dataset).expanduser()
    if isinstance(dataset, str) and not {"/", os.sep} & set(dataset):
        from breathbench.plugins.registry import find_corpora  # slow, and paths do without it

        corpora = find_corpora()
        if dataset in corpora:
            if path.is_dir() and files_in(path, AUDIO_EXTENSIONS) and source is None:
                raise InputError(
                    f"{dataset!r} is both a registered dataset and a folder of audio here. Write "
                    f"./{dataset} for the folder, or run from elsewhere for the registered one."
                )
            if not (download or source) and (ready := corpora[dataset].ready) and not ready():
                raise NotDownloadedError(f"{dataset} is not downloaded.")
            return corpora[dataset].prepare(source), dataset
        if not path.exists():
            raise InputError(f"{unknown('dataset', dataset, corpora)} Or give a folder's path.")
    if not path.exists():
        raise InputError(f"{path}: no such dataset folder. Check the path.")
    if source is not None:
        raise InputError(f"--source is for a corpus that is given by name, and {path} is a path.")
    if path.is_file() and path.suffix.lower() in AUDIO_EXTENSIONS:
        raise InputError(f"{path}: is one recording. Give the folder that holds it and its labels.")
    return path.parent if path.name.lower() == CARD else path, None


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
        if path.is_dir() or is_manifest(path):
            files += read_manifest(path, problems := Problems()).rows
            problems.raise_any()
        else:
            files.append(absolute(path))
    note_wrong_lengths(files)
    return {id: file for file, id in recording_ids(files).items()}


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
