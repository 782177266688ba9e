"""From what a user calls a dataset, a path or a registered name, to its folder or manifest."""

import os
from pathlib import Path

from breathbench.audio.discovery import AUDIO_EXTENSIONS
from breathbench.core.errors import InputError, unknown
from breathbench.dataset.card import CARD
from breathbench.files.text import files_in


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
