"""A tied DNC without temporal links, to which changes are made one at a time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from dnc_src.models.architecture import Architecture
from dnc_src.models.tied.dnc import FIRM, TiedDNC
from dnc_src.models.tied.step import SHOWN, Switches
from dnc_src.tasks.tokens import DESCRIBE, PHASES

NEW_EQUATIONS = "max pooling", "relative reads", "strength by norm"
SAME_EQUATIONS = "fixed writes", "quiet description", "no summary", "varied memory"  # they only restrict training

_MAXIMUM_GAIN, _TERMINATOR_GAIN = 0.25, 8.0  # a maximum over labels is larger than their mean
_MOST_GROWTH = 3.0  # of a varied memory


class Bridge(TiedDNC):
    variants = *NEW_EQUATIONS, *SAME_EQUATIONS
    has_links, memory_grows = False, True
    free_gates: Tensor  # 0 for each weight that is held at its start value
    start_gates: Tensor

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture, seed)
        has, heads, units = architecture.has, architecture.heads, architecture.units
        self.switches = Switches(
            max_pooling=has("max pooling"),
            relative_reads=has("relative reads"),
            strength_by_norm=has("strength by norm"),
        )
        self.register_buffer("free_gates", torch.ones_like(self.gates), persistent=False)
        self.register_buffer("start_gates", torch.zeros_like(self.gates), persistent=False)
        if has("relative reads"):
            self.gains[SHOWN : SHOWN + heads], self.gains[SHOWN + heads : SHOWN + 2 * heads] = 0, 1
        if has("no summary"):
            self.free_gates[self.view : 2 * self.view] = self.free_interface[self.view : 2 * self.view] = 0
        if has("quiet description"):  # the LSTM admits nothing until the query
            self.start_gates[DESCRIBE - len(PHASES), units : 2 * units] = -FIRM

    def matrices(self) -> tuple[Tensor, Tensor]:
        gates, interface = super().matrices()
        return gates * self.free_gates + self.start_gates, interface

    @property
    def summary_gain(self) -> float:
        return _MAXIMUM_GAIN if self.switches.max_pooling else super().summary_gain

    def start(
        self, batch: int, steps: np.ndarray | None = None, cells: int | None = None, temperature: float = 1.0
    ) -> Any:
        if steps is not None and self.architecture.has("varied memory"):
            rng = np.random.default_rng(steps)  # so that a resumed run repeats exactly
            cells = round(self.architecture.cells * _MOST_GROWTH ** rng.random())
        return super().start(batch, steps, cells, temperature)

    def logits(self, views: Tensor) -> Tensor:
        if not self.switches.max_pooling:
            return super().logits(views)
        own, terminator = self.output_weights()
        return torch.cat([_TERMINATOR_GAIN * (terminator.mT @ views).amax(-1, keepdim=True), own.mT @ views], -1)
