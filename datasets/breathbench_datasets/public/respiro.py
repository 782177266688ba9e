"""Respiro-en's validation and test breaths, on the LibriTTS-R audio that they were marked on."""

import json
from pathlib import Path

import breathbench
from breathbench import BREATH, Segment
from breathbench_datasets.public.downloading import Remote, download_file
from breathbench_datasets.public.files import Rows, Source, read_table

CARD = '''\
name = "respiro"
description = "975 utterances of read English, with 880 breaths marked by people"
corpus = "librispeech"
licence = "Audio: CC BY 4.0 (LibriTTS-R). Breath labels: MIT (Respiro-en)."
citation = """Yang, Koriyama and Saito, Frame-Wise Breath Detection with Self-Training, \
Interspeech 2024, arXiv:2402.00288; Koizumi et al., LibriTTS-R, 2023, arXiv:2305.18802"""
labelled_by = """People (the Respiro-en authors, who marked the whole pause that holds a breath). \
Speech is not marked"""
annotated = ["breath"]

[scoring]
match = "shorter"
'''
COST = "2.6 GB download"

_REPOSITORY = (
    "https://raw.githubusercontent.com/ydqmkkx/Respiro-en/70e01c60c2f582c41092730680f2894ab24d6467"
)
LABELS = {
    "dev": Remote(
        f"{_REPOSITORY}/datasets/dev-clean.csv",
        "sha256:9f785ff4bc78839ea18df2a66d20c6de2ed49019e3d85b2533553335a4df8f00",
    ),
    "test": Remote(
        f"{_REPOSITORY}/datasets/test-clean.csv",
        "sha256:b7804ab2067d2bc4a8e18faa18a9e43f31dae58881284119cca2b0246097e04d",
    ),
}
AUDIO = {
    "dev": Remote(
        "https://www.openslr.org/resources/141/dev_clean.tar.gz",
        "md5:2c1f5312914890634cc2d15783032ff3",
    ),
    "test": Remote(
        "https://www.openslr.org/resources/141/test_clean.tar.gz",
        "md5:4d373d453eb96c0691e598061bbafab7",
    ),
}


def download(folder: Path) -> None:
    for remote in (*LABELS.values(), *AUDIO.values()):
        download_file(remote, folder)


def prepare(source: Source, folder: Path) -> Rows:
    for split, archive in AUDIO.items():
        breaths = read_breaths(source, split)
        for name, content in source.read_members(archive, {f"{id}.wav" for id in breaths}):
            (folder / "audio" / name).write_bytes(content)
        for id, segments in breaths.items():
            audio, labels = f"audio/{id}.wav", f"labels/{id}.txt"
            breathbench.write_labels(folder / labels, segments)
            yield {"audio": audio, "labels": labels, "speaker": reader_of(id), "split": split}


def read_breaths(source: Source, split: str) -> dict[str, list[Segment]]:
    return {
        row["path"]: [Segment(start, end, BREATH) for start, end in json.loads(row["breath"])]
        for row in read_table(source.find_labels(LABELS[split]))
    }


def reader_of(utterance: str) -> str:
    """LibriTTS keeps LibriSpeech's numbers for its readers."""
    return utterance.partition("_")[0]
