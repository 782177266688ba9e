"""Readings with known times, spliced from each person's own counting, breaths and coughs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile

import breathbench
from breathbench import BREATH, COUGH, SAMPLE_RATE, SPEECH, Dataset, Recording, Samples, Segment

_SILENCE = "silence"
# Seconds.
_LENGTH = 45
_SHORTEST = {SPEECH: 0.25, BREATH: 0.2, COUGH: 0.2, _SILENCE: 0.15}
_LONGEST = {SPEECH: 3.0, BREATH: 1.5, COUGH: 1.0, _SILENCE: 0.6}
# The amplitude of a breath that is clear enough, against that of the person's silence.
_CLEAR = 2.5


def spliced(dataset: Dataset, folder: Path, readings: int = 1) -> Dataset:
    """So many readings for each speaker who has speech and breaths, written into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    random, labels = np.random.default_rng(0), {}
    for speaker in sorted({str(recording.speaker) for recording in dataset.recordings}):
        pieces = _pieces(r for r in dataset.recordings if r.speaker == speaker)
        for number in range(readings if pieces[SPEECH] and pieces[BREATH] else 0):
            samples, labels[f"{speaker}_{number}"] = _reading(random, pieces)
            soundfile.write(folder / f"{speaker}_{number}.flac", samples, SAMPLE_RATE)
    written = breathbench.load_dataset(folder)
    recordings = tuple(
        replace(r, reference=tuple(labels[r.id]), speaker=r.id.rpartition("_")[0])
        for r in written.recordings
        if r.id in labels
    )
    card = replace(dataset.card, name=f"{dataset.name}-spliced", spliced=True)
    return replace(written, recordings=recordings, card=card)


def _pieces(recordings: Iterable[Recording]) -> dict[str, list[Samples]]:
    pieces = defaultdict(list)
    for recording in recordings:
        samples, marked = breathbench.read_audio(recording.audio), recording.reference or ()
        gaps = [(a.end + 0.03, b.start - 0.03, _SILENCE) for a, b in pairwise(marked)]
        for start, end, label in [*marked, *gaps]:
            if end - start >= _SHORTEST.get(label, np.inf):
                pieces[label].append(samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)])
    pieces[_SILENCE] = sorted(pieces[_SILENCE], key=np.std)[: 1 + 2 * len(pieces[_SILENCE]) // 3]
    floor = np.median([np.diff(piece).std() for piece in pieces[_SILENCE]] or np.inf)
    pieces[BREATH] = [piece for piece in pieces[BREATH] if np.diff(piece).std() > _CLEAR * floor]
    return pieces


def _reading(
    random: np.random.Generator, pieces: dict[str, list[Samples]]
) -> tuple[Samples, list[Segment]]:
    parts: list[Samples] = []
    segments: list[Segment] = []

    def seconds() -> float:
        return sum(map(len, parts)) / SAMPLE_RATE

    def add(label: str, longest: float = np.inf) -> None:
        piece = pieces[label][random.integers(len(pieces[label]))]
        length = min(len(piece), round(min(longest, _LONGEST[label]) * SAMPLE_RATE))
        first = random.integers(len(piece) - length + 1) * (label != COUGH)
        edge = np.minimum(np.arange(length), np.arange(length)[::-1])
        fade = np.minimum(edge / (random.uniform(0.003, 0.015) * SAMPLE_RATE), 1)
        start = seconds()
        parts.append((piece[first : first + length] * fade).astype(np.float32))
        if label == SPEECH and segments and segments[-1].end == start:
            start = segments.pop().start
        if label != _SILENCE:
            segments.append(Segment(start, seconds(), label))

    add(_SILENCE)
    while seconds() < _LENGTH:
        until = seconds() + random.uniform(1, 4)
        while seconds() < until:
            add(SPEECH)
        kind = random.choice([BREATH, COUGH, _SILENCE], p=[0.65, 0.15, 0.2])
        if kind != _SILENCE and pieces[kind]:
            add(_SILENCE, random.uniform(0.03, 0.2))
            add(str(kind), random.uniform(0.3, 1.5) if kind == BREATH else np.inf)
            add(_SILENCE, random.uniform(0.03, 0.2))
        else:
            add(_SILENCE)
    return np.concatenate(parts), segments
