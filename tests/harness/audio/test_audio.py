import gc
import os
import random
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import av.filter
import numpy as np
import pytest
import soundfile

from breathbench import InputError, load_dataset, read_audio
from breathbench.audio import decoding, probing
from breathbench.audio.probing import probe_audio
from breathbench.audio.reading import stream_audio
from breathbench.dataset.discovery import find_audio

# Extension -> FFmpeg's encoder.
LOSSY = {"mp3": "libmp3lame", "m4a": "aac", "opus": "libopus", "webm": "libopus"}


def chirp(rate, seconds=2.0):
    """Unlike a tone, it matches itself at only one lag."""
    time = np.arange(round(rate * seconds)) / rate
    return (0.4 * np.sin(2 * np.pi * (200 + 600 * time / seconds) * time)).astype(np.float32)


def save(path, samples, rate, codec=None, options=None, skip=()):
    """Write mono samples. The packets whose numbers are in `skip` are left out."""
    # PyAV 19.1 writes the wrong delay into the header of a 16 kHz MP3, so libsndfile writes these.
    plain_mp3 = path.suffix == ".mp3" and rate == 16_000 and not options
    if plain_mp3 or not (codec := codec or LOSSY.get(path.suffix[1:])):
        soundfile.write(path, samples, rate, format="NIST" if path.suffix == ".sph" else None)
        return path
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(
            samples[None], "s16" if samples.dtype == np.int16 else "flt", "mono"
        )
        frame.rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
        packets = [*stream.encode(frame), *stream.encode(None)]
        container.mux([packet for at, packet in enumerate(packets) if at not in skip])
    return path


def lag(samples, expected):
    size = 1 << 18
    spectrum = np.fft.rfft(samples, size) * np.fft.rfft(expected, size).conj()
    return (np.fft.irfft(spectrum).argmax() + size // 2) % size - size // 2


@pytest.mark.parametrize("rate", [16_000, 48_000])
@pytest.mark.parametrize("extension", ["wav", "flac", "ogg", "aiff", "sph", *LOSSY])
def test_no_container_shifts_time(tmp_path, extension, rate):
    path = save(tmp_path / f"a.{extension}", chirp(rate), rate)
    samples = read_audio(path)
    assert lag(samples, chirp(16_000)) == 0
    assert np.abs(samples[500:31_500] - chirp(16_000)[500:31_500]).mean() < 0.03
    # FFmpeg loses up to 5 ms from the very end of these two.
    lost = 0.0051 if extension in ("ogg", "webm") else 0
    assert 2.0 - lost <= probe_audio(path).duration <= 2.0
    assert len(samples) == round(probe_audio(path).duration * 16_000)


@pytest.mark.parametrize("rate", [4_000, 8_000, 11_025, 44_100, 192_000])
@pytest.mark.parametrize("depth", ["PCM_U8", "PCM_24", "DOUBLE", "ULAW"])
def test_any_rate_and_depth(tmp_path, rate, depth):
    soundfile.write(tmp_path / "a.wav", chirp(rate, 0.4), rate, depth)
    assert read_audio(tmp_path / "a.wav")[200:-200] == pytest.approx(
        chirp(16_000, 0.4)[200:-200], abs=0.02
    )


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100])
def test_an_mp3_without_a_header_is_on_time_and_read_to_its_end(tmp_path, rate):
    path = save(tmp_path / "a.mp3", chirp(rate), rate, options={"write_xing": "0"})
    samples = read_audio(path, rate)
    assert lag(samples, chirp(rate)) == 0
    assert 2 * rate <= len(samples) == round(probe_audio(path).duration * rate) < 2 * rate + 1152


def test_a_tag_at_the_end_of_an_mp3_is_not_damage(tmp_path):
    path = save(tmp_path / "a.mp3", chirp(44_100), 44_100)
    clean = read_audio(path, 44_100)
    path.write_bytes(path.read_bytes() + b"LYRICSBEGIN" + bytes(900) + b"TAG" + bytes(125))
    assert np.array_equal(read_audio(path, 44_100)[: len(clean)], clean)


@pytest.mark.parametrize(
    "gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 1, -1), (1, -1) * 4, (0,) * 11 + (1,)]
)
def test_dead_and_inverted_channels_leave_the_sound_as_it_is(tmp_path, gains):
    soundfile.write(tmp_path / "a.wav", np.outer(chirp(16_000), gains), 16_000, "FLOAT")
    assert read_audio(tmp_path / "a.wav") == pytest.approx(chirp(16_000), abs=1e-6)


def test_many_channels_that_are_stored_apart(tmp_path):
    soundfile.write(tmp_path / "a.ogg", np.outer(chirp(16_000), [1] * 9), 16_000)
    assert read_audio(tmp_path / "a.ogg")[:30_000].std() == pytest.approx(chirp(16_000).std(), 0.05)


def test_reading_leaves_no_buffers_for_the_garbage_collector(tmp_path):
    soundfile.write(tmp_path / "a.flac", chirp(16_000), 16_000)
    gc.collect()
    gc.disable()
    try:
        read_audio(tmp_path / "a.flac")
        assert not [item for item in gc.get_objects() if type(item) is av.filter.Graph]
    finally:
        gc.enable()


def test_inversion_is_found_after_a_long_stretch_of_room_noise(tmp_path):
    noise = np.random.default_rng(0).normal(0, 1e-3, (40 * 16_000, 2))
    stereo = np.concatenate([noise, np.outer(chirp(16_000), (1, -1))])
    soundfile.write(tmp_path / "a.wav", stereo, 16_000, "FLOAT")
    assert read_audio(tmp_path / "a.wav")[-32_000:] == pytest.approx(chirp(16_000), abs=1e-6)


def test_a_quiet_speaker_on_the_other_channel_is_kept(tmp_path):
    stereo = np.zeros((64_000, 2))
    stereo[:32_000, 0], stereo[32_000:, 1] = chirp(16_000), chirp(16_000) / 100
    soundfile.write(tmp_path / "a.wav", stereo, 16_000, "FLOAT")
    mixed = read_audio(tmp_path / "a.wav", channel="mix")
    assert mixed[32_000:] == pytest.approx(chirp(16_000) / 100, abs=1e-7)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(("count", "level"), [(1, 0.5), (10, 0.5), (16_000, 0.0), (16_000, 1e-7)])
def test_short_silent_and_quiet_recordings_are_ordinary(tmp_path, channels, count, level):
    soundfile.write(tmp_path / "a.wav", np.full((count, channels), level), 16_000, "FLOAT")
    assert read_audio(tmp_path / "a.wav") == pytest.approx(np.full(count, level))
    assert probe_audio(tmp_path / "a.wav").duration == count / 16_000


def test_the_fingerprint_follows_the_samples_not_the_container(tmp_path):
    samples = (chirp(16_000) * 32_767).astype(np.int16)
    paths = [
        save(tmp_path / f"a.{kind}", samples, 16_000) for kind in ("wav", "flac", "aiff", "sph")
    ]
    paths.append(save(tmp_path / "a.m4a", samples, 16_000, "alac"))
    soundfile.write(tmp_path / "b.wav", samples / 32_768, 16_000, "FLOAT")
    assert len({probe_audio(path).fingerprint for path in [*paths, tmp_path / "b.wav"]}) == 1
    others = [
        save(tmp_path / "rate.wav", samples, 8_000),
        save(tmp_path / "stereo.wav", samples.reshape(-1, 2), 16_000),
        save(tmp_path / "short.wav", samples[:-1], 16_000),
    ]
    assert len({probe_audio(path).fingerprint for path in [paths[0], *others]}) == 4


def test_a_lossy_fingerprint_does_not_depend_on_how_the_decoder_rounds(
    tmp_path, monkeypatch, empty_cache
):
    path = save(tmp_path / "a.m4a", chirp(16_000), 16_000)
    first, exact = probe_audio(path), decoding.Decoder.__iter__
    monkeypatch.setenv("BREATHBENCH_CACHE", str(tmp_path / "other-machine"))
    monkeypatch.setattr(decoding.Decoder, "__iter__", lambda self: (b + 1e-6 for b in exact(self)))
    assert probe_audio(path) == first
    assert probe_audio(save(tmp_path / "b.m4a", -chirp(16_000), 16_000)) != first


def test_a_large_file_is_hashed_once_until_it_changes(tmp_path, monkeypatch):
    path, hashed, real = save(tmp_path / "a.wav", chirp(16_000), 16_000), [], probing.file_digest
    monkeypatch.setattr(probing, "_LARGE", 0)
    monkeypatch.setattr(probing, "_SETTLED_NS", -(10**18))
    monkeypatch.setattr(probing, "file_digest", lambda file: hashed.append(file) or real(file))
    first, before = probe_audio(path), path.stat()
    assert probe_audio(path) == first
    assert hashed.count(path) == (2 if os.name == "nt" else 1)
    for _ in range(1000):  # until the disk's clock has ticked
        save(path, -chirp(16_000), 16_000)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        if path.stat().st_ctime_ns != before.st_ctime_ns or os.name == "nt":
            break
    assert probe_audio(path).fingerprint != first.fingerprint


def test_streaming_holds_only_a_few_blocks(tmp_path):
    path = save(tmp_path / "a.flac", np.zeros(10 * 60 * 16_000, np.int16), 16_000)
    tracemalloc.start()
    count = sum(len(block) for block in stream_audio(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 10 * 60 * 16_000
    assert peak < count * 4 / 5


@pytest.mark.parametrize(
    "extension", ["flac", "aiff", "sph", "ogg", "rf64", "w64", "caf", "au", *LOSSY]
)
def test_a_cut_off_file_is_refused(tmp_path, extension):
    noise = np.random.default_rng(0).normal(0, 0.1, 5 * 16_000).astype(np.float32)
    path = save(tmp_path / f"a.{extension}", noise, 16_000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=f"a.{extension}: .*(cut off|damaged)"):
        probe_audio(path)


@pytest.mark.parametrize("extension", ["aiff", "rf64", "w64"])
def test_a_file_that_lacks_only_its_last_moment_is_refused(tmp_path, extension):
    path = save(tmp_path / f"a.{extension}", chirp(16_000), 16_000)
    path.write_bytes(path.read_bytes()[:-1_000])
    with pytest.raises(InputError, match="cut off"):
        probe_audio(path)


@pytest.mark.parametrize("extension", ["flac", "mp3", "ogg", "opus"])
def test_a_hole_in_the_middle_does_not_shift_the_rest(tmp_path, extension):
    noise = np.random.default_rng(0).normal(0, 0.1, 8 * 16_000).astype(np.float32)
    path = save(tmp_path / f"a.{extension}", noise, 16_000)
    content = path.read_bytes()
    middle = len(content) // 2
    path.write_bytes(content[:middle] + bytes(3000) + content[middle + 3000 :])
    with pytest.raises(InputError, match=r"cut off|damaged"):
        probe_audio(path)


FRAGMENTS = {"movflags": "empty_moov+delay_moov+frag_every_frame"}
BROWSERS = [("webm", "libopus", None), ("mp4", "aac", FRAGMENTS), ("mp4", "libopus", FRAGMENTS)]


@pytest.mark.parametrize(("kind", "codec", "options"), [*BROWSERS, ("m4a", "aac", None)])
def test_silence_that_a_browser_did_not_send_keeps_its_time(tmp_path, kind, codec, options):
    path = save(tmp_path / f"a.{kind}", chirp(48_000), 48_000, codec, options, range(20, 45))
    samples = read_audio(path)
    assert lag(samples[20_000:], chirp(16_000)[20_000:]) == 0
    assert not samples[7_500:14_000].any()


@pytest.mark.parametrize(("kind", "codec", "options"), BROWSERS)
def test_single_frames_that_were_dropped_do_not_add_up(tmp_path, kind, codec, options):
    path = save(tmp_path / f"a.{kind}", chirp(48_000, 4), 48_000, codec, options, range(9, 99, 6))
    assert abs(lag(read_audio(path)[40_000:], chirp(16_000, 4)[40_000:])) <= 0.05 * 16_000


def test_amr_with_silence_frames():
    samples = read_audio(Path(__file__).with_name("silence-frames.amr"), 8_000)
    assert len(samples) == 3 * 8_000
    assert samples[:1_120].any()
    assert not samples[1_120:8_000].any()
    assert samples[9_000:14_000].std() > 0.01


@pytest.mark.parametrize("extension", ["wav", "w64"])
@pytest.mark.parametrize("subtype", ["IMA_ADPCM", "MS_ADPCM"])
def test_a_dictaphone_s_long_adpcm(tmp_path, subtype, extension):
    soundfile.write(path := tmp_path / f"a.{extension}", chirp(16_000, 40), 16_000, subtype)
    assert np.abs(read_audio(path)[:640_000] - chirp(16_000, 40)).mean() < 0.01


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT"])
def test_a_big_endian_wav_is_the_same_recording(tmp_path, subtype, channels):
    paths = {order: tmp_path / f"{order}.wav" for order in ("BIG", "LITTLE")}
    for order, path in paths.items():
        soundfile.write(path, np.outer(chirp(16_000), [1] * channels), 16_000, subtype, order)
    assert probe_audio(paths["BIG"]) == probe_audio(paths["LITTLE"])


@pytest.mark.parametrize("stated", [0, 1_000])
def test_an_unfinished_rf64_is_read_whole(tmp_path, caplog, stated):
    path = save(tmp_path / "a.rf64", chirp(16_000), 16_000)
    clean, content = read_audio(path), bytearray(path.read_bytes())
    content[20:44] = stated.to_bytes(8, "little") * 3
    path.write_bytes(content)
    assert np.array_equal(read_audio(path), clean)
    find_audio([path])
    assert "a.rf64: the header gives the wrong length" in caplog.text


def film(path, tracks, codec="aac", default=0, format=None):
    """A video with a sound track for each (start in seconds, samples at 48 kHz)."""
    with av.open(path, "w", format) as container:
        video = container.add_stream("mpeg4", rate=25, width=16, height=16)
        streams = [container.add_stream(codec, rate=48_000, layout="mono") for _ in tracks]
        for number, stream in enumerate(streams):
            stream.disposition = int(number == default)
        for number in range(60):
            picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            picture.pts = number
            container.mux(video.encode(picture))
        container.mux(video.encode(None))
        for stream, (start, samples) in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate, frame.pts = 48_000, round(start * 48_000)
            frame.time_base = Fraction(1, 48_000)
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv"])
def test_a_video_s_default_track_is_read(tmp_path, extension):
    tracks = [(0, np.zeros(96_000, np.float32)), (0, chirp(48_000))]
    samples = read_audio(film(tmp_path / f"a.{extension}", tracks, default=1))
    assert samples.std() == pytest.approx(chirp(16_000).std(), 0.05)


@pytest.mark.parametrize("start", [0, 0.12, 0.48])
@pytest.mark.parametrize(
    ("extension", "codec"), [("mp4", "aac"), ("mov", "pcm_s16le"), ("mkv", "flac"), ("mts", "aac")]
)
def test_a_track_that_starts_late_keeps_its_time(tmp_path, extension, codec, start):
    samples = read_audio(film(tmp_path / f"a.{extension}", [(start, chirp(48_000))], codec))
    # A transport stream does not state its encoder's delay.
    delay = 342 if extension == "mts" and not start else 0
    assert lag(samples, chirp(16_000)) == pytest.approx(start * 16_000 + delay, abs=16)
    assert len(samples) >= (start + 2) * 16_000 - 16


def test_no_file_that_could_hold_audio_is_passed_over_in_silence(tmp_path, caplog):
    kinds = {"mov": "mov", "M4V": "mp4", "mkv": "matroska", "3gpp": "3gp", "3ga": "3gp"}
    for extension, format in (kinds | {"avi": "avi"}).items():
        film(tmp_path / f"{extension}.{extension}", [(0, chirp(48_000))], format=format)
    for name in "dictation.ds2", "export", "take.raw", "photo.jpg":
        (tmp_path / name).write_bytes(chirp(16_000).tobytes())
    (tmp_path / "notes.md").write_text("Visit 1", "utf-16")
    found = find_audio([tmp_path])
    assert set(found) == {*kinds, "avi"}
    assert all(probe_audio(path).duration >= 2 for path in found.values())
    assert "passed over dictation.ds2, export, take.raw. " in caplog.text


def test_a_tag_that_is_not_utf_8_is_no_damage(tmp_path):
    with soundfile.SoundFile(path := tmp_path / "a.wav", "w", 16_000, 1) as file:
        file.title = "caXe"
        file.write(chirp(16_000))
    path.write_bytes(path.read_bytes().replace(b"caXe", b"ca\xe9e"))
    assert len(read_audio(path)) == 32_000


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFFFFF])
def test_a_wav_that_was_streamed_states_no_size(tmp_path, size):
    path = save(tmp_path / "a.wav", chirp(16_000), 16_000)
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = size.to_bytes(4, "little")
    path.write_bytes(content)
    assert probe_audio(path).duration == 2.0


@pytest.mark.parametrize("stated", [2, 16_000, 960_000])
def test_a_wav_whose_recorder_stopped_abruptly_is_read_whole(tmp_path, caplog, stated):
    path = save(tmp_path / "a.wav", chirp(16_000), 16_000)
    clean, content = read_audio(path), bytearray(path.read_bytes())
    content[4:8], content[40:44] = (size.to_bytes(4, "little") for size in (stated + 36, stated))
    path.write_bytes(content)
    assert np.array_equal(read_audio(path), clean)
    assert load_dataset(tmp_path).recordings[0].duration == 2.0
    find_audio([path])
    assert caplog.text.count("a.wav: the header gives the wrong length") == 2


@pytest.mark.parametrize("tag", [b"LIST\xe8\3\0\0", b"ID3"])
def test_a_tag_after_a_wav_s_samples_is_not_sound(tmp_path, caplog, tag):
    path = save(tmp_path / "a.wav", chirp(16_000), 16_000)
    path.write_bytes(path.read_bytes() + tag + bytes(1000))
    assert load_dataset(tmp_path).recordings[0].duration == 2.0
    assert not caplog.text


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("extension", ["wav", "aiff", "ogg"])
def test_a_recording_of_no_length_is_ordinary(tmp_path, extension, channels):
    soundfile.write(path := tmp_path / f"a.{extension}", np.zeros((0, channels)), 44_100)
    assert (len(read_audio(path)), probe_audio(path).duration) == (0, 0)


@pytest.mark.parametrize("read", [read_audio, probe_audio])
def test_unusable_audio_is_named(tmp_path, read):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("This is not audio.\n" * 50)
    soundfile.write(tmp_path / "nan.wav", np.array([0, np.nan]), 16_000, "FLOAT")
    soundfile.write(tmp_path / "slow.wav", np.zeros(100), 1)
    causes = {
        "missing": "no such",
        "empty": "is empty",
        "text": "cannot be decoded",
        "nan": "not numbers",
        "slow": "sample rate",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}.wav: .*{cause}"):
            read(tmp_path / f"{name}.wav")


@pytest.mark.parametrize("extension", ["flac", "wav"])
def test_a_recording_over_the_limit_is_refused_before_it_is_decoded(
    tmp_path, monkeypatch, extension
):
    monkeypatch.setattr(decoding, "LONGEST_RECORDING", 30)
    path = save(tmp_path / f"a.{extension}", np.zeros(40 * 16_000), 16_000)
    with pytest.raises(InputError, match="over the limit"):
        next(stream_audio(path))


@pytest.mark.parametrize("name", ["a.wav", "a.m3u8"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}/other.mp3\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(tmp_path, monkeypatch, name, playlist):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "other.mp3", chirp(16_000), 16_000)
    (tmp_path / name).write_text(playlist.format(tmp_path))
    with pytest.raises(InputError, match="cannot be decoded"):
        read_audio(tmp_path / name)


@pytest.mark.parametrize("extension", ["wav", "flac", "ogg", "aiff", "sph", *LOSSY])
def test_damaged_headers_end_only_in_clear_errors(tmp_path, extension):
    path, chance = save(tmp_path / f"a.{extension}", chirp(16_000, 0.2), 16_000), random.Random(0)
    clean = path.read_bytes()
    for _ in range(20):
        content = bytearray(clean)
        for _ in range(3):
            content[chance.randrange(min(len(clean), chance.choice([60, 2000])))] = (
                chance.randrange(256)
            )
        path.write_bytes(content)
        try:
            outcome = np.isfinite(read_audio(path)).all()
        except InputError as error:
            outcome = str(path) in str(error)
        assert outcome
