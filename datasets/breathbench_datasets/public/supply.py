"""A recipe's raw files, from the user's own copy or from the network."""

import tarfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from breathbench import InputError, note, progress
from breathbench.core.errors import listing
from breathbench.files.text import files_in
from breathbench_datasets.public.downloading import Remote, download

_LARGEST_MEMBER = 256 * 2**20


class Supply:
    """Files are known by name alone, since users unpack and arrange their copies as they like."""

    def __init__(self, source: Path | None, downloads: Path) -> None:
        self.source, self._downloads = source, downloads
        self.names: dict[str, list[Path]] = {}
        if source is not None:
            if not source.exists():
                raise InputError(f"{source}: no such folder. Check the path after --source.")
            kinds = ".gz", ".csv", ".txt", ".wav", ".flac"
            for path in files_in(source, kinds) if source.is_dir() else [source]:
                self.names.setdefault(path.name, []).append(path)

    def own(self, name: str) -> Path | None:
        """The file of this name in the user's copy."""
        paths = self.names.get(name, [])
        if len(paths) > 1 and len({path.read_bytes() for path in paths}) > 1:
            raise InputError(f"{listing(paths)} differ. Point --source at a folder with only one.")
        return paths[0] if paths else None

    def file(self, remote: Remote, *, audio: bool) -> Path:
        """With --source, audio is never downloaded. Labels that the copy lacks are."""
        if path := self.own(remote.name):
            if not remote.matches(path):
                raise InputError(f"{path}: differs from {remote.url}. Download it again.")
            return path
        if self.source is not None:
            if audio:
                raise InputError(
                    f"{self.source}: lacks {remote.name}, from {remote.url}. Point --source at a "
                    "folder that holds the whole corpus, or leave --source out to download it."
                )
            note(f"{self.source} lacks the labels, so they are fetched from {remote.url}.")
        return download(remote, self._downloads)

    @contextmanager
    def checking(self, path: Path) -> Iterator[None]:
        """Delete a download that the block finds wrong. The user's own files are never touched."""
        try:
            yield
        except InputError:
            if path.parent == self._downloads:
                path.unlink()
            raise

    def members(self, remote: Remote, names: set[str]) -> Iterator[tuple[str, bytes]]:
        """The audio files with these names, from an unpacked copy or from the archive."""
        missing = set(names)
        if remote.name not in self.names and names & self.names.keys():
            origin = self.source
            found = (
                (name, path.read_bytes()) for name in sorted(names) if (path := self.own(name))
            )
        else:
            origin = self.file(remote, audio=True)
            found = read_archive(origin, lambda path: path.name in missing)
        for name, content in progress(found, f"Reading {remote.name}", len(names)):
            missing.remove(name)
            yield name, content
        if missing:
            raise InputError(f"{origin}: lacks {listing(sorted(missing), 3)}. Use a whole copy.")


def read_archive(
    archive: Path, wanted: Callable[[PurePosixPath], bool]
) -> Generator[tuple[str, bytes], None, None]:
    """The bare names and contents of some of a .tar.gz's ordinary files.

    Nothing is extracted, so no path or link in an archive decides where anything is written.
    """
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
