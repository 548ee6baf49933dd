"""Muon on the matrices and Adam on the biases, with their state as named tensors."""

import math

import torch
from torch import Tensor, nn

from .settings import Recipe

MAX_GRADIENT_NORM = 1.0


class Optimiser:
    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        self.parameters = dict(model.named_parameters())
        biases = [parameter for name, parameter in self.parameters.items() if name.endswith("bias")]
        matrices = [parameter for name, parameter in self.parameters.items() if not name.endswith("bias")]
        self.parts = [
            torch.optim.Muon(matrices, recipe.learning_rate, recipe.weight_decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(biases, 2 * recipe.learning_rate, betas=(0.9, 0.99)),
        ]

    def step(self, rate_factor: float, loss: float) -> bool:
        """Apply and clear the gradients. If they or the loss are not finite, only clear them and return False."""
        finite = math.isfinite(loss + nn.utils.clip_grad_norm_(self.parameters.values(), MAX_GRADIENT_NORM).item())
        for part in self.parts:
            if finite:
                part.param_groups[0]["lr"] = part.defaults["lr"] * rate_factor
                part.step()
            part.zero_grad()
        return finite

    def state(self) -> dict[str, Tensor]:
        return {
            f"optimiser.{number}.{index}.{key}": value
            for number, part in enumerate(self.parts)
            for index, values in part.state_dict()["state"].items()
            for key, value in values.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        states = [part.state_dict() for part in self.parts]
        for name, tensor in tensors.items():
            if name.startswith("optimiser."):
                _, number, index, key = name.split(".")
                states[int(number)]["state"].setdefault(int(index), {})[key] = tensor
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
