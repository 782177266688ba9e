from pathlib import Path
from typing import Any

import click

from breathbench.cli import options
from breathbench.core.errors import InputError


@click.command("segment")
@click.argument("audio", nargs=-1, required=True)
@click.option(
    "--segmenter",
    "-s",
    metavar="SPEC",
    help="NAME or NAME:key=value,key=value.  [default: marked in `breathbench list`]",
)
@click.option("--out", type=options.PATH, metavar="DIR", help="Write a file for each recording.")
@click.option(
    "--format",
    type=options.LABEL_FORMAT,
    default="audacity",
    show_default=True,
    help="csv, rttm and json carry each event's confidence.",
)
@click.option("--summary", is_flag=True, help="Tabulate breath rate, lengths and shares of time.")
@click.option("--pictures", "--picture", is_flag=True, help="Draw each recording with its labels.")
@click.option("--overwrite", is_flag=True, help="Replace even files that were written by others.")
@options.channel
@options.source
@options.execution()
def command(
    audio: tuple[str, ...], out: Path | None, format: str, summary: bool, **rest: Any
) -> None:
    """Cut recordings into speech and breath.

    AUDIO is files, folders, a manifest or a name from `breathbench list`. Without --out, the labels
    of one recording are printed, or the summary, or with --format csv or rttm the labels of many.
    """
    import breathbench
    from breathbench.dataset.discovery import audio_path, find_audio
    from breathbench.labels.writing import format_table

    source = rest.pop("source")
    paths = [audio_path(given, source) for given in audio]
    if not (out or summary or format in ("csv", "rttm")) and len(find_audio(paths)) > 1:
        raise InputError(
            f"Each recording needs its own {format} file. Add --out DIR, or --format csv."
        )
    batch = breathbench.segment_files(paths, out=out, format=format, summary=summary, **rest)
    cut = [item for item in batch if not item.prediction.error]
    if out:
        breathbench.note(f"Wrote the labels of {len(cut)} of {len(batch)} recordings to {out}.")
    elif summary:
        from breathbench.results.records import format_records

        table = breathbench.summarise_batch(batch)
        click.echo(format_records(table, "json" if format == "json" else "csv"), nl=False)
    elif format == "csv" and len(batch) > 1:
        segments = {item.id: item.prediction.segments for item in cut}
        confidences = {item.id: item.prediction.confidences for item in cut}
        click.echo(format_table(segments, confidences), nl=False)
    else:
        click.echo("".join(item.format(format) for item in cut), nl=False)
    if len(cut) < len(batch):
        raise SystemExit(2 if any(item.prediction.bad_input for item in batch) else 1)
