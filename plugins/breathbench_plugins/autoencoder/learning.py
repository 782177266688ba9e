"""Training: reconstruct noisy excerpts of spectrograms, then cluster the latent frames."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans
from torch import nn

import breathbench
from breathbench import IGNORE, Example, InputError, Training
from breathbench_plugins.autoencoder import codebook
from breathbench_plugins.autoencoder.codebook import CONTEXT, LAYERS, Codebook
from breathbench_plugins.common.bands import COUNT, Bands
from breathbench_plugins.common.stream import Floats

# Frames in an excerpt, between its two margins of CONTEXT.
LENGTH = 64
# Seconds kept in memory, which take about 130 MB.
BUDGET = 7200
_WIDTH = 48
_BATCH = 16
_RATE = 4e-3
_NOISE = 0.1
# Excerpts whose frames are clustered.
_CLUSTERED = 1500


class Network(nn.Module):
    def __init__(self, latent: int) -> None:
        super().__init__()
        widths = (2 * COUNT, _WIDTH, _WIDTH, latent)
        layers: list[nn.Module] = []
        for index, (size, dilation) in enumerate(LAYERS):
            layers += [nn.Conv1d(widths[index], widths[index + 1], size, 1, 0, dilation), nn.ReLU()]
        self.encoder = nn.Sequential(*layers[:-1])
        # Kernels of size 1, so that each frame is rebuilt from its own latent frame alone.
        self.decoder = nn.Sequential(
            nn.Conv1d(latent, _WIDTH, 1), nn.ReLU(), nn.Conv1d(_WIDTH, 2 * COUNT, 1)
        )

    def loss(self, clean: torch.Tensor, noise: torch.Tensor) -> torch.Tensor:
        rebuilt = self.decoder(self.encoder(clean + noise))
        return nn.functional.mse_loss(rebuilt, clean[..., CONTEXT:-CONTEXT])


def learn(training: Training, *, latent: int, clusters: int, steps: int) -> Codebook:
    rng = np.random.default_rng(training.seed)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(training.seed)
        network = Network(latent)
    if training.start is not None:
        start = Codebook.read(training.start)
        if (size := start.centres.shape[1]) != latent:
            raise InputError(f"{training.start} has another size. Use autoencoder:latent={size}.")
        network.load_state_dict({name: torch.tensor(w) for name, w in start.network.items()})
    features, traits = draw_excerpts([*training.labelled, *training.unlabelled], rng)

    network.to(training.device)
    optimiser = torch.optim.Adam(network.parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in breathbench.progress(range(steps), "Training"):
        clean = features[rng.integers(len(features), size=_BATCH)]
        noise = _NOISE * rng.standard_normal(clean.shape, np.float32)
        batch = torch.from_numpy(np.stack([clean, noise])).to(training.device).mT
        optimiser.zero_grad()
        torch.autograd.backward(network.loss(*batch))
        optimiser.step()
        schedule.step()
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}

    chosen = rng.permutation(len(features))[:_CLUSTERED]
    latents = np.concatenate(codebook.encode(weights, features[chosen].astype(np.float32)))
    return Codebook(weights, *_clustered(latents, np.concatenate(traits[chosen]), clusters, rng))


def _clustered(
    latents: Floats, traits: Floats, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The centres of the clusters that have members, and their members' median traits."""
    first = rng.choice(latents, min(count, len(latents)), replace=False)
    centres, _ = kmeans(latents, first, thresh=1e-4)
    members = codebook.nearest(latents, centres)
    used = np.unique(members)
    return centres[used], np.stack([np.median(traits[members == each], axis=0) for each in used])


def draw_excerpts(
    examples: Sequence[Example], rng: np.random.Generator
) -> tuple[NDArray[np.float16], Floats]:
    """Features and, without the margins, traits, drawn evenly from a corpus of any size.

    Each recording is read once. Its labels only say which time to ignore.
    """
    share = BUDGET / max(BUDGET, sum(example.duration for example in examples))
    size = LENGTH + 2 * CONTEXT
    features, traits = [], []
    for example in breathbench.progress(examples, "Reading"):
        bands = Bands([example.read()])
        count = len(bands.audible)
        ignored = breathbench.frame_labels(example.segments, hop=bands.hop, count=count)[IGNORE]
        frames = np.arange(0, count - size + 1, LENGTH)[:, None] + np.arange(size)
        usable = bands.audible[frames].any(axis=1) & ~ignored[frames].any(axis=1)
        frames = frames[usable & (rng.random(len(frames)) < share)]
        if frames.size:
            table = np.concatenate(list(codebook.features(bands)), dtype=np.float16)
            features.append(table[frames])
            traits.append(codebook.traits(bands)[frames[:, CONTEXT:-CONTEXT]])
    if not features:
        raise InputError(
            f"autoencoder: no recording has {size / 100:g} s of sound outside its ignored time. "
            "Train it on longer recordings."
        )
    return np.concatenate(features), np.concatenate(traits)
