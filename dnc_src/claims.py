"""A checkable claim of the paper, and the rule that turns an estimate into a verdict."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .estimates import Estimate
from .paths import build_folder, write_atomically
from .study import Study

# Last-lesson accuracy in percent as each lesson ended: the paper's Tables 1 and 2.
PAPER_TABLES: dict[str, dict[str, tuple[float, ...]]] = {
    "shortest_path": {
        "10": (8.1, 19.3, 22.6, 30.7, 42.0, 50.3, 60.8, 66.6, 72.8, 76.0, 78.9, 79.3, 81.1, 90.4),
        "n": (0.0, 3.9, 5.9, 12.1, 33.8, 45.1, 52.7, 66.2, 73.3, 77.1, 79.7, 79.4, 81.3, 92.2),
        "n**2": (2.1, 10.4, 13.2, 27.8, 51.5, 53.9, 50.6, 67.7, 67.1, 68.0, 70.3, 71.6, 71.3, 72.2),
    },
    "mincut": {"10": (0.0, 1.8, 67.3, 69.8, 80.7), "n": (0.0, 1.9, 64.1, 66.5, 80.9)},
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

    def judged(self, estimate: Estimate | None, above: float = -np.inf, below: float = np.inf) -> Claim:
        """Reproduced if the whole interval meets the bound, not reproduced if none of it does."""
        if estimate is None:
            return self
        measured, low, high = estimate
        met, missed = above < low and high < below, high < above or below < low
        verdict = "reproduced" if met else "not reproduced" if missed else "inconclusive"
        return self._replace(measured=measured, low=low, high=high, verdict=verdict)


def record(study: Study, *claims: Claim) -> pd.DataFrame:
    """Keep a notebook's claims for the ledger."""
    table = pd.DataFrame(claims)
    write_atomically(build_folder() / "claims" / f"{study.notebook}.csv", table.to_csv(index=False).encode())
    return table
