import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breathbench import InputError, read_collection
from breathbench.labels.pairing import pair_ids

ROW = "0\t1\tbreath\n"
BREATH = [(0, 1, "breath")]


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("a b", "labels/a labels/b"),
        ("audio/a.wav", "labels/a"),
        ("p1/a p2/b", "a b"),
        ("p1/a p2/a", "out/p1/a out/p2/a"),
        ("p1/wav/a.wav p2/wav/a.flac", "p1/text/a p2/text/a"),
        ("audio/a audio/p1/a", "labels/a labels/p1/a"),
        ("north/p1/a south/p2/a", "p1/a p2/a"),
        ("p1/a p2/a", "C:\\study\\p1\\a.WAV C:\\study\\p2\\a.WAV"),
        ("x/a.wav x/a.mp3", "a.wav a.mp3"),
        ("a.m4a.wav", "a.m4a"),
        ("take.1.wav take.2.wav", "take.1 take.2"),
        ("x/A x/a x/Visit", "A a visit"),
        ("Zo\u00eb", "Zoe\u0308"),
        ("a", "0a1b2c3d-a.wav"),
        ("007.wav 010.wav", "7 10"),
        ("07.wav 7.wav", "07 7"),
        ("0a1b2c3d-a", "ffff0000-a"),
    ],
)
def test_names_that_pair(wanted, found):
    wanted, found = wanted.split(), found.split()
    assert pair_ids(wanted, found[::-1]) == dict(zip(wanted, found, strict=True))
    assert pair_ids(found, wanted) == dict(zip(found, wanted, strict=True))


@pytest.mark.parametrize(
    ("wanted", "found", "pairs"),
    [
        ("p1/a", "p2/a", ""),
        ("north/a south/a", "north/a east/a", "north/a"),
        ("north/a north/b south/c", "south/a north/b south/c", "north/b south/c"),
        ("a p1/a", "a", "a"),
        ("take.1", "take.2", ""),
        ("20240101-visit", "20240202-visit", ""),
        ("p1", "p1_reading", ""),
        ("p1_Day1Run", "p1_Day2Run", ""),
        ("visit", "visit_1", ""),
    ],
)
def test_names_that_do_not(wanted, found, pairs):
    assert pair_ids(wanted.split(), found.split()) == {name: name for name in pairs.split()}


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("p1/a p2/a", "a"),
        ("a", "first/a second/a"),
        ("a.wav a.mp3", "a"),
        ("a", "0a1b2c3d-a ffff0000-a"),
    ],
)
def test_ambiguous_names(wanted, found):
    with pytest.raises(InputError, match="could pair with any of"):
        pair_ids(wanted.split(), found.split())


@given(st.sets(st.lists(st.sampled_from(["p1", "p2", "a"]), min_size=1, max_size=3).map("/".join)))
def test_mirrored_folders_always_pair(paths):
    pairs = pair_ids([f"audio/{path}.wav" for path in paths], [f"labels/{path}" for path in paths])
    assert pairs == {f"audio/{path}.wav": f"labels/{path}" for path in paths}


def test_a_folder_of_files_tables_and_clutter(write, tmp_path, caplog):
    write("p1/a.TXT", ROW)
    write("p2/a.txt", "")
    write("p2/all.tsv", "b.wav\nc.wav\t0\t1\tbreath\n")
    write("README.txt", "Recorded in 2024\nin rooms 1, 2 and 3.\n")
    write("LICENSE.txt", '"Free to use\nsince 1, 2')
    write("manifest.csv", "audio,speaker\np1/a.wav,1\n")
    write("cuts.csv", "id,source,start_sample,sample_count\na,b,1,2\n")
    write("summary.csv", "recording,duration_s,breaths\nspeech,1.5,2\n")
    write("results/result.json", "{}")
    write("results/predictions/stft.csv", "recording,start,end,label\np1/a,5,6,breath\n")
    for name in "._a.txt", ".DS_Store", "~$all.xlsx", "__MACOSX/a.txt", "a.png":
        write(name, b"\0\5\26\7")
    (tmp_path / "p1" / "loop").symlink_to(tmp_path)
    assert read_collection(tmp_path) == {"p1/a": BREATH, "p2/a": [], "p2/b": [], "p2/c": BREATH}
    assert not caplog.text


def test_an_example_in_a_readme_is_no_recording(write, tmp_path, caplog):
    write("a.txt", ROW)
    write("README.txt", "Rows look like this:\n0.5 1.5 breath\n")
    assert read_collection(tmp_path, durations={"a": 1}) == {"a": BREATH}
    assert "README.txt: passed over" in caplog.text


def test_other_tables_are_passed_over_aloud(write, tmp_path, caplog):
    write("a.txt", ROW)
    write("a.json", '{"microphone": "headset"}')
    write("people.csv", "id,age,height,sex\n1,34,1.8,f\n")
    assert read_collection(tmp_path, durations={"a": 1}) == {"a": BREATH}
    assert "passing over a.json, people.csv" in caplog.text


@pytest.mark.parametrize("name", ["readme", "summary", "manifest", "cuts"])
def test_a_recording_may_have_the_name_of_clutter(write, tmp_path, name):
    write(f"{name}.csv", "start,end,label\n0,1,breath\n")
    assert read_collection(tmp_path) == {name: BREATH}


@pytest.mark.parametrize(
    "text", ["von;bis;Art\n0,5;1,5;Atem\n", "0.5\tx\tb\n", "t,what\n3,breath\n"]
)
def test_faulty_labels_are_never_passed_over(write, tmp_path, text):
    write("a.txt", ROW)
    write("b.txt", text)
    with pytest.raises(InputError, match=r"b.txt, line \d"):
        read_collection(tmp_path)


def test_a_table_that_is_taken_for_faulty_labels_can_be_moved_away(write, tmp_path):
    write("a.txt", ROW)
    write("visits.csv", "id,start,end\nP1,2024-01-01,2024-02-01\n")
    with pytest.raises(InputError, match=r"visits\.csv, line 2: .*not a label file, move it away"):
        read_collection(tmp_path, durations={"a": 1})


def test_a_recording_s_only_file_must_hold_labels(write, tmp_path):
    write("a.txt", "What was said.")
    with pytest.raises(InputError, match=r"a\.txt: no rows"):
        read_collection(tmp_path, durations={"a": 1})


def test_durations_give_the_keys_and_the_limits(write, tmp_path):
    write("out/a.txt", ROW)
    assert read_collection(tmp_path, durations={"a": 0.98, "b": 1}) == {"a": [(0, 0.98, "breath")]}
    with pytest.raises(InputError, match="past the end"):
        read_collection(tmp_path, durations={"a": 0.5})
    with pytest.raises(InputError, match="no recording pairs"):
        read_collection(tmp_path, durations={"b": 1})


def test_two_files_for_one_recording_must_agree(write, tmp_path):
    write("a.txt", ROW)
    write("a.csv", "start,end,label\n0,1,inhale\n")
    assert read_collection(tmp_path) == {"a": BREATH}
    write("all.csv", "file,start,end,label\na.wav,0,2,breath\n")
    with pytest.raises(InputError, match="different labels for 'a'"):
        read_collection(tmp_path)


def test_unknown_labels_are_listed_once_for_the_whole_folder(write, tmp_path):
    for name, label in zip("abc", ["wheeze", "laugh", "wheeze"], strict=True):
        write(f"{name}.txt", f"0\t1\t{label}\n")
    with pytest.raises(InputError, match=r"'wheeze', 'laugh'.*--label wheeze=ignore") as raised:
        read_collection(tmp_path)
    assert "\n" not in str(raised.value)


def test_a_folder_without_labels_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no label files"):
        read_collection(tmp_path)


def test_reading_labels_imports_nothing_heavy(write, tmp_path):
    write("a.txt", ROW)
    script = (
        "import sys, breathbench; breathbench.read_collection(sys.argv[1]);"
        "print({'numpy', 'pandas', 'av', 'python_calamine'} & sys.modules.keys())"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).strip()
        == "set()"
    )
