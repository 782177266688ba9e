"""The commands about segmenters themselves: list, new-plugin and conform."""

from pathlib import Path
from typing import Any

import click

import breathbench
from breathbench.cli import options
from breathbench.cli.options import option
from breathbench.core.messages import argument, note
from breathbench.plugins.worker import shared_worker

commands = click.Group()


@commands.command("list")
@click.argument("names", nargs=-1, metavar="[SEGMENTER]...")
@options.execution("plugins", "timeout")
def list_(names: tuple[str, ...], plugins: tuple[Path, ...], timeout: float | None) -> None:
    """Show the segmenters and datasets.

    With a segmenter's name, it explains each parameter.
    """
    from breathbench.core.requirements import lacking
    from breathbench.plugins.registry import described

    with shared_worker(timeout) as worker:
        registry = described(worker, plugins)
    for problem in registry.broken.values():
        click.echo(problem, err=True)
    page = click.HelpFormatter(max_width=100)
    for found in map(registry.segmenter, names):
        with page.section(found.name):
            page.write_text(found.doc)
            if problem := lacking(found.requires):
                page.write(f"\n  It {problem}\n")
            page.write_paragraph()
            page.write_dl(found.parameters or [("", "No parameters.")])
    if not names:
        rows = []
        for name, found in registry.segmenters.items():
            marks = " [trainable]" if found.trainable else ""
            marks += " [not installed]" if lacking(found.requires) else ""
            marks += " [default of segment]" if name == registry.preferred else ""
            rows.append((name, found.doc.partition("\n")[0] + marks))
        with page.section("Segmenters"):
            page.write_dl(rows)
        with page.section("Datasets"):
            rows = [(name, corpus.summary) for name, corpus in registry.corpora.items()]
            page.write_dl([*rows, ("FOLDER", "Your own audio and label files.")])
        page.write_paragraph()
        page.write_text("`breathbench list SEGMENTER` explains its parameters.")
    click.echo(page.getvalue(), nl=False)
    if any(plugin.file for plugin in registry.broken):
        raise SystemExit(1)


@commands.command()
@click.argument("name")
@option("--package", "Write an installable package, with a test.")
@option("--out DIR", "Where.  [default: this folder]", default=".")
def new_plugin(name: str, package: bool, out: Path) -> None:
    """Write a working segmenter to start from.

    It is the file NAME.py, or with --package the folder NAME. Nothing is overwritten.
    """
    path = breathbench.new_plugin(name, out, package=package)
    click.echo(path)
    if package:
        # With ./ before it, so that pip cannot take the folder for a name to download.
        place = argument(path if path.is_absolute() else f"./{path}")
        steps = [f"pip install -e {place}", f"breathbench run -s {path.name}", f"pytest {place}"]
    else:
        plugin = f"--plugin {argument(path)}"
        steps = [f"breathbench run {plugin} -s {path.stem}", f"breathbench conform {plugin}"]
    note("\n  ".join(["Next:", *steps]))


@commands.command()
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@click.option("--segmenter", "-s", "more", multiple=True, hidden=True)  # as `run` spells it
@options.execution("plugins", "timeout")
def conform(specs: tuple[str, ...], more: tuple[str, ...], **rest: Any) -> None:
    """Check that a segmenter keeps to the interface.

    It must give valid segments for silence, noise, very short and long audio, and the same output
    each time. With no SPEC, it checks those in the plugin files, or else all that are installed.
    Here --timeout limits each check, and is 120 seconds unless you set it.
    """
    from breathbench.authoring.conformance import format_findings

    findings = breathbench.conform(*specs, *more, **rest)
    click.echo(format_findings(findings), nl=False)
    if not all(finding.passed for finding in findings):
        raise SystemExit(1)
