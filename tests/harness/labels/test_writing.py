import json
import os
import re

import parselmouth
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from parselmouth.praat import call

from breathbench import InputError, Reading, Segment, read_collection, read_labels, write_labels
from breathbench.core.segments import CLASSES
from breathbench.labels.formats import WRITTEN
from breathbench.labels.writing import format_labels, format_table

DAY = 86_400
# Few values, so that segments often touch, overlap and repeat.
TIMES = st.sampled_from([0, 1, 10**6, 1_234_000, DAY * 10**6]) | st.integers(0, DAY * 10**6)
SEGMENTS = st.lists(
    st.builds(
        lambda times, label: Segment(min(times) / 1e6, max(times) / 1e6, label),
        st.sets(TIMES, min_size=2, max_size=2),
        st.sampled_from([*CLASSES, "ignore"]),
    ),
    max_size=6,
)
AWKWARD = [
    "=1+1",
    "'a",
    "-1",
    "#1",
    "# a",
    "007",
    "NA",
    "a b",
    "a%20b",
    'a"b',
    "a,b;c",
    "é/β",
    "start",
]
IDS = st.sampled_from(AWKWARD) | st.text("a1 ,;|\"'=#%é", min_size=1).map(str.strip).filter(bool)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


@pytest.mark.parametrize("format", WRITTEN)
@settings(max_examples=40)
@given(segments=SEGMENTS, name=IDS, confident=st.booleans())
def test_each_format_reads_back_unchanged(folder, format, segments, name, confident):
    if os.name == "nt":
        name = re.sub(r'["|\\:*?<>\t\n]', "_", name)  # which its file names cannot hold
    path = folder / (name + WRITTEN[format])
    path.parent.mkdir(exist_ok=True)
    confidences = [0.5] * len(segments) if confident else None
    text = format_labels(segments, format, recording=name, duration=DAY, confidences=confidences)
    path.write_text(text, "utf-8")
    assert read_labels(path, duration=DAY) == sorted(segments)
    assert list(read_collection(path)) == [path.stem]


@given(collection=st.dictionaries(IDS, SEGMENTS, min_size=1, max_size=4))
def test_a_table_reads_back_unchanged(folder, collection):
    (folder / "table.csv").write_text(format_table(collection), "utf-8")
    assert read_collection(folder / "table.csv") == {k: sorted(v) for k, v in collection.items()}


@settings(max_examples=25)
@given(segments=SEGMENTS)
def test_praat_opens_our_textgrids_and_we_read_what_it_saves(folder, segments):
    write_labels(folder / "ours.TextGrid", segments)
    grid, found = parselmouth.read(str(folder / "ours.TextGrid")), []
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        for at in range(1, call(grid, "Get number of intervals", tier) + 1):
            queries = "start time", "end time", "label"
            found.append(tuple(call(grid, f"Get {what} of interval", tier, at) for what in queries))
    assert sorted(row for row in found if row[2]) == sorted(segments)
    for form in "text", "short text", "chronological text":
        call(grid, f"Save as {form} file", str(folder / "praats.TextGrid"))
        assert read_labels(folder / "praats.TextGrid") == sorted(segments)


def test_tier_flags_for_the_reference_do_not_hide_our_own_tiers(tmp_path):
    write_labels(tmp_path / "a.TextGrid", [Segment(0, 1, "breath")])
    assert read_labels(tmp_path / "a.TextGrid", Reading(tiers=("lungs",))) == [(0, 1, "breath")]


def test_confidence_goes_where_there_is_room():
    def text(format):
        segments = [Segment(0.5, 1.25, "breath")]
        return format_labels(segments, format, recording="a", duration=2, confidences=[0.75])

    assert text("audacity") == "0.500000\t1.250000\tbreath\n"
    assert text("csv") == "start,end,label,confidence\n0.500000,1.250000,breath,0.7500\n"
    assert text("rttm") == "SPEAKER a 1 0.500000 0.750000 <NA> <NA> breath 0.7500 <NA>\n"
    assert json.loads(text("json"))["segments"][0]["confidence"] == 0.75


def test_a_name_is_not_a_formula():
    assert format_table({"=A1": []}) == "recording,start,end,label\n'=A1,,,\n"


@pytest.mark.parametrize(
    ("name", "segment", "message"),
    [
        ("a.doc", (0, 1, "breath"), "Unknown extension"),
        ("a.txt", (0, 1, "laugh"), "Unknown class"),
        ("a.txt", (2, 1, "breath"), "before the start"),
    ],
)
def test_what_would_not_read_back_is_not_written(tmp_path, name, segment, message):
    with pytest.raises(InputError, match=message):
        write_labels(tmp_path / name, [segment])
    assert not list(tmp_path.iterdir())
