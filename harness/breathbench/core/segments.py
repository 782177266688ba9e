"""Labelled stretches of time: what label files hold and what segmenters return."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Final, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The labels of segments.
BREATH: Final = "breath"
SPEECH: Final = "speech"
COUGH: Final = "cough"
# Time in a reference that is neither scored nor learnt from.
IGNORE: Final = "ignore"


class SoundClass(NamedTuple):
    """A kind of sound that segmenters return, label files carry and the scorer scores."""

    name: str
    # Its colour in pictures and pages.
    colour: str
    # What else people call it in label files, in lower case and without spaces or hyphens.
    synonyms: str = ""
    # Scored only where the reference marks it, and never a part of `overall`.
    optional: bool = False


SOUND_CLASSES: Final = (
    SoundClass(
        BREATH,
        "#d55e00",
        "breaths breathe breathing inhale inhalation inspiration inbreath breathin breathein "
        "exhale exhalation expiration outbreath breathout breatheout",
    ),
    SoundClass(SPEECH, "#56b4e9", "speaking talk talking"),
    SoundClass(COUGH, "#009e73", "coughs coughing", optional=True),
)
CLASSES: Final = tuple(sound.name for sound in SOUND_CLASSES)
MAIN_CLASSES: Final = tuple(sound.name for sound in SOUND_CLASSES if not sound.optional)

MICROSECONDS: Final = 1_000_000
# Rounding and codec padding put a label this far outside its audio, in microseconds.
OVERHANG: Final = 50_000
# Seconds. Far beyond any recording: a later time is in another unit.
LATEST_TIME: Final = 1_000_000


class Segment(NamedTuple):
    """Seconds from the start of the recording, and `breath`, `speech`, `cough` or `ignore`.

    >>> start, end, label = Segment(1.25, 1.5, BREATH)
    >>> end - start
    0.25
    """

    start: float
    end: float
    label: str


@dataclass(frozen=True, eq=False)
class Segmentation(Sequence[Segment]):
    """Segments with, optionally, each class's probability by frame. It compares as a list does.

    Frame `i` is centred on `offset + i * hop` seconds.
    """

    segments: Sequence[Segment]
    probabilities: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    hop: float = 0.01
    offset: float = 0.0

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, index: Any) -> Any:
        return self.segments[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


def checked_segment(start: float, end: float, label: str, duration: float | None = None) -> Segment:
    """A segment clipped to its audio. A ValueError says what is wrong; the caller adds where."""
    if not (abs(start) <= LATEST_TIME and abs(end) <= LATEST_TIME):
        raise ValueError(f"{start} to {end} is not a time in a recording. Give times in seconds")
    first, last = round(start * MICROSECONDS), round(end * MICROSECONDS)
    if last < first:
        raise ValueError(f"the end ({end} s) is before the start ({start} s). Swap or correct them")
    if first < -OVERHANG:
        raise ValueError(f"the start ({start} s) is before the audio begins. Times count from 0")
    limit = round((LATEST_TIME if duration is None else duration) * MICROSECONDS)
    if last > limit + OVERHANG:
        raise ValueError(
            f"the end ({end} s) is past the end of the audio ({limit / MICROSECONDS:g} s). "
            "Check that the times are in seconds and belong to this recording"
        )
    if first < 0 or last > limit:
        first, last = min(max(first, 0), limit), min(max(last, 0), limit)
    return Segment(first / MICROSECONDS, last / MICROSECONDS, label)
