"""A trained model: the network and the clusters of its latent frames. It runs without torch."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from breathbench import InputError, atomic_write
from breathbench_plugins.common.bands import CENTRES, Bands
from breathbench_plugins.common.filterbank import decibels
from breathbench_plugins.common.stream import Floats, windows

FILE = "autoencoder.safetensors"
# The encoder's convolutions: kernel size and dilation. The receptive field is 13 frames.
LAYERS = ((5, 1), (5, 2), (1, 1))
CONTEXT = sum(size // 2 * dilation for size, dilation in LAYERS)
_BATCH = 1024


def features(bands: Bands) -> Iterator[Floats]:
    """Each band's level relative to speech, then over its own noise floor, scaled to -1..1."""
    floors = np.array([bands.floor(decibels(bands.between(f, f + 1))) for f in CENTRES], np.float32)
    for level in map(decibels, bands.chunks):
        # The square root gives more of the range to faint sounds, such as breaths.
        views = [level.clip(-60, 0) / 30 + 1, np.sqrt((level - floors).clip(0, 40) / 10) - 1]
        # Rounded to half precision, in which training keeps them.
        yield np.concatenate(views, axis=1, dtype=np.float16).astype(np.float32)


def traits(bands: Bands) -> Floats:
    """Each frame's level, rise and voicing, by which the clusters are named."""
    return np.stack([bands.level(), bands.rise(), bands.voicing()], axis=1)


def encode(network: Mapping[str, Floats], values: Floats) -> Floats:
    """The encoder, on (..., frames, features). CONTEXT frames are lost at each end."""
    for layer, (size, dilation) in enumerate(LAYERS):
        weight, bias = (network[f"encoder.{2 * layer}.{part}"] for part in ("weight", "bias"))
        count = values.shape[-2] - (size - 1) * dilation
        inputs = np.maximum(values, 0) if layer else values
        values = bias + sum(
            inputs[..., tap * dilation :, :][..., :count, :] @ weight[..., tap].T.copy()
            for tap in range(size)
        )
    return values


def nearest(latents: Floats, centres: Floats) -> NDArray[np.intp]:
    return np.asarray(np.argmin((centres**2).sum(axis=1) - 2 * latents @ centres.T, axis=1))


@dataclass(frozen=True)
class Codebook:
    network: Mapping[str, Floats]
    centres: Floats
    # By cluster: the median `traits` of its frames in training.
    traits: Floats
    # The loudest breath, in dB relative to speech.
    max_level: float = -6.0

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            arrays = safetensors.numpy.load_file(folder / FILE)
            level = float(arrays.pop("max_level", -12))  # what release 0.1.0 used, and did not save
            return cls(arrays, arrays.pop("centres"), arrays.pop("traits"), level)
        except (OSError, KeyError, safetensors.SafetensorError) as error:
            raise InputError(
                f"{folder / FILE}: cannot be read as an autoencoder ({error}). "
                "Give a folder that `breathbench train -s autoencoder` wrote."
            ) from error

    def write(self, folder: Path) -> None:
        arrays = {**self.network, "centres": self.centres, "traits": self.traits}
        arrays["max_level"] = np.array(self.max_level, np.float32)
        atomic_write(folder / FILE, safetensors.numpy.save(arrays))

    def traits_of(self, bands: Bands) -> Floats:
        """The median level, rise and voicing of each frame's cluster, with shape (3, frames)."""
        clusters = []
        for window, kept in windows(features(bands), _BATCH, CONTEXT):
            padded = np.pad(window, ((CONTEXT, CONTEXT), (0, 0)), mode="edge")
            clusters.append(nearest(encode(self.network, padded)[kept], self.centres))
        return self.traits[np.concatenate(clusters)].T
