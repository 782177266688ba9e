"""Building a corpus in the cache once, whichever run asks first."""

import csv
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from filelock import FileLock, Timeout

from breathbench import cache_folder, note
from breathbench.dataset.card import CARD, read_card
from breathbench.files import cache
from breathbench.files.guard import OutputFolder
from breathbench.files.storage import digest, file_digest
from breathbench_datasets.public.supply import Supply

_HERE = Path(__file__).parent
# Raise it when a recipe's output changes for a reason that its card and data do not show.
_RECIPES = 1


def prepared(
    name: str, summary: str, build: Callable[[Supply, Path], None], source: Path | None
) -> Path:
    """The corpus's dataset folder. It is built again if it is damaged, or from a new `source`."""
    root = cache_folder("corpora")
    folder, downloads, card = root / name, root / f"{name}.downloads", _HERE / "cards" / name
    key = digest(name, _RECIPES, file_digest(card), file_digest(_HERE / "data"))
    lock = FileLock(root / f"{name}.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        note(f"Waiting for another run, which is preparing {name}.")
        lock.acquire()
    try:
        if source is not None or not _intact(folder, cache.fetch("prepared", key, dict[str, str])):
            about = read_card(card)
            note(f"Preparing {name}: {summary}.\nLicence: {about.licence}\nCite: {about.citation}")
            for abandoned in folder.glob(".*.partial"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with OutputFolder(folder, overwrite=True).replacing() as staging:
                build(Supply(source, downloads), staging)
                shutil.copyfile(card / CARD, staging / CARD)
                files = [file for file in staging.rglob("*") if file.is_file()]
                hashes = {file.relative_to(staging).as_posix(): file_digest(file) for file in files}
            cache.store("prepared", key, hashes)
            shutil.rmtree(downloads, ignore_errors=True)
    finally:
        lock.release()
    return folder


def write_manifest(folder: Path, recordings: Iterable[Mapping[str, str]]) -> None:
    rows = list(recordings)
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        manifest = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        manifest.writeheader()
        manifest.writerows(rows)


def _intact(folder: Path, hashes: Mapping[str, str] | None) -> bool:
    return hashes is not None and all(
        (folder / name).is_file() and file_digest(folder / name) == expected
        for name, expected in hashes.items()
    )
