"""Preparing a corpus in the cache once, whichever run asks first."""

import csv
import hashlib
import json
import shutil
import tomllib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Protocol

from breathbench import Corpus, InputError, atomic_write, cache_folder, note
from breathbench_datasets.public.files import DATA, Rows, Source

# Raise it when a recipe's output changes for a reason that its files in `DATA` do not show.
_VERSION = 1
_CARD = "dataset.toml"
_CHECKSUMS = ".checksums.json"


class Recipe(Protocol):
    """A corpus's module."""

    # The text of its `dataset.toml`.
    CARD: str
    # What getting it takes, such as "338 MB download".
    COST: str

    def download(self, folder: Path) -> None: ...
    def prepare(self, source: Source, folder: Path) -> Rows: ...


def as_corpus(recipe: Recipe) -> Corpus:
    card = tomllib.loads(recipe.CARD)
    name, summary = card["name"], f"{card['description']}; {recipe.COST}"
    credit = f"Preparing {name}: {summary}.\nLicence: {card['licence']}\nCite: {card['citation']}"
    return Corpus(name, summary, partial(_prepared, recipe, name, credit), partial(_intact, name))


def _prepared(recipe: Recipe, name: str, credit: str, source: Path | None) -> Path:
    """The corpus's dataset folder. It is made again if it is damaged, or from a new `source`."""
    from filelock import FileLock, Timeout

    if source is not None and not source.exists():
        raise InputError(f"{source}: no such folder. Check the path after --source.")
    folder = cache_folder("corpora") / name
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        note(f"Waiting for another run, which is preparing {name}.")
        lock.acquire()
    try:
        if source is not None or not _intact(name):
            note(credit)
            _prepare(recipe, source, folder)
        # Outside the checksums, so that a better card never costs a download.
        if not (card := folder / _CARD).is_file() or card.read_bytes() != recipe.CARD.encode():
            atomic_write(card, recipe.CARD)
    except OSError as error:
        raise InputError(
            f"{name} could not be prepared: {error.filename or folder}: {error.strerror}. "
            "If the disk is full, BREATHBENCH_CACHE moves the cache."
        ) from error
    finally:
        lock.release()
    return folder


def _prepare(recipe: Recipe, source: Path | None, folder: Path) -> None:
    downloads, staging = folder.with_suffix(".downloads"), folder.with_suffix(".partial")
    if source is None:
        recipe.download(downloads)
    shutil.rmtree(staging, ignore_errors=True)
    try:
        for part in "audio", "labels":
            (staging / part).mkdir(parents=True)
        rows = list(recipe.prepare(Source(source or downloads), staging))
        with (staging / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
            manifest = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            manifest.writeheader()
            manifest.writerows(rows)
        made = [p.relative_to(staging).as_posix() for p in staging.rglob("*") if p.is_file()]
        for name in made:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(folder / name)
        atomic_write(folder / _CHECKSUMS, json.dumps(_checksums(folder, made)))
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    shutil.rmtree(downloads, ignore_errors=True)


def _intact(name: str) -> bool:
    folder = cache_folder("corpora") / name
    try:
        stated = json.loads((folder / _CHECKSUMS).read_bytes())
        return bool(stated == _checksums(folder, stated["files"]))
    except (OSError, ValueError, LookupError):
        return False


def _checksums(folder: Path, names: Iterable[str]) -> dict[str, object]:
    """Of a corpus's files, and of the tables that the recipe made them from."""
    return {
        "format": _VERSION,
        "tables": [_sha256(table) for table in sorted(DATA.glob(f"{folder.name}/*.csv"))],
        "files": {name: _sha256(folder / name) for name in names},
    }


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
