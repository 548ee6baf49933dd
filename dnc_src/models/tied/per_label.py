"""The base of models with per-label weights: their two layers, and how they take on more labels."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.models.architecture import MAX_CELLS, SPARE_CELLS, Architecture
from dnc_src.models.backends import MemoryNetwork
from dnc_src.models.fused.buffers import round_up
from dnc_src.models.memory import Interface, split_interface
from dnc_src.tasks import Problem
from dnc_src.tasks.tokens import DESCRIBE, PHASES

from .step import LABEL_BLOCK, NOISE, SHOWN, Layer, Switches, Weights, per_label_step
from .unrolls import Fused, Plain

ONLY = 1e4  # before a softmax


class PerLabel(MemoryNetwork):
    """`architecture.units` is the size of each label's LSTM, and a cell has an entry for each label."""

    step, switches = staticmethod(per_label_step), Switches()
    memory_grows = False  # at test, to a cell for every edge
    gains: Tensor  # (view, 1): on each entry of a label's view; 0 hides it
    noise: Tensor
    start_interface: Tensor  # added to the weights, so weight decay leads back to it

    def __init__(self, architecture: Architecture, links: bool) -> None:
        super().__init__(architecture)
        heads, self.links = architecture.heads, links
        self.view = SHOWN + 2 * heads + architecture.units

        def layer(outputs: int, gain: float) -> nn.Parameter:
            """Rows for a label's own view, for the summary of all views, and for each phase."""
            own = torch.randn(self.view, outputs) * gain / self.view**0.5
            return nn.Parameter(F.pad(own, (0, 0, 0, self.view + len(PHASES))))

        self.gates, self.interface = layer(4 * architecture.units, 1.0), layer(6 * heads + 6, 0.3)
        self.register_buffer("gains", torch.ones(self.view, 1), persistent=False)
        self.register_buffer("start_interface", torch.zeros_like(self.interface), persistent=False)
        self.register_buffer("noise", torch.tensor(NOISE), persistent=False)
        self.start_values()[1].read_modes[..., 1] = 6 if links else ONLY

    def start_values(self) -> tuple[Interface, Interface]:
        """Views of `start_interface`: from each entry of a label's own view, and for each phase."""
        own, biases = self.start_interface[: self.view], self.start_interface[2 * self.view :]
        return split_interface(own, self.architecture.heads, 1), split_interface(biases, self.architecture.heads, 1)

    def start_by_storing_edges(self, size: float) -> None:
        own, bias = self.start_values()
        own.write_vector[:2] = size
        bias.allocation_gate.fill_(8)
        bias.free_gates.fill_(-8)
        bias.write_gate.fill_(self.architecture.write_bias)[DESCRIBE] = 6

    @abstractmethod
    def layers(self) -> tuple[Layer, Layer]:
        """The LSTM's gates and the interface, each made by `as_layer`."""

    def as_layer(self, matrix: Tensor, outputs: int, summary_gain: Tensor | float) -> Layer:
        own, summary, phases = matrix[: self.view], matrix[self.view : 2 * self.view], matrix[2 * self.view :]
        return Layer(own[:, :outputs] * self.gains, torch.cat([summary * self.gains * summary_gain, phases]))

    def gates_with_forget_bias(self) -> Tensor:
        shape = self.architecture
        bias = self.gates.new_full((len(PHASES), shape.units), shape.forget_bias)
        return self.gates + F.pad(bias, (0, 3 * shape.units, 2 * self.view, 0))

    def controller(self) -> Weights:
        labels = round_up(self.architecture.labels, LABEL_BLOCK)  # the added ones are never shown
        heads = self.architecture.heads
        return Weights(*self.layers(), self.gains, heads, self.switches, self.step_clip, self.noise, labels, self.links)

    def plain(self, weights: Weights, batch: int, cells: int, temperature: float, compiled: bool) -> Plain:
        return Plain(weights, batch, cells, temperature, compiled)

    def fused(self, weights: Weights, batch: int, cells: int, temperature: float, steps: np.ndarray | None) -> Fused:
        return Fused(weights, batch, cells, temperature, steps)

    def fitting(self, problems: Sequence[Problem]) -> Self:
        sized, cells = copy.copy(super().fitting(problems)), max(len(each.edges) for each in problems) + SPARE_CELLS
        if self.memory_grows and cells > self.architecture.cells:
            sized.architecture = replace(sized.architecture, cells=min(MAX_CELLS, cells))
        return sized
