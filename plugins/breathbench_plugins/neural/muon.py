"""The Muon optimiser (Jordan et al., 2024). torch's own takes no convolution's weights."""

from collections.abc import Iterable

import torch

# A polynomial that drives every singular value towards 1.
_A, _B, _C = 3.4445, -4.775, 2.0315
_MOMENTUM = 0.95


class Muon:
    """Steps along the orthogonal matrix nearest to the momentum, about as far as AdamW would."""

    def __init__(self, weights: Iterable[torch.Tensor], decay: float, dtype: torch.dtype) -> None:
        self._momenta = [(weight, torch.zeros_like(weight)) for weight in weights]
        self._decay, self._dtype = decay, dtype

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, momentum in self._momenta:
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            step = _orthogonal(weight.grad.lerp(momentum, _MOMENTUM).flatten(1).to(self._dtype))
            weight.mul_(1 - rate * self._decay)
            weight.sub_(step.reshape(weight.shape), alpha=0.2 * rate * max(step.shape) ** 0.5)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=_B, alpha=_C), matrix, beta=_A)
    return matrix
