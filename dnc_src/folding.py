"""A smaller network that computes what a symmetric one does, on graphs that leave many labels unused.

With symmetric weights all unused labels hold the same values, so one can stand for them all. Training needs only
the labels of its small graphs, and runs faster for it.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor

from .model import DNC
from .processor import Processor
from .symmetry import parts_of
from .tokens import PHASES, Tokens
from .unroll import Unroll

LABELS = 32  # the last stands for the rest, and must not be shown

Parts = list[tuple[int, float]]  # along an axis: a length, and the factor on the mean of each run's unused labels


class Folded(DNC):
    """Its weights are functions of the original's, so gradients reach those."""

    def __init__(self, original: Processor) -> None:
        shape = original.architecture
        runs, rest = divmod(shape.units, shape.labels)
        Processor.__init__(self, replace(shape, labels=LABELS, width=LABELS, units=runs * LABELS + rest))
        self.backend, self.unused = original.backend, shape.labels - LABELS + 1
        root = self.unused**0.5  # in a key or a cell, this keeps norms and products
        keys, erase, vector = ((shape.heads + 1) * shape.width, root), (shape.width, 1), (shape.width, root)
        rows: dict[str, Parts] = {
            "labels": [(2 * shape.labels, 0)],
            "features": [(shape.units, self.unused), (shape.heads * shape.width, root)],
            "phases": [(len(PHASES), 1)],
        }
        columns: dict[str, Parts] = {
            "gates": [(shape.units, 1)] * 4,
            "interface": [keys, erase, vector, (5 * shape.heads + 3, 1)],
            "output": [(1, 1), (shape.labels, 1)] * 2,
        }
        for name, weights in original.named_parameters():
            source, target = parts_of(name)
            folded = _fold(_fold(weights, rows[source], shape.labels).T, columns[target], shape.labels).T
            rescaled = (source == "labels") + (target == "output")  # the layers that scale by the root of the labels
            setattr(self, name, folded * (shape.labels / LABELS) ** (rescaled / 2))

    def advance(self, state: Unroll, tokens: Tokens) -> Tensor:
        logits = super().advance(state, tokens)
        return torch.cat([logits[..., :-1], logits[..., -1:] + math.log(self.unused)], -1)


def _fold(matrix: Tensor, parts: Parts, labels: int) -> Tensor:
    """Along the rows."""
    pieces = []
    for rows, (length, gain) in zip(matrix.split([length for length, _ in parts]), parts, strict=True):
        paired, rest = rows.split([length - length % labels, length % labels])
        used, unused = paired.unflatten(0, (-1, labels)).split([LABELS - 1, labels - LABELS + 1], 1)
        pieces += [torch.cat([used, gain * unused.mean(1, keepdim=True)], 1).flatten(0, 1), rest]
    return torch.cat(pieces)
