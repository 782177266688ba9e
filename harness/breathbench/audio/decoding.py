"""Decoding one file in order, with FFmpeg's libraries. They remove the encoder's delay."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from breathbench.audio.wav import SLACK_BYTES, surplus
from breathbench.core.errors import InputError
from breathbench.files.text import LONGEST_RECORDING

# FFmpeg picks a format by content, and would follow a playlist named `a.wav` to other files or to
# the network. It may use only these formats, and may open nothing itself.
_OPTIONS = {
    "format_whitelist": "wav,w64,flac,ogg,mp3,mov,aac,amr,caf,matroska,aiff,nistsphere,au,asf",
    "protocol_whitelist": "none",
    # Python handles each packet, so make a WAV's large, and search only one for a hidden codec.
    "max_size": str(2**18),
    "max_probe_packets": "1",
}
# These state their length. For the others FFmpeg may guess it, or a recorder may not finish it.
_STATE_LENGTH = ("flac", "mov", "matroska", "nistsphere", "ogg", "w64", "aiff")
_RATES = range(1_000, 768_001)
_BLOCK = 1 << 18
_LONGEST_OGG_PAGE = 65_307
# Seconds by which timestamps and stated lengths may be off in a sound file.
_SLACK = 0.2
_COPY_AGAIN = "Copy it again, or export what is left from an audio editor"


class _UnusableError(Exception):
    pass


class Decoder:
    """Iterating gives float32 blocks of shape (samples, channels), and fills in the attributes."""

    def __init__(
        self, path: Path, on_lossy_packet: Callable[[memoryview], None] | None = None
    ) -> None:
        self._path, self._on_lossy_packet = path, on_lossy_packet
        self.rate = self.count = 0
        self.lossless = True

    def __iter__(self) -> Iterator[NDArray[np.float32]]:
        path = self._path
        try:
            if not path.is_file():
                raise _UnusableError("no such audio file. Check the path")
            with path.open("rb") as file:
                _check_size(file)
                options = _OPTIONS | ({"ignore_length": "1"} if surplus(file) > 0 else {})
                file.seek(0)
                with av.open(
                    file, "r", container_options=options, metadata_errors="ignore"
                ) as container:
                    yield from self._blocks(container)
        except _UnusableError as error:
            raise InputError(f"{path}: {error}.") from error
        except PermissionError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
        except (av.FFmpegError, OSError, ValueError) as error:
            raise InputError(
                f"{path}: cannot be decoded as audio. It is damaged or of another kind: copy it "
                "again, or convert it to WAV or FLAC."
            ) from error

    def _blocks(self, container: InputContainer) -> Iterator[NDArray[np.float32]]:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise _UnusableError("holds no audio that can be decoded. Convert it to WAV or FLAC")
        stream = container.streams.audio[0]
        codec = stream.codec_context.codec
        self.lossless = codec.name.startswith("pcm_") or (codec.lossless and not codec.lossy)
        stated = _stated_length(container, stream)
        _check_length(stated or _wav_length(container))
        held = None
        for block in self._converted(
            self._without_gaps(self._frames(container, stream), container)
        ):
            if held is not None:
                yield held
            held = block
        if held is None:
            # Any other format has a header, which shows that the file is sound but empty.
            if container.format.name == "mp3" or stream.codec_context.rate not in _RATES:
                raise _UnusableError("holds no samples. Record or export it again, or remove it")
            self.rate, held = stream.codec_context.rate, np.empty((0, 1), np.float32)
        if (length := self.count / self.rate) < stated - _SLACK:
            raise _UnusableError(
                f"is cut off after {length:.2f} s of {stated:.2f} s. {_COPY_AGAIN}"
            )
        # An encoder pads its last frame.
        padding = self.count - round(stated * self.rate)
        if not self.lossless and stated and 0 < padding < min(_SLACK * self.rate, len(held)):
            self.count, held = self.count - padding, held[:-padding]
        yield held

    def _converted(self, frames: Iterator[av.AudioFrame | None]) -> Iterator[NDArray[np.float32]]:
        # Not an AudioResampler, whose buffers stay until the garbage collector's rare full pass.
        queue = av.AudioFifo()
        for frame in frames:
            if frame is not None:
                queue.write(frame)
            while gathered := queue.read(_BLOCK, partial=frame is None):
                block = _as_floats(gathered)
                # A comparison with NaN is false.
                if not np.abs(block).max() < 2.0**32:
                    raise _UnusableError("holds samples that are not numbers. Export it again")
                _check_length(self.count / self.rate)
                yield block.astype(np.float32, copy=False)

    def _frames(self, container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
        broken, started = False, False
        for packet in container.demux(stream):
            if self._on_lossy_packet and not self.lossless and packet.size:
                self._on_lossy_packet(memoryview(packet))
            try:
                frames = stream.decode(packet)
            except av.InvalidDataError:
                # A tag or padding at either end of an MP3 arrives as a packet that is not sound.
                if container.format.name != "mp3":
                    raise
                broken = started
                continue
            for frame in frames:
                if broken:
                    raise self._damaged()
                started = True
                yield frame

    def _without_gaps(
        self, frames: Iterator[av.AudioFrame], container: InputContainer
    ) -> Iterator[av.AudioFrame | None]:
        """A skipped stretch would shift all that follows it. The last item, None, flushes."""
        live, due = "matroska" in container.format.name, None
        for frame in frames:
            if frame.rate not in _RATES or self.rate not in (0, frame.rate):
                raise _UnusableError(
                    f"its sample rate ({frame.rate} Hz) changes or is absurd. Export it again"
                )
            self.rate = frame.rate
            if frame.pts is not None and (time := frame.time) is not None:
                if due is not None and time - due > _SLACK / 4:
                    if not live:
                        raise self._damaged()
                    # Browsers and calls send nothing while there is silence.
                    _check_length(time)
                    yield from self._silence(frame, round((time - due) * self.rate))
                due = time + frame.samples / self.rate
            self.count += frame.samples
            frame.pts = None
            yield frame
        yield None

    def _silence(self, like: av.AudioFrame, samples: int) -> Iterator[av.AudioFrame]:
        for done in range(0, samples, _BLOCK):
            frame = av.AudioFrame(like.format, like.layout, min(_BLOCK, samples - done))
            frame.rate = like.rate
            for plane in frame.planes:
                plane.update(bytes(plane.buffer_size))
            self.count += frame.samples
            yield frame

    def _damaged(self) -> _UnusableError:
        return _UnusableError(f"is damaged at {self.count / self.rate:.2f} s. {_COPY_AGAIN}")


def _as_floats(frame: av.AudioFrame) -> NDArray[np.floating]:
    """By sample and channel, with full scale at 1."""
    stored = frame.to_ndarray()
    block = stored.T if frame.format.is_planar else stored.reshape(frame.samples, -1)
    if block.dtype.kind == "f":
        return np.ascontiguousarray(block)
    scaled = block.astype(np.float32, order="C") * np.float32(2.0 ** (1 - frame.format.bits))
    return scaled - 1 if block.dtype.kind == "u" else scaled


def _check_size(file: BinaryIO) -> None:
    """FFmpeg reads a cut-off AIFF or Ogg without complaint, but their headers give sizes."""
    head, size = file.read(8), os.fstat(file.fileno()).st_size
    if head.startswith(b"OggS"):
        file.seek(max(size - _LONGEST_OGG_PAGE, 0))
        tail = file.read()
        page = tail[tail.rfind(b"OggS\0") :]
        # Byte 26 counts the page's segments, whose sizes follow it.
        if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
            raise _UnusableError(f"is cut off after {size} bytes. {_COPY_AGAIN}")
    if not size:
        raise _UnusableError("is empty. Copy it again, or remove it")
    if head.startswith(b"FORM"):
        stated = int.from_bytes(head[4:], "big")
        # Programs that stream put a huge number here.
        if size + SLACK_BYTES < stated < 0x7F000000:
            raise _UnusableError(f"is cut off after {size} of {stated + 8} bytes. {_COPY_AGAIN}")


def _stated_length(container: InputContainer, stream: av.AudioStream) -> float:
    """Seconds, or 0 where the file does not say."""
    kind = container.format.name
    # An MP3 states its length in the header that also states its encoder's delay.
    if not (kind.startswith(_STATE_LENGTH) or (kind == "mp3" and stream.start_time)):
        return 0.0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    # Matroska states where its last track ends.
    if len(container.streams) > 1 or not container.duration:
        return 0.0
    return (container.duration - max(container.start_time or 0, 0)) / av.time_base


def _wav_length(container: InputContainer) -> float:
    """Roughly, from the file's size."""
    bit_rate = container.format.name == "wav" and container.streams.audio[0].bit_rate
    return 8 * (container.size or 0) / bit_rate if bit_rate else 0.0


def _check_length(seconds: float) -> None:
    if seconds > LONGEST_RECORDING:
        raise _UnusableError(f"is over the limit of {LONGEST_RECORDING // 3600} hours. Split it")
