"""A checkable claim, the rules of evidence that turn its estimate into a verdict, and the ledger of verdicts."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from .markdown import markdown, percent
from .statistics import FEWEST_SEEDS, Estimate

PRIMARY_CLAIMS = 9  # as in book/plan.md
DECIDED = "reproduced", "not reproduced"
_ERROR_RATE = 0.05


@dataclass(frozen=True)
class Claim:
    """That a quantity lies `above` one threshold or `below` another."""

    id: str
    figure: str
    claim: str
    paper: str  # what the paper has
    estimate: Estimate | None
    above: float = -math.inf
    below: float = math.inf
    slack: float = 0.0  # a verdict must also hold with the thresholds moved this far
    primary: bool = False
    holm_divisor: int = PRIMARY_CLAIMS  # the primary claims that are open, this one included, when it is judged
    fragile: bool = False  # whether another reasonable way to measure it gives another verdict

    @property
    def interval(self) -> tuple[float, float]:
        level = 1 - _ERROR_RATE / (self.holm_divisor if self.primary else 1)
        return self.estimate.interval(level) if self.estimate else (math.nan, math.nan)

    @property
    def obstacle(self) -> str:
        """Why it cannot be tested here, if it cannot."""
        if self.estimate is None:
            return "nothing to measure"
        if (seeds := self.estimate.seeds) < FEWEST_SEEDS:
            return f"{seeds} seed{'s' * (seeds > 1)}, and a verdict needs {FEWEST_SEEDS}"
        return self.estimate.obstacle

    @property
    def verdict(self) -> str:
        if self.obstacle:
            return "not testable here"
        low, high = self.interval
        met = self.above + self.slack < low and high < self.below - self.slack
        missed = high < self.above - self.slack or self.below + self.slack < low
        return "inconclusive" if self.fragile or not (met or missed) else DECIDED[missed]

    def if_agreeing_with(self, others: Iterable[Estimate | None]) -> Claim:
        """Inconclusive unless these other ways to measure it agree."""
        return replace(self, fragile=any(replace(self, estimate=each).verdict != self.verdict for each in others))


def holm(claims: Iterable[Claim]) -> list[Claim]:
    """Each primary claim that is decided lets the others be judged with a narrower interval."""
    claims, holm_divisor = list(claims), PRIMARY_CLAIMS
    while (left := PRIMARY_CLAIMS - sum(each.primary and each.verdict in DECIDED for each in claims)) < holm_divisor:
        holm_divisor = max(1, left)
        claims = [each if each.verdict in DECIDED else replace(each, holm_divisor=holm_divisor) for each in claims]
        if not left:
            break
    return claims


class Ledger:
    """Claims with their verdicts, which show as a table in a notebook.

    The book's build gathers those that are `the_papers`. Until it has, a primary claim has Holm's widest interval.
    """

    def __init__(self, *claims: Claim, the_papers: bool = True) -> None:
        self.claims, self.the_papers = claims, the_papers

    @classmethod
    def from_json(cls, text: str) -> Ledger:
        return cls(
            *(
                Claim(**each | {"estimate": each["estimate"] and Estimate(**each["estimate"])})
                for each in json.loads(text)
            )
        )

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {name: getattr(each, name) for name in ("id", "figure", "claim", "paper")}
            | {"measured": each.estimate.value if each.estimate else math.nan}
            | dict(zip(("low", "high"), each.interval, strict=True))
            | {"verdict": each.verdict, "seeds": each.estimate.seeds if each.estimate else 0}
            | {"primary": each.primary, "why_not_testable": each.obstacle}
            for each in self.claims
        )

    def markdown(self) -> str:
        rows = [
            {
                "Where": row.figure,
                "Claim": row.claim + " (primary)" * row.primary,
                "Paper": row.paper,
                "Ours": percent(row.measured, row.low, row.high),
                "Seeds": row.seeds or "",
                "Verdict": row.verdict + f": {row.why_not_testable}" * bool(row.why_not_testable),
            }
            for row in self.table.itertuples()
        ]
        return markdown(pd.DataFrame(rows))

    def __str__(self) -> str:
        return self.markdown()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, str]]:
        gathered = {"claims": json.dumps(list(map(asdict, self.claims)))} if self.the_papers else {}
        return {"text/markdown": self.markdown()}, gathered
