"""The survey's results as Markdown tables."""

from collections.abc import Mapping

import pandas as pd

from dnc_src.findings.markdown import markdown, percent
from dnc_src.findings.statistics import point

from . import published
from .study import TITLES, by_measure


def _names(table: pd.DataFrame) -> pd.Series:
    return table.processor.map(lambda name: TITLES.get(name, name)).fillna(table.baseline + " (no learning)")


def _cell(rows: pd.DataFrame) -> str:
    return percent(*point(rows))


def by_processor(columns: Mapping[str, pd.DataFrame], measure: str = "accuracy") -> str:
    """A row for each processor and baseline, and a column for each table. Seeds are averaged."""
    cells = {
        heading: {name: _cell(rows) for name, rows in by_measure(table, measure).groupby(_names(table), sort=False)}
        for heading, table in columns.items()
    }
    return markdown(pd.DataFrame(cells).fillna("").rename_axis("Model").reset_index())


def beside_published(table: pd.DataFrame, column: int) -> str:
    """One column of the survey's table of five memories."""
    rows = [
        {
            "Model": name,
            "Published": f"{published.TABLE[each][column]:.1f}%"
            if (each := rows.processor.iloc[0]) in published.TABLE
            else "",
            "Ours, tokens": _cell(by_measure(rows, "tokens")),
            "Ours, whole answers": _cell(rows),
        }
        for name, rows in table.groupby(_names(table), sort=False)
    ]
    return markdown(pd.DataFrame(rows))


def reachability(table: pd.DataFrame) -> str:
    def theirs(rows: pd.DataFrame) -> str:
        pair = published.REACHABILITY.get(rows.processor.iloc[0], {}).get(rows.edges.iloc[0])
        return "{:.1f} / {:.1f}".format(*pair) if pair else ""

    rows = [
        {"Model": name, "Nodes": nodes, "Published": theirs(rows)}
        | {
            "Ours, mean step": _cell(by_measure(rows, "mean_step")),
            "Ours, last step": _cell(by_measure(rows, "last_step")),
        }
        for (name, nodes), rows in table.groupby([_names(table), "edges"], sort=False)
    ]
    return markdown(pd.DataFrame(rows))
