"""Results that are older than the scorer, and the user's files among them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import breathbench
from breathbench import InputError, check, leaderboard, load_result
from breathbench.files.guard import LEDGER
from breathbench.results.folder import check_destination, remove_result
from breathbench.scoring.events import Events

IGNORED = [(6.02, 6.98, "ignore")]


@pytest.fixture
def format_1(study, monkeypatch):
    """Saves `old` as the first release did, with its rule for ignored time."""

    def save(*rows, **options):
        with monkeypatch.context() as patch:
            patch.setattr(Events, "scored", Events.without)
            study(*rows, out="old", **options)
        header = json.loads(Path("old/result.json").read_text()) | {"format": 1}
        del header["classes"], header["kept_slivers"], header["segmenters"][0]["own_output"]
        Path("old/result.json").write_text(json.dumps(header))
        edit("old/scores.csv", lambda t: t.drop(columns=["own_output", "spliced"]))
        for later in LEDGER, "precision_recall.csv":
            Path("old", later).unlink()

    return save


def edit(file, change):
    change(pd.read_csv(file)).to_csv(file, index=False)


def test_without_ignored_time_old_and_new_share_a_board(format_1, study):
    format_1()
    assert len(leaderboard(["old", study()])) == 1
    assert not check("old", study()).drifted


def test_the_old_rule_for_slivers_keeps_results_apart(format_1, study, cli, caplog):
    sides = IGNORED, [(6, 7, "breath")]
    format_1(*sides)
    breathbench.save_result(load_result("old"), "saved-again")
    study(*sides, out="new")
    old, new = leaderboard(["old", "new", "saved-again"])
    assert (len(old.segmenters), len(new.segmenters)) == (2, 1)
    assert "slivers" in caplog.text
    assert "slivers kept" in breathbench.format_leaderboard(old)
    for arguments in (["old"], ["old", "new"], ["new", "saved-again"]):
        done = cli("check", *arguments)
        assert (done.exit_code, "slivers" in done.stderr) == (2, True)
    assert not check("old", "saved-again").drifted


def test_a_rerun_goes_on_if_the_baseline_had_no_sliver(format_1):
    format_1(IGNORED)
    assert load_result("old").kept_slivers
    assert not check("old", jobs=1).drifted


def test_own_output_is_noticed_in_format_1(format_1):
    format_1(late=0)
    assert set(load_result("old").scores["own_output"]) == {3}


@pytest.mark.parametrize("column", ["iou_sum", "pairs", "shared_us", "pairs_at_0.3", "confused_us"])
def test_a_missing_count_or_metric_costs_only_itself(study, cli, column):
    study(out="old")
    for file in ("old/counts.csv", "old/all_speech.csv"):
        edit(file, lambda table: table.drop(columns=column))
    edit("old/scores.csv", lambda table: table[table["metric"] != "matched_iou"])
    for sides in (["old", study()], [study(), "old"]):
        report = check(*sides)
        assert (report.drifted, report.segmenters[0].movers) == (False, [])
        assert "only one result has them: matched_iou" in breathbench.format_drift(report)
    assert check("old", study(late=0.06)).drifted
    (board,) = leaderboard(["old", study()], metric="duration_bias")
    assert board.figures.drop_duplicates("segmenter")["rank"].tolist()[:2] == [1, 1]
    for format in ("table", "html", "json"):
        assert cli("leaderboard", "old", "--format", format).exit_code == 0
    assert cli("inspect", "old", "--metric", "duration_bias").exit_code == 0


def test_a_users_predictions_in_the_folder_are_never_replaced_or_deleted(study, cli):
    study(out="r")
    mine = "recording,start,end,label,score\n" + "".join(f"take{n},1,2,speech,9\n" for n in "012")
    for name in ("mytool", "threshold"):
        Path(f"r/predictions/{name}.csv").write_text(mine)
    run = ["run", "data", "--out", "r", "-j", 1]
    given = ["--predictions", "mytool=r/predictions/mytool.csv"]
    assert "mytool.csv exists" in cli(*run, "-s", "stft", *given).stderr
    assert "threshold.csv exists" in cli(*run, "-s", "threshold").stderr
    assert cli(*run, "-s", "stft").exit_code == 0
    with pytest.raises(InputError, match="did not write it"):
        check_destination(Path("r"), ["threshold"])
    remove_result(Path("r"))
    assert {f.name: f.read_text() for f in Path("r").rglob("*.*") if f.name != LEDGER} == {
        "mytool.csv": mine,
        "threshold.csv": mine,
    }


@pytest.mark.parametrize("file", ["predictions/tool.csv", "recordings.csv"])
def test_format_1_is_replaced_unless_the_user_added_to_it(format_1, study, file):
    format_1()
    shutil.copytree("old", "edited")
    study(out="old")
    edit(f"edited/{file}", lambda table: table.assign(age=40))
    with pytest.raises(InputError, match="did not write it"):
        study(out="edited")
    assert "age" in Path("edited", file).read_text()
