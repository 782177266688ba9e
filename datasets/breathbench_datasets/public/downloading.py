"""Downloads that resume, and that count as done only once they are verified."""

import hashlib
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from breathbench import InputError, note

# Failures in a row that brought no new bytes. The pause doubles with each.
_RETRIES = 4
_PAUSE_S = 1.0
_TIMEOUT_S = 30
# The statuses of a server that is busy or failing for now.
_PASSING = (408, 429, *range(500, 600))
# Several times the largest archive.
_LARGEST = 8 * 2**30
_OWN_COPY = "or give your own copy with --source"

# Raises an InputError for a file that is not what it should be.
Check = Callable[[Path], object]


class Remote(NamedTuple):
    url: str
    # `md5:...` or `sha256:...`; None where nobody has published one.
    checksum: str | None = None

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def matches(self, path: Path) -> bool:
        if self.checksum is None:
            return True
        algorithm, _, expected = self.checksum.partition(":")
        with path.open("rb") as file:
            found = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
        return found.hexdigest() == expected


def download_file(remote: Remote, folder: Path, check: Check | None = None) -> Path:
    """The file in `folder`, fetched unless it is there. If `check` raises, it is not kept."""
    target = folder / remote.name
    if target.is_file() and remote.matches(target):
        return target
    folder.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    # Without a checksum, nothing would show that an earlier run's part is of another version.
    if not remote.checksum:
        partial.unlink(missing_ok=True)
    resumed = partial.exists()
    _fetch_with_retries(remote, partial)
    if resumed and not remote.matches(partial):
        partial.unlink()
        _fetch_with_retries(remote, partial)
    try:
        if not remote.matches(partial):
            raise InputError(
                f"{remote.url}: the download does not have its published checksum, so it was "
                f"deleted. Run the command again, {_OWN_COPY}."
            )
        if check:
            check(partial)
    except InputError:
        partial.unlink()
        raise
    return partial.replace(target)


def _fetch_with_retries(remote: Remote, partial: Path) -> None:
    # requests retries only until a body begins, so its policy is applied here, around the body.
    import requests
    from urllib3.exceptions import HTTPError
    from urllib3.util import Retry

    fresh = retry = Retry(_RETRIES, backoff_factor=_PAUSE_S, status_forcelist=_PASSING)
    version: dict[str, str] = {}
    partial.touch()
    most = partial.stat().st_size
    while True:
        try:
            return _fetch(remote, partial, version)
        except (requests.RequestException, HTTPError) as error:
            if isinstance(error, requests.exceptions.SSLError) and "certificate" in str(error):
                raise InputError(
                    f"{remote.url}: the server's certificate is not trusted. Check this computer's "
                    "date. If your network inspects traffic, set REQUESTS_CA_BUNDLE to the file of "
                    f"its certificate, {_OWN_COPY}."
                ) from error
            if (size := partial.stat().st_size) > most:
                most, retry = size, fresh
            response = getattr(error, "response", None)
            cause = "no connection, or it broke off"
            if response is not None:
                cause = f"HTTP {response.status_code}"
            try:
                if response is not None and not retry.is_retry("GET", response.status_code):
                    raise HTTPError(cause) from error
                retry = retry.increment("GET", remote.url)
                if response is not None and (wait := retry.get_retry_after(response.raw)):
                    note(f"{remote.url}: the server asks for a pause of {wait:.0f} s.")
            except HTTPError:
                raise InputError(
                    f"{remote.url}: the download failed ({cause}). Run the command again to "
                    f"resume, {_OWN_COPY}."
                ) from error
            retry.sleep(None if response is None else response.raw)


def _fetch(remote: Remote, partial: Path, version: dict[str, str]) -> None:
    """Add to the part that is there. `version` makes the server start anew if the file changes."""
    import requests
    from tqdm import tqdm

    kept = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | (
        {"Range": f"bytes={kept}-"} | version if kept else {}
    )
    with requests.get(remote.url, headers=headers, stream=True, timeout=_TIMEOUT_S) as response:
        if kept and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        if (tag := response.headers.get("ETag", "")).startswith('"'):
            version["If-Range"] = tag
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            kept = 0
        length = response.headers.get("Content-Length", "")
        total = kept + int(length) if length.isdecimal() else None
        style: dict[str, Any] = {"unit": "B", "unit_scale": True, "leave": False, "delay": 0.5}
        bar = tqdm(desc=remote.name, total=total, initial=kept, disable=None, **style)
        with partial.open("ab" if kept else "wb") as file, bar:
            # Not `iter_content`, which loses an unfinished chunk when the line drops.
            while chunk := response.raw.read1(1 << 16, decode_content=True):
                if max(total or 0, file.tell()) > _LARGEST:
                    raise InputError(f"{remote.url}: is far larger than expected. Use --source.")
                bar.update(file.write(chunk))
