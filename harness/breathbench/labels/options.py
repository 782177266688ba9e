"""The options with which a user says how label files are to be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from breathbench.audio import Channel, check_channel


@dataclass(frozen=True)
class Reading:
    """How to read a user's files. Flags and the card fill it; a result records it for `check`.

    Attributes:
        labels: A label as written -> a class of sound, `ignore` or `background`. The key `*`
            maps all the labels that are neither mapped nor usual.
        tiers: `NAME` reads only that tier; `NAME=CLASS` gives its labelled intervals one class.
        speakers: Where speaker ids come from when no manifest has them: `folder`, or a pattern
            for file names such as `{speaker}_*`.
        columns: What a table's columns hold. Either all of them in order, with `-` for one to
            pass over (`-,start,end,label`), or by the header's names (`start=From,label=Sound`).
        time_unit: The unit of times whose file states none: `s`, `ms`, `us`, `100ns`, `min`, or
            a rate such as `16000Hz` for samples or frames.
        channel: The audio channel to use, from 1 (the left), or `mix` for all. Without it,
            channels are mixed unless they hold different sound.

    >>> Reading({"b": "breath"}, columns="-,start,end,label", time_unit="ms").time_unit
    'ms'
    """

    labels: Mapping[str, str] = field(default_factory=dict)
    tiers: tuple[str, ...] = ()
    speakers: str | None = None
    columns: str | None = None
    time_unit: str | None = None
    channel: Channel | None = None

    def __post_init__(self) -> None:
        check_channel(self.channel)
