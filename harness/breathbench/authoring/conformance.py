"""Whether a segmenter keeps to the interface, whatever audio it is given."""

from collections.abc import Sequence
from typing import Unpack

from breathbench.authoring.trial import Finding, Trial
from breathbench.core.errors import InputError
from breathbench.core.messages import progress
from breathbench.core.segmenter import Segmenter
from breathbench.execution.options import ExecutionOptions
from breathbench.execution.pool import open_pool
from breathbench.execution.selection import Selection
from breathbench.reports.tables import Table

_TIMEOUT = 120.0


def conform(*segmenters: str | Segmenter, **keywords: Unpack[ExecutionOptions]) -> list[Finding]:
    """Check that segmenters give valid segments for awkward audio, and the same output each time.

    By default it checks those in the `plugins` files, or else all that are installed. A crash is a
    finding too, and so is a call that takes over `timeout` seconds, here 120 by default.
    """
    timeout = keywords["timeout"] = keywords.get("timeout") or _TIMEOUT
    with open_pool(keywords) as pool:
        selection = Selection(pool, training=True)
        offered = [n for n, found in selection.registry.segmenters.items() if found.plugin.file]
        default = offered if selection.registry.files else None
        if not (jobs := selection.jobs(segmenters or default)):
            raise InputError("The plugin files offer no segmenter. See `breathbench new-plugin`.")
        return [found for job in progress(jobs, "Checking") for found in Trial(job, timeout).run()]


def assert_conforms(*segmenters: str | Segmenter, **keywords: Unpack[ExecutionOptions]) -> None:
    """`conform` for pytest: a failed check is an AssertionError that holds the findings."""
    __tracebackhide__ = True
    findings = conform(*segmenters, **keywords)
    if not all(finding.passed for finding in findings):
        raise AssertionError(format_findings(findings))


def format_findings(findings: Sequence[Finding]) -> str:
    tables = []
    for name in dict.fromkeys(finding.segmenter for finding in findings):
        own = [finding for finding in findings if finding.segmenter == name]
        failed = [finding for finding in own if not finding.passed]
        table = Table(
            f"{name} {'does not conform' if failed else 'conforms'} (on synthetic audio)",
            ["check", "result", "found"],
            [[f.check, "ok", f.detail] if f.passed else [f.check, "FAILED", ""] for f in own],
            [f"{finding.check}: {finding.detail}" for finding in failed],
            text_columns=3,
        )
        tables.append(table.render("table"))
    return "\n\n".join(tables) + "\n"
