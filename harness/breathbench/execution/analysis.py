"""What `analyse` found in a recording, as plain bytes. No pickle is read from the cache."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec

from breathbench.core.errors import PluginError
from breathbench.core.segmenter import Frames
from breathbench.files.storage import atomic_write


class Analysis(msgspec.Struct):
    # Name -> numpy's type, the shape and the data.
    arrays: dict[str, tuple[str, tuple[int, ...], bytes]]
    # The samples that were analysed, and the seconds that it took.
    samples: int
    seconds: float

    @classmethod
    def of(cls, frames: Frames, samples: int, seconds: float) -> Self:
        import numpy as np

        if not isinstance(frames, dict):
            raise PluginError(f"analyse() returned {type(frames).__name__}, not a dict")
        arrays = {}
        for name, value in frames.items():
            if (array := np.asarray(value)).dtype.kind not in "biufc":
                raise PluginError(f"analyse() returned {name!r}, which is no array or number")
            arrays[name] = array.dtype.str, array.shape, array.tobytes()
        return cls(arrays, samples, seconds)

    def frames(self) -> Frames:
        """The arrays are read-only, so that one decision cannot change them for the next."""
        import numpy as np

        return {
            name: np.frombuffer(data, kind).reshape(shape)
            if shape
            else np.frombuffer(data, kind).item()
            for name, (kind, shape, data) in self.arrays.items()
        }

    @classmethod
    def fetch(cls, file: Path) -> Self | None:
        """A damaged entry counts as missing."""
        with suppress(OSError, msgspec.DecodeError):
            content = file.read_bytes()
            if content[:32] == _checksum(file, content[32:]):
                return msgspec.msgpack.decode(content[32:], type=cls)
        return None

    def store(self, file: Path) -> None:
        """Only into the private folder that the run has made, which a Dask worker may not see."""
        content = msgspec.msgpack.encode(self)
        with suppress(OSError):
            if file.parent.is_dir():
                atomic_write(file, _checksum(file, content) + content)


def _checksum(file: Path, content: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + content).digest()
