"""The recipes, against stand-in archives on a loopback server. No real host is contacted."""

import csv
import hashlib
import io
import shutil
import ssl
import subprocess
import tarfile
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
import requests
import soundfile
import soxr

from breathbench import InputError, Segment, load_dataset
from breathbench_datasets.public import (
    after_cardio,
    downloading,
    meetings_dev,
    phone_dev,
    respiro,
    respiro_dev,
)
from breathbench_datasets.public import breathbench_datasets as corpora
from breathbench_datasets.public import files as raw_files
from breathbench_datasets.public.downloading import Remote, download_file

BULK = np.random.default_rng(0).bytes(300_000)


class Host(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests = {}, []
        # How many bytes each of the next responses sends before the line drops.
        self.cuts, self.ranges = [], True
        # The status and Retry-After of each of the next responses.
        self.refusals = []

    def offer(self, name, content, pinned=True):
        self.files[name] = content
        checksum = f"sha256:{hashlib.sha256(content).hexdigest()}" if pinned else None
        return Remote(f"{self.url}/{name}", checksum)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, name = self.server, unquote(self.path[1:])
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if host.ranges else 0
        host.requests.append((name, start))
        if host.refusals:
            status, wait = host.refusals.pop(0)
            self.send_response(status)
            self.send_header("Retry-After", wait)
            self.end_headers()
            return
        version = zlib.crc32(host.files.get(name, b""))
        if self.headers.get("If-Range", f'"{version}"') != f'"{version}"':
            start = 0
        if name not in host.files or start >= len(host.files[name]):
            self.send_error(416 if name in host.files else 404)
            return
        content = host.files[name][start:]
        self.send_response(206 if start else 200)
        self.send_header("ETag", f'"{version}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: host.cuts.pop(0) if host.cuts else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def host(monkeypatch, empty_cache):
    server, get = Host(), requests.get

    def only_here(url, **options):
        assert url.startswith(f"{server.url}/")
        return get(url, **options)

    monkeypatch.setattr(requests, "get", only_here)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloading, "_PAUSE_S", 0)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def archive(files, links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            tar.addfile(link)
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def encoded(samples, rate=16_000, format="WAV"):
    soundfile.write(file := io.BytesIO(), samples, rate, format=format)
    return file.getvalue()


def stand_in(name, seconds):
    """Silence after a few samples that make it unlike any other recording."""
    samples = np.zeros(round(seconds * 1_000) + 8, np.int16)
    samples[:8] = np.random.default_rng(zlib.crc32(name.encode())).integers(-999, 999, 8)
    return encoded(samples, 1_000)


def test_a_download_resumes_where_the_line_dropped(host, tmp_path):
    host.cuts = [2**16, 2**17]
    assert download_file(host.offer("a", BULK), tmp_path).read_bytes() == BULK
    assert [start for _, start in host.requests] == [0, 2**16, 3 * 2**16]


@pytest.mark.parametrize("pinned", [True, False])
def test_a_download_goes_on_for_as_long_as_it_advances(host, tmp_path, pinned):
    host.cuts = [10_000, 0, 0, 0] * 8
    assert download_file(host.offer("a", BULK, pinned), tmp_path).read_bytes() == BULK


def test_a_download_that_keeps_starting_again_ends(host, tmp_path):
    host.cuts, host.ranges = [10_000] * 99, False
    with pytest.raises(InputError, match="broke off"):
        download_file(host.offer("a", BULK), tmp_path)
    assert len(host.requests) == 5


def test_a_file_that_changes_midway_is_not_joined_to_its_old_start(host, tmp_path):
    class Changing(list):
        def pop(self, index):
            host.files["a"] = BULK[::-1]
            return super().pop(index)

    host.cuts = Changing([10_000])
    assert download_file(host.offer("a", BULK, False), tmp_path).read_bytes() == BULK[::-1]


@pytest.mark.parametrize("status", [429, 503])
def test_a_server_s_retry_after_is_obeyed(host, tmp_path, monkeypatch, caplog, status):
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    host.refusals = [(status, "40")]
    assert download_file(host.offer("a", BULK), tmp_path).read_bytes() == BULK
    assert waits == [40]
    assert "a pause of 40 s" in caplog.text


@pytest.mark.skipif(not shutil.which("openssl"), reason="the openssl program is not installed")
def test_an_untrusted_certificate_is_called_that(host, tmp_path):
    pem = tmp_path / "server.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with Host() as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        host.url = secure.url.replace("http:", "https:")
        threading.Thread(target=secure.handle_request, daemon=True).start()
        with pytest.raises(InputError, match=r"certificate is not trusted.*REQUESTS_CA_BUNDLE"):
            download_file(host.offer("a", BULK), tmp_path)


def test_a_later_run_resumes_too(host, tmp_path):
    remote, host.cuts = host.offer("a", BULK), [2**16, 0, 0, 0, 0]
    with pytest.raises(InputError, match="Run the command again to resume"):
        download_file(remote, tmp_path)
    assert not (tmp_path / "a").exists()
    assert download_file(remote, tmp_path).read_bytes() == BULK
    assert host.requests[-1] == ("a", 2**16)


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("pinned", [True, False])
@pytest.mark.parametrize("kept", [BULK[:99], BULK, b"wrong", BULK + b"more"], ids=len)
def test_whatever_was_kept_the_download_is_right(host, tmp_path, kept, pinned, ranges):
    (tmp_path / "a.part").write_bytes(kept)
    host.ranges = ranges
    assert download_file(host.offer("a", BULK, pinned), tmp_path).read_bytes() == BULK


def test_a_corrupt_download_is_deleted(host, tmp_path):
    remote = host.offer("a", BULK)
    host.files["a"] = BULK[::-1]
    with pytest.raises(InputError, match="does not have its published checksum"):
        download_file(remote, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_missing_or_endless_file_is_not_tried_again(host, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="HTTP 404"):
        download_file(Remote(f"{host.url}/gone"), tmp_path)
    monkeypatch.setattr(downloading, "_LARGEST", 1000)
    with pytest.raises(InputError, match="far larger"):
        download_file(host.offer("a", BULK), tmp_path)
    assert len(host.requests) == 2


@pytest.fixture
def small_respiro(host, monkeypatch):
    """One utterance in each split. Returns the audio by its path in the archives."""
    audio = {}
    for split, id in ("dev", "7_1_0_0"), ("test", "8_1_0_0"):
        table = f'path,breath\n{id},"[[0.5, 0.75]]"\n'.encode()
        place = f"LibriTTS_R/{split}-clean/{id[0]}/1"
        files = {f"{place}/._{id}.wav": b"\0", f"{place}/{id}.wav": stand_in(id, 1)}
        monkeypatch.setitem(respiro.LABELS, split, host.offer(f"{split}-clean.csv", table))
        monkeypatch.setitem(
            respiro.AUDIO, split, host.offer(f"{split}_clean.tar.gz", archive(files))
        )
        audio |= files
    return audio


def test_a_corpus_is_announced_prepared_and_kept(host, small_respiro, caplog, empty_cache):
    (corpus,) = (corpus for corpus in corpora() if corpus.name == "respiro")
    assert not corpus.ready()
    dataset = load_dataset("respiro")
    assert corpus.ready()
    assert [(r.id, r.speaker, r.split, r.reference) for r in dataset.recordings] == [
        ("7_1_0_0", "7", "dev", ((0.5, 0.75, "breath"),)),
        ("8_1_0_0", "8", "test", ((0.5, 0.75, "breath"),)),
    ]
    assert (dataset.corpus, dataset.card.scoring.match) == ("librispeech", "shorter")
    assert all(fact in caplog.text for fact in ("2.6 GB", "CC BY 4.0", "arXiv:2402.00288"))
    assert not list(empty_cache.rglob("*.tar.gz"))
    assert load_dataset("respiro") == dataset
    assert len(host.requests) == 4


def test_a_damaged_corpus_is_prepared_again(small_respiro):
    dataset = load_dataset("respiro")
    (dataset.folder / "labels" / "7_1_0_0.txt").write_text("")
    assert load_dataset("respiro") == dataset


def test_two_runs_download_once(host, small_respiro):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(load_dataset, ["respiro"] * 2)
    assert first == second
    assert len(host.requests) == 4


@pytest.mark.parametrize("unpacked", [True, False])
def test_the_user_s_copy_saves_the_download(host, small_respiro, tmp_path, unpacked):
    copy = small_respiro if unpacked else {k: v for k, v in host.files.items() if "tar" in k}
    for name, content in copy.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    before = sorted(tmp_path.rglob("*"))
    dataset = load_dataset("respiro", source=tmp_path)
    assert len(dataset.recordings) == 2
    assert [name for name, _ in host.requests] == ["dev-clean.csv", "test-clean.csv"]
    assert sorted(tmp_path.rglob("*")) == before
    assert load_dataset("respiro") == dataset


def test_a_wrong_copy_is_refused_and_harms_nothing(host, small_respiro, tmp_path):
    dataset = load_dataset("respiro")
    with pytest.raises(InputError, match=r"lacks dev_clean\.tar\.gz"):
        load_dataset("respiro", source=tmp_path)
    (tmp_path / "dev_clean.tar.gz").write_bytes(b"something else")
    with pytest.raises(InputError, match="differs from"):
        load_dataset("respiro", source=tmp_path)
    assert (tmp_path / "dev_clean.tar.gz").exists()
    host.files.clear()
    assert load_dataset("respiro") == dataset


def test_an_archive_cannot_write_outside_its_folder(host, small_respiro, monkeypatch, tmp_path):
    escape = "../" * 12 + str(tmp_path)
    files = {f"{escape}/7_1_0_0.wav": stand_in("a", 1), f"{tmp_path}/b": b"x", "out/c": b"x"}
    links = [("out", str(tmp_path)), ("7_1_0_0.wav", str(tmp_path / "d"))]
    monkeypatch.setitem(respiro.AUDIO, "dev", host.offer("dev_clean.tar.gz", archive(files, links)))
    assert not load_dataset("respiro").recordings[0].audio.is_symlink()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (archive({}), r"lacks 7_1_0_0\.wav"),
        (archive({"7_1_0_0.wav": BULK[:900]})[:500], "is damaged"),
        (archive({"7_1_0_0.wav": bytes(10**5)}), "far larger"),
    ],
    ids=["incomplete", "cut off", "bomb"],
)
def test_a_bad_archive_is_refused(host, small_respiro, monkeypatch, content, message):
    monkeypatch.setattr(raw_files, "_LARGEST_MEMBER", 10**4)
    monkeypatch.setitem(respiro.AUDIO, "dev", host.offer("dev_clean.tar.gz", content))
    with pytest.raises(InputError, match=message):
        load_dataset("respiro")


def test_respiro_dev_joins_cuts_and_checks_its_clips(host, monkeypatch, tmp_path):
    ramp = np.arange(20_000, dtype=np.int16)
    clip = respiro_dev.clip_hash(ramp[1_000:17_000], [Segment(0.25, 0.5, "breath")])
    header = "id,librispeech_utterances,start_sample,sample_count,hash"
    (tmp_path / "cuts.csv").write_text(f"{header}\n7_1,7-1 7-2,1000,16000,{clip}\n")
    (tmp_path / "rows.csv").write_text("7_1,0,0.25,speech\n7_1,0.9,1,ignore\n")
    monkeypatch.setattr(respiro_dev, "TABLES", tmp_path)
    table = b'path,breath\n7_1,"[[0.25, 0.5], [0.85, 1.0], [1.5, 2.0]]"\n'
    monkeypatch.setitem(respiro.LABELS, "dev", host.offer("dev-clean.csv", table))

    def offer(samples):
        parts = {"7-1.flac": samples[:9_000], "7-2.flac": samples[9_000:]}
        files = {name: encoded(part, format="FLAC") for name, part in parts.items()}
        monkeypatch.setattr(respiro_dev, "AUDIO", host.offer("dev-clean.tar.gz", archive(files)))

    offer(ramp + 1)
    with pytest.raises(InputError, match="are not those of respiro-dev"):
        load_dataset("respiro-dev")
    offer(ramp)
    (recording,) = load_dataset("respiro-dev").recordings
    assert recording.reference == ((0, 0.25, "speech"), (0.25, 0.5, "breath"), (0.9, 1, "ignore"))
    assert np.array_equal(soundfile.read(recording.audio, dtype="int16")[0], ramp[1_000:17_000])


def test_after_cardio_checks_its_labels_and_each_recording(host, monkeypatch):
    name = "d01_P07_6_0_clip_1"
    labels = {f"{name}.txt": b"0\t1\tb\n1\t2\t s\n2\t3\tbs\n3\t4\tl\n"}
    labels["d19_P26_5_0_clip_3.txt"] = b"0\t1\tb\n"  # whose audio is not published
    monkeypatch.setattr(after_cardio, "LABELS_HASH", after_cardio.labels_hash(labels))
    monkeypatch.setattr(after_cardio, "AUDIO_FOLDER", host.url)
    changed = archive({f"top/gt_label/{name}.txt": b""})
    monkeypatch.setattr(after_cardio, "LABELS", host.offer("labels.tar.gz", changed, False))
    with pytest.raises(InputError, match="does not hold the published labels"):
        load_dataset("after-cardio")
    host.offer("labels.tar.gz", archive({f"top/gt_label/{k}": v for k, v in labels.items()}))
    host.offer(f"{name}.wav", stand_in(name, 4)[:999])
    with pytest.raises(InputError, match="cut off"):
        load_dataset("after-cardio")
    host.offer(f"{name}.wav", stand_in(name, 4))
    (recording,) = load_dataset("after-cardio").recordings
    assert (recording.speaker, recording.reference) == ("P07", ((0, 1, "breath"), (2, 3, "breath")))


def test_phone_dev_says_how_to_get_its_audio(host, tmp_path):
    for source in None, tmp_path:
        with pytest.raises(InputError, match=r"(?s)Coswara-Data.*--source 20200413"):
            load_dataset("phone-dev", source=source)
    assert not host.requests


def test_phone_dev_joins_and_fades_its_pieces(monkeypatch, tmp_path):
    cuts = ["p,a,0,0.5,speech", "p,a,1,1.25,speech", "p,a,0,0.25,silence", "p,a,0.5,1,cough"]
    (tmp_path / "phone-dev").mkdir()
    (tmp_path / "phone-dev/cuts.csv").write_text("\n".join(["speaker,task,start,end,kind", *cuts]))
    monkeypatch.setattr(phone_dev, "DATA", tmp_path)
    (tmp_path / "p").mkdir()
    soundfile.write(tmp_path / "p/a.wav", np.full((48_000, 2), 0.25), 48_000)
    with pytest.raises(InputError, match=r"p/a\.wav ends before 1\.25 s"):
        load_dataset("phone-dev", source=tmp_path)
    soundfile.write(tmp_path / "p/a.wav", np.full((96_000, 2), 0.25), 48_000)
    dataset = load_dataset("phone-dev", source=tmp_path)
    (recording,) = dataset.recordings
    assert recording.reference == ((0, 0.75, "speech"), (1, 1.5, "cough"))
    samples = soundfile.read(recording.audio)[0]
    assert samples[8_000:8_100] == pytest.approx(np.minimum(np.arange(100) / 79, 1) / 4, abs=1e-4)
    assert dataset.card.spliced


def test_phone_dev_rebuilds_from_a_batch(shared, tmp_path, caplog):
    """At 16 kHz the stand-in gives the very samples. Another rate gives them but for resampling."""
    original = load_dataset(shared / "data/phone-dev")
    for rates in [16_000], [48_000, 44_100]:
        for number, file in enumerate(sorted(shared.glob("data/coswara-dev/*/*.flac"))):
            (folder := tmp_path / "20200413" / file.parent.name).mkdir(parents=True, exist_ok=True)
            rate = rates[number % len(rates)]
            samples = soxr.resample(soundfile.read(file)[0], 16_000, rate)
            soundfile.write(folder / f"{file.stem}.wav", samples, rate)
        rebuilt = load_dataset("phone-dev", source=tmp_path)
        assert (rebuilt.fingerprint == original.fingerprint) == (rates == [16_000])
        assert ("not exactly those" in caplog.text) == (rates != [16_000])
        for ours, theirs in zip(rebuilt.recordings, original.recordings, strict=True):
            assert (ours.id, ours.reference) == (theirs.id, theirs.reference)
            a, b = (soundfile.read(recording.audio)[0] for recording in (ours, theirs))
            assert np.std(a - b) < 0.02 * np.std(b)


def test_meetings_dev_is_checked_file_by_file(host, monkeypatch, tmp_path):
    contents = {
        "trñ00.wav": stand_in("a", 2),
        "debug.train.rttm": b"SPEAKER trn00 1 0.5 1.0 <NA> <NA> MEE068 <NA> <NA>\n",
    }
    rows = [f"{name},{host.offer(name, c).checksum[7:]},g" for name, c in contents.items()]
    (tmp_path / "meetings-dev").mkdir()
    (tmp_path / "meetings-dev/files.csv").write_text(
        "\n".join(["file,sha256,group", *rows]), "utf-8"
    )
    monkeypatch.setattr(meetings_dev, "DATA", tmp_path)
    monkeypatch.setattr(meetings_dev, "FOLDER", host.url)
    (recording,) = load_dataset("meetings-dev").recordings
    assert (recording.id, recording.reference) == ("trn00", ((0.5, 1.5, "speech"),))
    assert recording.speaker == "g"
    (tmp_path / "trñ00.wav").write_bytes(stand_in("b", 2))
    with pytest.raises(InputError, match="differs from"):
        load_dataset("meetings-dev", source=tmp_path)


def real_labels(host, monkeypatch, shared):
    """Serve Respiro-en's own files under their pinned checksums."""
    for split, remote in list(respiro.LABELS.items()):
        served = host.offer(
            remote.name, (shared / "data/respiro-labels" / remote.name).read_bytes()
        )
        monkeypatch.setitem(respiro.LABELS, split, remote._replace(url=served.url))


def breaths_in(dataset):
    return sum(label == "breath" for r in dataset.recordings for _, _, label in r.reference)


def test_respiro_dev_rebuilds_sample_for_sample(host, monkeypatch, shared):
    """Four utterances are the real ones. The others are their clips, put back among silence."""
    original, utterances = shared / "data/respiro-dev", {}
    with (original / "cuts.csv").open() as file:
        for cut in csv.DictReader(file):
            samples = soundfile.read(original / "audio" / f"{cut['id']}.flac", dtype="int16")[0]
            first, *others = cut["librispeech_utterances"].split()
            known = utterances.get(first, np.zeros(0, np.int16))
            start, end = int(cut["start_sample"]), int(cut["start_sample"]) + len(samples)
            utterances[first] = np.pad(known, (0, max(end - len(known), 0) + 99))
            utterances[first][start:end] = samples
            for other in others:
                utterances.setdefault(other, np.zeros(1, np.int16))
    files = {f"{name}.flac": encoded(samples) for name, samples in utterances.items()}
    files |= {
        path.name: path.read_bytes() for path in (shared / "data/librispeech-sources").iterdir()
    }
    monkeypatch.setattr(respiro_dev, "AUDIO", host.offer("dev-clean.tar.gz", archive(files)))
    real_labels(host, monkeypatch, shared)
    rebuilt = load_dataset("respiro-dev")
    assert rebuilt.fingerprint == load_dataset(original).fingerprint
    assert (breaths_in(rebuilt), len({r.speaker for r in rebuilt.recordings})) == (91, 33)
    host.files.clear()
    shutil.rmtree(rebuilt.folder)
    assert load_dataset("respiro-dev", source=original) == rebuilt


def test_respiro_with_its_real_labels(host, monkeypatch, shared):
    real_labels(host, monkeypatch, shared)
    for split, remote in list(respiro.AUDIO.items()):
        ids = [
            line.split(b",")[0].decode() for line in host.files[f"{split}-clean.csv"].splitlines()
        ]
        files = {f"LibriTTS_R/{id}.wav": stand_in("", 35) for id in ids[1:]}
        monkeypatch.setitem(respiro.AUDIO, split, host.offer(remote.name, archive(files)))
    dataset = load_dataset("respiro")
    assert (len(dataset.recordings), breaths_in(dataset)) == (975, 880)
    assert dataset.annotated == ("breath",)


def test_after_cardio_with_its_real_labels(host, shared, tmp_path):
    labels = shutil.copytree(
        shared / "data/after-cardio-labels/gt_label",
        tmp_path / "gt_label",
        copy_function=shutil.copyfile,
    )
    Path(labels).chmod(0o700)
    for path in Path(labels).iterdir():
        if path.stem not in after_cardio.WITHOUT_AUDIO:
            (tmp_path / f"{path.stem}.wav").write_bytes(stand_in("", 130))
    dataset = load_dataset("after-cardio", source=tmp_path)
    assert (len(dataset.recordings), breaths_in(dataset)) == (385, 3438)
    assert len({recording.speaker for recording in dataset.recordings}) == 58
    assert not host.requests
