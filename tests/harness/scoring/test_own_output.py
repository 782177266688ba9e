import numpy as np
import pytest

from breathbench.scoring.own_output import own_output

DRAFT = [(0.305, 1.2049, "speech"), (1.315, 1.725, "breath"), (1.865, 3.995, "speech")]
CORRECTED = [DRAFT[0], (1.295, 1.725, "breath"), DRAFT[2]]


@pytest.mark.parametrize(
    "save", [float, np.float32, lambda t: round(t * 8000) / 8000, lambda t: round(t, 2)]
)
def test_a_draft_that_was_saved_again_is_known(save):
    saved = [(float(save(start)), float(save(end)), label) for start, end, label in DRAFT[::-1]]
    assert own_output({"a": saved}, {"a": DRAFT}) == ["a"]


def test_only_the_unedited_recordings_are_named():
    references = {"a": CORRECTED, "b": DRAFT, "c": DRAFT[:2], "d": [], "e": CORRECTED}
    predictions = dict.fromkeys("abce", DRAFT) | {"d": []}
    assert own_output(references, predictions) == ["b"]


def test_a_draft_is_known_by_the_classes_that_were_kept():
    assert own_output({"a": [DRAFT[1], (5, 6, "ignore")]}, {"a": DRAFT}) == ["a"]


@pytest.mark.parametrize("segments", [[], [(0, 5, "speech")], [(1, 2, "ignore")]])
def test_an_empty_or_uncut_recording_proves_nothing(segments):
    assert own_output({"a": segments}, {"a": segments}) == []
    assert own_output({}, {}) == []


def test_one_lucky_event_among_many_recordings_proves_nothing():
    references = {str(n): [(1 + n / 100, 2, "breath")] for n in range(10)}
    assert own_output(references, dict.fromkeys(references, references["0"])) == []
