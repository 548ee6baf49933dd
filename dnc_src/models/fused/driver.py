"""What any pair of kernels needs to stand behind the `Unroll` interface: groups, threads and the tie to autograd."""

import copy
import functools
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from dnc_src.tasks.tokens import Tokens

from .addressing import READ, USAGE, WRITE
from .slots import slots_of_cells
from .tape import OUTPUT, Shape, Tape, copy_tape

# A group of sequences goes through all its steps before the next starts, so that its state stays in cache.
_CACHE_BYTES = 8 << 20
GROUP_SIZES = 4, 16


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count())


class Driver(ABC):
    """A subclass sets these three, and calls `tie_to_autograd` last."""

    shape: Shape
    tape: Tape
    output_shape: tuple[int, ...]  # of one answer step

    def __init__(self, packed: Sequence[Tensor], batch: int, steps: np.ndarray | None) -> None:
        self.recording = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in packed)
        if self.recording and steps is None:
            raise ValueError("gradients need `steps`; without them, start under torch.no_grad()")
        self.row_mask = -1 if self.recording else 1
        self.capacity = np.broadcast_to(steps if self.recording and steps is not None else 1, batch).astype(np.int64)
        self.output_count = np.zeros((), np.int64)  # an array, so that the copy below sees it grow
        self.output_gradients: dict[int, Tensor] = {}

    def tie_to_autograd(self, packed: Sequence[Tensor]) -> None:
        # The graph gets a shallow copy without `tie`: a reference cycle would hold on to the tape.
        self.tie = _Rewind.apply(copy.copy(self), *packed) if self.recording else None

    @abstractmethod
    def forward(
        self, groups: list[np.ndarray], steps: np.ndarray, lengths: np.ndarray, outputs: np.ndarray, first_output: int
    ) -> None:
        """One thread's share of `advance`."""

    @abstractmethod
    def backward(self, d_outputs: np.ndarray) -> Callable[[list[np.ndarray]], Sequence[np.ndarray]]:
        """A function that gives the packed weights' gradients over one thread's groups."""

    def _over_threads[T](self, lengths: np.ndarray, work: Callable[[list[np.ndarray]], T]) -> list[T]:
        """Deal the sequences to torch's number of threads, and call `work` with each thread's groups."""
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        threads = max(1, min(torch.get_num_threads(), len(order)))
        state_bytes = 2 * (self.tape.memory[0].nbytes + self.tape.links[0].nbytes)
        size = int(np.clip(_CACHE_BYTES // state_bytes // 4 * 4, *GROUP_SIZES))

        def run(share: np.ndarray) -> T:
            was_flushing = sys.float_info.min / 2 == 0
            torch.set_flush_denormal(True)  # weights decay through the subnormal range, which is slow
            try:
                return work([share[i : i + size].copy() for i in range(0, len(share), size)])
            finally:
                torch.set_flush_denormal(was_flushing)

        others = [_pool(os.getpid()).submit(run, order[i::threads]) for i in range(1, threads)]
        return [run(order[::threads]), *(other.result() for other in others)]

    def scratch_shape(self) -> tuple[int, int]:
        return 3 + 3 * len(self.shape.head_tuple), self.tape.memory.shape[2]

    def advance(self, rows: np.ndarray, tokens: Tokens) -> Tensor:
        lengths = tokens.lengths.astype(np.int64)
        if (
            lengths.shape != self.capacity.shape
            or len(rows) != len(lengths)
            or not 0 <= lengths.min() <= lengths.max() <= rows.shape[1]
        ):
            raise ValueError(f"expected {len(self.capacity)} sequences, none longer than its tokens")
        if self.recording and (self.tape.time + lengths > self.capacity).any():
            raise ValueError("a sequence ran past the `steps` that it was started with")
        answering, first = tokens.answering, int(self.output_count)
        count = np.count_nonzero(answering)
        steps = np.full((*answering.shape, 4), -1, np.int64)
        steps[..., :3] = rows
        steps[answering, OUTPUT] = np.arange(first, first + count)
        self.output_count += count
        outputs = np.empty((count, *self.output_shape), np.float32)
        if lengths.any():
            self._over_threads(lengths, lambda groups: self.forward(groups, steps, lengths, outputs, first))
        return self.tied(torch.from_numpy(outputs), self.output_gradients, first)

    def tied(self, values: Tensor, gradients: dict[int, Tensor], key: int) -> Tensor:
        """The same values, whose gradient will be `gradients[key]` by the time of `rewind`."""
        return _Outputs.apply(self.tie, values, gradients, key) if self.recording else values

    def rewind(self) -> tuple[Tensor | None, ...]:
        """The weights' gradients, from those of all outputs so far. This uses up the tape."""
        d_outputs = np.zeros((int(self.output_count), *self.output_shape), np.float32)
        for first, gradient in self.output_gradients.items():
            d_outputs[first : first + len(gradient)] = gradient.numpy()
        per_thread = self._over_threads(self.tape.time, self.backward(d_outputs))
        self.capacity[:] = 0
        return tuple(torch.from_numpy(functools.reduce(np.add, parts)) for parts in zip(*per_thread, strict=True))

    @property
    def latest_rows(self) -> np.ndarray:
        return self.tape.first_row + (self.tape.time & self.row_mask)

    def fork(self) -> Self:
        if self.recording:
            raise RuntimeError("fork needs a state that was started under torch.no_grad()")
        twin = copy.copy(self)
        twin.output_count = self.output_count.copy()
        twin.tape = copy_tape(self.tape)
        return twin

    def by_cell(self, values: Tensor, axis: int) -> Tensor:
        """From values of each sequence that have its latest slots along this axis."""
        slots = torch.from_numpy(slots_of_cells(self.tape.sheets[self.latest_rows], self.shape.cells))
        if axis == 1:  # whole rows are copied faster than they are gathered
            return values[torch.arange(len(slots))[:, None], slots]
        shape = [*values.shape[:axis], self.shape.cells, *values.shape[axis + 1 :]]
        spread = [size if each in (0, axis) else 1 for each, size in enumerate(shape)]
        return values.gather(axis, slots.view(spread).expand(shape))

    def weightings(self) -> tuple[Tensor, Tensor, Tensor]:
        sheets = self.by_cell(torch.from_numpy(self.tape.sheets[self.latest_rows]), 2)
        return sheets[:, USAGE], sheets[:, WRITE], sheets[:, READ : READ + len(self.shape.head_tuple)]


class _Outputs(torch.autograd.Function):
    """Collects the gradient of one call's outputs. Autograd reaches `_Rewind` after all of these."""

    @staticmethod
    def forward(context: Any, tie: Tensor, features: Tensor, gradients: dict[int, Tensor], first: int) -> Tensor:
        context.gradients, context.first = gradients, first
        return features.view_as(features)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        context.gradients[context.first] = gradient.detach()
        return torch.zeros(()), None, None, None


class _Rewind(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, unroll: Driver, *weights: Tensor) -> Tensor:
        context.unroll = unroll
        return torch.zeros(())

    @staticmethod
    def backward(context: Any, _: Tensor) -> Any:
        unroll, context.unroll = context.unroll, None  # a loss that is kept must not keep the tape
        if unroll is None:
            raise RuntimeError("the fused path can run backward only once")
        return None, *unroll.rewind()
