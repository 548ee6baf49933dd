"""Which linear models are the paper's "failure cases" (its Figure 8), by a rule fixed before measuring."""

from collections.abc import Sequence

import pandas as pd

from .study import Study
from .tasks import TRAINING_EDGES


def failure_cases(study: Study, planning: pd.DataFrame) -> pd.DataFrame:
    """A row for each model: its accuracy at 75 edges and steps, and on the next size from 2n steps on.

    If the sweep lacks those sizes, its largest stands in for them.
    """
    largest = planning.edges.max()
    trained, beyond = min(TRAINING_EDGES, largest), min([*planning.edges[planning.edges > TRAINING_EDGES], largest])
    rows = []
    for (budget, seed), own in planning.groupby(["trained_budget", "seed"]):
        before = own.accuracy[(own.edges == trained) & (own.p == TRAINING_EDGES)].mean()
        after = own.accuracy[(own.edges == beyond) & (own.p >= 2 * beyond)].mean()
        run = {"profile": study.profile_name, "budget": budget, "seed": seed}
        rows.append(run | {"before": before, "after": after, "fails": after < before / 2})
    return pd.DataFrame(rows)


def worst_cases(studies: Sequence[Study], cases: Sequence[pd.DataFrame]) -> Study:
    """The failures of the first study that has any, or else the one model that comes nearest to failing."""
    table = pd.concat(cases, keys=range(len(cases)))
    margins = (table.after - table.before / 2).fillna(1)
    chosen = table[table.fails] if table.fails.any() else table.loc[[margins.idxmin()]]
    first = chosen.index[0][0]
    runs = set(zip(chosen.loc[first].budget, chosen.loc[first].seed, strict=True))
    return studies[first].only(lambda run: (run.budget, run.seed) in runs)
