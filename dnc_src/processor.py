"""What the trainer and the evaluation need of a recurrent model."""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from .errors import InputError, require_count, require_number
from .tasks import Edge, Problem, Task
from .tokens import Tokens

MAX_CELLS = 5_000  # the link matrix of one episode then takes 100 MB
MAX_LABELS = 2048
_SPARE_CELLS = 5


@dataclass(frozen=True)
class Architecture:
    labels: int
    cells: int  # in training; trained weights run with any number
    width: int
    heads: int
    units: int
    forget_bias: float = 1.0  # stored runs leave defaults out, so a default must never change
    write_bias: float = -3.0  # the write gate's start value after the query
    variant: str = ""  # some of the processor's `variants`, joined by commas

    def __post_init__(self) -> None:
        limits = {"labels": MAX_LABELS, "cells": MAX_CELLS, "width": MAX_LABELS, "heads": 16, "units": 4096}
        for name, limit in limits.items():
            require_count(name, getattr(self, name), 1, limit)
        for name in "forget_bias", "write_bias":
            object.__setattr__(self, name, require_number(name, getattr(self, name), -20, 20))
        names = {name.strip() for name in str(self.variant).split(",")} - {""}
        object.__setattr__(self, "variant", ",".join(sorted(names)))

    def has(self, variant: str) -> bool:
        return variant in self.variant.split(",")


def default_device() -> torch.device:
    return torch.device(os.environ.get("DNC_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu"))


def check_memory_settings(cells: int, temperature: float) -> None:
    require_count("cells", cells, 1, MAX_CELLS)
    require_number("temperature", temperature, 0.01, 100)


class Processor(nn.Module, ABC):
    """`start` a state, then `advance` it through tokens."""

    backend: str | None = None  # where a processor has several implementations
    step_clip = 0.0  # the trainer's limit on an episode's gradient at any one step; 0 for none
    variants: tuple[str, ...] = ()  # changes to the model that `Architecture.variant` may name
    any_size = False  # whether the weights serve any number of labels
    stores_edges = True  # whether each edge needs a cell of its own
    step_supervised = False  # whether it is taught an algorithm's steps, and so has `execute` in place of episodes

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.architecture = architecture
        if unknown := set(architecture.variant.split(",")) - {"", *self.variants}:
            raise InputError(
                f"unknown variant {min(unknown)!r}; this processor has {', '.join(self.variants) or 'none'}"
            )

    @property
    def most_labels(self) -> int:
        return MAX_LABELS if self.any_size else self.architecture.labels

    def possible_sizes(self, task: Task) -> range:
        """The edge counts that a sweep may use."""
        sizes = task.sizes(self.most_labels)
        return range(sizes.start, min(sizes.stop, MAX_CELLS - _SPARE_CELLS + 1)) if self.any_size else sizes

    def fitting(self, problems: Sequence[Problem]) -> Self:
        """With `any_size`, the same weights with enough labels and cells for these problems."""
        if not self.any_size:
            return self
        sized, shape = copy.copy(self), self.architecture
        labels = max(
            shape.labels, *(max(each.nodes, *each.query.tolist(), int(each.edges.max(initial=0))) for each in problems)
        )
        cells = min(MAX_CELLS, max(shape.cells, *(len(each.edges) + _SPARE_CELLS for each in problems)))
        sized.architecture = replace(shape, labels=labels, width=labels, cells=cells)
        return sized

    @abstractmethod
    def start(
        self, batch: int, steps: np.ndarray | None = None, cells: int | None = None, temperature: float = 1.0
    ) -> Any:
        """The state of `batch` new episodes. In training, `steps` is the most that each will run."""

    @abstractmethod
    def advance(self, state: Any, tokens: Tokens) -> Tensor:
        """Change `state`. Return logits (answer steps, 2, labels + 1), one sequence's steps after another's."""

    def fork(self, state: Any) -> Any:
        """An independent copy of a state, for evaluation."""
        return copy.deepcopy(state)

    def detach(self, state: Any) -> None:
        """Stop gradients at this state."""
        raise InputError("this processor cannot take a progressive loss; set progressive to 0")

    def halting(self, state: Any) -> Tensor:
        """For the budget `learned`: each episode's log-odds that planning ends now."""
        raise InputError("the budget 'learned' needs an equivariant model that was trained with it")

    def own_loss(self, problems: Sequence[Problem], task: Task, rng: np.random.Generator) -> tuple[Tensor, int]:
        """For the budget `learned`: the loss, summed over the problems, and the sequence steps that it took."""
        raise InputError("this processor cannot learn its budget; processor='equivariant' can")

    def execute(self, problems: Sequence[Problem], task: Task) -> tuple[list[list[Edge]], np.ndarray]:
        """If `step_supervised`: the answers, and the steps that each took."""
        raise NotImplementedError

    def weightings(self, state: Any) -> tuple[Tensor, Tensor, Tensor]:
        """The latest usage and write weights (batch, cells), and read weights (batch, heads, cells)."""
        return torch.empty(1, 0), torch.empty(1, 0), torch.empty(1, 0, 0)
