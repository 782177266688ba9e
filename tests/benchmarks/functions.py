"""breathbench's public functions, each timed alone. Run as `functions.py FUNCTION ARGUMENT...`."""

import json
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from events import best_time, event_pairs

import breathbench as bb


def per_core(name, file):
    segmenter, samples = bb.create_segmenter(name), bb.read_audio(file)
    bb.segment(samples[:160_000], segmenter)
    return best_time(lambda: bb.segment(samples, segmenter), repeat=2)


def score_segments(recordings, events, seed):
    sides = event_pairs(recordings, events, int(seed))
    return best_time(lambda: bb.score_segments(*sides), repeat=15)


def first_view(*arguments):
    """From the start of `review` until the page has all that it draws first."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "breathbench", "review", *arguments, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = urlsplit(server.stdout.readline().split()[-1])
            connection = HTTPConnection(address.netloc)

            def get(path):
                connection.request("GET", address.path + path)
                response = connection.getresponse()
                assert response.status == 200, path
                return response.read()

            steps = json.loads(get("review"))["sound"]["steps"]
            for path in (
                "",
                "statuses",
                "0/labels",
                "0/levels",
                f"0/tile/{steps[len(steps) // 2]}/0",
            ):
                get(path)
            return time.perf_counter() - began
        finally:
            server.terminate()


def public(name, dataset, result):
    """The function of that name, on a dataset and a result of it, with a warm cache."""
    loaded, found = bb.load_dataset(dataset), bb.load_result(result)
    recordings, segmenter = loaded.recordings, found.segmenters[0].name
    samples = [bb.read_audio(r.audio) for r in recordings] if name == "degrade" else []
    predictions = Path(result, "predictions", f"{segmenter}.csv")
    agreement = bb.agree(dataset, predictions) if name.endswith("_agreement") else None
    with tempfile.TemporaryDirectory() as scratch:
        calls = {
            "read_audio": lambda: [bb.read_audio(r.audio).size for r in recordings],
            "degrade": lambda: [
                bb.degrade(x, bb.Condition(snr=20, reverb=0.3)).size for x in samples
            ],
            "load_dataset": lambda: bb.load_dataset(dataset),
            "validate": lambda: bb.validate(dataset),
            "read_labels": lambda: [
                bb.read_labels(r.audio.with_suffix(".txt")) for r in recordings
            ],
            "write_labels": lambda: [
                bb.write_labels(Path(scratch, f"{r.id}.TextGrid"), r.reference) for r in recordings
            ],
            "summarise": lambda: [bb.summarise(r.reference, r.duration) for r in recordings],
            "run": lambda: bb.run(dataset, segmenter),
            "segment_files": lambda: bb.segment_files(dataset, segmenter),
            "score": lambda: bb.score(dataset, predictions),
            "format_scores": lambda: bb.format_scores(found.scores),
            "save_result": lambda: bb.save_result(found, Path(scratch, "result")),
            "load_result": lambda: bb.load_result(result),
            "leaderboard": lambda: bb.format_leaderboard(bb.leaderboard([result]), "html"),
            "check": lambda: bb.check(result, result),
            "worst_recordings": lambda: bb.worst_recordings(result),
            "plot_recording": lambda: bb.plot_recording(result, recordings[0].id),
            "tune": lambda: bb.tune(dataset, segmenter),
            "measure": lambda: bb.measure(dataset),
            "agree": lambda: bb.agree(dataset, predictions),
            "format_agreement": lambda: bb.format_agreement(agreement),
            "plot_agreement": lambda: bb.plot_agreement(agreement),
            "review": lambda: bb.review(dataset, tempfile.mkdtemp(dir=scratch), serve=False),
        }
        return best_time(calls[name], repeat=2)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
