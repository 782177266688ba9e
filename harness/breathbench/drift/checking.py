"""`check`: comparing a saved result with a candidate or a fresh run."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from breathbench.core.errors import InputError, listing, refuse_misspelt
from breathbench.core.messages import note
from breathbench.drift.comparing import Comparison
from breathbench.drift.config import DriftConfig, read_config
from breathbench.drift.formats import format_drift
from breathbench.drift.report import DriftReport, SegmenterReport
from breathbench.drift.rerunning import RerunOptions, rerun
from breathbench.results.comparing import difference, scored_dataset, under_todays_rule
from breathbench.results.folder import as_result, result_folder, save_result
from breathbench.results.result import Result


def check(
    baseline: Result | str | Path,
    candidate: Result | str | Path | None = None,
    *,
    config: DriftConfig | str | Path | None = None,
    accept_improvements: bool = False,
    accept: bool = False,
    **options: Unpack[RerunOptions],
) -> DriftReport:
    """Compare a result with a candidate, or with a fresh run of what it records.

    `config` holds the tolerances, or names their TOML file. `accept` writes the candidate over the
    baseline's folder, unless it has a new failure. If the dataset or the scoring rule differs, an
    InputError gives the reason.

    >>> check("results/demo").drifted  # doctest: +SKIP
    False
    """
    refuse_misspelt(options, RerunOptions)
    if candidate is not None and (unused := [key for key in options if options.get(key)]):
        note(f"With a candidate nothing is run, so these have no effect: {listing(unused)}.")
    if accept and isinstance(baseline, Result):
        raise InputError("To accept a new baseline, give the folder of the old one.")
    old = as_result(baseline)
    limits = (
        read_config(Path(config)) if isinstance(config, str | Path) else config or DriftConfig()
    )
    limits.check_names([info.name for info in old.segmenters])

    if candidate is None and old.kept_slivers:
        old = under_todays_rule(old, scored_dataset(old, options.get("dataset")))
        note("The baseline is from before slivers were dropped, but it had none.")
    new, lost = rerun(old, options, accept) if candidate is None else (as_result(candidate), {})
    if new is None:
        rows = [SegmenterReport(info.name, vanished=lost[info.name]) for info in old.segmenters]
        report = DriftReport(old.rule, old.caveats, rows, [], None)
    elif reason := difference(old, new):
        raise InputError(f"Not comparable: {reason}")
    else:
        report = Comparison(old, new, limits, accept_improvements).report(lost)
    if accept and not isinstance(baseline, Result):
        return _accepted(report, Path(baseline))
    return report


def assert_no_drift(
    baseline: Result | str | Path,
    candidate: Result | str | Path | None = None,
    *,
    config: DriftConfig | str | Path | None = None,
    accept_improvements: bool = False,
    **options: Unpack[RerunOptions],
) -> None:
    """`check` for pytest: drift is an AssertionError that holds the report."""
    __tracebackhide__ = True
    report = check(
        baseline, candidate, config=config, accept_improvements=accept_improvements, **options
    )
    if report.drifted:
        raise AssertionError(format_drift(report))


def _accepted(report: DriftReport, baseline: Path) -> DriftReport:
    """A baseline that expects a failure would pass a broken segmenter for ever."""
    if report.candidate is None:
        note("The baseline stays as it was: none of its segmenters could run.")
        return report
    if failing := [segmenter.name for segmenter in report.segmenters if segmenter.failures]:
        note(f"The baseline stays as it was: first fix the new failures of {listing(failing)}.")
        return report
    save_result(report.candidate, result_folder(baseline))
    return replace(report, accepted=True)
