"""Fitting a segmenter, and recording what it heard."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from breathbench.audio import read_audio
from breathbench.core.errors import InputError
from breathbench.core.parameters import shown, values_of
from breathbench.core.segmenter import Example, Segmenter, TrainableSegmenter, Training
from breathbench.dataset.model import Dataset, Recording
from breathbench.dataset.splits import note_unknown_speakers, training_part
from breathbench.dataset.training_data import (
    MODEL_FILE,
    ModelInfo,
    TrainingSet,
    describe,
    model_destination,
    read_model,
)
from breathbench.dataset.unlabelled import as_dataset, as_unlabelled
from breathbench.execution.code_identity import identify
from breathbench.execution.devices import checked_device
from breathbench.execution.in_worker import seed_everything
from breathbench.files.guard import OutputFolder
from breathbench.files.storage import atomic_write, to_json
from breathbench.plugins.registry import Registry, blaming


@dataclass(frozen=True)
class Course:
    """All that one model learns from."""

    # Its recordings without labels are learnt from as unlabelled.
    dataset: Dataset
    unlabelled: Sequence[Dataset] = ()
    # Data that shaped the labels or the augmentation without being an example.
    also_heard: Sequence[Dataset] = ()
    start: Path | None = None

    @property
    def labelled(self) -> list[Recording]:
        return [r for r in self.dataset.recordings if r.reference is not None]

    def check(self, segmenter: TrainableSegmenter) -> None:
        if self.start and not segmenter.adaptable:
            raise InputError(f"{segmenter.name} cannot go on from a model. Train it from scratch.")
        if segmenter.needs_labels and not any(r.reference for r in self.labelled):
            raise InputError(
                f"{segmenter.name} learns from labels, and the recordings to train on in "
                f"{self.dataset.name} have none. Add label files with the same stems as the audio."
            )

    def heard(self, name: str) -> TrainingSet:
        earlier = read_model(self.start, name).trained_on if self.start else TrainingSet()
        return earlier | TrainingSet.of([self.dataset, *self.unlabelled, *self.also_heard])


def train(
    dataset: Dataset | str | Path,
    segmenter: str | Segmenter,
    *,
    out: str | Path,
    unlabelled: Dataset | str | Path | None = None,
    split: str | None = None,
    adapt: bool = False,
    start: str | Path | None = None,
    seed: int = 0,
    device: str | None = None,
    plugins: Iterable[str | Path] = (),
    heard: Sequence[Dataset] = (),
    notes: str = "",
) -> Path:
    """Fit a segmenter and write its model folder, which `-s NAME:model=FOLDER` then loads.

    It learns from the `train` split where there are splits. `adapt` goes on from the shipped
    weights, and `start` from a model folder. `heard` names further data that the model must never
    be scored on. Without a `device`, it takes a GPU if there is one.
    """
    registry = Registry(plugins)
    chosen = registry.create(segmenter) if isinstance(segmenter, str) else segmenter
    if not isinstance(chosen, TrainableSegmenter):
        able = [n for n, cls in registry.segmenters.items() if issubclass(cls, TrainableSegmenter)]
        raise InputError(f"{chosen.name} has nothing to train. These do: {', '.join(able)}.")
    out = Path(out).expanduser()
    destination = model_destination(out, chosen.name)
    whole = as_dataset(dataset)
    part = training_part(whole, split)
    extra = [training_part(as_unlabelled(unlabelled, whole))] if unlabelled else []
    note_unknown_speakers(part, *extra)
    course = Course(part, extra, heard, Path(start) if start else starting_model(chosen, adapt))
    course.check(chosen)
    fit(chosen, course, destination, seed, device, notes)
    return out


def starting_model(segmenter: TrainableSegmenter, adapt: bool) -> Path | None:
    """A model that is named for training can only be meant as its start."""
    return segmenter.model_folder.absolute() if adapt or segmenter.model else None


def fit(
    segmenter: TrainableSegmenter,
    course: Course,
    out: OutputFolder,
    seed: int,
    device: str | None,
    notes: str = "",
) -> None:
    def example(recording: Recording, labelled: bool) -> Example:
        read = partial(read_audio, recording.audio, segmenter.sample_rate)
        return Example(read, recording.duration, (recording.reference or ()) if labelled else ())

    unlabelled = [r for r in course.dataset.recordings if r.reference is None]
    unlabelled += [r for dataset in course.unlabelled for r in dataset.recordings]
    training = Training(
        [example(recording, True) for recording in course.labelled],
        [example(recording, False) for recording in unlabelled],
        course.dataset.annotated,
        seed,
        checked_device(device),
        course.start,
    )
    info = ModelInfo(
        segmenter=segmenter.name,
        parameters={
            name: shown(value) for name, value in values_of(segmenter).items() if name != "model"
        },
        seed=seed,
        training_data=[
            *(read_model(course.start, segmenter.name).training_data if course.start else ()),
            describe(course.dataset, labelled=segmenter.needs_labels),
            *(describe(d, labelled=False) for d in (*course.unlabelled, *course.also_heard)),
        ],
        notes=notes,
        versions=identify(type(segmenter)).versions,
        trained_on=course.heard(segmenter.name),
    )
    seed_everything(seed)
    with out.replacing(remove=out.recorded) as folder:
        with blaming(type(segmenter)):
            segmenter.fit(training, folder)
        atomic_write(folder / MODEL_FILE, to_json(info, repr))
