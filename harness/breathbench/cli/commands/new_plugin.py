from pathlib import Path

import click

from breathbench.cli import options
from breathbench.core.messages import argument


@click.command("new-plugin")
@click.argument("name")
@click.option("--package", is_flag=True, help="Write an installable package, with a test.")
@click.option(
    "--out", type=options.PATH, default=".", metavar="DIR", help="Where.  [default: this folder]"
)
def command(name: str, package: bool, out: Path) -> None:
    """Write a working segmenter to start from.

    It is the file NAME.py, or with --package the folder NAME. Nothing is overwritten.
    """
    import breathbench

    path = breathbench.new_plugin(name, out, package=package)
    click.echo(path)
    if package:
        # With ./ before it, so that pip cannot take the folder for a name to download.
        place = argument(path if path.is_absolute() else f"./{path}")
        steps = [f"pip install -e {place}", f"breathbench run -s {path.name}", f"pytest {place}"]
    else:
        plugin = f"--plugin {argument(path)}"
        steps = [f"breathbench run {plugin} -s {path.stem}", f"breathbench conform {plugin}"]
    breathbench.note("\n  ".join(["Next:", *steps]))
