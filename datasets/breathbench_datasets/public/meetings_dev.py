"""14 excerpts of AMI meetings with their speakers' turns, from pyannote.audio's test data."""

import shutil
from pathlib import Path

from breathbench import progress
from breathbench_datasets.public.downloading import Remote, download_file
from breathbench_datasets.public.files import DATA, find, find_labels, index, read_table

CARD = """\
name = "meetings-dev"
description = "7 minutes of meetings, with speech marked by people and no breaths marked"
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
    for remote in progress(_remotes(), "Fetching recordings"):
        download_file(remote, folder)


def prepare(source: Path, folder: Path) -> None:
    files = index(source)
    for remote in _remotes():
        if remote.name.endswith(".wav"):
            # One name tests pyannote's handling of accents, and its labels spell it without.
            shutil.copyfile(find(files, remote), folder / "audio" / remote.name.replace("ñ", "n"))
        else:
            shutil.copyfile(find_labels(files, remote), folder / "labels" / remote.name)


def _remotes() -> list[Remote]:
    rows = read_table(DATA / "meetings-dev" / "files.csv")
    return [Remote(f"{FOLDER}/{row['file']}", f"sha256:{row['sha256']}") for row in rows]
