"""`model.json`: how a model was trained, and on which recordings and speakers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from breathbench.core.errors import InputError, listing
from breathbench.core.messages import counted
from breathbench.dataset.dataset import Dataset, Recording
from breathbench.dataset.speakers import spellings
from breathbench.files.guard import OutputFolder, check_destination
from breathbench.files.storage import digest, read_versioned

FORMAT = 1
MODEL_FILE = "model.json"

_DATASET_NAME = re.compile(r"(.*?) \((synthetic; )?[\d.]+ min;")


@dataclass(frozen=True)
class TrainingSet:
    """Hashes of the recordings and of the speakers that shaped a model in any way."""

    audio: frozenset[str] = frozenset()
    # Each is of a speaker id with its dataset's corpus or, if that states none, its name.
    speakers: frozenset[str] = frozenset()
    # The names that stood in for a corpus. None in a file that does not list them.
    names: frozenset[str] | None = None

    @classmethod
    def of(cls, datasets: Iterable[Dataset]) -> "TrainingSet":
        pairs = [(dataset, recording) for dataset in datasets for recording in dataset.recordings]
        return cls(
            frozenset(each for _, recording in pairs for each in recording.fingerprints),
            frozenset(digest(dataset.corpus, r.person) for dataset, r in pairs if r.speaker),
            frozenset(dataset.corpus for dataset, _ in pairs if not dataset.states_corpus),
        )

    def __or__(self, other: "TrainingSet") -> "TrainingSet":
        names = frozenset([*(self.names or ()), *(other.names or ())])
        return TrainingSet(self.audio | other.audio, self.speakers | other.speakers, names)

    def holds(self, dataset: Dataset, recording: Recording) -> bool:
        """Whether it has this recording's sound or its speaker."""
        return self._holds_audio(recording) or self._holds_speaker(dataset, recording)

    def refuse(
        self, dataset: Dataset, model: str, use: str = "scored", learnt: str = "trained"
    ) -> None:
        """Raise an InputError if `dataset` shares audio or speakers with it."""
        fix = "Use other speakers, or cross-validate with --folds."
        if same := [r.id for r in dataset.recordings if self._holds_audio(r)]:
            raise InputError(
                f"{model} cannot be {use} on audio that it is {learnt} on: {listing(same)} "
                f"in {dataset.name}. {fix}"
            )
        if known := {r.speaker for r in dataset.recordings if self._holds_speaker(dataset, r)}:
            raise InputError(
                f"{model} cannot be {use} on speakers that it is {learnt} on: "
                f"{listing(sorted(map(str, known)))} in {dataset.name}. {fix} If these are other "
                'people with the same ids, give each dataset a corpus = "NAME" in dataset.toml.'
            )

    def _holds_audio(self, recording: Recording) -> bool:
        return not recording.fingerprints.isdisjoint(self.audio)

    def _holds_speaker(self, dataset: Dataset, recording: Recording) -> bool:
        # Datasets that state no corpus may be parts of one study, whatever their names.
        unstated = {"", *(self.names or ())}
        apart = dataset.states_corpus and dataset.corpus not in unstated
        return bool(recording.speaker) and any(
            digest(corpus, id) in self.speakers
            for corpus in {dataset.corpus, *(() if apart else unstated)}
            for id in spellings(recording.speaker or "")
        )


class ModelInfo(msgspec.Struct, frozen=True, kw_only=True):
    """The contents of `model.json`."""

    format: int = FORMAT
    segmenter: str
    parameters: dict[str, Any]
    seed: int
    # A line for each dataset, with who made its labels.
    training_data: list[str]
    notes: str = ""
    versions: dict[str, str] = {}
    trained_on: TrainingSet = msgspec.field(name="heard")


def read_model(folder: Path, segmenter: str) -> ModelInfo:
    """A model folder's record. An InputError says if it is not a model of `segmenter`."""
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
    if info.trained_on.names is None:
        # Any of its datasets' names may have stood in for a corpus.
        matches = filter(None, map(_DATASET_NAME.match, info.training_data))
        names = TrainingSet(names=frozenset(match[1].casefold() for match in matches))
        return msgspec.structs.replace(info, trained_on=info.trained_on | names)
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
    """One line on a dataset, for a model's `training_data`."""
    minutes = sum(recording.duration for recording in dataset.recordings) / 60
    speakers = {recording.person for recording in dataset.recordings if recording.speaker}
    facts = [
        "synthetic" if dataset.card.synthetic else "",
        f"{minutes:.1f} min",
        "spliced" if dataset.card.spliced else "",
        counted(len(speakers), "speaker") if speakers else "speakers unknown",
        f"labels: {dataset.card.labelled_by or 'source not stated'}" if labelled else "no labels",
    ]
    return f"{dataset.name} ({'; '.join(filter(None, facts))})"
