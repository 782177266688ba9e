"""Arrays kept on disk while training, so that a corpus need not fit in memory."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

import breathbench


@dataclass(frozen=True)
class Stored:
    file: IO[bytes]
    offset: int
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> NDArray[np.float32]:
        start, stop, _ = rows.indices(len(self))
        values = np.empty((max(stop - start, 0), *self.shape[1:]), np.float32)
        if values.size:
            self.file.seek(self.offset + start * values.strides[0])
            values.ravel()[:] = np.frombuffer(self.file.read(values.nbytes), np.float32)
        return values


@dataclass(frozen=True)
class Store:
    file: IO[bytes]

    def add(self, values: NDArray[np.float32]) -> Stored:
        offset = self.file.seek(0, 2)
        self.file.write(values.tobytes())
        return Stored(self.file, offset, values.shape)


@contextmanager
def temporary_store() -> Iterator[Store]:
    """Its file has no name, so not even a crash leaves patients' voices behind."""
    with tempfile.TemporaryFile(dir=breathbench.cache_folder("training")) as file:
        yield Store(file)
