"""Muon on the matrices and Adam on the biases, with their state as named tensors."""

import math

import torch
from torch import Tensor, nn

from .settings import Recipe

MAX_GRADIENT_NORM = 1.0
_MOMENTUM = 0.95


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value toward one, by five steps of Muon's Newton-Schulz iteration.

    `torch.optim.Muon` always uses bfloat16, which is thirty times slower on a CPU that lacks it.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    has_bfloat16 = matrix.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16")
    x = matrix.bfloat16() if has_bfloat16 else matrix
    x = x / x.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Optimiser:
    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        self.recipe, self.parameters = recipe, dict(model.named_parameters())
        self.biases = {name: bias for name, bias in self.parameters.items() if name.endswith("bias")}
        self.momenta = {name: torch.zeros_like(p) for name, p in self.parameters.items() if name not in self.biases}
        self.adam = torch.optim.Adam(self.biases.values(), betas=(0.9, 0.99))

    @torch.no_grad()
    def step(self, rate_factor: float, loss: float) -> bool:
        """Apply and clear the gradients. If they or the loss are not finite, only clear them and return False."""
        finite = math.isfinite(loss + nn.utils.clip_grad_norm_(self.parameters.values(), MAX_GRADIENT_NORM).item())
        rate = self.recipe.learning_rate * rate_factor
        if finite:
            self.adam.param_groups[0]["lr"] = 2 * rate
            self.adam.step()
        for name, parameter in self.parameters.items():
            if finite and name in self.momenta and parameter.grad is not None:
                momentum = self.momenta[name].lerp_(parameter.grad, 1 - _MOMENTUM)
                direction = orthogonalise(parameter.grad.lerp(momentum, _MOMENTUM))
                as_large_as_adams = 0.2 * math.sqrt(max(parameter.shape))
                parameter.mul_(1 - rate * self.recipe.weight_decay).add_(direction, alpha=-rate * as_large_as_adams)
            parameter.grad = None
        return finite

    def state(self) -> dict[str, Tensor]:
        adam = {f"{name}.{key}": x for name, bias in self.biases.items() for key, x in self.adam.state[bias].items()}
        return adam | {f"{name}.momentum": momentum for name, momentum in self.momenta.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        for name, momentum in self.momenta.items():
            momentum.copy_(tensors[f"{name}.momentum"])
        keys = "step", "exp_avg", "exp_avg_sq"
        state = {i: {key: tensors[f"{name}.{key}"] for key in keys} for i, name in enumerate(self.biases)}
        self.adam.load_state_dict(self.adam.state_dict() | {"state": state})
