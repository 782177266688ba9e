"""One recording: phrases with breaths and silent pauses between them, in a room."""

from collections.abc import Sequence

import numpy as np

from breathbench import BREATH, SAMPLE_RATE, SPEECH, Segment
from demo_generator.sound import Signal, amplitude, room_tone, synthesise_breath

# The ranges of a breath's RMS in dB relative to the speech, and of its length in seconds.
BREATHING = {
    "quiet": ((-33, -26), (0.25, 0.45)),
    "loud": ((-20, -12), (0.35, 0.65)),
    "wheezy": ((-23, -14), (0.45, 0.8)),
}
# The room tone's RMS in dB relative to the speech, and that of mains hum relative to the tone.
ROOMS = {"booth": (-52, -40), "office": (-44, -8), "ward": (-38, -14)}


def compose(
    rng: np.random.Generator, phrases: Sequence[Signal], breathing: str, room: str
) -> tuple[Signal, list[Segment]]:
    """The sound and its labels. The phrases have an RMS of 1, and one pause holds no breath."""
    levels, lengths = BREATHING[breathing]
    parts: list[tuple[Signal, str | None]] = []

    def pause(shortest: float, longest: float) -> None:
        milliseconds = round(1000 * rng.uniform(shortest, longest))
        parts.append((np.zeros(milliseconds * SAMPLE_RATE // 1000), None))

    silent = rng.integers(1, len(phrases))
    pause(0.2, 0.4)
    for index, phrase in enumerate(phrases):
        if index == silent:
            pause(0.3, 0.7)
        elif index or rng.random() < 0.3:  # some readers breathe before they begin
            pause(0.04, 0.16)
            seconds = round(rng.uniform(*lengths), 3)
            breath = synthesise_breath(rng, seconds, wheezy=breathing == "wheezy")
            parts.append((breath * amplitude(rng.uniform(*levels)), BREATH))
            pause(0.03, 0.1)
        parts.append((phrase * amplitude(rng.uniform(-2, 2)), SPEECH))
    pause(0.2, 0.4)

    times = (np.cumsum([0, *(len(sound) for sound, _ in parts)]) / SAMPLE_RATE).tolist()
    labels = [Segment(times[i], times[i + 1], label) for i, (_, label) in enumerate(parts) if label]
    dry = np.concatenate([sound for sound, _ in parts])
    return dry + room_tone(rng, len(dry), *ROOMS[room]), labels
