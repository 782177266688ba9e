"""`tune` and `run --tune`, with plugins whose best setting on each recording is known."""

import json
import shutil
import stat
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import breathbench
from breathbench import InputError
from breathbench.core.ranges import Range

# It finds the breath of speaker `s<n>` only with `likes` = n, and a false one with `extra`.
PICKY = """
likes: int = bb.parameter(9, "Whose breaths it finds", tune=[0, 1, 2])
extra: bool = False
shift: int = bb.parameter(0, "Added to the speaker", analysis=True)
def analyse(self, blocks):
    log("analyse")
    return {"speaker": (sum(map(len, blocks)) - 40_000) // 3200 + self.shift}
def decide(self, frames, duration):
    return (RIGHT if frames["speaker"] == self.likes else []) + [(0, 0.1, "breath")] * self.extra
"""
# It logs the lengths of the recordings that it has learnt, for each that it hears.
LEARNER = """
adaptable = True
found: bool = bb.parameter(False, "Whether it finds anything", tune=[True])
def fit(self, training, folder):
    log("fit")
    (folder / "lengths").write_text(" ".join(str(len(e.read())) for e in training.labelled))
def load(self, device):
    self.known = (self.model_folder / "lengths").read_text()
def analyse(self, blocks):
    log(f"{sum(map(len, blocks))} {self.known}")
    return {}
def decide(self, frames, duration):
    return RIGHT * self.found
"""


@pytest.fixture
def staged(plugin):
    def options(body=PICKY, base="TwoStageSegmenter"):
        return {"plugins": [plugin("p", body, base)], "jobs": 1, "device": "cpu"}

    return options


def with_splits(corpus, *splits, speakers="001122"):
    rows = [f"r{n}.wav,s{speakers[n]},{splits[n // 2]}" for n in range(6)]
    (corpus / "manifest.csv").write_text("\n".join(["audio,speaker,split", *rows]))
    return corpus


def test_no_fold_is_tuned_on_what_it_scores(corpus, staged, calls, breath_f1, tmp_path):
    options, out = staged(), tmp_path / "out"
    result = breathbench.benchmark(corpus, "p", tune=True, folds=3, out=out, cache=False, **options)
    # A speaker's own recordings would have chosen the one setting that finds their breaths.
    assert breath_f1(result.scores) == {"p (tuned)": 0}
    assert calls() == ["analyse"] * 6
    tuning = breathbench.load_result(out).segmenters[0].tuning
    assert sorted(each["likes"] for each in tuning.chosen) == [0, 0, 1]
    assert str(tuning) == "the best of 4 settings by breath event F1, on 3 folds by speaker"
    assert tuning.ranges == {"likes": "0,1,2"}

    (board,) = breathbench.leaderboard([out, breathbench.benchmark(corpus, "p", **options)])
    assert {"p", "p (tuned)"} <= set(board.figures["segmenter"])


def test_the_dev_split_chooses_and_check_chooses_again(corpus, staged, calls, tmp_path):
    with_splits(corpus, "train", "dev", "eval")
    options, out = staged(), tmp_path / "out"
    result = breathbench.benchmark(corpus, "p", tune=True, out=out, **options)
    assert result.segmenters[0].tuning.chosen == [{"likes": 1}]
    assert list(result.recordings["recording"]) == ["r4", "r5"]
    assert len(calls()) == 4
    assert not breathbench.check(out, jobs=1).drifted
    assert len(calls()) == 4
    staged(PICKY.replace("(9,", "(2,").replace("[0, 1, 2]", "[2, 3]"))
    report = breathbench.check(out, jobs=1)
    assert report.drifted
    assert "range of likes" in breathbench.format_drift(report)


@pytest.mark.parametrize(
    ("splits", "speakers", "flags", "message"),
    [
        (("", "", ""), "001122", [], "no dev split"),
        (("train", "train", "test"), "001122", [], "Add --folds K"),
        (("dev", "dev", "dev"), "001122", [], "no dev split apart from those"),
        (("dev", "test", "test"), "001122", ["--split", "dev"], "no dev split apart from those"),
        (("dev", "test", "test"), "000122", [], "s0"),
        (("", "", ""), "001122", ["--folds", 2, "--train"], "--folds 3 or more"),
        (("", "", ""), "001122", ["--folds", 3, "--class", "cough"], "no cough score"),
        (("", "", ""), "001122", ["--folds", 3, "--metric", "f1"], "Unknown metric"),
        (("", "", ""), "001122", ["--folds", 3, "--budget", 1], "nothing to try"),
    ],
)
def test_a_run_that_cannot_tune_fairly_is_refused(cli, corpus, splits, speakers, flags, message):
    ran = cli("run", with_splits(corpus, *splits, speakers=speakers), "--tune", *flags)
    assert ran.exit_code == 2
    assert message in ran.stderr


def test_it_trains_only_when_asked_and_never_on_what_tunes_or_is_scored(
    corpus, staged, calls, breath_f1, tmp_path
):
    options = staged(LEARNER, "TwoStageSegmenter, bb.TrainableSegmenter")
    scores = breathbench.run(corpus, "p", tune=True, folds=3, train=True, **options)
    assert breath_f1(scores) == {"p (tuned)": 1}
    heard = {}
    for line in set(calls()) - {"fit"}:
        speaker, *learnt = ((int(length) - 40_000) // 3200 for length in line.split())
        heard.setdefault(frozenset(learnt), set()).add(speaker)
    assert heard == {frozenset([n]): {0, 1, 2} - {n} for n in range(3)}

    with_splits(corpus, "train", "dev", "test")
    model = breathbench.train(corpus, "p", out=tmp_path / "m", split="dev", **options)
    with pytest.raises(InputError, match="cannot be tuned on audio that it is trained on"):
        breathbench.run(corpus, f"p:model={model}", tune=True, **options)
    with pytest.raises(InputError, match="cannot be tuned on audio that it is trained on"):
        breathbench.run(corpus, f"p:model={model}", tune=True, adapt=True, **options)
    with pytest.raises(InputError, match="cannot be tuned on audio that it is trained on"):
        breathbench.tune(corpus, f"p:model={model}", **options)
    for n in (2, 3):
        (corpus / f"r{n}.wav").unlink()
        (corpus / f"r{n}.txt").unlink()
    rows = [f"r{n}.wav,s{n // 2}" for n in (0, 1, 4, 5)]
    (corpus / "manifest.csv").write_text("\n".join(["audio,speaker", *rows]))
    calls()
    scores = breathbench.run(corpus, f"p:model={model}", tune=True, folds=2, **options)
    assert breath_f1(scores) == {"p:model=m (tuned)": 1}
    assert "fit" not in calls()


def test_frames_are_reused_privately_and_never_stale(corpus, staged, calls, empty_cache):
    with_splits(corpus, "dev", "test", "test")
    options = staged()
    assert breathbench.tune(corpus, "p", **options).spec == "p:likes=0"
    assert len(calls()) == 2
    assert breathbench.tune(corpus, "p:extra=true", **options).spec == "p:extra=true,likes=0"
    assert calls() == []
    if sys.platform != "win32":
        assert stat.S_IMODE((empty_cache / "frames").stat().st_mode) == 0o700
    for file in (empty_cache / "frames").iterdir():
        file.write_bytes(file.read_bytes()[:-12] + bytes(12))
    found = breathbench.tune(corpus, "p", vary={"shift": [0, 4], "likes": [3, 4]}, **options)
    assert found.settings == {"shift": 4, "likes": 4}
    assert len(calls()) == 4
    breathbench.tune(corpus, "p", **staged(PICKY + "# edited"))
    assert len(calls()) == 2

    shutil.rmtree(empty_cache / "frames")
    breathbench.tune(corpus, "p", **staged(PICKY + "cacheable = False"))
    assert len(calls()) == 2
    assert not list(empty_cache.glob("frames/*"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("self.shift}", "self.likes}", "uses likes in load"),
        (
            "self.shift}",
            "self.twice}\ndef __post_init__(self): self.twice = 2 * self.likes",
            "twice",
        ),
    ],
)
def test_an_analysis_cannot_read_a_decision_parameter(corpus, staged, breath_f1, old, new, message):
    options = staged(PICKY.replace(old, new))
    result = breathbench.benchmark(corpus, ["p", "stft"], tune=True, folds=2, budget=3, **options)
    assert message in result.segmenters[0].failures["r0"]
    assert not result.segmenters[1].failures
    (failed,) = [f for f in breathbench.conform(**options) if not f.passed]
    assert (failed.check, message in failed.detail) == ("same output in two stages", True)


def test_a_subclass_that_adds_to_segment_is_not_bypassed(corpus, staged):
    body = PICKY + "def segment_blocks(self, blocks): return RIGHT * (self.likes == 2)"
    assert breathbench.tune(corpus, "p", **staged(body)).spec == "p:likes=2"


def test_an_older_plugin_is_tuned_with_the_user_s_list(cli, corpus, plugin):
    body = """
    end: float = 1.3
    def segment(self, samples):
        assert self.end != 1.45
        return [(1.2, self.end, "breath")]
    """
    arguments = "tune", corpus, "-s", "old", "--plugin", plugin("old", body), "-j", 1
    assert "--vary" in cli(*arguments).stderr
    ran = cli(*arguments, "--vary", "end=1.45,1.4,1.55,1.6", "--metric", "duration_bias")
    assert ran.stdout.endswith("-s old:end=1.55\n")
    assert "1 of 5 settings failed" in ran.stderr
    for values, message in [("end=2..1", "no range"), ("end=1,x", "a number"), ("edn=1", "'end'")]:
        ran = cli(*arguments, "--vary", values)
        assert (ran.exit_code, message in ran.stderr) == (2, True)


@pytest.mark.parametrize("name", ["stft", "breathgru-plus"])
def test_the_printed_spec_scores_what_tune_said(cli, name, breath_f1):
    common = ["demo", "--split", "test", "--match", "shorter", "--average", "recording", "-j", 1]
    tried = json.loads(cli("tune", *common, "-s", name, "--budget", 6, "--format", "json").stdout)
    assert len(tried) == 6
    printed = cli("tune", *common, "-s", name, "--budget", 6).stdout.split()[-1]
    assert "," not in printed or printed[0] == printed[-1] == '"'
    ran = cli("run", *common, "-s", printed.strip('"'), "--format", "json")
    assert list(breath_f1(ran.stdout).values()) == [max(row["event_f1"] for row in tried)]


def test_the_search_is_seeded_starts_at_the_defaults_and_keeps_to_the_ranges(corpus):
    def tried(seed):
        vary = {"min_rise": (3, 5), "mask_low": [500, 5000], "min_breath": None}
        found = breathbench.tune(corpus, "stft", vary=vary, budget=12, seed=seed, jobs=1)
        return found.table.sort_index()[list(vary)]

    first = tried(0)
    assert first.equals(tried(0))
    assert not first.equals(tried(1))
    default = breathbench.create_segmenter("stft")
    assert first.loc[0].tolist() == [default.min_rise, default.mask_low, default.min_breath]
    assert len(first.drop_duplicates()) == 12
    assert first.loc[1:, "min_rise"].between(3, 5).all()
    assert set(first.loc[1:, "mask_low"]) == {500}  # 5000 is over mask_high


def test_where_only_speech_is_marked_its_time_is_tuned(corpus):
    for file in corpus.glob("*.txt"):
        file.write_text("0.2\t1.0\tspeech\n")
    setup = breathbench.benchmark(corpus, "stft", tune=True, folds=2, budget=3, jobs=1).setup
    assert (setup.label, setup.metric) == ("speech", "time_f1")


@given(
    st.one_of(
        st.lists(st.integers(-1000, 10**6), min_size=2, max_size=2, unique=True),
        st.lists(st.floats(-1e6, 1e6, allow_subnormal=False), min_size=2, max_size=2, unique=True),
    ).map(sorted),
    st.floats(0, 1, exclude_max=True),
)
def test_a_range_reads_back_and_yields_values_of_its_type_within_it(ends, share):
    kind = type(ends[0])
    span = Range.of(tuple(ends), kind)
    assert Range.of(str(span), kind) == span
    assert type(value := span.at(share)) is kind
    assert ends[0] <= value <= ends[1]
