"""A batch of graphs as lists of edges, and reductions over a node's edges or a graph's nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from dnc_src.models.devices import to_device
from dnc_src.survey.tasks.base import numbers_of
from dnc_src.tasks import Problem


class Graphs(NamedTuple):
    """Several as one, with each edge in both directions and a loop at every node."""

    senders: Tensor
    receivers: Tensor
    weights: Tensor  # (edges, 1)
    owners: Tensor  # of each node
    starts: np.ndarray  # each graph's first node, and the number of nodes last

    @classmethod
    def of(cls, problems: Sequence[Problem], like: Tensor) -> Graphs:
        starts = np.cumsum([0, *(problem.nodes for problem in problems)])
        a, b = np.concatenate([problem.edges - 1 + start for problem, start in zip(problems, starts, strict=False)]).T
        weights, nodes = np.concatenate([numbers_of(problem)[:, :1] for problem in problems]), np.arange(starts[-1])
        weights = np.concatenate([weights, weights, 0 * nodes[:, None]], dtype=np.float32)
        owners = np.arange(len(problems)).repeat(np.diff(starts))
        senders, receivers = to_device(np.r_[a, b, nodes], like), to_device(np.r_[b, a, nodes], like)
        return cls(senders, receivers, to_device(weights, like).to(like), to_device(owners, like), starts)


def reduce(values: Tensor, groups: Tensor, how: str) -> Tensor:
    """Rows by group. The last row belongs to the last group."""
    empty = values.new_zeros(int(groups[-1]) + 1, values.shape[1])
    return empty.scatter_reduce(0, groups[:, None].expand_as(values), values, how, include_self=False)


def log_softmax(scores: Tensor, groups: Tensor) -> Tensor:
    scores = scores - reduce(scores.detach(), groups, "amax").index_select(0, groups)
    return scores - reduce(scores.exp(), groups, "sum").log().index_select(0, groups)


def first_best(scores: Tensor, groups: Tensor, names: Tensor) -> Tensor:
    """In each group, the lowest name among those with the highest score."""
    best = scores == reduce(scores, groups, "amax")[groups]
    return reduce(names[:, None].where(best, names.max()), groups, "amin")[:, 0]
