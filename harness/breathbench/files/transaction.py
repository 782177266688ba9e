"""Replacing several files of a folder whole or not at all.

The new files are written into a hidden folder. The old ones are set aside, which fails for a file
that is open on Windows, and then they are put back. Otherwise one rename commits the new files, and
they move into place. After a crash, `recover` does whichever of the two was left undone.
"""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from breathbench.core.errors import PluginError
from breathbench.files.cache import cache_folder
from breathbench.files.storage import digest, writing

_COMMITTED = ".breathbench-ready"
_SET_ASIDE = ".breathbench-replaced"


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder for the new files, which is gone afterwards."""
    staging = folder / f".{uuid.uuid4().hex}.partial"
    try:
        with writing(folder):
            staging.mkdir(parents=True)
            try:
                yield staging
            except PluginError as error:
                # A plugin that could not save its weights is not to blame for a full disk.
                if f"Errno {errno.ENOSPC}]" in str(error) or shutil.disk_usage(folder).free < 2**16:
                    raise OSError(errno.ENOSPC, "") from error
                raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def remove_staging_folders(folder: Path) -> None:
    """Those of runs that were killed. The caller must know that no other run is writing."""
    for staging in folder.glob(f".{'[0-9a-f]' * 32}.partial"):
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def commit(staging: Path, folder: Path) -> Iterator[list[str]]:
    """Lock the folder, and after the block move the staged files in.

    The block may add the names of files to delete to the list that it is given.
    """
    with folder_lock(folder):
        _settle(folder)
        deleted: list[str] = []
        yield deleted
        try:
            for name in *_files(staging), *deleted:
                with writing(folder / name):
                    if os.path.lexists(folder / name):
                        _move(name, folder, folder / _SET_ASIDE)
                    elif name not in deleted:
                        (folder / name).parent.mkdir(parents=True, exist_ok=True)
            staging.rename(folder / _COMMITTED)
        finally:
            _settle(folder)


def recover(folder: Path) -> None:
    """Finish or undo a replacement that was interrupted. Readers call it first."""
    if (folder / _COMMITTED).is_dir() or (folder / _SET_ASIDE).is_dir():
        with folder_lock(folder), writing(folder):
            _settle(folder)


def _settle(folder: Path) -> None:
    kept = folder / (_COMMITTED if (folder / _COMMITTED).is_dir() else _SET_ASIDE)
    for name in _files(kept):
        _move(name, kept, folder)
    # In this order, or a crash between the two would bring the old files back.
    for hidden in folder / _SET_ASIDE, folder / _COMMITTED:
        if hidden.is_dir():
            shutil.rmtree(hidden)


def _files(folder: Path) -> list[str]:
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("*") if not f.is_dir())


def _move(name: str, source: Path, target: Path) -> None:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).replace(target / name)


def folder_lock(folder: Path) -> AbstractContextManager[object]:
    """In the cache, so that no lock file is left among the results."""
    from filelock import FileLock

    try:
        return FileLock(cache_folder("locks") / digest(bytes(folder.resolve())))
    except OSError:
        return nullcontext()
