"""The claims of all executed notebooks, corrected together: the ledger, and the answer to the book's title."""

from pathlib import Path

import nbformat
import pandas as pd

from dnc_src import InputError
from dnc_src.findings import Claim, Ledger
from dnc_src.findings.claims import DECIDED, holm

# The primary claims that set p=n against p=10 on Shortest Path, and where each does.
_LEADS = {
    "1a-lead": "on up to 150 edges",
    "1a-near": "on up to 110 edges",
    "6a-lead": "on up to 150 edges with twice the memory",
}
_ANSWERS = {
    ("reproduced",): "**In our models, yes.** In a planned test p=n generalises better than p=10, and in none worse.",
    (
        "not reproduced",
    ): "**In our models, no.** In a planned test p=n generalises worse than p=10, and in none better.",
    DECIDED: "**It depends.** In one planned test p=n generalises better than p=10, and in another worse.",
    (): "**These models cannot tell** whether p=n generalises better than p=10.",
}


def gather(notebooks: list[Path]) -> tuple[list[Claim], pd.DataFrame]:
    """Apply Holm's correction, and rewrite each notebook's table with it. The table says where each claim stands."""
    contents = {path: nbformat.read(path, as_version=4) for path in notebooks}
    shown = [
        (path, output, Ledger.from_json(output.metadata.pop("claims")).claims)
        for path, notebook in contents.items()
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "claims" in output.get("metadata", {})
    ]
    names = [claim.id for *_, claims in shown for claim in claims]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two claims have the id {repeated[0]!r}; give one of them another")
    corrected = {claim.id: claim for claim in holm(claim for *_, claims in shown for claim in claims)}
    for path, output, claims in shown:
        output.data["text/markdown"] = Ledger(*(corrected[claim.id] for claim in claims)).markdown()
        nbformat.write(contents[path], path)
    table = Ledger(*corrected.values()).table
    table.insert(
        table.columns.tolist().index("primary") + 1, "page", [path.stem for path, _, claims in shown for _ in claims]
    )
    return list(corrected.values()), table


def tally(claims: list[Claim]) -> str:
    counts = pd.Series([claim.verdict for claim in claims]).value_counts()
    return (
        f"Of the paper's {len(claims)} claims: {', '.join(f'{count} {verdict}' for verdict, count in counts.items())}."
    )


def answer(claims: list[Claim]) -> str:
    """The verdicts on p=n against p=10 in words, and the table of the primary claims."""
    leads = [claim for claim in claims if claim.id in _LEADS]
    sentence = _ANSWERS[tuple(verdict for verdict in DECIDED if any(each.verdict == verdict for each in leads))]
    found = [
        "{:+.0f} points ({:+.0f} to {:+.0f}) ".format(*(100 * x for x in (each.estimate.value, *each.interval)))
        + _LEADS[each.id]
        for each in leads
        if each.estimate and not each.obstacle
    ]
    if found:
        sentence += f" Beyond the 75 edges of training, the lead of p=n in accuracy is {', and '.join(found)}."
    return f"{sentence}\n\n{Ledger(*(claim for claim in claims if claim.primary)).markdown().replace(' (primary)', '')}"
