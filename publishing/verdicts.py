"""The claims of all executed notebooks, corrected together: the ledger, and the answer to the book's title."""

from collections import Counter
from collections.abc import Mapping

from nbformat import NotebookNode

from dnc_src import InputError
from dnc_src.findings import Claim, Ledger
from dnc_src.findings.claims import DECIDED, holm

# The primary claims that set p=n against p=10 on Shortest Path, and where each does.
_LEADS = {
    "1a-lead": "on graphs of up to 150 edges, twice the training size",
    "1a-near": "on graphs of up to 110 edges, after training on up to 75",
    "6a-lead": "on up to 150 edges, with extra memory at test",
}
_ANSWERS = {
    ("reproduced",): "In our models the claim holds: **p=n generalises better than p=10.**",
    ("not reproduced",): "In our models the claim fails: **p=n generalises worse than p=10.**",
    DECIDED: "**It depends:** in one test p=n generalises better than p=10, and in another worse.",
    (): "**Our models cannot tell** whether p=n generalises better than p=10.",
}


def gather(notebooks: Mapping[str, NotebookNode]) -> tuple[list[Claim], dict[str, str]]:
    """Apply Holm's correction, and rewrite what each notebook shows with it. Also the page of each claim's id."""
    shown = [
        (page, output, Ledger.from_json(output.metadata.pop("claims")))
        for page, notebook in notebooks.items()
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "claims" in output.get("metadata", {})
    ]
    listed = [(page, claim) for page, _, ledger in shown if not ledger.in_words for claim in ledger.claims]
    if repeated := [name for name, count in Counter(claim.id for _, claim in listed).items() if count > 1]:
        raise InputError(f"two claims have the id {repeated[0]!r}; give one of them another")
    corrected = {claim.id: claim for claim in holm(claim for _, claim in listed)}
    for _, output, ledger in shown:
        ledger.claims = tuple(corrected.get(claim.id, claim) for claim in ledger.claims)
        output.data["text/markdown"] = ledger.markdown()
    return list(corrected.values()), {claim.id: page for page, claim in listed}


def tally(claims: list[Claim], kind: str = "claims") -> str:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(c.verdict for c in claims).most_common())
    return f"Of the paper's {len(claims)} {kind}: {counts or 'none is built yet'}."


def answer(claims: list[Claim]) -> str:
    """The verdicts on p=n against p=10 in words, with every such lead that can be tested."""
    leads = [claim for claim in claims if claim.id in _LEADS and not claim.obstacle]
    sentence = _ANSWERS[tuple(verdict for verdict in DECIDED if any(each.verdict == verdict for each in leads))]
    if not leads:
        return sentence
    found = "; ".join(f"{each.measured} {_LEADS[each.id]}" for each in leads)
    seeds = min(each.estimate.seeds for each in leads if each.estimate)
    if not any(each.verdict in DECIDED for each in leads):
        most = max(each.interval[1] for each in leads)
        sentence = (
            "**Our models do not show that p=n generalises better than p=10.** Nor do they show the opposite: "
            f"they leave room for a lead of up to {100 * most:.0f} percentage points."
        )
    return (
        f"{sentence} The accuracy of p=n minus that of p=10 is {found}. "
        f"The brackets are 95% intervals over {seeds} trained models of each kind, widened since we test many claims."
    )
