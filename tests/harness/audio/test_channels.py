"""Two people on two channels, one talker on two microphones, and copies with other channels."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

import breathbench
from breathbench import InputError, Reading, load_dataset, read_audio
from breathbench.audio.probing import probe_audio


@pytest.fixture(scope="module")
def people():
    """Two of the demo's recordings, of different speakers."""
    recordings = load_dataset("demo").split("test").recordings
    return recordings[0], recordings[-1]


@pytest.fixture(scope="module")
def voices(people):
    first, second = (read_audio(recording.audio) for recording in people)
    return first, np.resize(second, first.size)


def write(path, *channels):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.stack(channels, axis=1), 16_000, "FLOAT")
    return path


def hiss(like, decibels, seed=0):
    return np.random.default_rng(seed).normal(0, like.std() * 10 ** (decibels / 20), like.size)


@pytest.fixture
def study(tmp_path, people, voices):
    """The labelled person is on the right."""
    write(tmp_path / "study/a.wav", voices[1], voices[0])
    breathbench.write_labels(tmp_path / "study/a.txt", people[0].reference)
    return tmp_path / "study"


@pytest.mark.parametrize(("gain", "bleed"), [(1, 0), (1, 0.2), (0.1, 0), (0.03, 0)])
def test_two_people_are_not_mixed_unasked(tmp_path, voices, gain, bleed):
    a, b = voices
    path = write(tmp_path / "a.wav", a + bleed * b, gain * (b + bleed * a))
    with pytest.raises(InputError, match=r"a\.wav: .*different sound.*--channel"):
        read_audio(path)
    assert np.array_equal(read_audio(path, channel=2), gain * (b + bleed * a))
    assert len(read_audio(path, channel="mix")) == len(a)


def test_a_voice_beside_a_loud_machine_is_not_mixed_unasked(tmp_path, voices):
    with pytest.raises(InputError, match="different sound"):
        read_audio(write(tmp_path / "a.wav", voices[0], hiss(voices[0], 0)))


def test_one_talker_on_two_microphones_needs_no_flag(tmp_path, voices):
    x = voices[0]
    wind = lfilter([1], [1, -0.99], hiss(x, 0)) * (np.arange(x.size) % 48_000 < 8_000)
    others = [
        0.4 * np.roll(x, 7) + hiss(x, -15),
        -np.roll(x, 200),
        breathbench.degrade(x, breathbench.Condition(reverb=0.6)),
        lfilter([0.2], [1, -0.8], x),
        x + wind,
        hiss(x, -25),
    ]
    for other in others:
        assert len(read_audio(write(tmp_path / "a.wav", x, other))) == len(x)
    assert len(read_audio(write(tmp_path / "a.wav", hiss(x, 0), hiss(x, 0, seed=1)))) == len(x)


@pytest.mark.parametrize(("channel", "cause"), [(3, "no channel 3"), (0, "from 1"), ("l", "mix")])
def test_a_channel_that_is_not_there_is_refused(study, cli, channel, cause):
    with pytest.raises(InputError, match=cause):
        read_audio(study / "a.wav", channel=channel)
    assert cli("validate", study, "--channel", channel).exit_code == 2
    (study / "dataset.toml").write_text(f"channel = {json.dumps(channel)}")
    with pytest.raises(InputError):
        load_dataset(study)


def test_a_chosen_channel_is_the_same_recording_as_its_mono_file(study, people):
    (flagged,) = load_dataset(study, Reading(channel=2)).recordings
    (study / "dataset.toml").write_text("channel = 2")
    assert load_dataset(study).recordings == (flagged,)
    assert flagged.fingerprint == people[0].fingerprint


def test_the_fingerprint_of_a_stereo_file_is_that_of_the_first_release(tmp_path):
    ramp = np.arange(1_000) / 1_024
    assert (
        probe_audio(write(tmp_path / "a.wav", ramp, ramp / 2)).fingerprint
        == "ad4409272ce66e5c24ed81b02e8a6d2d"
    )


def test_segment_cuts_and_draws_the_chosen_channel(study, people, cli, tmp_path):
    arguments = "-s", "threshold", "-j", 1
    assert "--channel" in cli("segment", study / "a.wav", *arguments).stderr
    left, right = (cli("segment", study / "a.wav", *arguments, "--channel", n) for n in (1, 2))
    assert left.stdout != right.stdout == cli("segment", people[0].audio, *arguments).stdout
    out = tmp_path / "out"
    assert not cli(
        "segment", study, *arguments, "--channel", 2, "--pictures", "--out", out
    ).exit_code
    assert (out / "a.png").exists()
    alone = breathbench.segment(people[0].audio, "threshold")
    assert breathbench.segment(study / "a.wav", "threshold", channel=2) == alone


def test_a_result_records_its_channel(study, people, cli, tmp_path):
    out, arguments = tmp_path / "out", ("-s", "threshold", "-j", 1, "--format", "csv")
    for command in ("run", study, *arguments), ("validate", study), ("score", study, study):
        refused = cli(*command)
        assert (refused.exit_code, "--channel" in refused.output) == (2, True)
        assert cli(*command, "--channel", 2).exit_code == 0
    assert cli("run", study, *arguments, "--channel", 2, "--out", out).exit_code == 0
    assert cli("check", out, "-j", 1).exit_code == 0
    shutil.copyfile(people[0].audio, mono := tmp_path / "a.flac")
    saved = breathbench.read_collection(out / "predictions/threshold.csv")["a"]
    expected = breathbench.segment(mono, "threshold")
    assert [s.start for s in saved] == pytest.approx([s.start for s in expected])


def test_training_learns_from_the_chosen_channel(study, people, cli, tmp_path):
    (mono := tmp_path / "mono").mkdir()
    shutil.copyfile(people[0].audio, mono / "a.flac")
    shutil.copyfile(study / "a.txt", mono / "a.txt")
    for folder, flags in (study, ("--channel", 2)), (mono, ()):
        trained = cli("train", folder, "-s", "autoencoder", "--out", f"{folder}-model", *flags)
        assert trained.exit_code == 0, trained.output
    first, second = (path.read_bytes() for path in tmp_path.glob("*-model/*.safetensors"))
    assert first == second


@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (-1, 1)])
def test_a_stereo_copy_is_known_for_a_duplicate(tmp_path, voices, gains):
    write(tmp_path / "mono.wav", voices[0])
    write(tmp_path / "stereo.wav", *(gain * voices[0] for gain in gains))
    write(tmp_path / "other.wav", 0 * voices[1], voices[1])
    (problem,) = breathbench.validate(tmp_path).problems
    assert "mono.wav" in problem
    assert "stereo.wav: duplicate audio" in problem


@pytest.mark.parametrize(("learnt", "scored"), [(1, 2), (2, 1)])
def test_a_stereo_copy_of_a_training_clip_is_a_leak(tmp_path, people, voices, cli, learnt, scored):
    for split, channels in ("train", learnt), ("test", scored):
        write(tmp_path / split / f"{split}.wav", *[voices[0]] * channels)
        breathbench.write_labels(tmp_path / split / f"{split}.txt", people[0].reference)
    refused = cli("run", tmp_path, "-s", "autoencoder", "--train", "-j", 1)
    assert refused.exit_code == 2
    assert "audio that it is trained on" in refused.stderr
