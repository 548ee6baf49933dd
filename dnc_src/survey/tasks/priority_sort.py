"""Priority Sort (Graves et al. 2014): repeat random bytes in the order of their numbers, the highest first."""

import numpy as np

from dnc_src.tasks import Problem

from .base import NIBBLES, NO_QUERY, Listed, as_numbers, as_shown, as_tokens


class PrioritySort(Listed):
    alphabet, size_range, baselines = NIBBLES, range(1, 129), {"as shown": as_shown}

    def draw(self, size: int, labels: int, rng: np.random.Generator) -> Problem:
        items, priorities = as_tokens(rng.integers(NIBBLES**2, size=size)), rng.uniform(-1, 1, size)
        return Problem(items, NO_QUERY, items[np.argsort(-priorities)], size, as_numbers(priorities))


PRIORITY_SORT = PrioritySort("priority_sort", "Priority Sort", (2, 3), (2, 6))
