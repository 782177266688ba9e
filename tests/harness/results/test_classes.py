"""Optional classes, and adding a class or a metric."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import breathbench
from breathbench import check, leaderboard

COUGH = [(6, 6.4, "cough")]
FORMAT_1 = Path(__file__).parents[2] / "formats/1/result"


def test_a_marked_cough_is_scored_ranked_and_inspected(study, cli):
    study(COUGH, [(6.1, 6.4, "cough"), (8, 8.3, "cough")], out="result")
    (board,) = leaderboard("result", label="cough")
    f1 = board.figures.query("segmenter == 'tool' and metric == 'event_f1'").set_index("label")
    assert f1["value"].to_dict() == {"breath": 1, "speech": 1, "overall": 1, "cough": 2 / 3}
    assert "cough event F1" in cli("leaderboard", "result").stdout
    assert set(breathbench.worst_recordings("result", label="cough")["value"]) == {2 / 3}


def test_an_unmarked_cough_is_passed_over(study, cli, caplog):
    result = study(found=COUGH, out="result")
    assert "cough" not in {*result.scores["label"], *result.counts["label"]}
    assert "cough" not in caplog.text + cli("leaderboard", "result", "--format", "html").stdout


def test_a_moved_cough_is_drift_though_it_is_not_scored(study):
    (tool,) = check(study(found=COUGH), study(found=[(6.05, 6.45, "cough")])).segmenters
    assert [(d.label, d.metric) for d in tool.differences] == [("cough", "boundary_shift")]
    assert check(study(), study(found=COUGH)).drifted


def test_a_result_from_before_coughs_says_nothing_of_them(study):
    report = check(replace(study(), classes=("breath", "speech")), study(found=COUGH))
    assert not report.drifted
    assert "made before cough was a class" in breathbench.format_drift(report)


ADDITIONS = '''
import sys
from breathbench.core import segments

segments.SOUND_CLASSES += (segments.SoundClass("laugh", "#cc79a7", optional=True),)
segments.CLASSES += ("laugh",)

from breathbench.scoring import metrics

def counts_of(m, built_in=metrics.counts_of):
    return built_in(m) | {"long_events": m.total(m.predicted, m.predicted.lengths > 1_000_000)}

metrics.counts_of = counts_of

@metrics.metric("Length", "long", of_events=True)
def long_share(long_events, predicted_events):
    """The share of predicted events that last over a second."""
    return long_events, predicted_events

import breathbench as bb

for old in sys.argv[1:]:
    assert len(bb.leaderboard(old, metric="long_share")) == 1
assert not bb.check("result", jobs=1).drifted
for folder in ("data", "tool"):
    with open(f"{folder}/take0.txt", "a") as file:
        file.write("8\\t9\\tlaugh\\n")
print(bb.format_scores(bb.run("data", [], predictions={"tool": "tool"}, out="new", jobs=1)))
print(bb.format_leaderboard(bb.leaderboard("new", label="laugh", metric="long_share")))
assert bb.plot_recording("new", "take0") and not bb.check("new", "new").drifted
'''


def test_a_new_class_and_a_new_metric_need_no_other_edit(study):
    study(out="result")
    command = [sys.executable, "-c", ADDITIONS, "result", FORMAT_1]
    done = subprocess.run(command, capture_output=True, text=True, encoding="utf-8")
    if done.returncode:
        pytest.fail(done.stderr)
    rows = [line.split() for line in done.stdout.split("Length metrics")[1].splitlines()]
    assert ["speech", "tool", "1.000", "6", "6", "6"] in rows
    assert ["laugh", "tool", "0.000", "1", "1", "1"] in rows
    assert "Ranked by laugh long share" in done.stdout
