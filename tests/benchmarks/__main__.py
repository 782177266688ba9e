"""Time breathbench beside its peers: `python tests/benchmarks [WORDS]...`. It prints Markdown."""

import compileall
import os
import platform
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import click
import psutil
from comparisons import TABLES
from inputs import Inputs

import breathbench
import breathbench_datasets
import breathbench_plugins

HEADERS = ["Work", "Time, memory", "Compared with", "Its time, memory", "Ratio"]


def show(timing):
    time = f"{1000 * timing.seconds:.1f} ms" if timing.seconds < 0.1 else f"{timing.seconds:.2f} s"
    return f"{time}, {timing.megabytes:.0f} MB"


def cells(row):
    peer, ours = row.peer(), row.ours()
    speed = peer.seconds / ours.seconds
    ratio = f"{speed:.1f}x faster" if speed >= 1 else f"{1 / speed:.1f}x its time"
    return [row.work, show(ours), row.against, show(peer), ratio]


@click.command()
@click.argument("words", nargs=-1)
@click.option("--audio", default="demo", help="A labelled dataset to cut the test audio from.")
@click.option("--seed", default=0, help="Another seed gives other inputs.")
@click.option("--list", "only_list", is_flag=True, help="Name the rows, and time nothing.")
def main(words, audio, seed, only_list):
    """Time every row, or those whose line in --list holds one of WORDS. Keep the machine idle."""
    for package in (breathbench, breathbench_datasets, breathbench_plugins):
        compileall.compile_dir(package.__path__[0], quiet=1)  # as pip did for the peers
    tables, failed, began = defaultdict(list), False, time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder), audio, seed)
        os.environ["BREATHBENCH_CACHE"] = str(Path(folder, "cache"))
        for title, row in [(name, r) for name, rows in TABLES.items() for r in rows(inputs)]:
            line = f"{title}: {row.work}".replace("`", "")
            if not any(word.lower() in line.lower() for word in words or [""]):
                continue
            if only_list:
                print(line)
                continue
            try:
                tables[title].append(cells(row))
                click.echo(f"{time.monotonic() - began:4.0f} s  {tables[title][-1]}", err=True)
            except RuntimeError as error:  # the other rows are still worth having
                failed = True
                click.echo(f"{line}: {error}", err=True)
    if tables:
        cores, python = len(psutil.Process().cpu_affinity()), platform.python_version()
        print(f"{platform.system()} on {platform.machine()}, {cores} cores, Python {python}.")
    for title, rows in tables.items():
        print(f"\n### {title}\n\n| {' | '.join(HEADERS)} |\n{'|---' * len(HEADERS)}|")
        print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")
    raise SystemExit(failed)


main()
