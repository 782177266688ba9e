"""The labels that a review starts from: existing ones, drafts, or those of two raters."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from breathbench.core.errors import InputError, PluginError
from breathbench.core.segmenter import Segmenter
from breathbench.core.segments import IGNORE, SPEECH, Segment
from breathbench.dataset.card import read_card
from breathbench.dataset.dataset import Dataset, Recording, ReviewStatus
from breathbench.dataset.review_record import read_record
from breathbench.execution.dispatch import predict_all
from breathbench.execution.in_worker import Clip
from breathbench.execution.pool import Pool
from breathbench.execution.prediction import Prediction
from breathbench.execution.selection import Selection
from breathbench.files.guard import LEDGER, OutputFolder, unedited_outputs
from breathbench.files.storage import file_digest
from breathbench.reviews.doubts import differences, doubts_about, near_misses
from breathbench.reviews.folder import Progress
from breathbench.scoring.own_output import own_output
from breathbench.study.sides import read_side


@dataclass(frozen=True)
class Start:
    segments: Sequence[Segment] = ()
    status: ReviewStatus = field(default_factory=ReviewStatus)
    progress: Progress = field(default_factory=Progress)
    # Who else had a hand in the labels, for the card.
    credit: str = ""


def from_labels_or_drafts(
    dataset: Dataset, recordings: Sequence[Recording], segmenter: str | Segmenter | None, pool: Pool
) -> dict[str, Start]:
    """By id. A `segmenter` that is named replaces existing labels, except for ignored time."""
    labelled = [r for r in recordings if r.reference is not None and not segmenter]
    cut = _written_by_segment(labelled)
    card = read_card(dataset.folder)
    credit = card.labelled_by and f"starting from labels by {card.labelled_by}"
    by_model = "an unnamed model" * card.labelled_by.lower().startswith("model-labelled")
    starts = {}
    for recording in labelled:
        segments, earlier = recording.reference or (), recording.review
        drafter = cut.get(recording.id) or card.drafted_by or by_model
        drafters = earlier.drafted_by if earlier else tuple(filter(None, drafter.split("; ")))
        raters = ", ".join(earlier.reviewed_by) if earlier else ""
        starts[recording.id] = Start(
            segments,
            ReviewStatus(drafted_by=drafters),
            Progress(doubts=doubts_about(segments)),
            f"starting from labels by {raters}" if raters else credit,
        )
    todo = [r for r in recordings if r.id not in starts or r.id in cut]
    for recording, name, found in _predictions(todo, segmenter, pool) if todo else ():
        given = recording.reference or ()
        # Where the labels are still the default segmenter's, its doubts apply to them.
        if recording.id in cut and not own_output({"": given}, {"": found.segments}):
            continue
        ignored = [segment for segment in given if segment.label == IGNORE]
        segments = (*found.segments, *ignored)
        sure = found.confidences and [*found.confidences, *[1.0] * len(ignored)]
        progress = Progress(
            doubts=doubts_about(segments, sure, near_misses(found)),
            confidences=list(zip(found.segments, found.confidences or (), strict=False)),
        )
        starts[recording.id] = Start(segments, ReviewStatus(drafted_by=(name,)), progress)
    return starts


def from_two_raters(dataset: Dataset, folders: Sequence[str | Path]) -> dict[str, Start]:
    """By id: the first rater's labels, with each disagreement as a doubtful place.

    What only one of them labelled is taken over. So is its status, and that of labels that agree.
    """
    sides = [read_side(folder, dataset) for folder in folders]
    if not sides[0].labels.keys() & sides[1].labels.keys():
        raise InputError(f"{folders[0]} and {folders[1]} have no labelled recording in common.")
    names = [side.card.name for side in sides]
    names = names if names[0] != names[1] else [f"{name} ({n})" for n, name in enumerate(names, 1)]
    records = [read_record(Path(folder).expanduser()) for folder in folders]
    by_sound = [{status.fingerprint: status for status in r.values()} for r in records]
    credit = "consensus of " + " and ".join(
        f"{name} ({side.card.labelled_by})" if side.card.labelled_by else name
        for name, side in zip(names, sides, strict=True)
    )
    # A rater who marks no speech at all was not marking it, and so does not disagree about it.
    speaks = [SPEECH in side.classes for side in sides]
    starts = {}
    for recording in dataset.recordings:
        raters, statuses = {}, []
        for name, side, record, sounds in zip(names, sides, records, by_sound, strict=True):
            if recording.id in side.labels:
                raters[name] = list(side.labels[recording.id])
                drafters = tuple(filter(None, side.card.drafted_by.split("; ")))
                known = record.get(recording.id) or sounds.get(recording.fingerprint)
                statuses.append(known or ReviewStatus(drafted_by=drafters))
        if not raters:
            continue
        progress, segments = Progress(), next(iter(raters.values()))
        if len(raters) == 2:
            found = differences(raters, dataset.card.scoring, speech=all(speaks))
            progress = Progress(doubts=found, raters=list(raters.items()))
            if not speaks[0]:
                segments = [*segments, *(s for s in raters[names[1]] if s.label == SPEECH)]
        status = ReviewStatus(drafted_by=_each_once([s.drafted_by for s in statuses]))
        if not progress.doubts and all(s.reviewed for s in statuses):
            reviewers = _each_once([s.reviewed_by for s in statuses])
            status = replace(status, status="reviewed", reviewed_by=reviewers)
        starts[recording.id] = Start(segments, status, progress, credit)
    return starts


def _each_once(groups: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))


def _written_by_segment(recordings: Sequence[Recording]) -> dict[str, str]:
    """By id, the segmenter of each label file that `segment` wrote, corrected since or not."""
    files = [(r, r.label_file.resolve()) for r in recordings if r.label_file]
    unedited = unedited_outputs(file for _, file in files)
    ledger, found = functools.cache(OutputFolder), {}
    for recording, file in files:
        # Where stems repeat, the file's name in the ledger has folders.
        for folder in (each for each in file.parents if (each / LEDGER).is_file()):
            name, audio = file.relative_to(folder).as_posix(), recording.audio
            sources = [str(audio.resolve()), file_digest(audio)]
            if unedited.get(file) == folder or ledger(folder).was_edited(name, sources):
                found[recording.id] = ledger(folder).author(name, sources) or "breathbench segment"
    return found


def _predictions(
    recordings: Sequence[Recording], segmenter: str | Segmenter | None, pool: Pool
) -> Iterator[tuple[Recording, str, Prediction]]:
    """Each with the segmenter's name."""
    job = Selection(pool).one(segmenter)
    by_id = {recording.id: recording for recording in recordings}
    for _, clip, found in predict_all([(job, Clip.of(r)) for r in by_id.values()], pool):
        if found.error:
            raise PluginError(
                f"{job.name} failed on {clip.id}: {found.error}. Choose another segmenter "
                "with -s, or start with --blank."
            )
        yield by_id[clip.id], job.name, found
