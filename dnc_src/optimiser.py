"""Muon or SOAP on the matrices, and Adam on the biases and on `symmetry`'s orbits. Their state is named tensors."""

import math

import torch
from torch import Tensor, nn

from .processor import Processor
from .recipe import Recipe
from .soap import soap_direction, start_soap
from .symmetry import orbits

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
    def __init__(self, model: Processor, recipe: Recipe) -> None:
        self.recipe, self.parameters = recipe, dict(model.named_parameters())
        biases = {name: bias for name, bias in self.parameters.items() if name.endswith("bias") or bias.ndim != 2}
        matrices = {name: p for name, p in self.parameters.items() if name not in biases and recipe.learning_rate}
        self.momenta = {name: torch.zeros_like(p) for name, p in matrices.items() if recipe.optimiser == "muon"}
        self.orbits = orbits(model) if recipe.symmetric_rate else {}
        self.moves = {name: each.scale.new_zeros(each.slots) for name, each in self.orbits.items()}
        self.under_adam = biases | {f"{name}.orbits": move for name, move in self.moves.items()}
        groups = [{"params": list(tensors.values())} for tensors in (biases, self.moves)]
        self.adam = torch.optim.Adam(groups, betas=(0.9, 0.99))
        self.soaps = {name: start_soap(p) for name, p in matrices.items() if recipe.optimiser == "soap"}

    @torch.no_grad()
    def step(self, rate_factor: float, loss: float) -> bool:
        """Apply and clear the gradients. If they or the loss are not finite, only clear them and return False."""
        for name, move in self.moves.items():
            if (gradient := self.parameters[name].grad) is not None:
                move.zero_().grad = self.orbits[name].totals(gradient)
        norms = (nn.utils.clip_grad_norm_(each.values(), MAX_GRADIENT_NORM) for each in (self.parameters, self.moves))
        finite = math.isfinite(loss + sum(map(float, norms)))
        rate = self.recipe.learning_rate * rate_factor
        if finite:
            self.adam.param_groups[0]["lr"] = 2 * rate
            self.adam.param_groups[1]["lr"] = self.recipe.symmetric_rate * rate_factor
            self.adam.step()
            for name, move in self.moves.items():
                self.parameters[name].add_(self.orbits[name].spread(move))
        for name, parameter in self.parameters.items():
            if finite and name in self.momenta and parameter.grad is not None:
                momentum = self.momenta[name].lerp_(parameter.grad, 1 - _MOMENTUM)
                direction = orthogonalise(parameter.grad.lerp(momentum, _MOMENTUM))
                as_large_as_adams = 0.2 * math.sqrt(max(parameter.shape))
                parameter.mul_(1 - rate * self.recipe.weight_decay).add_(direction, alpha=-rate * as_large_as_adams)
            elif finite and name in self.soaps and parameter.grad is not None:
                direction = soap_direction(self.soaps[name], parameter.grad)
                parameter.mul_(1 - rate * self.recipe.weight_decay).add_(direction, alpha=-rate)
            parameter.grad = None
        return finite

    def state(self) -> dict[str, Tensor]:
        adam = {f"{name}.{key}": x for name, p in self.under_adam.items() for key, x in self.adam.state[p].items()}
        soap = {f"{name}.{key}": x for name, state in self.soaps.items() for key, x in state.items()}
        return adam | soap | {f"{name}.momentum": momentum for name, momentum in self.momenta.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        for name, momentum in self.momenta.items():
            momentum.copy_(tensors[f"{name}.momentum"])
        for name, soap in self.soaps.items():
            for key, x in soap.items():
                x.copy_(tensors[f"{name}.{key}"])
        keys = "step", "exp_avg", "exp_avg_sq"
        stepped = [(i, name) for i, name in enumerate(self.under_adam) if f"{name}.step" in tensors]
        state = {i: {key: tensors[f"{name}.{key}"] for key in keys} for i, name in stepped}
        self.adam.load_state_dict(self.adam.state_dict() | {"state": state})
