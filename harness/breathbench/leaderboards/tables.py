"""A board's tables, before they take a format.

Unless a table is `full`, only its main figure has an interval, and details are left out.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from math import nan

from breathbench.core.names import untuned
from breathbench.core.segments import BREATH
from breathbench.leaderboards import captions
from breathbench.leaderboards.board import ALL_SPEECH, Board
from breathbench.reports.scores import headline, metric_tables
from breathbench.reports.tables import EVENT_HEADERS, Cell, Table, format_number, score_cell
from breathbench.scoring.counts import OVERALL
from breathbench.scoring.curves import BY_OVERLAP, BY_TOLERANCE, CONFUSION
from breathbench.scoring.intervals import ALPHA
from breathbench.scoring.metrics import EVENT_COUNTS, METRICS, Metric, boundary_hit_rate, event_f1


def tables_of(board: Board, *, full: bool) -> list[Table]:
    """What a reader should see first, and then the rest."""
    tables = main(board, full=full)
    if len(board.names) == 2:
        tables.append(differences(board, *board.names))
    if full:
        tables += [segmenters(board), *curves(board), *metrics(board), tests(board)]
    return tables


def main(board: Board, *, full: bool = True) -> list[Table]:
    """The ranking, and then what tuning did and the groups, if there are any."""
    tables = _ranking(board, full), _tuning(board, full), _groups(board, full)
    return [table for table in tables if table.rows]


def related(board: Board) -> dict[tuple[str, str], str]:
    """The ranking's other columns: the rest of its metric's table, and each other class."""
    table = METRICS[board.metric].table
    others = {(board.label, m.name): m.column for m in METRICS.values() if m.table == table}
    for label in board.labels:
        if label not in (BREATH, OVERALL):
            others.setdefault((label, headline(label).name), headline(label).title(label))
    del others[board.label, board.metric]
    return others


def _ranking(board: Board, full: bool) -> Table:
    curves = board.precision_recall[board.precision_recall["label"] == board.label]
    areas = dict(zip(curves["segmenter"], curves["average_precision"], strict=True))
    others, rows = related(board), []
    counts = list(zip(EVENT_HEADERS, EVENT_COUNTS, strict=True))[0 if full else 1 :]
    for name in [*board.names, ALL_SPEECH]:
        record, ranked = board.records[name, board.label, board.metric], name in board.ties
        row = {
            "rank": _count(record["rank"]) if ranked else Cell("-"),
            "segmenter": _name(board, name),
            board.ranked_by: board.cell(name),
            "tied with": Cell(captions.tied_with(board, name, board.ties[name]) if ranked else "-"),
        }
        for figure, header in others.items():
            row[header] = board.cell(name, *figure, interval=full)
        if areas:
            row["AP"] = score_cell({"value": areas.get(name, nan)})
        row |= {header: _count(record[count]) for header, count in counts}
        rows.append(list(row.values()))
    notes = [*captions.verdict(board), *captions.cautions(board), captions.provenance(board)]
    if not full:
        notes[-1] += f" Reference events: {record['reference_events']:,}."
    title = f"Ranked by {captions.figure(board)}"
    return _captioned(board, Table(title, list(row), rows, notes, 2, prose=["rank", "tied with"]))


def _tuning(board: Board, full: bool) -> Table:
    rows = []
    ways: dict[str, list[str]] = {}
    for r in board.segmenters[board.segmenters["tuning"] != ""].to_dict("records"):
        name, plain = r["segmenter"], untuned(r["segmenter"])
        before = board.cell(plain, interval=full) if plain in board.names else Cell("-")
        scores = before, board.cell(name, interval=full), score_cell(board.leads.get((name, plain)))
        what = r["tuned_settings"] if full else ", ".join(re.findall(r"(\w+)=", r["tuned_over"]))
        rows.append([Cell(plain + board.marks(name)), *scores, Cell(what or "the defaults")])
        ways.setdefault(r["tuning"], []).append(plain)
    said = (
        f"{', '.join(own) if len(ways) > 1 else 'Each'} got {way}." for way, own in ways.items()
    )
    notes = [" ".join([*said, "No recording was scored with settings tuned on it."])]
    last = "settings chosen" if full else "what was tuned"
    headers = ["segmenter", "defaults", "tuned", "paired difference", last]
    title = f"What tuning did to {board.ranked_by}"
    return _captioned(board, Table(title, headers, rows, notes, prose=[last]))


def _groups(board: Board, full: bool) -> Table:
    rows = []
    for group in board.groups:
        figures = group.figures[group.figures["label"] == (group.absent or board.label)]
        own = figures[figures["metric"] == board.metric].set_index("segmenter").to_dict("index")
        cells = [
            Cell(f"{own[name]['predicted_events']} false")
            if group.absent
            else score_cell(own[name], interval=full)
            for name in board.names
        ]
        counts = group.recordings, group.speakers, own[ALL_SPEECH]["reference_events"]
        rows.append([Cell(group.group), *map(_count, counts), *cells])
    names = (name + board.marks(name) for name in board.names)
    headers = [board.by, "recordings", "speakers", EVENT_HEADERS[0], *names]
    notes = ["Groups differ in their speakers, and a small one says little."]
    if absent := next((group.absent for group in board.groups if group.absent), ""):
        notes.append(f"A group with no {absent} shows the number of false alarms instead.")
    return _captioned(board, Table(f"{board.ranked_by} by {board.by}", headers, rows, notes))


def differences(board: Board, first: str, second: str) -> Table:
    rows = []
    for r in board.compare(first, second).to_dict("records"):
        label, metric = r["label"], METRICS[r["metric"]]
        a, b = (board.cell(name, label, metric.name, interval=False) for name in (first, second))
        name = metric.title("").strip().removesuffix(" (s)")
        ahead = "A" if metric.merit(a.value) > metric.merit(b.value) else "B"
        better = Cell(ahead if r["p_value"] <= ALPHA else "-")
        rows.append([Cell(label), Cell(name), a, b, score_cell(r), better])
    notes = [
        "Errors and bias are in seconds. One is called better if a paired test of that row "
        "alone says so, and for bias if it is nearer to zero. About one row in twenty will by "
        "chance. A ranking corrects for all its pairs, so it can still show a tie.",
        *captions.cautions(board),
        captions.provenance(board),
    ]
    title = f"Paired differences of A = {_name(board, first)} and B = {_name(board, second)}"
    headers = ["class", "metric", "A", "B", "A - B", "better"]
    return _captioned(board, Table(title, headers, rows, notes, 2))


def segmenters(board: Board) -> Table:
    columns = ["training_data", "settings_chosen_on", "parameters", "versions"]
    if board.segmenters["tuning"].any():
        columns.append("tuned_over")
    rows = [
        [
            _name(board, r["segmenter"]),
            *(Cell(r[column] or "-") for column in columns),
            _count(board.caveats.failures[r["segmenter"]]),
            Cell(captions.speed(r["speed"]), r["speed"]),
        ]
        for r in board.segmenters.to_dict("records")
    ]
    prose = [column.replace("_", " ") for column in columns]
    note = (
        "Speed is in multiples of real time on one thread, without loading or decoding, on "
        "whichever machine made each result."
    )
    headers = ["segmenter", *prose, "failures", "speed"]
    return _captioned(board, Table("Segmenters", headers, rows, [note], prose=prose))


def curves(board: Board) -> list[Table]:
    """By overlap, by tolerance and, if the labels mark breath, where its time went."""

    def table(title: str, label: str, columns: Collection[Metric], *notes: str) -> Table:
        rows = [
            [_name(board, name), *(board.cell(name, label, m.name) for m in columns)]
            for name in [*board.names, ALL_SPEECH]
        ]
        headers = ["segmenter", *(m.heading for m in columns)]
        return _captioned(board, Table(title, headers, rows, notes))

    label = board.label
    note = f"The overlap is the shared time as a share of {board.rule.overlap_of}."
    tables = [
        table(f"{event_f1.title(label)} by the overlap required", label, BY_OVERLAP.values(), note),
        table(f"{boundary_hit_rate.title(label)} by tolerance", label, BY_TOLERANCE.values()),
    ]
    if BREATH in board.labels:
        note = "Shares of the time that the reference calls breath. Missed time got neither label."
        tables.append(table("Where the breath time went", BREATH, CONFUSION, note))
    return tables


def metrics(board: Board) -> list[Table]:
    """All the metrics of every class that has scores, in the tables that `run` prints."""
    figures = board.figures
    scored = figures[figures["label"].isin(board.labels) & figures["metric"].isin(METRICS)]
    return list(metric_tables(scored, board.caveats))


def tests(board: Board) -> Table:
    rows = [[_name(board, name), *map(_p_value, board.p_values[name])] for name in board.names]
    note = f"Corrected p-values for {captions.figure(board)}. Above {ALPHA} is a tie."
    return _captioned(board, Table("Paired tests", ["segmenter", *board.names], rows, [note]))


def overview(boards: Mapping[str, Board]) -> list[Table]:
    """Segmenters by dataset, tuned beside the defaults. None if one ranking says as much."""
    figures = [board.ranked_by for board in boards.values()]
    figure = max(figures, key=figures.count)
    rules = {board.caveats.rule for board in boards.values()}
    columns: dict[str, dict[str, Cell]] = {}
    notes = []
    for title, board in boards.items():
        kind, leader = captions.kind(board).split()[0], next(iter(board.ties), "")
        header = f"{title} ({kind}{'' if board.ranked_by == figure else f', {board.ranked_by}'})"
        for name in sorted(board.names, key=lambda name: name != untuned(name)):
            cell, best = board.cell(name), name == leader
            own = columns.setdefault(header if name == untuned(name) else f"{title} tuned", {})
            own[untuned(name)] = Cell(cell.text + board.marks(name), cell.value, strong=best)
        about = [
            f"{board.caveats.data.replace(board.dataset.name, title, 1)}:",
            f"{board.dataset.description.rstrip('.') or captions.size(board)}.",
            f"Rule: {board.caveats.rule}." if len(rules) > 1 else "",
            board.apart and f"It differs in {board.apart}.",
            *(f"{said.partition(':')[0].rstrip('.')}." for said in captions.verdict(board)),
        ]
        notes.append(" ".join(filter(None, [*about, *board.caveats.notes])))
    names = dict.fromkeys(untuned(name) for board in boards.values() for name in board.names)
    rows = [[Cell(n), *(own.get(n, Cell("-")) for own in columns.values())] for n in names]
    notes.append("Bold or starred: the best on its dataset. Datasets cannot be compared.")
    notes += captions.guided_note(*boards.values())
    title = f"Overview of {figure}" + (f" ({rules.pop()})" if len(rules) == 1 else "")
    return [Table(title, ["segmenter", *columns], rows, notes)] if len(columns) > 1 else []


def _captioned(board: Board, table: Table) -> Table:
    notes = [*table.notes, *captions.guided_note(board)]
    title = table.title[:1].upper() + table.title[1:]
    return replace(table, title=title, notes=notes, caveats=board.caveats)


def _name(board: Board, name: str) -> Cell:
    return Cell(name + board.marks(name))


def _count(number: int) -> Cell:
    return Cell(str(number), number)


def _p_value(p: float) -> Cell:
    return Cell("<0.001" if p < 0.001 else format_number(p) + (" tie" if p > ALPHA else ""), p)
