"""Agreement between two raters, or between a segmenter and people, as clinical journals ask."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, check_seed, refuse_misspelt
from breathbench.core.frames import frame_labels
from breathbench.core.functions import SegmenterLike
from breathbench.core.messages import note
from breathbench.core.segments import BREATH, CLASSES, IGNORE, SPEECH, Segment
from breathbench.dataset.dataset import Card, Dataset
from breathbench.execution.options import ExecutionOptions, execution_options
from breathbench.results.caveats import Caveats
from breathbench.scoring.bootstrap import resample
from breathbench.scoring.counts import OVERALL, count
from breathbench.scoring.disagreements import Disagreement, disagreements
from breathbench.scoring.events import Integers
from breathbench.scoring.intervals import interval
from breathbench.scoring.metrics import event_f1
from breathbench.scoring.rule import Rule, RuleSettings
from breathbench.scoring.summary import MEASURES, summarise, unmarked_measures
from breathbench.study import statistics
from breathbench.study.report import Agreement
from breathbench.study.sides import load_audio, read_side, segmenter_side

FORMAT = 1
FRAME_SECONDS = 0.01
_COLUMNS = ["measure", "statistic", "value", "low", "high", "recordings"]

Labels = Mapping[str, Sequence[Segment]]


class AgreementOptions(RuleSettings, ExecutionOptions, total=False):
    """The further keywords of `agree`. Each is the flag of the same name."""


def agree(
    reference: Dataset | str | Path,
    other: Dataset | str | Path | None = None,
    *,
    segmenter: SegmenterLike | None = None,
    dataset: Dataset | str | Path | None = None,
    split: str | None = None,
    seed: int = 0,
    **options: Unpack[AgreementOptions],
) -> Agreement:
    """Compare a dataset's labels with `other` labels or a `segmenter`'s, where both have some.

    Each summary measure gets a bias (other minus reference, in the measure's unit), limits of
    agreement and ICC(2,1). Each class gets event F1 and frame kappa. The 95% intervals resample
    speakers. Time that either side ignores is left out. If `reference` is label files alone,
    `dataset` gives their audio and speakers.

    >>> found = agree("demo", segmenter="stft").statistics.set_index(["measure", "statistic"])
    >>> int(found.recordings["breath_share", "bias"])
    12
    """
    refuse_misspelt(options, AgreementOptions)
    check_seed(seed)
    if (other is None) == (segmenter is None):
        raise InputError("Give one thing to compare with: OTHER labels, or -s SPEC.")
    audio = load_audio(dataset or reference)
    first = read_side(reference if dataset else audio, audio)
    labelled = replace(
        audio,
        card=replace(audio.card, annotated=first.card.annotated),
        recordings=tuple(
            replace(r, reference=tuple(first.labels[r.id]), review=None)
            for r in audio.recordings
            if r.id in first.labels
        ),
    )
    if not labelled.annotated:
        raise InputError(f"{first.card.name} marks no sounds. Label some in `breathbench review`.")
    if segmenter is not None:
        second = segmenter_side(segmenter, labelled, split, execution_options(options))
    elif other is not None:
        second = read_side(other, audio)
    part = labelled.split(split.lower()) if split else labelled
    both = part.only(r for r in part.recordings if r.id in second.labels)
    classes = list(both.annotated)
    if not both.recordings:
        where = f" in the {split} split" if split else ""
        raise InputError(
            f"{first.card.name} and {second.card.name} label no recording in common{where}."
        )
    # A rater can find no breath, but one who marks no speech at all was not marking it.
    if (
        other is not None
        and classes != [SPEECH]
        and SPEECH in classes
        and SPEECH not in second.classes
    ):
        unmarked = [label for label in classes if label not in (BREATH, *second.classes)]
        note(f"{second.card.name} marks no {' or '.join(unmarked)}, so that is not compared.")
        classes = [label for label in classes if label not in unmarked]
    if nameless := sum(not r.speaker for r in both.recordings):
        note(
            f"{nameless} of the recordings have no speaker id, so the intervals take each for "
            "another person's. Add a speaker column to manifest.csv, or pass --speakers."
        )

    rule = audio.card.scoring.overridden(options)
    marked, found = (
        {r.id: [s for s in side[r.id] if s.label in (*classes, IGNORE)] for r in both.recordings}
        for side in (first.labels, second.labels)
    )
    both = replace(both, card=replace(both.card, annotated=tuple(classes)))
    ignored = {id: [s for s in (*marked[id], *found[id]) if s.label == IGNORE] for id in found}
    left, right = ({id: [*side[id], *ignored[id]] for id in found} for side in (marked, found))
    people = [f"speaker {r.person}" if r.speaker else r.id for r in both.recordings]
    speakers = np.unique(people, return_inverse=True)[1]
    pairs, rows = _measures(both, left, right, speakers, seed)
    rows += _classes(both, left, right, rule, speakers, seed)
    table = pd.DataFrame(rows, columns=_COLUMNS).assign(
        speakers=None if nameless else len(set(people)),
        reference_recordings=len(labelled.recordings),
        identical_share=_identical_share(marked, found),
        **_provenance(both, first.card, second.card, rule),
        format=FORMAT,
    )
    places = disagreements(marked, found, rule)
    return Agreement(
        statistics=table,
        pairs=pairs,
        disagreements=pd.DataFrame(places, columns=list(Disagreement._fields)).assign(
            format=FORMAT
        ),
    )


def _measures(
    both: Dataset, left: Labels, right: Labels, speakers: Integers, seed: int
) -> tuple[pd.DataFrame, list[tuple[object, ...]]]:
    """The paired values of each measure where both sides have one, and its rows of statistics."""
    reference, other = (
        pd.DataFrame([summarise(side[r.id], r.duration) for r in both.recordings], dtype=float)
        for side in (left, right)
    )
    who = pd.DataFrame(
        [(r.id, r.speaker) for r in both.recordings], columns=["recording", "speaker"]
    )
    pairs, rows = [], list[tuple[object, ...]]()
    for name in MEASURES:
        if name not in unmarked_measures(both.card.annotated):
            pair = who.assign(measure=name, reference=reference[name], other=other[name])
            pairs.append(pair := pair.dropna(subset=["reference", "other"]))
            values = pair["reference"].to_numpy(), pair["other"].to_numpy()
            estimates = statistics.paired(*values, speakers[pair.index], seed)
            rows += [(name, key, *estimate, len(pair)) for key, estimate in estimates.items()]
    return pd.concat(pairs, ignore_index=True), rows


def _classes(
    both: Dataset, left: Labels, right: Labels, rule: Rule, speakers: Integers, seed: int
) -> Iterator[tuple[object, ...]]:
    """Event F1 and frame kappa, for each class that the reference marks and over all of them."""
    counts = count(left, right, rule, "other", both.card.annotated)
    f1 = next(resample(counts, speakers, [event_f1], rule.average, seed))
    scores = dict(zip(counts.labels, np.vstack([f1.value, *interval(f1)]).T, strict=True))
    frames = [_confusions(left[r.id], right[r.id], r.duration) for r in both.recordings]
    for label in counts.scored_labels:
        kappa = statistics.kappa(np.array([each[label] for each in frames], float), speakers, seed)
        yield label, "event_f1", *scores[label], len(frames)
        yield label, "kappa", *kappa, len(frames)


def _confusions(
    left: Sequence[Segment], right: Sequence[Segment], duration: float
) -> dict[str, Integers]:
    """Frames by what each side calls them: a class or not, or overall breath, speech or neither."""
    frames = ceil(round(duration / FRAME_SECONDS, 6))
    sides = [frame_labels(side, hop=FRAME_SECONDS, count=frames) for side in (left, right)]
    codes = {label: [side[label] for side in sides] for label in CLASSES}
    codes[OVERALL] = [np.maximum(2 * side[BREATH], side[SPEECH]) for side in sides]
    return {
        label: np.bincount((3 * one + two)[~sides[0][IGNORE]], minlength=9).reshape(3, 3)
        for label, (one, two) in codes.items()
    }


def _identical_share(left: Labels, right: Labels) -> float:
    """Of the reference's events, those that the other side has too, to the millisecond."""
    one, two = (
        {(id, round(a, 3), round(b, 3), c) for id in side for a, b, c in side[id] if c != IGNORE}
        for side in (left, right)
    )
    return round(len(one & two) / max(len(one), 1), 6)


def _provenance(both: Dataset, first: Card, second: Card, rule: Rule) -> dict[str, Any]:
    drafters = f"{first.drafted_by}; {second.drafted_by}".split("; ")
    caveats = Caveats().about(
        both.card,
        rule=str(rule),
        dataset=first.name,
        labelled_by=first.labelled_by,
        drafted_by="; ".join(dict.fromkeys(filter(None, drafters))),
        split=both.splits[0]
        if len({r.split for r in both.recordings}) == len(both.splits) == 1
        else "",
    )
    kept = {name: value for name, value in vars(caveats).items() if not isinstance(value, Mapping)}
    return kept | {"other": second.name, "other_labelled_by": second.labelled_by}
