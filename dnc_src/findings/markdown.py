"""Markdown tables, which notebooks and the book both render."""

import re
from typing import Any

import pandas as pd


def markdown(table: pd.DataFrame, escape: bool = True) -> str:
    """Cells are plain text, unless `escape` is off."""

    def line(cells: Any) -> str:
        return "| " + " | ".join(map(escaped if escape else str, cells)) + " |"

    return "\n".join([line(table.columns), line(["---"] * table.shape[1]), *map(line, table.to_numpy(object))])


def escaped(text: object) -> str:
    return re.sub(r"([\\`*_|<\[$])", r"\\\1", str(text))


def percent(value: float, low: float, high: float) -> str:
    interval = "" if pd.isna(low) else f" ({100 * low:.1f} to {100 * high:.1f})"
    return "" if pd.isna(value) else f"{value:.1%}{interval}"
