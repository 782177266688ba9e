"""Files that are not as long as their headers say, as when a recorder or a copy stops abruptly."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from breathbench.audio.discovery import opened
from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note

# Programs that stream put 0 or a huge number in place of the length.
_STATED = range(1, 0x7F000000)
# Some writers are a header's length out.
_SLACK_BYTES = 256
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")
_LONGEST_OGG_PAGE = 65_307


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


def is_cut_off(file: BinaryIO) -> bool:
    """Whether it is part of an Ogg, RF64 or Wave64, which FFmpeg reads as a shorter recording."""
    size = os.fstat(file.fileno()).st_size
    file.seek(0)
    if (head := file.read(24)).startswith(b"OggS"):
        file.seek(max(size - _LONGEST_OGG_PAGE, 0))
        tail = file.read()
        page = tail[tail.rfind(b"OggS\0") :]
        # Byte 26 counts the page's segments, whose sizes follow it.
        return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    # Programs that stream state a size above 2**62.
    if head.startswith(b"riff"):
        return size + 8 < int.from_bytes(head[16:], "little") < 2**62
    return head.startswith((b"RF64", b"BW64")) and -(2**62) < surplus(file) < 0


def note_wrong_lengths(files: Iterable[Path]) -> None:
    wrong = []
    for path in files:
        with suppress(InputError), opened(path) as file:  # Decoding reports it.
            if surplus(file):
                wrong.append(path)
    if wrong:
        note(
            f"{listing(wrong)}: the header gives the wrong length, so the samples that are there "
            "are used. The recorder stopped abruptly, or the copy is incomplete."
        )


def _is_metadata(file: BinaryIO, at: int, size: int, order: Literal["big", "little"]) -> bool:
    file.seek(at)
    head = file.read(8)
    fits = at + 8 + int.from_bytes(head[4:], order) <= size + 1
    return head.startswith((b"ID3", b"APETAGEX")) or bool(_CHUNK_NAME.match(head) and fits)
