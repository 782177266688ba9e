"""Finding each recording's reference labels, and checking what they can be trusted for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import NamedTuple

from breathbench.core.errors import listing
from breathbench.core.messages import argument, note
from breathbench.core.segments import IGNORE, MAIN_CLASSES, SPEECH, Segment
from breathbench.dataset.dataset import Card, ReviewStatus
from breathbench.dataset.manifest import Manifest
from breathbench.dataset.review_record import review_statuses
from breathbench.files.guard import unedited_outputs
from breathbench.labels.finding import RecordingRows, file_entries, folder_entries, note_unnamed
from breathbench.labels.interpreting import Interpreter
from breathbench.labels.pairing import pair_names
from breathbench.labels.reading import gather, resolve_names


class Reference(NamedTuple):
    segments: list[Segment]
    source: Path
    duration: float | None = None
    review: ReviewStatus | None = None


def read_references(
    folder: Path, manifest: Manifest, durations: Mapping[Path, float], interpreter: Interpreter
) -> dict[Path, Reference]:
    """The labels of each listed audio file that has any, in the manifest's order."""
    find = _listed if manifest.names_labels else _paired
    found = find(folder, manifest, durations, interpreter)
    interpreter.finish()
    found = {file: found[file] for file in manifest.rows if file in found}
    reviews = review_statuses(reference.source for reference in found.values())
    return {file: r._replace(review=reviews.get(r.source)) for file, r in found.items()}


def _paired(
    folder: Path, manifest: Manifest, durations: Mapping[Path, float], interpreter: Interpreter
) -> dict[Path, Reference]:
    """The labels anywhere in a folder, paired with its audio by name."""
    files = _by_name(folder, [*manifest.rows, *manifest.unlisted])
    entries = _without_drafts(folder_entries(folder, interpreter, files, manifest.path), files)
    names = resolve_names(entries, files, interpreter.problems)
    lengths = {name: durations[file] for name, file in files.items() if file in durations}
    found = gather(entries, names, lengths, interpreter)
    sources = {names[entry.name]: entry.path for entry in entries if entry.name in names}
    return {
        files[name]: Reference(segments, sources[name], lengths.get(name))
        for name, segments in found.items()
    }


def _listed(
    folder: Path, manifest: Manifest, durations: Mapping[Path, float], interpreter: Interpreter
) -> dict[Path, Reference]:
    """The labels that a manifest names. Many rows may name one table."""
    users: dict[Path, list[Path]] = {}
    for file, path in manifest.label_files.items():
        users.setdefault(path, []).append(file)
    note_unnamed(folder, users, manifest.path)
    references, problems = {}, interpreter.problems
    for path, audio in users.items():
        with problems.catching():
            entries = {entry.name: entry for entry in file_entries(path, path.parent, interpreter)}
            files = _by_name(folder, audio)
            if len(files) == 1 and list(entries) == [path.stem]:
                pairs = dict(zip(files, entries, strict=True))
            else:
                pairs = pair_names(files, entries, problems)
            for name, file in files.items():
                if name in pairs:
                    rows = entries[pairs[name]].rows
                    segments = interpreter.segments(path, rows, durations.get(file))
                    references[file] = Reference(segments, path, durations.get(file))
                else:
                    problems.append(
                        f"{path}: does not name {name}, though {manifest.path.name} says that it "
                        "labels it. Add its rows, or a row with only its name if it has no events."
                    )
    return references


def credited(card: Card, sources: Sequence[Path]) -> Card:
    """Whatever the card says, label files as `segment` wrote them are not a person's work."""
    if not (made := unedited_outputs(set(sources))):
        return card
    note(
        f"Model-labelled: `breathbench segment` wrote {listing(sorted(made), 3)}, and nobody "
        "has edited them. Scores against them show agreement with a model, not accuracy."
    )
    credit = f"model-labelled by breathbench segment ({len(made)} of {len(sources)} recordings)"
    if len(made) < len(sources):
        credit += f"; the rest: {card.labelled_by or 'not stated'}"
    return replace(card, labelled_by=credit)


def stray_classes(references: Collection[Reference], card: Card) -> Iterator[str]:
    """A problem for each main class that is marked so rarely that its rows may be a slip.

    One row makes a class count as annotated, and then finding it anywhere else is a false alarm.
    """
    marks = [
        (reference, [s for s in reference.segments if s.label != IGNORE and s.end > s.start])
        for reference in references
    ]
    for label in MAIN_CLASSES:
        holders = [(r, rows) for r, rows in marks if any(s.label == label for s in rows)]
        count = sum(s.label == label for _, rows in holders for s in rows)
        # People read whole sentences without an audible breath, but not without speech.
        rare = len(marks) * (0.2 if label == SPEECH and count <= 2 else 0.05)
        if (
            label not in card.annotated
            and len(holders) <= rare
            and sum(bool(rows) for _, rows in marks) > 2 * len(holders)
            and not all(_is_all_one_sound(rows, r.duration) for r, rows in holders)
        ):
            yield (
                f"{listing(sorted({r.source for r, _ in holders}), 3)}: only {len(holders)} of "
                f"{len(marks)} recordings mark {label}, so it is unclear whether {label} is "
                f'annotated. If the others truly have none, put annotated = ["{label}"] in '
                f'dataset.toml. If not, remove those rows, put {label} = "background" under '
                f"[labels] there, or pass --label {argument(f'{label}=background')}."
            )


def _is_all_one_sound(rows: Sequence[Segment], duration: float | None) -> bool:
    """As in a corpus that has some recordings of only breathing, and some of only speech."""
    covered = sum(end - start for start, end, _ in rows) / (duration or inf)
    return len({row.label for row in rows}) == 1 and (len(rows) > 2 or covered >= 0.5)


def _without_drafts(
    entries: list[RecordingRows], recordings: Mapping[str, Path]
) -> list[RecordingRows]:
    """What `segment` wrote gives way to any other labels for the same recording."""
    if not (made := unedited_outputs({entry.path for entry in entries})):
        return entries
    labelled = pair_names(recordings, (e.name for e in entries if e.path not in made))
    drafts = set()
    # Each folder of output pairs on its own, since two of them would be ambiguous together.
    for folder in set(made.values()):
        paths = {e.name: e.path for e in entries if made.get(e.path) == folder}
        pairs = pair_names(recordings, paths)
        drafts |= {paths[name] for recording, name in pairs.items() if recording in labelled}
    if drafts:
        note(
            f"Passing over {listing(sorted(drafts), 3)}: `breathbench segment` wrote them, and "
            "their recordings have other labels."
        )
    return [entry for entry in entries if entry.path not in drafts]


def _by_name(folder: Path, audio: Sequence[Path]) -> dict[str, Path]:
    """Files by their whole relative path, since every folder may help to pair them."""
    return {
        (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix(): file
        for file in audio
    }
