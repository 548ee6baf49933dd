"""The paper's checkable claims, each with the rule that turns measurements into a verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .estimates import Estimate, lead, mean_accuracy, over_seeds, retained_share
from .paths import build_folder, write_atomically
from .study import Study
from .tasks import TRAINING_EDGES

# Last-lesson accuracy in percent as each Shortest Path lesson ended: the paper's Table 1.
PAPER_TABLE_1 = {
    "10": (8.1, 19.3, 22.6, 30.7, 42.0, 50.3, 60.8, 66.6, 72.8, 76.0, 78.9, 79.3, 81.1, 90.4),
    "n": (0.0, 3.9, 5.9, 12.1, 33.8, 45.1, 52.7, 66.2, 73.3, 77.1, 79.7, 79.4, 81.3, 92.2),
    "n**2": (2.1, 10.4, 13.2, 27.8, 51.5, 53.9, 50.6, 67.7, 67.1, 68.0, 70.3, 71.6, 71.3, 72.2),
}


class Claim(NamedTuple):
    id: str
    figure: str
    claim: str
    paper: str
    measured: float = np.nan  # these three are fractions
    low: float = np.nan
    high: float = np.nan
    verdict: str = "not tested"

    def judged(self, estimate: Estimate | None, above: float = -np.inf, below: float = np.inf) -> "Claim":
        """Reproduced if the whole interval meets the bound, not reproduced if none of it does."""
        if estimate is None:
            return self
        measured, low, high = estimate
        met, missed = above < low and high < below, high < above or below < low
        verdict = "reproduced" if met else "not reproduced" if missed else "inconclusive"
        return self._replace(measured=measured, low=low, high=high, verdict=verdict)


def supports_verdicts(study: Study, budgets: Sequence[str]) -> bool:
    """Only if each of these budgets was trained, and every such model clearly beats every baseline."""
    rows = study.qualification
    models = rows[rows.trained_budget.isin(budgets)]
    present = set(models.trained_budget) == set(budgets)
    return bool(study.profile_name != "smoke" and present and models.low.min() > rows[rows.baseline.notna()].high.max())


def _evidence(study: Study, table: pd.DataFrame, budget: str) -> pd.DataFrame:
    """The rows of the models trained with this budget, or none if they support no verdict."""
    return table[(table.trained_budget == budget) & supports_verdicts(study, [budget])]


def linear_budget_generalises(study: Study, sizes: pd.DataFrame) -> Claim:
    """On the sizes beyond training that still fit the memory."""
    beyond = sizes[(sizes.edges > TRAINING_EDGES) & (sizes.edges < study.architecture.cells)]
    claim = Claim("1a-lead", "Figure 1a", "p=n leads p=10 on graphs larger than in training", "a lead")
    return claim.judged(lead(_evidence(study, beyond, "n"), _evidence(study, beyond, "10")), above=0)


def more_steps_harm_the_constant_model(study: Study, own: pd.DataFrame, rerun: pd.DataFrame) -> Claim:
    """From 25 edges until the memory is full."""
    before, after = (
        _evidence(study, table[table.edges.between(25, study.architecture.cells - 1)], "10")
        for table in (own, rerun[rerun.budget == "n"])
    )
    claim = Claim("2-harm", "Figure 2", "The p=10 model loses accuracy when it is given p=n", "a severe loss")
    return claim.judged(lead(before, after), above=0)


def constant_model_needs_its_budget(study: Study, planning: pd.DataFrame) -> Claim:
    rows = _evidence(study, planning[planning.edges == TRAINING_EDGES], "10")
    text = "From 25 steps on, the p=10 model keeps under half of its accuracy"
    share = retained_share(rows[rows.p == 10], rows[rows.p >= 25])
    return Claim("3a-narrow", "Figure 3a", text, "about 0%").judged(share, below=0.5)


def linear_model_has_a_plateau(study: Study, planning: pd.DataFrame) -> Claim:
    rows = _evidence(study, planning[planning.edges == TRAINING_EDGES], "n")
    text = "From twice its budget on, the p=n model keeps over 90% of its accuracy"
    share = retained_share(rows[rows.p == TRAINING_EDGES], rows[rows.p >= 2 * TRAINING_EDGES])
    return Claim("3b-plateau", "Figure 3b", text, "a plateau").judged(share, above=0.9)


def needed_steps_follow_the_budget(study: Study, needed: pd.DataFrame) -> Claim:
    """p*(n) / n, averaged over the sizes beyond training at which p* is defined."""
    rows = _evidence(study, needed[needed.edges > TRAINING_EDGES], "n").dropna()
    claim = Claim("4a-linear", "Figure 4a", "Beyond training, the p=n model needs over half of n steps", "about 100%")
    if rows.empty:
        return claim
    shares = rows[["needed", "low", "high"]].div(rows.edges, axis=0).groupby(rows.seed).mean()
    below, above = (shares.needed - shares.low).mean(), (shares.high - shares.needed).mean()
    return claim.judged(over_seeds(shares.needed.tolist(), below, above), above=0.5)


def memory_extension(study: Study, memories: pd.DataFrame) -> list[Claim]:
    cells = study.architecture.cells
    constant, linear = (_evidence(study, memories, budget) for budget in ("10", "n"))

    def at(rows: pd.DataFrame, multiple: int, temperature: float, *edges: int) -> pd.DataFrame:
        return rows[(rows.cells == multiple * cells) & (rows.temperature == temperature) & rows.edges.isin(edges)]

    def gain(rows: pd.DataFrame) -> Estimate | None:
        fitting_only_twice = range(cells, 2 * cells)
        return lead(at(rows, 2, 0.85, *fitting_only_twice), at(rows, 1, 1.0, *fitting_only_twice))

    def claim(name: str, text: str, paper: str) -> Claim:
        return Claim(f"5-{name}", "Figure 5", text, paper)

    as_good = lead(at(linear, 2, 0.85, 215), at(linear, 1, 1.0, TRAINING_EDGES))
    text_at_600 = "With five times the cells, p=n solves 15% at 600 edges (weak evidence: our graphs are dense there)"
    far = mean_accuracy(at(linear, 5, 0.65, 600))
    return [
        claim("constant", "Twice the cells gain p=10 under 5 points", "no gain").judged(gain(constant), below=0.05),
        claim("linear", "Twice the cells gain p=n over 5 points", "a large gain").judged(gain(linear), above=0.05),
        claim("215", "With them, p=n does better at 215 edges than it did at 75", "a lead").judged(as_good, above=0),
        claim("600", text_at_600, "over 15%").judged(far, above=0.15),
    ]


def reaches_the_papers_accuracy(study: Study, last_lesson: pd.DataFrame, budget: str) -> Claim:
    paper, rows = PAPER_TABLE_1[budget][-1], _evidence(study, last_lesson[last_lesson.sampling == "uniform"], budget)
    claim = Claim(f"t1-final-{budget}", "Table 1", f"p={budget} reaches the paper's accuracy on lesson 14", f"{paper}%")
    return claim.judged(mean_accuracy(rows), above=paper / 100)


def record(study: Study, *claims: Claim) -> pd.DataFrame:
    """Keep a notebook's claims for the ledger."""
    table = pd.DataFrame(claims)
    write_atomically(build_folder() / "claims" / f"{study.notebook}.csv", table.to_csv(index=False).encode())
    return table
