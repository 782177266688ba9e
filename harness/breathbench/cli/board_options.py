"""Options that `leaderboard` and `inspect` share."""

import click

label = click.option(
    "--label",
    "--class",
    metavar="CLASS",
    help="The class to rank by, or overall.  [default: breath, if the labels mark it]",
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace even a file that breathbench did not generate."
)
