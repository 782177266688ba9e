import json
import random
import re

import pytest

from breathbench import InputError, Reading, read_collection, read_labels
from breathbench.core.problems import Problems
from breathbench.labels.interpreting import Interpreter

SPEECH = Reading({"*": "speech"})
parse_file = Interpreter(None, Problems()).parse


def textgrid(**tiers):
    """The short form. A tier is a list of (start, end, text), or of (time, text) for points."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "0", "9", "<exists>"]
    lines.append(str(len(tiers)))
    for name, items in tiers.items():
        kind = "TextTier" if items and len(items[0]) == 2 else "IntervalTier"
        lines += [f'"{kind}"', f'"{name}"', "0", "9", str(len(items))]
        for *times, text in items:
            lines += [*map(str, times), '"' + text.replace('"', '""') + '"']
    return "\n".join(lines) + "\n"


GRID = textgrid(
    words=[
        (0, 1, "take"),
        (1, 2, "breath"),
        (2, 3, "sil"),
        (3, 4, 'a "1"\nb!'),
        (4, 5, "<breath>"),
        (5, 9, " "),
    ],
    phones=[(0, 1, "t"), (2, 3, "sil")],
    lungs=[("-0", "6.25e-05", "Inhale"), (2, 3, "exhale")],
    notes=[(4, "look here")],
)
BREATHS = [(0, 0.000062, "breath"), (2, 3, "breath")]
WORDS = [(0, 1, "speech"), (1, 2, "speech"), (3, 4, "speech"), (4, 5, "breath")]

EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT>
<HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///film.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="9000"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///a.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="500"/>
</HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="3000"/></TIME_ORDER>
<TIER TIER_ID="sure"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a5" ANNOTATION_REF="a4">
<ANNOTATION_VALUE>ignore</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="Breath"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t3">
<ANNOTATION_VALUE/></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="phase"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a2" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>inhale</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a3" TIME_SLOT_REF1="t2" TIME_SLOT_REF2="t3">
<ANNOTATION_VALUE>exhale</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="sound"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a4" ANNOTATION_REF="a3">
<ANNOTATION_VALUE>wheeze</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""

RTTM = """;; a comment
SPKR-INFO a 1 <NA> <NA> <NA> adult_male P1 <NA>
SPEAKER a 1 0.5 1.0 <NA> <NA> P1 <NA> <NA>
NON-LEX a 1 1.5 0.25 <NA> breath P1 <NA>
SPEAKER b 1 2 1 <NA> <NA> breath <NA> <NA>
"""


def annotation(who, *regions, cancelled=False):
    results = [{"type": "choices", "value": {"choices": ["clear"]}}]
    for start, end, label in regions:
        times = {"start": start, "end": end}
        results.append({"type": "labels", "value": times | {"labels": [label]}})
        results.append({"type": "textarea", "value": times | {"text": ["hello"]}})
    return {"completed_by": who, "was_cancelled": cancelled, "result": results}


def export(**tasks):
    return json.dumps(
        [
            {"id": 1, "data": {"audio": f"/data/upload/3/0a1b2c3d-{name}.wav"}, "annotations": made}
            for name, made in tasks.items()
        ]
    )


@pytest.mark.parametrize(
    ("tiers", "expected"),
    [
        (["LUNGS"], BREATHS),
        (["words=speech"], BREATHS + WORDS),
        (["words=speech", "lungs"], BREATHS + WORDS),
        (["words=speech", "lungs=background"], WORDS),
    ],
)
def test_tiers_are_chosen_or_mapped_whole(write, tiers, expected):
    path = write("a.TextGrid", GRID, "utf-16")
    assert read_labels(path, Reading(tiers=tuple(tiers))) == sorted(expected)


@pytest.mark.parametrize("tiers", [(), ("breath",), ("breath=breath",)])
def test_ticks_take_the_class_of_their_tier(write, tiers):
    path = write("a.TextGrid", textgrid(Breath=[(0, 1, "x"), (1, 2, "silence"), (2, 3, "B")]))
    found = read_labels(path, Reading({"*": "speech"}, tiers))
    assert found == [(0, 1, "breath"), (2, 3, "breath")]


def test_a_word_on_a_tier_of_breaths_is_no_tick(write):
    path = write("a.TextGrid", textgrid(breath=[(0, 1, "wheeze")], words=[(1, 2, "hello")]))
    for tiers in (), ("words=speech",):
        with pytest.raises(InputError, match=r"unknown label 'wheeze'.*--tier breath=breath"):
            read_labels(path, Reading(tiers=tiers))


def test_a_usual_name_that_is_taken_for_a_word_is_pointed_out(write, caplog):
    read_labels(write("a.TextGrid", GRID), Reading(tiers=("words=speech",)))
    assert "words of a transcript, unless --label maps them: 'breath'." in caplog.text


def test_a_tier_that_is_left_out_is_named(write, caplog):
    read_labels(write("a.TextGrid", GRID), Reading(tiers=("words=speech",)))
    assert "not reading tier 'notes', 'phones'" in caplog.text


def test_two_tiers_of_one_class_are_pointed_out(write, caplog):
    path = write("a.TextGrid", textgrid(A=[(0, 1, "breath")], B=[(2, 3, "breath")]))
    assert len(read_labels(path)) == 2
    assert "tiers 'A', 'B' all mark breath" in caplog.text


def test_unknown_labels_and_tiers_come_with_the_flag_to_add(write):
    path = write("a.TextGrid", GRID)
    with pytest.raises(InputError, match=r"line 13: .*'take'.*'t'.*--label.*--tier words=speech"):
        read_labels(path)
    with pytest.raises(InputError, match=r"Unknown tier 'word'.*Did you mean 'words'"):
        read_labels(path, Reading(tiers=("word",)))
    with pytest.raises(InputError, match="Unknown class 'breth'"):
        read_labels(path, Reading({"take": "breth"}))


def test_a_mapping_beats_a_usual_name_and_the_star_takes_only_the_rest(write):
    labels = ["exhale", "Inhale", "COUGH", "hello", "sil", "b", "B", "e\u0301"]
    path = write("a.txt", "".join(f"{at}\t{at + 1}\t{label}\n" for at, label in enumerate(labels)))
    mapping = {"exhale": "background", "cough": "Ignore", "*": "speech"}
    mapping |= {"b": "breath", "B": "ignore", "É": "breath"}
    found = {start: label for start, _, label in read_labels(path, Reading(mapping))}
    assert found == {1: "breath", 2: "ignore", 3: "speech", 5: "breath", 6: "ignore", 7: "breath"}


def test_a_chronological_textgrid(write):
    text = (
        '"Praat chronological TextGrid text file"\n0 9   ! Time domain.\n2   ! Number of tiers.\n'
        '"IntervalTier" "a" 0 9\n"TextTier" "b" 0 9\n\n! a:\n1 0 1\n "breath"\n\n! b:\n2 3\n "x"\n'
    )
    assert read_labels(write("a.txt", text)) == [(0, 1, "breath")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRID[:-14], "cut off"),
        (GRID + '5\n"more"\n', "more here than the TextGrid declares"),
        (GRID.replace("\n9\n6\n", "\n9\n5\n"), "expected text in quotes"),
        (GRID.replace('"TextGrid"', '"Pitch"'), "does not start as a TextGrid"),
    ],
)
def test_a_malformed_textgrid_is_refused(write, text, message):
    with pytest.raises(InputError, match=rf"a.TextGrid, line \d+: .*{message}"):
        read_labels(write("a.TextGrid", text), SPEECH)


@pytest.mark.parametrize(
    ("tier", "expected"),
    [
        ("Breath", [(1.5, 3.5, "breath")]),
        ("phase", [(1.5, 2.5, "breath"), (2.5, 3.5, "breath")]),
        ("sure", [(2.5, 3.5, "ignore")]),
    ],
)
def test_elan_times_count_from_the_audio_and_reach_dependent_tiers(write, tier, expected):
    assert read_labels(write("a.eaf", EAF), Reading(tiers=(tier,))) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('ANNOTATION_REF="a3"', 'ANNOTATION_REF="a5"', "not tied to any time"),
        ('ANNOTATION_ID="a4"', 'ANNOTATION_ID="a3"', "two annotations have the id"),
        ('"milliseconds"', '"PAL-frames"', "not in milliseconds"),
        ("</HEADER>", "", "not valid XML"),
        (
            "<ANNOTATION_DOCUMENT>",
            '<!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_DOCUMENT>',
            "entities",
        ),
    ],
)
def test_a_malformed_elan_file_is_refused(write, old, new, message):
    with pytest.raises(InputError, match=message):
        read_labels(write("a.eaf", EAF.replace(old, new)), SPEECH)


def test_rttm_holds_many_recordings(write):
    assert read_collection(write("all.rttm", RTTM), SPEECH) == {
        "a": [(0.5, 1.5, "speech"), (1.5, 1.75, "breath")],
        "b": [(2, 3, "breath")],
    }
    with pytest.raises(InputError, match=r"line 1: .* is not an RTTM row"):
        read_labels(write("a.rttm", "SPEAKER visit 1 0.5 1.0\n"))


def test_rttm_from_samples_takes_the_name_of_its_file(write):
    path = write("a.rttm", "SPEAKER waveform 1 0 1 <NA> <NA> SPEECH <NA> <NA>\n")
    assert read_collection(path) == {"a": [(0, 1, "speech")]}


@pytest.mark.parametrize(
    "text",
    [
        "0 10000000 sil\n10000000 20000000 breath -310.5 word\n",
        "0.0\t1.0\tsil\n1.0\t2.0\tbreath in\n",
        "0 1 sil\n1 2 breath\n",
    ],
)
def test_lab_files_in_either_unit(write, text):
    assert read_labels(write("a.lab", text)) == [(1, 2, "breath")]


def test_a_lab_file_in_samples_is_not_guessed_at(write):
    with pytest.raises(InputError, match="If they count samples"):
        read_labels(write("a.lab", "0 80000 speech\n80000 90000 breath\n"))


def test_label_studio_tells_no_events_from_not_labelled(write):
    text = export(
        my_a=[annotation(1, (0, 1, "Breath")), annotation(2, (5, 6, "Breath"), cancelled=True)],
        b=[annotation(2)],
        c=[],
    )
    found = read_collection(write("x.json", text), durations={"my a": 9, "b": 9, "c": 9})
    assert found == {"my a": [(0, 1, "breath")], "b": []}


def test_label_studio_annotators_are_not_combined_unasked(write):
    path = write(
        "x.json", export(a=[annotation(1, (0, 1, "breath")), annotation(2)], b=[annotation(1)])
    )
    with pytest.raises(InputError, match=r"several annotators.*--tier 1"):
        read_collection(path)
    assert read_collection(path, Reading(tiers=("2",)), durations={"a": 9, "b": 9}) == {"a": []}


def test_label_studio_s_short_export(write):
    task = {"audio": "https://store.invalid/p1/a%20b.wav?key=1", "annotation_id": 4, "annotator": 1}
    regions = {"label": [{"start": 0, "end": 1, "channel": 0, "labels": ["breath"]}]}
    assert read_collection(write("x.json", json.dumps([task | regions]))) == {
        "p1/a b": [(0, 1, "breath")]
    }


def test_a_plain_json_list(write):
    path = write("a.json", '[{"onset_ms": 500, "offset_ms": "750", "class": "breath"}]')
    assert read_labels(path) == [(0.5, 0.75, "breath")]


@pytest.mark.parametrize(
    "text",
    [
        '{"start": [0, 2], "end": [1, 3], "label": ["breath", "speech"]}',
        '{"start": {"0": 0, "1": 2}, "end": {"0": 1, "1": 3}, '
        '"label": {"0": "breath", "1": "speech"}}',
    ],
)
def test_json_by_columns(write, text):
    assert read_labels(write("a.json", text)) == [(0, 1, "breath"), (2, 3, "speech")]


def test_json_without_columns_has_no_rows(write):
    assert read_labels(write("a.json", "{}"), Reading(columns="start=1,end=2")) == []


SEEDS = {
    "c.json": '{"start": [0, 2], "end": [1, 3], "label": ["breath", "speech"]}',
    "b.txt": "a\t\t0:00.5\t500\t0:01.5\t1500\tbreath\nb\t\t0:02.0\t2000\t0:03.0\t3000\tx\n",
    "c.txt": "# start end label file\nms ms\n5 9 breath a.wav\n6 9 speech b.wav\nTotal\n",
    "b.csv": "recording,start,end,label\na,0,1,breath\nb,,,\n",
    "a.TextGrid": GRID,
    "a.eaf": EAF,
    "a.rttm": RTTM,
    "a.lab": "0 10000000 sil\n10000000 20000000 breath\n",
    "a.txt": "Title\n0.5\t1\tbreath\n\\\t1\t2\n0:02.5\t3\tspeech\n",
    "a.csv": 'file,start (ms),dur (ms),label,tier\na.wav,5,1e3,"breath",x\nb.wav,,,\n',
    "a.json": '{"recording": "a", "segments": [{"start": 0, "end": 1, "label": "breath"}]}',
    "b.json": export(a=[annotation(1, (0, 1, "breath"))], b=[annotation({"id": 2})]),
}
PIECES = [
    *'"\n\t,;:#\\[]{}<>=-.\0²é',
    "",
    "null",
    "[]",
    "{}",
    "1e999",
    "NaN",
    "true",
    "9" * 5000,
    "[" * 3000,
    '"\\ud800"',
]


@pytest.mark.parametrize("name", SEEDS)
def test_fuzzed_files_end_only_in_clear_errors(write, name):
    chance, read = random.Random(name), 0
    tokens = re.findall(r'"\w*"|\w+|\W', SEEDS[name])
    for _ in range(250):
        changed = list(tokens)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(changed))
            changed[at : at + chance.choice([0, 1, 1, 5])] = [
                chance.choice(chance.choice([PIECES, tokens]))
            ]
        path = write(name, "".join(changed))
        try:
            found = read_collection(path, SPEECH)
        except InputError as error:
            message = str(error)
        else:
            message, read = name, read + 1
            assert all(0 <= start < end for rows in found.values() for start, end, _ in rows)
        assert name in message
        assert len(message) < 5000
    assert read


def test_public_textgrids_give_praat_s_intervals(shared):
    folder = shared / "formats" / "textgrid"
    expected = json.loads((folder / "intervals-as-praat-reads-them.json").read_text("utf-8"))
    for path in folder.glob("*.TextGrid"):
        if path.stem in ("ipa", "empty_name", "multiline.short"):
            with pytest.raises(InputError, match="size"):
                parse_file(path)
        else:
            rows = [list(row[:3]) for row in parse_file(path).rows if row.end > row.start]
            assert rows == expected[path.name]


@pytest.mark.parametrize(
    ("name", "count", "last"),
    [
        ("audacity/audacity_labels_de.txt", 2, (43512.446969, 43531.343483)),
        ("audacity/audacity_labels_en.txt", 2, (43512.446969, 43531.343483)),
        ("audacity/audacity_labels_empty_value.txt", 3, (7, 9)),
        ("audacity/canary_103.txt", 19, (8.292, 8.973)),
        ("audacity/spinetail.txt", 18, (19.073023, 19.465889)),
        ("dcase-tsv/Y23R6_ppquxs_247.000_257000.gt", 8, (8.127, 8.974)),
        ("dcase-tsv/audioset1.txt", 17, (3.6, 5.6)),
        ("dcase-tsv/binary5.txt", 4, (0.147975, 1.387975)),
        ("dcase-tsv/office_snr0_med_v2.txt", 27, (72.35648, 72.7728)),
        ("eaf/blank.eaf", 0, None),
        ("eaf/test.eaf", 43, (16.615, 17.485)),
        ("htk-lab/BASIC5000_0001.lab", 43, (3.0025, 3.1825)),
        ("htk-lab/BASIC5000_0619_head.lab", 1, (0, 0.3125)),
        ("htk-lab/BASIC5000_0619_head_sec.lab", 1, (0, 0.3125)),
        ("htk-lab/mirex_ref00.lab", 8, (128.114, 142.763)),
        ("label-studio/audio_regions_1.json", 2, (55.747573, 59.398547)),
        ("label-studio/project-1-at-2026-04-12-19-41-e5863e6e.json", 18, (613.819439, 671.004435)),
        ("rttm/ES2004a.rttm", 260, (1048.05, 1048.38)),
        ("rttm/ref.rttm", 13, (35.303, 41.046)),
        ("rttm/sys.rttm", 11, (34.9, 40.214)),
    ],
)
def test_other_public_files_give_the_intervals_that_they_show(shared, name, count, last):
    rows = [row[:2] for row in parse_file(shared / "formats" / name).rows if row.end > row.start]
    assert len(rows) == count
    assert rows[-1:] == ([pytest.approx(last, abs=1e-6)] if last else [])
