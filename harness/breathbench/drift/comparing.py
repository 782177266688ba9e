"""From two results of the same recordings, under the same rule, to a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isnan, nan
from typing import TypeAlias

import numpy as np
import pandas as pd

from breathbench.core.errors import InputError, by_reason, listing
from breathbench.drift.causes import changes, describe_segmenter, describe_setup
from breathbench.drift.config import BOUNDARY_SHIFT, DriftConfig
from breathbench.drift.movement import ROUNDING, Movement
from breathbench.drift.report import Difference, DriftReport, SegmenterReport, Verdict
from breathbench.results.comparing import paired_recordings
from breathbench.results.result import Result, SegmenterInfo
from breathbench.scoring.counts import OVERALL
from breathbench.scoring.metrics import METRICS
from breathbench.scoring.scores import scores_from_counts

# (label, metric) -> value
Values: TypeAlias = dict[tuple[str, str], float]

_DEVIATION = " std"


@dataclass(frozen=True)
class Comparison:
    baseline: Result
    candidate: Result
    config: DriftConfig
    accept_improvements: bool

    def report(self, lost: Mapping[str, str]) -> DriftReport:
        """`lost` says why segmenters are not in the candidate."""
        baseline, candidate = self.baseline, self.candidate
        pairs = _paired_segmenters(baseline.segmenters, candidate.segmenters)
        ids = paired_recordings(baseline, candidate)
        rows = [
            self._compare(old, pairs[old.name], ids)
            if old.name in pairs
            else SegmenterReport(old.name, vanished=lost.get(old.name, "not in the candidate."))
            for old in baseline.segmenters
        ]
        for new in candidate.segmenters:
            if new not in pairs.values():
                notes = ["New: the baseline does not have it."]
                rows.append(SegmenterReport(new.name, _failures(new.failures), notes=notes))
        own_output = {**candidate.caveats.own_output}
        own_output |= {name: n for name, n in baseline.caveats.own_output.items() if n}
        caveats = replace(baseline.caveats, failures={}, own_output=own_output)
        of_run = changes(describe_setup(baseline.setup), describe_setup(candidate.setup))
        return DriftReport(baseline.rule, caveats, rows, of_run, candidate)

    def _compare(
        self, old: SegmenterInfo, new: SegmenterInfo, ids: dict[str, str]
    ) -> SegmenterReport:
        movement = Movement(self.baseline, old.name, self.candidate, new.name, ids)
        notes = [f"Compared with {new.name}."] if new.name != old.name else []
        for label in movement.uncompared:
            notes.append(
                f"Its {label} events are not compared: the older result was made before {label} "
                "was a class. `--accept` or a new baseline will cover them."
            )
        edits = changes(describe_segmenter(old), describe_segmenter(new))
        jittered = movement.jittered(self.config.jitter) if old.code and not edits else 0
        if jittered:
            notes.append(f"Boundaries that moved as rounding can move them: {jittered}.")

        # Not computed again from the counts, which would hide a change in the scorer.
        before = _values(self.baseline.scores, old.name)
        after = _values(self.candidate.scores, new.name)
        old_metrics, new_metrics = ({metric for _, metric in side} for side in (before, after))
        if old_metrics.isdisjoint(new_metrics):
            raise InputError(f"Not comparable: the two results share no score of {old.name}.")
        if unshared := sorted(old_metrics ^ new_metrics):
            notes.append(f"Not compared, since only one result has them: {listing(unshared)}.")
        unscored = {*self.baseline.classes} ^ {*self.candidate.classes}
        found = self._differences(old.name, before, after, movement, excuse=jittered > 0)
        found = [
            each for each in found if each.metric not in unshared and each.label not in unscored
        ]

        failing = {id_: new.failures[ids[id_]] for id_ in ids if ids[id_] in new.failures}
        if still := [id_ for id_ in failing if id_ in old.failures]:
            notes.append(f"Fails on {listing(still, 5)}, as in the baseline.")
        if mended := [id_ for id_ in old.failures if id_ not in failing]:
            notes.append(f"No longer fails on {listing(mended, 5)}.")
        return SegmenterReport(
            old.name,
            _failures({id_: why for id_, why in failing.items() if id_ not in old.failures}),
            _with_improvements_accepted(found) if self.accept_improvements else found,
            movement.movers(),
            edits + changes(old.versions, new.versions, "version of "),
            notes,
        )

    def _differences(
        self, name: str, before: Values, after: Values, movement: Movement, excuse: bool
    ) -> list[Difference]:
        """The scores, and the shifts of boundaries, that are beyond their tolerances."""
        excused: Values = {}
        if excuse:  # only what the moved boundaries do to the scores: any other change remains
            scores = scores_from_counts(movement.with_and_without_moves(), self.baseline.rule)
            moved, unmoved = _values(scores, "moved"), _values(scores, "unmoved")
            excused = {key: moved[key] - unmoved[key] for key in moved}
        else:
            shifts = {(label, BOUNDARY_SHIFT): shift for label, shift in movement.shifts().items()}
            before, after = dict.fromkeys(shifts, 0.0) | before, shifts | after
        found = []
        for key in before | after:
            (label, metric), old, new = key, before.get(key, nan), after.get(key, nan)
            limit = self.config.tolerance(name, metric.removesuffix(_DEVIATION))
            change = new - old - np.nan_to_num(excused.get(key, 0.0))
            if isnan(old) != isnan(new) or abs(change) > limit + ROUNDING:
                verdict = _verdict(metric, old, new)
                found.append(Difference(label, metric, old, new, new - old, limit, verdict))
        return found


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


def _values(scores: pd.DataFrame, segmenter: str) -> Values:
    """A segmenter's scores, with their deviations where the rule has them."""
    rows = scores[scores["segmenter"] == segmenter].to_dict("records")
    values = {(row["label"], row["metric"]): float(row["value"]) for row in rows}
    if "std" in scores:
        values |= {(row["label"], row["metric"] + _DEVIATION): float(row["std"]) for row in rows}
    return values


def _verdict(metric: str, old: float, new: float) -> Verdict:
    if isnan(new):
        return "undefined"
    if metric not in METRICS:
        return "moved"
    gain = METRICS[metric].merit(new) - METRICS[metric].merit(old)
    if abs(gain) <= ROUNDING:  # a bias that changed its sign
        return "moved"
    return "worse" if gain < 0 else "better"


def _with_improvements_accepted(found: list[Difference]) -> list[Difference]:
    """What has no direction passes too, if it comes with a gain and with no loss."""
    # Two classes' biases cancel in their mean, so a gain in one can look like a loss there.
    mean_biases = [(OVERALL, name, "worse") for name in METRICS if METRICS[name].best == "zero"]
    verdicts = {d.verdict for d in found if (d.label, d.metric, d.verdict) not in mean_biases}
    only_gains = verdicts - {"moved"} == {"better"}
    return [replace(each, accepted=only_gains or each.verdict == "better") for each in found]


def _failures(failures: Mapping[str, str]) -> list[str]:
    return [f"New failure on {line}" for line in by_reason(failures)]
