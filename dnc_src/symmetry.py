"""Renaming the labels changes no task, so what one label's weights learn is worth teaching to all.

Along each axis of a weight matrix, whole runs of `labels` entries are paired with the labels, and the rest belong to
none. An orbit is a set of weights that renaming maps onto each other: a block's diagonal, or the rest of the block.
Moving each orbit as one follows the gradient averaged over every renaming of the batch.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from .model import DNC
from .processor import Architecture, Processor
from .tokens import PHASES

_POOLING = 4  # a weight that sums over all labels moves as if this many did
_START_GAINS = {"gates": 0.5, "interface": 0.3, "output": 0.3}
_UNSHARED_START = 0.1  # of the usual random start values


class _Axis(NamedTuple):
    block: Tensor
    label: Tensor  # -1 for none
    scale: Tensor  # of a weight on this entry as an input


class Orbits(NamedTuple):
    """Each tensor has the shape of its parameter."""

    number: Tensor
    scale: Tensor  # of a step, so that every orbit moves its layer's output about as far
    start_spread: Tensor
    slots: int  # more than the largest number

    def totals(self, gradient: Tensor) -> Tensor:
        return gradient.new_zeros(self.slots).index_add_(0, self.number.flatten(), (gradient * self.scale).flatten())

    def spread(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.number.flatten()).view_as(self.scale) * self.scale


def _axis(labels: int, *parts: tuple[int, float, float]) -> _Axis:
    """A part is its length, the scale of its entries that have a label, and that of the others."""
    label, scale = [], []
    for length, paired, unpaired in parts:
        runs, rest = divmod(length, labels)
        label += [*range(labels)] * runs + [-1] * rest
        scale += [paired] * (length - rest) + [unpaired] * rest
    return _Axis((torch.tensor(label) <= 0).cumsum(0) - 1, torch.tensor(label), torch.tensor(scale))


def _axes(shape: Architecture) -> dict[str, _Axis]:
    labels, one = shape.labels, (1, 1.0, 1.0)
    units, each_label = (shape.units, 1.0, 0.5), (labels, 2 / labels**0.5, 0.0)
    cell = shape.width, 1.7 / labels**0.5, 1.7 / labels**0.5  # inputs and reads grow with the root of the labels
    return {
        "labels": _axis(labels, each_label, each_label),
        "features": _axis(labels, units, *[cell] * shape.heads),
        "phases": _axis(labels, *[one] * len(PHASES)),
        "gates": _axis(labels, *[units] * 4),
        "interface": _axis(labels, *[cell] * (shape.heads + 3), *[one] * (5 * shape.heads + 3)),
        "output": _axis(labels, one, each_label, one, each_label),
    }


def orbits(network: Processor) -> dict[str, Orbits]:
    axes, found = _axes(network.architecture), {}
    for name, parameter in network.named_parameters():
        source, _, target = name.removesuffix("_bias").rpartition("_to_")
        rows, columns = axes[source or "phases"], axes[target]
        diagonal = (rows.label[:, None] == columns.label) & (columns.label >= 0)
        pooling = (rows.label[:, None] >= 0) & ~diagonal
        number = 2 * (rows.block[:, None] * (columns.block[-1] + 1) + columns.block) + diagonal
        scale = rows.scale[:, None] * torch.where(pooling, _POOLING / network.architecture.labels, 1.0)
        spread = torch.where(diagonal, 1.0, torch.where(columns.label >= 0, 0.1, 0.5) * ~pooling)
        tensors = number, scale, spread * _START_GAINS[target]
        found[name] = Orbits._make([*(each.to(parameter.device) for each in tensors), int(number.max()) + 1])
    return found


@torch.no_grad()
def start_symmetric(network: Processor, seed: int, own_share: float = _UNSHARED_START) -> None:
    """Give each orbit one random value. Each weight also keeps a little of its own."""
    generator, all_orbits = torch.Generator().manual_seed(seed), orbits(network)
    stores_edges = DNC(network.architecture)
    for parameter in stores_edges.parameters():
        parameter.zero_()
    stores_edges.start_by_storing_edges()
    for name, parameter in network.named_parameters():
        fixed = stores_edges.get_parameter(name).to(parameter.device)
        if not torch.equal(parameter, fixed):  # biases and the output's view of the input have no random part
            each = all_orbits[name]
            shared = torch.randn(each.slots, generator=generator).to(parameter.device)
            parameter.lerp_(fixed, 1 - own_share)
            parameter.add_(each.spread(shared) * each.start_spread)


def symmetric_share(network: Processor) -> float:
    """The share of the weights' sum of squares that their orbits' means explain."""
    explained = whole = 0.0
    for name, each in orbits(network).items():
        numbers, weights = each.number.flatten().cpu(), network.get_parameter(name).detach().flatten().cpu().double()
        explained += float((numbers.bincount(weights).square() / numbers.bincount().clamp(min=1)).sum())
        whole += float(weights.square().sum())
    return explained / whole
