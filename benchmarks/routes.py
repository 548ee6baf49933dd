"""python -m benchmarks.routes FILE: every route of one length in a graph file, through `model.solve`."""

import argparse
import json
import sys
from pathlib import Path

import networkx as nx
from tqdm import tqdm

import dnc_src as dnc
from dnc_src.paths import build_folder, write_atomically
from dnc_src.shell import without_traceback


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--length", type=int, default=4)
    options = parser.parse_args()
    with without_traceback():
        graph = dnc.read_graph(options.file)
    place = {node: i for i, node in enumerate(graph)}
    ends = ((a, nx.descendants_at_distance(graph, a, options.length)) for a in graph)
    pairs = [(a, b) for a, others in ends for b in sorted(others) if place[a] < place[b]]
    routes = [pair[::-1] if i % 2 else pair for i, pair in enumerate(pairs)]
    if not routes:
        sys.exit(f"error: no two nodes are {options.length} edges apart")
    right = {
        model.settings.seed: sum(model.solve(graph, *route, seed=i).correct for i, route in enumerate(tqdm(routes)))
        for model in dnc.train_grid("shortest_path", "learned", None, "published", "equivariant")
    }
    sizes = {"nodes": len(graph), "edges": graph.number_of_edges(), "length": options.length, "routes": len(routes)}
    text = json.dumps({"file": options.file.name, **sizes, "right_by_seed": right}, indent=1)
    write_atomically(build_folder() / "routes.json", text.encode())
    print(text)


if __name__ == "__main__":
    main()
