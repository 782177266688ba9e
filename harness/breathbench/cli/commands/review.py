from typing import Any

import click

from breathbench.cli import options


@click.command("review")
@click.argument("dataset")
@click.option("--out", type=options.PATH, metavar="DIR", help="The folder for the reviewed labels.")
@click.option("--rater", default="", metavar="NAME", help="Who is reviewing.")
@click.option(
    "--segmenter",
    "-s",
    metavar="SPEC",
    help="Start from this segmenter's drafts.  [default: the dataset's labels, if it has any]",
)
@click.option("--blank", is_flag=True, help="Start with no labels.")
@click.option(
    "--from",
    "consensus_of",
    multiple=True,
    type=options.PATH,
    metavar="DIR",
    help="A rater's folder. Give two, to settle their disagreements.",
)
@click.option("--praat", is_flag=True, help="Write a WAV beside each TextGrid; no page.")
@click.option(
    "--mark-reviewed",
    multiple=True,
    metavar="PATTERN",
    help="Mark recordings as reviewed, by name or with wildcards; no page. It may repeat.",
)
@click.option("--status", is_flag=True, help="List the recordings; no page.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@options.reading
@options.source
@options.execution("plugins", "jobs", "timeout", "device")
def command(dataset: str, status: bool, no_browser: bool, **rest: Any) -> None:
    """Correct labels in your browser.

    DATASET is a folder, a manifest or a name from `breathbench list`. Its own files never change.
    The folder from --out is a dataset for the other commands, which leave out its unreviewed
    drafts. To carry on, repeat the command, or give that folder as DATASET.
    """
    import breathbench
    from breathbench.reports.tables import Table

    loaded = breathbench.load_dataset(
        dataset, rest.pop("reading"), source=rest.pop("source"), drafts=True
    )
    serve = not (status or rest["praat"] or rest["mark_reviewed"])
    table = breathbench.review(loaded, serve=serve, browser=not no_browser, **rest)
    if not serve:
        headers, rows = list(table.columns), table.to_numpy().tolist()
        click.echo(Table("Recordings", headers, rows, prose=headers[1:]).render("table"))
    breathbench.note(
        f"{sum(table['status'] == 'reviewed')} of {len(table)} recordings are reviewed."
    )
