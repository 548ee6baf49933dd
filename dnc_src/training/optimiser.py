"""Muon, SOAP or Adam on the matrices, and Adam on the biases. Their state is named tensors."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam  # the class would import torch's compiler, which takes seconds

from dnc_src.config.recipe import Recipe

from .soap import soap_direction, start_soap

MAX_GRADIENT_NORM = 1.0
_MOMENTUM = 0.95


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value toward one, by five steps of Muon's Newton-Schulz iteration.

    `torch.optim.Muon` always uses bfloat16, which is thirty times slower on a CPU that lacks it.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    has_bfloat16 = matrix.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16")
    x = matrix.bfloat16() if has_bfloat16 and matrix.dtype == torch.float32 else matrix
    x = x / x.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Optimiser:
    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        self.recipe, self.parameters = recipe, dict(model.named_parameters())
        self.states: dict[str, dict[str, Tensor]] = {}
        for name, weights in self.parameters.items():
            zeros = torch.zeros_like(weights)
            if name.endswith("bias") or weights.ndim != 2 or recipe.optimiser == "adam":
                self.states[name] = {"exp_avg": zeros, "exp_avg_sq": zeros.clone(), "step": torch.zeros(())}
            else:
                self.states[name] = {"momentum": zeros} if recipe.optimiser == "muon" else start_soap(weights)

    @torch.no_grad()
    def step(self, rate_factor: float, loss: float) -> bool:
        """Apply and clear the gradients. If they or the loss are not finite, only clear them and return False."""
        finite = math.isfinite(loss + float(nn.utils.clip_grad_norm_(self.parameters.values(), MAX_GRADIENT_NORM)))
        for name, weights in self.parameters.items():
            if finite and weights.grad is not None:
                self._move(weights, weights.grad, self.states[name], self.recipe.learning_rate * rate_factor)
            weights.grad = None
        return finite

    def _move(self, weights: Tensor, gradient: Tensor, state: dict[str, Tensor], rate: float) -> None:
        if "exp_avg" in state:
            tensors: Any = [weights], [gradient], [state["exp_avg"]], [state["exp_avg_sq"]], [], [state["step"]]
            adam(*tensors, lr=2 * rate, beta1=0.9, beta2=0.99, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False)
            return
        weights.mul_(1 - rate * self.recipe.weight_decay)
        if "momentum" in state:
            direction = orthogonalise(gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM))
            weights.add_(direction, alpha=-rate * (0.2 * math.sqrt(max(weights.shape))))  # as large as Adam's step
        else:
            weights.add_(soap_direction(state, gradient), alpha=-rate)

    def state(self) -> dict[str, Tensor]:
        return {f"{name}.{key}": x for name, state in self.states.items() for key, x in state.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        for name, x in self.state().items():
            x.copy_(tensors.get(name, x))  # a checkpoint may lack Adam's state for weights that had no gradient
