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
        return self.with_interval(mean, mean - radius, mean + radius, bound)

    def with_interval(self, measured: float, low: float, high: float, bound: float) -> "Claim":
        verdict = "reproduced" if low > bound else "not reproduced" if high < bound else "inconclusive"
        return self._replace(measured=measured, low=low, high=high, verdict=verdict)


def _variance_of_mean(rows: pd.DataFrame) -> float:
    """Of one seed's mean accuracy over its points. Seeds share their graphs, so more seeds do not shrink it."""
    return float((rows.accuracy * (1 - rows.accuracy) / rows.episodes).mean() / (len(rows) / rows.seed.nunique()))


def _leads(claim: Claim, ahead: pd.DataFrame, behind: pd.DataFrame) -> Claim:
    leads = ahead.groupby("seed").accuracy.mean() - behind.groupby("seed").accuracy.mean()
    return claim.judged(leads.tolist(), _variance_of_mean(ahead) + _variance_of_mean(behind), bound=0)


def supports_verdicts(study: Study, budgets: Sequence[str]) -> bool:
    """Only if each of these budgets was trained, and every such model clearly beats every baseline."""
    last_lesson = study.last_lesson()
    rows = last_lesson[last_lesson.sampling == study.task.samplings[0]]
    models = rows[rows.trained_budget.isin(budgets)]
    present = set(models.trained_budget) == set(budgets)
    return bool(study.profile_name != "smoke" and present and models.low.min() > rows[rows.baseline.notna()].high.max())


def linear_budget_generalises(study: Study, sizes: pd.DataFrame) -> Claim:
    """The mean lead of p=n over p=10 on the sizes beyond training that still fit the memory."""
    claim = Claim("1a-lead", "Figure 1a", "p=n is more accurate than p=10 on graphs larger than in training", "a lead")
    beyond = sizes[(sizes.edges > TRAINING_EDGES) & (sizes.edges < study.architecture.cells)]
    if beyond.empty or not supports_verdicts(study, ["10", "n"]):
        return claim
    return _leads(claim, beyond[beyond.trained_budget == "n"], beyond[beyond.trained_budget == "10"])


def more_steps_harm_the_constant_model(study: Study, own: pd.DataFrame, rerun: pd.DataFrame) -> Claim:
    """The mean accuracy that the p=10 model loses when run at p=n, from 25 edges until the memory is full."""
    claim = Claim("2-harm", "Figure 2", "The p=10 model loses accuracy when it is given p=n", "a severe loss")
    before, after = (
        table[(table.trained_budget == "10") & table.edges.between(25, study.architecture.cells - 1)]
        for table in (own, rerun[rerun.budget == "n"])
    )
    return _leads(claim, before, after) if len(after) and supports_verdicts(study, ["10"]) else claim


def _retention(claim: Claim, study: Study, planning: pd.DataFrame, budget: str, far_from: int, bound: float) -> Claim:
    """At 75 edges, the mean accuracy from `far_from` steps on, as a share of that with the training budget."""
    rows = planning[(planning.trained_budget == budget) & (planning.edges == TRAINING_EDGES)]
    near, far = rows[rows.p == (10 if budget == "10" else TRAINING_EDGES)], rows[rows.p >= far_from]
    if near.empty or far.empty or not supports_verdicts(study, [budget]) or not near.accuracy.all():
        return claim
    shares, variances = [], []
    for seed in near.seed:
        before, after = (np.mean(each.outcomes[each.seed == seed].tolist(), axis=0) for each in (near, far))
        shares.append(after.mean() / before.mean())
        variances.append(stats.sem(after - shares[-1] * before) ** 2 / before.mean() ** 2)  # the delta method
    return claim.judged(shares, float(np.mean(variances)), bound)


def constant_model_needs_its_budget(study: Study, planning: pd.DataFrame) -> Claim:
    text = "From 25 steps on, the p=10 model keeps under half of its accuracy"
    claim = _retention(Claim("3a-narrow", "Figure 3a", text, "about 0%"), study, planning, "10", 25, bound=0.5)
    opposite = {"reproduced": "not reproduced", "not reproduced": "reproduced"}  # this bound is an upper one
    return claim._replace(verdict=opposite.get(claim.verdict, claim.verdict))


def linear_model_has_a_plateau(study: Study, planning: pd.DataFrame) -> Claim:
    text = "From twice its budget on, the p=n model keeps over 90% of its accuracy"
    return _retention(Claim("3b-plateau", "Figure 3b", text, "a plateau"), study, planning, "n", 150, bound=0.9)


def needed_steps_follow_the_budget(study: Study, needed: pd.DataFrame) -> Claim:
    """p*(n) / n for the p=n model, averaged over the sizes beyond training at which p* is defined."""
    claim = Claim("4a-linear", "Figure 4a", "Beyond training, the p=n model needs over half of n steps", "about 100%")
    rows = needed[(needed.trained_budget == "n") & (needed.edges > TRAINING_EDGES)].dropna()
    if rows.empty or not supports_verdicts(study, ["n"]):
        return claim
    needed_share, low, high = (rows[column] / rows.edges for column in ("needed", "low", "high"))
    return claim.with_interval(needed_share.mean(), low.mean(), high.mean(), bound=0.5)


def reaches_the_papers_accuracy(study: Study, last_lesson: pd.DataFrame, budget: str) -> Claim:
    paper = PAPER_TABLE_1[budget][-1]
    claim = Claim(f"t1-final-{budget}", "Table 1", f"p={budget} reaches the paper's accuracy on lesson 14", f"{paper}%")
    if not supports_verdicts(study, [budget]):
        return claim
    rows = last_lesson[(last_lesson.trained_budget == budget) & (last_lesson.sampling == "uniform")]
    return claim.judged(rows.accuracy.tolist(), _variance_of_mean(rows), bound=paper / 100)


def record(study: Study, *claims: Claim) -> pd.DataFrame:
    """Keep a notebook's claims for the ledger."""
    table = pd.DataFrame(claims)
    write_atomically(build_folder() / "claims" / f"{study.notebook}.csv", table.to_csv(index=False).encode())
    return table
