from typing import Any

import click

from breathbench.cli import options
from breathbench.core.errors import InputError
from breathbench.core.messages import counted


@click.command("validate")
@click.argument("dataset", default="demo")
@options.source
@options.reading
def command(dataset: str, **rest: Any) -> None:
    """Summarise a dataset and list all its problems.

    It finds unpaired files, faulty labels, damaged or duplicate audio, and speakers in two splits.
    Exits with 2 if there are any.
    """
    import breathbench

    validation = breathbench.validate(dataset, **rest)
    click.echo(validation.summary, nl=False)
    if problems := validation.problems:
        raise InputError("\n".join([counted(len(problems), "problem") + ":", *problems]))
    click.echo("No problems found.")
