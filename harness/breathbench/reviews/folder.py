"""The folder of a review, and the edits that change it.

An edit names the events that it removes and adds, and is applied to the label file as it is on
disk at that moment. So two tabs, two servers and Praat can all work on one recording.
"""

import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from breathbench.core.segments import Segment, checked_segment
from breathbench.dataset.card import read_card
from breathbench.dataset.dataset import Recording, ReviewStatus
from breathbench.dataset.review_record import read_record, write_record
from breathbench.files.storage import atomic_write, file_digest, read_versioned, to_json
from breathbench.files.text import read_bytes
from breathbench.files.transaction import folder_lock
from breathbench.labels.reading import read_labels
from breathbench.labels.writing import format_labels
from breathbench.reviews.doubts import Doubt

FORMAT = 1
EXTENSION = ".TextGrid"


@dataclass(frozen=True)
class Edit:
    # A page sends an edit until it hears back, and each id is applied once.
    id: str
    rater: str = ""
    remove: tuple[Segment, ...] = ()
    add: tuple[Segment, ...] = ()
    # The indices of doubtful places.
    settle: tuple[int, ...] = ()
    reopen: tuple[int, ...] = ()
    status: Literal["draft", "reviewed"] | None = None
    # Stop offering to restore the edits that another program saved over.
    keep_file: bool = False
    # That of the `Progress` on which it was made.
    start: str = ""


@dataclass
class Progress:
    """What the page knows of a recording besides its labels. Only the page needs it."""

    format: int = FORMAT
    # New whenever the labels start afresh, so that a browser's old edits do not reach them.
    start: str = ""
    doubts: list[Doubt] = field(default_factory=list)
    # The draft's events, each with its confidence.
    confidences: list[tuple[Segment, float]] = field(default_factory=list)
    # For a consensus, each rater's labels.
    raters: list[tuple[str, list[Segment]]] = field(default_factory=list)
    # The sum of the edits so far, and their ids.
    added: set[Segment] = field(default_factory=set)
    removed: set[Segment] = field(default_factory=set)
    edits: list[str] = field(default_factory=list)

    def saved_over(self, segments: Collection[Segment]) -> tuple[list[Segment], list[Segment]]:
        """What to remove and add, after Praat has saved a copy that it opened before some edits."""
        remove = self.removed.intersection(segments)
        kept = set(segments) - remove - self.added
        add = [new for new in self.added.difference(segments) if not _overlapping(new, kept)]
        return sorted(remove), sorted(add)


class ReviewFolder:
    """`recordings` are by name: the path of the label file, without its extension."""

    def __init__(self, path: Path, recordings: dict[str, Recording]) -> None:
        self.path, self.recordings = path, recordings
        self._threads = threading.Lock()
        # Name -> a label file's bytes and their segments, since an open page keeps asking.
        self._parsed: dict[str, tuple[bytes, list[Segment]]] = {}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Readers lock too, since Windows cannot replace a file that is being read."""
        with self._threads, folder_lock(self.path):
            yield

    def label_file(self, name: str) -> Path:
        return self.path / f"{name}{EXTENSION}"

    def segments(self, name: str) -> list[Segment]:
        content = read_bytes(path := self.label_file(name))
        if name not in self._parsed or self._parsed[name][0] != content:
            found = read_labels(path, read_card(self.path), duration=self.recordings[name].duration)
            self._parsed = {name: (content, found)}
        return self._parsed[name][1]

    def progress(self, name: str) -> Progress:
        path = self._progress_file(name)
        return read_versioned(path, Progress, FORMAT) if path.is_file() else Progress()

    def save(self, name: str, segments: Iterable[Segment], progress: Progress) -> None:
        ordered = sorted(segments)
        atomic_write(self.label_file(name), content := self._textgrid(name, ordered))
        self._parsed = {name: (content, ordered)}
        self._save_progress(name, progress)

    def apply(self, name: str, edit: Edit) -> list[str]:
        """Save an edit. Returns what its rater should be told."""
        progress, present = self.progress(name), set(self.segments(name))
        if edit.id in progress.edits or (edit.start and progress.start not in ("", edit.start)):
            return []
        duration = self.recordings[name].duration
        add = {s for row in edit.add if (s := checked_segment(*row, duration)).end > s.start}
        remove, messages = set(edit.remove) - add, []
        segments = (present - remove) | add
        self._textgrid(name, add)  # it refuses an unknown class before anything is written
        for index, doubt in enumerate(progress.doubts):
            settled = index in edit.settle or (doubt.settled and index not in edit.reopen)
            progress.doubts[index] = replace(doubt, settled=settled)
        for gone in sorted(remove - present):
            if other := _overlapping(gone, segments - add):
                reason = f"This {gone.label} was changed in two places at once. Nothing was dropped"
                progress.doubts.append(Doubt(other.start, other.end, (gone.label,), reason))
                messages.append(f"{reason}: check it at {other.start:.2f} s.")
        if edit.keep_file:
            progress.added, progress.removed = set(), set()
        progress.added = (progress.added - remove) | add
        progress.removed = (progress.removed | remove) - add
        progress.edits.append(edit.id)
        if edit.status or segments != present:
            self.mark([name], edit.status, edit.rater)
        if segments == present:
            self._save_progress(name, progress)
            return messages
        # A file from Praat may hold notes and tiers that are not labels.
        if (content := read_bytes(path := self.label_file(name))) != self._textgrid(name, present):
            copy = path.with_suffix(f".{file_digest(path)[:8]}.bak")
            atomic_write(copy, content)
            messages.append(f"Another program had saved this file. Its copy is {copy.name}.")
        self.save(name, segments, progress)
        return messages

    def mark(
        self, names: Iterable[str], status: Literal["draft", "reviewed"] | None, rater: str
    ) -> None:
        """Set the status, or keep it. Whoever marks or changes reviewed labels is credited."""
        record = read_record(self.path)
        changed = dict(record)
        for name in names:
            old = record.get(name, ReviewStatus())
            new = replace(old, status=status or old.status)
            raters = dict.fromkeys(filter(None, (*new.reviewed_by, rater.strip())))
            changed[name] = replace(new, reviewed_by=tuple(raters) if new.reviewed else ())
        if changed != record:
            write_record(self.path, changed)

    def _textgrid(self, name: str, segments: Iterable[Segment]) -> bytes:
        duration = self.recordings[name].duration
        return format_labels(segments, "textgrid", recording=name, duration=duration).encode()

    def _progress_file(self, name: str) -> Path:
        return self.path / ".progress" / f"{name}.json"

    def _save_progress(self, name: str, progress: Progress) -> None:
        atomic_write(self._progress_file(name), to_json(progress, repr))


def _overlapping(event: Segment, others: Iterable[Segment]) -> Segment | None:
    """One of the same class."""
    start, end, label = event
    return next((s for s in others if s.label == label and s.start < end and start < s.end), None)
