"""Files as other tools write them: the right columns, unit and time base, or a refusal."""

import json
import wave
from pathlib import Path

import openpyxl
import pytest

from breathbench import InputError, Reading, read_collection, read_labels, score, validate

CASES = Path(__file__).parent / "cases"
REFUSED = {
    "kaldi-segments": "Kaldi",
    "label-studio-csv": "as JSON",
    "mfa-json": "TextGrids",
    "icbhi-cycles": "--columns",
    "textgrid-binary": "binary TextGrid",
}
TAKE = [(0.5, 0.9, "breath"), (1, 3.2, "speech")]
ROWS = "0.5\t0.9\tbreath\n1\t3.2\tspeech\n"


@pytest.fixture
def audio(tmp_path):
    def save(*names, seconds=6):
        for number, name in enumerate(names, 1):
            with wave.open(str(tmp_path / name), "wb") as file:
                file.setparams((1, 2, 8000, 0, "NONE", ""))
                file.writeframes(bytes([0, number, 0, 0]) * 4000 * seconds)
        return tmp_path

    return save


def value(scores, label, metric):
    return scores.set_index(["label", "metric"]).loc[(label, metric), "value"]


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_cases(case):
    expected = json.loads((CASES / case / "expected.json").read_text())
    path, (flag, setting) = CASES / case / expected["file"], expected["args"] or ("", "")
    labels = dict([setting.split("=")]) if flag == "--label" else {}
    reading = Reading(labels, (setting,) if flag == "--tier" else ())
    if case in REFUSED:
        with pytest.raises(InputError, match=REFUSED[case]):
            read_labels(path, reading)
    else:
        assert list(map(list, read_labels(path, reading))) == expected["intervals"]


ELAN_FORMS = {
    "hh:mm:ss.ms": lambda time: f"00:00:{time:06.3f}",
    "ss.msec": lambda time: str(round(float(time), 3)),
    "msec": lambda time: str(round(time * 1000)),
    "PAL": lambda time: f"00:00:{int(time):02}:{int(time % 1 * 25):02}",
}
ELAN_NOTE = '"#file:///a.wav -- offset: 0, duration: 00:00:06.000 / 6.000, ms per sample: 40.0"\n\n'


@pytest.mark.parametrize("note", ["", ELAN_NOTE])
@pytest.mark.parametrize("duration", [True, False])
@pytest.mark.parametrize("lead", [["default", ""], ["default", "P1"], ["default"], "header"])
@pytest.mark.parametrize(
    "forms", ["hh:mm:ss.ms", "ss.msec", "msec", "ss.msec msec", "msec PAL", " ".join(ELAN_FORMS)]
)
def test_elan_s_export_under_its_options(write, forms, lead, duration, note):
    names = ["Begin Time", "End Time", "Duration"][: 2 + duration]
    rows = [[f"{name} - {form}" for name in names for form in forms.split()] + ["lungs", "talk"]]
    for start, end, label in TAKE:
        times = [start, end, end - start][: 2 + duration]
        cells = [ELAN_FORMS[form](time) for time in times for form in forms.split()]
        by_tier = [label, ""] if label == "breath" else ["", label]
        rows.append(cells + by_tier if lead == "header" else [*lead, *cells, label])
    text = note + "".join("\t".join(row) + "\n" for row in rows[lead != "header" :])
    assert read_collection(write("a.txt", text)) == {"a": TAKE}


AUDITION = "Name\tStart\tDuration\tTime Format\tType\tDescription\n"
RAVEN = "Selection\tView\tBegin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\tAnnotation\n"
BORIS = "Observation id\tMedia file\tBehavior\tBehavior type\tStart (s)\tStop (s)\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", AUDITION + "b\t4000\t3200\t8000 Hz\tCue\nspeech\t8000\t17600\t8000 Hz\tCue\n"),
        (
            "a.vtt",
            "WEBVTT\n\nNOTE x\n\n00:00.500 --> 00:00.900 line:0\nb\n\n"
            "2\n00:01.000 --> 00:03.200\n<v A>speech\n",
        ),
        (
            "a.txt",
            "1\n00:00:00,500 --> 00:00:00,900\nb\n\n2\n00:00:01,000 --> 00:00:03,200\nspeech",
        ),
        ("a.lab", "signal a\nnfields 1\n#\n0.5 26 sil\n0.9 26 b\n1.0 26\n3.2 26 speech\n"),
        ("a.lab", "5000000 9000000 x^sil-b+a=x/A:1\n10000000 32000000 speech[2]\n"),
        ("a.txt", "0.5\t0.9\t0.4\tb\n1.0\t3.2\t2.2\tspeech\n"),
        ("a.txt", "t\t\t0.5\t0.9\tb\ta.eaf\t/x/a.eaf\nt\t\t1\t3.2\tspeech\ta.eaf\t/x/a.eaf\n"),
        (
            "a.txt",
            RAVEN
            + "1\tWaveform\t2.5\t2.9\ta.wav\t0.5\tb\n1\tSpectrogram\t2.5\t2.9\ta.wav\t0.5\tb\n"
            "2\tWaveform\t3\t5.2\ta.wav\t1\tspeech\n",
        ),
        ("a.txt", "lungs\tP1\t0.5\t0.9\tb\nlungs\tP1\t1.0\t3.2\tspeech\n"),
        ("a.txt", "breath\t0.5\t0.9\tb\nspeech\t1.0\t3.2\tspeech\n"),
        ("a.csv", "Start,End,Name,#\n0.1,,slate,M1\n0.5,0.9,b,R1\n1,3.2,speech,R2\n"),
        (
            "a.rttm",
            "SPEAKER a 1 0.5 0.4 <NA> <NA> b <NA> <NA> x y\nLEXEME a 1 1 2.2 5 <NA> P <NA>\n",
        ),
        ("a.txt", "lungs\t500\t900\t400\tb\nlungs\t1000\t3200\t2200\tspeech\n"),
        ("a.csv", "code,start,end,label\nS,1,3.2,speech\nB,0.5,0.9,b\n"),
        ("a.csv", "segment_id,start,end,label\n1,0.5,0.9,b\n2,1,3.2,speech\n"),
    ],
)
def test_other_layouts(write, name, text):
    assert read_collection(write(name, text), Reading({"b": "breath"})) == {"a": TAKE}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", AUDITION + "breath\t1:1.00\t0:2.00\tBars and Beats\tCue\n", "Audition's time"),
        ("a.csv", "name,start,end,type\nbreath,0.5,0.9,Cue\n", "--columns label=NAME"),
        ("a.csv", "category,start,end,what\nCue,0.5,0.9,breath\n", "--columns label=4"),
        ("a.txt", "0.5\t0.9\tP1\tbreath\n", "--columns label=4"),
        (
            "a.txt",
            "Begin Time (s)\tEnd Time (s)\tBegin File\n0\t1\ta.wav\n7\t8\tb.wav\n",
            "File Offset",
        ),
        (
            "a.tsv",
            BORIS + "o\ta.wav\tbreath\tSTATE\t0\t1\no\tb.wav\tbreath\tSTATE\t7\t8\n",
            "BORIS",
        ),
        ("a.csv", "Time,Media file path,Behavior,Status\n0.5,a.wav,breath,START\n", "aggregated"),
        (
            "a.csv",
            '# YTID, start_seconds, end_seconds, positive_labels\nx, 30.0, 40.0, "/m/1"\n',
            "weak",
        ),
        ("a.txt", ELAN_NOTE.replace("t: 0", "t: 500") + "t\t\t0.5\t0.9\tbreath\n", "media offset"),
        ("a.txt", "t\t\t00:00:00:12\t00:00:00:22\tbreath\n", "--time-unit 25fps"),
        ("a.txt", "breath\t0.5\t0.9\t0.98\n", "unclear which numbers"),
        ("a.txt", "0.5 125 breath\n0.9 125 speech\n", "unclear which numbers"),
        ("a.txt", "0\t0.5\t0.9\n1\t1.0\t3.2\n", "unclear which numbers"),
        ("a.txt", "1\t500\t900\n2\t1000\t3200\n", "unclear which numbers"),
        ("a.txt", "1\t2.5\t2.9\tbreath\n", "unclear which numbers"),
        ("a.txt", "1\t3.5\tbreath\n2\t4.5\tspeech\n3\t5.5\tbreath\n", "unclear which numbers"),
        ("a.txt", "a\t0.5\t0.9\t0.4\tbreath\nb\t0.5\t0.9\t0.4\tbreath\n", "unclear which numbers"),
        ("a.csv", "patient,start,end,label\n1,0,1,breath\n2,0,1,breath\n", "--columns recording=1"),
        ("a.csv", "id,start,end,label\nx,0,1,b\nx,2,3,b\ny,0,1,b\n", "--columns recording=1"),
        (
            "a.json",
            '[{"video_id":"x","start":0,"end":1},{"video_id":"y","start":0,"end":1}]',
            "varies",
        ),
        ("a.txt", "500\t900\tbreath\n", "--time-unit ms"),
        ("a.txt", "500.5\t900.5\tbreath\n", "--time-unit ms"),
        ("a.txt", "50\t90\tbreath\n", "--time-unit ms"),
        ("a.json", '[{"start": 16000, "end": 51200}]', "--time-unit 16000Hz"),
        ("a.phn", "0 16000 sil\n16000 51200 aa\n", "--time-unit 16000Hz"),
        ("a.lab", "48000 288001 speech\n", "--time-unit 16000Hz"),
        ("a.txt", "O.5 1.O breath\n2 3 breath\n", "line 1: 'O.5' is not a time"),
        ("a.txt", "O.5\t1.O\tb\n2\t3\tb\n", "line 1: 'O.5' is not a time"),
        ("a.txt", "O,5;1,O;b\n2;3;b\n", "line 1: "),
        ("a.txt", "? ? breath\n2 3 breath\n", r"line 1: '\?' is not a time"),
        ("a.txt", "2\t3\tbreath\nO.5 1.O b\n", "line 2: "),
        ("a.csv", "#REF!,#REF!,#REF!\n2,3,breath\n", "line 1: '#REF!' is not a time"),
        ("a.csv", "start;end;label\n2;3;breath\n#¡REF!\n", "line 3: '#¡REF!' is not a time"),
        ("a.srt", "1\n00:00:00,500 -> 00:00:00,900\nbreath\n", "line 1: a cue needs"),
        ("a.txt", "SPEAKER a 1 0.5 0.4 <NA> <NA> b <NA>\n", "this is RTTM"),
        ("a.csv", "meeting,start,end,label\nx,0,1,b\nx,2,3,b\ny,0,1,b\n", "--columns recording=1"),
        ("a.txt", "default\t\t0.5\t0.4\tbreath\n", "--columns"),
        ("a.txt", "Selection Begin Time (s) End Time (s)\n1 0.5 0.9\n", "Raven table's columns"),
        (
            "a.tsv",
            "Observation id 1\tBehavior\tStart (s)\tStop (s)\no\tbreath\t0\t1\n",
            "BORIS table's columns",
        ),
        ("a.trs", "<Trans/>", "Transcriber"),
        ("a.aup3", "", "Audacity project"),
        ("a.txt", '#!MLF!#\n"*/a.lab"\n0 5000000 sil\n.\n', "master label file"),
    ],
)
def test_what_is_uncertain_is_refused_with_the_way_out(write, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_collection(write(name, text), Reading({"*": "speech"}))


@pytest.mark.parametrize("at", range(3))
def test_a_row_of_failed_formulas_in_a_workbook_is_refused(tmp_path, at):
    book, rows = openpyxl.Workbook(), list(TAKE)
    rows.insert(at, ["#REF!"] * 3)
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=f"row {at + 1}: '#REF!' is not a time"):
        read_labels(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("text", "columns", "unit"),
    [
        ("1 0.5 0.9 breath\n2 1 3.2 speech\n", "-,start,end,label", None),
        ("1 0.5 0.9 breath\n2 1 3.2 speech\n", "start=2,end=3,label=4", None),
        ("a b c 0.5 0.9 breath\na b c 1 3.2 speech\n", "start=4,end=5,label=6", None),
        ("0.5\t0.9\tP1\tbreath\n1\t3.2\tP1\tspeech\n", "label=4", None),
        ("0.5\t0.4\tbreath\n1\t2.2\tspeech\n", "onset, duration, label", None),
        ("von;bis;Art\n0,5;0,9;breath\n1;3,2;speech\n", "start,end,label", None),
        ("von (ms);bis (ms);Art\n500;900;breath\n1000;3200;speech\n", "start,end,label", None),
        ("Art;von;bis\nbreath;500;900\nspeech;1000;3200\n", "start=von,end=Bis,label=Art", "ms"),
        ("start,end,type,name\n0.5,0.9,x,breath\n1,3.2,x,speech\n", "label=name", None),
        ("start,end,label,x\n0.5,0.9,x,breath\n1,3.2,x,speech\n", "start,end,-,label", None),
        ("start,end,label\n0.5,0.4,breath\n1,2.2,speech\n", "duration=end", None),
        ("take,start,end,label\n1,0.5,0.9,breath\n2,1,3.2,speech\n", "recording=-", None),
        ("start_sample,end_sample,label\n8000,14400,breath\n16000,51200,speech", None, "16kHz"),
        ("50 90 breath\n100 320 speech\n", None, "100Hz"),
        ("00:00:00:05\t00:00:00:09\tbreath\n00:00:01:00\t00:00:03:02\tspeech\n", None, "10fps"),
        (
            RAVEN + "1\tW\t2.5\t2.9\ta.wav\t0.5\tbreath\n2\tW\t3\t5.2\ta.wav\t1\tspeech\n",
            "label=7",
            None,
        ),
        (BORIS + "o\ta.wav\tx\tbreath\t0.5\t0.9\no\ta.wav\tx\tspeech\t1\t3.2\n", "label=4", None),
        # Options that are meant for other files.
        ("start,end,label\n0.5,0.9,breath\n1,3.2,speech\n", "start,duration,label", None),
        ("start_s,end_s,label\n0.5,0.9,breath\n1,3.2,speech\n", None, "ms"),
        (ROWS, "-,start,end,label", "ms"),
        (ROWS, "start=von,end=bis", "16000Hz"),
        (
            RAVEN + "1\tW\t2.5\t2.9\ta.wav\t0.5\tbreath\n2\tW\t3\t5.2\ta.wav\t1\tspeech\n",
            "start=von,end=bis",
            None,
        ),
    ],
)
def test_the_user_states_the_layout(write, text, columns, unit):
    assert read_labels(write("a.csv", text), Reading(columns=columns, time_unit=unit)) == TAKE


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "start,edn"}, "Unknown column 'edn'"),
        ({"columns": "start,label"}, "needs a start, and an end"),
        ({"columns": "start,onset,end"}, "twice"),
        ({"time_unit": "samples"}, "16000Hz"),
        ({"time_unit": "0Hz"}, "not a time unit"),
    ],
)
def test_faulty_options_are_refused(write, options, message):
    with pytest.raises(InputError, match=message):
        read_labels(write("a.txt", ROWS), Reading(**options))


def test_long_events_are_read_once_the_unit_is_given(write):
    assert read_labels(write("a.txt", "0 90 breath"), Reading(time_unit="s")) == [(0, 90, "breath")]


def test_the_reference_s_layout_does_not_bind_our_own_output(write):
    reference = write("a.txt", "500\t400\tbreath\n")
    prediction = write("b.txt", "0.500000\t0.900000\tbreath\n")
    reading = Reading(columns="start,duration,label", time_unit="ms")
    assert value(score(reference, prediction, reading=reading), "breath", "time_f1") == 1


def test_validate_shows_how_the_card_s_layout_was_read(write, audio):
    write("a.txt", "1\t500\t900\tInhale\n")
    write("b.csv", "onset_s,offset_s,class\n1,2,sil\n")
    write("dataset.toml", 'columns = "-,start,end,label"\ntime-unit = "ms"')
    found = validate(audio("a.wav", "b.wav"))
    assert found.dataset.recordings[0].reference == ((0.5, 0.9, "breath"),)
    assert (
        "a.txt: Table (start column 2, end column 3, label column 4), times in ms" in found.summary
    )
    assert (
        "b.csv: Table (start 'onset_s', end 'offset_s', label 'class'), times in s" in found.summary
    )
    assert "'Inhale' -> breath" in found.summary


def test_check_repeats_the_stated_layout(write, audio, tmp_path, cli):
    write("study/a.txt", "1\t500\t900\tbreath\n2\t1000\t3200\tspeech\n")
    audio("study/a.wav")
    flags = "--columns", "-,start,end,label", "--time-unit", "ms", "--out", tmp_path / "out"
    assert cli("run", tmp_path / "study", "-s", "threshold", *flags).exit_code == 0
    assert cli("check", tmp_path / "out").exit_code == 0


def test_a_cyrillic_manifest(write, audio):
    write("manifest.csv", "audio,speaker\r\na.wav,Иванов\r\n", "cp1251")
    assert validate(audio("a.wav")).dataset.recordings[0].speaker == "Иванов"


def test_audioset_s_clips_are_recordings(write):
    header = "segment_id\tstart_time_seconds\tend_time_seconds\tlabel\n"
    path = write("a.tsv", header + "x_0\t0.5\t0.9\tbreath\ny_0\t1\t3.2\tspeech\n")
    assert read_collection(path) == {"x_0": TAKE[:1], "y_0": TAKE[1:]}


@pytest.mark.parametrize(
    "value",
    [
        {"timeserieslabels": ["breath"]},
        {"choices": ["breath"]},
        {"taxonomy": [["sound", "breath"]]},
        {"text": ["breath"]},
    ],
)
def test_label_studio_regions_of_any_type(write, value):
    result = {"type": next(iter(value)), "value": {"start": 0.5, "end": 0.9, **value}}
    task = {"data": {"audio": "a.wav"}, "annotations": [{"result": [result]}]}
    assert read_labels(write("a.json", json.dumps([task]))) == TAKE[:1]


def test_suffixes_and_renamed_uploads_pair(write, audio):
    for name in "a_label.txt", "b.Table.1.selections.txt", "c_annotations.csv":
        write(name, ROWS)
    write("all.txt", "1a2b3c4d-visit_1.wav\t0\t1\tbreath\nother_Qx7Lm2p.wav\t0\t1\tspeech\n")
    found = validate(audio("a.wav", "b.wav", "c.wav", "visit (1).wav", "other.wav"))
    assert found.problems == ()


RTTM = "SPEAKER take 1 1 2.2 <NA> <NA> speech <NA> <NA>\n"


@pytest.mark.parametrize("uem", ["take.uem", "all.UEM"])
@pytest.mark.parametrize("with_audio", [True, False])
def test_time_outside_a_uem_is_not_scored(write, audio, tmp_path, caplog, uem, with_audio):
    write("study/take.rttm", RTTM)
    write(f"study/{uem}", "take 1 0.6 3.5\ntake 1 5.6 6.0\n")
    audio(*["study/take.wav"] * with_audio)
    prediction = write("out/take.txt", "0\t0.5\tspeech\n1\t3.2\tspeech\n4\t5.5\tspeech\n")
    assert value(score(tmp_path / "study", prediction.parent), "speech", "time_precision") == 1
    assert "passing over" not in caplog.text


def test_no_file_that_could_hold_labels_is_passed_over_silently(write, tmp_path, caplog):
    names = ["a.srt", "a.phn", "b.labels", "c.trs", "d.uem", "notes.txt", "marks"]
    for name in names:
        write(name, "0.5 0.9 breath\n1.0 x\n")
    write("a.txt", ROWS)
    assert read_collection(tmp_path) == {"a": TAKE}
    assert [name for name in names if name not in caplog.text] == []
