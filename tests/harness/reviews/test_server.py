"""Whom the server answers, and the sound that it serves."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
import soundfile

import breathbench as bb
from breathbench.reviews.server import serving
from breathbench.reviews.sound import COLUMNS, ROWS, STEPS, Sound


@pytest.fixture
def ask(out, opened):
    with serving(opened(out)) as server:
        url = urlsplit(server.url)

        def send(path, body=None, root=url.path, **headers):
            connection = HTTPConnection(url.netloc)
            connection.request("POST" if body else "GET", root + path, body, headers)
            reply = connection.getresponse()
            reply.content = reply.read()
            connection.close()
            return reply

        send.url = url
        yield send


def test_it_needs_the_token_its_host_and_its_origin(ask, out):
    own, port = f"http://{ask.url.netloc}", ask.url.port
    edit = json.dumps([{"id": "1", "add": [[1, 2, "cough"]]}])
    for path in "", "main.js", "review", "statuses", "0/labels", "0/samples/0", "0/tile/16/0":
        assert ask(path).status == 200
        for wrong in (
            {"root": "/"},
            {"root": ask.url.path[:-2] + "/"},
            {"root": "/%C3%A9/"},
            {"Host": f"example.invalid:{port}"},
            {"Origin": "http://example.invalid"},
        ):
            assert ask(path, **wrong).status == 403, (path, wrong)
    for origin in {}, {"Origin": "null"}, {"Origin": f"http://127.0.0.1:{port + 1}"}:
        assert ask("0/labels", edit, **origin).status == 403
        assert ask("finish", "1", **origin).status == 403
    assert "cough" not in (out / "a.TextGrid").read_text()
    assert ask("0/labels", edit, Origin=own).status == 200
    assert "cough" in (out / "a.TextGrid").read_text()
    assert ask("0/labels", "[{", Origin=own).status == 409


def test_it_listens_on_this_machine_and_serves_only_the_dataset(ask):
    sockets = psutil.Process().net_connections()
    assert {s.laddr.ip for s in sockets if s.laddr.port == ask.url.port} == {"127.0.0.1"}
    for path in (
        "2/labels",
        "2/samples/0",
        "-1/labels",
        "0/tile/17/0",
        "../server.py",
        "review.json",
    ):
        assert ask(path).status == 404, path
    assert "default-src 'none'" in ask("").getheader("Content-Security-Policy")
    assert ask("0/samples/0").getheader("Cache-Control") == "no-store"


def test_each_server_has_its_own_token(ask, out, opened):
    with serving(opened(out)) as second:
        assert urlsplit(second.url).path != ask.url.path


def test_any_stretch_of_an_m4a_is_the_samples_that_segmenters_hear(tmp_path, write_m4a):
    generator = np.random.default_rng(0)
    write_m4a(tmp_path / "a.m4a", generator.normal(0, 0.1, 20 * 44_100).astype(np.float32))
    padded = np.pad(bb.read_audio(tmp_path / "a.m4a"), 5000)
    sound = Sound(bb.load_dataset(tmp_path).recordings[0])
    for first in [318_000, -2000, *generator.integers(0, 320_000, 20).tolist()]:
        assert np.array_equal(sound.samples(first, 4000), padded[first + 5000 : first + 9000])
    sound.close()


def test_a_burst_shows_at_its_time_and_pitch_at_every_zoom(tmp_path):
    samples, middle = np.zeros(40 * 16_000), 35 * 16_000 + 8
    burst = np.cos(np.arange(-80, 81) * np.pi / 4) * np.hanning(161) / 2  # 2 kHz
    samples[middle - 80 : middle + 81] = burst
    soundfile.write(tmp_path / "a.wav", samples, 16_000)
    sound = Sound(bb.load_dataset(tmp_path).recordings[0])
    for step in STEPS:
        index, column = divmod(middle // step, COLUMNS)
        tile = sound.tile(step, index)
        assert np.frombuffer(tile, np.float32, 2 * COLUMNS)[1::2].argmax() == column
        cells = np.frombuffer(tile, np.uint8, offset=8 * COLUMNS).reshape(ROWS, COLUMNS)
        assert cells[:, column].max() == cells.max() > 0
        assert cells[::-1][ROWS // 4, column] == cells.max()
    sound.close()


def test_audio_that_has_gone_is_an_error_and_not_silence(ask, out):
    (out.parent / "study" / "b.wav").unlink()
    reply = ask("1/samples/0")
    assert (reply.status, b"no such audio file" in reply.content) == (409, True)
