from pathlib import Path
from typing import Any

import click

from breathbench.cli import options
from breathbench.core.errors import InputError


@click.command("inspect")
@click.argument("result", type=options.PATH)
@click.argument("recording", required=False)
@click.option(
    "--segmenter", "-s", "segmenters", multiple=True, metavar="NAME", help="[default: all]"
)
@click.option("--metric", default="event_f1", show_default=True, help="The metric to rank by.")
@options.ranked_class
@click.option("--top", default=5, show_default=True, help="Recordings to list for each segmenter.")
@options.table_format
@click.option(
    "--out", type=options.PATH, metavar="FILE", help="The picture.  [default: RECORDING.png]"
)
@click.option("--start", default=0.0, metavar="SECONDS", help="Draw from here.")
@click.option("--end", type=float, metavar="SECONDS", help="Draw up to here.")
@click.option("--dataset", metavar="DATASET", help="Where the dataset is now, if it has moved.")
@options.overwrite
def command(
    result: Path,
    recording: str | None,
    segmenters: tuple[str, ...],
    metric: str,
    label: str | None,
    top: int,
    output_format: str,
    out: Path | None,
    overwrite: bool,
    **view: Any,
) -> None:
    """List a result's worst recordings, or draw one.

    With RECORDING, an id from that list, it draws the spectrogram with the reference and every
    segmenter beneath it.
    """
    import breathbench
    from breathbench.files.guard import write_file
    from breathbench.workflows.inspection import format_worst

    if recording is None:
        if out or view["start"] or view["end"] is not None:
            raise InputError(
                "--out, --start and --end are for a picture. Name a RECORDING to draw."
            )
        worst = breathbench.worst_recordings(
            result, metric=metric, label=label, segmenters=segmenters, top=top
        )
        click.echo(format_worst(worst, output_format), nl=False)
        return
    out = out or Path(f"{Path(recording).name}.png")
    if out.suffix.lower() != ".png":
        raise InputError(f"The picture is a PNG. Give --out a name that ends in .png, not {out}.")
    picture = breathbench.plot_recording(result, recording, segmenters=segmenters, **view)
    write_file(out, picture, overwrite=overwrite)
    breathbench.note(f"Wrote {out}.")
