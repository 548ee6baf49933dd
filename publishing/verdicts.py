"""The claims of all executed notebooks, corrected together: the ledger, and the answer to the book's title."""

from pathlib import Path

import nbformat
import pandas as pd

from dnc_src.findings import Claim, Ledger
from dnc_src.findings.claims import holm

_ANSWERS = {
    "reproduced": "**In our models, yes.** Planning for p=n steps generalises better than planning for 10",
    "not reproduced": "**In our models, no.** Planning for p=n steps generalises worse than planning for 10",
    "inconclusive": "**Our seeds cannot tell** whether planning for p=n steps generalises better than planning for 10",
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
    """The central claim's verdict in words, and the table of the primary claims."""
    (central,) = (claim for claim in claims if claim.id == "1a-lead")
    sentence = f"The central claim is not testable in this build: {central.obstacle}."
    if central.estimate and not central.obstacle:
        lead, low, high = (100 * share for share in (central.estimate.value, *central.interval))
        sentence = (
            f"{_ANSWERS[central.verdict]}. On graphs of up to twice the training size, its lead is {lead:+.1f} points "
            f"({low:+.1f} to {high:+.1f}), over {central.estimate.seeds} trained models of each kind."
        )
    return f"{sentence}\n\n{Ledger(*(claim for claim in claims if claim.primary)).markdown().replace(' (primary)', '')}"
