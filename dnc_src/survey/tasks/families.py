"""Random graphs, each as the upper triangle of its adjacency matrix. `ALL` follows Velickovic et al. (2020)."""

import functools
import math
from collections.abc import Callable

import numpy as np

from dnc_src.jit import sampler

Family = Callable[[int, np.random.Generator], np.ndarray]


@functools.cache
def _above_the_diagonal(nodes: int) -> np.ndarray:
    return np.triu(np.ones((nodes, nodes), bool), 1)


def _at_random(nodes: int, chances: float | np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (rng.random((nodes, nodes)) < chances) & _above_the_diagonal(nodes)


@functools.cache
def _lattice(nodes: int, columns: int) -> np.ndarray:
    return np.eye(nodes, k=columns, dtype=bool) | np.eye(nodes, k=1, dtype=bool) & (np.arange(nodes) % columns > 0)


def ladder(nodes: int, rng: np.random.Generator) -> np.ndarray:
    return _lattice(nodes, 2)


def grid(nodes: int, rng: np.random.Generator) -> np.ndarray:
    return _lattice(nodes, math.isqrt(nodes))


@sampler
def _grow(nodes: int, links: int, preference: int, rng: np.random.Generator) -> np.ndarray:
    adjacent, degrees = np.zeros((nodes, nodes), np.bool_), np.zeros(nodes)
    for new in range(1, nodes):
        for _ in range(min(new, links)):
            chances = np.cumsum((1e-9 + degrees[:new]) ** preference * ~adjacent[:new, new])
            old = np.searchsorted(chances, rng.random() * chances[-1], "right")
            adjacent[old, new] = True
            degrees[old] += 1
            degrees[new] += 1
    return adjacent


def tree(nodes: int, rng: np.random.Generator) -> np.ndarray:
    return _grow(nodes, 1, 0, rng)


def barabasi_albert(nodes: int, rng: np.random.Generator) -> np.ndarray:
    return _grow(nodes, int(rng.integers(4, 6)), 1, rng)


def erdos_renyi(nodes: int, rng: np.random.Generator) -> np.ndarray:
    return _at_random(nodes, min(math.log2(nodes) / nodes, 0.5), rng)


def _four_groups(nodes: int, within: float, between: float, rng: np.random.Generator) -> np.ndarray:
    group = np.arange(nodes) * 4 // nodes
    return _at_random(nodes, np.where(group[:, None] == group, within, between), rng)


def communities(nodes: int, rng: np.random.Generator) -> np.ndarray:
    return _four_groups(nodes, 0.7, 0.01, rng)


def caveman(nodes: int, rng: np.random.Generator) -> np.ndarray:
    """Cliques that keep 30% of their edges, with a shortcut for every 40 nodes on average."""
    return _four_groups(nodes, 0.3, 1 / (15 * nodes), rng)


def path_with_chords(nodes: int, rng: np.random.Generator) -> np.ndarray:
    return _lattice(nodes, nodes) | _at_random(nodes, 0.25, rng)


ALL = ladder, grid, tree, erdos_renyi, barabasi_albert, communities, caveman
SHALLOW = grid, erdos_renyi, barabasi_albert, communities  # their distances fit a byte
