import shutil

import pandas as pd
import pytest

from breathbench import InputError, leaderboard


@pytest.fixture
def sent(clinic, tmp_path):
    return shutil.copytree(clinic / "result", tmp_path / "sent")


def test_an_honest_result_passes_and_the_keepers_card_and_speakers_hold(clinic, sent, cli):
    (trusted,) = leaderboard(sent)
    for name, old, new in [
        ("result.json", "a formula", "experts"),
        ("recordings.csv", "t1x,p", "t1x,q"),
    ]:
        (sent / name).write_text((sent / name).read_text().replace(old, new))
    assert leaderboard(sent)[0].speakers == 5
    (board,) = leaderboard(sent, verify=True, dataset=clinic / "data")
    pd.testing.assert_frame_equal(board.figures, trusted.figures)
    pd.testing.assert_frame_equal(board.segmenters, trusted.segmenters)
    assert board.caveats == trusted.caveats
    assert "Verified" in cli("leaderboard", sent, "--verify", "--dataset", clinic / "data").stdout
    assert "Verified" not in cli("leaderboard", sent).stdout


@pytest.mark.parametrize(
    ("file", "column"),
    [("counts.csv", "pairs"), ("scores.csv", "value"), ("predictions/poor.csv", "end")],
)
def test_figures_that_the_predictions_do_not_give_are_refused(clinic, sent, file, column):
    table = pd.read_csv(sent / file)
    table.loc[2, column] += 1
    table.to_csv(sent / file, index=False)
    with pytest.raises(InputError, match="sent fails verification: the predictions of poor do"):
        leaderboard([clinic / "result", sent], verify=True, dataset=clinic / "data")


def test_a_result_on_other_labels_is_refused(clinic, make_result):
    with pytest.raises(InputError, match=r"result 2 fails verification\. Not comparable"):
        leaderboard(
            [clinic / "result", make_result({"a": [1]})], verify=True, dataset=clinic / "data"
        )
