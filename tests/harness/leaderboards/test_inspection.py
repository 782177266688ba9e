import json

import pytest

from breathbench import InputError, load_dataset, load_result, plot_recording, worst_recordings
from breathbench.reports.pictures import draw_recording


def test_the_worst_come_first_and_more_mistakes_break_ties(make_result):
    result = make_result({"a": [6, 0, 2, 0, 0], "b": [1] * 5}, marked=[6, 1, 6, 5, 0])
    worst = worst_recordings(result, segmenters="a", top=9)
    assert worst["recording"].tolist() == ["take3", "take1", "take2", "take0"]
    assert worst["value"].tolist() == [0, 0, 0.5, 1]
    errors = worst_recordings(result, metric="total_duration_error", label="overall", top=1)
    assert errors[["recording", "value"]].to_numpy().tolist() == [["take3", 1.25], ["take0", 1.25]]


def test_an_unmarked_class_has_no_worst(make_result):
    result = make_result({"a": [1]}, marked=[0])
    assert worst_recordings(result)["label"].tolist() == ["speech"]
    with pytest.raises(InputError, match="marks no breath"):
        worst_recordings(result, label="breath")


def test_the_command_lists_and_marks_failures(cli, clinic):
    listed = cli("inspect", clinic / "result", "-s", "poor", "--top", 3).stdout
    assert "synthetic data" in listed
    assert "visit7x (failed)" in listed
    records = json.loads(cli("inspect", clinic / "result", "--top", 1, "--format", "json").stdout)
    assert [(r["segmenter"], r["recording"]) for r in records] == [
        ("poor", "visit0x"),
        ("good", "visit2x"),
    ]


def test_the_picture_has_the_reference_and_every_segmenter(clinic):
    result, recording = load_result(clinic / "result"), load_dataset(clinic / "data").recordings[4]
    tracks = {"reference": recording.reference}
    tracks |= {name: result.predictions[name]["visit4x"] for name in ("poor", "good")}
    expected = draw_recording(
        recording.audio, tracks, title="visit4x in noise, synthetic data", end=3
    )
    assert (picture := plot_recording(result, "visit4x", end=3)) == expected
    assert (picture._repr_png_(), picture._repr_svg_()) == (expected, None)
    assert len(repr(picture)) < 40


def test_the_command_draws_without_replacing_a_users_file(cli, clinic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        assert cli("inspect", clinic / "result", "visit1x").exit_code == 0
    assert (tmp_path / "visit1x.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "visit1x.png").write_bytes(b"mine")
    assert "--overwrite" in cli("inspect", clinic / "result", "visit1x").stderr
    assert (tmp_path / "visit1x.png").read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["visit1x.wav"], "It has visit1x."),
        (["-s", "god"], "Did you mean 'good'"),
        (["--out", "a.png"], "Name a RECORDING"),
        (["visit1x", "--out", "a.pdf"], "ends in .png"),
        (["visit1x", "--start", "99"], "lasts 12 s"),
        (["--top", "0"], "at least one"),
    ],
)
def test_bad_input_is_explained(cli, clinic, arguments, message):
    ran = cli("inspect", clinic / "result", *arguments)
    assert ran.exit_code == 2
    assert message in ran.stderr
