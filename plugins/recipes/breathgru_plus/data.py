"""Which readers and noises the shipped model hears, and which are kept to test it."""

from dataclasses import replace
from pathlib import Path

import breathbench
from recipes.corpus import librispeech


def readers(folder: Path, *, held_out: bool) -> breathbench.Dataset:
    """The readers whose number ends in 0 are held out."""
    whole = librispeech(folder)
    return whole.only(r for r in whole.recordings if str(r.speaker).endswith("0") == held_out)


def noises(folder: Path, *, held_out: bool) -> breathbench.Dataset:
    """Every second clip in order of name is held out. Their labels mark nothing."""
    whole = breathbench.load_dataset(folder)
    clips = sorted(whole.recordings, key=lambda clip: clip.id)[held_out::2]
    return whole.only(replace(clip, reference=()) for clip in clips)
