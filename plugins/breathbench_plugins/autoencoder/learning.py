"""Training: reconstruct noisy spectrograms, then cluster the latent frames."""

import numpy as np
import torch
from scipy.cluster.vq import kmeans
from torch import nn

import breathbench
from breathbench import InputError, Training
from breathbench_plugins.autoencoder.codebook import CONTEXT, LAYERS, Codebook, encode, nearest
from breathbench_plugins.autoencoder.excerpts import Excerpts, draw_excerpts
from breathbench_plugins.common.bands import COUNT
from breathbench_plugins.common.stream import Floats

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
    excerpts = draw_excerpts([*training.labelled, *training.unlabelled], rng)

    network.to(training.device)
    optimiser = torch.optim.Adam(network.parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in breathbench.progress(range(steps), "Training"):
        clean = excerpts.features[rng.integers(len(excerpts.features), size=_BATCH)]
        noise = _NOISE * rng.standard_normal(clean.shape, np.float32)
        batch = torch.from_numpy(np.stack([clean, noise])).to(training.device).mT
        optimiser.zero_grad()
        torch.autograd.backward(network.loss(*batch))
        optimiser.step()
        schedule.step()
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    return _clustered(weights, excerpts, clusters, rng)


def _clustered(
    network: dict[str, Floats], excerpts: Excerpts, count: int, rng: np.random.Generator
) -> Codebook:
    chosen = rng.permutation(len(excerpts.features))[:_CLUSTERED]
    latents = np.concatenate(encode(network, excerpts.features[chosen].astype(np.float32)))
    traits = np.concatenate(excerpts.traits[chosen])
    first = rng.choice(latents, min(count, len(latents)), replace=False)
    centres, _ = kmeans(latents, first, thresh=1e-4)
    members = nearest(latents, centres)
    used = np.unique(members)
    medians = np.stack([np.median(traits[members == cluster], axis=0) for cluster in used])
    return Codebook(network, centres[used], medians)
