"""Every table, in every format, carries what a reader must know."""

import io
import json

import pandas as pd
import pytest

import breathbench

COMMANDS = {
    "score data tool": ["table", "markdown", "latex", "csv", "json"],
    "run data -s threshold --predictions tool=tool -j 1": ["table"],
    "leaderboard result": ["table", "markdown", "latex", "html", "csv", "json"],
    "inspect result": ["table", "latex", "csv"],
    "check result result": ["table", "markdown", "junit", "json"],
}


def test_own_output_and_splices_are_stated_everywhere(study, cli):
    study(late=0, card='spliced = true\ndescription = "Cut and joined."', out="result")
    for command, formats in COMMANDS.items():
        for format in formats:
            text = cli(*command.split(), "--format", format).stdout
            if format == "csv":
                first = pd.read_csv(io.StringIO(text)).iloc[0]
                assert (first["spliced"], first["own_output"]) == (True, 3), command
            elif format == "json":
                first = content[0] if isinstance(content := json.loads(text), list) else content
                assert first["spliced"], command
                assert first["own_output"] in (3, {"tool": 3}), command
            else:
                assert "spliced data" in text, (command, format)
                assert "tool is scored against its own output on 3" in text, (command, format)
    board = cli("leaderboard", "result", "--format", "markdown", "--full").stdout
    assert board.count("its own output on 3") == board.count("### ") == 11
    assert "Cut and joined." in board


def test_an_ordinary_result_has_neither(study):
    text = breathbench.format_leaderboard(breathbench.leaderboard(study()))
    assert "own output" not in text
    assert "spliced" not in text


@pytest.mark.parametrize(("late", "own"), [(0, 1), (0.004, 1), (0.02, 0)])
def test_segments_in_memory_are_judged_too(late, own):
    rows = [(n, n + 0.5, "breath") for n in range(1, 5)]
    found = ((a + late, b + late, label) for a, b, label in rows)
    scores = breathbench.score_segments({"a": iter(rows)}, {"a": found})
    assert set(scores["own_output"]) == {own}
    assert ("(own output)" in breathbench.format_scores(scores)) == bool(own)
