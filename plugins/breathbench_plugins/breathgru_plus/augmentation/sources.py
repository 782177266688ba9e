"""A labelled recording, measured once for all that is later made from it."""

from dataclasses import dataclass

import numpy as np

from breathbench import Samples
from breathbench_plugins.breathgru_plus.augmentation.signals import (
    FREQUENCIES,
    Spectrum,
    power_spectra,
    rms,
    spectrum_of,
)
from breathbench_plugins.neural.spectrum import STEP
from breathbench_plugins.neural.store import Stored
from breathbench_plugins.neural.targets import BREATH, SPEECH, Targets, runs

# A breath is worth pasting with this many frames, and this many times the floor's amplitude.
_SHORTEST = 15
_CLEAR = 3


@dataclass(frozen=True)
class Clip:
    samples: Stored
    span: slice

    def read(self) -> Samples:
        return self.samples[self.span]


@dataclass(frozen=True)
class Source:
    samples: Stored
    targets: Targets
    # Of its speech, or of all of it where none is labelled.
    level: float
    room_tone: Spectrum
    clear_breaths: list[Clip]

    @classmethod
    def measure(cls, stored: Stored, targets: Targets) -> "Source":
        samples = stored[:]
        spectra = power_spectra(samples)
        # In logs, or a hum would decide which frames are the quiet ones.
        quietest = np.argsort(np.log(spectra + 1e-20).mean(axis=1))[: 1 + len(spectra) // 25]
        tone = np.sqrt(spectra[quietest].mean(axis=0))
        speech = samples[np.repeat(targets == SPEECH, STEP)[: len(samples)]]
        spans = [
            slice(a * STEP, b * STEP) for a, b in runs(targets == BREATH) if b - a >= _SHORTEST
        ]
        band = (FREQUENCIES > 400) & (FREQUENCIES < 5000)
        clear = [
            Clip(stored, span)
            for span in spans
            if spectrum_of(samples[span])[band].mean() > _CLEAR * tone[band].mean()
        ]
        return cls(stored, targets, rms(speech if len(speech) else samples), tone, clear)
