"""Replacing several files of a folder together, and none of the user's own beside them.

The new files are written into a hidden folder. One rename to `.ready` commits them, and then they
move into place. Whoever finds `.ready` after a crash finishes the move.
"""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from breathbench.core.errors import InputError
from breathbench.files.cache import cache_folder
from breathbench.files.storage import digest

_READY = ".ready"


def check_destination(folder: Path, marker: str, what: str) -> None:
    """Refuse a folder that holds anything but an earlier `what`, which `marker` shows."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    finish(folder)
    if not (folder / marker).exists() and any(not f.name.startswith(".") for f in folder.glob("*")):
        raise InputError(
            f"{folder} holds other files and no {what}. Give --out a new or empty folder."
        )
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written ({error.strerror}). Choose another --out."
        ) from None


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A folder to write into. Its files replace those in `folder` only if the block succeeds."""
    staging = folder / f".{uuid.uuid4().hex}.partial"
    try:
        staging.mkdir(parents=True)
        yield staging
        with _lock(folder):
            _move_ready(folder)
            staging.rename(folder / _READY)
            _move_ready(folder)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def finish(folder: Path) -> None:
    """Move committed files into place. Readers call it first."""
    if (folder / _READY).exists():
        with _lock(folder):
            _move_ready(folder)


def _move_ready(folder: Path) -> None:
    ready = folder / _READY
    for file in sorted(ready.rglob("*")):
        if file.is_file():
            target = folder / file.relative_to(ready)
            target.parent.mkdir(exist_ok=True, parents=True)
            file.replace(target)
    shutil.rmtree(ready, ignore_errors=True)


def _lock(folder: Path) -> AbstractContextManager[object]:
    """In the cache, so that no lock file is left among the results."""
    from filelock import FileLock

    try:
        return FileLock(cache_folder("locks") / digest(bytes(folder.resolve())))
    except OSError:
        return nullcontext()
