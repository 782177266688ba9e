"""The training loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

import breathbench
from breathbench_plugins.neural.layers import Network
from breathbench_plugins.neural.muon import Muon
from breathbench_plugins.neural.spectrum import Frames
from breathbench_plugins.neural.targets import ANY, Targets

# A few minutes of labels need more passes than hours do.
LEAST_STEPS = 100
_DECAY = 0.05


class Excerpt(NamedTuple):
    features: Frames
    targets: Targets
    weights: NDArray[np.float32]


@contextmanager
def seeded(seed: int, stage: int, device: str = "cpu") -> Iterator[np.random.Generator]:
    """Randomness for one stage of training, whatever came before. torch's is restored after."""
    random = np.random.default_rng([seed % 2**64, stage])
    # Only the device in use is touched: another may be visible, yet unusable.
    gpus = [torch.device(device)] if device.startswith("cuda") else []
    with torch.random.fork_rng(gpus), torch.backends.cudnn.flags(enabled=True, deterministic=True):
        torch.manual_seed(int(random.integers(2**63)))
        yield random


def step_count(frames: float, per_step: float) -> int:
    return max(math.ceil(frames / per_step), LEAST_STEPS)


def optimise(
    network: Network,
    draw: Callable[[], Sequence[Excerpt]],
    *,
    steps: int,
    rate: float,
    device: str,
    description: str,
    muon: bool = False,
    bfloat16: bool = False,
) -> None:
    """AdamW on the batches from `draw`. The rate rises for a tenth of the steps, then decays.

    With `muon`, that takes over the large weight matrices.
    """
    network.to(device).train()
    large = [w for w in network.parameters() if muon and w.ndim > 1 and w.numel() > 2000]
    rest = [w for w in network.parameters() if all(w is not other for other in large)]
    adamw = torch.optim.AdamW(rest, rate, weight_decay=_DECAY, fused=True)
    matrices = Muon(large, _DECAY, torch.bfloat16 if bfloat16 else torch.float32)
    for step in breathbench.progress(range(steps), description):
        done = (step + 0.5) / steps
        adamw.param_groups[0]["lr"] = now = rate * min(10 * done, (1 - done) / 0.9)
        features, targets, weights = (
            torch.from_numpy(np.stack(part)).to(device) for part in zip(*draw(), strict=True)
        )
        network.zero_grad()
        with (
            torch.autocast(torch.device(device).type, torch.bfloat16) if bfloat16 else nullcontext()
        ):
            logits = network(features)
        torch.autograd.backward(loss(logits.float(), targets, weights))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        adamw.step()
        matrices.step(now)


def loss(logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The weighted mean of minus the log probability that a frame is in its target's classes."""
    bits = 1 << torch.arange(logits.shape[-1], device=logits.device)
    allowed = logits.masked_fill(targets[..., None] & bits == 0, -torch.inf)
    weights = weights * (targets != ANY)
    surprise = logits.logsumexp(dim=-1) - allowed.logsumexp(dim=-1)
    return (weights * surprise).sum() / weights.sum().clamp(min=1)
