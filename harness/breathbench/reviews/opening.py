"""Making a review's folder, or adding to it. The folder is a dataset that points at the audio."""

import json
import os
import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from breathbench.core.errors import InputError, listing
from breathbench.core.messages import note
from breathbench.core.segments import MAIN_CLASSES
from breathbench.dataset.card import CARD
from breathbench.dataset.dataset import Dataset, Recording, ReviewStatus
from breathbench.dataset.review_record import other_sound, read_record, write_record
from breathbench.files.escaping import plain, to_cell
from breathbench.files.guard import OutputFolder, check_destination
from breathbench.files.storage import atomic_write
from breathbench.files.text import REVIEW_RECORD
from breathbench.labels.formats.delimited import csv_text
from breathbench.reviews.folder import EXTENSION, ReviewFolder
from breathbench.reviews.starts import Start
from breathbench.scoring.rule import Rule

_MANIFEST = "manifest.csv"


def open_review(
    dataset: Dataset, out: Path, start: Callable[[Sequence[Recording]], Mapping[str, Start]]
) -> ReviewFolder:
    """`start` gives labels, by id, for recordings that have no file yet. Others stay untouched."""
    check_destination(out, REVIEW_RECORD, "review")
    if odd := [r.audio for r in dataset.recordings if re.search("[\ud800-\udfff]", str(r.audio))]:
        raise InputError(f"{listing(odd, 3)}: a manifest cannot hold such a name. Rename it.")
    folder = ReviewFolder(out, _named(dataset, read_record(out), out))

    def lacking() -> dict[str, Recording]:
        return {n: r for n, r in folder.recordings.items() if not folder.label_file(n).exists()}

    starts = start(list(lacking().values()))
    with folder.locked():
        new = {name: starts[r.id] for name, r in lacking().items() if r.id in starts}
        record = read_record(out)
        for name, recording in folder.recordings.items():
            if name in new:
                record[name] = replace(new[name].status, fingerprint=recording.fingerprint)
            elif folder.label_file(name).exists():
                record.setdefault(name, ReviewStatus(fingerprint=recording.fingerprint))
        # First, so that a crash cannot leave a draft that is not known to be one.
        write_record(out, record)
        if not (out / CARD).exists():
            atomic_write(out / CARD, _card(dataset, list(new.values())))
        for name, begun in new.items():
            folder.save(name, begun.segments, replace(begun.progress, start=uuid.uuid4().hex))
        for name in lacking():
            del folder.recordings[name]
    if not dataset.folder.samefile(out):
        _write_manifest(folder, portable=not dataset.registered)
        if absent := record.keys() - folder.recordings.keys():
            note(f"No longer in the dataset, but their labels stay: {listing(sorted(absent), 5)}.")
    return folder


def _named(dataset: Dataset, record: Mapping[str, ReviewStatus], out: Path) -> dict[str, Recording]:
    """Labels follow their sound, since an id changes when a file is renamed or gains a namesake."""
    sounds = {r.id: r.fingerprint for r in dataset.recordings}
    orphans = {
        s.fingerprint: name for name, s in record.items() if sounds.get(name) != s.fingerprint
    }
    named = {}
    for recording in dataset.recordings:
        known = record.get(recording.id)
        same = known and known.fingerprint in ("", recording.fingerprint)
        name = recording.id if same else orphans.pop(recording.fingerprint, recording.id)
        file = out / f"{name}{EXTENSION}"
        if name in named or (known and not same and name == recording.id and file.exists()):
            raise InputError(other_sound(file, recording.audio))
        named[name] = recording
    if record and record.keys().isdisjoint(named):
        raise InputError(f"{out} holds the review of other recordings. Give another --out.")
    return named


def _card(dataset: Dataset, starts: Sequence[Start]) -> str:
    """The dataset's own, without its name and without its way of reading other label files."""
    card = dataset.card
    marked = {segment.label for start in starts for segment in start.segments}
    drafters = (name for start in starts for name in start.status.drafted_by)
    settings = {
        "description": card.description,
        "corpus": dataset.corpus * dataset.states_corpus,
        "licence": card.licence,
        "citation": card.citation,
        "synthetic": card.synthetic,
        "spliced": card.spliced or "spliced" in card.labelled_by.lower(),
        "labelled_by": "; ".join(dict.fromkeys(start.credit for start in starts if start.credit)),
        "drafted_by": "; ".join(dict.fromkeys(drafters)),
        # A rater who starts from nothing may be marking fewer classes than the dataset has.
        "annotated": marked and sorted(marked.intersection(MAIN_CLASSES).union(card.annotated)),
        "channel": dataset.recordings[0].channel,
    }
    rule = {f"scoring.{k}": v for k, v in vars(card.scoring).items() if v != getattr(Rule, k)}
    stated = {key: value for key, value in settings.items() if value} | rule
    # For these types, TOML writes values as JSON does.
    return "".join(f"{key} = {json.dumps(v, ensure_ascii=False)}\n" for key, v in stated.items())


def _write_manifest(folder: ReviewFolder, portable: bool) -> None:
    """With `portable` paths, the folder can move together with the audio."""
    rows = []
    for name, recording in folder.recordings.items():
        audio = recording.audio.parent.resolve() / recording.audio.name
        with suppress(ValueError):  # on another drive
            audio = Path(os.path.relpath(audio, folder.path.resolve())) if portable else audio
        ours = {"audio": audio.as_posix(), "labels": name + EXTENSION}
        known = {"speaker": recording.speaker, "split": recording.split}
        ours |= {key: value for key, value in known.items() if value}
        # A note of several lines could read as rows after a stray quotation mark.
        rows.append(ours | {k: plain(v) for k, v in recording.columns.items() if k not in ours})
    header = list(dict.fromkeys(key for row in rows for key in row))
    table = [header, *([row.get(key, "") for key in header] for row in rows)]
    try:
        with OutputFolder(folder.path).replacing() as staging:
            text = csv_text([to_cell(cell) for cell in row] for row in table)
            atomic_write(staging / _MANIFEST, text)
    except InputError:
        if not (folder.path / _MANIFEST).is_file():
            raise
        note(
            f"{folder.path / _MANIFEST} was edited or is open elsewhere, so it stays as it is. To "
            "bring it up to date with the dataset, delete it and run this again."
        )
