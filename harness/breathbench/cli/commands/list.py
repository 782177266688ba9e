from pathlib import Path

import click

from breathbench.cli import options


@click.command("list")
@click.argument("names", nargs=-1, metavar="[SEGMENTER]...")
@options.execution("plugins", "timeout")
def command(names: tuple[str, ...], plugins: tuple[Path, ...], timeout: float | None) -> None:
    """Show the segmenters and datasets.

    With a segmenter's name, it explains each parameter.
    """
    from breathbench.core.requirements import lacking
    from breathbench.plugins.registry import described
    from breathbench.plugins.worker import shared_worker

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
        with page.section("Segmenters"):
            page.write_dl(
                [
                    (
                        name,
                        found.doc.partition("\n")[0]
                        + " [trainable]" * found.trainable
                        + " [not installed]" * bool(lacking(found.requires))
                        + " [default of segment]" * (name == registry.preferred),
                    )
                    for name, found in registry.segmenters.items()
                ]
            )
        with page.section("Datasets"):
            rows = [(name, corpus.summary) for name, corpus in registry.corpora.items()]
            page.write_dl([*rows, ("FOLDER", "Your own audio and label files.")])
        page.write_paragraph()
        page.write_text("`breathbench list SEGMENTER` explains its parameters.")
    click.echo(page.getvalue(), nl=False)
    if any(plugin.file for plugin in registry.broken):
        raise SystemExit(1)
