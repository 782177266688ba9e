from typing import Any

import click

from breathbench.cli import options


@click.command("conform")
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@click.option("--segmenter", "-s", "more", multiple=True, hidden=True)  # as `run` spells it
@options.execution("plugins", "timeout")
def command(specs: tuple[str, ...], more: tuple[str, ...], **rest: Any) -> None:
    """Check that a segmenter keeps to the interface.

    It must give valid segments for silence, noise, very short and long audio, and the same output
    each time. With no SPEC, it checks those in the plugin files, or else all that are installed.
    Here --timeout limits each check, and is 120 seconds unless you set it.
    """
    from breathbench.authoring.conformance import conform, format_findings

    findings = conform(*specs, *more, **rest)
    click.echo(format_findings(findings), nl=False)
    if not all(finding.passed for finding in findings):
        raise SystemExit(1)
