from pathlib import Path

import click

from breathbench.cli import options


@click.command("conform")
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@click.option("--segmenter", "-s", "more", multiple=True, hidden=True)  # as `run` spells it
@options.execution("plugins")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Fail a segmenter that takes longer on one check.  [default: 120]",
)
def command(
    specs: tuple[str, ...], more: tuple[str, ...], plugins: tuple[Path, ...], timeout: float | None
) -> None:
    """Check that a segmenter keeps to the interface.

    It must give valid segments for silence, noise, very short and long audio, and the same output
    each time. With no SPEC, it checks those in the plugin files, or else all that are installed.
    """
    from breathbench.authoring.conformance import TIMEOUT, conform, format_findings

    findings = conform(*specs, *more, plugins=plugins, timeout=timeout or TIMEOUT)
    click.echo(format_findings(findings), nl=False)
    if not all(finding.passed for finding in findings):
        raise SystemExit(1)
