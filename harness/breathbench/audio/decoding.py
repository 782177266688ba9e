"""Decoding one file in order, with FFmpeg's libraries. They remove the encoder's delay."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from breathbench.audio.discovery import opened
from breathbench.audio.headers import is_cut_off, surplus
from breathbench.core.errors import InputError
from breathbench.files.text import LONGEST_RECORDING

# FFmpeg picks a format by content, and would follow a playlist named `a.wav` to other files or to
# the network. It may use only these formats, and may open nothing itself.
_OPTIONS = {
    "format_whitelist": "wav,w64,flac,wv,ogg,mp3,mov,aac,ac3,amr,caf,matroska,aiff,nistsphere,au,"
    "asf,avi,flv,mpeg,mpegts",
    "protocol_whitelist": "none",
    "max_probe_packets": "1",
}
# Python handles each packet, so make a WAV's large.
_WAV_OPTIONS = {"max_size": str(2**18)}
# Before version 19, PyAV fails on a tag that is not UTF-8 unless it is told not to.
_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
# These state their length. For the others FFmpeg may guess it, or a recorder may not finish it.
_STATE_LENGTH = ("flac", "wv", "mov", "matroska", "nistsphere", "ogg", "aiff", "au")
# Browsers and calls write these, and write nothing while they stall or there is silence.
_LIVE = ("matroska", "mov", "flv")
# In samples: 576 in LAME, which nearly all recorders use, and 529 in every decoder.
_MP3_DELAY = 1105
# An AMR packet no longer than this says only that there is silence, which FFmpeg cannot decode.
_AMR_SILENCE_BYTES = 6
_RATES = range(1_000, 768_001)
_BLOCK = 1 << 18
# Seconds by which timestamps and stated lengths may be off in a sound file.
_SLACK = 0.2
_LONGEST_JITTER = 0.05
_COPY_AGAIN = "Copy it again, or export what is left from an audio editor"


class Decoder:
    """Iterating gives float32 blocks of shape (samples, channels), and fills in the attributes."""

    def __init__(
        self, path: Path, on_lossy_packet: Callable[[memoryview], None] | None = None
    ) -> None:
        self._path, self._on_lossy_packet = path, on_lossy_packet
        # `count` samples were decoded, of which the first `delay` were dropped.
        self.rate = self.count = self.delay = 0
        # Samples of silence before a sound track that starts late.
        self._late = 0
        self.lossless = True

    def __iter__(self) -> Iterator[NDArray[np.float32]]:
        with opened(path := self._path) as file:
            if not (head := file.read(12)):
                raise InputError(f"{path}: is empty. Copy it again, or remove it.")
            if is_cut_off(file):
                size = path.stat().st_size
                raise InputError(f"{path}: is cut off after {size} bytes. {_COPY_AGAIN}.")
            wav = head.endswith(b"WAVE") or head.startswith(b"riff")
            options = _OPTIONS | (_WAV_OPTIONS if wav else {})
            options |= {"ignore_length": "1"} if surplus(file) > 0 else {}
            file.seek(0)
            try:
                with av.open(file, "r", container_options=options, **_TAGS) as container:
                    yield from self._blocks(container, big_endian=head.startswith(b"RIFX"))
            except InputError as error:
                raise InputError(f"{path}: {error}.") from error
            except av.error.PatchWelcomeError as error:
                problem = "uses a part of its format that FFmpeg cannot decode"
                raise InputError(f"{path}: {problem}. Convert it to WAV.") from error
            except (av.FFmpegError, OSError, ValueError) as error:
                raise InputError(
                    f"{path}: cannot be decoded as audio. It is damaged or of another kind: copy "
                    "it again, or convert it to WAV or FLAC."
                ) from error

    def _blocks(self, container: InputContainer, big_endian: bool) -> Iterator[NDArray[np.float32]]:
        kind, stream = container.format.name, _default_track(container)
        decoder = _big_endian(stream.codec_context) if big_endian else stream.codec_context
        codec = decoder.codec
        self.lossless = codec.name.startswith("pcm_") or (codec.lossless and not codec.lossy)
        _check_length(stated := _stated_length(container, stream))
        if kind in ("wav", "w64") and (bit_rate := stream.codec_context.bit_rate):
            _check_length(8 * (container.size or 0) / bit_rate)
        frames = self._without_gaps(self._frames(container, stream, decoder), container, stream)
        held = None
        for block in self._converted(frames):
            if held is not None:
                yield held
            # FFmpeg removes an MP3's delay only where a header states it.
            elif kind == "mp3" and not stream.start_time:
                self.delay = min(_MP3_DELAY, len(block))
                block = block[self.delay :]
            held = block
        if held is None:
            # Any other format has a header, which shows that the file is sound but empty.
            if kind == "mp3" or stream.codec_context.rate not in _RATES:
                raise InputError("holds no samples. Record or export it again, or remove it")
            self.rate, held = stream.codec_context.rate, np.empty((0, 1), np.float32)
        slack = 0.01 if kind == "aiff" else _SLACK  # it counts its samples
        if (length := self.count / self.rate) < stated - slack:
            raise InputError(f"is cut off after {length:.2f} s of {stated:.2f} s. {_COPY_AGAIN}")
        # An encoder pads its last frame.
        padding = self.count - self._late - round(stated * self.rate)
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
                    raise InputError("holds samples that are not numbers. Export it again")
                _check_length(self.count / self.rate)
                yield block.astype(np.float32, copy=False)

    def _frames(
        self, container: InputContainer, stream: av.AudioStream, decoder: av.AudioCodecContext
    ) -> Iterator[av.AudioFrame]:
        broken, amr = False, decoder.name.startswith("amr")
        for packet in container.demux(stream):
            if self._on_lossy_packet and not self.lossless and packet.size:
                self._on_lossy_packet(memoryview(packet))
            if amr and 0 < packet.size <= _AMR_SILENCE_BYTES:
                yield from _silence(decoder, decoder.rate // 50)
                continue
            try:
                frames = decoder.decode(packet)
            except av.InvalidDataError:
                # A tag or padding at either end of an MP3 arrives as a packet that is not sound.
                if container.format.name != "mp3":
                    raise
                broken = self.count > 0
                continue
            if broken and frames:
                raise self._damaged()
            yield from frames

    def _without_gaps(
        self, frames: Iterator[av.AudioFrame], container: InputContainer, stream: av.AudioStream
    ) -> Iterator[av.AudioFrame | None]:
        """A skipped stretch would shift all that follows it. The last item, None, flushes."""
        live = container.format.name.startswith(_LIVE)
        due, missing = _start_of_others(container, stream), 0.0
        for frame in frames:
            if frame.rate not in _RATES or self.rate not in (0, frame.rate):
                raise InputError(
                    f"its sample rate ({frame.rate} Hz) changes or is absurd. Export it again"
                )
            self.rate = frame.rate
            if frame.pts is not None and (time := frame.time) is not None:
                gap = 0.0 if due is None else time - due
                # Single frames that are dropped add up, while rounding and jitter do not.
                if gap > _LONGEST_JITTER or (live and self.count and abs(gap) > 0.01):
                    missing = max(missing + gap, gap if gap > _LONGEST_JITTER else -_SLACK)
                if missing > _LONGEST_JITTER:
                    if self.count and not live:
                        raise self._damaged()
                    _check_length(self.count / self.rate + missing)
                    samples, missing = round(missing * self.rate), 0.0
                    self._late = self._late if self.count else samples
                    self.count += samples
                    yield from _silence(frame, samples)
                due = time
            if due is not None:
                due += frame.samples / self.rate
            self.count += frame.samples
            frame.pts = None
            yield frame
        yield None

    def _damaged(self) -> InputError:
        return InputError(f"is damaged at {self.count / self.rate:.2f} s. {_COPY_AGAIN}")


def _default_track(container: InputContainer) -> av.AudioStream:
    """The one that a player would play."""
    tracks = sorted(container.streams.audio, key=lambda s: Disposition.default not in s.disposition)
    if not tracks or tracks[0].codec_context is None:
        raise InputError("holds no audio that can be decoded. Convert it to WAV, or remove it")
    return tracks[0]


def _start_of_others(container: InputContainer, stream: av.AudioStream) -> float | None:
    """Seconds at which the picture or another sound track starts, if there is one."""
    starts = [
        float(other.start_time * other.time_base)
        for other in (*container.streams.video, *container.streams.audio)
        if other is not stream and Disposition.attached_pic not in other.disposition
        if other.start_time is not None and other.time_base
    ]
    return max(min(starts), 0) if starts else None


def _big_endian(stated: av.AudioCodecContext) -> av.AudioCodecContext:
    """FFmpeg reads a big-endian WAV's header, but picks a little-endian decoder for it."""
    if not (stated.name.startswith("pcm_") and stated.name.endswith("le")):
        return stated
    decoder = av.CodecContext.create(f"{stated.name[:-2]}be", "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.sample_rate, decoder.layout = stated.sample_rate, stated.layout
    return decoder


def _silence(like: av.AudioFrame | av.AudioCodecContext, samples: int) -> Iterator[av.AudioFrame]:
    assert like.format
    for done in range(0, samples, _BLOCK):
        frame = av.AudioFrame(like.format, like.layout, min(_BLOCK, samples - done))
        frame.rate = like.rate
        zero = b"\x80" if like.format.name.startswith("u8") else b"\0"
        for plane in frame.planes:
            plane.update(zero * plane.buffer_size)
        yield frame


def _as_floats(frame: av.AudioFrame) -> NDArray[np.floating]:
    """By sample and channel, with full scale at 1."""
    stored = frame.to_ndarray()
    block = stored.T if frame.format.is_planar else stored.reshape(frame.samples, -1)
    if block.dtype.kind == "f":
        return np.ascontiguousarray(block)
    scaled = block.astype(np.float32, order="C") * np.float32(2.0 ** (1 - frame.format.bits))
    return scaled - 1 if block.dtype.kind == "u" else scaled


def _stated_length(container: InputContainer, stream: av.AudioStream) -> float:
    """Seconds, or 0 where the file does not say."""
    kind = container.format.name
    if kind == "caf" and stream.codec_context.name.startswith("pcm_"):
        return stream.frames / max(stream.codec_context.rate, 1)
    # An MP3 states its length in the header that also states its encoder's delay.
    if not (kind.startswith(_STATE_LENGTH) or (kind == "mp3" and stream.start_time)):
        return 0.0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    # Matroska states where its last track ends.
    if len(container.streams) > 1 or not container.duration:
        return 0.0
    return (container.duration - max(container.start_time or 0, 0)) / av.time_base


def _check_length(seconds: float) -> None:
    if seconds > LONGEST_RECORDING:
        raise InputError(f"is over the limit of {LONGEST_RECORDING // 3600} hours. Split it")
