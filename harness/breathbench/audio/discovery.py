"""Finding the audio files in a folder, and opening one."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note
from breathbench.files.text import files_in


def _extensions(*names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in " ".join(names).split())


AUDIO_EXTENSIONS = _extensions(
    "wav wave bwf w64 rf64 aif aiff aifc caf sph au flac wv",
    "ogg oga opus spx mp3 mp2 m4a m4b aac ac3 3ga amr awb weba mka wma",
    "mp4 m4v mov 3gp 3gpp 3g2 webm mkv ogv avi wmv asf flv mpg mpeg mts m2ts",
)
_NOT_AUDIO = _extensions(
    "png jpg jpeg gif bmp tif tiff heic webp pdf doc docx odt ppt pptx",
    "xls xlsx xlsm xlsb ods textgrid pyc onnx safetensors",
)
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x19]")


def audio_in(folder: Path) -> list[Path]:
    """The audio and video files at any depth. A note names other files that could hold sound."""
    files = files_in(folder)
    if others := [file.relative_to(folder) for file in files if _could_hold_audio(file)]:
        note(
            f"{folder}: passed over {listing(others)}. If that is audio, give it its usual "
            "extension, or convert it to WAV or FLAC."
        )
    if audio := [file for file in files if file.suffix.lower() in AUDIO_EXTENSIONS]:
        return audio
    raise InputError(f"{folder}: holds no audio files ({' '.join(sorted(AUDIO_EXTENSIONS))}).")


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        if not path.is_file():
            raise InputError(f"{path}: no such audio file. Check the path.")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error


def _could_hold_audio(path: Path) -> bool:
    """Whether a file is neither text nor of a kind that we know."""
    if path.suffix.lower() in AUDIO_EXTENSIONS | _NOT_AUDIO or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            head = file.read(4096)
    except OSError:
        return True
    utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return not utf16 and bool(_NOT_TEXT.search(head))
