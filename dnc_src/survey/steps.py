"""The book's question, put to each system: do more steps help beyond the training size?"""

from typing import Any, NamedTuple

import pandas as pd

from dnc_src.findings import statistics
from dnc_src.findings.statistics import Estimate

from .study import Survey


class Trial(NamedTuple):
    task: str
    trained_with: str  # a budget
    sizes: tuple[int, int]  # the largest in training, and one beyond it
    usual: int  # steps, as in training
    steps: tuple[int, ...]  # which include half and twice the usual
    share: float = 0.2  # of the profile's problems


TRIALS = {
    "hopfield": Trial("patterns", "2", (32, 64), 2, (0, 1, 2, 4), 0.05),
    "rrn": Trial("pretty_clevr", "4", (8, 12), 4, (1, 2, 3, 4, 6, 8)),
    "graph_memory": Trial("two_graphs", "5", (10, 16), 5, (1, 2, 4, 5, 6, 10)),
    "module_network": Trial("shapes", "8", (2, 4), 2, (0, 1, 2, 3, 4)),
    "neurocoder": Trial("piecewise", "4", (1, 2), 4, (1, 2, 3, 4, 6, 8)),
    "dnf_network": Trial("dnf", "randint(2,4)", (30, 60), 3, (1, 2, 3, 4, 6), 0.1),
    "glsearch": Trial("common_subgraph", "learned", (9, 12), 16, (8, 16, 32), 0.03),
    "gnn": Trial("monsters", "3", (6, 8), 3, (1, 2, 3, 4, 6)),
}


def by_steps(survey: Survey, processor: str) -> pd.DataFrame:
    """Accuracy at both sizes, with the steps in the column `p`."""
    trial = TRIALS[processor]
    running: dict[str, Any] = {"share": trial.share, "budget": trial.steps}
    table = survey.measure(trial.task, [processor], trial.sizes, trial.trained_with, **running)
    return table.assign(p=pd.to_numeric(table.budget))


def gain(survey: Survey, table: pd.DataFrame, fewer: int, more: int) -> Estimate | None:
    """At the larger size."""
    larger = table[table.edges == table.edges.max()]
    arms = larger[larger.p == fewer], larger[larger.p == more]
    return survey.checked(statistics.change(*arms), *arms, table=larger)
