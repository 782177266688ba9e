"""Finding, decoding and degrading audio. Reading labels imports this file, so it stays light."""

from typing import Literal, TypeAlias

from breathbench.core.errors import InputError

SAMPLE_RATE = 16_000
"""The rate in Hz at which audio is read, unless a caller or a segmenter asks for another."""

# A channel's number, from 1, or "mix" for all of them even if they hold different sound.
Channel: TypeAlias = int | Literal["mix"]


def check_channel(channel: Channel | None) -> None:
    if channel not in (None, "mix") and not (type(channel) is int and channel >= 1):
        raise InputError(f"A channel is a number from 1 (the left), or mix, not {channel!r}.")
