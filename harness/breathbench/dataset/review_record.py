"""`review.json`: who reviewed each label file of a folder, and which segmenter drafted it."""

import functools
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note
from breathbench.dataset.dataset import Card, ReviewStatus
from breathbench.files.storage import atomic_write, read_versioned, to_json
from breathbench.files.text import REVIEW_RECORD

FORMAT = 1


@dataclass
class _Record:
    format: int = FORMAT
    recordings: dict[str, ReviewStatus] = field(default_factory=dict)


def read_record(folder: Path) -> dict[str, ReviewStatus]:
    """Each recording's status, by its id. It is empty for a folder that holds no review."""
    path = folder / REVIEW_RECORD
    return read_versioned(path, _Record, FORMAT).recordings if path.is_file() else {}


def write_record(folder: Path, recordings: dict[str, ReviewStatus]) -> None:
    atomic_write(folder / REVIEW_RECORD, to_json(_Record(FORMAT, recordings), repr))


def review_statuses(label_files: Iterable[Path]) -> dict[Path, ReviewStatus]:
    """The status of those label files that a review's record lists, however they were reached."""
    record_in, found = functools.cache(read_record), dict[Path, ReviewStatus]()
    for file in label_files:
        real = file.resolve()
        for folder in filter(record_in, real.parents):
            name = unicodedata.normalize("NFC", real.relative_to(folder).with_suffix("").as_posix())
            if status := record_in(folder).get(name):
                found.setdefault(file, status)
    return found


def other_sound(label_file: Path, audio: Path) -> str:
    return (
        f"{label_file} holds the labels of other sound than {audio}. Use the same audio and "
        "--channel as before. If you renamed files, run `breathbench review` on the recordings "
        "again; if you replaced this one, first delete that label file and any WAV beside it. If "
        f'you only converted it, set its fingerprint to "" in {REVIEW_RECORD}.'
    )


def note_drafts_left_out(place: Path, drafts: Collection[str], total: int) -> None:
    """Say which recordings are not reviewed yet. With no others, there is nothing to work on."""
    if drafts and len(drafts) == total:
        raise InputError(
            f"{place}: holds only drafts, which are not reference labels. Check them in "
            "`breathbench review`, and mark each as reviewed."
        )
    if drafts:
        note(
            f"{place}: {len(drafts)} of {total} recordings are drafts that nobody has marked as "
            f"reviewed, and are left out: {listing(sorted(drafts), 5)}."
        )


def with_reviewers(card: Card, statuses: Collection[ReviewStatus], total: int) -> Card:
    """The card of `total` labelled recordings, crediting the raters and drafters of these."""
    if not statuses:
        return card
    raters = dict.fromkeys(name for status in statuses for name in status.reviewed_by)
    drafters = dict.fromkeys(name for status in statuses for name in status.drafted_by)
    reviewed = sum(status.reviewed for status in statuses)
    credits = []
    if reviewed < len(statuses):
        credits.append(f"{'model-labelled ' if drafters else ''}drafts that nobody has reviewed")
    if reviewed:
        share = f" ({reviewed} of {total} recordings)" if reviewed < total else ""
        credits.append(f"reviewed by {', '.join(raters) or 'an unnamed rater'}{share}")
    if drafters:
        credits.append(f"drafted by {', '.join(drafters)}")
    labelled_by = "; ".join(filter(None, [*credits, card.labelled_by]))
    return replace(card, labelled_by=labelled_by, drafted_by="; ".join(drafters))
