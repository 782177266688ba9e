"""What is timed, and beside what. Nothing is made or run until a row's timings are called."""

from collections.abc import Callable
from typing import NamedTuple

from measuring import Timing, call, command, process, script

PUBLISHED = ("threshold", "stft", "autoencoder", "silero", "pyannote", "breathgru")
FUNCTIONS = (
    *("read_audio", "degrade", "load_dataset", "validate", "read_labels", "write_labels"),
    *("summarise", "run", "segment_files", "score", "format_scores", "save_result"),
    *("load_result", "leaderboard", "check", "worst_recordings", "plot_recording"),
    *("measure", "agree", "format_agreement", "plot_agreement", "review", "tune"),
)
PLUS = "-s", "breathgru-plus"
PANDAS = "`import pandas`", process("-c", "import pandas", repeat=5)
TORCH = "`import torch`", process("-c", "import torch", repeat=3)


class Row(NamedTuple):
    work: str
    ours: Callable[[], Timing]
    against: str
    peer: Callable[[], Timing]


def after(first, timing):
    """`timing`, once `first` has run to fill a cache."""
    return lambda: (first(), timing())[1]


def times(count, timing):
    return lambda: timing()._replace(seconds=count * timing().seconds)


def segmenting(inputs):
    minute, hour = inputs.audio(1), inputs.audio(60)
    ours = command("segment", minute, cold=True, repeat=6)
    stock = script("peers", "silero", minute, repeat=3)
    yield Row("`segment`, 1 min", ours, "a script with stock Silero", stock)
    yield Row("`segment`, 1 min", ours, *TORCH)
    compiled = script("peers", "bigru", minute)  # librosa compiles its functions once
    peer = after(compiled, script("peers", "bigru", hour, cores=1))
    for name in ("breathgru", "breathgru-plus"):
        ours = command("segment", hour, "-s", name, cores=1, cold=True)
        yield Row(f"`segment -s {name}`, 1 h, one core", ours, "librosa and the torch BiGRU", peer)
    for name, minutes in (("silero", 10), ("pyannote", 5)):
        ours, peer = (
            call(module, "per_core", name, inputs.audio(minutes), cores=1)
            for module in ("functions", "peers")
        )
        yield Row(f"`{name}`, {minutes} min in memory, one core", ours, "the stock library", peer)


def running(inputs):
    corpus, six = inputs.corpus(60), [part for name in PUBLISHED for part in ("-s", name)]
    downloaded = command("run", inputs.corpus(2), "-s", "pyannote", cold=True)
    run = "run", corpus, *six
    cache = {"BREATHBENCH_CACHE": inputs.folder / "cache-of-six"}
    first = after(downloaded, command(*run, cores=2, **cache))
    compiled = script("peers", "bigru", inputs.audio(1))
    peer = after(compiled, call("peers", "loop", corpus, cores=2))
    yield Row("`run`, six segmenters, 60 x 1 min, two cores", first, "a loop over three", peer)
    for work, flags in (("again", []), ("with another `--overlap`", ["--overlap", 0.3])):
        again = after(first, command(*run, *flags, cores=2, repeat=3, **cache))
        yield Row(f"The same {work}", again, "the first run", first)
    for size in (60, 2):
        run = "run", inputs.corpus(size), *PLUS, "--no-cache"
        checked = command("validate", inputs.corpus(size))
        clean = times(10, after(checked, command(*run, repeat=2)))
        work = f"`run --robustness -s breathgru-plus`, {size} x 1 min"
        yield Row(work, after(checked, command(*run, "--robustness")), "ten clean runs", clean)


def tuning(inputs):
    downloaded = command("run", inputs.corpus(2), "-s", "pyannote", cold=True)
    for size in (8, 2):
        run = "run", inputs.corpus(size)
        tuned = after(downloaded, command(*run, "--tune", "--folds", 2, cold=True))
        plain = after(downloaded, command(*run, cold=True))
        yield Row(f"`run --tune --folds 2`, all seven, {size} x 1 min", tuned, "`run`", plain)
    for size in (60, 2):
        tune, run = (command(c, inputs.corpus(size), *PLUS, cold=True) for c in ("tune", "run"))
        yield Row(f"`tune -s breathgru-plus`, {size} x 1 min", tune, "`run`", run)


def scoring(inputs):
    def timed(module, function, recordings, events):
        return call(module, function, recordings, events, inputs.seed, cores=1)

    for recordings, events in ((453, 30), (1, 10_000)):
        ours = timed("functions", "score_segments", recordings, events)
        peer = timed("peers", "mir_eval_f1", recordings, events)
        work = f"All metrics, {recordings} x {events:,} events in memory"
        yield Row(work, ours, "mir_eval, event F1 alone", peer)
    larger = timed("functions", "score_segments", 1, 100_000)
    yield Row("All metrics, 1 x 100,000 events in memory", larger, "10,000 events", ours)
    for recordings in (453, 1):
        folders = [inputs.labels(side, recordings) for side in ("references", "predictions")]
        ours = command("score", *folders, repeat=4)
        peer = script("peers", "score_files", *folders, repeat=2)
        work = f"`score`, {recordings} x 30 events in files"
        yield Row(work, ours, "sed_eval and pyannote.metrics", peer)


def study(inputs):
    for size, corpus in (("60 x 1 min", inputs.corpus(60)), ("2 x 1 min", inputs.corpus(2))):
        out = "--out", inputs.fresh
        segment = "`segment`", command("segment", corpus, *out, cold=True, repeat=2)
        measure = command("measure", corpus, *PLUS, *out, cold=True, repeat=2)
        yield Row(f"`measure -s breathgru-plus`, {size}", measure, *segment)
        agree = command("agree", corpus, *PLUS, cold=True, repeat=2)
        yield Row(f"`agree -s breathgru-plus`, {size}", agree, *segment)
        plot = inputs.folder / "agreement.png"
        raters = command("agree", corpus, corpus, "--plot", plot, repeat=2)
        yield Row(f"`agree --plot` of two raters, {size}", raters, *PANDAS)
        view = call("functions", "first_view", corpus, *out, *PLUS, cold=True, repeat=2)
        yield Row(f"`review -s breathgru-plus` to its first view, {size}", view, *segment)
    hour = inputs.corpus(1, 60)
    segment = "`segment`", command("segment", hour, "--out", inputs.fresh, cold=True)
    measure = command("measure", hour, *PLUS, "--out", inputs.fresh, cold=True)
    yield Row("`measure -s breathgru-plus`, 1 x 1 h", measure, *segment)
    for size, corpus in (("1 x 1 min", inputs.corpus(1)), ("1 x 1 h", hour)):
        view = call("functions", "first_view", corpus, "--out", inputs.fresh, cold=True, repeat=2)
        yield Row(f"`review` of labels to its first view, {size}", view, *PANDAS)


def commands(inputs):
    for argument in ("--help", "list"):
        yield Row(f"`{argument}`", command(argument, repeat=5), *PANDAS)
    for rows, recordings in ((20, 453), (2, 10)):
        result = inputs.result(rows, recordings)
        for work, arguments in {
            "`leaderboard`": ["leaderboard", result],
            "`leaderboard --format html`": ["leaderboard", result, "--format", "html"],
            "`check` of two results": ["check", result, result],
            "`inspect`": ["inspect", result],
        }.items():
            size = f"{rows} segmenters x {recordings} recordings"
            yield Row(f"{work}, {size}", command(*arguments, repeat=2), *PANDAS)
    for size in (60, 2):
        ours = command("validate", inputs.corpus(size), cold=True, repeat=2)
        yield Row(f"`validate`, {size} x 1 min", ours, *PANDAS)
    yield Row("`conform stft`", command("conform", "stft", repeat=2), *PANDAS)


def memory(inputs):
    day, hour = inputs.corpus(1, 600), inputs.corpus(1, 60)
    large, small = (command("segment", c, "--out", inputs.fresh, cold=True) for c in (day, hour))
    yield Row("`segment`, 10 h", large, "1 h", small)
    noisy = "-s", "threshold", "--condition", "snr=20"
    large, small = (command("run", c, *noisy, cold=True) for c in (day, hour))
    yield Row(f"`run {' '.join(noisy)}`, 10 h", large, "1 h", small)
    for name, spec, flags in (
        ("run", "stft", []),
        ("train", "breathgru-plus:epochs=0.01", ["--out", inputs.fresh]),
    ):
        large, small = (
            command(name, inputs.corpus(size), "-s", spec, *flags, cold=True) for size in (600, 60)
        )
        yield Row(f"`{name} -s {spec}`, 600 x 1 min", large, "60 x 1 min", small)


def functions(inputs):
    for name in FUNCTIONS:
        large, small = (
            call("functions", "public", name, inputs.corpus(size), inputs.stft_result(size))
            for size in (60, 2)
        )
        yield Row(f"`{name}()`, 60 x 1 min", large, "2 x 1 min", small)


TABLES = {
    "Segmenting": segmenting,
    "Running": running,
    "Tuning": tuning,
    "Scoring": scoring,
    "A study": study,
    "Other commands": commands,
    "Memory": memory,
    "Python functions": functions,
}
