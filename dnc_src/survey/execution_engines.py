"""Neural Execution Engines: learned subroutines (a minimum, a sum, two masks) inside loops written in code."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from dnc_src.errors import InputError
from dnc_src.models.architecture import Architecture
from dnc_src.models.devices import to_device
from dnc_src.survey.tasks.algorithm import weight_matrix
from dnc_src.survey.tasks.base import as_bytes, as_tokens, pairs
from dnc_src.survey.tasks.sorting import Sorting
from dnc_src.tasks import Edge, Problem, Task

from .engine import INFINITY, Engine, MaskUpdate, bits_of, value_of
from .reference import Reference

_LISTS_AT_ONCE = 8  # attention over 100 numbers then stays in cache
_INFINITE_SHARE = 0.1  # of the numbers in training, since graph programs start with many


def _ended(numbers: Tensor, length: int = 0) -> Tensor:
    return F.pad(numbers, (0, max(1, length - numbers.shape[-1])), value=INFINITY)


def _merge_input(runs: Tensor) -> tuple[Tensor, Tensor]:
    """From (batch, 2, length): both runs with their ends, and a mask that shows the first of each."""
    masked = torch.ones_like(_ended(runs), dtype=torch.bool)
    masked[..., 0] = False
    return _ended(runs).flatten(1), masked.flatten(1)


class ExecutionEngines(Reference):
    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture)
        self.smallest, self.adder = (Engine(architecture.width, architecture.units, 2) for _ in range(2))
        self.hide, self.move_on = MaskUpdate(), MaskUpdate()

    def _tensor(self, array: np.ndarray) -> Tensor:
        return to_device(array, self.hide.combine.weight)

    def _program_loss(self, numbers: Tensor, masked: Tensor, update: MaskUpdate, steps: int) -> Tensor:
        """Of a selection sort or a merge, with the true mask at every step."""
        masks, pointers = [masked], []
        for _ in range(steps):
            pointers.append(numbers.masked_fill(masks[-1], INFINITY + 1).argmin(1))
            pointed = F.one_hot(pointers[-1], numbers.shape[1]).bool()
            masks.append((masks[-1] | pointed) & ~(pointed.roll(1, 1) & (update is self.move_on)))
        numbers, before, pointer = numbers.repeat(steps, 1), torch.cat(masks[:-1]), torch.cat(pointers)
        least, (bits, scores) = numbers.gather(1, pointer[:, None]), self.smallest(numbers, before)
        pointing = scores.logsumexp(1) - scores.masked_fill(numbers != least, -torch.inf).logsumexp(1)
        return (
            pointing.sum()
            + _bit_loss(bits, bits_of(least[:, 0]))
            + _bit_loss(update(before, pointer), torch.cat(masks[1:]))
        )

    def own_loss(self, problems: Sequence[Problem], task: Task, rng: np.random.Generator) -> tuple[Tensor, int]:
        """Each list is sorted by selection, its sorted halves are merged, and random pairs are added."""
        if not isinstance(task, Sorting):
            raise InputError(
                "the engines are trained on selection_sort; `survey.study.on_task` runs their other programs"
            )
        lists = np.array([as_bytes(problem.edges) for problem in problems])
        length, gappy = (
            lists.shape[1],
            self._tensor(np.where(rng.random(lists.shape) < _INFINITE_SHARE, INFINITY, lists)),
        )
        loss = self._program_loss(_ended(gappy), _ended(gappy) < 0, self.hide, length + 1)
        loss = loss + self._program_loss(
            *_merge_input(self._tensor(np.sort(lists.reshape(len(lists), 2, -1)))), self.move_on, length
        )
        totals = rng.integers(INFINITY, size=2 * lists.size)
        first = rng.integers(totals + 1) >> rng.integers(5, size=len(totals))  # often small, as an edge's weight is
        terms = self._tensor(np.column_stack([first, totals - first]))
        return loss + _bit_loss(self.adder(terms, terms < 0)[0], bits_of(terms.sum(1))), 3 * lists.size

    def take(self, numbers: Tensor, masked: Tensor, update: MaskUpdate) -> tuple[Tensor, Tensor, Tensor]:
        """The smallest number that is not masked, its place, and the next mask."""
        masked = masked & ~masked.all(1, keepdim=True)  # a wrong mask must not leave a softmax empty
        bits, scores = self.smallest(numbers, masked)
        return value_of(bits), scores.argmax(1), update(masked, scores.argmax(1)) > 0

    def _emit(self, numbers: Tensor, masked: Tensor, update: MaskUpdate, count: int) -> Tensor:
        """Numbers in turn. The first infinity ends a list."""
        values = []
        for _ in range(count):
            value, _, masked = self.take(numbers, masked, update)
            values.append(value)
        emitted = torch.stack(values, 1)
        return emitted.masked_fill((emitted == INFINITY).cumsum(1) > 0, INFINITY)

    def selection_sort(self, lists: Tensor) -> Tensor:
        return self._emit(_ended(lists), _ended(lists) < 0, self.hide, lists.shape[1] + 1)

    def merge_sort(self, lists: Tensor) -> Tensor:
        lists, run = _ended(lists, 1 << lists.shape[1].bit_length()), 1
        while run < lists.shape[1]:
            lists, run = (
                self._emit(*_merge_input(lists.view(-1, 2, run)), self.move_on, 2 * run).view_as(lists),
                2 * run,
            )
        return lists

    def grow_tree(self, weights: Tensor, sources: Tensor, adding: bool) -> Tensor:
        """Each node's predecessor, or -1: Dijkstra's algorithm if `adding`, else Prim's. Missing edges are infinite."""
        costs = torch.full_like(weights[:, 0], INFINITY).scatter(1, sources[:, None], 0)
        predecessors, masked = torch.full_like(costs, -1), _ended(costs) < 0
        for _ in range(costs.shape[1]):
            cost, node, masked = self.take(_ended(costs), masked, self.hide)
            edges = weights[torch.arange(len(node)), node.clamp(max=costs.shape[1] - 1)]
            graph, other = ((edges < INFINITY) & ~masked[:, :-1] & (cost < INFINITY)[:, None]).nonzero().T
            if len(graph):
                terms = torch.stack([cost[graph], edges[graph, other]], 1)
                offered = value_of(self.adder(terms, terms < 0)[0]) if adding else terms[:, 1]
                bits, scores = self.smallest(torch.stack([costs[graph, other], offered], 1), terms < 0)
                costs[graph, other] = value_of(bits)
                predecessors[graph, other] = node[graph].where(scores.argmax(1) == 1, predecessors[graph, other])
        return predecessors

    def _answers(self, problems: Sequence[Problem], program: str) -> list[list[Edge]]:
        if program in ("selection_sort", "merge_sort"):
            lists = getattr(self, program)(self._tensor(np.array([as_bytes(problem.edges) for problem in problems])))
            return [pairs(as_tokens(values[values < INFINITY])) for values in lists.cpu().numpy()]
        if program not in ("dijkstra", "prim_in_bytes"):
            raise InputError("the engines run selection_sort, merge_sort, dijkstra and prim_in_bytes")
        weights = np.array([weight_matrix(problem) for problem in problems]).clip(max=INFINITY).astype(np.int64)
        sources = np.array([problem.query[0] - 1 for problem in problems])
        trees = self.grow_tree(self._tensor(weights), self._tensor(sources), program == "dijkstra").tolist()
        return [[(a + 1, b + 1) for b, a in enumerate(tree) if a >= 0] for tree in trees]

    def execute(self, problems: Sequence[Problem], task: Task) -> tuple[list[list[Edge]], np.ndarray]:
        size = len(problems) if task.name == "merge_sort" else _LISTS_AT_ONCE * max(1, (100 // problems[0].nodes) ** 2)
        answers = [
            each for i in range(0, len(problems), size) for each in self._answers(problems[i : i + size], task.name)
        ]
        return answers, np.array([problem.nodes for problem in problems])


def _bit_loss(log_odds: Tensor, bits: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(log_odds, bits.to(log_odds), reduction="sum")
