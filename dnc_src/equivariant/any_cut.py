"""MinCut as people ask it: with leaves, bridges, hubs, and many cuts that tie."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from dnc_src.tasks import Problem
from dnc_src.tasks.mincut import LESSONS, Lesson, MinCut, MinCutWarmUp, minimum_cut_weight

from .clusters import alike_clusters, mixed_clusters, regular_cluster
from .shapes import WithShapes, cut_problem


class AnyCut(WithShapes, MinCut):
    name, title = "any_cut", "Any Cut"
    ordered = True  # from the side that is cut off: among cuts that tie, the second label must follow from the first
    lessons: Sequence[Lesson] = (Lesson((3, 64), (1, 10), 63, (2, 150)),)
    trained_lengths = lessons[-1].cut_size
    papers_lesson, papers_share = LESSONS[-1]._replace(nodes=(20, 64), edges=(1, 150)), 0.25

    def lesson_with(self, edges: int, labels: int) -> Lesson:
        """With up to 2.5% fewer edges, since only one large graph in a hundred has the exact number."""
        return super().lesson_with(edges, labels)._replace(edges=(edges - edges // 40, edges))

    def shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem:
        """One to five clusters, thinly joined."""
        while True:
            clusters = mixed_clusters(self.most_nodes, rng)
            owner, adjacent = np.arange(len(clusters)).repeat(list(map(len, clusters))), block_diag(*clusters)
            for cluster in np.arange(1, len(clusters)).repeat(rng.integers(1, 4, len(clusters) - 1)):
                a, b = (rng.choice(np.flatnonzero(ends)) for ends in (owner == cluster, owner < cluster))
                adjacent[a, b] = True
            if problem := self.cutting_off(adjacent, owner, labels, rng):
                return problem

    def cutting_off(
        self, adjacent: np.ndarray, owner: np.ndarray, labels: int, rng: np.random.Generator
    ) -> Problem | None:
        """If the graph suits the lesson, and a least cut parts off one node or one cluster."""
        (_, most_nodes), (_, largest_cut), _, (_, most_edges) = self.lessons[-1]
        adjacent = (adjacent | adjacent.T) & ~np.eye(len(owner), dtype=bool)
        if len(owner) > most_nodes or adjacent.sum() > 2 * most_edges:
            return None
        sides = np.vstack([np.eye(len(owner), dtype=bool), owner == np.unique(owner)[:, None]])
        least = minimum_cut_weight(adjacent.astype(np.int64))
        best = sides[((sides.astype(np.float32) @ adjacent) * ~sides).sum(1) == least]
        return cut_problem(adjacent, rng.choice(best), labels, rng) if len(best) and 0 < least <= largest_cut else None


class AnyCutWarmUp(AnyCut):
    """The first lessons of MinCut's warm-up, and then the same shapes at half the size and a third of the cost."""

    name, title = "any_cut_warm_up", "Any Cut warm-up"
    lessons = (*MinCutWarmUp.lessons[:3], Lesson((3, 32), (1, 10), 31, (2, 75)))
    papers_lesson = LESSONS[-1]


class SymmetricCut(AnyCut):
    """A last stage, mostly on graphs where it is hardest to keep to one of many cuts that tie."""

    name, title = "symmetric_cut", "Symmetric Cut"
    lessons = (AnyCut.lessons[0]._replace(cut_size=(1, 13)),)
    trained_lengths, papers_share = lessons[0].cut_size, 0.1

    def shaped_problem(self, labels: int, rng: np.random.Generator) -> Problem:
        kind = rng.choice(["mixed", "alike", "regular"], p=[0.4, 0.25, 0.35])
        if kind == "mixed":
            return AnyCut().shaped_problem(labels, rng)
        while True:
            if kind == "alike":
                adjacent, owner = alike_clusters(rng)
            else:
                adjacent = regular_cluster(self.most_nodes, self.lessons[0].edges[1], rng)
                owner = np.zeros(len(adjacent), np.int64)
            if problem := self.cutting_off(adjacent, owner, labels, rng):
                return problem
