"""Labels as the classes that each frame may belong to.

A frame's target is a set of classes, one bit each. Most hold one. Ignored time holds them all, and
where the labels mark only breaths the rest may hold both speech and background.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

import breathbench
from breathbench_plugins.neural.spectrum import HOP

Targets: TypeAlias = NDArray[np.uint8]

SPEECH, BREATH, BACKGROUND, COUGH = 1, 2, 4, 8
ANY = SPEECH | BREATH | BACKGROUND | COUGH
BITS = {breathbench.SPEECH: SPEECH, breathbench.BREATH: BREATH}


def frame_targets(
    segments: Iterable[breathbench.Segment], count: int, unlabelled: int, cough: int = 0
) -> Targets:
    """`unlabelled` is the target where no segment lies, and in a cough if there is no `cough`.

    A breath wins over speech, and a cough over both.
    """
    covered = breathbench.frame_labels(segments, hop=HOP, count=count)
    targets = np.full(count, unlabelled, np.uint8)
    for label, bits in (*BITS.items(), (breathbench.COUGH, cough), (breathbench.IGNORE, ANY)):
        if bits:
            targets[covered[label]] = bits
    return targets


def unannotated(training: breathbench.Training) -> int:
    """Which of speech and breath the labels leave unmarked."""
    return sum(bit for label, bit in BITS.items() if label not in training.annotated)


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The first and one past the last index of each stretch of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
