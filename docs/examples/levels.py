from pathlib import Path

import breathbench as bb
import numpy as np
from numpy.typing import NDArray

HOP = 0.05


def levels(samples: bb.Samples) -> NDArray[np.float64]:
    """dB under the loudest frame, in frames that are centred every HOP seconds."""
    frames = np.pad(samples, (400, -(samples.size + 400) % 800)).reshape(-1, 800)
    db = 10 * np.log10(frames.var(axis=1, dtype=np.float64) + 1e-12)
    return np.asarray(db - db.max())


class Levels(bb.TrainableSegmenter):
    """Each frame gets the class that was commonest at its level in training."""

    name = "levels"
    cacheable = True

    bins: int = bb.parameter(20, "Steps between -80 and 0 dB", minimum=2, training=True)

    def fit(self, training: bb.Training, folder: Path) -> None:
        counts = np.zeros((3, self.bins))
        for example in training.labelled:
            db = levels(example.read())
            marks = bb.frame_labels(example.segments, hop=HOP, count=db.size)
            masks = [~marks[bb.BREATH] & ~marks[bb.SPEECH], marks[bb.BREATH], marks[bb.SPEECH]]
            counts += [
                np.histogram(db[m & ~marks[bb.IGNORE]], self.bins, (-80, 0))[0] for m in masks
            ]
        np.save(folder / "shares.npy", counts / np.maximum(counts.sum(axis=0), 1))

    def load(self, device: str = "cpu") -> None:
        self._shares = np.load(self.model_folder / "shares.npy")

    def segment(self, samples: bb.Samples) -> bb.Segmentation:
        inner_edges = np.linspace(-80, 0, self._shares.shape[1] + 1)[1:-1]
        _, breath, speech = self._shares[:, np.digitize(levels(samples), inner_edges)]
        return bb.segments_from_probabilities(
            {bb.BREATH: breath, bb.SPEECH: speech},
            hop=HOP,
            duration=samples.size / self.sample_rate,
            shortest={bb.BREATH: 0.15},
        )


@bb.hookimpl
def breathbench_segmenters() -> list[type[bb.Segmenter]]:
    return [Levels]
