"""A finished plot: its files, the numbers behind it, and its description for readers who cannot see it."""

import io
import os
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from dnc_src.errors import InputError
from dnc_src.paths import figures_folder, write_atomically

FORMATS = ".png", ".svg", ".pdf"
WIDTH = 4.8  # inches: on a phone, a point is then about a pixel
# Journals refuse matplotlib's Type 3 fonts. The salt makes an SVG's ids the same every time.
_SAVING: Any = {"pdf.fonttype": 42, "svg.hashsalt": "dnc"}


def title_of(axes: Axes) -> str:
    return " ".join(axes.get_title("left").split())


class Plot(Figure):
    """Shows itself in a notebook, with no need of pyplot."""

    def __init__(self, height: float) -> None:
        super().__init__(figsize=(WIDTH, height), dpi=200, layout="constrained")
        self.drawn: dict[Axes, list[pd.DataFrame]] = {}
        self.name = self.alt = self.svg = ""

    def record(self, axes: Axes, points: pd.DataFrame) -> None:
        """Keep what a panel shows. The first three columns are the line, its x and its y."""
        self.drawn.setdefault(axes, []).append(points)

    @property
    def table(self) -> pd.DataFrame:
        """Every number that is drawn, seed by seed."""
        parts = [points.assign(panel=title_of(axes)) for axes, drawn in self.drawn.items() for points in drawn]
        table = pd.concat(parts, ignore_index=True).convert_dtypes() if parts else pd.DataFrame(columns=["panel"])
        return table[["panel", *table.columns.drop("panel")]]

    def in_words(self) -> str:
        """Where each line starts, peaks and ends."""
        sentences = []
        for axes, drawn in self.drawn.items():
            spelled = "{:.0%}" if isinstance(axes.yaxis.get_major_formatter(), PercentFormatter) else "{:.1f}"
            sentences.append(title_of(axes))
            for points in drawn:
                line, x, y = points.columns[:3]
                for label, rows in points.dropna(subset=y).groupby(line, sort=False):
                    means = rows.groupby(x)[y].mean()
                    marked = dict.fromkeys([means.index[0], means.idxmax(), means.index[-1]])
                    places = ", ".join(f"{spelled.format(means[at])} at {_spelled(at)}" for at in marked)
                    sentences.append(f"{label}: {places}")
        return ". ".join(sentences) + "."

    def save(self, file: str | os.PathLike[str]) -> None:
        """As PNG, SVG or PDF, by the file's extension."""
        if (suffix := Path(file).suffix.lower()) not in FORMATS:
            raise InputError(f"a plot's file name must end in {', '.join(FORMATS)}, and {file} does not")
        image, undated = io.BytesIO(), {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
        with matplotlib.rc_context(_SAVING):
            self.savefig(image, format=suffix[1:], metadata=undated)
        write_atomically(Path(file), image.getvalue())

    def publish(self, name: str, alt: str) -> None:
        """Write PNG, SVG and CSV files into the figures folder, and a PDF if the name ends so."""
        asked = Path(name).suffix.lower() if Path(name).suffix.lower() in FORMATS else ""
        self.name, self.alt = name[: len(name) - len(asked)], alt
        for suffix in dict.fromkeys([".svg", ".png", asked or ".png"]):
            self.save(figures_folder() / f"{self.name}{suffix}")
            self.set_layout_engine("none")  # the first file has settled it
        numbers = self.table.to_csv(index=False, float_format="%.6g")
        write_atomically(figures_folder() / f"{self.name}.csv", numbers.encode())
        self.svg = (figures_folder() / f"{self.name}.svg").read_text(encoding="utf-8")

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, str]]:
        return {"image/svg+xml": self.svg, "text/plain": self.alt}, {"plot": self.name}


def _spelled(place: Any) -> str:
    return place if isinstance(place, str) else f"{place:,.0f}"
