"""Writing that a crash or a full disk cannot leave half done, and hashing by content."""

import errno
import hashlib
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from breathbench.core.errors import InputError

T = TypeVar("T")

_CLUTTER = re.compile(r"(^|/)(\.|__pycache__/)")


class WriteError(InputError, OSError):
    """A file could not be written. The message names it and the cause."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors into a `WriteError` about `path`."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            reason = ": the disk is full. Free some space, or write to another disk."
        elif isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113
            reason = ": it is open in another program, such as Excel, or protected. Close it."
        else:
            reason = f" ({error.strerror or error}). Choose another place."
        raise WriteError(f"{path} cannot be written{reason}") from error


def encoding_for(path: Path, texts: Iterable[str]) -> str:
    """UTF-8. A CSV file that goes beyond ASCII gets the mark without which Excel garbles it."""
    marked = path.suffix.lower() == ".csv" and not all(map(str.isascii, texts))
    return "utf-8-sig" if marked else "utf-8"


def as_bytes(path: Path, content: str | bytes) -> bytes:
    return content.encode(encoding_for(path, [content])) if isinstance(content, str) else content


def atomic_write(path: Path, content: str | bytes) -> None:
    """Replace a file whole or not at all, making its folder if need be."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(as_bytes(path, content))
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def to_json(value: object, other: Callable[[Any], Any]) -> bytes:
    """Indented, with sets and dicts in order, to diff well. `other` converts what JSON lacks."""
    encoded = msgspec.json.encode(value, order="deterministic", enc_hook=other)
    return msgspec.json.format(encoded, indent=1) + b"\n"


@dataclass
class _Versioned:
    format: int


def read_versioned(
    path: Path, kind: type[T], newest: int, other: Callable[[type, Any], Any] | None = None
) -> T:
    """Read a JSON file with a `format` number, and refuse one from a later release."""
    try:
        content = path.read_text("utf-8-sig")
        if (found := msgspec.json.decode(content, type=_Versioned).format) > newest:
            raise InputError(
                f"{path} has format {found}, from a newer breathbench; this one reads up to "
                f"format {newest}. Upgrade breathbench."
            )
        return msgspec.json.decode(content, type=kind, dec_hook=other)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it or make it again.") from error


def digest(*values: object) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """A hash of a file's bytes, or of the names and bytes of all the files in a folder."""
    if path.is_dir():
        files = {f.relative_to(path).as_posix(): f for f in path.rglob("*") if f.is_file()}
        return digest({n: file_digest(f) for n, f in files.items() if not _CLUTTER.search(n)})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
