"""14 excerpts of AMI meetings with their speakers' turns, from pyannote.audio's test data."""

import shutil
from pathlib import Path

from breathbench import progress
from breathbench_datasets.public.downloading import Remote, download_file
from breathbench_datasets.public.files import (
    DATA,
    find,
    find_labels,
    index,
    read_table,
    write_manifest,
)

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
_FILES = "meetings-dev/files.csv"


def download(folder: Path) -> None:
    for remote in progress(_remotes(), "Fetching recordings"):
        download_file(remote, folder)


def prepare(source: Path, folder: Path) -> None:
    files, rows = index(source), []
    for remote, row in zip(_remotes(), read_table(DATA / _FILES), strict=True):
        if remote.name.endswith(".wav"):
            # One name tests pyannote's handling of accents, and its labels spell it without.
            audio = f"audio/{remote.name.replace('ñ', 'n')}"
            shutil.copyfile(find(files, remote), folder / audio)
            # Excerpts that have a person in common count as one speaker.
            rows.append({"audio": audio, "speaker": row["group"]})
        else:
            shutil.copyfile(find_labels(files, remote), folder / "labels" / remote.name)
    write_manifest(folder, rows)


def _remotes() -> list[Remote]:
    rows = read_table(DATA / _FILES)
    return [Remote(f"{FOLDER}/{row['file']}", f"sha256:{row['sha256']}") for row in rows]
