import random
import shutil
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from breathbench import (
    InputError,
    Reading,
    Segment,
    load_dataset,
    read_collection,
    segment_files,
    write_labels,
)
from breathbench.dataset.card import card_reading, read_card
from breathbench.dataset.discovery import find_audio, recording_ids


def row(end, label="breath"):
    return f"0\t{end}\t{label}\n"


def ends(dataset):
    return {r.id: r.reference and r.reference[0].end for r in dataset.recordings}


def test_a_folder_as_it_comes_off_a_laptop(make):
    clutter = {"._a.wav": "\0", ".DS_Store": "\0", "README.txt": "Notes", "__MACOSX/b.wav": ""}
    labels = {
        "P 1/a.txt": row(1),
        "P 2/a.TXT": row(2),
        "labels/Zoe\u0308.txt": "",
        "take.2.csv": row(0.5),
    }
    folder = make(
        "P 1/a.wav", "P 2/a.FLAC", "Zo\u00eb.WAV", "take.2.wav", "c.wav", files=clutter | labels
    )
    dataset = load_dataset(folder)
    assert ends(dataset) == {"P 1/a": 1, "P 2/a": 2, "Zo\u00eb": (), "take.2": 0.5, "c": None}
    assert {r.id: r.audio for r in dataset.recordings} == find_audio([folder])
    assert {r.duration for r in dataset.recordings} == {2}


def test_labels_never_go_to_another_recording_with_the_stem(make):
    folder = make("p1/a.wav", "p2/a.wav", files={"p1/a.txt": row(1)})
    assert ends(load_dataset(folder)) == {"p1/a": 1, "p2/a": None}
    (folder / "p1/a.txt").rename(folder / "a.txt")
    with pytest.raises(InputError, match="could pair with any of"):
        load_dataset(folder)


def test_one_table_can_label_the_folder(make):
    table = (
        "filename\tonset\toffset\tevent_label\np1/a.wav\t0\t1\tbreath\np2\\a.wav\nb\t0\t2\tspeech"
    )
    folder = make("audio/p1/a.wav", "audio/p2/a.wav", "audio/b.wav", files={"meta/all.tsv": table})
    assert ends(load_dataset(folder)) == {"p1/a": 1, "p2/a": (), "b": 2}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"b.txt": row(1)}, r"b\.txt: has labels for 'b', but no recording"),
        ({"a.txt": row(3)}, r"a\.txt, line 1: the end"),
        ({"b.wav": "not audio"}, r"b\.wav: cannot be decoded"),
        ({"manifest.csv": "audio\nb.wav"}, "line 2: the audio file 'b.wav' does not exist"),
        ({"manifest.csv": "audio,labels\na.wav,b.txt"}, "line 2: the label file 'b.txt' does not"),
        ({"manifest.csv": "audio\na.wav\n./a.wav"}, "line 3: a.wav is also on line 2"),
        ({"manifest.csv": "audio,speaker\n,P1"}, "line 2: this row names no audio"),
        ({"manifest.csv": "audio,speaker\na.wav,Roe, J"}, "line 2: this row has more cells"),
        (
            {"manifest.csv": "audio,speaker,spk\na.wav,1,2"},
            "line 1: 'speaker' and 'spk' could each",
        ),
        ({"manifest.csv": "a.wav,P1"}, "no column is called audio"),
        ({"manifest.csv": "audio\n"}, "lists no recordings"),
        ({"dataset.toml": 'nme = "a"'}, "dataset.toml: Unknown key 'nme'. Did you mean 'name'"),
        ({"dataset.toml": "[scoring]\noverlp = 1"}, "Unknown key 'overlp' under"),
        ({"dataset.toml": "[scoring]\noverlap = 50"}, "dataset.toml: The overlap is a share"),
        (
            {"dataset.toml": '[scoring]\nmatch = "short"'},
            r"dataset.toml: Unknown matching rule.*shorter",
        ),
        ({"dataset.toml": "name = [1]"}, "dataset.toml: Expected `str`, got `array` - at `name`"),
        ({"dataset.toml": "\nname = “a”"}, "dataset.toml: .*line 2.*straight quotes"),
        ({"dataset.toml": 'annotated = "sneeze"'}, "Unknown class 'sneeze'"),
        ({"dataset.toml": '[labels]\nname = "mine"'}, "Unknown class 'mine' for label 'name'"),
        ({"dataset.toml": 'licence = "a"\nlicense = "b"'}, "given twice"),
    ],
)
def test_faults_name_their_place(make, files, message):
    with pytest.raises(InputError, match=message):
        load_dataset(make("a.wav", files=files))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "manifest",
    [
        "audio,labels,speaker,split,age\nx/é.wav,one.txt,007,train,7\nb.wav,,NA,test,8\n",
        "Audio files, 2024\r\n\r\nSplit;Speaker ID;File name;Labels;age\r\n"
        "Train ;007;x\\é.wav;.\\one.txt;7\r\n;;;;\r\nTEST;NA;b.wav;;8\r\n",
        'audio\tlabels\tpatient\tset\tage\n"x/é.wav"\tone.txt\t007\ttraining\t7\nb.wav\t\tNA\ttest\t8',
    ],
)
def test_a_manifest_as_people_save_it(make, manifest, encoding):
    files = {"manifest.csv": manifest, "one.txt": row(1), "b.txt": row(2)}
    dataset = load_dataset(make("x/e\u0301.wav", "b.wav", files=files, encoding=encoding))
    found = [(r.id, r.speaker, r.split, r.columns["age"]) for r in dataset.recordings]
    assert found == [("b", "NA", "test", "8"), ("é", "007", "train", "7")]
    assert ends(dataset) == {"é": 1, "b": None}


def test_a_manifest_can_be_a_workbook_and_be_named_directly(make, monkeypatch):
    monkeypatch.chdir(make("a.wav", files={"a.txt": row(1)}))
    book = openpyxl.Workbook()
    book.active.append(["audio", "speaker"])
    book.active.append(["a.wav", 12])
    book.save("some.xlsx")
    (recording,) = load_dataset("some.xlsx").recordings
    assert (recording.speaker, recording.reference) == ("12", ((0, 1, "breath"),))
    assert recording.audio == Path.cwd() / "a.wav"


def test_what_a_manifest_leaves_out_is_named(make, caplog):
    files = {"manifest.csv": "audio\na.wav", "a.txt": row(1), "b.txt": row(2)}
    folder = make("a.wav", "b.wav", files=files)
    assert ends(load_dataset(folder)) == {"a": 1}
    assert list(find_audio([folder])) == ["a"]
    assert "does not list b.wav" in caplog.text
    load_dataset(make(files={"manifest.csv": "audio,labels\na.wav,a.txt", "ages.csv": "id,age"}))
    assert "does not name ages.csv, b.txt:" in caplog.text


def test_rows_of_a_manifest_can_share_a_table(make):
    files = {
        "manifest.csv": "audio,labels\na.wav,all.csv\nb.wav,all.csv",
        "all.csv": "file,start,end,label\na,0,1,breath\nb,,,\nc,0,9,breath",
    }
    assert ends(load_dataset(make("a.wav", "b.wav", files=files))) == {"a": 1, "b": ()}
    with pytest.raises(InputError, match=r"does not name b\.wav"):
        load_dataset(make(files={"all.csv": "file,start,end,label\na,0,1,breath"}))


def test_a_manifest_cannot_give_a_recording_another_s_rows(make):
    files = {"manifest.csv": "audio,labels\na.wav,all.csv", "all.csv": "b.wav,0,1,breath"}
    with pytest.raises(InputError, match=r"does not name a\.wav"):
        load_dataset(make("a.wav", files=files))


def test_flags_override_the_card_and_only_they_are_kept(make):
    card = 'License = "CC0"\ntiers = {w = "speech"}\n[labels]\nCough = "ignore"\n'
    card += 'b = "breath"\n[scoring]\nmatch = "Shorter"\noverlap = 1'
    folder = make("a.wav", files={"dataset.toml": card, "a.txt": row(1, "Cough") + row(2, "b")})
    flags = Reading({"cough": "speech"})
    dataset = load_dataset(folder, flags)
    assert dataset.recordings[0].reference == ((0, 1, "speech"), (0, 2, "breath"))
    assert (dataset.reading, dataset.card.licence, dataset.card.scoring.match) == (
        flags,
        "CC0",
        "shorter",
    )
    assert card_reading(read_card(folder), None).tiers == ("w=speech",)


@pytest.mark.parametrize("name", ["manifest.csv", "dataset.toml"])
def test_fuzzed_manifests_and_cards_end_only_in_clear_errors(make, name):
    seeds = {
        "manifest.csv": "audio,labels,speaker,split\na.wav,a.txt,1,test\n",
        "dataset.toml": 'name = "a"\ntiers = ["b"]\n[labels]\nc = "ignore"\n'
        "[scoring]\noverlap = 0.5\n",
    }
    folder, chance = make("a.wav", files={"a.txt": row(1)}), random.Random(0)
    pieces = [*'"\n,;[]{}=.\\/\0', "", "nan", "1979-05-27", "9" * 5000, "[" * 3000, "true"]
    for _ in range(150):
        at = chance.randrange(len(text := seeds[name]))
        (folder / name).write_text(
            text[:at] + chance.choice(pieces) + text[at + chance.randrange(4) :]
        )
        try:
            outcome = len(load_dataset(folder).recordings) == 1
        except InputError as error:
            outcome = name in str(error)
        assert outcome


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        ("folder", ["007/a.wav", "P2/b.wav"]),
        ("folder", ["audio/007/wav/a.wav", "audio/P2/wav/b.wav"]),
        ("folder", ["train/007/a.wav", "test/P2/b.wav"]),
        ("{speaker}_*", ["007_a_1.wav", "P2_b.wav"]),
        ("*_{speaker}_*.wav", ["a_007_1_2.wav", "b_P2_3.WAV"]),
        ("?-{speaker}", ["a-007.wav", "b-P2.flac"]),
        ("{speaker}/*/*", ["007/x/a.wav", "P2/y/b.wav"]),
    ],
)
def test_speakers_from_folders_and_names(make, rule, names):
    dataset = load_dataset(make(*names), Reading(speakers=rule))
    assert [recording.speaker for recording in dataset.recordings] == ["007", "P2"]


@pytest.mark.parametrize(
    ("rule", "names", "message"),
    [
        ("folder", ["p1/day1/a.wav", "p2/day2/b.wav"], "which level of folders"),
        ("folder", ["p1/a.wav", "b.wav"], r"no speaker for .*b\.wav"),
        ("{speaker}_*", ["p1_a.wav", "b.wav"], r"no speaker for .*b\.wav"),
        ("P*", ["a.wav"], "pattern with one"),
    ],
)
def test_speakers_are_not_guessed(make, rule, names, message):
    with pytest.raises(InputError, match=message):
        load_dataset(make(*names), Reading(speakers=rule))


def test_the_fingerprint_ignores_names_places_and_formats(make, tmp_path):
    folder = make("a.wav", files={"a.txt": row(1)})
    (other := tmp_path / "other").mkdir()
    shutil.copy(folder / "a.wav", other / "b.wav")
    write_labels(other / "b.TextGrid", [Segment(0, 1, "breath")])
    assert load_dataset(folder).fingerprint == load_dataset(other).fingerprint


PARTS = st.sampled_from(["a", "A", "é", "e\u0301", "a ", ".a", "a\\b", "a~2", "a.wav", "\udce9"])


@given(
    st.sets(
        st.tuples(
            st.lists(PARTS, min_size=1, max_size=3).map("/".join),
            st.sampled_from([".wav", ".WAV", ".mp3"]),
        )
    )
)
def test_ids_are_safe_distinct_and_stable(names):
    files = [*{Path("/data", stem + extension) for stem, extension in names}]  # Windows folds case
    ids = recording_ids(files)
    assert len({id.casefold() for id in ids.values()}) == len(files)
    assert ids == recording_ids(files[::-1])
    for id in ids.values():
        assert id.isprintable()
        assert all(part and not part.startswith(".") for part in id.split("/"))
        assert "data" not in id


def test_files_named_by_id_pair_with_their_recordings(make, tmp_path):
    folder = make("a.wav", "a.flac", "p/a.wav", "p/B.wav", "p/b.wav", "q/c.m4a.wav", "q/=d .wav")
    durations = {recording.id: 2 for recording in load_dataset(folder).recordings}
    expected = {
        id: [Segment(0, (at + 1) / 10, "breath")] for at, id in enumerate(find_audio([folder]))
    }
    for extension in ".txt", ".rttm", ".json":
        out = tmp_path / extension[1:]
        for id, segments in expected.items():
            write_labels(out / (id + extension), segments)
        assert read_collection(out, durations=durations) == expected


def test_a_name_is_told_from_a_folder(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo").mkdir()
    assert load_dataset("demo").registered == "demo"
    assert load_dataset(make("a.wav").name).registered is None
    shutil.copy("study/a.wav", "demo")
    assert load_dataset("./demo").registered is None
    with pytest.raises(InputError, match=r"both a registered dataset and a folder.*\./demo"):
        load_dataset("demo")
    with pytest.raises(InputError, match="Did you mean 'respiro-dev'"):
        load_dataset("respiro_dev")
    with pytest.raises(InputError, match="--source is for a corpus"):
        load_dataset("study", source=tmp_path)


def test_what_segment_wrote_is_model_labelled_until_it_is_edited(make, caplog):
    folder = make("p1/a.wav", "p2/a.wav", files={"dataset.toml": 'labelled_by = "a clinic"'})
    segment_files(folder, "threshold", out=folder / "out", jobs=1)
    written = [folder / "out" / f"{id}.txt" for id in ("p1/a", "p2/a")]
    credit = "model-labelled by breathbench segment"
    assert load_dataset(folder).card.labelled_by == f"{credit} (2 of 2 recordings)"
    assert "nobody has edited them" in caplog.text
    written[0].write_text(row(1.5))
    mixed = f"{credit} (1 of 2 recordings); the rest: a clinic"
    assert load_dataset(folder).card.labelled_by == mixed
    make(files={"manifest.csv": "audio,labels\np1/a.wav,out/p1/a.txt\np2/a.wav,out/p2/a.txt"})
    assert load_dataset(folder).card.labelled_by == mixed
    written[1].write_text(row(1.5))
    assert load_dataset(folder).card.labelled_by == "a clinic"


@pytest.mark.parametrize("place", [".", "out"])
def test_what_segment_wrote_gives_way_to_other_labels(make, caplog, place):
    folder = make("p1/a.wav", "p2/a.wav", files={"p1/a.txt": row(2), "p2/a.txt": ""})
    segment_files(folder, "threshold", out=folder / place, format="csv", jobs=1)
    dataset = load_dataset(folder)
    assert (ends(dataset), dataset.card.labelled_by) == ({"p1/a": 2, "p2/a": ()}, "")
    assert "their recordings have other labels" in caplog.text


def test_a_manifest_from_r_and_a_file_of_notes(make):
    assert ends(load_dataset(make("a.wav", files={"notes.txt": ""}))) == {"a": None}
    assert ends(load_dataset(make(files={"manifest.csv": "audio,labels\na.wav,NA"}))) == {"a": None}


def test_a_pasted_card_and_a_split_with_a_full_stop(make):
    files = {"dataset.toml": 'name\xa0=\xa0"a\xa0b"', "manifest.csv": "audio,split\na.wav,Test."}
    dataset = load_dataset(make("a.wav", files=files))
    assert (dataset.name, dataset.splits) == ("a\xa0b", ["test"])


@pytest.mark.parametrize(
    ("encoding", "stem", "speaker"),
    [
        ("cp1251", "a", "Иванов"),
        ("cp1251", "запись", "Иванов"),
        ("cp1250", "a", "Michał Wójcik"),
        ("cp1252", "Zoë", "Müller"),
    ],
)
def test_a_manifest_in_a_windows_code_page(make, encoding, stem, speaker):
    files = {"manifest.csv": f"audio;speaker\r\n{stem}.wav;{speaker}\r\n"}
    (recording,) = load_dataset(make(f"{stem}.wav", files=files, encoding=encoding)).recordings
    assert (recording.id, recording.speaker) == (stem, speaker)
