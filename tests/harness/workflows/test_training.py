import json
import shutil
from types import SimpleNamespace

import pytest
import soundfile

import breathbench
from breathbench import InputError

# It remembers the length of each recording that it learnt from, and finds nothing in those.
LEARNER = """
adaptable = True
rounds: int = bb.parameter(1, "Unused", training=True)
def fit(self, training, folder):
    log("fit")
    assert all(e.segments for e in training.labelled)
    assert not any(e.segments for e in training.unlabelled)
    lengths = [str(len(e.read())) for e in (*training.labelled, *training.unlabelled)]
    earlier = (training.start / "lengths").read_text().split() if training.start else []
    (folder / "lengths").write_text(" ".join(sorted(earlier + lengths)))
def load(self, device):
    self.known = (self.model_folder / "lengths").read_text().split()
def segment(self, samples):
    log(f"{len(samples)}: {' '.join(self.known)}")
    return [] if str(len(samples)) in self.known else RIGHT
"""


@pytest.fixture
def learner(plugin):
    return {"plugins": [plugin("learner", LEARNER, base="TrainableSegmenter")]}


@pytest.fixture
def part(corpus, tmp_path):
    """A dataset of some of the corpus's recordings, as {number: "speaker[,split]"}."""

    def make(name, rows, card="", suffix=".wav"):
        folder = tmp_path / name
        folder.mkdir()
        for n in rows:
            samples, rate = soundfile.read(corpus / f"r{n}.wav", dtype="int16")
            soundfile.write(folder / f"{name}{n}{suffix}", samples, rate)
            shutil.copy(corpus / f"r{n}.txt", folder / f"{name}{n}.txt")
        lines = [f"{name}{n}{suffix},{row}{',' * (',' not in row)}" for n, row in rows.items()]
        (folder / "manifest.csv").write_text("\n".join(["audio,speaker,split", *lines]))
        (folder / "dataset.toml").write_text(card)
        return folder

    return make


def test_a_trained_model_loads_and_tells_its_story(cli, part, learner, tmp_path):
    model, plugin = tmp_path / "model", learner["plugins"][0]
    data = part("a", {0: "ann,train", 1: "bob,test"}, 'labelled_by = "a rule"')
    trained = cli(
        "train",
        data,
        "-s",
        "learner:rounds=4",
        "--plugin",
        plugin,
        "--out",
        model,
        "--device",
        "cpu",
    )
    assert trained.exit_code == 0
    assert (model / "lengths").read_text() == "40000"
    assert '"ann"' not in (model / "model.json").read_text()
    (row,) = breathbench.benchmark(data, f"learner:model={model}", **learner).segmenters
    assert row.name == "learner:model=model"
    assert row.parameters["rounds"] == 4
    assert row.training_data == ["a (0.0 min; 1 speaker; labels: a rule)"]


@pytest.mark.parametrize(
    ("rows", "card", "suffix", "refusal"),
    [
        ({0: "someone"}, 'name = "other"', ".flac", "audio that it is trained on"),
        ({1: "someone"}, 'name = "other"', ".wav", "audio that it is trained on"),
        ({4: "P7"}, 'name = "clinic"', ".wav", "speakers that it is trained on: P7"),
        ({4: "p007"}, 'corpus = "Clinic"', ".wav", "speakers that it is trained on"),
        ({4: "P8"}, 'name = "clinic"', ".wav", "speakers that it is trained on: P8"),
        ({4: "P7"}, 'name = "other"', ".wav", "speakers that it is trained on: P7"),
        ({4: "P7"}, 'corpus = "other"', ".wav", None),
        ({4: "P9"}, 'name = "clinic"', ".wav", None),
    ],
)
def test_leakage_is_refused(part, learner, tmp_path, rows, card, suffix, refusal):
    labelled, unlabelled = (
        part(n, r, 'name = "clinic"') for n, r in (("a", {0: "P7"}), ("u", {1: "P8"}))
    )
    model = breathbench.train(
        labelled, "learner", unlabelled=unlabelled, out=tmp_path / "m", device="cpu", **learner
    )
    arguments = part("b", rows, card, suffix), f"learner:model={model}"
    if refusal:
        with pytest.raises(InputError, match=refusal):
            breathbench.run(*arguments, **learner)
    else:
        assert not breathbench.run(*arguments, **learner)["failures"].any()


def test_folders_without_cards_may_share_speakers_so_they_are_refused(part, learner, tmp_path):
    model = breathbench.train(
        part("a", {0: "1"}), "learner", out=tmp_path / "m", device="cpu", **learner
    )
    with pytest.raises(InputError, match="If these are other people"):
        breathbench.run(part("b", {1: "1"}), f"learner:model={model}", **learner)


def test_an_adapted_model_remembers_what_its_start_heard(part, learner, tmp_path):
    first, options = part("a", {0: "x"}), {"device": "cpu", **learner}
    start = breathbench.train(first, "learner", out=tmp_path / "m1", **options)
    model = breathbench.train(
        part("b", {1: "y"}), f"learner:model={start}", out=tmp_path / "m2", **options
    )
    assert (model / "lengths").read_text() == "40000 41600"
    with pytest.raises(InputError, match="trained on"):
        breathbench.run(first, f"learner:model={model}", **learner)


def test_run_trains_on_the_train_split_once(part, learner, calls):
    data = part("a", {0: "x,train", 1: "x,train", 2: "y,test"})
    (data / "a1.txt").unlink()
    for expected in (["fit", "43200: 40000 41600"], []):
        breathbench.run(data, "learner", train=True, device="cpu", **learner)
        assert calls() == expected
    (data / "a0.txt").write_text("0\t1\tbreath\n")
    breathbench.run(data, "learner", train=True, device="cpu", **learner)
    assert "fit" in calls()


def test_a_speaker_in_both_splits_is_refused_before_training(part, learner, calls):
    with pytest.raises(InputError, match="speakers that it is trained on: x"):
        breathbench.run(part("a", {0: "x,train", 1: "x,test"}), "learner", train=True, **learner)
    assert calls() == []


def test_folds_keep_each_speaker_on_one_side(corpus, learner, calls, breath_f1):
    scores = breathbench.run(corpus, "learner", folds=3, unlabelled=corpus, device="cpu", **learner)
    assert breath_f1(scores) == {"learner": 1}
    log = calls()
    assert log.count("fit") == 3
    speaker = {str(40_000 + 1600 * n): n // 2 for n in range(6)}
    scored = dict(line.split(": ") for line in log if line != "fit")
    assert scored.keys() == speaker.keys()
    for length, known in scored.items():
        assert {speaker[other] for other in known.split()} == {0, 1, 2} - {speaker[length]}


def test_unlabelled_audio_shares_the_corpus_and_the_way_of_naming_speakers(part, learner, calls):
    labelled = part("a", {0: "", 1: ""}, 'name = "study"\nspeakers = "a{speaker}"')
    unlabelled = part("u", {2: ""})
    for file in ("manifest.csv", "u2.txt"):
        (unlabelled / file).unlink()
    (unlabelled / "u2.wav").rename(unlabelled / "a1.wav")
    (unlabelled / "a1.txt").write_text("0\t1\tcough\n")
    breathbench.run(labelled, "learner", folds=2, unlabelled=unlabelled, device="cpu", **learner)
    assert sorted(calls())[:2] == ["40000: 41600 43200", "41600: 40000"]


def test_a_model_is_trained_again_when_a_file_that_it_read_changes(part, plugin, calls):
    reads = 'log("fit" + Path(__file__).with_name("prior").read_text())'
    file = plugin(
        "learner", LEARNER.replace('log("fit")', reads) + "cacheable = False", "TrainableSegmenter"
    )
    data = part("a", {0: "x,train", 2: "y,test"})
    for prior in "12":
        file.with_name("prior").write_text(prior)
        breathbench.run(data, "learner", train=True, device="cpu", plugins=[file])
        assert f"fit{prior}" in calls()


def test_a_model_from_a_gpu_is_not_taken_for_one_from_the_processor(
    part, plugin, calls, tmp_path, monkeypatch
):
    """The stand-in for torch only claims to see a GPU."""
    (tmp_path / "fake").mkdir()
    (tmp_path / "fake/torch.py").write_text(
        "class cuda: is_available = lambda: True\nempty = manual_seed = lambda *_, **__: None"
    )
    monkeypatch.syspath_prepend(tmp_path / "fake")
    body = LEARNER.replace('log("fit")', "log(training.device)")
    data, file = part("a", {0: "x,train", 2: "y,test"}), plugin("p", body, "TrainableSegmenter")
    for device, used in ((None, "cuda"), ("cpu", "cpu")):
        breathbench.run(data, "p", train=True, device=device, plugins=[file])
        assert used in calls()


def test_someone_elses_model_json_is_not_replaced(corpus, learner, tmp_path):
    (tmp_path / "model.json").write_text('{"modelTopology": 1}')
    with pytest.raises(InputError, match="model"):
        breathbench.train(corpus, "learner", out=tmp_path, device="cpu", **learner)
    assert "modelTopology" in (tmp_path / "model.json").read_text()


def test_folds_need_speakers(cli, corpus):
    assert "no more than the speakers" in cli("run", corpus, "--folds", 4).stderr
    (corpus / "manifest.csv").unlink()
    result = cli("run", corpus, "--folds", 2)
    assert result.exit_code == 2
    assert "Add a speaker column to manifest.csv" in result.stderr


def test_failed_training_costs_only_its_segmenter(corpus, plugin, breath_f1):
    files = [
        plugin("good"),
        plugin("bad", LEARNER.replace('log("fit")', "1 / 0"), "TrainableSegmenter"),
    ]
    result = breathbench.benchmark(corpus, ["good", "bad"], folds=2, plugins=files, device="cpu")
    assert breath_f1(result.scores) == {"good": 1, "bad": 0}
    assert "training failed: bad raised ZeroDivisionError" in result.segmenters[1].failures["r0"]


def test_failed_training_spares_the_earlier_model(corpus, learner, plugin, tmp_path):
    model = breathbench.train(corpus, "learner", out=tmp_path / "m", device="cpu", **learner)
    before = {file.name: file.read_bytes() for file in model.iterdir()}
    spoiler = '(folder / "lengths").write_text("half"); 1 / 0'
    plugin("learner", LEARNER.replace('log("fit")', spoiler), "TrainableSegmenter")
    with pytest.raises(InputError, match="learner raised ZeroDivisionError"):
        breathbench.train(corpus, "learner", out=model, device="cpu", **learner)
    assert {file.name: file.read_bytes() for file in model.iterdir()} == before


def test_a_failure_to_save_weights_on_a_full_disk_blames_the_disk(cli, corpus, plugin, monkeypatch):
    """numpy reports a short write without its cause."""
    short = 'raise OSError("4096 requested and 0 written")'
    file = plugin("p", LEARNER.replace('log("fit")', short), "TrainableSegmenter")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    flags = ["--plugin", file, "-s", "p", "--device", "cpu", "--out", file.with_name("model")]
    result = cli("train", corpus, *flags)
    assert result.exit_code == 2
    assert "disk is full" in result.stderr


def test_a_model_from_a_newer_release_is_refused(corpus, learner, tmp_path):
    model = breathbench.train(corpus, "learner", out=tmp_path / "m", device="cpu", **learner)
    (model / "model.json").write_text(json.dumps({"format": 2, "unheard_of": []}))
    with pytest.raises(InputError, match="from a newer breathbench"):
        breathbench.segment(corpus / "r0.wav", f"learner:model={model}", **learner)


def test_what_cannot_be_trained_says_why(cli, corpus, learner, tmp_path):
    plugin = ["--plugin", learner["plugins"][0]]
    for arguments, words in [
        (["train", corpus, "-s", "silero", "--out", tmp_path / "m"], "nothing to train"),
        (["train", corpus, "-s", "learner", *plugin, "--out", corpus], "holds other files"),
        (["run", corpus, "-s", "learner:rounds=2", *plugin], "only applies in training"),
        (["run", corpus, "-s", "learner", *plugin], "ships no model"),
        (["run", corpus, "--train"], "needs a train split"),
    ]:
        result = cli(*arguments)
        assert result.exit_code == 2
        assert words in result.stderr
