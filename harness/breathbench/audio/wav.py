"""WAV headers with the wrong length, as a recorder leaves them when it stops abruptly."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, Literal

from breathbench.core.errors import listing
from breathbench.core.messages import note

# Programs that stream put 0 or a huge number in place of the length.
_STATED = range(1, 0x7F000000)
# Some writers are a header's length out.
_SLACK_BYTES = 256
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")


def surplus(file: BinaryIO) -> int:
    """How many more bytes of samples a WAV holds than its header says. Negative for fewer.

    FFmpeg and libsndfile either trust the header or take a tag at the end for sound.
    """
    size, at = os.fstat(file.fileno()).st_size, 12
    file.seek(0)
    if not re.match(rb"(RIFF|RIFX|RF64|BW64)....WAVE", start := file.read(36), re.DOTALL):
        return 0
    order: Literal["big", "little"] = "big" if start.startswith(b"RIFX") else "little"
    file.seek(at)
    while len(head := file.read(8)) == 8:
        length, data = int.from_bytes(head[4:], order), head.startswith(b"data")
        if data and start[12:16] == b"ds64":
            length = int.from_bytes(start[28:], order)
        elif data and length not in _STATED:
            return 0
        at += 8 + length + length % 2
        if data:
            if abs(size - at) <= _SLACK_BYTES:
                return 0
            # Not every writer pads an odd length.
            ends = {at, at - length % 2} if at < size else ()
            return 0 if any(_is_metadata(file, end, size, order) for end in ends) else size - at
        file.seek(at)
    return 0


def note_wrong_lengths(files: Iterable[Path]) -> None:
    if wrong := [path for path in files if _is_wrong(path)]:
        note(
            f"{listing(wrong)}: the header gives the wrong length, so the samples that are there "
            "are used. The recorder stopped abruptly, or the copy is incomplete."
        )


def _is_metadata(file: BinaryIO, at: int, size: int, order: Literal["big", "little"]) -> bool:
    file.seek(at)
    head = file.read(8)
    fits = at + 8 + int.from_bytes(head[4:], order) <= size + 1
    return head.startswith((b"ID3", b"APETAGEX")) or bool(_CHUNK_NAME.match(head) and fits)


def _is_wrong(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return surplus(file) != 0
    except OSError:  # Decoding reports it.
        return False
