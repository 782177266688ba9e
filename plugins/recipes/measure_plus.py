"""The figures in docs/breathgru-plus.md: `python -m recipes.measure_plus DATA WORK`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from tabulate import tabulate

import breathbench
from breathbench import BREATH, COUGH, SAMPLE_RATE, SPEECH, Condition, Dataset, Recording, Rule
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from breathbench_plugins.neural.spectrum import HOP
from recipes import data

Rows = Iterator[tuple[str, str]]

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_CONDITIONS = ("gain=-30", "gain=20", "mp3=32", "rate=8000", "reverb=0.3", "snr=20", "snr=10")
_BREATHS = [(BREATH, f"event_{part}") for part in ("f1", "precision", "recall")]
_ERRORS = [(BREATH, "onset_error"), (BREATH, "offset_error")]
_SPEECH = [(SPEECH, f"time_{part}") for part in ("f1", "precision", "recall")]
_IOU, _SHORTER = Rule("iou"), Rule("shorter")


@click.command()
@click.argument("folder", type=_FOLDER)
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--model", type=_FOLDER, help="A model folder, in place of the shipped one.")
@click.option(
    "--held-out",
    is_flag=True,
    help="Score held-out training speakers in place of the -dev sets. Use this to choose settings.",
)
def main(folder: Path, work: Path, model: Path | None, held_out: bool) -> None:
    """FOLDER holds the training audio and the four -dev sets. WORK is for files made on the way."""
    kept = data.labelled(folder, work, held_out=True)
    noises = {name: data.copied(kept[name], work / name) for name in data.NOISES}
    if held_out:
        sets = [kept[name] for name in ("coswara-spliced", "librispeech-train", "coswara-train")]
    else:
        names = ("phone-dev", "respiro-dev", "coswara-dev", "meetings-dev")
        sets = [breathbench.load_dataset(folder / name) for name in names]
    phones, books, coswara, *meetings = sets
    segmenter = BreathGRUPlus(model=model)
    segmenter.load()
    rows = [
        *_benchmarks(model, phones, books, meetings, noises),
        *_coswara(coswara, segmenter),
        *_boundaries(kept["librispeech-train"], segmenter),
        *_nothing(kept, segmenter),
    ]
    click.echo(tabulate(rows, ["Measure", "Value"], tablefmt="github", disable_numparse=True))


def _benchmarks(
    model: Path | None,
    phones: Dataset,
    books: Dataset,
    meetings: Sequence[Dataset],
    noises: Mapping[str, Path],
) -> Rows:
    """With their 95% intervals over speakers."""

    def run(dataset: Dataset, condition: Condition | None, *wanted: tuple[str, str]) -> Rows:
        rule = _SHORTER if dataset is books else _IOU
        result = breathbench.benchmark(
            dataset, [BreathGRUPlus(model=model)], condition=condition, match=rule.match, jobs=1
        )
        figures = breathbench.leaderboard(result)[0].figures
        title = f"{dataset.name}, {condition}" if condition else dataset.name
        for label, metric in wanted:
            row = figures[(figures["label"] == label) & (figures["metric"] == metric)].iloc[0]
            value, low, high = row[["value", "low", "high"]]
            yield f"{title}: {label} {metric}", f"{value:.3f} ({low:.3f} to {high:.3f})"

    yield from run(phones, None, *_BREATHS, *_ERRORS, (COUGH, "event_f1"), _SPEECH[0])
    yield from run(books, None, *_BREATHS, _SPEECH[0])
    for dataset in meetings:
        yield from run(dataset, None, *_SPEECH)
    conditions = [*map(Condition.parse, _CONDITIONS), Condition(snr=20, noise=noises["ambience"])]
    for condition in conditions:
        for dataset in (phones, books):
            yield from run(dataset, condition, _BREATHS[0])
    for noise in noises.values():
        yield from run(books, Condition(snr=0, noise=noise), _SPEECH[0])


def _coswara(dataset: Dataset, segmenter: BreathGRUPlus) -> Rows:
    """Its labels are not exhaustive, so only what became of the marked time is measured."""
    found = _segmented(dataset, segmenter)

    def task(name: str) -> list[Recording]:
        return [r for r in dataset.recordings if r.audio.stem.startswith(name) and r.reference]

    for name, marked in (("breathing", BREATH), ("cough", COUGH)):
        called: dict[str, list[bool]] = {BREATH: [], SPEECH: [], COUGH: []}
        for recording in task(name):
            reference, predicted = (
                breathbench.frame_labels(segments, hop=HOP, count=round(recording.duration / HOP))
                for segments in (recording.reference or (), found[recording.id])
            )
            for label, frames in called.items():
                frames += predicted[label][reference[marked]].tolist()
        for label, frames in called.items():
            yield f"{dataset.name}: {name} time called {label}", f"{np.mean(frames):.3f}"
    coughing = replace(dataset, recordings=tuple(task("cough"))).references
    scores = breathbench.score_segments(coughing, {id: found[id] for id in coughing}, _SHORTER)
    recall = scores.set_index(["label", "metric"])["value"][BREATH, "event_recall"]
    yield f"{dataset.name}: inhalations between coughs found", f"{recall:.3f}"


def _boundaries(readers: Dataset, segmenter: BreathGRUPlus) -> Rows:
    """Natural breaths, against the labelling rule's boundaries."""
    scores = breathbench.score_segments(readers.references, _segmented(readers, segmenter))
    values = scores.set_index(["label", "metric"])["value"]
    for label, metric in _ERRORS:
        yield f"held-out readers: {label} {metric}", f"{values[label, metric]:.3f}"


def _nothing(held_out: Mapping[str, Dataset], segmenter: BreathGRUPlus) -> Rows:
    dither = (np.random.default_rng(0).integers(-1, 2, 60 * SAMPLE_RATE) / 2**15).astype(np.float32)
    for name, samples in (("digital silence", np.zeros_like(dither)), ("16-bit dither", dither)):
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
