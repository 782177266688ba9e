"""Recordings to learn from, kept on disk so that a corpus need not fit in memory."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Generic, TypeVar

import numpy as np

import breathbench
from breathbench_plugins.common.stream import Floats
from breathbench_plugins.neural.decoder import Duration
from breathbench_plugins.neural.targets import BACKGROUND, Targets, runs


def temporary_file() -> IO[bytes]:
    """It has no name, so not even a crash leaves patients' voices behind."""
    return tempfile.TemporaryFile(dir=breathbench.cache_folder("training"))


class Stored:
    """Samples or features, added to the end of a file and read back by slicing."""

    def __init__(self, file: IO[bytes], values: Floats) -> None:
        self._file, self._offset = file, file.seek(0, 2)
        self._length, self._row = len(values), values.shape[1:]
        file.write(values.tobytes())

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, rows: slice) -> Floats:
        start, stop, _ = rows.indices(len(self))
        values = np.empty((max(stop - start, 0), *self._row), np.float32)
        self._file.seek(self._offset + start * values.strides[0])
        values.ravel()[:] = np.frombuffer(self._file.read(values.nbytes), np.float32)
        return values


@dataclass(frozen=True)
class Labelled:
    stored: Stored
    targets: Targets


T = TypeVar("T", bound=Labelled)


class Pool(Generic[T]):
    """Recordings, each drawn in proportion to its number of frames."""

    def __init__(self, recordings: Sequence[T]) -> None:
        self._recordings = recordings
        self._ends = np.cumsum([len(recording.targets) for recording in recordings])
        self.frames = int(self._ends[-1])

    def draw(self, random: np.random.Generator, frames: int) -> tuple[T, int]:
        """A recording and an excerpt's first frame. Its two ends get their share of excerpts."""
        index = self._ends.searchsorted(random.integers(self.frames), "right")
        recording = self._recordings[int(index)]
        spare = max(len(recording.targets) - frames, 0)
        start = int(random.integers(-frames // 2, spare + frames // 2 + 1))
        return recording, min(max(start, 0), spare)


def require_labels(recordings: Sequence[Labelled], segmenter: str) -> None:
    if all((recording.targets & BACKGROUND).all() for recording in recordings):
        raise breathbench.InputError(
            f"{segmenter} has nothing to learn from. Label some breaths or speech outside `ignore`."
        )


def fit_durations(recordings: Sequence[Labelled], fallback: Sequence[Duration]) -> list[Duration]:
    """A prior for each class. One with under two segments keeps its `fallback`."""
    durations = []
    for index, prior in enumerate(fallback):
        lengths = [b - a for r in recordings for a, b in runs(r.targets == 1 << index)]
        durations.append(Duration.fit(lengths) if len(lengths) > 1 else prior)
    return durations
