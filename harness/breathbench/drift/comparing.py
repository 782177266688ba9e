"""From two results to a report."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from breathbench.core.errors import by_reason, listing
from breathbench.core.segments import MAIN_CLASSES
from breathbench.drift import causes, differences
from breathbench.drift.comparability import paired_recordings, paired_segmenters
from breathbench.drift.config import DriftConfig
from breathbench.drift.movement import Movement
from breathbench.drift.report import DriftReport, SegmenterReport
from breathbench.results.model import Result, SegmenterInfo
from breathbench.scoring.counts import Counts
from breathbench.scoring.scores import scores_from_counts


class Comparison:
    """Two results of the same recordings under the same rule."""

    def __init__(self, baseline: Result, candidate: Result, config: DriftConfig) -> None:
        self._baseline, self._candidate, self._config = baseline, candidate, config
        self._ids = paired_recordings(baseline, candidate)

    def report(self, lost: Mapping[str, str], *, accept_improvements: bool) -> DriftReport:
        """`lost` says why segmenters are not in the candidate."""
        baseline, candidate = self._baseline, self._candidate
        pairs = paired_segmenters(baseline.segmenters, candidate.segmenters)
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
        return DriftReport(baseline.dataset, baseline.rule, rows, changes, candidate)

    def _compare(self, old: SegmenterInfo, new: SegmenterInfo, lenient: bool) -> SegmenterReport:
        baseline, candidate, ids = self._baseline, self._candidate, self._ids
        movement = Movement(
            {id_: baseline.predictions[old.name][id_] for id_ in ids},
            {id_: candidate.predictions[new.name][ids[id_]] for id_ in ids},
            baseline.rule.keep_touching,
        )
        old_counts = _counts(baseline, old.name, list(ids))
        new_counts = _counts(candidate, new.name, list(ids.values()))
        relabelled = movement.relabelled()
        tolerance = partial(self._config.tolerance, old.name)
        notes = [f"Compared with {new.name}."] if new.name != old.name else []

        unchanged = old.code and not causes.own_changes(old, new)
        if jittered := movement.jittered(self._config.jitter) if unchanged else 0:
            notes.append(f"Boundaries that moved as rounding can move them: {jittered}.")
            excused = self._effect(old_counts, new_counts, relabelled.astype(bool).tolist())
            found = []
        else:
            excused, found = {}, list(differences.boundary_differences(movement, tolerance))
        before, after = _stored(baseline, old.name), _stored(candidate, new.name)
        found += differences.score_differences(before, after, tolerance, excused)

        failing = {id_: new.failures[ids[id_]] for id_ in ids if ids[id_] in new.failures}
        if still := [id_ for id_ in failing if id_ in old.failures]:
            notes.append(f"Fails on {listing(still, 5)}, as in the baseline.")
        if mended := [id_ for id_ in old.failures if id_ not in failing]:
            notes.append(f"No longer fails on {listing(mended, 5)}.")
        return SegmenterReport(
            old.name,
            _failures({id_: why for id_, why in failing.items() if id_ not in old.failures}),
            differences.with_improvements_accepted(found) if lenient else found,
            differences.movers(old_counts, new_counts, relabelled, baseline.dataset.annotated),
            causes.segmenter_changes(old, new),
            notes,
        )

    def _effect(
        self, old: pd.DataFrame, new: pd.DataFrame, recordings: list[bool]
    ) -> differences.Values:
        """What the new counts of some recordings do to the scores. Any other change remains."""
        rows = pd.Series(recordings * len(MAIN_CLASSES))
        undone = pd.concat([old[rows], new[~rows]], join="inner").sort_index().assign(segmenter="")
        rule, annotated = self._baseline.rule, self._baseline.dataset.annotated
        before, after = (
            differences.score_values(scores_from_counts(Counts.from_table(counts, annotated), rule))
            for counts in (undone, new)
        )
        return {key: after[key] - before[key] for key in after}


def _stored(result: Result, name: str) -> differences.Values:
    """Not computed again from the counts, which would hide a change in the scorer."""
    return differences.score_values(result.scores[result.scores["segmenter"] == name])


def _counts(result: Result, name: str, ids: list[str]) -> pd.DataFrame:
    counts = result.counts[result.counts["segmenter"] == name].set_index(["label", "recording"])
    order = pd.MultiIndex.from_product([MAIN_CLASSES, ids], names=["label", "recording"])
    return counts.reindex(order).reset_index()


def _failures(failures: Mapping[str, str]) -> list[str]:
    return [f"New failure on {line}" for line in by_reason(failures)]
