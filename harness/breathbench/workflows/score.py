"""Scoring label files against label files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from breathbench.core.errors import InputError, listing, refuse_misspelt
from breathbench.core.messages import note
from breathbench.core.problems import Problems
from breathbench.core.segments import Segment
from breathbench.dataset.card import card_reading, read_card
from breathbench.dataset.dataset import Card, Dataset
from breathbench.dataset.loading import is_dataset, load_dataset, reread
from breathbench.dataset.predictions import prediction_interpreter, read_predictions
from breathbench.dataset.references import Reference, credited, stray_classes
from breathbench.dataset.review_record import note_drafts_left_out, review_statuses, with_reviewers
from breathbench.labels.finding import entries_at
from breathbench.labels.interpreting import Interpreter
from breathbench.labels.options import Reading
from breathbench.labels.pairing import pair_ids
from breathbench.labels.reading import collected
from breathbench.results.caveats import Caveats
from breathbench.scoring.rule import RuleSettings
from breathbench.scoring.scores import score_segments

Collection = Mapping[str, Sequence[Segment]]


def score(
    reference: Dataset | str | Path,
    prediction: str | Path,
    *,
    reading: Reading | None = None,
    split: str | None = None,
    **settings: Unpack[RuleSettings],
) -> pd.DataFrame:
    """Score two label files, or two folders or tables whose recordings pair by name.

    A reference with its audio is read as a dataset, so that times are checked against the audio.
    A `dataset.toml` beside the reference supplies label names and the rule, and `reading`
    overrides it for both sides. The table has a row for each label and metric.
    """
    refuse_misspelt(settings, RuleSettings)
    prediction = Path(prediction).expanduser()
    if isinstance(reference, Dataset) or split or is_dataset(reference):
        card, references, predictions = _with_audio(reference, prediction, reading, split)
    else:
        card, references, predictions = _labels_only(
            Path(reference).expanduser(), prediction, reading
        )
    if missing := [name for name in references if name not in predictions]:
        raise InputError(
            f"{prediction} has no prediction for {listing(missing)}. Add a label file with the "
            "same stem for each, an empty one where nothing was found. To score only a part of a "
            "dataset, pass --split."
        )
    scores = score_segments(
        references,
        {name: predictions[name] for name in references},
        card.scoring.overridden(settings),
        name=prediction.stem if prediction.is_file() else prediction.resolve().name,
        annotated=card.annotated,
    )
    return Caveats.from_table(scores).about(card, dataset=card.name).added_to(scores)


def _with_audio(
    reference: Dataset | str | Path, prediction: Path, reading: Reading | None, split: str | None
) -> tuple[Card, Collection, Collection]:
    if isinstance(reference, Dataset):
        whole = reread(reference, reading) if reading and reading != Reading() else reference
    else:
        whole = load_dataset(reference, reading)
    part = whole.split(split.lower()) if split else whole
    if not part.references:
        raise InputError(
            f"{part.folder}: has no labels to score against. Add a label file for each recording."
        )
    _note_unscored([r.id for r in part.recordings if r.reference is None])
    return part.card, part.references, read_predictions(prediction, whole)


def _labels_only(
    reference: Path, prediction: Path, reading: Reading | None
) -> tuple[Card, Collection, Collection]:
    for path in (reference, prediction):
        if not path.exists():
            raise InputError(f"{path}: no such label file or folder. Check the path.")
    card = read_card(reference if reference.is_dir() else reference.parent)
    interpreter = Interpreter(card_reading(card, reading), Problems())
    entries = entries_at(reference, interpreter)
    # Predictions may be kept inside the reference's folder.
    if (inner := prediction.resolve()).parent.is_relative_to(reference.resolve()):
        entries = [entry for entry in entries if not entry.path.resolve().is_relative_to(inner)]
    statuses = review_statuses(entry.path for entry in entries)
    drafts = {e.name for e in entries if e.path in statuses and not statuses[e.path].reviewed}
    note_drafts_left_out(reference, drafts, len(entries))
    entries = [entry for entry in entries if entry.name not in drafts]
    references = collected(entries, interpreter)
    card = with_reviewers(card, [s for s in statuses.values() if s.reviewed], len(references))
    card = credited(card, [entry.path for entry in entries])
    named = [Reference(rows, reference / name) for name, rows in references.items()]
    Problems(stray_classes(named, card)).raise_any()
    interpreter = prediction_interpreter(prediction, card, reading)
    found = collected(entries_at(prediction, interpreter), interpreter)
    if reference.is_file() and prediction.is_file() and len(references) == len(found) == 1:
        return card, references, dict(zip(references, found.values(), strict=True))
    pairs = pair_ids(references, found)
    if len(pairs) == len(references):
        _note_unscored(sorted(found.keys() - pairs.values()))
    return card, references, {wanted: found[name] for wanted, name in pairs.items()}


def _note_unscored(names: list[str]) -> None:
    if names:
        note(f"Not scored, for want of reference labels: {listing(names)}.")
