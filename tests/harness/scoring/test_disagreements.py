from hypothesis import given
from hypothesis import strategies as st

from breathbench import score_segments
from breathbench.scoring.disagreements import disagreements

breaths = st.lists(
    st.tuples(st.integers(0, 200), st.integers(1, 20)).map(
        lambda t: (t[0] / 10, (t[0] + t[1]) / 10, "breath")
    ),
    min_size=1,
)


def test_each_kind_in_order_of_recording_and_time():
    one = {"b": [(1, 2, "breath"), (3, 9, "speech")], "a": [(5, 6, "breath"), (7, 8, "breath")]}
    two = {
        "a": [(1, 2, "cough"), (6.5, 9, "ignore")],
        "b": [(1.1, 2, "breath"), (3.2, 8, "speech")],
    }
    assert disagreements(one, two) == [
        ("b", 3, 3.2, "speech", "start"),
        ("b", 8, 9, "speech", "end"),
        ("a", 1, 2, "cough", "only_other"),
        ("a", 5, 6, "breath", "only_reference"),
        ("a", 6.5, 9, "ignore", "only_other"),
    ]


@given(breaths, breaths)
def test_events_without_a_partner_are_the_scorers_errors(one, two):
    kinds = [found.kind for found in disagreements({"a": one}, {"a": two})]
    events = len(disagreements({"a": one}, {"a": []}))
    scores = score_segments({"a": one}, {"a": two}).set_index(["label", "metric"])
    assert kinds.count("only_reference") == round(
        events * (1 - scores.value["breath", "event_recall"])
    )
    assert disagreements({"a": one}, {"a": one}) == []
