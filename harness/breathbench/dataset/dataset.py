"""What a dataset is, once it has been read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Literal, Self

from breathbench.audio import SAMPLE_RATE, Channel
from breathbench.core.errors import listing, unknown
from breathbench.core.segments import CLASSES, MICROSECONDS, Segment
from breathbench.dataset.speakers import standard_id
from breathbench.files.storage import digest
from breathbench.labels.options import Reading
from breathbench.scoring.rule import Rule

TRAIN = "train"
TEST = "test"


@dataclass(frozen=True, kw_only=True)
class Card(Reading):
    """The contents of `dataset.toml`: a `Reading`, a description, and the default scoring rule."""

    name: str = ""
    # One line on what was recorded.
    description: str = ""
    # Where the speaker ids belong. Datasets that share speakers share a corpus.
    corpus: str = ""
    licence: str = ""
    citation: str = ""
    labelled_by: str = ""
    # The segmenters whose drafts people corrected to make the labels, separated by "; ".
    drafted_by: str = ""
    synthetic: bool = False
    # Real sounds that a program cut and joined, so that no one spoke these recordings as they are.
    spliced: bool = False
    # Classes that the labels mark even if none occurs. A class that occurs counts anyway.
    annotated: tuple[str, ...] = ()
    scoring: Rule = field(default_factory=Rule)


@dataclass(frozen=True, kw_only=True)
class ReviewStatus:
    """What the record of a review says about one recording."""

    status: Literal["draft", "reviewed"] = "draft"
    reviewed_by: tuple[str, ...] = ()
    # The segmenters whose output the raters started from.
    drafted_by: tuple[str, ...] = ()
    # Of the sound that the labels belong to.
    fingerprint: str = ""

    @property
    def reviewed(self) -> bool:
        return self.status == "reviewed"


@dataclass(frozen=True)
class Recording:
    """One audio file with its labels. `duration` and the times of `reference` are in seconds."""

    # Unique in its dataset; a relative path with forward slashes, usually just the file's stem.
    id: str
    audio: Path
    duration: float
    # A hash of the sound, from `probe_audio`.
    fingerprint: str
    # None where the recording has no labels, and empty where its labels mark nothing.
    reference: tuple[Segment, ...] | None = field(default=None, repr=False)
    speaker: str | None = None
    split: str | None = None
    # Its whole row of the manifest.
    columns: Mapping[str, str] = field(default_factory=dict)
    # The channel that was chosen. Pass it to `read_audio`.
    channel: Channel | None = None
    # The fingerprints of copies that have gained or lost a channel.
    aliases: tuple[str, ...] = ()
    # Where its labels come from `breathbench review`.
    review: ReviewStatus | None = None
    # The file's own, in Hz.
    sample_rate: int = SAMPLE_RATE
    # Where `reference` was read from.
    label_file: Path | None = field(default=None, compare=False)

    @property
    def labelled(self) -> bool:
        """Whether it has labels, and they are not a draft that awaits review."""
        return self.reference is not None and (not self.review or self.review.reviewed)

    @property
    def fingerprints(self) -> frozenset[str]:
        """Two recordings that share one of these hold the same sound."""
        return frozenset([self.fingerprint, *self.aliases])

    @property
    def person(self) -> str:
        """The speaker id in its standard spelling, by which speakers are compared."""
        return standard_id(self.speaker or "")


@dataclass(frozen=True)
class Dataset:
    """Recordings and their card, as `load_dataset` returns them.

    >>> from breathbench import load_dataset
    >>> demo = load_dataset("demo")
    >>> demo.splits, len(demo.split("test").recordings)
    (['test', 'train'], 12)
    """

    folder: Path
    recordings: tuple[Recording, ...]
    card: Card = field(default_factory=Card)
    reading: Reading = field(default_factory=Reading)
    # The name under which a plugin offers it, if it was asked for by that name.
    registered: str | None = None
    # The manifest, if it was given in place of the folder.
    manifest: Path | None = None
    # Lines for `validate`: the columns, unit and labels of each kind of label file.
    read_as: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def __repr__(self) -> str:
        minutes = sum(recording.duration for recording in self.recordings) / 60
        return (
            f"<Dataset {self.name}: {len(self.recordings)} recordings, {minutes:.1f} minutes, "
            f"splits: {listing(self.splits) or 'none'}, marks: {listing(self.annotated) or 'none'}>"
        )

    @property
    def name(self) -> str:
        return self.card.name or self.registered or self.folder.resolve().name

    @property
    def corpus(self) -> str:
        """Where the speaker ids belong: the card's `corpus`, or else its `name`, if it has one."""
        return (self.card.corpus or self.card.name).casefold()

    @property
    def states_corpus(self) -> bool:
        """Whether its speakers are known to be other people than those of another corpus."""
        return bool(self.card.corpus or (self.registered and self.card.name))

    @property
    def splits(self) -> list[str]:
        return sorted({recording.split for recording in self.recordings if recording.split})

    @property
    def references(self) -> dict[str, tuple[Segment, ...]]:
        """The segments of each labelled recording, by its id."""
        return {r.id: r.reference for r in self.recordings if r.reference is not None}

    @property
    def annotated(self) -> tuple[str, ...]:
        """The classes that are scored: those that occur, and those that the card names."""
        rows = chain.from_iterable(self.references.values())
        marked = {label for start, end, label in rows if end > start}
        return tuple(label for label in CLASSES if label in marked or label in self.card.annotated)

    @property
    def fingerprint(self) -> str:
        """A hash of the sound and its labels, whatever the files' names, formats and order."""
        recordings = [
            (
                recording.fingerprint,
                sorted(
                    (round(start * MICROSECONDS), round(end * MICROSECONDS), label)
                    for start, end, label in set(recording.reference or ())
                    if end > start
                ),
            )
            for recording in self.recordings
        ]
        return digest(sorted(recordings), self.annotated)

    def only(self, recordings: Iterable[Recording]) -> Self:
        """Some of the recordings. What the whole dataset annotates stays annotated."""
        card = replace(self.card, annotated=self.annotated)
        return replace(self, recordings=tuple(recordings), card=card)

    def split(self, name: str) -> Self:
        """The recordings of one split, such as `test`."""
        if name not in self.splits:
            raise unknown("split", name, self.splits, f" in {self.name}")
        return self.only(recording for recording in self.recordings if recording.split == name)
