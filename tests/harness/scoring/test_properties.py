from fractions import Fraction
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from breathbench import Rule, score_segments
from breathbench.scoring import counts as counting
from breathbench.scoring.events import events_by_label
from breathbench.scoring.matching import Matching

MAIN_CLASSES = ("breath", "speech")


def rows(labels):
    """Times in hundredths, on a grid coarse enough to make ties and touching rows common."""
    row = st.tuples(st.integers(0, 60), st.integers(0, 12), st.sampled_from(labels))
    return st.lists(row.map(lambda r: (5 * r[0], 5 * (r[0] + r[1]), r[2])), max_size=14)


references = rows([*MAIN_CLASSES, *MAIN_CLASSES, "ignore"])
predictions = rows(MAIN_CLASSES)
rules = st.builds(
    Rule,
    match=st.sampled_from(["iou", "reference", "shorter", "collar"]),
    overlap=st.sampled_from([0, 0.1, 0.25, 0.5, 1]),
    tolerance=st.sampled_from([0, 0.05, 0.1, 0.4]),
)


def count(references, *arguments, **options):
    return counting.count(references, *arguments, **options).to_table(list(references))


def seconds(rows, shift=0):
    return [((start + shift) / 100, (end + shift) / 100, label) for start, end, label in rows]


def scored(reference, prediction, rule, shift=0):
    sides = ({"a": seconds(side, shift)} for side in (reference, prediction))
    return score_segments(*sides, rule, annotated=MAIN_CLASSES).set_index(["label", "metric"])[
        "value"
    ]


@given(references, predictions, rules, st.randoms())
def test_order_does_not_matter(reference, prediction, rule, random):
    shuffled = (random.sample(side, len(side)) for side in (reference, prediction))
    assert scored(*shuffled, rule).equals(scored(reference, prediction, rule))


@given(references, predictions, rules, st.integers(1, 8_000_000))
def test_shifting_both_sides_changes_nothing(reference, prediction, rule, shift):
    assert scored(reference, prediction, rule, shift).equals(scored(reference, prediction, rule))


@given(references, predictions, rules, st.integers(0, 10))
def test_splitting_rows_changes_nothing(reference, prediction, rule, tenths):
    def split(side):
        cuts = [(a, a + (b - a) * tenths // 10, b, label) for a, b, label in side]
        return [row for a, cut, b, label in cuts for row in ((a, cut, label), (cut, b, label))]

    whole = scored(reference, prediction, rule)
    assert scored(split(reference), split(prediction), rule).equals(whole)


@given(predictions, predictions, rules.filter(lambda rule: rule.match != "reference"))
def test_swapping_sides_swaps_precision_and_recall(left, right, rule):
    forward, backward = scored(left, right, rule), scored(right, left, rule)
    mirror = {"precision": "recall", "recall": "precision"}
    for (label, metric), value in forward.drop("boundary_hit_rate", level="metric").items():
        table, _, kind = metric.rpartition("_")
        other = backward[label, f"{table}_{mirror.get(kind, kind)}"]
        assert value == pytest.approx(-other if kind == "bias" else other, nan_ok=True)


@given(st.lists(st.tuples(references, predictions), min_size=1, max_size=4), rules)
def test_a_recording_counts_the_same_alone_and_in_a_corpus(recordings, rule):
    sides = [{str(i): seconds(r[side]) for i, r in enumerate(recordings)} for side in (0, 1)]
    together = count(*sides, rule, "s", curves=True).set_index(["recording", "label"])
    alone = pd.concat(count({k: v}, sides[1], rule, "s", curves=True) for k, v in sides[0].items())
    pd.testing.assert_frame_equal(
        together, alone.set_index(["recording", "label"]), check_like=True
    )


@given(references, predictions)
def test_time_counts_equal_counting_on_a_grid(reference, prediction):
    def cells(side, wanted):
        return {t for start, end, label in side if label == wanted for t in range(start, end)}

    def runs(times):
        firsts = sorted(t for t in times if t - 1 not in times)
        lasts = sorted(t for t in times if t + 1 not in times)
        return [set(range(a, b + 1)) for a, b in zip(firsts, lasts, strict=True)]

    def kept(side, wanted):
        return {
            t
            for event in runs(cells(side, wanted))
            for piece in runs(event - cells(reference, "ignore"))
            if not (len(piece) < 25 and len(piece) < len(event) / 2)
            for t in piece
        }

    counts = count({"a": seconds(reference)}, {"a": seconds(prediction)}, Rule(), "s", curves=True)
    for row, (label, other) in zip(
        counts.itertuples(), (MAIN_CLASSES, MAIN_CLASSES[::-1]), strict=True
    ):
        truth, guess = kept(reference, label), kept(prediction, label)
        assert row.reference_events == sum(t - 1 not in truth for t in truth)
        assert row.predicted_us == 10_000 * len(guess)
        assert row.shared_us == 10_000 * len(truth & guess)
        assert row.confused_us == 10_000 * len((truth - guess) & kept(prediction, other))


@given(references, predictions, st.sampled_from([0.1, 0.3, 0.5]))
def test_curves_equal_scoring_again(reference, prediction, point):
    sides = {"a": seconds(reference)}, {"a": seconds(prediction)}
    curves = count(*sides, Rule("shorter"), "s", curves=True)
    again = count(*sides, Rule("shorter", overlap=point, tolerance=point), "s")
    assert curves[f"pairs_at_{point}"].tolist() == again["pairs"].tolist()
    assert curves[f"hits_within_{point}"].tolist() == again["boundary_hits"].tolist()


disjoint = st.lists(st.integers(0, 24), unique=True, max_size=12).map(
    lambda times: list(zip(sorted(times)[::2], sorted(times)[1::2], strict=False))
)


@settings(max_examples=400)
@given(disjoint, disjoint, st.sampled_from(["0", "0.1", "0.25"]))
def test_pairing_equals_exhaustive_search(reference, prediction, overlap):
    ious = {
        (i, j): Fraction(min(b, d) - max(a, c), max(b, d) - min(a, c))
        for i, (a, b) in enumerate(reference)
        for j, (c, d) in enumerate(prediction)
    }
    allowed = [pair for pair, iou in ious.items() if iou > 0 and iou >= Fraction(overlap)]
    pairings = [
        list(chosen)
        for size in range(len(allowed) + 1)
        for chosen in combinations(allowed, size)
        if len({i for i, _ in chosen}) == len({j for _, j in chosen}) == size
    ]
    best = min(pairings, key=lambda p: (-len(p), -sum(ious[pair] for pair in p), p))

    events = (
        events_by_label({"a": [(a, b, "breath") for a, b in side]})["breath"]
        for side in (reference, prediction)
    )
    m = Matching(*events, Rule(overlap=float(overlap)), 1)
    assert sorted(zip(m.left[m.pairs], m.right[m.pairs], strict=True)) == best
