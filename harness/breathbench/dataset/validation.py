"""Everything that is wrong with a dataset, and what it holds."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from breathbench.core.errors import listing
from breathbench.core.problems import Problems
from breathbench.core.segments import MAIN_CLASSES, MICROSECONDS
from breathbench.dataset.dataset import Dataset
from breathbench.dataset.loading import load_leniently
from breathbench.files.escaping import plain
from breathbench.labels.options import Reading
from breathbench.scoring.events import events_by_label


@dataclass(frozen=True)
class Validation:
    """As much of a dataset as could be read, and a message for each of its problems."""

    dataset: Dataset
    problems: tuple[str, ...]

    def __repr__(self) -> str:
        lines = [f"{'Problems':<12}{len(self.problems) or 'none'}", *self.problems[:5]]
        return self.summary + "\n".join(lines + ["..."] * (len(self.problems) > 5))

    @property
    def summary(self) -> str:
        """What the dataset holds, as `breathbench validate` prints it."""
        return "".join(f"{name:<12}{plain(text)}\n" for name, text in _facts(self.dataset) if text)


def validate(
    dataset: str | Path = "demo", reading: Reading | None = None, *, source: Path | None = None
) -> Validation:
    """Check a whole dataset, without stopping at its first fault.

    Beyond what `load_dataset` refuses, this finds audio without labels, duplicate audio and
    speakers in two splits. Only a missing folder, or an unreadable card or manifest, is raised.

    >>> validate("demo").problems
    ()
    """
    problems = Problems()
    loaded = load_leniently(dataset, reading, source, problems)
    return Validation(loaded, (*problems, *_gaps(loaded), *_leaks(loaded)))


def _gaps(dataset: Dataset) -> Iterator[str]:
    """What some recordings have and others lack. One with no labels at all is for training."""
    fixes = {
        "reference": "no usable labels. Add a label file, an empty one if it has no events",
        "speaker": "no speaker. Fill that in",
        "split": "no split. Fill that in",
    }
    for field, fix in fixes.items():
        lacking = [r for r in dataset.recordings if getattr(r, field) is None]
        if len(lacking) < len(dataset.recordings):
            yield from (f"{recording.audio}: has {fix}." for recording in lacking)


def _leaks(dataset: Dataset) -> Iterator[str]:
    by_sound, by_person = defaultdict(list), defaultdict(list)
    for recording in dataset.recordings:
        for fingerprint in recording.fingerprints:
            by_sound[fingerprint].append(recording.audio)
        if recording.speaker:
            by_person[recording.person].append(recording)
    for copies in sorted({tuple(files) for files in by_sound.values() if len(files) > 1}):
        yield f"{listing(copies)}: duplicate audio. Keep one."
    for own in by_person.values():
        if len(splits := dict.fromkeys(r.split for r in own if r.split)) > 1:
            first_ids = {r.split: r.id for r in reversed(own)}
            places = listing(f"{split} ({first_ids[split]})" for split in splits)
            yield f"Speaker {own[0].speaker!r} is in several splits: {places}. Keep them in one."
        if len(spellings := sorted({repr(recording.speaker) for recording in own})) > 1:
            yield (
                f"Speakers {listing(spellings)} are spelt almost alike. If they are one "
                "person, spell them alike; if not, give them ids that differ more."
            )


def _facts(dataset: Dataset) -> Iterator[tuple[str, str]]:
    recordings, card = dataset.recordings, dataset.card
    references = dataset.references
    yield "Dataset", dataset.name + " (synthetic)" * card.synthetic + " (spliced)" * card.spliced
    yield "About", card.description
    yield "Recordings", f"{len(recordings)}, of which {len(references)} labelled"
    if lengths := [recording.duration for recording in recordings]:
        yield "Audio", f"{_span(sum(lengths))}; each {_span(min(lengths))} to {_span(max(lengths))}"
    speakers = {recording.person for recording in recordings if recording.speaker}
    yield "Speakers", str(len(speakers) or "not given")
    splits = Counter(recording.split for recording in recordings if recording.split)
    yield "Splits", ", ".join(f"{split} {count}" for split, count in sorted(splits.items()))
    for label, events in events_by_label(references, card.scoring.keep_touching).items():
        if (seconds := events.lengths / MICROSECONDS).size:
            typical = _span(float(np.median(seconds)))
            yield label.title(), f"{seconds.size} marked, {_span(seconds.sum())}; median {typical}"
        elif label in MAIN_CLASSES:
            yield label.title(), "0 marked" if label in dataset.annotated else "not annotated"
    for at, line in enumerate(dataset.read_as):
        yield "" if at else "Read as", line
    yield "Labelled by", card.labelled_by
    yield "Licence", card.licence
    yield "Rule", str(card.scoring)


def _span(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.2f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
