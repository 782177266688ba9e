"""Options that `leaderboard` and `inspect` share."""

import click

metric = click.option(
    "--metric", default="event_f1", show_default=True, help="The metric to rank by."
)
label = click.option(
    "--label",
    "--class",
    metavar="CLASS",
    help="The class to rank by, or overall.  [default: breath, if the labels mark it]",
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace even a file that breathbench did not generate."
)
