"""From two results to a report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, by_reason, listing
from breathbench.core.segments import CLASSES
from breathbench.drift import causes, differences
from breathbench.drift.config import DriftConfig
from breathbench.drift.movement import Movement
from breathbench.drift.report import DriftReport, SegmenterReport
from breathbench.results.comparing import paired_recordings
from breathbench.results.model import Result, SegmenterInfo
from breathbench.scoring.counts import Counts
from breathbench.scoring.events import Integers
from breathbench.scoring.scores import scores_from_counts


class Comparison:
    """Two results of the same recordings under the same rule."""

    def __init__(self, baseline: Result, candidate: Result, config: DriftConfig) -> None:
        self._baseline, self._candidate, self._config = baseline, candidate, config
        pairs = paired_recordings(baseline, candidate)
        self._ids = {id_: pairs[id_] for id_ in baseline.recordings["recording"]}
        self._rows = pd.Index(candidate.recordings["recording"]).get_indexer(
            pd.Index(self._ids.values())
        )
        self._classes = [c for c in CLASSES if c in baseline.classes and c in candidate.classes]

    def report(self, lost: Mapping[str, str], *, accept_improvements: bool) -> DriftReport:
        """`lost` says why segmenters are not in the candidate."""
        baseline, candidate = self._baseline, self._candidate
        pairs = _paired_segmenters(baseline.segmenters, candidate.segmenters)
        rows = [
            self._compare(old, pairs[old.name], accept_improvements)
            if old.name in pairs
            else SegmenterReport(old.name, vanished=lost.get(old.name, "not in the candidate."))
            for old in baseline.segmenters
        ]
        rows += [
            SegmenterReport(
                new.name, _failures(new.failures), notes=["New: the baseline does not have it."]
            )
            for new in candidate.segmenters
            if new.name not in {partner.name for partner in pairs.values()}
        ]
        changes = causes.setup_changes(baseline.setup, candidate.setup)
        own_output = {**candidate.caveats.own_output}
        own_output |= {name: n for name, n in baseline.caveats.own_output.items() if n}
        caveats = replace(baseline.caveats, failures={}, own_output=own_output)
        return DriftReport(baseline.rule, caveats, rows, changes, candidate)

    def _compare(self, old: SegmenterInfo, new: SegmenterInfo, lenient: bool) -> SegmenterReport:
        baseline, candidate, ids = self._baseline, self._candidate, self._ids
        movement = Movement(
            {id_: baseline.predictions[old.name][id_] for id_ in ids},
            {id_: candidate.predictions[new.name][ids[id_]] for id_ in ids},
            self._classes,
            baseline.rule.keep_touching,
        )
        theirs = candidate.arrays.of_segmenter(new.name).of_recordings(self._rows)
        counts = Counts.joined([baseline.arrays.of_segmenter(old.name), theirs])
        relabelled = movement.relabelled()
        tolerance = partial(self._config.tolerance, old.name)
        notes = [f"Compared with {new.name}."] if new.name != old.name else []
        notes += self._unshared_classes(old.name, new.name)

        edits = causes.own_changes(old, new)
        unchanged = old.code and not edits
        if jittered := movement.jittered(self._config.jitter) if unchanged else 0:
            notes.append(f"Boundaries that moved as rounding can move them: {jittered}.")
            excused = self._effect(counts, relabelled)
            found = []
        else:
            excused, found = {}, list(differences.boundary_differences(movement, tolerance))
        before, after = _stored(baseline, old.name), _stored(candidate, new.name)
        old_metrics, new_metrics = ({metric for _, metric in side} for side in (before, after))
        if old_metrics.isdisjoint(new_metrics):
            raise InputError(f"Not comparable: the two results share no score of {old.name}.")
        if unshared := sorted(old_metrics ^ new_metrics):
            notes.append(f"Not compared, since only one result has them: {listing(unshared)}.")
        changed = differences.score_differences(before, after, tolerance, excused)
        unscored = {*baseline.classes} ^ {*candidate.classes}
        found += [d for d in changed if d.metric not in unshared and d.label not in unscored]

        failing = {id_: new.failures[ids[id_]] for id_ in ids if ids[id_] in new.failures}
        if still := [id_ for id_ in failing if id_ in old.failures]:
            notes.append(f"Fails on {listing(still, 5)}, as in the baseline.")
        if mended := [id_ for id_ in old.failures if id_ not in failing]:
            notes.append(f"No longer fails on {listing(mended, 5)}.")
        return SegmenterReport(
            old.name,
            _failures({id_: why for id_, why in failing.items() if id_ not in old.failures}),
            differences.with_improvements_accepted(found) if lenient else found,
            differences.movers(counts, list(ids), relabelled),
            edits + causes.changes(old.versions, new.versions, "version of "),
            notes,
        )

    def _unshared_classes(self, old: str, new: str) -> list[str]:
        """A result from before a class existed says nothing of it, so its events are no drift."""
        sides = self._baseline.predictions[old], self._candidate.predictions[new]
        labels = {segment.label for side in sides for found in side.values() for segment in found}
        return [
            f"Its {label} events are not compared: the older result was made before {label} was "
            "a class. `--accept` or a new baseline will cover them."
            for label in CLASSES
            if label in labels and label not in self._classes
        ]

    def _effect(self, counts: Counts, relabelled: Integers) -> differences.Values:
        """What the relabelled recordings' new counts do to the scores. Any other change remains."""
        columns = {name: np.where(relabelled, c, c[1]) for name, c in counts.columns.items()}
        both = replace(counts, segmenters=["undone", "new"], columns=columns)
        undone, new = (
            differences.score_values(
                scores_from_counts(both.of_segmenter(name), self._baseline.rule)
            )
            for name in both.segmenters
        )
        return {key: new[key] - undone[key] for key in new}


def _paired_segmenters(
    old: Sequence[SegmenterInfo], new: Sequence[SegmenterInfo]
) -> dict[str, SegmenterInfo]:
    """By the baseline's names. A plugin with one row left on each side has new parameters."""
    pairs = {a.name: b for a in old for b in new if a.name == b.name}
    for plugin in {info.plugin for info in old} - {None}:
        before, after = (
            [info for info in side if info.plugin == plugin and info.name not in pairs]
            for side in (old, new)
        )
        if len(before) == len(after) == 1:
            pairs[before[0].name] = after[0]
    return pairs


def _stored(result: Result, name: str) -> differences.Values:
    """Not computed again from the counts, which would hide a change in the scorer."""
    return differences.score_values(result.scores[result.scores["segmenter"] == name])


def _failures(failures: Mapping[str, str]) -> list[str]:
    return [f"New failure on {line}" for line in by_reason(failures)]
