"""The paper's checkable claims, each with the rule that turns measurements into a verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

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

    def judged(self, per_seed: Sequence[float], graph_variance: float, bound: float) -> "Claim":
        """Reproduced if the 95% interval lies above `bound`, not reproduced if below.

        The interval is the wider of that over graphs and, given several seeds, Student's over seeds.
        """
        mean, radius = float(np.mean(per_seed)), stats.norm.ppf(0.975) * graph_variance**0.5
        if len(per_seed) > 1:
            radius = max(radius, stats.t.ppf(0.975, len(per_seed) - 1) * stats.sem(per_seed))
        low, high = mean - radius, mean + radius
        verdict = "reproduced" if low > bound else "not reproduced" if high < bound else "inconclusive"
        return self._replace(measured=mean, low=low, high=high, verdict=verdict)


def _variance_of_mean(rows: pd.DataFrame) -> float:
    """Of one seed's mean accuracy over its points. Seeds share their graphs, so more seeds do not shrink it."""
    return float((rows.accuracy * (1 - rows.accuracy) / rows.episodes).mean() / (len(rows) / rows.seed.nunique()))


def supports_verdicts(study: Study, last_lesson: pd.DataFrame, budgets: Sequence[str]) -> bool:
    """Only if each of these budgets was trained, and every such model clearly beats every baseline."""
    rows = last_lesson[last_lesson.sampling == study.task.samplings[0]]
    models = rows[rows.trained_budget.isin(budgets)]
    present = set(models.trained_budget) == set(budgets)
    return bool(study.profile_name != "smoke" and present and models.low.min() > rows[rows.baseline.notna()].high.max())


def linear_budget_generalises(study: Study, sizes: pd.DataFrame, last_lesson: pd.DataFrame) -> Claim:
    """The mean lead of p=n over p=10 on the sizes beyond training that still fit the memory."""
    claim = Claim("1a-lead", "Figure 1a", "p=n is more accurate than p=10 on graphs larger than in training", "a lead")
    beyond = sizes[(sizes.edges > TRAINING_EDGES) & (sizes.edges < study.architecture.cells)]
    if beyond.empty or not supports_verdicts(study, last_lesson, ["10", "n"]):
        return claim
    linear, constant = (beyond[beyond.trained_budget == budget] for budget in ("n", "10"))
    leads = linear.groupby("seed").accuracy.mean() - constant.groupby("seed").accuracy.mean()
    return claim.judged(leads.tolist(), _variance_of_mean(linear) + _variance_of_mean(constant), bound=0)


def reaches_the_papers_accuracy(study: Study, last_lesson: pd.DataFrame, budget: str) -> Claim:
    paper = PAPER_TABLE_1[budget][-1]
    claim = Claim(f"t1-final-{budget}", "Table 1", f"p={budget} reaches the paper's accuracy on lesson 14", f"{paper}%")
    if not supports_verdicts(study, last_lesson, [budget]):
        return claim
    rows = last_lesson[(last_lesson.trained_budget == budget) & (last_lesson.sampling == "uniform")]
    return claim.judged(rows.accuracy.tolist(), _variance_of_mean(rows), bound=paper / 100)


def record(study: Study, *claims: Claim) -> pd.DataFrame:
    """Keep a notebook's claims for the ledger."""
    table = pd.DataFrame(claims)
    write_atomically(build_folder() / "claims" / f"{study.notebook}.csv", table.to_csv(index=False).encode())
    return table
