"""Measures of breathing and phrasing, from one recording's segments."""

from collections.abc import Collection, Iterable
from math import nan
from typing import NamedTuple

import numpy as np

from breathbench.core.segments import (
    BREATH,
    COUGH,
    IGNORE,
    MICROSECONDS,
    SOUND_CLASSES,
    SPEECH,
    Segment,
)
from breathbench.scoring.events import Events, Integers, events_by_label


class Measure(NamedTuple):
    # With its unit.
    title: str
    # The classes that the labels must mark for it to mean anything.
    needs: tuple[str, ...] = (BREATH, SPEECH)


# The columns of `summarise` that depend on where the sounds are.
MEASURES = {
    "breaths": Measure("Breaths", (BREATH,)),
    "breaths_per_minute": Measure("Breaths per minute"),
    "breath_mean_s": Measure("Mean breath length (s)", (BREATH,)),
    "breath_median_s": Measure("Median breath length (s)", (BREATH,)),
    "phrases": Measure("Phrases"),
    "phrase_mean_s": Measure("Mean phrase length (s)"),
    "phrase_median_s": Measure("Median phrase length (s)"),
    "breath_share": Measure("Breath share of time", (BREATH,)),
    "speech_share": Measure("Speech share of time", (SPEECH,)),
    "other_share": Measure("Other share of time"),
    "coughs": Measure("Coughs", (COUGH,)),
}


def unmarked_measures(marked: Collection[str]) -> set[str]:
    """The measures that labels of only these classes cannot give."""
    return {name for name, measure in MEASURES.items() if not set(measure.needs) <= set(marked)}


def sounds_of(segments: Iterable[Segment]) -> tuple[dict[str, Events], Events]:
    """Each class's events outside the ignored time, and that time. Speech gives way to the rest."""
    events = events_by_label({"": segments})
    ignored = events.pop(IGNORE)
    sounds = {label: found.scored(ignored) for label, found in events.items()}
    for label in sounds.keys() - {SPEECH}:
        sounds[SPEECH] = sounds[SPEECH].without(sounds[label])
    return sounds, ignored


def summarise(segments: Iterable[Segment], duration: float) -> dict[str, float]:
    """Counts, rates a minute, lengths in seconds and shares of time, for `duration` seconds.

    Time that is labelled `ignore` is cut out as in scoring, and rates and shares are of the rest.
    `breaths` counts sounds. In `breaths_per_minute`, sounds with no speech between them count once,
    so it is the rate of pauses for breath. A phrase runs from its first speech to its last, and a
    breath, a cough or ignored time ends it. A value with nothing to measure is NaN.

    >>> row = summarise([(0, 9, "speech"), (9, 10, "breath"), (30, 60, "ignore")], 60)
    >>> row["breaths_per_minute"], row["phrase_mean_s"], row["speech_share"]
    (2.0, 9.0, 0.3)
    """
    sounds, ignored = sounds_of(segments)
    speech, breaths = sounds.pop(SPEECH), sounds[BREATH]

    breaks = np.sort(np.concatenate([found.starts for found in (ignored, *sounds.values())]))
    opens = np.diff(np.searchsorted(breaks, speech.starts), prepend=-1) > 0
    phrases = speech.ends[np.roll(opens, -1)] - speech.starts[opens]
    pauses = np.unique(np.searchsorted(speech.starts, breaths.starts)).size

    length = round(duration * MICROSECONDS)
    left_out = int((ignored.ends.clip(max=length) - ignored.starts.clip(max=length)).sum())
    kept = length - left_out or nan
    breath_share, speech_share = (int(found.lengths.sum()) / kept for found in (breaths, speech))
    row = {
        "duration_s": duration,
        "breaths": breaths.starts.size,
        "breaths_per_minute": 60 * MICROSECONDS * pauses / kept if phrases.size else nan,
        **_lengths("breath", breaths.lengths),
        "phrases": phrases.size,
        **_lengths("phrase", phrases),
        "breath_share": breath_share,
        "speech_share": speech_share,
        "other_share": max(1 - breath_share - speech_share, 0.0),
        **{f"{c.name}s": sounds[c.name].starts.size for c in SOUND_CLASSES if c.optional},
        "ignored_s": left_out / MICROSECONDS,
    }
    return {name: round(value, 6) for name, value in row.items()}


def _lengths(name: str, lengths: Integers) -> dict[str, float]:
    seconds = lengths / MICROSECONDS if lengths.size else [nan]
    return {
        f"{name}_mean_s": float(np.mean(seconds)),
        f"{name}_median_s": float(np.median(seconds)),
    }
