"""Boards as text, in each format."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from breathbench.core.errors import InputError, unknown
from breathbench.files import escaping
from breathbench.files.guard import SIGNATURE, signed
from breathbench.leaderboards import wording
from breathbench.leaderboards.model import Board
from breathbench.leaderboards.records import records
from breathbench.leaderboards.sections import Cell, Section, Sections
from breathbench.reports.tables import Table, format_records

FORMATS = ("table", "markdown", "latex", "csv", "json", "html")


def format_leaderboard(boards: Board | Sequence[Board], format: str = "table") -> str:
    """Boards as `table`, `markdown`, `latex`, `csv`, `json`, or one self-contained `html` page."""
    boards = [boards] if isinstance(boards, Board) else boards
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if not boards:
        raise InputError("There are no boards to format.")
    if format in ("csv", "json"):
        return format_records(records(boards), format)
    if format == "html":
        from breathbench.leaderboards.page import page

        return signed(page(boards))
    return signed("\n\n".join(_blocks(boards, format)) + "\n")


def _blocks(boards: Sequence[Board], format: str) -> Iterator[str]:
    yield {
        "table": f"{SIGNATURE} leaderboard.",
        "markdown": f"# Leaderboard\n\n{SIGNATURE} from result folders. Do not edit it by hand.",
        "latex": f"% {SIGNATURE} leaderboard.",
    }[format]
    for board in boards:
        facts = [f"{name}: {text}" for name, text in wording.facts(board).items()]
        yield _prose(wording.title(board), facts, format)
        tables = Sections(board)
        sections = [tables.ranking(), *(Sections(group).ranking() for group in board.groups)]
        sections += [tables.entrants(), tables.overlap(), tables.tolerance(), tables.breath_time()]
        yield from (_table(section, format) for section in sections)
    yield _prose("How to read the tables", wording.method(boards[0].seed), format)


def _prose(heading: str, items: Sequence[str], format: str) -> str:
    if format == "markdown":
        bullets = [f"- {escaping.markdown(item)}" for item in items]
        return "\n".join([f"## {escaping.markdown(heading)}", "", *bullets])
    heading, *items = map(escaping.plain, [heading, *items])
    if format == "latex":  # comments, so that the file can be input into a paper as it is
        return "\n".join(f"% {line}" for line in [heading, *items])
    lines = [textwrap.fill(item, 100, subsequent_indent="  ") for item in items]
    return "\n".join([heading, "=" * len(heading), *lines])


def _table(section: Section, format: str) -> str:
    whole = [[str(cell) for cell in row] for row in section.rows]
    rows = whole if format == "markdown" else list(_narrowed(section, format))
    title = f"{section.title}: {section.setting}"
    text = Table(title, section.headers, rows, section.notes, section.text_columns).render(format)
    if format == "latex":
        return text.replace(r"\centering", r"\centering\scriptsize\setlength{\tabcolsep}{3pt}", 1)
    return text


def _narrowed(section: Section, format: str) -> Iterator[Sequence[str]]:
    """Each row on as many lines as keep the table within a terminal or a page."""
    words, figure = (34, 24) if format == "table" else (24, 16)
    if max(sum(bool(cell.interval) for cell in row) for row in section.rows) > 4:  # a curve
        figure = 7
    for row in section.rows:
        widths = [words if i < section.text_columns else figure for i in range(len(row))]
        yield from zip_longest(*map(_lines, row, widths), fillvalue="")


def _lines(cell: Cell, width: int) -> list[str]:
    parts = [str(cell)] if len(str(cell)) <= width else [cell.text, cell.interval]
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return [line for part in parts for line in wrapper.wrap(part)]
