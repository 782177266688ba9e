"""The figures in docs/breathgru-plus.md."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from tabulate import tabulate

import breathbench
from breathbench import BREATH, COUGH, SAMPLE_RATE, SPEECH, Condition, Dataset, Rule
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from breathbench_plugins.neural.spectrum import HOP
from recipes import data

Rows = Iterator[tuple[str, str]]

_CONDITIONS = ("gain=-30", "gain=20", "mp3=32", "rate=8000", "reverb=0.3", "snr=20", "snr=10")
_BREATHS = [(BREATH, f"event_{part}") for part in ("f1", "precision", "recall")]
_ERRORS = [(BREATH, "onset_error"), (BREATH, "offset_error")]
_SPEECH = [(SPEECH, f"time_{part}") for part in ("f1", "precision", "recall")]
_IOU, _SHORTER = Rule("iou"), Rule("shorter")


def measure(folder: Path, work: Path, model: Path | None, held_out: bool) -> None:
    """Score breathgru-plus on the four -dev sets in DATA. To choose settings, use --held-out."""
    kept = data.labelled(folder, work, held_out=True)
    noises = {name: data.copied(kept[name], work / name) for name in data.NOISES}
    if held_out:
        sets = [kept[name] for name in ("coswara-spliced", "librispeech-train", "coswara-train")]
    else:
        names = ("phone-dev", "respiro-dev", "coswara-dev", "meetings-dev")
        sets = [breathbench.load_dataset(folder / name) for name in names]
    phones, books, coswara, *meetings = sets
    rows = []

    def score(
        dataset: Dataset, rule: Rule, condition: Condition | None, *wanted: tuple[str, str]
    ) -> None:
        """Add these labels' metrics, with their 95% intervals over speakers."""
        result = breathbench.benchmark(
            dataset, BreathGRUPlus(model=model), condition=condition, match=rule.match, jobs=1
        )
        figures = breathbench.leaderboard(result)[0].figures
        title = f"{dataset.name}, {condition}" if condition else dataset.name
        for label, metric in wanted:
            row = figures[(figures["label"] == label) & (figures["metric"] == metric)].iloc[0]
            value, low, high = row[["value", "low", "high"]]
            rows.append((f"{title}: {label} {metric}", f"{value:.3f} ({low:.3f} to {high:.3f})"))

    score(phones, _IOU, None, *_BREATHS, *_ERRORS, (COUGH, "event_f1"), _SPEECH[0])
    score(books, _SHORTER, None, *_BREATHS, _SPEECH[0])
    for dataset in meetings:
        score(dataset, _IOU, None, *_SPEECH)
    conditions = [*map(Condition.parse, _CONDITIONS), Condition(snr=20, noise=noises["ambience"])]
    for condition in conditions:
        score(phones, _IOU, condition, _BREATHS[0])
        score(books, _SHORTER, condition, _BREATHS[0])
    for noise in noises.values():
        score(books, _SHORTER, Condition(snr=0, noise=noise), _SPEECH[0])
    # Natural breaths, against the labelling rule's boundaries.
    score(kept["librispeech-train"], _IOU, None, *_ERRORS)
    segmenter = BreathGRUPlus(model=model)
    rows += [*_coswara(coswara, segmenter), *_nothing(kept, segmenter)]
    print(tabulate(rows, ["Measure", "Value"], tablefmt="github", disable_numparse=True))


def _coswara(dataset: Dataset, segmenter: BreathGRUPlus) -> Rows:
    """Its labels are not exhaustive, so only what became of the marked time is measured."""
    labelled = [recording for recording in dataset.recordings if recording.reference]
    for task, marked in (("breathing", BREATH), ("cough", COUGH)):
        recordings = [r for r in labelled if r.audio.stem.startswith(task)]
        references = dataset.only(recordings).references
        found = {r.id: breathbench.segment(r.audio, segmenter) for r in recordings}
        called: dict[str, list[bool]] = {BREATH: [], SPEECH: [], COUGH: []}
        for recording in recordings:
            reference, predicted = (
                breathbench.frame_labels(segments, hop=HOP, count=round(recording.duration / HOP))
                for segments in (references[recording.id], found[recording.id])
            )
            for label, frames in called.items():
                frames += predicted[label][reference[marked]].tolist()
        for label, frames in called.items():
            yield f"{dataset.name}: {task} time called {label}", f"{np.mean(frames):.3f}"
        if marked == COUGH:
            scores = breathbench.score_segments(references, found, _SHORTER)
            recall = scores.set_index(["label", "metric"])["value"][BREATH, "event_recall"]
            yield f"{dataset.name}: inhalations between coughs found", f"{recall:.3f}"


def _nothing(held_out: Mapping[str, Dataset], segmenter: BreathGRUPlus) -> Rows:
    dither = (np.random.default_rng(0).integers(-1, 2, 60 * SAMPLE_RATE) / 2**15).astype(np.float32)
    for name, samples in (("digital silence", np.zeros_like(dither)), ("16-bit dither", dither)):
        yield f"a minute of {name}: events", str(len(breathbench.segment(samples, segmenter)))
    for name in data.NOISES:
        clips = held_out[name].recordings
        found = [event for clip in clips for event in breathbench.segment(clip.audio, segmenter)]
        marked = sum(event.end - event.start for event in found)
        total = sum(clip.duration for clip in clips)
        yield f"held-out {name} alone: time marked", f"{marked / total:.1%} of {total:.0f} s"
