"""python -m benchmarks.solving [FILE]: how often the shell's `solve` is right on graphs unlike the paper's."""

import argparse
import inspect
import itertools
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from tqdm import tqdm

import dnc_src as dnc
from dnc_src.equivariant import best_model
from dnc_src.shell import without_traceback

from .timing import save

_GRAPHS_A_FAMILY, _MOST_EDGES, _PAIRS_OF_A_FILE = 20, 150, 500

PATH_GRAPHS = {
    "karate club": nx.karate_club_graph(),
    "Les Misérables": nx.les_miserables_graph(),
    "10 x 10 grid": nx.grid_2d_graph(10, 10),
    "path of 40 nodes": nx.path_graph(40),
}
type Families = dict[Callable[..., nx.Graph], list[tuple[Any, Any]]]  # generators, and the range of each argument

# Training uses neither set. The first chose the recipe and the seed, and the second is the test.
PILOT_FAMILIES: Families = {
    nx.balanced_tree: [(2, 5), (2, 5)],
    nx.barbell_graph: [(3, 12), (0, 10)],
    nx.circular_ladder_graph: [(3, 50)],
    nx.complete_bipartite_graph: [(2, 8), (3, 20)],
    nx.connected_caveman_graph: [(2, 10), (3, 9)],
    nx.dorogovtsev_goltsev_mendes_graph: [(2, 4)],
    nx.duplication_divergence_graph: [(10, 70), (0.3, 0.7)],
    nx.gaussian_random_partition_graph: [(20, 50), (6, 12), (3, 10), (0.6, 0.9), (0.01, 0.04)],
    nx.generalized_petersen_graph: [(9, 50), (2, 4)],
    nx.gnm_random_graph: [(10, 40), (20, 150)],
    nx.grid_2d_graph: [(2, 9), (3, 12)],
    nx.hexagonal_lattice_graph: [(1, 6), (1, 6)],
    nx.hnm_harary_graph: [(18, 40), (40, 120)],
    nx.hypercube_graph: [(2, 5)],
    nx.ladder_graph: [(3, 50)],
    nx.lollipop_graph: [(3, 16), (1, 30)],
    nx.mycielski_graph: [(3, 5)],
    nx.newman_watts_strogatz_graph: [(10, 60), (2, 6), (0.05, 0.4)],
    nx.planted_partition_graph: [(2, 4), (6, 12), (0.6, 0.9), (0.01, 0.04)],
    nx.powerlaw_cluster_graph: [(10, 60), (1, 4), (0.1, 0.9)],
    nx.random_geometric_graph: [(15, 50), (0.2, 0.45)],
    nx.random_internet_as_graph: [(20, 100)],
    nx.random_lobster_graph: [(5, 30), (0.3, 0.7), (0.3, 0.7)],
    nx.relaxed_caveman_graph: [(2, 6), (4, 8), (0.05, 0.2)],
    nx.ring_of_cliques: [(2, 10), (3, 9)],
    nx.tadpole_graph: [(3, 40), (1, 40)],
    nx.triangular_lattice_graph: [(2, 8), (2, 12)],
    nx.turan_graph: [(6, 14), (2, 4)],
    nx.wheel_graph: [(5, 75)],
    nx.windmill_graph: [(2, 8), (3, 7)],
}
TEST_FAMILIES: Families = {
    nx.barabasi_albert_graph: [(10, 60), (1, 4)],
    nx.binomial_tree: [(2, 7)],
    nx.complete_multipartite_graph: [(1, 7), (2, 7), (2, 7)],
    nx.connected_watts_strogatz_graph: [(10, 60), (2, 6), (0.05, 0.5)],
    nx.cycle_graph: [(3, 100)],
    nx.dual_barabasi_albert_graph: [(10, 60), (1, 2), (3, 5), (0.05, 0.5)],
    nx.geographical_threshold_graph: [(15, 50), (20.0, 100.0)],
    nx.hkn_harary_graph: [(2, 6), (10, 50)],
    nx.kneser_graph: [(5, 7), (1, 3)],
    nx.partial_duplication_graph: [(10, 50), (2, 5), (0.3, 0.8), (0.7, 1.0)],
    nx.random_cograph: [(2, 4)],
    nx.random_regular_graph: [(4, 4), (6, 75)],
    nx.soft_random_geometric_graph: [(15, 50), (0.25, 0.5)],
    nx.uniform_random_intersection_graph: [(10, 30), (5, 20), (0.1, 0.3)],
    nx.waxman_graph: [(15, 50), (0.6, 1.0), (0.15, 0.4)],
}


def _connected_graphs(family: Callable[..., nx.Graph], ranges: Any, rng: np.random.Generator) -> Iterator[nx.Graph]:
    while True:
        drawn = [int(rng.integers(a, b + 1)) if isinstance(a, int) else rng.uniform(a, b) for a, b in ranges]
        seed = {"seed": int(rng.integers(2**31))} if "seed" in inspect.signature(family).parameters else {}
        if 0 < (graph := family(*drawn, **seed)).size() <= _MOST_EDGES and nx.is_connected(graph):
            yield graph


def cuts(model: dnc.Model, families: Families) -> dict[str, tuple[int, int]]:
    rng, counts = np.random.default_rng(0), {}
    for family, ranges in tqdm(families.items(), "cuts"):
        graphs = itertools.islice(_connected_graphs(family, ranges, rng), _GRAPHS_A_FAMILY)
        right = sum(model.solve(graph, seed=i).correct for i, graph in enumerate(graphs))
        counts[family.__name__] = right, _GRAPHS_A_FAMILY
    return counts


def paths(file: Path | None) -> dict[str, tuple[int, int]]:
    model, rng, counts = best_model("shortest_path"), np.random.default_rng(0), {}
    for name, graph in PATH_GRAPHS.items():
        table = dnc.evaluate(model, graph=graph)
        counts[name] = round(table.accuracy @ table.episodes), int(table.episodes.sum())
    if file:
        pairs = rng.choice(list(itertools.combinations(graph := dnc.read_graph(file), 2)), _PAIRS_OF_A_FILE).tolist()
        right = sum(model.solve(graph, *pair, seed=i).correct for i, pair in enumerate(tqdm(pairs, file.name)))
        counts[file.name] = right, len(pairs)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="a connected graph, of which pairs are sampled too")
    with without_traceback(), warnings.catch_warnings(action="ignore"):  # of lengths beyond those of training
        results, model = {"paths": paths(parser.parse_args().file)}, best_model("mincut")
        results |= {"cuts": cuts(model, TEST_FAMILIES), "pilot_cuts": cuts(model, PILOT_FAMILIES)}
        print(save("bench_solving.json", results).read_text())


if __name__ == "__main__":
    main()
