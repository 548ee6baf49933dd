"""A checkable claim, the rules of evidence that turn its estimate into a verdict, and the ledger of verdicts."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from .markdown import escaped, markdown
from .statistics import FEWEST_SEEDS, Estimate

PRIMARY_CLAIMS = 9  # as in book/plan.md
DECIDED = "reproduced", "not reproduced"
_ERROR_RATE = 0.05
_COLUMNS = "id figure claim paper measured low high verdict seeds primary why_not_testable".split()  # noqa: SIM905
_OPENINGS = {
    "reproduced": "We confirm that",
    "not reproduced": "We find it untrue that",
    "inconclusive": "Our seeds cannot tell whether",
    "not testable here": "We cannot test whether",
}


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
    looks: int = 1  # at a growing set of seeds; each gives chance a try, so they share the error rate
    fragile: bool = False  # whether another reasonable way to measure it gives another verdict

    @property
    def interval(self) -> tuple[float, float]:
        level = 1 - _ERROR_RATE / self.looks / (self.holm_divisor if self.primary else 1)
        return self.estimate.interval(level) if self.estimate else (math.nan, math.nan)

    @property
    def obstacle(self) -> str:
        """Why it cannot be tested here, if it cannot."""
        if self.estimate is None:
            return "there is nothing to measure"
        if (seeds := self.estimate.seeds) < FEWEST_SEEDS:
            return f"it has {seeds} seed{'s' * (seeds > 1)}, and a verdict needs {FEWEST_SEEDS}"
        return self.estimate.obstacle

    @property
    def verdict(self) -> str:
        if self.obstacle:
            return "not testable here"
        low, high = self.interval
        met = self.above + self.slack < low and high < self.below - self.slack
        missed = high < self.above - self.slack or self.below + self.slack < low
        return "inconclusive" if self.fragile or not (met or missed) else DECIDED[missed]

    @property
    def measured(self) -> str:
        """The value and its interval: in points for a difference of accuracies, else in percent."""
        if self.estimate is None:
            return ""
        sign, unit = ("+", " points") if -math.inf < self.estimate.least < 0 else ("", "%")
        value, low, high = (f"{100 * x:{sign}z.0f}" for x in (self.estimate.value, *self.interval))
        return value + unit + f" ({low} to {high})" * (self.estimate.seeds > 1)

    @property
    def sentence(self) -> str:
        """The verdict in Markdown, with what it rests on."""
        claim = self.claim if self.claim[1:2].isupper() else self.claim[:1].lower() + self.claim[1:]
        opening = f"**{_OPENINGS[self.verdict]} {escaped(claim)}:**"
        if self.obstacle or self.estimate is None:
            return f"{opening} {escaped(self.obstacle)}."
        return f"{opening} we measure {self.measured}, over {self.estimate.seeds} seeds."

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

    def __init__(self, *claims: Claim, the_papers: bool = True, in_words: bool = False) -> None:
        self.claims, self.the_papers, self.in_words = claims, the_papers, in_words

    @classmethod
    def from_json(cls, text: str) -> Ledger:
        saved = json.loads(text)
        claims = (each | {"estimate": each["estimate"] and Estimate(**each["estimate"])} for each in saved["claims"])
        return cls(*(Claim(**each) for each in claims), in_words=saved["in_words"])

    @property
    def finding(self) -> Ledger:
        """Shows as a sentence on each primary claim or, without one, on the first."""
        chosen = [each for each in self.claims if each.primary] or self.claims[:1]
        return Ledger(*chosen, the_papers=self.the_papers, in_words=True)

    @property
    def table(self) -> pd.DataFrame:
        rows = []
        for each in self.claims:
            value, seeds = (each.estimate.value, each.estimate.seeds) if each.estimate else (math.nan, 0)
            about = each.id, each.figure, each.claim, each.paper
            rows.append([*about, value, *each.interval, each.verdict, seeds, each.primary, each.obstacle])
        return pd.DataFrame(rows, columns=_COLUMNS)

    def markdown(self, pages: Mapping[str, str] = frozendict()) -> str:
        """`pages` has the address to which each claim's id links."""
        if self.in_words:
            return "\n\n".join(each.sentence for each in self.claims)
        rows = [
            {
                "Claim": (f"[{escaped(each.figure)}]({pages[each.id]})" if each.id in pages else escaped(each.figure))
                + escaped(" (primary)" * each.primary + f": {each.claim}"),
                "Paper": escaped(each.paper),
                "Ours": each.measured,
                "Seeds": each.estimate.seeds if each.estimate else "",
                "Verdict": f"**{each.verdict}**" + escaped(f": {each.obstacle}") * bool(each.obstacle),
            }
            for each in self.claims
        ]
        return markdown(pd.DataFrame(rows), escape=False)

    def __str__(self) -> str:
        return self.markdown()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, str]]:
        saved = json.dumps({"claims": list(map(asdict, self.claims)), "in_words": self.in_words})
        return {"text/markdown": self.markdown()}, {"claims": saved} if self.the_papers else {}
