"""Which class a label gets where the user maps a whole tier, or all the rest."""

import pytest

from breathbench import Reading, read_labels, score

AS_SPEECH = [Reading({"*": "speech"}), Reading(tiers=("t=speech",))]


def classes(write, labels, reading):
    rows = "".join(f"{at}\t{at + 1}\t{label}\tt\n" for at, label in enumerate(labels))
    path = write("a.tsv", "start\tend\tlabel\ttier\n" + rows)
    found = {start: label for start, _, label in read_labels(path, reading)}
    return [found.get(at) for at in range(len(labels))]


@pytest.mark.parametrize("reading", AS_SPEECH)
@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("{BR}|AP|[br]|<breath>|(inhales)|[deep breath]|++BREATH++|.hh", "breath"),
        ("{NS}|{LG}|[noise]|<NOISE>|(door slams)|[a] [b]|SP|!SIL|nsn|no speech|NON_SPEECH|-", None),
        ("<unk>|spn|[unintelligible]|[um]|<NA>|[A] yes [B]|(())|laughing|noises", "speech"),
        ("{CG}|[cough]", "cough"),
    ],
)
def test_marks_among_words(write, reading, labels, expected):
    labels = [label for label in labels.split("|") if label != "noises" or reading.tiers]
    found = classes(write, ["take", "this", *labels], reading)
    assert found == ["speech", "speech", *[expected] * len(labels)]


@pytest.mark.parametrize("reading", AS_SPEECH)
@pytest.mark.parametrize("sound", ["sounding", "speech", "Sprache", "SPEAKER_00", "good day"])
def test_the_usual_spellings_of_no_speech(write, reading, sound):
    labels = ["silent", "Silence", "noise", "music", "noEnergy", "nonspeech"]
    assert classes(write, [sound, *labels], reading) == ["speech", *[None] * len(labels)]


def test_words_in_a_transcript_stay_words(write):
    words = ["the", "silent", "breath", "cough", "made", "music"]
    assert classes(write, words, AS_SPEECH[1]) == ["speech"] * 6
    path = write("a.ctm", "".join(f"a 1 {at} 1 {word}\n" for at, word in enumerate(words)))
    assert [label for *_, label in read_labels(path, AS_SPEECH[0])] == ["speech"] * 6


def test_rttm_s_other_sounds_are_not_speech(write):
    kinds = ["NON-SPEECH other", "NON-SPEECH <NA>", "NON-LEX lipsmack", "NON-LEX breath"]
    rows = (f"{kind} a 1 0 1 <NA> {sound} <NA> <NA>\n" for kind, sound in map(str.split, kinds))
    assert read_labels(write("a.rttm", "".join(rows)), AS_SPEECH[0]) == [(0, 1, "breath")]


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        (Reading(), ["cough", "cough"]),
        (Reading({"*": "background"}), [None, None]),
        (Reading({"*": "speech"}), ["speech", "speech"]),
        (Reading({"*": "ignore"}), ["ignore", "ignore"]),
        (Reading({"cough": "ignore"}), ["ignore", "ignore"]),
        (Reading({"cough": "ignore", "*": "breath"}), ["ignore", "breath"]),
        (Reading({"cough": "cough", "*": "background"}), ["cough", None]),
        (Reading(tiers=("t=breath",)), ["breath", "breath"]),
    ],
)
def test_a_mapping_takes_in_a_reference_s_coughs(write, reading, expected):
    assert classes(write, ["Cough", "coughing"], reading) == expected


@pytest.mark.parametrize(
    "labels", [{"*": "speech"}, {"*": "breath"}, {"cough": "ignore"}, {"cough": "background"}]
)
def test_a_predicted_cough_is_no_error(write, labels):
    rows = "0\t1\tbreath\n1\t2\tspeech\n"
    reference, prediction = write("a.txt", rows), write("b.txt", rows + "3\t4\tcough\n")
    scores = score(reference, prediction, reading=Reading(labels)).set_index(["label", "metric"])
    assert scores.loc[("overall", "time_f1"), "value"] == 1


def test_a_card_s_cough_binds_both_annotators(write, tmp_path):
    write("a/dataset.toml", '[labels]\ncough = "breath"')
    for name in "ab":
        write(f"{name}/visit.txt", "0\t1\tcough\n")
    scores = score(tmp_path / "a", tmp_path / "b").set_index(["label", "metric"])
    assert scores.loc[("breath", "time_f1"), "value"] == 1
