"""Boards as text, as figures and as files."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from breathbench.core.errors import InputError, unknown
from breathbench.files import escaping
from breathbench.files.guard import SIGNATURE, signed, write_file
from breathbench.leaderboards import captions, charts, tables
from breathbench.leaderboards.board import Board
from breathbench.reports.layout import wrapped
from breathbench.reports.plotting import Picture
from breathbench.reports.svg import as_pdf, as_svg
from breathbench.reports.tables import TEXT_FORMATS, Cell, Table, terminal_width
from breathbench.results.records import format_records
from breathbench.scoring.metrics import METRICS, time_f1

FORMATS = (*TEXT_FORMATS, "csv", "json", "html")
EXTENSIONS = {".txt": "table", ".md": "markdown", ".tex": "latex", ".htm": "html"}
EXTENSIONS |= {f".{name}": name for name in ("csv", "json", "html", "xlsx", "svg", "pdf")}
# About 16 cm in \scriptsize.
_LATEX_CHARACTERS = 120

Boards = Board | Sequence[Board]
Pair = tuple[str, str]


def format_leaderboard(
    boards: Boards, format: str = "table", *, compare: Pair | None = None, full: bool = False
) -> str:
    """Boards as `table`, `markdown`, `latex`, `csv`, `json`, or one self-contained `html` page.

    `compare` names two segmenters, to give their paired differences instead; the page just opens
    with them. `full` adds the tables that `table` and `markdown` leave out.
    """
    holding = _holding(boards, compare)
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if format in ("csv", "json"):
        return format_records(pd.concat(_records(holding, compare), ignore_index=True), format)
    if format == "html":
        from breathbench.leaderboards.page import page

        return signed(page(_holding(boards), compare))
    return signed("\n\n".join(_blocks(holding, format, compare, full or format == "latex")) + "\n")


def plot_leaderboard(boards: Boards, format: str = "svg", *, chart: str | None = None) -> Picture:
    """The page's charts as one `svg` sheet, or as a `pdf` with a page for each.

    `chart` picks one kind: ranking, precision-recall, overlap, tolerance or breath-time.
    """
    if format not in ("svg", "pdf"):
        raise unknown("picture format", format, ("svg", "pdf"))
    if chart and chart not in charts.NAMES:
        raise unknown("chart", chart, charts.NAMES)
    boards = list(captions.titled(_holding(boards)).values())
    colours, rows = charts.colours_of(boards), []
    for board in boards:
        if row := [svg for name, svg in charts.charts_of(board, colours) if chart in (None, name)]:
            rows.append(row)
    if not rows:
        raise InputError(f"These results have no {chart} chart.")
    return as_svg(rows) if format == "svg" else as_pdf(each for row in rows for each in row)


def save_leaderboard(
    boards: Boards,
    path: str | Path,
    format: str | None = None,
    *,
    compare: Pair | None = None,
    full: bool = False,
    chart: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write boards in the format that the name ends in: text, a page, `xlsx`, `svg` or `pdf`.

    It replaces only an earlier leaderboard that was not edited, unless `overwrite` is set.
    """
    format = format_for(path := Path(path).expanduser(), format)
    content: str | bytes
    if format in ("svg", "pdf"):
        content = plot_leaderboard(boards, format, chart=chart)
    elif format == "xlsx":
        from breathbench.reports.workbook import as_workbook  # openpyxl is slow to import

        content = as_workbook(_sheets(_holding(boards, compare), compare))
    else:
        content = format_leaderboard(boards, format, compare=compare, full=full)
    write_file(path, content, overwrite=overwrite)


def format_for(path: Path | None, chosen: str | None) -> str:
    if not path or not path.suffix or path.is_dir():
        return chosen or "table"
    if (named := EXTENSIONS.get(path.suffix.lower())) is None:
        raise InputError(
            f"breathbench does not write {path.suffix} leaderboards. "
            f"Give --out a name that ends in one of {', '.join(EXTENSIONS)}."
        )
    if chosen not in (None, named) and named not in FORMATS:
        raise InputError(f"A {path.suffix} file cannot hold {chosen}. Leave out --format.")
    return chosen or named


def _holding(boards: Boards, pair: Pair | None = None) -> list[Board]:
    """Those of the boards that hold both segmenters."""
    boards = [boards] if isinstance(boards, Board) else boards
    if not boards:
        raise InputError("There are no boards to format.")
    names = dict.fromkeys(name for board in boards for name in board.names)
    for name in set(pair or ()).difference(names):
        raise unknown("segmenter", name, names, " in these results")
    if not (holding := [board for board in boards if set(pair or ()) <= set(board.names)]):
        raise InputError("No board holds both segmenters. Run them on one dataset, by one rule.")
    return holding


def _records(boards: Sequence[Board], compare: Pair | None) -> Iterator[pd.DataFrame]:
    """Long tables, in which each row can stand alone."""
    for number, whole in enumerate(boards, 1):
        for board in [whole] if compare else [whole, *whole.groups]:
            rows = board.compare(*compare) if compare else _figures(board)
            yield board.caveats.added_to(rows).assign(
                **{key: None for key, text in vars(board.caveats).items() if text == ""},
                **{"by": board.by, "group": board.group or None} if board.by else {},
                board=number,
                fingerprint=board.dataset.fingerprint,
                ranked_by=f"{board.label} {board.metric}",
                recordings=board.recordings,
                speakers=board.speakers,
                resampled=captions.resampled(board),
                seed=board.seed,
                verified=board.verified,
            )


def _figures(board: Board) -> pd.DataFrame:
    """With rows for average precision, and each segmenter's details."""
    rows, keys = board.figures, ["segmenter", "label"]
    if len(areas := board.precision_recall.drop_duplicates(keys)):
        places = rows[rows["metric"] == time_f1.name].drop(columns=["value", "low", "high"])
        own = places.merge(areas[keys].assign(value=areas["average_precision"]), on=keys)
        rows = pd.concat([rows, own.assign(metric="average_precision")])
    return rows.merge(board.segmenters, how="left", on="segmenter")


def _sheets(boards: Sequence[Board], compare: Pair | None) -> Iterator[Table]:
    every = captions.titled(boards)
    yield from [] if compare else tables.overview(every)
    for b in every.values():
        yield from [tables.differences(b, *compare)] if compare else tables.tables_of(b, full=True)
    lines = captions.segmenters(boards) | captions.terms(boards, METRICS.values())
    yield Table("How to read", ["term", "meaning"], [[*map(Cell, each)] for each in lines.items()])


def _blocks(boards: list[Board], format: str, compare: Pair | None, full: bool) -> Iterator[str]:
    yield {
        "table": f"{SIGNATURE} leaderboard.",
        "markdown": f"# Leaderboard\n\n{SIGNATURE} from result folders. Do not edit it by hand.",
        "latex": f"% {SIGNATURE} leaderboard.",
    }[format]
    every = captions.titled(boards)
    boards, width = list(every.values()), _LATEX_CHARACTERS if format == "latex" else None
    if compare:
        yield from (tables.differences(board, *compare).render(format, width) for board in boards)
        return
    yield from (table.render(format, width) for table in tables.overview(every))
    for title, board in every.items():
        yield _list(f"{title}: {captions.kind(board)}", captions.facts(board), format)
        yield from (table.render(format, width) for table in tables.tables_of(board, full=full))
    yield _list("Segmenters", captions.segmenters(boards), format)
    if format == "table" and not full:
        yield wrapped(
            "--compare A B gives two segmenters' differences in every metric, --full all tables "
            "and their terms, and --out index.html a page with charts.",
            terminal_width(),
        )
        return
    shown = {name for b in boards for name in (b.metric, *(m for _, m in tables.related(b)))}
    metrics = [metric for metric in METRICS.values() if full or metric.name in shown]
    yield _list("How to read the tables", captions.terms(boards, metrics), format)


def _list(heading: str, items: Mapping[str, str], format: str) -> str:
    if format == "markdown":
        safe = escaping.markdown
        bullets = [f"- **{safe(name)}**: {safe(text)}" for name, text in items.items()]
        return "\n".join([f"## {safe(heading)}", "", *bullets])
    heading, *lines = map(escaping.plain, [heading, *map(": ".join, items.items())])
    if format == "latex":  # comments, so that the file can be input into a paper as it is
        return "\n".join(f"% {line}" for line in [heading, *lines])
    width = terminal_width()
    rule = "=" * min(len(heading), width)
    return "\n".join([wrapped(heading, width), rule, *(wrapped(t, width, "  ") for t in lines)])
