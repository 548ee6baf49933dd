"""The controller's weights in the kernels' layout. Padding is done in torch, so autograd undoes it."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from dnc_src.models.architecture import Architecture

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


def _pad_features(matrix: Tensor, shape: Architecture) -> Tensor:
    return _pad_blocks(matrix, 0, [shape.units] + [shape.width] * shape.heads)


def padded(inputs: Tensor, gates: Tensor, interface: Tensor, shape: Architecture) -> tuple[Tensor, Tensor, Tensor]:
    gate_blocks, interface_blocks = [shape.units] * 4, [shape.width] * (shape.heads + 3) + [5 * shape.heads + 3]
    gates = _pad_blocks(_pad_features(gates, shape), 1, gate_blocks)
    interface = _pad_blocks(_pad_features(interface, shape), 1, interface_blocks)
    inputs = F.pad(_pad_blocks(inputs, 1, gate_blocks + interface_blocks), (0, -interface.shape[1] % PANEL))
    return inputs, gates, interface


def without_padding(features: Tensor, shape: Architecture) -> Tensor:
    """From (steps, padded features). Slices are several times as fast as an index."""
    if features.shape[1] == shape.units + shape.heads * shape.width:
        return features
    hidden, *reads = features.split([round_up(shape.units)] + [round_up(shape.width)] * shape.heads, 1)
    return torch.cat([hidden[:, : shape.units], *(read[:, : shape.width] for read in reads)], 1)


def to_panels(matrix: Tensor) -> Tensor:
    return F.pad(matrix, (0, -matrix.shape[1] % PANEL)).unflatten(1, (-1, PANEL)).transpose(0, 1)


def as_weights(inputs: Tensor, *panels: Tensor) -> Weights:
    """The panels are copied. `inputs` is used in place, since for `nn.DNC` it has a row for every step."""
    arrays = borrow(*(tuple(tensor.shape) for tensor in panels))
    for array, tensor in zip(arrays, panels, strict=True):
        torch.from_numpy(array).copy_(tensor.detach())
    return Weights(inputs.detach().contiguous().numpy(), *arrays)
