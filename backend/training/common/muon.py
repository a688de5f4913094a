"""The Muon optimizer (Jordan et al. 2024), with its steps scaled to match AdamW's.

torch's own Muon always computes in bfloat16, which a CPU without native support has to emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from ...runtime.devices import mixed_precision

_MOMENTUM = 0.95
_ROUNDS, _LINEAR, _CUBIC, _QUINTIC = 5, 3.4445, -4.7750, 2.0315


class Muon(torch.optim.Optimizer):
    """Updates each matrix along its Nesterov momentum, approximately orthogonalized."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, lr: float = 1e-3) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: object = None) -> None:  # type: ignore[override]
        """Update every matrix that has a gradient."""
        (group,) = self.param_groups
        for matrix in (each for each in group["params"] if each.grad is not None):
            if matrix not in self.state:
                self.state[matrix] = {"momentum_buffer": torch.zeros_like(matrix)}
            momentum = self.state[matrix]["momentum_buffer"].lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = _orthogonalized(matrix.grad.lerp(momentum, _MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(direction, alpha=0.2 * group["lr"] * max(matrix.shape) ** 0.5)


def _orthogonalized(matrix: Tensor) -> Tensor:
    """Return the matrix with its singular values brought near to 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalized(matrix.T).T
    wide = matrix / matrix.norm().clamp(min=1e-7)
    with mixed_precision(matrix.device):
        for _ in range(_ROUNDS):
            square = wide @ wide.T
            wide = wide.addmm(square.addmm(square, square, beta=_CUBIC, alpha=_QUINTIC), wide, beta=_LINEAR)
    return wide
