"""Reading the label files that a segmenter or a second rater made for a dataset."""

from dataclasses import replace
from pathlib import Path

from breathbench.core.errors import listing
from breathbench.core.messages import note
from breathbench.core.problems import Problems
from breathbench.core.segments import MAIN_CLASSES, Segment
from breathbench.dataset.card import card_reading, read_card
from breathbench.dataset.dataset import Card, Dataset
from breathbench.labels.classes import REST, folded
from breathbench.labels.finding import entries_at
from breathbench.labels.interpreting import Interpreter
from breathbench.labels.options import Reading
from breathbench.labels.pairing import pair_names
from breathbench.labels.reading import collected


def read_predictions(path: Path, dataset: Dataset) -> dict[str, list[Segment]]:
    """Label files for a dataset's recordings, by their ids and checked against their audio."""
    durations = {recording.id: recording.duration for recording in dataset.recordings}
    interpreter = prediction_interpreter(path, dataset.card, dataset.reading)
    entries = entries_at(path, interpreter, durations)
    pairs = pair_names(durations, (entry.name for entry in entries), interpreter.problems)
    ids = {name: id for id, name in pairs.items()}
    found = collected(entries, interpreter, ids, durations)
    if others := sorted({entry.name for entry in entries} - ids.keys()):
        note(f"{path}: not scored, since {dataset.name} has no such recording: {listing(others)}.")
    same = {id: tuple(segments) for id, segments in found.items()} == dataset.references
    if same and path.resolve().is_relative_to(dataset.folder.resolve()):
        note(f"{path} is inside the dataset, and is its reference too. Keep predictions outside.")
    return found


def prediction_interpreter(path: Path, card: Card, flags: Reading | None) -> Interpreter:
    """A folder of predictions may have a card of its own."""
    own = read_card(path) if path.is_dir() else Card()
    if not (own.labels or own.tiers):
        # The reference's card cannot rename or drop what they found.
        labels = {k: to for k, to in card.labels.items() if folded(k) not in (*MAIN_CLASSES, REST)}
        own = replace(card, labels=labels, columns=None, time_unit=None)
    return Interpreter(card_reading(own, flags), Problems(), predictions=True)
