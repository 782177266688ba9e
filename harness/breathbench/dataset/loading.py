"""Loading a dataset from a folder or by name."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from breathbench.audio import Channel
from breathbench.audio.discovery import AUDIO_EXTENSIONS, audio_in
from breathbench.audio.probing import AudioInfo, probe_audio
from breathbench.audio.wav import note_wrong_lengths
from breathbench.core.errors import InputError
from breathbench.core.messages import note, progress
from breathbench.core.problems import Problems
from breathbench.dataset.card import card_reading, read_card
from breathbench.dataset.discovery import note_unlisted, recording_ids
from breathbench.dataset.locating import locate
from breathbench.dataset.manifest import Listed, absolute, find_manifest, read_manifest
from breathbench.dataset.model import Dataset, Recording
from breathbench.dataset.references import (
    credited,
    listed_references,
    paired_references,
    stray_classes,
)
from breathbench.dataset.review_record import (
    note_drafts_left_out,
    other_sound,
    review_statuses,
    with_reviewers,
)
from breathbench.dataset.speakers import speakers_of
from breathbench.dataset.splits import folder_splits
from breathbench.files.text import files_in
from breathbench.labels.interpreting import Interpreter
from breathbench.labels.options import Reading


def load_dataset(
    dataset: str | Path = "demo",
    reading: Reading | None = None,
    *,
    source: Path | None = None,
    download: bool = True,
    drafts: bool = False,
) -> Dataset:
    """A dataset from a folder, from its manifest, or by its registered name.

    `reading` overrides the dataset's card. `source` is the user's own copy of a named corpus.
    Without `download`, a named corpus must be on this machine already. Without `drafts`, the
    recordings of a review that nobody has marked as reviewed are left out.
    Every audio and label file is checked, and any fault is an InputError.
    """
    problems = Problems()
    loaded = load_leniently(dataset, reading, source, problems, download, drafts)
    problems.raise_any()
    return loaded


def as_dataset(dataset: Dataset | str | Path, *, drafts: bool = False) -> Dataset:
    return dataset if isinstance(dataset, Dataset) else load_dataset(dataset, drafts=drafts)


def is_dataset(reference: str | Path) -> bool:
    """Whether it has audio, and is not label files alone."""
    path = Path(reference).expanduser()
    if path.is_dir():
        if files_in(path, AUDIO_EXTENSIONS):
            return True
        # Labels are often passed on with their manifest but without the audio.
        return bool((manifest := find_manifest(path)) and read_manifest(manifest, Problems()).rows)
    if path.is_file():
        return path == find_manifest(path.parent)
    return not path.suffix  # a registered name


def load_leniently(
    dataset: str | Path,
    reading: Reading | None,
    source: Path | None,
    problems: Problems,
    download: bool = True,
    drafts: bool = False,
) -> Dataset:
    """As much of a dataset as can be read, with its faults added to `problems`."""
    path, registered = locate(dataset, source, download)
    path = absolute(path)
    folder, manifest_path = (path, find_manifest(path)) if path.is_dir() else (path.parent, path)
    card = read_card(folder)
    merged = card_reading(card, reading)
    interpreter = Interpreter(merged, problems)

    manifest = read_manifest(manifest_path, problems) if manifest_path else None
    rows = manifest.rows if manifest else [Listed(file) for file in audio_in(folder)]
    files = [row.audio for row in rows]
    unlisted = note_unlisted(manifest) if manifest else []
    infos = _probe(files, merged.channel, problems)
    durations = {file: info.duration for file, info in infos.items()}
    if manifest and manifest.names_labels:
        references = listed_references(folder, manifest, durations, interpreter)
    else:
        references = paired_references(
            folder, files + unlisted, durations, interpreter, manifest_path
        )
    interpreter.finish()
    ids = recording_ids(files)
    statuses = review_statuses(reference.source for reference in references.values())
    reviews = {file: statuses[r.source] for file, r in references.items() if r.source in statuses}
    if not drafts:
        unreviewed = {file for file in files if file in reviews and not reviews[file].reviewed}
        note_drafts_left_out(folder, [ids[file] for file in unreviewed], len(files))
        rows = [row for row in rows if row.audio not in unreviewed]
    references = {row.audio: references[row.audio] for row in rows if row.audio in references}
    problems.extend(
        other_sound(references[file].source, file)
        for file, info in infos.items()
        if file in references and file in reviews
        if reviews[file].fingerprint not in ("", info.fingerprint, *info.aliases)
    )
    card = with_reviewers(card, [reviews[f] for f in references if f in reviews], len(references))
    card = credited(card, [reference.source for reference in references.values()])
    problems.extend(stray_classes(references.values(), card))

    speakers: dict[Path, str] = {}
    if merged.speakers and (nameless := [row.audio for row in rows if not row.speaker]):
        with problems.catching():
            speakers = speakers_of(nameless, folder, merged.speakers, problems)
    elif reading and reading.speakers:
        note(f"--speakers is not used, since {manifest_path} gives every speaker.")
    splits = {} if any(row.split for row in rows) else folder_splits(files, folder)
    recordings = [
        Recording(
            id=ids[row.audio],
            audio=row.audio,
            duration=info.duration,
            fingerprint=info.fingerprint,
            reference=tuple(references[row.audio].segments) if row.audio in references else None,
            speaker=row.speaker or speakers.get(row.audio),
            split=row.split or splits.get(row.audio),
            columns=row.columns or {},
            channel=merged.channel,
            aliases=info.aliases,
            review=reviews.get(row.audio),
            sample_rate=info.rate,
            label_file=references[row.audio].source if row.audio in references else None,
        )
        for row in rows
        if (info := infos.get(row.audio))
    ]
    recordings.sort(key=lambda recording: recording.id)
    named = None if path == folder else path
    read_as = tuple(interpreter.summary())
    return Dataset(
        folder, tuple(recordings), card, reading or Reading(), registered, named, read_as
    )


def reread(dataset: Dataset, reading: Reading) -> Dataset:
    """The same recordings, from their files again, with `reading` over the way they were read."""
    place, ids = dataset.manifest or dataset.folder, {r.id for r in dataset.recordings}
    if not dataset.references.items() <= load_dataset(place, dataset.reading).references.items():
        raise InputError(
            f"The labels of {dataset.name} are no longer those in {place}, so they cannot be read "
            "another way. Give `reading` to load_dataset instead."
        )
    whole = load_dataset(place, card_reading(dataset.reading, reading))
    return whole.only(recording for recording in whole.recordings if recording.id in ids)


def _probe(
    files: Sequence[Path], channel: Channel | None, problems: Problems
) -> dict[Path, AudioInfo]:
    note_wrong_lengths(files)
    infos = {}
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        probes = {file: pool.submit(probe_audio, file, channel) for file in files}
        for file, probe in progress(probes.items(), "Checking audio"):
            with problems.catching():
                infos[file] = probe.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return infos
