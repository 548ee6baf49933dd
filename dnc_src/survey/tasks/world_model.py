"""World Model (Henaff et al. 2017): two agents turn and walk on a grid of 10 by 10. Say where each ends.

Labels 1 to 10 are the first agent's column, 11 to 20 the second's; a row is 1 to 10. The first two tokens place the
agents, and the answer has the same form. Later tokens are an agent (21 or 22), and a turn (11 to 14)
or a walk (15 to 19).
"""

import numpy as np

from dnc_src.tasks import Edge, Problem

from .base import NO_QUERY, Listed, pairs

SIDE, AGENT, TURN, WALK, LONGEST_WALK = 10, 21, 11, 15, 5
HEADINGS = (0, 1), (1, 0), (0, -1), (-1, 0)  # agents start with the first


def never_moved(problem: Problem, rng: np.random.Generator) -> list[Edge]:
    return pairs(problem.edges[:2])


class WorldModel(Listed):
    alphabet, size_range, baselines = AGENT + 1, range(2, 129), {"never moved": never_moved}

    def draw(self, size: int, labels: int, rng: np.random.Generator) -> Problem:
        places, headings = rng.integers(1, SIDE + 1, (2, 2)).tolist(), [0, 0]

        def whereabouts() -> list[Edge]:
            return [(x + agent * SIDE, y) for agent, (x, y) in enumerate(places)]

        tokens = whereabouts()
        for agent, walks, turn, length in rng.integers([2, 2, 4, LONGEST_WALK], size=(size - 2, 4)).tolist():
            (x, y), (right, up) = places[agent], HEADINGS[headings[agent]]
            x, y = x + right * (length + 1), y + up * (length + 1)
            if walks and 1 <= x <= SIDE and 1 <= y <= SIDE:  # at the border, the agent turns instead
                places[agent], action = [x, y], WALK + length
            else:
                headings[agent], action = turn, TURN + turn
            tokens.append((AGENT + agent, action))
        return Problem(np.array(tokens), NO_QUERY, np.array(whereabouts()), size)


WORLD_MODEL = WorldModel("world_model", "World Model", (3, 5), (3, 10))
