import numpy as np
import pandas as pd

import dnc_src as dnc
from dnc_src.equivariant import frontier


def test_order_counts_only_edges_that_are_lit_strictly_sooner():
    def share(first_lit):
        return frontier.in_order(pd.DataFrame({"distance": [1, 2, 3], "lit": [np.arange(4) >= t for t in first_lit]}))

    assert [share(each) for each in ([0, 1, 2], [2, 1, 0], [0, 0, 0], [0, 9, 9])] == [1, 0, 0, 2 / 3]


def test_every_edge_of_a_traced_graph_gets_its_distance_from_the_target():
    model = dnc.load("shortest_path", "learned", processor="equivariant")
    reads = frontier.reads_by_distance([model], length=4, episodes=2, steps=5, cells=100)
    assert reads.groupby("episode").size().tolist() == [60, 60]
    assert reads.distance.min() == 1 and reads.distance.max() >= 4
    assert {len(when) for when in reads.lit} == {5}
