"""Trained DNCs with one mechanism switched off, to see whether they rely on it."""

import copy
from collections.abc import Callable

import torch

from .interface import split_interface
from .processor import Processor
from .study import Study
from .tokens import PLAN

_SHUT = -1e4  # before a sigmoid


def zero_the_reads(network: Processor) -> None:
    """No layer sees what the heads read, in any phase."""
    for name, weights in network.named_parameters():
        if name.startswith("features"):
            weights[network.architecture.units :] = 0


def freeze_memory_while_planning(network: Processor) -> None:
    """Nothing is written or freed; the heads still read."""
    shape = network.architecture
    bias = split_interface(network.get_parameter("interface_bias"), shape.heads, shape.width)
    bias.write_gate[PLAN] = bias.free_gates[PLAN] = _SHUT


@torch.no_grad()
def altered(study: Study, intervention: Callable[[Processor], None]) -> Study:
    changed = copy.copy(study)
    changed.models = list(map(copy.copy, study.models))
    for model in changed.models:
        model.network = copy.deepcopy(model.network)
        intervention(model.network)
    return changed
