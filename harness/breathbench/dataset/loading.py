"""Loading a dataset from a folder or by name."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from breathbench.audio import Channel
from breathbench.audio.discovery import AUDIO_EXTENSIONS
from breathbench.audio.headers import note_wrong_lengths
from breathbench.audio.probing import AudioInfo, probe_audio
from breathbench.core.errors import InputError
from breathbench.core.messages import note, progress
from breathbench.core.problems import Problems
from breathbench.dataset.card import card_reading, read_card
from breathbench.dataset.dataset import Dataset, Recording
from breathbench.dataset.discovery import locate, recording_ids
from breathbench.dataset.manifest import absolute, find_manifest, read_manifest
from breathbench.dataset.references import credited, read_references, stray_classes
from breathbench.dataset.review_record import note_drafts_left_out, other_sound, with_reviewers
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


def as_unlabelled(extra: Dataset | str | Path, main: Dataset) -> Dataset:
    """More audio from the same study, unless its card says otherwise.

    It takes the main dataset's corpus, channel and way of naming speakers, so that the ids compare.
    """
    if not isinstance(extra, Dataset):
        own = read_card(folder) if (folder := Path(extra).expanduser()).is_dir() else Reading()
        inherited = card_reading(main.card, main.reading)
        any_label = Reading({"*": "background"}, channel=own.channel or inherited.channel)
        source, pattern = extra, inherited.speakers
        extra = load_dataset(source, any_label)
        if pattern and not all(recording.speaker for recording in extra.recordings):
            try:
                extra = load_dataset(source, replace(any_label, speakers=pattern))
            except InputError as error:
                note(f"The speakers of {extra.name} stay unknown: {error}")
    if main.states_corpus and not extra.states_corpus:
        return replace(extra, card=replace(extra.card, corpus=main.corpus))
    return extra


def is_dataset(reference: str | Path) -> bool:
    """Whether it has audio, and is not label files alone."""
    path = Path(reference).expanduser()
    if path.is_dir():
        if files_in(path, AUDIO_EXTENSIONS):
            return True
        # Labels are often passed on with their manifest but without the audio.
        return bool(find_manifest(path) and read_manifest(path, Problems()).rows)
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
    folder, named_manifest = (path, None) if path.is_dir() else (path.parent, path)
    card, flags = read_card(folder), reading or Reading()
    merged = card_reading(card, flags)
    interpreter = Interpreter(merged, problems)

    manifest = read_manifest(path, problems)
    files = list(manifest.rows)
    ids, splits = recording_ids(files), manifest.splits or folder_splits(files, folder)
    infos = _probe(files, merged.channel, problems)
    durations = {file: info.duration for file, info in infos.items()}
    references = read_references(folder, manifest, durations, interpreter)

    if not drafts:
        unreviewed = {file for file, r in references.items() if r.review and not r.review.reviewed}
        note_drafts_left_out(folder, [ids[file] for file in unreviewed], len(files))
        files = [file for file in files if file not in unreviewed]
        references = {file: references[file] for file in files if file in references}
    reviews = {file: r.review for file, r in references.items() if r.review}
    for file, review in reviews.items():
        info = infos.get(file)
        if info and review.fingerprint not in ("", info.fingerprint, *info.aliases):
            problems.append(other_sound(references[file].source, file))
    card = with_reviewers(card, reviews.values(), len(references))
    card = credited(card, [reference.source for reference in references.values()])
    problems.extend(stray_classes(references.values(), card))

    speakers = manifest.speakers
    if merged.speakers and (nameless := [file for file in files if file not in speakers]):
        with problems.catching():
            speakers |= speakers_of(nameless, folder, merged.speakers, problems)
    elif flags.speakers:
        note(f"--speakers is not used, since {manifest.path} gives every speaker.")
    recordings = tuple(
        Recording(
            id=ids[file],
            audio=file,
            duration=info.duration,
            fingerprint=info.fingerprint,
            reference=tuple(references[file].segments) if file in references else None,
            speaker=speakers.get(file),
            split=splits.get(file),
            columns=manifest.rows[file],
            channel=merged.channel,
            aliases=info.aliases,
            review=reviews.get(file),
            sample_rate=info.rate,
            label_file=references[file].source if file in references else None,
        )
        for file in sorted(files, key=lambda file: ids[file])
        if (info := infos.get(file))
    )
    read_as = tuple(interpreter.summary())
    return Dataset(folder, recordings, card, flags, registered, named_manifest, read_as)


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
