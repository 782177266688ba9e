"""Reading the labels of one recording, or of many from a table or a folder of files and tables."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from breathbench.core.errors import InputError, listing
from breathbench.core.problems import Problems, encoding_hint
from breathbench.core.segments import Segment
from breathbench.labels.finding import RecordingRows, entries_at
from breathbench.labels.interpreting import Interpreter
from breathbench.labels.options import Reading
from breathbench.labels.pairing import pair_names, split_extension


def read_labels(
    path: str | Path, reading: Reading | None = None, *, duration: float | None = None
) -> list[Segment]:
    """One recording's sounds and `ignore` segments, in seconds and in order of time.

    Background and point labels are left out. Given the audio's `duration` in seconds, a row that
    ends well after it is an InputError, as is any other fault; the message names the file and line.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := Path(folder, "visit.csv")).write_text("1,500,900,b")
    ...     read_labels(path, Reading({"b": "breath"}, columns="-,start,end,label", time_unit="ms"))
    [Segment(start=0.5, end=0.9, label='breath')]
    """
    path, problems = Path(path), Problems()
    interpreter = Interpreter(reading, problems)
    annotation = interpreter.parse(path)
    if len(annotation.recordings) > 1:
        raise InputError(
            f"{path}: holds several recordings ({listing(annotation.recordings)}), where one is "
            "needed. Read it as a collection, or split it."
        )
    segments = interpreter.segments(path, interpreter.chosen_rows(path, annotation), duration)
    interpreter.finish()
    problems.raise_any()
    return segments


def read_collection(
    path: str | Path,
    reading: Reading | None = None,
    *,
    durations: Mapping[str, float] | None = None,
) -> dict[str, list[Segment]]:
    """Segments by recording, from a label file, a table of many recordings or a folder of either.

    A recording's id is its label file's relative path without the extension, or its name in a
    table. `durations` (a dataset's ids, and seconds) makes the keys those ids and checks each row
    against its audio; labels for any other recording are then an InputError.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "visit.txt").write_text("0.5 0.9 inhale")
    ...     read_collection(folder)
    {'visit': [Segment(start=0.5, end=0.9, label='breath')]}
    """
    interpreter = Interpreter(reading, Problems())
    entries = entries_at(Path(path), interpreter, durations or ())
    ids = None if durations is None else resolve_names(entries, durations, interpreter.problems)
    return collected(entries, interpreter, ids, durations)


def collected(
    entries: Sequence[RecordingRows],
    interpreter: Interpreter,
    ids: Mapping[str, str] | None = None,
    durations: Mapping[str, float] | None = None,
) -> dict[str, list[Segment]]:
    """`gather` as a reading's last step, which raises what is wrong."""
    ids = _plain_ids({entry.name for entry in entries}) if ids is None else ids
    collection = gather(entries, ids, durations or {}, interpreter)
    interpreter.finish()
    interpreter.problems.raise_any()
    return collection


def resolve_names(
    entries: Iterable[RecordingRows], recordings: Iterable[str], problems: Problems
) -> dict[str, str]:
    """Each entry's name -> its recording."""
    paths = {entry.name: entry.path for entry in entries}
    ids = {name: id for id, name in pair_names(recordings, paths, problems).items()}
    problems.extend(
        f"{path}: has labels for {name!r}, but no recording pairs with that name. "
        f"Add the audio, correct the name or move the labels away.{encoding_hint([name])}"
        for name, path in paths.items()
        if name not in ids
    )
    return ids


def gather(
    entries: Iterable[RecordingRows],
    ids: Mapping[str, str],
    durations: Mapping[str, float],
    interpreter: Interpreter,
) -> dict[str, list[Segment]]:
    collection: dict[str, list[Segment]] = {}
    sources: dict[str, Path] = {}
    for name, path, rows in entries:
        recording = ids.get(name)
        segments = interpreter.segments(path, rows, durations.get(recording or ""))
        if recording is not None:
            sources.setdefault(recording, path)
            if collection.setdefault(recording, segments) != segments:
                interpreter.problems.append(
                    f"{sources[recording]} and {path} give different labels for {recording!r}. "
                    "Move one away, or name the right one in manifest.csv."
                )
    return collection


def _plain_ids(names: Iterable[str]) -> dict[str, str]:
    """Names without their audio extensions, except where only those tell them apart."""
    parts = {name: split_extension(name) for name in names}
    kinds = Counter(stem for stem, extension in parts.values() if extension)
    return {name: name if kinds[stem] > 1 else stem for name, (stem, _) in parts.items()}
