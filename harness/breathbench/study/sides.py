"""The two sets of labels that `agree` compares. Drafts that await review are in neither."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from breathbench.core.errors import InputError, PluginError
from breathbench.core.functions import SegmenterLike
from breathbench.core.segments import Segment
from breathbench.dataset.card import read_card
from breathbench.dataset.dataset import Card, Dataset
from breathbench.dataset.loading import is_dataset, load_dataset
from breathbench.dataset.predictions import read_predictions
from breathbench.dataset.references import credited
from breathbench.dataset.review_record import note_drafts_left_out, review_statuses, with_reviewers
from breathbench.execution.options import ExecutionOptions
from breathbench.files.text import files_in
from breathbench.labels.formats import EXTENSIONS
from breathbench.labels.options import Reading
from breathbench.workflows.run import benchmark
from breathbench.workflows.segment import SUMMARY_FILE

# Seconds by which a copy in another audio format may differ in length.
_PADDING = 0.1


class Side(NamedTuple):
    # Its name, and who made it.
    card: Card
    # By the ids of the dataset that has the audio.
    labels: Mapping[str, Sequence[Segment]]

    @property
    def classes(self) -> set[str]:
        return {s.label for rows in self.labels.values() for s in rows} | {*self.card.annotated}


def load_audio(
    given: Dataset | str | Path, reading: Reading | None = None, source: Path | None = None
) -> Dataset:
    """The dataset that has the recordings, whose lengths and speakers the statistics need."""
    if isinstance(given, Dataset):
        return given
    try:
        return load_dataset(given, reading, source=source)
    except InputError as error:
        if Path(given).expanduser().exists() and not is_dataset(given):
            advice = "For label files alone, name their recordings with --dataset."
            raise InputError(f"{error} {advice}") from error
        raise


def read_side(source: Dataset | str | Path, audio: Dataset) -> Side:
    """Labels for the recordings of `audio`, from a dataset or from label files alone."""
    if not isinstance(source, Dataset) and not is_dataset(source):
        return _label_files(Path(source).expanduser(), audio)
    own = source if isinstance(source, Dataset) else load_dataset(source, audio.reading)
    by_id = {r.id: r for r in own.recordings if r.labelled}
    # A subset's ids can be shorter, since fewer of its names repeat.
    ids = {r.id for r in audio.recordings}
    by_sound = {r.fingerprint: r for r in by_id.values() if r.id not in ids}
    labels = {}
    for recording in audio.recordings:
        if same := by_id.get(recording.id) or by_sound.get(recording.fingerprint):
            if abs(same.duration - recording.duration) > _PADDING:
                raise InputError(
                    f"{recording.audio} and {same.audio} differ in length, so their labels are "
                    "not of the same audio. Give both sides the same recordings."
                )
            labels[recording.id] = same.reference or ()
    return Side(replace(own.card, name=own.name), labels)


def segmenter_side(
    segmenter: SegmenterLike, labelled: Dataset, split: str | None, options: ExecutionOptions
) -> Side:
    """On the recordings that `run` would score, and like it never on a model's training data."""
    result = benchmark(labelled, [segmenter], split=split, **options)
    info = result.segmenters[0]
    if info.failures:
        raise PluginError(f"{info.name} failed, and its agreement on the rest could mislead.")
    card = Card(name=info.name, labelled_by=f"model-labelled by {info.name}")
    return Side(card, result.predictions[info.name])


def _label_files(path: Path, audio: Dataset) -> Side:
    if not path.exists():
        raise InputError(f"{path}: no such label file or folder. Check the path.")
    files = files_in(path, EXTENSIONS) if path.is_dir() else [path]
    statuses, labels = review_statuses(files), read_predictions(path, audio)
    reviewed = [status for status in statuses.values() if status.reviewed]
    if drafts := [file.stem for file, status in statuses.items() if not status.reviewed]:
        note_drafts_left_out(path, drafts, len(statuses))
        sounds = {status.fingerprint for status in reviewed}
        done = {r.id for r in audio.recordings if r.fingerprints & sounds}
        labels = {id: segments for id, segments in labels.items() if id in done}
    card = with_reviewers(read_card(path) if path.is_dir() else Card(), reviewed, len(reviewed))
    card = credited(card, [file for file in files if file.name != SUMMARY_FILE])
    return Side(replace(card, name=card.name or path.resolve().name), labels)
