"""Whether two results measure the same thing, and which of their rows belong together."""

from collections.abc import Iterable, Sequence

from breathbench.core.errors import InputError, listing
from breathbench.dataset.model import Dataset
from breathbench.results.assembly import fingerprint_of
from breathbench.results.model import Result, SegmenterInfo

_NEW_BASELINE = "make a new baseline with `breathbench run --out`."


def require_comparable(baseline: Result, candidate: Result) -> None:
    if str(baseline.rule) != str(candidate.rule):  # the text has each setting that is in force
        raise InputError(
            f"Not comparable: the scoring rule differs. The baseline has ({baseline.rule}) and "
            f"the candidate ({candidate.rule}). Run both with one rule, or {_NEW_BASELINE}"
        )
    if baseline.dataset.fingerprint == candidate.dataset.fingerprint:
        return
    before, after = (
        f"{setup.condition} with seed {setup.seed}" if setup.condition else "clean audio"
        for setup in (baseline.setup, candidate.setup)
    )
    if before != after:
        raise InputError(
            f"Not comparable: the baseline scored {before} and the candidate {after}. "
            "Run both under one condition."
        )
    raise _other_dataset(baseline, dict(_sounds(candidate)), candidate.dataset.annotated)


def require_dataset(baseline: Result, scored: Dataset) -> None:
    if fingerprint_of(scored, baseline.setup) != baseline.dataset.fingerprint:
        sounds = {recording.id: recording.fingerprint for recording in scored.recordings}
        raise _other_dataset(baseline, sounds, scored.annotated)


def paired_recordings(baseline: Result, candidate: Result) -> dict[str, str]:
    """The baseline's ids -> the candidate's. They pair by sound, since a file may be renamed."""
    old, new = (
        [id_ for id_, _ in sorted(_sounds(result), key=lambda pair: pair[::-1])]
        for result in (baseline, candidate)
    )
    pairs = dict(zip(old, new, strict=True))
    return {id_: pairs[id_] for id_, _ in _sounds(baseline)}


def paired_segmenters(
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


def _sounds(result: Result) -> Iterable[tuple[str, str]]:
    return zip(result.recordings["recording"], result.recordings["fingerprint"], strict=True)


def _other_dataset(baseline: Result, now: dict[str, str], annotated: Sequence[str]) -> InputError:
    then = dict(_sounds(baseline))
    old_sounds, new_sounds = set(then.values()), set(now.values())
    recordings = {
        "missing": [id_ for id_ in then if id_ not in now and then[id_] not in new_sounds],
        "added": [id_ for id_ in now if id_ not in then and now[id_] not in old_sounds],
        "other audio": [id_ for id_ in then if now.get(id_, then[id_]) != then[id_]],
    }
    reasons = [f"{how}: {listing(ids, 5)}" for how, ids in recordings.items() if ids]
    if not reasons and len(then) != len(now):
        reasons.append(f"{len(then)} recordings became {len(now)}")
    if tuple(annotated) != baseline.dataset.annotated:
        reasons.append(f"it now annotates {listing(annotated) or 'nothing'}")
    noise = " or the noise" if baseline.setup.condition and baseline.setup.condition.noise else ""
    reason = "; ".join(reasons) or f"the same audio, but the reference labels{noise} changed"
    return InputError(
        f"Not comparable: the dataset differs from the baseline's {baseline.dataset.name} "
        f"({reason}). Use the dataset as it was, or {_NEW_BASELINE}"
    )
