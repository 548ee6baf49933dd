"""The controller's weights in the kernels' layout. Padding is done in torch, so autograd undoes it."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..unroll import Controller
from .buffers import borrow, round_up
from .tiles import LANES, PANEL


class Weights(NamedTuple):
    """Padded, the matrices stored as (panels, inputs, PANEL)."""

    inputs: np.ndarray  # each input row's term in the LSTM's gates, then in the interface
    gates: np.ndarray
    interface: np.ndarray


def _pad_blocks(matrix: Tensor, dim: int, sizes: list[int]) -> Tensor:
    """Pad each block along `dim` to whole vectors. Zero weights keep the added units and entries at zero."""

    def pad(block: Tensor) -> Tensor:
        missing = -block.shape[dim] % LANES
        return F.pad(block, (0, 0) * (1 - dim) + (0, missing)) if missing else block

    if any(size % LANES for size in sizes[:-1]):
        return torch.cat([pad(block) for block in matrix.split(sizes, dim)], dim)
    return pad(matrix)


def _pad_features(matrix: Tensor, weights: Controller) -> Tensor:
    return _pad_blocks(matrix, 0, [weights.units] + [weights.width] * weights.heads)


def padded(weights: Controller) -> Controller:
    gate_blocks, interface_blocks = [weights.units] * 4, [weights.width] * (weights.heads + 3) + [5 * weights.heads + 3]
    gates = _pad_blocks(_pad_features(weights.gates, weights), 1, gate_blocks)
    interface = _pad_blocks(_pad_features(weights.interface, weights), 1, interface_blocks)
    inputs = F.pad(_pad_blocks(weights.inputs, 1, gate_blocks + interface_blocks), (0, -interface.shape[1] % PANEL))
    return Controller(inputs, gates, interface, round_up(weights.units), weights.heads, round_up(weights.width))


def real_features(weights: Controller) -> Tensor:
    """Where the features lie among the padded ones."""
    return _pad_features(torch.ones(len(weights.gates), 1), weights).nonzero()[:, 0]


def to_panels(matrix: Tensor) -> Tensor:
    return F.pad(matrix, (0, -matrix.shape[1] % PANEL)).unflatten(1, (-1, PANEL)).transpose(0, 1)


def aligned(*tensors: Tensor) -> Weights:
    arrays = borrow(*(tuple(tensor.shape) for tensor in tensors))
    for array, tensor in zip(arrays, tensors, strict=True):
        torch.from_numpy(array).copy_(tensor.detach())
    return Weights(*arrays)
