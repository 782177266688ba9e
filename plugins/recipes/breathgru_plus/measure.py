"""Every figure in the model's documentation."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
import pandas as pd
from tabulate import tabulate

import breathbench
from breathbench import BREATH, SPEECH, Condition
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from breathbench_plugins.neural.spectrum import RATE
from recipes.breathgru_plus import data
from recipes.breathgru_plus.pasted import pasted_breaths
from recipes.corpus import FOLDER
from recipes.intervals import (
    breaths_by_speaker,
    f1,
    interval,
    resampled_f1,
)

Rows = Iterator[tuple[str, str]]

_SENSITIVITIES = (-1, -0.5, 0, 0.5, 1, 1.5)
_SILEROS = [
    f"silero:threshold={threshold},min_silence_duration_ms={silence}"
    for threshold in (0.5, 0.8)
    for silence in (100, 150, 200)
]
_CONDITIONS = ("gain=-30", "gain=20", "mp3=32", "rate=8000", "snr=30", "snr=20", "reverb=0.3")


@click.command()
@click.argument("folder", type=FOLDER)
@click.option("--model", type=FOLDER, help="A model folder, in place of the shipped one.")
def main(folder: Path, model: Path | None) -> None:
    """FOLDER holds respiro-dev, librispeech-train, noise and coswara-app-samples."""
    segmenter = BreathGRUPlus(model=model)
    segmenter.load()
    respiro = breathbench.load_dataset(folder / "respiro-dev")
    noises = data.noises(folder / "noise", held_out=True)
    rows = [
        *_real_speech(respiro, model),
        *_conditions(respiro, noises, model),
        *_boundaries(segmenter, data.readers(folder / "librispeech-train", held_out=True)),
        *_no_speech(segmenter, noises, folder / "coswara-app-samples"),
    ]
    click.echo(tabulate(rows, ["Measure", "Value"], tablefmt="github", disable_numparse=True))


def _real_speech(dataset: breathbench.Dataset, model: Path | None) -> Rows:
    tuned = [BreathGRUPlus(model=model, sensitivity=value) for value in _SENSITIVITIES]
    families: dict[str, tuple[str | BreathGRUPlus, Sequence[str | BreathGRUPlus]]] = {
        "breathgru-plus": (BreathGRUPlus(model=model), tuned),
        "silero": ("silero", _SILEROS),
    }
    draws = []
    for name, (default, settings) in families.items():
        result = _benchmark(dataset, default)
        draws.append(resampled_f1(breaths_by_speaker(result).to_numpy()[None]))
        yield f"{name}: breath event F1", _f1(result.scores) + f" ({interval(draws[-1])})"
        yield from _rows(name, result.scores, "event_precision", "event_recall", "time_recall")
        yield from _rows(name, result.scores, "time_f1", label=SPEECH)
        counts = np.stack([breaths_by_speaker(_benchmark(dataset, s)) for s in settings])
        each = ", ".join(f"{value:.3f}" for value in f1(counts.sum(axis=1)))
        yield f"{name}: breath event F1 at each setting", each
        # Each speaker is scored at the setting that suits all the others best.
        chosen = f1(counts.sum(axis=1, keepdims=True) - counts).argmax(axis=0)
        crossed = counts[chosen, np.arange(len(chosen))]
        value = f"{f1(crossed.sum(axis=0)):.3f} ({interval(resampled_f1(crossed[None]))})"
        yield f"{name}: the same, cross-validated by speaker", value
    yield "breathgru-plus minus silero, paired", interval(draws[0] - draws[1])


def _conditions(
    dataset: breathbench.Dataset, noises: breathbench.Dataset, model: Path | None
) -> Rows:
    with tempfile.TemporaryDirectory() as unseen:
        for clip in noises.recordings:
            shutil.copy(clip.audio, unseen)
        conditions = {text: Condition.parse(text) for text in _CONDITIONS}
        conditions["snr=30, held-out noise"] = Condition(snr=30, noise=Path(unseen))
        for name, condition in conditions.items():
            result = _benchmark(dataset, BreathGRUPlus(model=model), condition)
            yield f"{name}: breath event F1", _f1(result.scores)


def _boundaries(segmenter: BreathGRUPlus, readers: breathbench.Dataset) -> Rows:
    pasted = {str(number): pair for number, pair in enumerate(pasted_breaths(readers))}
    demo = {
        recording.id: (breathbench.read_audio(recording.audio), list(recording.reference or ()))
        for recording in breathbench.load_dataset("demo").split("test").recordings
    }
    for name, items in (("synthetic demo", demo), ("pasted breaths", pasted)):
        scores = breathbench.score_segments(
            {key: reference for key, (_, reference) in items.items()},
            {key: segmenter.segment(samples) for key, (samples, _) in items.items()},
            annotated=[SPEECH],
        )
        title = f"{name} ({scores['reference_events'].iloc[0]} breaths)"
        yield from _rows(title, scores, "event_f1", "onset_error", "offset_error")


def _no_speech(segmenter: BreathGRUPlus, noises: breathbench.Dataset, coswara: Path) -> Rows:
    dither = np.asarray(np.random.default_rng(0).integers(-1, 2, 60 * RATE) / 2**15, np.float32)
    for name, samples in (("digital silence", np.zeros_like(dither)), ("16-bit dither", dither)):
        yield f"a minute of {name}: events", str(len(segmenter.segment(samples)))
    marked = sum(
        end - start
        for clip in noises.recordings
        for start, end, _ in segmenter.segment(breathbench.read_audio(clip.audio))
    )
    total = sum(clip.duration for clip in noises.recordings)
    yield "held-out noise alone: time marked", f"{marked / total:.1%} of {total:.0f} s"
    for name in ("breathing-deep.mp3", "breathing-shallow.mp3"):
        samples = breathbench.read_audio(coswara / name)
        found = segmenter.segment(samples)
        breaths = sum(segment.label == BREATH for segment in found)
        speech = sum(end - start for start, end, label in found if label == SPEECH)
        yield name, f"{breaths} breaths, {speech * RATE / len(samples):.1%} speech"


def _benchmark(
    dataset: breathbench.Dataset, segmenter: str | BreathGRUPlus, condition: Condition | None = None
) -> breathbench.Result:
    return breathbench.benchmark(dataset, [segmenter], condition=condition, match="shorter", jobs=1)


def _value(scores: pd.DataFrame, label: str, metric: str) -> str:
    return f"{scores.set_index(['label', 'metric'])['value'][label, metric]:.3f}"


def _f1(scores: pd.DataFrame) -> str:
    return _value(scores, BREATH, "event_f1")


def _rows(name: str, scores: pd.DataFrame, *metrics: str, label: str = BREATH) -> Rows:
    for metric in metrics:
        yield f"{name}: {label} {metric.replace('_', ' ')}", _value(scores, label, metric)


if __name__ == "__main__":
    main()
