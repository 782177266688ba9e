"""The warning for a recording in which breaths could not have been heard."""

from collections.abc import Mapping

from breathbench.core.errors import by_reason
from breathbench.core.messages import note

# In dB. plugins/recipes/noise_limit.py measures it, and docs/measures.md gives the result.
LOWEST_SNR = 25


def noise_warning(snr_db: float | None) -> str:
    """The warning for this signal-to-noise ratio, or an empty string."""
    if snr_db is None:
        return "no sound"
    noisy = f"too noisy to hear faint breaths (signal-to-noise ratio under {LOWEST_SNR} dB)"
    return noisy if snr_db < LOWEST_SNR else ""


def note_noise(ratios: Mapping[str, float | None]) -> None:
    """Name the recordings that have a warning, given each one's ratio."""
    warned = {name: text for name in sorted(ratios) if (text := noise_warning(ratios[name]))}
    for line in by_reason(warned):
        note(f"Warning for {line}.")
