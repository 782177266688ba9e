import json
import os

import numpy as np
import pytest

import breathbench
from breathbench import InputError, write_labels

MANIFEST = "audio,speaker\n" + "".join(f"r{n}.wav,p{n // 2}\n" for n in range(6))


def reading(n, longer=0.0, late=0.001):
    breath = (3.2 + late, 3.6 + n / 20 + longer, "breath")
    return [(0.5 + late, 3, "speech"), breath, (5 + late, 6 + n / 2, "speech")]


@pytest.fixture
def first(study):
    return study({f"r{n}": reading(n, late=0) for n in range(6)}, "first", manifest=MANIFEST)


@pytest.fixture
def labels(tmp_path):
    def write(by_id, name="second"):
        for id, segments in by_id.items():
            write_labels(tmp_path / name / f"{id}.TextGrid", segments)
        return tmp_path / name

    return write


def values(agreement):
    return agreement.statistics.set_index(["measure", "statistic"])["value"]


def test_a_second_raters_subset(first, labels, cli, table, tmp_path):
    second = labels({f"r{n}": reading(n, longer=0.2 + 0.02 * n, late=0) for n in range(4)})
    flags = ["--format", "json", "--disagreements", tmp_path / "d.csv"]
    records = json.loads(cli("agree", first, second, *flags).stdout)
    found = {(r["measure"], r["statistic"]): r for r in records}
    bias = found["breath_mean_s", "bias"]
    assert bias["low"] < bias["value"] == pytest.approx(0.23)
    assert (bias["recordings"], bias["speakers"], bias["format"]) == (4, 2, 1)
    reach = 1.96 * np.std([0.2, 0.22, 0.24, 0.26], ddof=1)
    assert found["breath_mean_s", "upper_limit"]["value"] == pytest.approx(0.23 + reach)
    # Every breath is found, and yet their lengths disagree.
    assert found["breath", "event_f1"]["value"] == 1
    assert found["breath_mean_s", "icc"]["value"] < 0.3
    assert found["breaths", "icc"]["value"] is None
    assert list(table(tmp_path / "d.csv")[0].values()) == ["r0", "3.6", "3.8", "breath", "end", "1"]
    for format in "table", "markdown", "latex":
        text = " ".join(cli("agree", first, second, "--format", format).stdout.split())
        assert "4 recordings that both sides labelled (by 2 speakers), of the reference's 6" in text


def test_kappa_is_scikit_learns_and_ignored_time_is_left_out(study, labels):
    metrics = pytest.importorskip("sklearn.metrics")
    names = np.array(["", "speech", "breath", "cough", "ignore"])
    random = np.random.default_rng(0)
    one = random.choice(5, (3, 20), p=[0.2, 0.35, 0.25, 0.1, 0.1])
    two = np.where(random.random(one.shape) < 0.3, random.choice(5, one.shape), one)
    sides = [
        {
            f"r{n}": [(i / 2, i / 2 + 0.5, names[c]) for i, c in enumerate(row) if c]
            for n, row in rows
        }
        for rows in (enumerate(one), enumerate(two))
    ]
    found = values(breathbench.agree(study(sides[0]), labels(sides[1])))
    one, two = (side[(one != 4) & (two != 4)] for side in (one, two))
    for code in 1, 2, 3:
        expected = metrics.cohen_kappa_score(one == code, two == code)
        assert found[names[code], "kappa"] == pytest.approx(expected)
    assert found["overall", "kappa"] == pytest.approx(metrics.cohen_kappa_score(one % 3, two % 3))


def test_a_segmenter_is_not_blamed_for_ignored_time(study):
    folder = study({f"r{n}": [*reading(0), (8, 10, "ignore")] for n in range(2)})
    output = [*reading(0), (8.5, 9, "breath")]
    found = breathbench.agree(folder, segmenter=lambda samples: output, jobs=1)
    assert (values(found).xs("bias", level=1) == 0).all()
    assert values(found)["breath", "event_f1"] == values(found)["breath", "kappa"] == 1
    assert "100% of the reference's events are the same" in " ".join(repr(found).split())
    assert len(repr(found)) < 1500


def test_it_says_when_the_segmenter_drafted_the_reference(first, review, cli):
    text = cli("agree", review(first, drafts=["r5"]), "-s", "stft", "-j", 1).stdout
    text = " ".join(text.split())
    assert "stft (drafter) against first, labels drafted by stft" in text
    assert "Corrected drafts favour their drafter" in text
    assert "5 recordings that both sides labelled" in text


def test_drafts_are_no_raters_labels(first, study, labels, review):
    second = review(study({f"r{n}": reading(n) for n in range(3)}, "whole"), drafts=["r0"])
    found = breathbench.agree(first, second)
    assert set(found.pairs.recording) == {"r1", "r2"}
    assert "Other labels: reviewed by Ana; drafted by stft" in repr(found)
    assert "millisecond" not in repr(found)
    with pytest.raises(InputError, match="holds only drafts"):
        breathbench.agree(first, review(labels({"r0": reading(0)}), drafts=["r0"]))
    breathbench.segment_files(
        first, lambda x: [(0, 1, "speech")], out=second.with_name("auto"), jobs=1
    )
    assert "Other labels: model-labelled" in repr(
        breathbench.agree(first, second.with_name("auto"))
    )


def test_speech_is_compared_only_if_both_mark_it(first, labels):
    found = values(breathbench.agree(first, labels({f"r{n}": reading(n)[1:2] for n in range(6)})))
    assert not {"speech", "speech_share", "phrases"} & set(found.index.levels[0])
    assert found["breath", "event_f1"] == 1
    found = values(breathbench.agree(first, labels({"r0": reading(0)[::2]}, "deaf")))
    assert found["breath", "event_f1"] == 0


def test_two_folders_of_labels_need_their_recordings(first, labels, cli):
    sides = [labels({"r1": reading(1, longer)}, name) for name, longer in (("a", 0), ("b", 0.1))]
    assert "name their recordings with --dataset" in cli("agree", *sides).stderr
    found = breathbench.agree(*sides, dataset=first)
    assert values(found)["breath_mean_s", "bias"] == pytest.approx(0.1)
    assert breathbench.plot_agreement(found, measures="breaths")._repr_png_()[:4] == b"\x89PNG"
    with pytest.raises(InputError, match="no recording in common"):
        breathbench.agree(sides[0], labels({"r2": reading(2)}), dataset=first)
    with pytest.raises(InputError, match="one thing to compare with"):
        breathbench.agree(first)


@pytest.mark.parametrize(
    ("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_plots(first, labels, cli, tmp_path, format, start):
    name = "$^$ &b;" if os.name == "nt" else "$\\frac$ <b>"  # as hostile as a folder's can be
    second = labels({f"r{n}": reading(n, longer=n / 50) for n in range(6)}, name)
    command = ["agree", first, second, "--plot", (file := tmp_path / f"plot.{format}")]
    file.write_text("mine")
    assert (cli(*command, "--measure", "breaths").exit_code, file.read_text()) == (2, "mine")
    assert cli(*command, "--measure", "breath_mean_s", "--overwrite").exit_code == 0
    assert file.read_bytes().startswith(start)
    assert "Did you mean 'breaths'" in cli(*command, "--measure", "breath").stderr
