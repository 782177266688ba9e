"""What a file holds, found by decoding all of it once. Headers are not trusted."""

import functools
import hashlib
import time
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from breathbench.audio.channels import ChannelStatistics
from breathbench.core.errors import InputError
from breathbench.files import cache
from breathbench.files.storage import digest, file_digest

# Smaller files are hashed faster than their hash is looked up.
_LARGE = 2**20
# A file that changed this recently could change again within one tick of its disk's clock.
_SETTLED_NS = 3 * 10**9


class AudioInfo(NamedTuple):
    duration: float
    # Equal for the same samples in any lossless container, and on every processor.
    fingerprint: str
    # Each channel's share of the mono mix.
    weights: tuple[float, ...] = (1.0,)


def probe_audio(path: Path) -> AudioInfo:
    """Decode a file to its end, once for each content, for its true length and its identity."""
    key = digest(_content_hash(path), _reader_identity())
    if info := cache.fetch("audio", key, AudioInfo):
        return info
    from breathbench.audio.decoding import Decoder

    content, statistics = hashlib.sha256(), ChannelStatistics()
    # Lossy decoders round differently on different processors, so their input is hashed instead.
    decoder = Decoder(path, on_lossy_packet=content.update)
    for block in decoder:
        statistics.add(block)
        if decoder.lossless:
            content.update((block + 0.0).tobytes())  # Adding zero turns -0.0 into 0.0.
    weights = statistics.weights()
    shape = [] if decoder.lossless and len(weights) == 1 else [decoder.count, len(weights)]
    fingerprint = digest(content.hexdigest(), decoder.rate, *shape)
    info = AudioInfo(decoder.count / decoder.rate, fingerprint, weights)
    cache.store("audio", key, info)
    return info


def _content_hash(path: Path) -> str:
    """The hash of the file's bytes, remembered for as long as its inode shows no change."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: no such audio file. Check the path.")
        stat = path.stat()
        age = time.time_ns() - max(stat.st_mtime_ns, stat.st_ctime_ns)
        if stat.st_size < _LARGE or age < _SETTLED_NS:
            return file_digest(path)
        inode = f"{stat.st_dev} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        key = digest(bytes(path.absolute()), inode)
        if not (content := cache.fetch("hashes", key, str)):
            cache.store("hashes", key, content := file_digest(path))
        return content
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error


@functools.cache
def _reader_identity() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return digest([file_digest(source) for source in sources], metadata.version("av"))
