import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import breathbench
from breathbench.reports.tables import Cell, Table

WORDS = st.lists(st.text("abc-", min_size=1, max_size=20), min_size=1, max_size=8).map(" ".join)


@given(st.lists(WORDS, min_size=1, max_size=3), WORDS, st.integers(1, 12), st.integers(60, 140))
def test_a_table_fits_any_width_and_loses_no_figure(names, text, columns, width):
    figures = [[row + i / 100 for i in range(columns)] for row in range(len(names))]
    rows = [
        [name, *(Cell(f"{x:.3f}", x, x + 10, x + 20) for x in row), text]
        for name, row in zip(names, figures, strict=True)
    ]
    table = Table(text, ["name", *["some error (s)"] * columns, "why"], rows, [text], prose=["why"])
    shown = table.render("table", width)
    assert max(map(len, shown.splitlines())) <= width
    expected = [f"{x + step:.3f}" for row in figures for x in row for step in (0, 10, 20)]
    assert sorted(re.findall(r"\d+\.\d+", shown)) == sorted(expected)


def test_headers_wrap_then_intervals_go_under_and_then_the_table_is_split():
    table = Table("T", ["name", "first error", "b"], [["x", *[Cell("0.500", 0.5, 0, 1)] * 2]])
    assert table.render("table", 48).count("\n") == 3
    assert table.render("table", 36).splitlines()[3:] == [
        "x              0.500           0.500",
        "      (0.000, 1.000)  (0.000, 1.000)",
    ]
    assert table.render("table", 35).count("\nx     0.500 (0.000, 1.000)") == 2


def test_run_fits_the_terminal_and_ends_with_the_best_and_the_next_command(
    cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(tmp_path)
    arguments = ["-s", "stft", "-s", "threshold", "--average", "recording", "-j", 1]
    text = cli("run", *arguments, "--out", "my run").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert text.count(" metrics on demo") == 5
    assert text.endswith('breathbench leaderboard "my run"\n')
    scores = breathbench.load_result("my run").scores.query("label == 'breath'")
    order = list(scores.query("metric == 'event_f1'").nlargest(2, "value")["segmenter"])
    assert re.findall(r"(?m)^breath +(\w+)", text)[:2] == order == ["threshold", "stft"]
    assert re.findall(r"(?m)^(stft|threshold) ", text) == order


@pytest.mark.parametrize("function", ["validate", "load_dataset", "benchmark"])
def test_a_notebook_shows_a_short_summary(function):
    extra = {"segmenters": "threshold", "jobs": 1} if function == "benchmark" else {}
    shown = repr(getattr(breathbench, function)("demo", **extra))
    assert "demo" in shown
    assert len(shown) < 1000
