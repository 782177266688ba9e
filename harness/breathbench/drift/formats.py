"""A report as text, as Markdown for a pull request, as JUnit XML or as JSON."""

import re
from collections.abc import Iterator, Sequence
from math import isnan
from xml.etree import ElementTree

import msgspec

from breathbench.core.errors import listing, unknown
from breathbench.drift.config import BOUNDARY_SHIFT
from breathbench.drift.report import Change, Difference, DriftReport, SegmenterReport
from breathbench.files import escaping
from breathbench.reports.tables import Table

_FORMATS = ("table", "markdown", "junit", "json")
_MOST_MOVERS = 5
_NOT_XML = re.compile("[^\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def format_drift(report: DriftReport, format: str = "table") -> str:
    """A report as `table`, `markdown`, `junit` or `json`."""
    if format not in _FORMATS:
        raise unknown("format", format, _FORMATS)
    if format == "json":
        return _json(report) + "\n"
    return (_junit(report) if format == "junit" else _page(report, format)) + "\n"


def _page(report: DriftReport, format: str) -> str:
    drifted = [segmenter.name for segmenter in report.segmenters if segmenter.drifted]
    verdict = f"Drift in {listing(drifted)}" if drifted else "No drift"
    remarks = [f"{each.name}: {line}" for each in report.segmenters for line in _remarks(each)]
    summary = Table(
        verdict,
        ["segmenter", "verdict", "better", "worse", "other", "recordings changed"],
        [_summary(segmenter) for segmenter in report.segmenters],
        [*remarks, *["The candidate is now the baseline."] * report.accepted],
        text_columns=2,
        caveats=report.caveats,
    )
    tables = [summary, *(table for each in report.segmenters for table in _details(each, report))]
    tables += _causes(report.segmenters, report.changes)
    return "\n\n".join(table.render(format) for table in tables)


def _junit(report: DriftReport) -> str:
    suite = ElementTree.Element(
        "testsuite",
        name=_xml(f"breathbench check on {report.caveats.data}"),
        tests=str(len(report.segmenters)),
        failures=str(sum(segmenter.drifted for segmenter in report.segmenters)),
        errors="0",
    )
    for each in report.segmenters:
        case = ElementTree.SubElement(
            suite, "testcase", classname="breathbench.drift", name=_xml(each.name)
        )
        tables = [*_details(each, report), *_causes([each], report.changes)]
        remarks = map(escaping.plain, [*_remarks(each), *report.caveats.notes * (not tables)])
        parts = [*remarks, *(table.render("table") for table in tables)]
        text = _xml("\n\n".join(parts))
        if each.drifted:
            message = _xml(f"{each.name}: {_status(each)}")
            ElementTree.SubElement(case, "failure", message=message).text = text
        elif text:
            ElementTree.SubElement(case, "system-out").text = text
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    # ASCII that declares no encoding stays valid when PowerShell saves it as UTF-16.
    return str(ElementTree.tostring(root, "us-ascii", xml_declaration=False), "ascii")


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
            [f"{BOUNDARY_SHIFT}: the mean seconds by which its boundaries moved."] * shifted,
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
    return [
        each.label,
        each.metric,
        each.verdict + ", accepted" * each.accepted,
        _number(each.old),
        _number(each.new),
        "-" if isnan(each.difference) else format(each.difference, style),
        f"{each.tolerance:g}",
    ]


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


def _xml(text: str) -> str:
    return _NOT_XML.sub(" ", text)
