"""Breath recall against the signal-to-noise ratio.

It prints the table in docs/measures.md, on which breathbench/audio/audibility.py's limit rests.
"""

from collections import defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np
from tabulate import tabulate

import breathbench
from breathbench import BREATH, SAMPLE_RATE, Condition, Samples, Segment
from breathbench.audio.audibility import LOWEST_SNR
from breathbench.audio.snr import NoiseMeter
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from recipes import data

_PARTS = {"librispeech-train": "Audiobooks", "coswara-spliced": "Phones, spliced"}
# In dB: the noise that is added, under the recording's mean power, and the width of a row.
_ADDED, _BAND = range(0, 45, 5), 5
# The last row, which has no added noise.
_CLEAN = 100


def measure(folder: Path, work: Path, model: Path | None) -> None:
    """Add noise to held-out speakers, and count the breaths that breathgru-plus still finds."""
    held_out, segmenter = data.labelled(folder, work, held_out=True), BreathGRUPlus(model=model)
    noises = cycle([None, *(data.copied(held_out[name], work / name) for name in data.NOISES)])
    # By row and part, whether each breath was found.
    found = defaultdict[tuple[int, str], list[bool]](list)
    for part, title in _PARTS.items():
        recordings, warned = held_out[part].recordings, 0
        for seed, recording in enumerate(breathbench.progress(recordings, title)):
            clean, noise = breathbench.read_audio(recording.audio), next(noises)
            warned += _snr(clean) < LOWEST_SNR
            if marked := [s for s in recording.reference or () if s.label == BREATH]:
                found[_CLEAN, part] += _hits(marked, clean, segmenter)
                for level in _ADDED:
                    noisy = breathbench.degrade(clean, Condition(snr=level, noise=noise), seed=seed)
                    row = int(min(_snr(noisy), max(_ADDED)) // _BAND * _BAND)
                    found[row, part] += _hits(marked, noisy, segmenter)
        speakers = len({recording.speaker for recording in recordings})
        print(f"{title}: {speakers} speakers. {warned} of {len(recordings)} get the warning.")
    recall = {key: np.mean(hits) for key, hits in found.items()}
    rows = [
        [
            "As recorded" if row == _CLEAN else f"From {row} dB",
            *(f"{recall.get((row, p), np.nan):.2f} of {len(found[row, p])}" for p in _PARTS),
        ]
        for row in sorted({row for row, _ in recall})
    ]
    print(tabulate(rows, ["`snr_db`", *_PARTS.values()], tablefmt="github"))


def _hits(marked: list[Segment], samples: Samples, segmenter: BreathGRUPlus) -> list[bool]:
    heard = [s for s in breathbench.segment(samples, segmenter) if s.label == BREATH]
    return [any(s.start < end and start < s.end for s in heard) for start, end, _ in marked]


def _snr(samples: Samples) -> float:
    meter = NoiseMeter(SAMPLE_RATE)
    meter.add(samples)
    return meter.snr_db or 0.0
