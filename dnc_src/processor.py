"""What the trainer and the evaluation need of a recurrent model."""

import copy
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .errors import require_count, require_number
from .tokens import Tokens

MAX_CELLS = 5_000  # the link matrix of one episode then takes 100 MB


@dataclass(frozen=True)
class Architecture:
    labels: int
    cells: int  # in training; trained weights run with any number
    width: int
    heads: int
    units: int
    forget_bias: float = 1.0  # stored runs leave defaults out, so a default must never change
    write_bias: float = -3.0  # the write gate's start value after the query

    def __post_init__(self) -> None:
        for name, limit in ("labels", 2048), ("cells", MAX_CELLS), ("width", 2048), ("heads", 16), ("units", 4096):
            require_count(name, getattr(self, name), 1, limit)
        for name in "forget_bias", "write_bias":
            object.__setattr__(self, name, require_number(name, getattr(self, name), -20, 20))


def default_device() -> torch.device:
    return torch.device(os.environ.get("DNC_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu"))


def check_memory_settings(cells: int, temperature: float) -> None:
    require_count("cells", cells, 1, MAX_CELLS)
    require_number("temperature", temperature, 0.01, 100)


class Processor(nn.Module, ABC):
    """`start` a state, then `advance` it through tokens."""

    backend: str | None = None  # where a processor has several implementations

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.architecture = architecture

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

    def weightings(self, state: Any) -> tuple[Tensor, Tensor, Tensor]:
        """The latest usage and write weights (batch, cells), and read weights (batch, heads, cells)."""
        return torch.empty(1, 0), torch.empty(1, 0), torch.empty(1, 0, 0)
