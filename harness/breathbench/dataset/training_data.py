"""`model.json`: how a model was trained, and whose speech it heard."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from breathbench.core.errors import InputError, listing
from breathbench.dataset.model import Dataset, Recording
from breathbench.files.guard import OutputFolder, check_destination
from breathbench.files.storage import digest, read_versioned

FORMAT = 1
MODEL_FILE = "model.json"


@dataclass(frozen=True)
class Heard:
    """Hashes of the recordings and of the speakers that shaped a model in any way."""

    audio: frozenset[str] = frozenset()
    speakers: frozenset[str] = frozenset()

    @classmethod
    def of(cls, datasets: Iterable[Dataset]) -> "Heard":
        pairs = [(dataset, recording) for dataset in datasets for recording in dataset.recordings]
        return cls(
            frozenset(recording.fingerprint for _, recording in pairs),
            frozenset(_speaker(dataset, r) for dataset, r in pairs if r.speaker),
        )

    def __or__(self, other: "Heard") -> "Heard":
        return Heard(self.audio | other.audio, self.speakers | other.speakers)

    def knows(self, dataset: Dataset, recording: Recording) -> bool:
        return recording.fingerprint in self.audio or self._knows_speaker(dataset, recording)

    def refuse(self, dataset: Dataset, model: str) -> None:
        """Raise an InputError if scoring on `dataset` would reward memory."""
        fix = "Score it on other speakers, or cross-validate with --folds."
        if same := [r.id for r in dataset.recordings if r.fingerprint in self.audio]:
            raise InputError(
                f"{model} cannot be scored on audio that it is trained on: {listing(same)} "
                f"in {dataset.name}. {fix}"
            )
        if known := {r.speaker for r in dataset.recordings if self._knows_speaker(dataset, r)}:
            raise InputError(
                f"{model} cannot be scored on speakers that it is trained on: "
                f"{listing(sorted(map(str, known)))} in {dataset.name}. {fix} If these are other "
                'people with the same ids, give each dataset a corpus = "NAME" in dataset.toml.'
            )

    def _knows_speaker(self, dataset: Dataset, recording: Recording) -> bool:
        return bool(recording.speaker) and _speaker(dataset, recording) in self.speakers


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    format: int = FORMAT
    segmenter: str
    parameters: dict[str, Any]
    seed: int
    # A line for each dataset, with who made its labels.
    training_data: list[str]
    notes: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    heard: Heard


def read_model(folder: Path, segmenter: str) -> ModelInfo:
    if not (folder / MODEL_FILE).is_file():
        raise InputError(
            f"{folder} is not a model folder: it has no {MODEL_FILE}. "
            "Give the folder that `breathbench train --out` wrote."
        )
    info = read_versioned(folder / MODEL_FILE, ModelInfo, FORMAT)
    if info.segmenter != segmenter:
        raise InputError(
            f"{folder} holds a model of {info.segmenter}, not {segmenter}. Give another folder."
        )
    return info


def model_destination(folder: Path, segmenter: str) -> OutputFolder:
    """Where to save a model. It may replace only an unedited model of the same segmenter."""
    check_destination(folder, MODEL_FILE, "model")
    if (folder / MODEL_FILE).exists():
        read_model(folder, segmenter)
    # Without a ledger, a file that this segmenter writes again is taken for its earlier one.
    present = {file.relative_to(folder).as_posix() for file in folder.rglob("*")}
    destination = OutputFolder(folder, unrecorded=present)
    destination.check(destination.recorded)
    return destination


def describe(dataset: Dataset, *, labelled: bool) -> str:
    minutes = sum(recording.duration for recording in dataset.recordings) / 60
    speakers = {recording.speaker for recording in dataset.recordings} - {None}
    facts = [
        "synthetic" if dataset.card.synthetic else "",
        f"{minutes:.1f} min",
        f"{len(speakers)} speaker{'s' * (len(speakers) > 1)}" if speakers else "speakers unknown",
        f"labels: {dataset.card.labelled_by or 'source not stated'}" if labelled else "no labels",
    ]
    return f"{dataset.name} ({'; '.join(filter(None, facts))})"


def _speaker(dataset: Dataset, recording: Recording) -> str:
    return digest(dataset.corpus, recording.person)
