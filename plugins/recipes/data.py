"""The training audio as datasets, and which of it is held out to choose settings.

The data folder holds `librispeech-train`, `coswara-train`, `coughs`, `more-speech`, `noise`,
`ambience` and `rooms`. docs/breathgru.md says where each comes from.
"""

import shutil
import zlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import msgspec

import breathbench
from breathbench import Card, Dataset, Recording, Segment
from breathbench_plugins.breathgru_plus import BreathGRUPlus
from recipes import labels
from recipes.splices import spliced

# The first breathgru-plus, which heard only the training parts of librispeech-train and noise.
TEACHER = Path(__file__).parent / "teacher"

# The corpus's name lets breathbench refuse to score a model on speakers whom it has heard.
CARDS = {
    "librispeech-train": Card(name="librispeech-train", corpus="librispeech", licence="CC BY 4.0"),
    "coswara-train": Card(name="coswara-train", corpus="coswara", licence="CC BY 4.0"),
    "coughs": Card(name="covid19-cough", corpus="covid19-cough", licence="CC0"),
    "more-speech/speechocean762": Card(
        name="speechocean762", corpus="speechocean762", licence="Free for any use"
    ),
    "more-speech/fleurs": Card(name="fleurs", corpus="fleurs", licence="CC BY 4.0"),
    "noise": Card(name="esc-10", corpus="esc-10", licence="CC0 and CC BY"),
    "ambience": Card(name="ambience", corpus="ambience", licence="CC0, CC BY and public domain"),
    "rooms": Card(name="rooms", corpus="rooms", licence="MIT"),
}
NOISES = ("noise", "ambience")

_LABELLED_BY = "model-labelled: level rules, Silero VAD and an earlier breathgru-plus"
_HELD_OUT_AMBIENCE = ("boat", "city", "storm")


def load(data: Path, name: str, *, held_out: bool) -> Dataset:
    """The training or the held-out part of one of the `CARDS`, without labels."""
    whole = breathbench.load_dataset(data / name)
    recordings = sorted(whole.recordings, key=lambda recording: recording.id)
    if name.endswith("speechocean762"):
        recordings = [replace(r, speaker=r.id.partition("_")[0]) for r in recordings]
    part = [r for index, r in enumerate(recordings) if _held_out(name, index, r) == held_out]
    return replace(whole, recordings=tuple(part), card=CARDS[name])


def _held_out(name: str, index: int, recording: Recording) -> bool:
    match name:
        case "librispeech-train":
            return str(recording.speaker).endswith("0")
        case "coswara-train":
            return zlib.crc32(str(recording.speaker).encode()) % 6 == 0
        case "noise":
            return index % 2 == 1
        case "ambience":
            return recording.id in _HELD_OUT_AMBIENCE
    return index % 10 == 0


def labelled(
    data: Path, work: Path, *, held_out: bool = False, teacher: Path = TEACHER
) -> dict[str, Dataset]:
    """Each of the `CARDS` but the rooms with model-made labels, and `coswara-spliced`.

    Labels and splices are kept in `work` and made only once, so each teacher needs its own folder.
    """
    work = work / ("held-out" if held_out else "train")
    # At its own odds, each teacher would drop more of the faint breaths.
    model = BreathGRUPlus(model=teacher, sensitivity=1.0 if teacher == TEACHER else 1.5)
    model.load()
    parts = {}
    for name in [name for name in CARDS if name != "rooms"]:
        dataset = load(data, name, held_out=held_out)
        file = work / f"{dataset.name}.json"
        if not file.exists():
            made = {
                recording.id: _labels(name, recording, model)
                for recording in breathbench.progress(dataset.recordings, f"Labelling {name}")
            }
            breathbench.atomic_write(file, msgspec.json.encode(made))
        found = msgspec.json.decode(file.read_bytes(), type=dict[str, tuple[Segment, ...]])
        parts[name] = replace(
            dataset,
            recordings=tuple(replace(r, reference=found[r.id]) for r in dataset.recordings),
            card=replace(dataset.card, labelled_by=_LABELLED_BY),
        )
    readings = 3 if held_out else 2
    return parts | {"coswara-spliced": spliced(parts["coswara-train"], work / "spliced", readings)}


def joined(parts: Collection[Dataset]) -> Dataset:
    """One dataset to train on. Pass the parts as `indirect` too, to record their speakers."""
    recordings = tuple(
        replace(r, id=f"{part.name}/{r.id}", speaker=f"{part.corpus}/{r.speaker or r.id}")
        for part in parts
        for r in part.recordings
    )
    card = Card(
        name=" + ".join(part.name for part in parts), corpus="joined", labelled_by=_LABELLED_BY
    )
    return replace(next(iter(parts)), recordings=recordings, card=card)


def copied(dataset: Dataset, folder: Path) -> Path:
    """A folder with only this audio, for the options that take a folder of noises or rooms."""
    folder.mkdir(parents=True, exist_ok=True)
    for recording in dataset.recordings:
        shutil.copyfile(recording.audio, folder / recording.audio.name)
    return folder


def _labels(name: str, recording: Recording, teacher: BreathGRUPlus) -> list[Segment]:
    if name in NOISES:
        return []
    samples, task = breathbench.read_audio(recording.audio), recording.audio.stem
    if name == "coughs" or task.startswith("cough"):
        return labels.coughing(samples, teacher.segment(samples))
    rule = labels.breathing if task.startswith("breathing") else labels.speaking
    return rule(samples, teacher.segment(samples))
