"""A cache keyed by content. Runs can share it, and a damaged entry counts as missing."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from breathbench.files.storage import atomic_write, digest

T = TypeVar("T")


def cache_folder(section: str) -> Path:
    """A folder in the cache that only this user can read, since it derives from patients' voices.

    `BREATHBENCH_CACHE` moves the cache.
    """
    root = os.environ.get("BREATHBENCH_CACHE") or platformdirs.user_cache_dir("breathbench")
    folder = Path(root).expanduser().absolute() / section
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def fetch(section: str, key: str, kind: type[T]) -> T | None:
    """What `store` kept under this key, or None."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        checksum, _, content = (cache_folder(section) / key).read_text("utf-8").partition("\n")
        if checksum == digest(key, content):
            return msgspec.json.decode(content, type=kind)
    return None


def store(section: str, key: str, value: object) -> None:
    """Keep a value. A cache that is full or read-only costs time, never the run."""
    content = msgspec.json.encode(value).decode()
    with suppress(OSError):
        atomic_write(cache_folder(section) / key, f"{digest(key, content)}\n{content}")
