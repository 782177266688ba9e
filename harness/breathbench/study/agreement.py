"""Agreement between two raters, or between a segmenter and people, as clinical journals ask."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, check_seed, refuse_misspelt
from breathbench.core.frames import frame_labels
from breathbench.core.messages import note
from breathbench.core.segmenter import Segmenter
from breathbench.core.segments import IGNORE, SPEECH, Segment
from breathbench.dataset.model import Card, Dataset
from breathbench.dataset.unlabelled import as_dataset
from breathbench.execution.options import ExecutionOptions, execution_options
from breathbench.results.caveats import Caveats
from breathbench.scoring.bootstrap import resample
from breathbench.scoring.counts import OVERALL, count
from breathbench.scoring.disagreements import Disagreement, disagreements
from breathbench.scoring.events import Integers
from breathbench.scoring.intervals import interval
from breathbench.scoring.metrics import Floats, event_f1
from breathbench.scoring.own_output import own_output
from breathbench.scoring.rule import Rule, RuleSettings
from breathbench.scoring.summary import MEASURES, summarise, unmarked_measures
from breathbench.study import statistics
from breathbench.study.sides import read_side, segmenter_side

FORMAT = 1
FRAME_SECONDS = 0.01
_COLUMNS = ["measure", "statistic", "value", "low", "high", "recordings"]

Labels = Mapping[str, Sequence[Segment]]


class AgreementOptions(RuleSettings, ExecutionOptions, total=False):
    """The further keywords of `agree`. Each is the flag of the same name."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Agreement:
    """What `agree` found. `format_agreement` and `plot_agreement` present it."""

    # measure, statistic, value, low, high, recordings, and then who and what was compared.
    statistics: pd.DataFrame
    # recording, speaker, measure, reference, other: the points of the Bland-Altman plots.
    pairs: pd.DataFrame
    # recording, start, end, label, kind. Times are in seconds.
    disagreements: pd.DataFrame


def agree(
    reference: Dataset | str | Path,
    other: Dataset | str | Path | None = None,
    *,
    segmenter: str | Segmenter | None = None,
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
    audio = as_dataset(dataset or reference)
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
    if not both.recordings:
        raise InputError(f"{first.card.name} and {second.card.name} label no recording in common.")
    if nameless := sum(not r.speaker for r in both.recordings):
        note(
            f"{nameless} of the recordings have no speaker id, so the intervals take each for "
            "another person's. Add a speaker column to manifest.csv, or pass --speakers."
        )

    rule = audio.card.scoring.overridden(options)
    marked, found = both.references, {r.id: second.labels[r.id] for r in both.recordings}
    ignored = {id: [s for s in (*marked[id], *found[id]) if s.label == IGNORE] for id in found}
    left, right = ({id: [*side[id], *ignored[id]] for id in found} for side in (marked, found))
    people = [f"speaker {r.person}" if r.speaker else r.id for r in both.recordings]
    speakers = np.unique(people, return_inverse=True)[1]
    pairs, rows = _measures(both, left, right, speakers, seed)
    rows += _classes(both, left, right, rule, speakers, seed)
    table = pd.DataFrame(rows, columns=_COLUMNS).assign(
        speakers=None if nameless else len(set(people)),
        reference_recordings=len(labelled.recordings),
        identical_recordings=len(own_output(marked, found)),
        **_provenance(both, first.card, second.card, rule),
        format=FORMAT,
    )
    compared = {IGNORE, *both.annotated}
    places = [place for place in disagreements(marked, found, rule) if place.label in compared]
    return Agreement(
        statistics=table,
        pairs=pairs,
        disagreements=pd.DataFrame(places, columns=list(Disagreement._fields)),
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
        if name not in unmarked_measures(both.annotated):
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
    counts = count(left, right, rule, "other", both.annotated)
    f1 = next(resample(counts, speakers, [event_f1], rule.average, seed))
    scores = dict(zip(counts.labels, np.vstack([f1.value, *interval(f1)]).T, strict=True))
    # Where sounds overlap, the later class here has the frame.
    classes = sorted(both.annotated, key=lambda label: label != SPEECH)
    frames = np.array(
        [_confusion(left[r.id], right[r.id], r.duration, classes) for r in both.recordings]
    )
    for label in counts.scored_labels:
        confusions = frames
        if label != OVERALL:
            own = np.array([None, *classes]) == label
            confusions = np.array([own, ~own]) @ frames @ np.array([own, ~own]).T
        yield label, "event_f1", *scores[label], len(frames)
        yield label, "kappa", *statistics.kappa(confusions, speakers, seed), len(frames)


def _confusion(
    left: Sequence[Segment], right: Sequence[Segment], duration: float, classes: list[str]
) -> Floats:
    """Frames by each side's class. The first row and column are background."""
    size, frames, codes = len(classes) + 1, ceil(round(duration / FRAME_SECONDS, 6)), []
    for side in left, right:
        masks = frame_labels(side, hop=FRAME_SECONDS, count=frames)
        each = [masks[label] * code for code, label in enumerate(classes, 1)]
        codes.append(np.max(each, axis=0)[~masks[IGNORE]])
    cells = np.bincount(codes[0] * size + codes[1], minlength=size * size)
    return cells.reshape(size, size).astype(float)


def _provenance(both: Dataset, first: Card, second: Card, rule: Rule) -> dict[str, object]:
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
