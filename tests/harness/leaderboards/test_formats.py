import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from breathbench import Card, format_leaderboard, leaderboard
from breathbench.leaderboards.formatting import FORMATS

ODD = r"=<b>a|b</b> \input{x} 5% & _"


@pytest.mark.parametrize("format", FORMATS)
def test_a_leaderboard_holds_only_aggregates_and_can_be_regenerated(cli, clinic, tmp_path, format):
    arguments = ["leaderboard", clinic / "result", "--by", "dose", "--format", format]
    printed = cli(*arguments).stdout
    assert not re.search(r"visit\dx|patient\dx|private-place|no label file|data:image", printed)
    assert all(words in printed for words in ("synthetic", "a formula", "match iou", "5 mg"))
    for _ in range(2):
        assert cli(*arguments, "--out", tmp_path / "board").exit_code == 0
    assert (tmp_path / "board").read_text("utf-8") == printed


def test_json_and_csv_are_the_same_records(cli, clinic):
    text = {f: cli("leaderboard", clinic / "result", "--format", f).stdout for f in ("json", "csv")}
    records, table = json.loads(text["json"]), pd.read_csv(io.StringIO(text["csv"]))
    pd.testing.assert_series_equal(pd.DataFrame(records)["low"], table["low"])
    keyed = {(r["segmenter"], r["label"], r["metric"]): r for r in records}
    assert len(keyed) == len(records)
    row = keyed["poor", "breath", "event_recall"]
    assert (row["value"], row["rank"], row["failures"], row["speed"]) == (9 / 48, 2, 1, None)
    assert keyed["(all speech)", "breath", "event_precision"]["value"] is None


@pytest.mark.parametrize(("format", "mark"), [("markdown", "### "), ("latex", r"\caption{")])
def test_every_table_says_synthetic_and_gives_the_rule(clinic, format, mark):
    text = format_leaderboard(leaderboard(clinic / "result", by="speaker"), format)
    titles = [line for line in text.splitlines() if line.startswith(mark)]
    assert len(titles) == 5 + 4
    assert all("synthetic data" in title and "match iou" in title for title in titles)


def test_users_text_stays_text(make_result):
    card = Card(name=ODD, labelled_by=f"{ODD}\n\\end{{document}}")
    boards = leaderboard(
        make_result({ODD: [6, 5], "b": [1, 2]}, [ODD, "x"], card=card), by="speaker"
    )
    assert not re.search(r"(?<!\\)<b|a\|b", format_leaderboard(boards, "markdown"))
    live = re.sub(r"(?m)^%.*", "", format_leaderboard(boards, "latex"))
    assert not re.search(r"\\input|\\end\{document|(?<!\\)[%_]", live)
    table = pd.read_csv(io.StringIO(format_leaderboard(boards, "csv")), dtype=str)
    assert {"'" + ODD} == {cell for cell in table.to_numpy().flat if str(cell).endswith(ODD)}


def test_out_takes_its_format_from_the_name_and_spares_other_files(cli, clinic, tmp_path):
    out = tmp_path / "notes.md"
    out.write_text("my notes")
    refused = cli("leaderboard", clinic / "result", "--out", out)
    assert (refused.exit_code, out.read_text()) == (2, "my notes")
    assert cli("leaderboard", clinic / "result", "--out", out, "--overwrite").stdout == ""
    assert out.read_text().startswith("# Leaderboard")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--metric", "event_f"], "Did you mean 'event_f1'"),
        (["--class", "coug"], "Did you mean 'cough'"),
        (["--class", "cough"], "mark no cough"),
        (["--out", "f.png"], "does not write .png"),
        (["--out", "f.DOCX", "--format", "html"], "does not write .DOCX"),
        (["--spectrograms", "1"], "Add --format html"),
        (["--out", "."], "is a folder"),
        (["nowhere"], "not a result folder"),
    ],
)
def test_bad_input_is_explained(cli, clinic, arguments, message):
    ran = cli("leaderboard", clinic / "result", *arguments)
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert message in ran.stderr


def test_no_heavy_library_is_imported(clinic):
    script = (
        "import sys, breathbench as b; b.format_leaderboard(b.leaderboard(sys.argv[1]), 'html');"
        "print([m for m in ('torch', 'matplotlib', 'scipy.stats', 'av') if m in sys.modules])"
    )
    command = [sys.executable, "-c", script, clinic / "result"]
    assert subprocess.check_output(command, text=True).strip() == "[]"


def test_the_committed_leaderboard_is_current(cli, tmp_path):
    results = Path(__file__).parents[3] / "results"
    # Copied away from their datasets, on which the page must not depend.
    copies = [shutil.copytree(results / name, tmp_path / name) for name in ("demo", "respiro-dev")]
    fresh = cli("leaderboard", *copies, "--format", "markdown").stdout
    assert (results / "LEADERBOARD.md").read_text("utf-8") == fresh, (
        "It is stale. Run: breathbench leaderboard results/demo results/respiro-dev "
        "--format markdown --out results/LEADERBOARD.md"
    )
