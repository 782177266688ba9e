"""Any stretch of a recording, as samples or as a picture, without holding it in memory.

Seeking in a compressed file is not exact. So a recording is decoded once, in order and in the
background, into a temporary file that the system removes however the process ends.
"""

import tempfile
import threading
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from breathbench.audio import SAMPLE_RATE
from breathbench.audio.reading import stream_audio
from breathbench.core.errors import InputError
from breathbench.core.samples import Samples
from breathbench.dataset.dataset import Recording
from breathbench.files.cache import cache_folder

# A tile's size, and the samples in one of its columns at each zoom.
COLUMNS, ROWS = 256, 256
STEPS = [2**power for power in range(4, 12)]
# A tile's bytes count half decibels up from this level.
_QUIETEST_DB = -127.5
_WINDOW = np.hanning(321).astype(np.float32)
_LONGEST_HOP = 256


class Sound:
    def __init__(self, recording: Recording) -> None:
        self._file = tempfile.TemporaryFile(dir=cache_folder("review"))  # noqa: SIM115
        self._changed = threading.Condition()
        self._count, self._finished = 0, False
        self.error = ""
        self._length = round(recording.duration * SAMPLE_RATE)
        threading.Thread(target=self._decode, args=[recording], daemon=True).start()

    def close(self) -> None:
        with self._changed:
            self._file.close()

    def samples(self, first: int, count: int) -> Samples:
        """Waits until they are decoded. Time outside the recording is silent."""
        found, start = np.zeros(count, np.float32), max(first, 0)
        with self._changed:
            self._changed.wait_for(lambda: self._finished or self._count >= first + count)
            if self.error or self._file.closed:
                raise InputError(self.error or "The recording was closed. Open it again.")
            self._file.seek(4 * start)
            self._file.readinto(found[start - first :].data)
        return found

    def tile(self, step: int, index: int) -> bytes:
        """Each column's lowest and highest sample as float32, then the spectrogram row by row."""
        columns = self.samples(index * COLUMNS * step, COLUMNS * step).reshape(COLUMNS, step)
        extremes = np.stack([columns.min(axis=1), columns.max(axis=1)], axis=1)
        return extremes.tobytes() + self._spectrogram(step, index).T[::-1].tobytes()

    @cached_property
    def levels(self) -> dict[str, float]:
        """The loudest sample and the range of the spectrogram's bytes, in the first 30 s."""
        cells = self._spectrogram(STEPS[-1], 0)[: self._length // STEPS[-1] + 1]
        floor, top = np.percentile(cells[cells > 0], [8, 99.9]) if cells.any() else (0, 255)
        peak = float(np.abs(self.samples(0, COLUMNS * STEPS[-1])).max())
        return {"peak": peak or 1.0, "floor": max(floor, top - 170), "top": max(top, floor + 60)}

    def _spectrogram(self, step: int, index: int) -> NDArray[np.uint8]:
        """A wide column averages its frames, so that no short sound falls between two."""
        hop = min(step, _LONGEST_HOP)
        first = index * COLUMNS * step + hop // 2 - len(_WINDOW) // 2
        samples = self.samples(first, COLUMNS * step - hop + len(_WINDOW))
        frames = np.lib.stride_tricks.sliding_window_view(samples, len(_WINDOW))[::hop]
        spectra = np.abs(np.fft.rfft(frames * _WINDOW, 2 * ROWS)[:, :ROWS]) / _WINDOW.sum()
        power = np.square(spectra).reshape(COLUMNS, -1, ROWS).mean(axis=1)
        decibels = 10 * np.log10(power + 1e-20)
        return np.asarray((2 * (decibels - _QUIETEST_DB)).clip(0, 255), np.uint8)

    def _decode(self, recording: Recording) -> None:
        try:
            for block in stream_audio(recording.audio, channel=recording.channel):
                with self._changed:
                    if self._file.closed:
                        return
                    self._file.seek(4 * self._count)
                    self._file.write(block.tobytes())
                    self._count += len(block)
                    self._changed.notify_all()
        except (InputError, OSError) as error:
            self.error = str(error)
        finally:
            with self._changed:
                self._finished = True
                self._changed.notify_all()
