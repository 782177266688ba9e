"""Agreement with mir_eval and pyannote.metrics on seeded random recordings."""

import mir_eval
import numpy as np
import pytest
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.detection import DetectionPrecisionRecallFMeasure
from pyannote.metrics.diarization import JaccardErrorRate

from breathbench import Rule, score_segments
from breathbench.scoring.counts import count

EVERYTHING = Timeline([Segment(0, 1000)])


@pytest.fixture(scope="module")
def recordings():
    """Pairs of interval arrays: a reference, and a jittered copy with misses and false alarms."""
    random = np.random.default_rng(7)
    pairs = []
    for _ in range(40):
        edges = np.cumsum(random.uniform(0.45, 1.5, 60))
        jittered = np.sort(edges + random.normal(0, 0.09, edges.size))
        kept = np.sort(random.choice(edges.size - 1, 4, replace=False))
        guess = np.delete(jittered, np.unique([kept, kept + 1]))
        guess = guess[: guess.size // 2 * 2].reshape(-1, 2).round(6)
        pairs.append((edges.reshape(-1, 2).round(6), guess[np.diff(guess).ravel() > 0.21]))
    return pairs


def sides(recordings):
    return [
        {str(i): [(a, b, "breath") for a, b in pair[side]] for i, pair in enumerate(recordings)}
        for side in (0, 1)
    ]


def our_pairs(recordings, rule):
    return count(*sides(recordings), rule, "s").columns["pairs"][0, 0].tolist()


def our_value(recordings, metric):
    scores = score_segments(*sides(recordings)).set_index(["label", "metric"])
    return scores["value"]["breath", metric]


def annotation(intervals):
    made = Annotation()
    for start, end in intervals:
        made[Segment(start, end)] = "breath"
    return made


def test_time_metrics_equal_pyannote(recordings):
    peer = DetectionPrecisionRecallFMeasure()
    for reference, prediction in recordings:
        peer(annotation(reference), annotation(prediction), uem=EVERYTHING)
    ours = [our_value(recordings, f"time_{kind}") for kind in ("precision", "recall", "f1")]
    assert ours == pytest.approx(peer.compute_metrics(), abs=1e-9)


def test_time_iou_equals_one_less_jaccard_error(recordings):
    for pair in recordings[:10]:
        error = JaccardErrorRate()(*map(annotation, pair), uem=EVERYTHING)
        assert our_value([pair], "time_iou") == pytest.approx(1 - error, abs=1e-9)


@pytest.mark.parametrize("overlap", [0.05, 0.3, 0.5, 0.8])
def test_iou_pairs_equal_mir_eval(recordings, overlap):
    def distance(reference, prediction):
        (a, b), (c, d) = reference.T[:, :, None], prediction.T[:, None, :]
        return 1 - (np.minimum(b, d) - np.maximum(a, c)) / (np.maximum(b, d) - np.minimum(a, c))

    peer = [len(mir_eval.util.match_events(*pair, 1 - overlap, distance)) for pair in recordings]
    assert our_pairs(recordings, Rule(overlap=overlap)) == peer
    assert 0 < sum(peer) < 30 * len(recordings)


def test_collar_pairs_equal_mir_eval(recordings):
    # mir_eval rounds distances to 0.1 ms, so the times must be no finer.
    recordings = [(reference.round(4), prediction.round(4)) for reference, prediction in recordings]
    peer = []
    for reference, prediction in recordings:
        _, recall, _, _ = mir_eval.transcription.precision_recall_f1_overlap(
            *(reference, np.full(len(reference), 440.0)),
            *(prediction, np.full(len(prediction), 440.0)),
            onset_tolerance=0.1,
            offset_ratio=0,
            offset_min_tolerance=0.1,
        )
        peer.append(round(recall * len(reference)))
    assert our_pairs(recordings, Rule("collar")) == peer
    assert 0 < sum(peer) < 30 * len(recordings)
