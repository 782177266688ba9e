import re
from pathlib import Path

import pytest

from breathbench import InputError, check
from breathbench.drift.config import DriftConfig, Jitter, read_config

GUIDE = Path(__file__).parents[3] / "docs" / "drift.md"


def test_the_nearest_tolerance_applies():
    config = DriftConfig(
        {"default": 0.1, "event_f1": 0.2}, {"a": {"time_f1": 0.3}, "b": {"default": 0}}
    )
    metrics = ("time_iou", "event_f1", "time_f1")
    assert [config.tolerance("a", metric) for metric in metrics] == [0.1, 0.2, 0.3]
    assert [config.tolerance("b", metric) for metric in metrics] == [0, 0, 0]


def test_the_file_in_the_guide_is_read(tmp_path):
    (text,) = re.findall(r"```toml\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)
    (tmp_path / "drift.toml").write_text(text, "utf-8-sig")
    config = read_config(tmp_path / "drift.toml")
    assert config.tolerance("silero", "event_f1") == 0.03
    assert config.tolerance("stft", "time_f1") == DriftConfig().tolerance("stft", "time_f1")
    assert config.jitter == Jitter()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tolerance]", "Did you mean 'tolerances'"),
        ("event_f1 = 0.1", "Choose from: tolerances"),
        ("[tolerances]\nevent_fl = 0.1", "Did you mean 'event_f1'"),
        ("[segmenters.mine]\nevent_fl = 0.1", "Did you mean 'event_f1'"),
        ("[segmenters.mien]\nevent_f1 = 0.1", "Did you mean 'mine'"),
        ("[jitter]\nsecond = 1", "Did you mean 'seconds'"),
        ("[jitter]\nshare = 2", "from 0 to 1"),
        ("[tolerances]\nevent_f1 = -1", "0 or more"),
        ("[tolerances]\nevent_f1 = nan", "0 or more"),
        ("[tolerances]\nevent_f1 = 'low'", "Expected `float`"),
        ("[tolerances]\nevent_f1 = 0,1", "line 2"),
    ],
)
def test_a_mistake_in_the_file_is_an_error(tmp_path, result, text, message):
    (tmp_path / "drift.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        check(result(), result(), config=tmp_path / "drift.toml")


def test_no_break_spaces_from_a_web_page_are_spaces(tmp_path):
    (tmp_path / "drift.toml").write_text("[tolerances]\nevent_f1\xa0=\xa00.25", "utf-8")
    assert read_config(tmp_path / "drift.toml") == DriftConfig({"event_f1": 0.25})


def test_a_missing_file_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no such config file"):
        read_config(tmp_path / "drift.toml")
