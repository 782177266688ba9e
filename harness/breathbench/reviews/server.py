"""The server behind the page. It answers only its own page, on this machine.

Every address starts with a random token. A request names a recording by its place in the list, so
no path comes from outside.
"""

import hmac
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.serving import WSGIRequestHandler, make_server

from breathbench.audio import SAMPLE_RATE
from breathbench.core.segments import IGNORE, SOUND_CLASSES
from breathbench.dataset.dataset import ReviewStatus
from breathbench.dataset.review_record import read_record
from breathbench.files.storage import digest
from breathbench.reviews.folder import Edit, ReviewFolder
from breathbench.reviews.sound import COLUMNS, ROWS, STEPS, Sound

_HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    # Voices stay out of the browser's cache.
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Stated here, since Windows' registry may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_PAGE = {file.name: file for file in Path(__file__).with_name("page").iterdir()}
_OPEN_SOUNDS = 4
_CHUNK = 10 * SAMPLE_RATE


class Server(NamedTuple):
    url: str
    # Set when the rater presses Finish.
    finished: threading.Event


class _Unlogged(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """The terminal is for notes, and each address holds the token."""


@contextmanager
def serving(folder: ReviewFolder, rater: str = "") -> Iterator[Server]:
    """Serve a review until the block ends."""
    key = digest(bytes(folder.path.resolve()))
    try:
        # A browser keeps unsent edits by port, so each folder has its usual one.
        listener = socket.create_server((_HOST, 20_000 + int(key, 16) % 12_000))
    except OSError:
        listener = socket.create_server((_HOST, 0))
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    server = Server(f"http://{_HOST}:{port}/{token}/", threading.Event())
    sounds: dict[int, Sound] = {}
    app = _guarded(f"{_HOST}:{port}", token)
    _add_routes(app, f"/{token}/", folder, sounds, server.finished, {"key": key, "rater": rater})
    with listener:
        http = make_server(
            _HOST, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno()
        )
        threading.Thread(target=http.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            http.shutdown()
            http.server_close()
            with folder.locked():  # an edit that is being saved finishes first
                for sound in list(sounds.values()):
                    sound.close()


def _guarded(host: str, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 2**24

    @app.before_request
    def check() -> None:
        given = request.path.split("/")[1].encode(errors="replace")
        # Browsers name the origin of every request that could change something.
        origin = request.headers.get("Origin", f"http://{host}" * (request.method == "GET"))
        ours = request.headers.get("Host") == host and origin == f"http://{host}"
        if not (ours and hmac.compare_digest(given, token.encode())):
            abort(403, "Open the address that `breathbench review` printed when it last started.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(ValueError)
    @app.errorhandler(OSError)
    @app.errorhandler(msgspec.DecodeError)
    def explain(error: Exception) -> Response:
        return Response(str(error).encode(errors="replace"), 409, mimetype="text/plain")

    return app


def _add_routes(
    app: Flask,
    root: str,
    folder: ReviewFolder,
    sounds: dict[int, Sound],
    finished: threading.Event,
    settings: dict[str, str],
) -> None:
    names, opening = list(folder.recordings), threading.Lock()

    def name_of(number: int) -> str:
        return names[number] if number < len(names) else abort(404)

    def sound(number: int) -> Sound:
        with opening:
            found = sounds.pop(number, None)
            if not found or found.error:
                found = Sound(folder.recordings[name_of(number)])
            sounds[number] = found
            if len(sounds) > _OPEN_SOUNDS:
                sounds.pop(next(iter(sounds))).close()
            return found

    @app.get(root)
    @app.get(f"{root}<name>")
    def page(name: str = "index.html") -> Response:
        file = _PAGE.get(name) or abort(404)
        return Response(file.read_bytes(), mimetype=_TYPES[file.suffix])

    @app.get(f"{root}review")
    def review() -> Response:
        classes = {sound.name: sound.colour for sound in SOUND_CLASSES} | {IGNORE: "#8a93a0"}
        tiles = {"columns": COLUMNS, "rows": ROWS, "steps": STEPS}
        recordings = [
            {"name": name, "duration": round(recording.duration, 6)}
            for name, recording in folder.recordings.items()
        ]
        return _json(
            **settings,
            title=folder.path.resolve().name,
            recordings=recordings,
            classes=classes,
            sound={"rate": SAMPLE_RATE, "chunk": _CHUNK, **tiles},
        )

    @app.get(f"{root}statuses")
    def statuses() -> Response:
        with folder.locked():
            record = read_record(folder.path)
        return _json(statuses=[record.get(name, ReviewStatus()) for name in names])

    @app.route(f"{root}<int:number>/labels", methods=["GET", "POST"])
    def labels(number: int) -> Response:
        name = name_of(number)
        sent = request.get_data() if request.method == "POST" else b"[]"
        edits = msgspec.json.decode(sent, type=list[Edit])
        with folder.locked():
            messages = [message for edit in edits for message in folder.apply(name, edit)]
            segments, progress = folder.segments(name), folder.progress(name)
        remove, add = progress.saved_over(segments)
        return _json(
            start=progress.start,
            segments=segments,
            doubts=progress.doubts,
            confidences=progress.confidences,
            raters=progress.raters,
            savedOver={"remove": remove, "add": add},
            messages=messages,
        )

    @app.get(f"{root}<int:number>/levels")
    def levels(number: int) -> Response:
        return _json(**{key: float(value) for key, value in sound(number).levels.items()})

    @app.get(f"{root}<int:number>/tile/<int:step>/<int:index>")
    def tile(number: int, step: int, index: int) -> Response:
        return _binary(sound(number).tile(step, index) if step in STEPS else abort(404))

    @app.get(f"{root}<int:number>/samples/<int:index>")
    def samples(number: int, index: int) -> Response:
        return _binary(sound(number).samples(index * _CHUNK, _CHUNK).tobytes())

    @app.post(f"{root}finish")
    def finish() -> Response:
        response = _json()
        response.call_on_close(finished.set)
        return response


def _json(**values: object) -> Response:
    return Response(msgspec.json.encode(values), mimetype="application/json")


def _binary(content: bytes) -> Response:
    return Response(content, mimetype="application/octet-stream")
