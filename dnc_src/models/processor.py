"""What every recurrent model provides, and the protocols that some add."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from torch import Tensor, nn

from dnc_src.errors import InputError
from dnc_src.tasks import Edge, Problem, Task
from dnc_src.tasks.tokens import Tokens

from .architecture import Architecture


class Processor(nn.Module, ABC):
    """A recurrent model: `start` a state, then `advance` it through tokens."""

    variants: tuple[str, ...] = ()  # changes to the model that `Architecture.variant` may name
    has_own_tasks = False  # if so, it cannot run on just any task
    takes_whole_answers = False  # if not, `advance` gets one answer step a call

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.architecture, self.most_labels = architecture, architecture.labels
        if unknown := set(architecture.variant.split(",")) - {"", *self.variants}:
            known = ", ".join(self.variants) or "none"
            raise InputError(f"unknown variant {min(unknown)!r}; this processor has {known}")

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

    def fitting(self, problems: Sequence[Problem]) -> Self:
        """The same weights, resized for these problems if `most_labels` is more than the model was trained with."""
        if self.most_labels <= self.architecture.labels:
            return self
        needed = max(max(each.nodes, *each.query.tolist(), int(each.edges.max(initial=0))) for each in problems)
        labels, sized = max(self.architecture.labels, min(needed, self.most_labels)), copy.copy(self)
        sized.architecture = replace(self.architecture, labels=labels, width=labels)
        return sized


@runtime_checkable
class Traceable(Protocol):
    """A model whose memory the viewer can show."""

    def weightings(self, state: Any) -> tuple[Tensor, Tensor, Tensor]:
        """The latest usage and write weights (batch, cells), and read weights (batch, heads, cells)."""


@runtime_checkable
class LearnsBudget(Protocol):
    """A model that can be trained with the budget `learned`. It is also `Halting` or `StepSupervised`."""

    def own_loss(self, problems: Sequence[Problem], task: Task, rng: np.random.Generator) -> tuple[Tensor, int]:
        """The loss, summed over the problems, and the sequence steps that it took."""


@runtime_checkable
class Halting(Protocol):
    """A model that decides when to stop planning."""

    def halting(self, state: Any) -> Tensor:
        """Each episode's log-odds that planning ends now."""


@runtime_checkable
class StepSupervised(Protocol):
    """A model that is taught each step of an algorithm, and runs no episodes."""

    def execute(self, problems: Sequence[Problem], task: Task) -> tuple[list[list[Edge]], np.ndarray]:
        """The answers, and the steps that each took."""


@runtime_checkable
class NamesInTurn(Protocol):
    """A processor that may choose an edge's second label once it has seen the first."""

    def advance_taught(self, state: Any, tokens: Tokens, first: np.ndarray) -> Tensor:
        """As `advance` for one answer step, but seeing each episode's right first label in place of its own."""
