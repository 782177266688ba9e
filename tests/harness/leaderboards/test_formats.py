import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

from breathbench import (
    Card,
    Rule,
    format_leaderboard,
    leaderboard,
    plot_leaderboard,
    save_leaderboard,
)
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
    text = format_leaderboard(leaderboard(clinic / "result", by="speaker"), format, full=True)
    titles = [line for line in text.splitlines() if line.startswith(mark)]
    assert len(titles) == 13
    assert all("synthetic data" in title and "match iou" in title for title in titles)


def test_users_text_stays_text(make_result, tmp_path):
    card = Card(name=ODD, labelled_by=f"{ODD}\n\\end{{document}}")
    boards = leaderboard(
        make_result({ODD: [6, 5], "b": [1, 2]}, [ODD, "x"], card=card), by="speaker"
    )
    assert not re.search(r"(?<!\\)<b|a\|b", format_leaderboard(boards, "markdown"))
    live = re.sub(r"(?m)^%.*", "", format_leaderboard(boards, "latex"))
    assert not re.search(r"\\input|\\end\{document|(?<!\\)[%_]", live)
    table = pd.read_csv(io.StringIO(format_leaderboard(boards, "csv")), dtype=str)
    assert {"'" + ODD} == {cell for cell in table.to_numpy().flat if str(cell).endswith(ODD)}
    assert f"{ODD} (own output)" in ElementTree.fromstring(plot_leaderboard(boards)).itertext()
    save_leaderboard(boards, tmp_path / "b.xlsx")
    cells = [c for sheet in openpyxl.load_workbook(tmp_path / "b.xlsx") for r in sheet for c in r]
    assert {cell.data_type for cell in cells if cell.value == ODD} == {"s"}


@pytest.mark.parametrize("columns", [80, 120])
def test_it_fits_the_terminal(cli, clinic, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    for more in (["--by", "speaker"], ["--full"], ["--compare", "poor", "good"]):
        lines = cli("leaderboard", clinic / "result", *more).stdout.splitlines()
        assert columns - 10 < max(map(len, lines)) <= columns
    assert sum(line.startswith(("breath  ", "speech  ", "overall  ")) for line in lines) == 3 * 14


def test_the_command_writes_tables_as_excel_and_charts_as_svg_or_pdf(cli, clinic, tmp_path):
    for name in ["b.xlsx", "b.svg", "b.pdf"] * 2:
        assert cli("leaderboard", clinic / "result", "--out", tmp_path / name).exit_code == 0
    ranking = (
        pd.read_excel(tmp_path / "b.xlsx", header=1, engine="calamine")
        .set_index("segmenter")
        .loc["good"]
    )
    stated = leaderboard(clinic / "result")[0].figures.query("metric == 'event_f1'").iloc[0]
    assert [ranking["breath event F1"], ranking["breath event F1 low"]] == pytest.approx(
        [stated["value"], stated["low"]]
    )
    svg = (tmp_path / "b.svg").read_text("utf-8")
    assert svg.count("noise, synthetic data") == svg.count("(!) poor failed") == 4
    assert (tmp_path / "b.pdf").read_bytes().count(b"/Type /Page ") == 4


def test_the_overlap_axis_says_what_it_is_a_share_of(make_result):
    boards = leaderboard(make_result({"a": [1, 2]}, rule=Rule(match="shorter")))
    assert b">Shared time as a share of the shorter event<" in plot_leaderboard(boards)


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
        (["--compare", "good", "por"], "Did you mean 'poor'"),
        (["--chart", "overlap"], "ends in .svg or .pdf"),
        (["--chart", "overlaps", "--out", "f.svg"], "Did you mean 'overlap'"),
        (["--chart", "precision-recall", "--out", "f.svg"], "no precision-recall chart"),
        (["--out", "f.xlsx", "--format", "csv"], "cannot hold csv"),
        (["--bins", "3"], "goes with --by"),
        (["--by", "dose", "--bins", "few"], "a number of bins"),
        (["--spectrograms", "1", "--format", "html", "-s", "god"], "Did you mean 'good'"),
        (["--verify"], "Give it with --dataset"),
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
    copy = shutil.copytree(results, tmp_path / "results")
    fresh = cli("leaderboard", copy, "--format", "markdown").stdout
    assert (results / "LEADERBOARD.md").read_text("utf-8") == fresh, (
        "It is stale. Run: breathbench leaderboard results --out results/LEADERBOARD.md"
    )
