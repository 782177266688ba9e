"""The training loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

import breathbench
from breathbench_plugins.common.stream import Floats
from breathbench_plugins.neural.model import Model, Settings
from breathbench_plugins.neural.network import Network, restore
from breathbench_plugins.neural.targets import ANY, Targets

# A few minutes of labels need more passes than hours do.
LEAST_STEPS = 100
_DECAY = 0.05
_MOMENTUM = 0.95  # Muon's


class Excerpt(NamedTuple):
    features: Floats
    targets: Targets
    weights: Floats


@contextmanager
def seeded(seed: int, stage: int, device: str = "cpu") -> Iterator[np.random.Generator]:
    """Randomness for one stage of training, whatever came before. torch's is restored after."""
    random = np.random.default_rng([seed % 2**64, stage])
    # Only the device in use is touched: another may be visible, yet unusable.
    gpus = [torch.device(device)] if device.startswith("cuda") else []
    with torch.random.fork_rng(gpus), torch.backends.cudnn.flags(enabled=True, deterministic=True):
        torch.manual_seed(int(random.integers(2**63)))
        yield random


def starting_point(
    training: breathbench.Training, build: Callable[..., Network], new: Settings
) -> tuple[Network, Settings]:
    """The model to go on from, or else random weights with the `new` settings."""
    if training.start:
        model = Model(training.start, new.segmenter)
        return restore(model, build, training.device), model.settings
    with seeded(training.seed, 0):
        return build(**new.architecture), new


def step_count(frames: float, per_step: float) -> int:
    return max(math.ceil(frames / per_step), LEAST_STEPS)


def optimise(
    network: Network,
    draw: Callable[[np.random.Generator], Sequence[Excerpt]],
    training: breathbench.Training,
    number: int,
    steps: int,
    rate: float,
    *,
    muon: bool = False,
    bfloat16: bool = False,
) -> None:
    """A round of AdamW on the batches from `draw`. Round 0 is the supervised one.

    The rate rises for a tenth of the steps, then decays. `muon` takes over the large matrices.
    """
    device, title = torch.device(training.device), f"Round {number}" if number else "Supervised"
    network.to(device).train()
    large = [w for w in network.parameters() if muon and w.ndim > 1 and w.numel() > 2000]
    momenta = {weight: torch.zeros_like(weight) for weight in large}
    rest = [w for w in network.parameters() if w not in momenta]
    adamw = torch.optim.AdamW(rest, rate, weight_decay=_DECAY, fused=True)
    with seeded(training.seed, 1 + number, training.device) as random:
        for step in breathbench.progress(range(steps), title):
            done = (step + 0.5) / steps
            adamw.param_groups[0]["lr"] = now = rate * min(10 * done, (1 - done) / 0.9)
            parts = zip(*draw(random), strict=True)
            features, targets, weights = (torch.from_numpy(np.stack(p)).to(device) for p in parts)
            network.zero_grad()
            with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
                logits = network(features)
            torch.autograd.backward(loss(logits.float(), targets, weights))
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            adamw.step()
            for weight, momentum in momenta.items():
                _muon(weight, momentum, now, torch.bfloat16 if bfloat16 else torch.float32)


def loss(logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The weighted mean of minus the log probability that a frame is in its target's classes."""
    bits = 1 << torch.arange(logits.shape[-1], device=logits.device)
    allowed = logits.masked_fill(targets[..., None] & bits == 0, -torch.inf)
    weights = weights * (targets != ANY)
    surprise = logits.logsumexp(dim=-1) - allowed.logsumexp(dim=-1)
    return (weights * surprise).sum() / weights.sum().clamp(min=1)


@torch.no_grad()
def _muon(weight: torch.Tensor, momentum: torch.Tensor, rate: float, dtype: torch.dtype) -> None:
    """A step along the orthogonal matrix nearest to the momentum, about as far as AdamW's.

    This is Muon (Jordan et al., 2024). torch's own takes no convolution, and works only in 16 bits.
    """
    assert weight.grad is not None
    momentum.lerp_(weight.grad, 1 - _MOMENTUM)
    step = _orthogonal(weight.grad.lerp(momentum, _MOMENTUM).flatten(1).to(dtype))
    weight.mul_(1 - rate * _DECAY)
    weight.sub_(step.reshape(weight.shape), alpha=0.2 * rate * max(step.shape) ** 0.5)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(5):  # a polynomial that drives every singular value towards 1
        gram = matrix @ matrix.T
        gram = gram.addmm(gram, gram, beta=-4.775, alpha=2.0315)
        matrix = matrix.addmm(gram, matrix, beta=3.4445)
    return matrix
