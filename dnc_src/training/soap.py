"""SOAP (Vyas et al. 2024) for one small matrix: Adam in the eigenbases of the gradient's rows and columns."""

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.95, 0.99
_REFRESH_EVERY = 10


def start_soap(like: Tensor) -> dict[str, Tensor]:
    state = {"step": torch.zeros(()), "mean": torch.zeros_like(like), "square": torch.zeros_like(like)}
    for side, size in zip(("rows", "columns"), like.shape, strict=True):
        state |= {side: like.new_zeros(size, size), f"{side}_basis": torch.eye(size, device=like.device)}
    return state


def soap_direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    """Update `state`, and return the step to subtract for a learning rate of one."""
    step, left, right = int(state["step"].add_(1)), state["rows_basis"], state["columns_basis"]
    mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM) / (1 - _MOMENTUM**step)
    square = state["square"].lerp_((left.T @ gradient @ right) ** 2, 1 - _MEMORY) / (1 - _MEMORY**step)
    direction = left @ (left.T @ mean @ right / (square.sqrt() + 1e-8)) @ right.T

    state["rows"].lerp_(gradient @ gradient.T, 1 - _MEMORY)
    state["columns"].lerp_(gradient.T @ gradient, 1 - _MEMORY)
    if step % _REFRESH_EVERY == 1:
        new_left, new_right = (torch.linalg.eigh(state[side].double())[1].to(gradient) for side in ("rows", "columns"))
        state["square"].copy_((new_left.T @ left) ** 2 @ state["square"] @ (right.T @ new_right) ** 2)
        left.copy_(new_left)
        right.copy_(new_right)
    return direction
