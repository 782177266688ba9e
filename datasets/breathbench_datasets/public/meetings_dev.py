"""14 excerpts of AMI meetings with their speakers' turns, from pyannote.audio's test data."""

import shutil
from pathlib import Path

from breathbench import progress
from breathbench_datasets.public.downloading import Remote, download_file
from breathbench_datasets.public.files import DATA, Rows, Source, read_table

CARD = """\
name = "meetings-dev"
description = "7 minutes of meetings, with only speech marked. pyannote learnt from this corpus"
corpus = "ami"
licence = "CC BY 4.0 (AMI)"
citation = "Carletta et al., The AMI Meeting Corpus, MLMI 2005; excerpts from pyannote.audio"
labelled_by = "People (the AMI corpus), as speaker turns"

[labels]
"*" = "speech"
"""
COST = "27 MB download"
FOLDER = "https://raw.githubusercontent.com/pyannote/pyannote-audio/4.0.1/tests/data"


def download(folder: Path) -> None:
    for remote in progress(_groups(), "Fetching recordings"):
        download_file(remote, folder)


def prepare(source: Source, folder: Path) -> Rows:
    for remote, group in _groups().items():
        if remote.name.endswith(".wav"):
            # One name tests pyannote's handling of accents, and its labels spell it without.
            audio = f"audio/{remote.name.replace('ñ', 'n')}"
            shutil.copyfile(source.find(remote), folder / audio)
            yield {"audio": audio, "speaker": group}
        else:
            shutil.copyfile(source.find_labels(remote), folder / "labels" / remote.name)


def _groups() -> dict[Remote, str]:
    """Each file with its group. Excerpts that have a person in common count as one speaker."""
    rows = read_table(DATA / "meetings-dev" / "files.csv")
    return {Remote(f"{FOLDER}/{r['file']}", f"sha256:{r['sha256']}"): r["group"] for r in rows}
