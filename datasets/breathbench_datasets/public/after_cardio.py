"""Reading and free speech just after running, with the pauses that hold a breath marked."""

import hashlib
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

import breathbench
from breathbench import InputError, note, progress
from breathbench_datasets.public.downloading import Remote, download_file
from breathbench_datasets.public.files import Rows, Source, read_archive

CARD = '''\
name = "after-cardio"
description = "3 hours of speech after running, with breaths marked by people"
corpus = "after-cardio"
licence = """Labels: Apache-2.0 (NIcE-X-Lab/IASA25). Audio: Columbia-ICSL/data_after_cardio has \
no licence file; ask its authors before you pass it on."""
citation = "https://doi.org/10.1145/3737901.3768369"
labelled_by = """People (the corpus's authors, who marked the whole pause that holds a breath). \
Speech is not marked"""
annotated = ["breath"]

[labels]
b = "breath"  # a pause for breath
bs = "breath"  # a pause for breath and for sense
s = "background"  # a pause for sense only
# Plosive, laugh and other. The authors too score these as not a pause.
p = "background"
l = "background"
o = "background"

[scoring]
match = "shorter"
'''
COST = "probably a 1 to 2 GB download"

# GitHub does not keep its archives' bytes the same, so the label files in it are hashed instead.
LABELS = Remote(
    "https://github.com/NIcE-X-Lab/IASA25/archive/4961ea4143c4726411b6be7cf60f14d5ffbe78ed.tar.gz"
)
LABELS_HASH = "8302fd808af8924e3db611c4f01c7da719e30a57fe431c4a3b3ec046bd7d6ff8"
# No checksum or release of the audio is published.
AUDIO_FOLDER = "https://raw.githubusercontent.com/Columbia-ICSL/data_after_cardio/HEAD/audio"
# These have labels, but the corpus's index lists no audio for them.
WITHOUT_AUDIO = {
    f"{session}_clip_3"
    for session in ("d19_P26_5_0", "d19_P26_6_0", "d33_P39_9_0", "d37_P11_6_0", "d37_P16_6_0")
}
# In that index these look like one person, who must not be in two folds.
_SAME_PERSON = {"P32": "P08"}
_LABEL_FILE = re.compile(r"d\d+_P\d+_\d+_\d+_clip_\d+\.txt")


def download(folder: Path) -> None:
    labels = _archived_labels(download_file(LABELS, folder, _archived_labels))
    for stem in progress(_stems(labels), "Fetching recordings"):
        download_file(Remote(f"{AUDIO_FOLDER}/{stem}.wav"), folder, _check_audio)


def prepare(source: Source, folder: Path) -> Rows:
    names = filter(_LABEL_FILE.fullmatch, source.files)
    published = {name: path.read_bytes() for name in names if (path := source.named(name))}
    if labels_hash(published) != LABELS_HASH:
        published = _archived_labels(source.find_labels(LABELS, _archived_labels))
    for stem in progress(_stems(published), "Checking recordings"):
        audio, labels, speaker = f"audio/{stem}.wav", f"labels/{stem}.txt", stem.split("_")[1]
        _check_audio(file := source.find(Remote(f"{AUDIO_FOLDER}/{stem}.wav")))
        shutil.copyfile(file, folder / audio)
        (folder / labels).write_bytes(published[f"{stem}.txt"])
        yield {"audio": audio, "labels": labels, "speaker": _SAME_PERSON.get(speaker, speaker)}
    note(f"Left out, since the corpus has no audio for them: {', '.join(sorted(WITHOUT_AUDIO))}.")


def labels_hash(files: Mapping[str, bytes]) -> str:
    """Line endings do not count, since Git changes them on Windows."""
    lines = (line for name in sorted(files) for line in (name.encode(), *files[name].splitlines()))
    return hashlib.sha256(b"\n".join(lines)).hexdigest()


def _stems(labels: Mapping[str, bytes]) -> list[str]:
    return sorted({name.removesuffix(".txt") for name in labels} - WITHOUT_AUDIO)


def _check_audio(path: Path) -> None:
    """No checksum would show a cut-off copy, which would score differently from everyone else's."""
    breathbench.read_audio(path, channel="mix")
    with path.open("rb") as file:
        stated = int.from_bytes(file.read(8)[4:], "little")
    # Programs that stream put a huge number there.
    if path.stat().st_size < stated < 0x7F000000:
        raise InputError(f"{path}: is cut off. Download it again.")


def _archived_labels(archive: Path) -> dict[str, bytes]:
    members = read_archive(archive, lambda path: path.parent.name == "gt_label")
    labels = {name: content for name, content in members if _LABEL_FILE.fullmatch(name)}
    if labels_hash(labels) != LABELS_HASH:
        raise InputError(f"{archive}: does not hold the published labels. Download it again.")
    return labels
