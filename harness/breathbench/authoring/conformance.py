"""Whether a segmenter keeps to the interface, whatever audio it is given."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from breathbench.authoring.trial import Finding, Trial
from breathbench.core.errors import InputError, PluginError
from breathbench.core.messages import progress
from breathbench.core.segmenter import Segmenter, TrainableSegmenter
from breathbench.execution.code_identity import identify
from breathbench.execution.entries import Entry, resolve
from breathbench.execution.jobs import Job
from breathbench.execution.predicting import vet
from breathbench.execution.workers import Workers
from breathbench.plugins.registry import Registry, plugin_file
from breathbench.reports.tables import Table

TIMEOUT = 120.0


def conform(
    *segmenters: str | Segmenter, plugins: Iterable[str | Path] = (), timeout: float = TIMEOUT
) -> list[Finding]:
    """Check that segmenters give valid segments for awkward audio, and the same output each time.

    By default it checks those in the plugin files, or else all that are installed. Their code runs
    in worker processes, so a crash, or a call that takes over `timeout` seconds, is a finding too.
    """
    files = [plugins] if isinstance(plugins, str | Path) else list(plugins)
    with Workers(1) as workers:
        registry = Registry(files, partial(vet, workers, timeout))
    offered = [name for name, cls in registry.segmenters.items() if plugin_file(cls)]
    wanted = segmenters or (offered if files else None)
    if not (entries := resolve(wanted, registry, training=True)):
        raise InputError("The plugin files offer no segmenter. See `breathbench new-plugin`.")
    return [
        finding for entry in progress(entries, "Checking") for finding in _findings(entry, timeout)
    ]


def assert_conforms(
    *segmenters: str | Segmenter, plugins: Iterable[str | Path] = (), timeout: float = TIMEOUT
) -> None:
    """`conform` for pytest: a failed check is an AssertionError that holds the findings."""
    __tracebackhide__ = True
    findings = conform(*segmenters, plugins=plugins, timeout=timeout)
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


def _findings(entry: Entry, timeout: float) -> Iterator[Finding]:
    if (segmenter := entry.segmenter) is None:
        yield Finding(entry.name, "importing", False, entry.failure or "")
        return
    try:
        job = Job.of(segmenter, identify(type(segmenter)), environment="", device="cpu", seed=0)
    except PluginError as error:
        yield Finding(entry.name, "weights", False, str(error))
        return
    untrained = isinstance(segmenter, TrainableSegmenter) and not (
        segmenter.model or segmenter.shipped_model
    )
    with TemporaryDirectory() as folder:
        trial = Trial(entry.name, job, segmenter.sample_rate, timeout)
        yield from trial.run(Path(folder) if untrained else None)
