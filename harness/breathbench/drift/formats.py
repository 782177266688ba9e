"""A report as text, as Markdown for a pull request, as JUnit XML or as JSON."""

import re
from collections.abc import Iterator, Sequence
from math import isnan
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import msgspec

from breathbench.core.errors import listing, unknown
from breathbench.drift.config import BOUNDARY_SHIFT
from breathbench.drift.report import Change, Difference, DriftReport, SegmenterReport
from breathbench.files import escaping
from breathbench.reports.tables import Table

_MOST_MOVERS = 5
_SHIFT = f"{BOUNDARY_SHIFT}: the mean seconds by which its boundaries moved."
_NOT_XML = re.compile("[^\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def format_drift(report: DriftReport, format: str = "table") -> str:
    """A report as `table`, `markdown`, `junit` or `json`."""
    if format in ("table", "markdown"):
        return "\n\n".join(table.render(format) for table in _tables(report)) + "\n"
    if format == "junit":
        return _junit(report) + "\n"
    if format == "json":
        return _json(report) + "\n"
    raise unknown("format", format, ["table", "markdown", "junit", "json"])


def _tables(report: DriftReport) -> Iterator[Table]:
    drifted = [segmenter.name for segmenter in report.segmenters if segmenter.drifted]
    remarks = [f"{each.name}: {line}" for each in report.segmenters for line in _remarks(each)]
    yield Table(
        f"Drift in {listing(drifted)}" if drifted else "No drift",
        ["segmenter", "verdict", "better", "worse", "other", "recordings changed"],
        [_summary(segmenter) for segmenter in report.segmenters],
        [*remarks, "The candidate is now the baseline."] if report.accepted else remarks,
        text_columns=2,
        caveats=report.caveats,
    )
    for segmenter in report.segmenters:
        yield from _details(segmenter, report)
    yield from _causes(report.segmenters, report.changes)


def _junit(report: DriftReport) -> str:
    root = Element("testsuites")
    tests, failures = len(report.segmenters), sum(each.drifted for each in report.segmenters)
    title = f"breathbench check on {report.caveats.data}"
    suite = _add(root, "testsuite", name=title, tests=tests, failures=failures, errors=0)
    for each in report.segmenters:
        case = _add(suite, "testcase", classname="breathbench.drift", name=each.name)
        tables = [*_details(each, report), *_causes([each], report.changes)]
        remarks = _remarks(each) + ([] if tables else report.caveats.notes)
        text = "\n\n".join([*map(escaping.plain, remarks), *(t.render("table") for t in tables)])
        if each.drifted:
            _add(case, "failure", text, message=f"{each.name}: {_status(each)}")
        elif text:
            _add(case, "system-out", text)
    indent(root)
    # ASCII that declares no encoding stays valid when PowerShell saves it as UTF-16.
    return str(tostring(root, "us-ascii", xml_declaration=False), "ascii")


def _add(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    """With a space for each character that XML cannot hold."""
    child = SubElement(parent, tag, {k: _NOT_XML.sub(" ", str(v)) for k, v in attributes.items()})
    child.text = _NOT_XML.sub(" ", text)
    return child


def _json(report: DriftReport) -> str:
    content = {
        "drifted": report.drifted,
        "accepted": report.accepted,
        **{name: value for name, value in vars(report.caveats).items() if name != "failures"},
        "rule": report.rule,
        "changes": report.changes,
        "segmenters": [{"drifted": each.drifted, **vars(each)} for each in report.segmenters],
    }
    return msgspec.json.format(msgspec.json.encode(content), indent=1).decode()


def _status(segmenter: SegmenterReport) -> str:
    if segmenter.vanished:
        return "vanished"
    if segmenter.failures:
        return "new failure"
    if segmenter.drifted:
        return "drift"
    return "improved" if segmenter.differences else "ok"


def _summary(segmenter: SegmenterReport) -> list[str]:
    verdicts = [difference.verdict for difference in segmenter.differences]
    better, worse = verdicts.count("better"), verdicts.count("worse")
    numbers = better, worse, len(verdicts) - better - worse, len(segmenter.movers)
    cells = ["-" if segmenter.vanished else str(number) for number in numbers]
    return [segmenter.name, _status(segmenter), *cells]


def _remarks(segmenter: SegmenterReport) -> list[str]:
    vanished = [f"Vanished: {segmenter.vanished}"] if segmenter.vanished else []
    return [*vanished, *segmenter.failures, *segmenter.notes]


def _details(segmenter: SegmenterReport, report: DriftReport) -> Iterator[Table]:
    if segmenter.differences:
        shifted = any(each.metric == BOUNDARY_SHIFT for each in segmenter.differences)
        yield Table(
            f"{segmenter.name}: values beyond their tolerance",
            ["class", "metric", "verdict", "old", "new", "difference", "tolerance"],
            [_difference(each) for each in segmenter.differences],
            [_SHIFT] if shifted else [],
            text_columns=3,
            caveats=report.caveats,
        )
    if segmenter.movers:
        yield Table(
            f"{segmenter.name}: recordings that moved most",
            ["recording", "score that moved most", "old", "new", "relabelled (s)"],
            [
                [m.recording, f"{m.label} {m.metric}", *map(_number, (m.old, m.new, m.seconds))]
                for m in segmenter.movers[:_MOST_MOVERS]
            ],
            text_columns=2,
            caveats=report.caveats,
        )


def _difference(each: Difference) -> list[str]:
    style = "+.4f" if abs(each.difference) >= 1e-4 else "+.1e"  # never zeros alone
    change = "-" if isnan(each.difference) else format(each.difference, style)
    verdict = f"{each.verdict}, accepted" if each.accepted else each.verdict
    old, new = _number(each.old), _number(each.new)
    return [each.label, each.metric, verdict, old, new, change, f"{each.tolerance:g}"]


def _causes(segmenters: Sequence[SegmenterReport], of_run: list[Change]) -> list[Table]:
    """One row for each change, since a new library version touches every segmenter."""
    owners: dict[Change, list[str]] = {change: ["the run"] for change in of_run}
    for segmenter in segmenters:
        for change in segmenter.changes:
            owners.setdefault(change, []).append(segmenter.name)
    rows = [[listing(names), c.what, c.old, c.new] for c, names in owners.items()]
    table = Table("What else changed", ["in", "what", "old", "new"], rows, text_columns=4)
    return [table] if rows else []


def _number(value: float) -> str:
    return "-" if isnan(value) else f"{value:z.4f}"
