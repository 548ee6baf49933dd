"""MinCut between large clusters, in which many edges besides the cut's lie in no short cycle."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from dnc_src.tasks import Problem
from dnc_src.tasks.mincut import LESSONS, Lesson, MinCutWarmUp

from .any_cut import AnyCut
from .clusters import even_cluster, linked, sturdy_cluster

_LINKS = 1, 2, 2, 3, 3, 4  # between two clusters
_THREE_CLUSTERS, _CLOSE_CALLS = 0.6, 0.6  # a share of the graphs, and of those: their two cuts differ by one edge


class LargeCut(AnyCut):
    name, title = "large_cut", "Large Cut"
    lessons: Sequence[Lesson] = (Lesson((3, 128), (1, 10), 127, (2, 300)),)
    papers_lesson = LESSONS[-1]._replace(nodes=(48, 128), edges=(1, 300))
    even_share, longest_box = 0.55, 3

    def shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem:
        """A row of two or three clusters."""
        even = partial(even_cluster, longest=self.longest_box)
        draw, edges_a_node = (even, 2.3) if rng.random() < self.even_share else (sturdy_cluster, 3)
        while True:
            links = rng.choice(_LINKS, 1 + (rng.random() < _THREE_CLUSTERS))
            if len(links) == 2 and rng.random() < _CLOSE_CALLS:
                links = rng.choice([1, 2, 2, 2, 3]) + rng.permutation(2)
            most = int(min(self.most_nodes, self.lessons[-1].edges[1] / edges_a_node)) // (len(links) + 1)
            clusters = [draw(size, rng) for size in rng.integers(most // 2, most + 1, len(links) + 1)]
            if problem := self.cutting_off(*linked(clusters, np.append(0, links), rng), labels, rng):
                return problem


class LargeCutWarmUp(LargeCut):
    """The first lessons of MinCut's warm-up, and then the same shapes at half the size."""

    name, title = "large_cut_warm_up", "Large Cut warm-up"
    lessons = (*MinCutWarmUp.lessons[:3], *AnyCut.lessons)
    papers_lesson = AnyCut.papers_lesson
    even_share, longest_box = 0.35, 1  # its plans are too short for long boxes
