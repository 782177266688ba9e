"""DATA holds the audio, as docs/breathgru.md describes. WORK keeps what is made on the way."""

from pathlib import Path

import click

from recipes import ablations, autoencoder, breathgru, breathgru_plus, measure_plus, noise_limit

_EXISTING = click.Path(exists=True, file_okay=False, path_type=Path)
_ANY = click.Path(file_okay=False, path_type=Path)

DATA = click.Argument(["folder"], metavar="DATA", type=_EXISTING)
WORK = click.Argument(["work"], type=_ANY)
OUT = click.Option(["--out"], type=_ANY, required=True, help="The folder to write.")
MODEL = click.Option(["--model"], type=_EXISTING, help="A model to use, not the shipped one.")
EVERY = click.Option(["--every"], default=10, show_default=True, help="Use every n-th recording.")
HELD_OUT = click.Option(["--held-out"], is_flag=True, help="Score held-out training speakers.")

main = click.Group(help=__doc__)
for name, recipe, parameters in (
    ("autoencoder", autoencoder.train, [DATA, OUT]),
    ("breathgru", breathgru.train, [DATA, WORK, OUT]),
    ("breathgru_plus", breathgru_plus.train, [DATA, WORK, OUT]),
    ("ablations", ablations.measure, [DATA, WORK, EVERY, OUT]),
    ("measure_plus", measure_plus.measure, [DATA, WORK, MODEL, HELD_OUT]),
    ("noise_limit", noise_limit.measure, [DATA, WORK, MODEL]),
):
    main.add_command(click.Command(name, callback=recipe, params=parameters, help=recipe.__doc__))

if __name__ == "__main__":
    main()
