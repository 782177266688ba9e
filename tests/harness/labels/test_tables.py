import datetime

import openpyxl
import pytest

from breathbench import InputError, Reading, read_collection, read_labels
from breathbench.files import text as files

CLEAN = [(0.5, 1.25, "breath"), (61.5, 62.0, "speech")]

AS_PEOPLE_SAVE_IT = {
    "audacity": "0.500000\t1.250000\tbreath\n61.500000\t62.000000\tspeech\n",
    "decimal commas": "0,5\t1,25\tbreath\n61,5\t62\tspeech",
    "frequency rows": "0.5\t1.25\tbreath\n\\\t80.0\t900.5\n61.5\t62\tspeech\n\\\t-1\t-1\n",
    "point labels": "0.5\t1.25\tbreath\n3\t3\tcheck this\n4\t4\n61.5\t62\tspeech\n",
    "a stray quote": '0.5\t1.25\tbreath\n3\t3\t"hm\n61.5\t62\tspeech\n63\t63\tso"\n',
    "spaces": "0.5  1.25 breath\n 61.5 62   speech \n",
    "spaces and decimal commas": "0,5 1,25 breath\n61,5 62,0 speech\n",
    "any order": "61.5,62,speech\n0.5,1.25,breath\n",
    "label first": "breath,0.5,1.25\nspeech,61.5,62\n",
    "a title and no header": "From start to end, 2\n\n0.5\t1.25\tbreath\n61.5\t62\tspeech",
    "a dated title": "2024-03-01 a.wav\n0.5,1.25,breath\n61.5,62,speech",
    "a title in two cells": "Patient,P01\n0.5,1.25,breath\n61.5,62,speech",
    "comments": "# checked twice\n0.5\t1.25\tbreath\n#2\t3\tbreath\n61.5\t62\tspeech",
    "csv": "start,end,label\n0.5,1.25,breath\n61.5,62,speech\n",
    "semicolons": "sep=;\nStart;End;Label\n0,5;1,25;Breath\n;;\n\n61,5;62;SPEECH\n",
    "quoted commas": '"start","end","label"\n"0,5","1,25","breath"\n"61,5","62","speech"\n',
    "a title": "Visit 2, left lung\nPatient,12\n\nonset, offset, class\n"
    ".5, 1.25, inhale\n61.5, 62, speech",
    "other order": "event_label\tstop\tnote\tbegin\nbreath\t1.25\t\t0.5\nspeech\t62\tloud\t61.5\n",
    "an index column": ",start,end,label\n0,0.5,1.25,breath\n1,61.5,62,speech\n",
    "durations": "startTime,Duration,Event\n0.5,0.75,breath\n61.5,0.5,speech\n",
    "sonic visualiser": "TIME,VALUE,DURATION,LABEL\n0.5,1,0.75,breath\n61.5,2,0.5,speech\n",
    "end before duration": "start,duration_ms,end,label\n0.5,750,1.25,breath\n61.5,500,62,speech\n",
    "clock times": "start,end,label\n00:00.500,0:01.25,breath\n00:01:01.5,1:02,speech\n",
    "clock with commas": "start;end;label\n00:00:00,500;00:00:01,250;breath\n01:01,5;01:02;speech",
    "milliseconds": "Start time (ms),end_ms,label\n500,1250,breath\n61500,62000,speech\n",
    "grouped digits": "start [ms];end [ms];label\n500;1 250;breath\n61.500,0;62'000;speech\n",
    "mixed units": "start (s),duration (ms),label\n0.5,750,breath\n61.5,500,speech\n",
    "units in cells": "start,end,label\n500 ms,1.25s,breath\n1.025 min,62 sec,speech\n",
    "exponents": "5e-01\t1.25E0\tbreath\n6,15E+01\t+62\tspeech\n",
    "background": "-0.000000\t0.5\tSIL\n0.5\t1.25\t<breath>\n2\t3\tPause\n61.5\t62\tspeech\n",
    "joined files": "start,end,label\n0.5,1.25,breath\n\ufeffstart,end,label\n61.5,62,speech\n",
    "a note of two lines": 'start,end,label,note\n0.5,1.25,breath,"one,\ntwo"\n61.5,62,speech,\n',
    "r's write.table": '"start" "end" "label"\n"1" 0.5 1.25 "breath"\n"7" 61.5 62 "speech"\n',
    "pandas without names": "0,1,2\n0.5,1.25,breath\n61.5,62,speech\n",
    "pandas durations": "start,end,label\n0 days 00:00:00.500000,0 days 00:00:01.250000,breath\n"
    "0 days 00:01:01.500000,0 days 00:01:02,speech\n",
    "matlab's regions": "ROILimits_1,ROILimits_2,Value\n0.5,1.25,breath\n61.5,62,speech\n",
    "bids": "onset\tduration\ttrial_type\n0.5\t0.75\tbreath\n61.5\t0.5\tspeech\n",
    "a header in a comment": "# onset duration label\n0.5 0.75 breath\n61.5 0.5 speech\n",
    "a header typed with spaces": "start (ms) dur (ms) label\n500\t750\tbreath\n61500\t500\tspeech",
    "a row of units": "start,end,label\nms,(ms),-\n500,1250,breath\n61500,62000,speech\n",
    "a remark beside it": "start;end;label\n0,5;1,25;breath;faint\n61,5;62;speech;;check\n",
    "a full stop": "0.5\t1.25\tBreath.\n61.5\t62\tspeech\n",
    "a ruled table": "| start | end | label |\n|--:|--:|:--|\n| 0.5 | 1.25 | breath |\n"
    "| 61.5 | 62 | speech |\n",
    "a footer": "start,end,label\n0.5,1.25,breath\n61.5,62,speech\nTotal,,\nChecked in May\n",
    "elan's export": "lungs\t\t00:00:00.500\t0.5\t00:00:01.250\t1.25\t00:00:00.750\t0.75\tbreath\n"
    "talk\tP1\t00:01:01.500\t61.5\t00:01:02.000\t62.0\t00:00:00.500\t0.5\tspeech\n",
    "elan's short export": "a\t\t0.5\t500\t1.25\t1250\tbreath\n"
    "b\t\t61.5\t61500\t62.0\t62000\tspeech",
    "praat's table": "tmin\ttier\ttext\ttmax\n0.5\ta\tbreath\t1.25\n61.5\tb\tspeech\t62\n",
    "elan's table": "Begin Time - hh:mm:ss.ms\tBegin Time - msec\tEnd Time - ss.msec\tAnnotation\n"
    "00:00:00.500\t500\t1.25\tbreath\n00:01:01.500\t61500\t62.0\tspeech\n",
}


@pytest.mark.parametrize("way", AS_PEOPLE_SAVE_IT)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it_reads_as_a_clean_one(write, way, newline):
    assert read_labels(write("a.csv", AS_PEOPLE_SAVE_IT[way].replace("\n", newline))) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["inspiré", "inspiración", "Geräusch", "ånde", "à côté", "“€”"])
def test_accents_survive_in_a_one_line_file(write, encoding, label):
    path = write("a.txt", f"1\t2\t{label}\n", encoding)
    assert read_labels(path, Reading({label: "breath"})) == [(1, 2, "breath")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["", "\r\n", "start,end,label\n"])
def test_a_file_without_rows_marks_nothing(write, encoding, text):
    assert read_labels(write("a.txt", text, encoding)) == []


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark(write, encoding):
    path = write("a.txt", "1\t2\tinspiré\r\n", encoding)
    assert read_labels(path, Reading({"inspiré": "breath"})) == [(1, 2, "breath")]


def test_an_accent_far_into_a_file_is_seen(write):
    path = write("a.txt", f"0\t0\t{'x' * 100_000}\n" * 3 + "1\t2\tinspiré\n")
    assert read_labels(path, Reading({"inspiré": "breath"})) == [(1, 2, "breath")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\t1\tbreath\n3\t2\tbreath\n", "line 2: the end .* is before the start"),
        ("0\t1\tbreath\n\n2\tabc\tbreath\n", "line 3: 'abc' is not a time"),
        ("abc\t1\tb\n2\t3\tbreath\n", "line 1: 'abc' is not a time"),
        ("abc 1 breath\n2 3 breath\n", "line 1: 'abc' is not a time"),
        ("#DIV/0!\t1\tbreath\n2\t3\tbreath\n", "line 1: '#DIV/0!' is not a time"),
        ("start,end,label\n#N/A,#N/A,breath\n", "line 2: '#N/A' is not a time"),
        (".5 1 breath\n2\t3\tbreath\n", "line 1: '.5 1 breath' is not a time"),
        ("0.5\tabc\tb\n", "line 1: no start and end"),
        ("0\t1\tbreath\nnan\t2\tbreath\n", "line 2: 'nan' is not a time"),
        ("0\t1\tbreath\n1_0\t20\tbreath\n", "line 2: '1_0' is not a time"),
        ("0\t1e999\tbreath\n", "line 1: .* is not a time in a recording"),
        ("start,end,label\n1:75,2:00,breath\n", "line 2: '1:75' is not a time"),
        ("start,end,label\n1,,breath\n", "line 2: a time is missing"),
        ("-1\t1\tbreath\n", "line 1: the start .* is before the audio"),
        ("0\t100.06\tbreath\n", "line 1: the end .* is past the end of the audio"),
        ("0\t500\tsil\n", "line 1: the end .* is past the end of the audio"),
        ("4\t7\n", 'line 1: this row has no label.*--label "=ignore"'),
        ("start,end,label\n0,5,1,25,breath\n", "line 2: .*more cells than the header"),
        ("0,5,1,25,breath\n", "line 1: it is unclear which numbers"),
        ("von;bis;Art\n0,5;1,5;Atem\n", "line 1: .* does not name a start and an end"),
        ("start,onset,end,label\n0,1,2,breath\n", "line 1: 'start' and 'onset' could each be"),
        ("start,end,class,event\n0,1,a,b\n", "line 1: 'class' and 'event' could each be"),
        ("start_ms,end,label\n0,1,breath\n", "line 1: only one of .* has a unit"),
        ("start_sample,end_sample,label\n0,1,breath\n", "line 1: .* counts samples"),
        ("start_ms;end_ms;label\n500;1,250;breath\n", "line 2: the mark in '1,250' could be"),
        ("start;end;label\n0.5;1,250;breath\n", "line 2: the mark in '1,250' could be"),
        ("start,end,label\n00:01:00,00:02:00,breath\n", "line 2: .*takes mm:ss for hh:mm"),
        ('start,end,label,note\n0,1,breath,"a\n2,3,breath\n', "line 2: a quotation mark"),
        ("start (mm:ss),end (mm:ss),label\n1.30,1.35,breath\n", "line 2: the header promises"),
        ("x,y\n0.5,1\nstart,end,label\n", "line 2: this row is above the header"),
        ("file,start,end,label\na,0,1,breath\n,2,3,breath\n", "line 3: .*names no recording"),
        ("file,start,end,label\na,0,1,breath\nb,2,3,breath\n", "several recordings"),
        ("file,start,end,label\na,0,1,breath\na 2 3.5 breath\n", "line 3: .*not separated"),
        ("start,end,sound\n0,1,breath\n", "line 1: no column is called label. If 'sound'"),
        ("start;end;label\n1;2;3;breath\n1;4;5;breath\n", "line 2: .*more cells than the header"),
        ("start,end,label\n0,1,breath\n2.5", "line 3: a time is missing"),
        ("start,end,label\n0,1,breath\n,,cough", "line 3: a time is missing"),
        ("start,end,label\n0,1,breath\nPart two\n2,3,breath", "line 3: 'Part two' is not a time"),
        ("Dear diary\n", "no rows of start, end and label"),
        (bytes(256), "is not a text file"),
        ("0\t1\tbreath".encode("utf-16")[:-1], "is cut off"),
    ],
)
def test_a_fault_is_named_with_its_line(write, text, message):
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        read_labels(write("a.csv", text), duration=100)


def test_annotators_in_one_table_are_not_combined_unasked(write):
    path = write("x.csv", "file,start,end,label,rater\na,0,1,breath,A\na,,,,B\nb,,,,A\n")
    with pytest.raises(InputError, match=r"several annotators.*--tier A"):
        read_collection(path)
    assert read_collection(path, Reading(tiers=("A",))) == {"a": [(0, 1, "breath")], "b": []}
    assert read_collection(path, Reading(tiers=("B",))) == {"a": []}


@pytest.mark.parametrize(
    ("name", "footer"),
    [
        ("a.wav", "end"),
        ("a.wav", "Checked,,,"),
        ("a", "Exported on Monday"),
        ("a", "# 1 row"),
        ("a", "Total,0,1,"),
    ],
)
@pytest.mark.parametrize("header", ["file,start,end,label\n", ""])
def test_a_footer_is_not_a_recording(write, caplog, header, name, footer):
    path = write("x.csv", f"{header}{name},0,1,breath\nb.wav\n{footer}\n")
    assert read_collection(path) == {"a": [(0, 1, "breath")], "b": []}
    assert ("as a footer" in caplog.text) != (footer[0] == "#")


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("file,start,end,label\na,0,1,breath\ncontrol\n", "control"),
        ("file,start,end,label\na.wav,0,1,breath\nNo events.wav\n", "No events"),
        ("recording,start,end,label\na,0,1,breath\nTotal,,,\n", "Total"),
    ],
)
def test_a_last_recording_without_events_is_not_a_footer(write, text, last):
    assert read_collection(write("x.csv", text)) == {"a": [(0, 1, "breath")], last: []}


@pytest.mark.parametrize("header", ["start,end,label,sound\n", ""])
def test_a_column_of_audio_files_names_the_recordings(write, header):
    path = write("x.csv", f"{header}0,1,breath,a.wav\n2,3,breath,b.wav\n")
    assert read_collection(path) == {"a": [(0, 1, "breath")], "b": [(2, 3, "breath")]}


def test_several_speakers_in_one_recording_are_pointed_out(write, caplog):
    read_labels(write("a.csv", "speaker,start,end,label\n1,0,1,breath\n2,0,1,breath\n"))
    assert "column 'speaker' varies" in caplog.text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("label", "encoding"),
    [("řeč", "cp1250"), ("вдох", "cp1251"), ("Geräusch", "cp1252"), ("呼吸", "gbk")],
)
def test_other_code_pages(write, label, encoding, newline):
    path = write("a.txt", f"0\t1\t{label}{newline}2\t3\tspeech{newline}", encoding)
    assert read_labels(path, Reading({label: "breath"})) == [(0, 1, "breath"), (2, 3, "speech")]


def test_too_little_text_to_tell_its_code_page_is_never_silent(write):
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read_labels(write("a.txt", "1\t2\té\n", "cp1252"), Reading({"é": "breath"}))


@pytest.mark.parametrize("rows", [0, 500])
def test_a_nul_inside_a_time_is_not_stripped(write, rows):
    with pytest.raises(InputError, match=r"is not a (text file|time)"):
        read_labels(write("a.txt", "0\t1\tbreath\n" * rows + "1\x005.0\t16\tbreath\n"))


def test_rounding_past_the_ends_is_clipped(write):
    assert read_labels(write("a.txt", "-0.05\t2.05\tspeech\n"), duration=2) == [(0, 2, "speech")]


def test_a_missing_or_huge_file_is_refused(write, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_labels(tmp_path / "a.txt")
    with write("a.txt").open("wb") as sparse:
        sparse.truncate(files.LARGEST_TEXT + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        read_labels(tmp_path / "a.txt")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_a_title_time_cells_and_a_sheet_of_notes(tmp_path):
    rows = [
        ["Visit 2"],
        [],
        [None, "Label", "Start", "End"],
        [None, "breath", 0.5, "1,25"],
        [None, "speech", datetime.time(0, 1, 1, 500_000), datetime.timedelta(seconds=62)],
    ]
    assert read_labels(workbook(tmp_path / "a.XLSX", notes=[["Ask again"]], data=rows)) == CLEAN


def test_minutes_that_a_workbook_took_for_hours_are_refused(tmp_path):
    row = [0, datetime.timedelta(hours=25, minutes=7), "speech"]
    with pytest.raises(InputError, match="takes mm:ss for hh:mm"):
        read_labels(workbook(tmp_path / "a.xlsx", data=[row]))


def test_numbers_in_a_workbook_name_recordings_as_they_look(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", data=[["file", "start", "end", "label"], [7, 0, 1, "breath"], [8]]
    )
    assert read_collection(path) == {"7": [(0, 1, "breath")], "8": []}


def test_sheets_are_not_combined_unasked(tmp_path):
    path = workbook(tmp_path / "a.xlsx", first=[[0, 1, "breath"]], second=[[2, 3, "breath"]])
    with pytest.raises(InputError, match=r"several sheets.*--tier first"):
        read_labels(path)
    assert read_labels(path, Reading(tiers=("second",))) == [(2, 3, "breath")]


def test_sheets_that_are_named_after_audio_files_are_recordings(tmp_path):
    sheets = {"a.wav": [[0, 1, "breath"]], "b.m4a": [["start", "end", "label"]]}
    found = read_collection(workbook(tmp_path / "all.xlsx", **sheets))
    assert found == {"a": [(0, 1, "breath")], "b": []}


def test_a_stray_cell_far_away_does_not_fill_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["ZZ100000"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="too large"):
        read_labels(tmp_path / "a.xlsx")


def test_a_fault_in_a_workbook_names_its_sheet_and_row(tmp_path, write):
    path = workbook(tmp_path / "a.xlsx", data=[[], ["start", "end", "label"], [0, "x", "breath"]])
    with pytest.raises(InputError, match="sheet 'data', row 3: 'x' is not a time"):
        read_labels(path)
    with pytest.raises(InputError, match="workbook is damaged"):
        read_labels(write("b.xlsx", path.read_bytes()[:900]))


def test_a_code_fence_is_not_a_recording(write):
    path = write("x.csv", "```csv\nrecording,start,end,label\nvisit 1,0,1,breath\n```\n")
    assert read_collection(path) == {"visit 1": [(0, 1, "breath")]}
