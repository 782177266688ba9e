"""Part of Respiro-en's validation set, cut from LibriSpeech's unrestored audio.

`cuts.csv` says which samples of which utterances make each clip, and holds a hash of the clip with
its breaths. `rows.csv` holds the model-labelled `speech` and `ignore` rows. The breaths are not
ours to ship, so they are downloaded.
"""

import hashlib
import io
from collections.abc import Iterable
from pathlib import Path

import breathbench
from breathbench import BREATH, IGNORE, SAMPLE_RATE, InputError, Segment
from breathbench_datasets.public.downloading import Remote, download_file
from breathbench_datasets.public.files import DATA, Pcm, Rows, Source, read_table, write_recording
from breathbench_datasets.public.respiro import LABELS, read_breaths, reader_of

CARD = '''\
name = "respiro-dev"
description = "11 minutes of audiobooks, with 91 breaths marked by people"
corpus = "librispeech"
licence = "Audio: CC BY 4.0 (LibriSpeech). Breath labels: MIT (Respiro-en)."
citation = """Yang, Koriyama and Saito, Frame-Wise Breath Detection with Self-Training, \
Interspeech 2024, arXiv:2402.00288; Panayotov, Chen, Povey and Khudanpur, LibriSpeech, \
ICASSP 2015"""
labelled_by = """Breaths: people (the Respiro-en authors, who marked the whole pause that holds \
a breath). Speech: model-labelled, from pocketsphinx word alignments"""
annotated = ["breath", "speech"]

[scoring]
match = "shorter"
'''
COST = "338 MB download"

AUDIO = Remote(
    "https://www.openslr.org/resources/12/dev-clean.tar.gz",
    "sha256:76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
)
TABLES = DATA / "respiro-dev"

Cut = dict[str, str]
# Samples, and the breaths in them.
Clip = tuple[Pcm, list[Segment]]


def download(folder: Path) -> None:
    for remote in LABELS["dev"], AUDIO:
        download_file(remote, folder)


def prepare(source: Source, folder: Path) -> Rows:
    cuts, ours = read_table(TABLES / "cuts.csv"), breathbench.read_collection(TABLES / "rows.csv")
    ids = [cut["id"] for cut in cuts]
    if f"{ids[0]}.flac" in source.files and f"{ids[0]}.txt" in source.files:
        clips = [_prepared_clip(source, id) for id in ids]
    else:
        clips = _cut_clips(source, cuts, ours)
    for id, cut, (samples, breaths) in zip(ids, cuts, clips, strict=True):
        if clip_hash(samples, breaths) != cut["hash"]:
            raise InputError(
                f"{source.path}: the samples or breaths of {id} are not those of "
                "respiro-dev. Use an unchanged copy of LibriSpeech dev-clean or of respiro-dev."
            )
        segments = sorted(ours[id] + breaths)
        yield write_recording(folder, id, samples, segments) | {"speaker": reader_of(id)}


def clip_hash(samples: Pcm, breaths: Iterable[Segment]) -> str:
    times = " ".join(f"{start:.6f} {end:.6f}" for start, end, _ in breaths)
    return hashlib.sha256(samples.astype("<i2").tobytes() + times.encode()).hexdigest()[:16]


def _prepared_clip(source: Source, id: str) -> Clip:
    """From a copy that someone has prepared already."""
    audio, labels = source.named(f"{id}.flac"), source.named(f"{id}.txt")
    if not (audio and labels):
        raise InputError(f"The copy in --source lacks {id}.flac or .txt.")
    breaths = [segment for segment in breathbench.read_labels(labels) if segment.label == BREATH]
    return _samples(audio.name, audio.read_bytes()), breaths


def _cut_clips(source: Source, cuts: list[Cut], ours: dict[str, list[Segment]]) -> list[Clip]:
    import numpy as np

    sources = [[f"{name}.flac" for name in cut["librispeech_utterances"].split()] for cut in cuts]
    contents = dict(source.read_members(AUDIO, {name for names in sources for name in names}))
    breaths, clips = read_breaths(source, "dev"), []
    for cut, names in zip(cuts, sources, strict=True):
        joined = np.concatenate([_samples(name, contents[name]) for name in names])
        samples = joined[int(cut["start_sample"]) :][: int(cut["sample_count"])]
        # Some clips stop before their sentence does. A breath that runs past is left out.
        ignored = [start for start, _, label in ours[cut["id"]] if label == IGNORE]
        last = min([len(samples) / SAMPLE_RATE, *ignored])
        clips.append((samples, [breath for breath in breaths[cut["id"]] if breath.end <= last]))
    return clips


def _samples(name: str, content: bytes) -> Pcm:
    import numpy as np
    import soundfile

    try:
        return np.asarray(soundfile.read(io.BytesIO(content), dtype="int16")[0]).ravel()
    except soundfile.SoundFileError as error:
        raise InputError(f"{name}: is damaged in this copy. Download it again.") from error
