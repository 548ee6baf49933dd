"""The neural executor of graph algorithms (Velickovic et al. 2020): one round of messages for each step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dnc_src.errors import InputError
from dnc_src.models.architecture import Architecture
from dnc_src.models.devices import to_device
from dnc_src.survey.tasks.algorithm import Algorithm, Steps
from dnc_src.survey.tasks.base import pairs
from dnc_src.tasks import Edge, Problem, Task

from .graphs import Graphs, first_best, log_softmax, reduce
from .reference import Reference

_GRAPHS_AT_ONCE = 16  # at test; all run until the slowest stops


class Outputs(NamedTuple):
    hidden: Tensor
    reached: Tensor  # (nodes, 1): log-odds or, where a step adds one node, its score
    distances: Tensor  # (nodes, 1)
    predecessors: Tensor  # (edges, 1): scores
    stop: Tensor  # (graphs, 1): log-odds that this step changes nothing


class MaxExecutor(Reference):
    aggregator = "amax"

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture)
        units = architecture.units
        self.encode, self.update = nn.Linear(2 + units, units), nn.Linear(2 * units, units)
        self.from_ends, self.from_weight = nn.Linear(units, 2 * units), nn.Linear(1, units, bias=False)
        self.decode = nn.Linear(2 * units, 3)  # reached, distance, and a term in the scores of the node's edges
        self.weight_in_score, self.to_stop = nn.Linear(1, 1, bias=False), nn.Linear(units, 1)

    def messages(self, encoded: Tensor, graphs: Graphs) -> Tensor:
        """A linear map of an edge's ends and weight. The receiver's term is the same for all its edges."""
        own, sent = self.from_ends(encoded).chunk(2, 1)
        if self.aggregator == "sum":
            own = own * graphs.receivers.bincount()[:, None]
        sent = torch.addcmul(sent.index_select(0, graphs.senders), graphs.weights, self.from_weight.weight.T)
        return own + reduce(sent, graphs.receivers, self.aggregator)

    def step(self, reached: Tensor, distances: Tensor, hidden: Tensor, graphs: Graphs) -> Outputs:
        encoded = self.encode(torch.cat([reached, distances, hidden], 1))
        hidden = self.update(torch.cat([encoded, self.messages(encoded, graphs)], 1)).relu()
        reached, distances, as_sender = self.decode(torch.cat([encoded, hidden], 1)).chunk(3, 1)
        scores = 10 * (as_sender.index_select(0, graphs.senders) + self.weight_in_score(graphs.weights))
        scores = scores.masked_fill((graphs.senders == graphs.receivers)[:, None], -1e4)
        return Outputs(hidden, 5 * reached, distances, scores, self.to_stop(reduce(hidden, graphs.owners, "amax")))

    def _algorithm(self, task: Task) -> Algorithm:
        if not isinstance(task, Algorithm):
            raise InputError("a graph executor learns reachability, bellman_ford or prim")
        return task

    def own_loss(self, problems: Sequence[Problem], task: Task, rng: np.random.Generator) -> tuple[Tensor, int]:
        """Each step starts from the algorithm's true state, and is judged on the next."""
        algorithm, like = self._algorithm(task), self.to_stop.weight
        truths, graphs = [algorithm.steps_of(problem) for problem in problems], Graphs.of(problems, like)
        lengths = np.array([len(truth.reached) - 1 for truth in truths])
        times = np.minimum(np.arange(lengths.max() + 1)[:, None], lengths).T
        reached, distances, predecessors = (
            to_device(np.hstack([part[t] for part, t in zip(parts, times, strict=True)]), like)[..., None].to(like)
            for parts in zip(*truths, strict=True)
        )
        senders = graphs.senders - to_device(graphs.starts, like)[graphs.owners[graphs.senders]]
        hidden, loss, ends = (
            like.new_zeros(graphs.starts[-1], like.shape[1]),
            like.new_zeros(()),
            to_device(lengths, like)[:, None],
        )
        for t in range(1, lengths.max() + 1):
            hidden, *out = self.step(reached[t - 1], distances[t - 1], hidden, graphs)
            if algorithm.one_node_a_step:
                by_node = -log_softmax(out[0] - 1e4 * reached[t - 1], graphs.owners) * (reached[t] - reached[t - 1])
            else:
                by_node = F.binary_cross_entropy_with_logits(out[0], reached[t], reduction="none")
            by_node = by_node + (out[1] - distances[t]) ** 2 * reached[t]
            right = predecessors[t][graphs.receivers] == senders[:, None]
            by_node = by_node - reduce(log_softmax(out[2], graphs.receivers) * right, graphs.receivers, "sum")
            stopping = F.binary_cross_entropy_with_logits(out[3], (ends == t).to(like), reduction="none")
            loss = loss + ((reduce(by_node, graphs.owners, "sum") + stopping) * (t <= ends) / ends).sum()
        return loss, int(lengths.sum())

    def _run(self, problems: Sequence[Problem], algorithm: Algorithm) -> list[Steps]:
        """From its own states, until it says that a step changes nothing, and for at most as many steps as nodes."""
        like = self.to_stop.weight
        graphs = Graphs.of(problems, like)
        starts, sizes = graphs.starts, np.diff(graphs.starts)
        nodes = torch.arange(starts[-1], device=like.device)
        sources = torch.isin(nodes, to_device(starts[:-1] + [each.query[0] - 1 for each in problems], like))
        reached, distances, hidden = sources, like.new_zeros(len(nodes)), like.new_zeros(len(nodes), like.shape[1])
        history, lengths = [(reached, distances, 0 * nodes - 1)], sizes.copy()
        while len(history) <= lengths.max():
            out = self.step(reached[:, None].to(like), distances[:, None], hidden, graphs)
            if algorithm.one_node_a_step:
                chosen = first_best(out.reached.masked_fill(reached[:, None], -torch.inf), graphs.owners, nodes)
                changed = torch.isin(nodes, chosen) & ~reached
                reached = reached | changed
            else:
                reached = out.reached[:, 0] > 0
                changed = reached & ~sources
            predecessors = first_best(out.predecessors, graphs.receivers, graphs.senders).where(changed, -1)
            hidden, distances = out.hidden, out.distances[:, 0] * reached
            lengths = np.where(out.stop[:, 0].cpu().numpy() > 0, np.minimum(lengths, len(history)), lengths)
            history.append((reached, distances, predecessors))
        steps = [torch.stack(part).cpu().numpy() for part in zip(*history, strict=True)]
        steps[2] = np.where(steps[2] < 0, -1, steps[2] - starts[:-1].repeat(sizes))
        return [
            Steps(*(part[[*range(length), length - 1], start : start + size] for part in steps))
            for start, size, length in zip(starts, sizes, lengths, strict=False)
        ]

    def execute(self, problems: Sequence[Problem], task: Task) -> tuple[list[list[Edge]], np.ndarray]:
        algorithm, firsts = self._algorithm(task), range(0, len(problems), _GRAPHS_AT_ONCE)
        runs = [run for i in firsts for run in self._run(problems[i : i + _GRAPHS_AT_ONCE], algorithm)]
        return [pairs(algorithm.answer(run)) for run in runs], np.array([len(run.reached) - 1 for run in runs])


class MeanExecutor(MaxExecutor):
    aggregator = "mean"


class SumExecutor(MaxExecutor):
    aggregator = "sum"


class AttentionExecutor(MaxExecutor):
    """GAT: a softmax over a node's edges weighs what its neighbours send."""

    def __init__(self, architecture: Architecture, seed: int = 0) -> None:
        super().__init__(architecture)
        self.from_ends, self.from_weight = nn.Linear(architecture.units, architecture.units + 2), nn.Linear(1, 1)

    def messages(self, encoded: Tensor, graphs: Graphs) -> Tensor:
        projected = self.from_ends(encoded)
        sent, own = projected[:, 1:].index_select(0, graphs.senders), projected[:, :1].index_select(0, graphs.receivers)
        scores = F.leaky_relu(own + sent[:, :1] + self.from_weight(graphs.weights), 0.2)
        return reduce(log_softmax(scores, graphs.receivers).exp() * sent[:, 1:], graphs.receivers, "sum")
