"""Chooses how a controller on the DNC's memory runs: in plain torch, compiled by torch, or on the fused kernels."""

import os
import sys
from abc import abstractmethod
from collections.abc import Callable, Hashable
from typing import Any
from warnings import warn

import numpy as np
import torch
from torch import Tensor

from dnc_src.errors import InputError
from dnc_src.tasks.tokens import PHASES, Tokens

from . import memory
from .architecture import Architecture, check_memory_settings
from .edits import code_state
from .processor import Processor
from .unroll import Unroll

BACKENDS = "fused", "plain", "compiled"
_TOLERANCE = 1e-4  # of the largest entry
_TRIALS = 20  # with many heads most random weights magnify rounding, while an edit shows with all
_TRIAL_PHASES, _TRIAL_CELLS = np.repeat(PHASES, [4, 1, 6, 2]), 200
_agreements: dict[Hashable, bool] = {}


class MemoryNetwork(Processor):
    """A subclass gives its controller's weights, its step in plain torch, and both ways to unroll them."""

    step_clip = 0.0  # the trainer's limit on an episode's gradient at any one step; 0 for none
    step: Callable[..., Any]

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture)
        self.backend = os.environ.get("DNC_BACKEND") or None  # None: fused on a CPU, plain elsewhere

    @abstractmethod
    def controller(self) -> Any:
        """The weights of the recurrent part, as a named tuple with a method `with_matrices`."""

    @abstractmethod
    def plain(self, weights: Any, batch: int, cells: int, temperature: float, compiled: bool) -> Unroll: ...

    @abstractmethod
    def fused(self, weights: Any, batch: int, cells: int, temperature: float, steps: np.ndarray | None) -> Unroll: ...

    def start(
        self, batch: int, steps: np.ndarray | None = None, cells: int | None = None, temperature: float = 1.0
    ) -> Any:
        return self.begin(self.controller(), batch, steps, cells, temperature)

    def begin(
        self, weights: Any, batch: int, steps: np.ndarray | None, cells: int | None, temperature: float
    ) -> Unroll:
        cells = self.architecture.cells if cells is None else cells
        check_memory_settings(cells, temperature)
        if (backend := self._choose_backend()) == "fused":
            return self.fused(weights, batch, cells, temperature, steps)
        return self.plain(weights, batch, cells, temperature, backend == "compiled")

    def rows_of(self, tokens: Tokens) -> np.ndarray:
        """Tokens in the form that `step` takes."""
        return tokens.values

    def fork(self, state: Any) -> Any:
        return state.fork()

    def weightings(self, state: Any) -> tuple[Tensor, Tensor, Tensor]:
        return state.weightings()

    def check_tokens(self, tokens: Tokens) -> None:
        """The kernels check no bounds."""
        classes = self.architecture.labels + 1
        if tokens.numbers is not None:
            raise InputError("this task shows numbers, and this processor reads only labels; choose another processor")
        if tokens.values.size and not (tokens.values.min() >= 0 and (tokens.values < [classes, classes, 4]).all()):
            raise InputError(f"a token is two labels from 0 to {classes - 1} and a phase from 0 to 3")

    def _choose_backend(self) -> str:
        like = next(self.parameters())
        can_fuse = like.device.type == "cpu" and like.dtype == torch.float32
        backend = self.backend or ("fused" if can_fuse else "plain")
        if backend not in BACKENDS or (backend == "fused" and not can_fuse):
            raise InputError(f"the backend must be plain, compiled or (float32 on a CPU) fused, not {backend!r}")
        if backend != "fused":
            return backend
        equations = code_state(memory, sys.modules[self.step.__module__])
        key = type(self), self.architecture.heads, self.architecture.variant, torch.is_grad_enabled(), equations
        if key not in _agreements:
            _agreements[key] = any(self.kernel_error(seed) < _TOLERANCE for seed in range(_TRIALS))
            if not _agreements[key]:
                note = "the equations were edited and the fused kernel was not, so the slower plain path runs"
                warn(note, stacklevel=2)
        return "fused" if _agreements[key] else "plain"

    def kernel_error(self, seed: int) -> float:
        """How far the kernel is from the plain equations, with random weights that leave every gate half open.

        Unless gradients are switched off, theirs counts too.
        """
        most = min(self.architecture.labels, 5)
        labels = np.random.default_rng(seed).integers(most + 1, size=(2, len(_TRIAL_PHASES), 2))
        tokens = Tokens.of([np.column_stack([each, _TRIAL_PHASES]) for each in labels])

        def results(dtype: torch.dtype, unroll: Callable[..., Unroll], option: Any) -> list[Tensor]:
            rng, matrices = np.random.default_rng(seed), []

            def random(like: Tensor) -> Tensor:
                values = rng.standard_normal(like.shape, np.float32) / len(like) ** 0.5
                matrices.append(torch.tensor(values, dtype=dtype, requires_grad=True))
                return matrices[-1]

            state = unroll(self.controller().with_matrices(random), 2, _TRIAL_CELLS, 0.8, option)
            features = state.advance(self.rows_of(tokens), tokens)
            weightings = [each.sort().values for each in state.weightings()]  # rounding orders cells that tie
            gradients = torch.autograd.grad(features.sin().sum(), matrices) if features.requires_grad else ()
            return [each.detach() for each in (features, *weightings, *gradients)]

        exact, fast = results(torch.float64, self.plain, False), results(torch.float32, self.fused, tokens.lengths)
        return float(torch.stack([(a - b).abs().max() / a.abs().max() for a, b in zip(exact, fast, strict=True)]).max())
