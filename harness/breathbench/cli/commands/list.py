import inspect
from pathlib import Path

import click

from breathbench.cli import options


@click.command("list")
@click.argument("names", nargs=-1, metavar="[SEGMENTER]...")
@options.execution("plugins")
def command(names: tuple[str, ...], plugins: tuple[Path, ...]) -> None:
    """Show the segmenters and datasets.

    With a segmenter's name, it explains each parameter.
    """
    from breathbench.core.errors import unknown
    from breathbench.core.parameters import parameters_of
    from breathbench.core.segmenter import TrainableSegmenter
    from breathbench.plugins.registry import Registry

    registry = Registry(plugins)
    for problem in registry.problems:
        click.echo(problem, err=True)
    page = click.HelpFormatter(max_width=100)
    for name in names:
        if name not in registry.segmenters:
            raise unknown("segmenter", name, registry.segmenters)
        with page.section(name):
            page.write_text(inspect.cleandoc(registry.segmenters[name].__doc__ or ""))
            rows = [
                (
                    f"{p.name}={'VALUE' if p.required else p.default}",
                    f"{p.doc.rstrip('.')} ({p.expects}{'; in training' * p.training})".strip(),
                )
                for p in parameters_of(registry.segmenters[name]).values()
            ]
            page.write_paragraph()
            page.write_dl(rows or [("", "No parameters.")])
    if not names:
        with page.section("Segmenters"):
            page.write_dl(
                [
                    (
                        name,
                        inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]
                        + " [trainable]" * issubclass(cls, TrainableSegmenter)
                        + " [default of segment]" * (name == registry.preferred),
                    )
                    for name, cls in registry.segmenters.items()
                ]
            )
        with page.section("Datasets"):
            rows = [(name, corpus.summary) for name, corpus in registry.corpora.items()]
            page.write_dl([*rows, ("FOLDER", "Your own audio and label files.")])
        page.write_paragraph()
        page.write_text("`breathbench list SEGMENTER` explains its parameters.")
    click.echo(page.getvalue(), nl=False)
    if any(isinstance(plugin, Path) for plugin in registry.broken):
        raise SystemExit(1)
