"""The interface that every segmenter implements, built in or not."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeAlias, TypeVar, dataclass_transform

from breathbench.core.errors import InputError
from breathbench.core.parameters import parameter, parameters_of
from breathbench.core.requirements import require
from breathbench.core.segments import MAIN_CLASSES, Segment

if TYPE_CHECKING:
    from breathbench.core.samples import Samples

# What `analyse` hands to `decide`: numpy arrays and numbers, by name.
Frames: TypeAlias = Mapping[str, Any]


@dataclass_transform(kw_only_default=True)
@dataclass(kw_only=True, eq=False)
class Segmenter(ABC):
    """Cuts audio into speech and breath.

    A subclass sets `name` and implements `segment`. Its typed fields are its parameters, and the
    first line of its docstring is its summary. Construction must be cheap: import heavy libraries
    and read weights in `load`.
    """

    name: ClassVar[str]
    sample_rate: ClassVar[int] = 16_000
    # True lets breathbench reuse predictions and trained models. It is a promise that the output
    # depends only on the audio, the parameters and the files that they name, the modules that the
    # source imports, the model folder and `weights()`. A subclass must make the promise anew.
    cacheable: ClassVar[bool] = False
    # The packages that it needs, by pip's names. Where one is missing, users are told to get it.
    requires: ClassVar[Sequence[str]] = ()
    # What the weights were trained on, in words. A model folder says so itself.
    training_data: ClassVar[str] = ""
    # The data that chose its design and defaults: a dataset by its name, other data in words.
    # A leaderboard of one of these datasets says that the score there is not independent.
    settings_chosen_on: ClassVar[Sequence[str]] = ()
    # `segment` takes the segmenter with the highest, unless it is told which.
    preference: ClassVar[int] = 0

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.cacheable = vars(cls).get("cacheable") is True
        doc = cls.__doc__  # dataclass would make one up from the defaults, paths included
        dataclass(cls, kw_only=True, eq=False).__doc__ = doc

    def __post_init__(self) -> None:
        require(self.name, self.requires)
        for name, declared in parameters_of(type(self)).items():
            setattr(self, name, declared.convert(getattr(self, name), self.name))

    def load(self, device: str = "cpu") -> None:  # noqa: B027 - most segmenters load nothing
        """Get ready to segment. It is called once in each process, with a torch device name."""

    def weights(self) -> Iterable[Path]:
        """Every file or folder that it reads, beyond its model and those that parameters name."""
        return ()

    @abstractmethod
    def segment(self, samples: Samples) -> Iterable[Segment]:
        """Segments of mono float32 audio at `sample_rate`, or a `Segmentation`.

        Time that no segment covers is background.
        """

    def segment_blocks(self, blocks: Iterator[Samples]) -> Iterable[Segment]:
        """The same for consecutive blocks. Override it to spare the memory for long recordings."""
        import numpy as np

        return self.segment(np.concatenate([np.empty(0, np.float32), *blocks]))


Found = TypeVar("Found", bound=Iterable[Segment], covariant=True)


class _Stages(Protocol[Found]):
    """Lets a type checker see that `segment` returns what a subclass's `decide` does."""

    sample_rate: ClassVar[int]

    def analyse(self, blocks: Iterator[Samples]) -> Frames: ...
    def decide(self, frames: Frames, duration: float) -> Found: ...


class TwoStageSegmenter(Segmenter):
    """A costly `analyse`, then a cheap `decide`. Tuning repeats only the second.

    There, `load` and `analyse` can read only the parameters that are declared with `analysis=True`.
    So no other can change the frames, and these are reused safely.
    """

    @abstractmethod
    def analyse(self, blocks: Iterator[Samples]) -> Frames:
        """Arrays and numbers by name, from consecutive blocks of mono float32 audio."""

    @abstractmethod
    def decide(self, frames: Frames, duration: float) -> Iterable[Segment]:
        """The segments of a recording of `duration` seconds. It must not change the frames."""

    def segment(self: _Stages[Found], samples: Samples) -> Found:
        return self.segment_blocks(iter([samples]))  # type: ignore[attr-defined, no-any-return]

    def segment_blocks(self: _Stages[Found], blocks: Iterator[Samples]) -> Found:
        sizes: list[int] = []

        def counted() -> Iterator[Samples]:
            for block in blocks:
                sizes.append(block.size)
                yield block

        frames = self.analyse(stream := counted())
        deque(stream, maxlen=0)
        return self.decide(frames, sum(sizes) / self.sample_rate)


def decision_parameters(cls: type[Segmenter]) -> frozenset[str]:
    """Those that can change while the frames stay: none, if it does more than the two stages."""
    for method in ("segment", "segment_blocks"):
        if getattr(cls, method) is not getattr(TwoStageSegmenter, method):
            return frozenset()
    return frozenset(p.name for p in parameters_of(cls).values() if not (p.analysis or p.training))


@dataclass(frozen=True)
class Example:
    """A recording to learn from. `read` decodes it anew, so a corpus need not fit in memory."""

    read: Callable[[], Samples]
    # In seconds.
    duration: float
    segments: Sequence[Segment] = ()


@dataclass(frozen=True)
class Training:
    """What `fit` learns from. Segments labelled `ignore` mark time to leave out of the loss."""

    labelled: Sequence[Example]
    unlabelled: Sequence[Example] = ()
    # The classes that the labels mark. Where one is missing, unlabelled time may belong to it.
    annotated: Sequence[str] = MAIN_CLASSES
    seed: int = 0
    device: str = "cpu"
    # A model folder of the same segmenter, to start from in place of random weights.
    start: Path | None = None


class TrainableSegmenter(Segmenter):
    """A segmenter that learns. breathbench records its training data in the model folder."""

    shipped_model: ClassVar[Path | None] = None
    needs_labels: ClassVar[bool] = True
    # Whether `fit` goes on from `Training.start`.
    adaptable: ClassVar[bool] = False
    # The packages that only `fit` needs.
    training_requires: ClassVar[Sequence[str]] = ()

    model: Path | None = parameter(
        None, "A folder from `breathbench train`, or the shipped model", analysis=True
    )

    @property
    def model_folder(self) -> Path:
        """The folder for `load` to read."""
        return require_model(self.model or self.shipped_model, self.name)

    @abstractmethod
    def fit(self, training: Training, folder: Path) -> None:
        """Learn, and write into `folder` all that `load` needs. `model.json` is breathbench's."""


def require_model(folder: Path | None, name: str) -> Path:
    if folder is None:
        raise InputError(
            f"{name} ships no model. Train one with `breathbench train` and pass "
            f"-s {name}:model=FOLDER, or add --train to `breathbench run`."
        )
    return folder
