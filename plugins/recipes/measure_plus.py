"""Every figure in docs/breathgru-plus.md: `python -m recipes.measure_plus DATA WORK`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import click
import numpy as np
from tabulate import tabulate

import breathbench
from breathbench import BREATH, COUGH, SAMPLE_RATE, SPEECH, Condition, Dataset, Result
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from recipes import data

Rows = Iterator[tuple[str, str]]

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_CONDITIONS = ("gain=-30", "gain=20", "mp3=32", "rate=8000", "reverb=0.3", "snr=20", "snr=10")


@click.command()
@click.argument("folder", type=_FOLDER)
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--model", type=_FOLDER, help="A model folder, in place of the shipped one.")
def main(folder: Path, work: Path, model: Path | None) -> None:
    """FOLDER holds the training audio and the four -dev sets. WORK is for files made on the way."""
    segmenter = BreathGRUPlus(model=model)
    segmenter.load()
    held_out = data.labelled(folder, work, held_out=True)
    noises = {name: data.copied(held_out[name], work / name) for name in data.NOISES}
    rows = [
        *_benchmarks(folder, noises, BreathGRUPlus(model=model)),
        *_coswara(breathbench.load_dataset(folder / "coswara-dev"), segmenter),
        *_onsets(held_out["librispeech-train"], segmenter),
        *_nothing(held_out, segmenter),
    ]
    click.echo(tabulate(rows, ["Measure", "Value"], tablefmt="github", disable_numparse=True))


def _benchmarks(folder: Path, noises: Mapping[str, Path], segmenter: BreathGRUPlus) -> Rows:
    def run(name: str, condition: Condition | None = None) -> Result:
        rule = breathbench.Rule("shorter" if name == "respiro-dev" else "iou")
        return breathbench.benchmark(
            folder / name, [segmenter], condition=condition, match=rule.match, jobs=1
        )

    breaths = [(BREATH, f"event_{part}") for part in ("f1", "precision", "recall")]
    errors, speech = [(BREATH, "onset_error"), (BREATH, "offset_error")], (SPEECH, "time_f1")
    yield from _figures(
        "phone-dev", run("phone-dev"), *breaths, *errors, (COUGH, "event_f1"), speech
    )
    yield from _figures("respiro-dev", run("respiro-dev"), *breaths, speech)
    parts = [(SPEECH, "time_precision"), (SPEECH, "time_recall")]
    yield from _figures("meetings-dev", run("meetings-dev"), speech, *parts)
    conditions = [*map(Condition.parse, _CONDITIONS), Condition(snr=20, noise=noises["ambience"])]
    for condition in conditions:
        for name in ("phone-dev", "respiro-dev"):
            yield from _figures(f"{name}, {condition}", run(name, condition), breaths[0])
    for condition in (Condition(snr=0, noise=noise) for noise in noises.values()):
        yield from _figures(f"respiro-dev, {condition}", run("respiro-dev", condition), speech)


def _figures(title: str, result: Result, *wanted: tuple[str, str]) -> Rows:
    """With their 95% intervals over speakers."""
    figures = breathbench.leaderboard(result)[0].figures
    for label, metric in wanted:
        row = figures[(figures["label"] == label) & (figures["metric"] == metric)].iloc[0]
        value = f"{row['value']:.3f} ({row['low']:.3f} to {row['high']:.3f})"
        yield f"{title}: {label} {metric}", value


def _coswara(dataset: Dataset, segmenter: BreathGRUPlus) -> Rows:
    """Its labels are not exhaustive, so only what became of the marked time is measured."""
    found = _segmented(dataset, segmenter)
    for task, marked in (("breathing", BREATH), ("cough", COUGH)):
        pairs = [
            (event, other)
            for r in dataset.recordings
            for event in r.reference or ()
            if r.columns["task"] == task and event.label == marked
            for other in [event._replace(label="all"), *found[r.id]]
        ]
        seconds = {
            label: sum(
                max(min(a.end, b.end) - max(a.start, b.start), 0)
                for a, b in pairs
                if b.label == label
            )
            for label in ("all", BREATH, SPEECH, COUGH)
        }
        for label in (BREATH, SPEECH, COUGH):
            yield (
                f"coswara-dev: {task} time called {label}",
                f"{seconds[label] / seconds['all']:.3f}",
            )
    coughing = {
        r.id: r.reference
        for r in dataset.recordings
        if r.columns["task"] == "cough" and r.reference
    }
    scores = breathbench.score_segments(
        coughing, {key: found[key] for key in coughing}, breathbench.Rule("shorter")
    )
    recall = scores.set_index(["label", "metric"])["value"][BREATH, "event_recall"]
    yield "coswara-dev: marked inhalations found", f"{recall:.3f}"


def _onsets(readers: Dataset, segmenter: BreathGRUPlus) -> Rows:
    """Natural breaths, against the labelling rule's boundaries."""
    scores = breathbench.score_segments(readers.references, _segmented(readers, segmenter))
    for metric in ("onset_error", "offset_error"):
        value = scores.set_index(["label", "metric"])["value"][BREATH, metric]
        yield f"held-out readers: breath {metric}", f"{value:.3f}"


def _nothing(held_out: Mapping[str, Dataset], segmenter: BreathGRUPlus) -> Rows:
    dither = np.random.default_rng(0).integers(-1, 2, 60 * SAMPLE_RATE).astype(np.float32) / 2**15
    for name, samples in (("digital silence", 0 * dither), ("16-bit dither", dither)):
        yield f"a minute of {name}: events", str(len(segmenter.segment(samples)))
    for name in data.NOISES:
        found = _segmented(held_out[name], segmenter).values()
        marked = sum(end - start for segments in found for start, end, _ in segments)
        total = sum(clip.duration for clip in held_out[name].recordings)
        yield f"held-out {name} alone: time marked", f"{marked / total:.1%} of {total:.0f} s"


def _segmented(dataset: Dataset, segmenter: BreathGRUPlus) -> dict[str, breathbench.Segmentation]:
    return {r.id: segmenter.segment(breathbench.read_audio(r.audio)) for r in dataset.recordings}


if __name__ == "__main__":
    main()
