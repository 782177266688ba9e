"""Seeded inputs of any size, cut from a dataset's recordings."""

import random
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile
from events import event_pairs

import breathbench as bb

RATE = bb.SAMPLE_RATE


def on_demand(make):
    """The method returns a function, which makes the input when it is first called."""
    return cache(lambda *arguments: cache(partial(make, *arguments)))


class Inputs:
    def __init__(self, folder, dataset, seed):
        self.folder, self.seed = folder, seed
        self._dataset = bb.load_dataset(dataset)

    def fresh(self):
        """A new, empty folder."""
        return Path(tempfile.mkdtemp(dir=self.folder))

    @on_demand
    def audio(self, minutes):
        return next(self.corpus(1, minutes)().glob("*.flac"))

    @on_demand
    def corpus(self, recordings, minutes=1):
        """Labelled FLAC files by ten speakers."""
        folder, names = self.fresh(), [f"r{n:04}.flac" for n in range(recordings)]
        generator = random.Random(f"{self.seed} {recordings} {minutes}")
        for name in names:
            self._write(folder / name, minutes * 60 * RATE, generator)
        _manifest(folder, names, speakers=10)
        return folder

    @on_demand
    def labels(self, side, recordings):
        folder, (references, predictions) = self.fresh(), event_pairs(recordings, 30, self.seed)
        for name, segments in (references if side == "references" else predictions).items():
            bb.write_labels(folder / f"{name}.txt", segments)
        return folder

    @on_demand
    def stft_result(self, recordings):
        bb.run(self.corpus(recordings)(), "stft", out=(out := self.fresh()))
        return out

    @on_demand
    def result(self, segmenters, recordings):
        """A result of many segmenters' label files. Its audio is only there to have a length."""
        folder, generator = self.fresh(), random.Random(self.seed)
        references, predictions = event_pairs(recordings, 30, self.seed)
        for n, (name, segments) in enumerate(references.items()):
            bb.write_labels(folder / f"{name}.txt", segments)
            soundfile.write(folder / f"{name}.flac", np.zeros(1000 * 80 + n), 1000)
        _manifest(folder, [f"{name}.flac" for name in references], speakers=44)
        tables = {f"s{n}": self.fresh() / "labels.csv" for n in range(segmenters)}
        for table in tables.values():
            kept = generator.uniform(0.7, 1)
            rows = [
                f"{name},{start},{end},{label}"
                for name, segments in predictions.items()
                for start, end, label in segments
                if generator.random() < kept
            ]
            table.write_text("\n".join(["recording,start,end,label", *rows]))
        bb.run(folder, [], predictions=tables, out=(out := self.fresh()))
        return out

    def _write(self, file, length, generator):
        """Random clips at random levels, with their labels beside them."""
        written, labels = 0, []
        with soundfile.SoundFile(file, "w", RATE, 1) as sound:
            while written < length:
                clip = generator.choice(self._dataset.recordings)
                samples = _samples(clip.audio)[: length - written]
                sound.write(samples * generator.uniform(0.5, 1))
                at, written = written / RATE, written + samples.size
                rows = [(at + start, at + end, label) for start, end, label in clip.reference]
                labels += [row for row in rows if row[1] <= written / RATE]
        bb.write_labels(file.with_suffix(".txt"), labels)


_samples = cache(bb.read_audio)


def _manifest(folder, names, speakers):
    rows = [f"{name},s{n % speakers}" for n, name in enumerate(names)]
    (folder / "manifest.csv").write_text("\n".join(["audio,speaker", *rows]))
