"""What a file holds, found by decoding all of it once. Headers are not trusted."""

import functools
import hashlib
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from breathbench.audio import Channel, check_channel
from breathbench.audio.channels import ChannelStatistics
from breathbench.audio.discovery import opened
from breathbench.core.errors import InputError
from breathbench.files import cache
from breathbench.files.storage import digest, file_digest

# Smaller files are hashed faster than their hash is looked up.
_LARGE = 2**20
# A file that changed this recently could change again within one tick of its disk's clock.
_SETTLED_NS = 3 * 10**9


class AudioInfo(NamedTuple):
    # In seconds.
    duration: float
    # Equal for the same samples in any lossless container, and on every processor.
    fingerprint: str
    # In Hz.
    rate: int
    # Each channel's share of the mono mix.
    weights: tuple[float, ...]
    # With several channels: the fingerprint of the whole file, and of each channel that is not
    # silent as a mono file would have it. They show a copy that has gained or lost a channel.
    aliases: tuple[str, ...] = ()
    channel_fingerprints: tuple[str, ...] = ()
    channels_differ: bool = False


def probe_audio(path: Path, channel: Channel | None = None) -> AudioInfo:
    """Decode a file to its end, once for each content, for its true length and its identity."""
    check_channel(channel)
    key = digest(_content_hash(path), _reader_identity())
    if not (mix := cache.fetch("audio", key, AudioInfo)):
        cache.store("audio", key, mix := _decode(path))
    count = len(mix.weights)
    if channel is None and mix.channels_differ:
        raise InputError(
            f"{path}: its {count} channels hold different sound, such as two people. Choose one "
            "with --channel (1 is the left, 2 the right), or give --channel mix."
        )
    if not isinstance(channel, int) or channel == count == 1 or not mix.duration:
        return mix
    if channel > count:
        raise InputError(f"{path}: has no channel {channel}, only {count}. Check --channel.")
    weights = tuple(float(number == channel) for number in range(1, count + 1))
    return mix._replace(fingerprint=mix.channel_fingerprints[channel - 1], weights=weights)


def _decode(path: Path) -> AudioInfo:
    from breathbench.audio.decoding import Decoder

    content, statistics = hashlib.sha256(), ChannelStatistics()
    by_channel: defaultdict[int, hashlib._Hash] = defaultdict(hashlib.sha256)
    # Lossy decoders round differently on different processors, so their input is hashed instead.
    decoder = Decoder(path, on_lossy_packet=content.update)
    for block in decoder:
        statistics.add(block, decoder.rate)
        if decoder.lossless:
            unsigned = block + 0.0  # turns -0.0 into 0.0
            content.update(unsigned.tobytes())
            for index, samples in enumerate(unsigned.T if block.shape[1] > 1 else ()):
                by_channel[index].update(samples.tobytes())
    weights = statistics.weights()
    # Saved results and models hold fingerprints, so what goes into them must never change.
    shape = [] if decoder.lossless and len(weights) == 1 else [decoder.count, len(weights)]
    whole = digest(content.hexdigest(), decoder.rate, *shape)
    duration = (decoder.count - decoder.delay) / decoder.rate
    if len(weights) == 1:
        return AudioInfo(duration, whole, decoder.rate, weights)
    apart = tuple(
        digest(by_channel[index].hexdigest(), decoder.rate) if by_channel else digest(whole, index)
        for index in range(len(weights))
    )
    aliases = whole, *(one for one, weight in zip(apart, weights, strict=True) if weight)
    return AudioInfo(duration, whole, decoder.rate, weights, aliases, apart, statistics.differ())


def _content_hash(path: Path) -> str:
    """The hash of the file's bytes, remembered for as long as its inode shows no change."""
    with opened(path):
        stat = path.stat()
        age = time.time_ns() - max(stat.st_mtime_ns, stat.st_ctime_ns)
        # On Windows, ctime is when the file was made, so an edit that keeps its mtime is unseen.
        if stat.st_size < _LARGE or age < _SETTLED_NS or sys.platform == "win32":
            return file_digest(path)
        inode = f"{stat.st_dev} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        key = digest(bytes(path.absolute()), inode)
        if not (content := cache.fetch("hashes", key, str)):
            cache.store("hashes", key, content := file_digest(path))
        return content


@functools.cache
def _reader_identity() -> str:
    from importlib import metadata

    sources = sorted(Path(__file__).parent.glob("*.py"))
    return digest([file_digest(source) for source in sources], metadata.version("av"))
