import shutil


def test_every_problem_is_reported_at_once(make, cli):
    speakers = {"a": "P1,train", "b": "P1,test", "copy": "p01,test", "c": ",test", "bad": "P3,test"}
    files = {
        "manifest.csv": "audio,speaker,split\n"
        + "".join(f"{k}.wav,{v}\n" for k, v in speakers.items()),
        "a.txt": "0\t9\tbreath\n" * 12,
        "b.txt": "0\t1\twheeze\n",
        "copy.txt": "",
        "stray.txt": "",
        "bad.wav": "not audio",
    }
    folder = make("a.wav", "b.wav", "c.wav", files=files)
    shutil.copy(folder / "a.wav", folder / "copy.wav")
    result = cli("validate", folder)
    assert result.exit_code == 2
    for problem in (
        "20 problems",
        "a.txt, line 12: the end",
        "unknown label 'wheeze'",
        "stray.txt: has labels for 'stray'",
        "bad.wav: cannot be decoded",
        "c.wav: has no usable labels",
        "c.wav: has no speaker",
        "copy.wav: duplicate audio",
        "Speaker 'P1' is in several splits: train (a), test (b)",
        "Speakers 'P1', 'p01' are spelt almost alike",
    ):
        assert problem in result.stderr
    assert "Recordings  4, of which 3 labelled" in result.stdout


def test_a_sound_dataset_is_summarised(make, cli):
    files = {"p1/a.txt": "0\t0.5\tinhale\n0.5\t1\texhale\n", "p2/a.txt": "1\t1.5\tb\n"}
    folder = make("p1/a.wav", "p2/a.wav", files=files)
    result = cli("validate", folder, "--speakers", "folder", "--label", "b=breath")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[1:6] == [
        "Recordings  2, of which 2 labelled",
        "Audio       4.00 s; each 2.00 s to 2.00 s",
        "Speakers    2",
        "Breath      2 marked, 1.50 s; median 0.75 s",
        "Speech      not annotated",
    ]


def test_a_dataset_without_any_labels_is_sound(make, cli):
    assert "No problems found." in cli("validate", make("a.wav")).stdout


def test_a_speaker_spelt_in_two_ways_is_still_in_two_splits(make, cli):
    manifest = "audio,speaker,split\na.wav,P01,train\nb.wav,p1,test\n"
    result = cli("validate", make("a.wav", "b.wav", files={"manifest.csv": manifest}))
    assert "in several splits: train (a), test (b)" in result.stderr
