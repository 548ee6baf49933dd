"""Results as Markdown tables, which notebooks and the book both render."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from .claims import PAPER_TABLES
from .estimates import Estimate
from .runs import Model
from .study import Study
from .symmetry import symmetric_share


def markdown(table: pd.DataFrame) -> str:
    def line(cells: Any) -> str:
        return "| " + " | ".join(re.sub(r"([\\`*_|<\[$])", r"\\\1", str(cell)) for cell in cells) + " |"

    return "\n".join([line(table.columns), line(["---"] * table.shape[1]), *map(line, table.to_numpy(object))])


def percent(value: float, low: float, high: float) -> str:
    return "" if pd.isna(value) else f"{value:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def _model_name(budget: Any, seed: Any) -> str:
    return f"p={budget}, seed {seed:.0f}"


def ledger(claims: pd.DataFrame) -> str:
    ours = list(map(percent, claims.measured, claims.low, claims.high))
    columns = {"Where": claims.figure, "Claim": claims.claim, "Paper": claims.paper, "Ours (95% interval)": ours}
    return markdown(pd.DataFrame(columns | {"Verdict": claims.verdict}))


def accuracies(table: pd.DataFrame, by: str) -> str:
    """A column for each model and baseline, and a row for each value of `by`; turned if that is narrower."""
    names = table.baseline.fillna(pd.Series(map(_model_name, table.trained_budget, table.seed), table.index))
    cells = table.assign(name=names, text=list(map(percent, table.accuracy, table.low, table.high)))
    wide = cells.pivot_table(index=by, columns="name", values="text", aggfunc="first", sort=False).fillna("")
    return markdown((wide.T if len(wide) < wide.shape[1] else wide).reset_index().rename(columns={"name": "Model"}))


def curriculum(study: Study) -> str:
    """Last-lesson accuracy in percent as each lesson ended, beside the paper's. Seeds share a cell."""

    def span(values: Any) -> str:
        return "-".join(map(str, dict.fromkeys(values))) if isinstance(values, tuple) else str(values)

    lessons, paper = study.task.lessons, PAPER_TABLES.get(study.task.name, {})
    columns: dict[str, Any] = {"Lesson": range(1, len(lessons) + 1)}
    for name in lessons[0]._fields[:3]:
        columns[name.replace("_", " ").capitalize()] = [span(getattr(lesson, name)) for lesson in lessons]
    for budget, log in study.curriculum().groupby("trained_budget", sort=False):
        if budget in paper:
            columns[f"Paper, p={budget}"] = paper[str(budget)]
        cells = (100 * log.last_lesson_uniform).map("{:.0f}".format) + log.event.map({"forced": "†"}).fillna("")
        columns[f"Ours, p={budget}"] = cells.groupby(log.lesson).agg(", ".join).tolist()
    return markdown(pd.DataFrame(columns))


def costs(models: Iterable[Model], with_processors: bool = False) -> str:
    rows = [
        {
            "Model": f"{model.task.title}, {_model_name(model.settings.budget, model.settings.seed)}",
            "Processor": model.settings.processor if with_processors else "",
            "Labels": model.settings.architecture.labels,
            "Updates": f"{model.log['update'].iloc[-1]:,}",
            "Million sequence steps": f"{model.log.sequence_steps.iloc[-1] / 1e6:.1f}",
            "Minutes": f"{model.log.seconds.iloc[-1] / 60:.1f}",
            "Trained on": "{device} x {threads}".format(**model.trained_on),
            "Forced promotions": (model.log.event == "forced").sum(),
            "Skipped updates": model.log.skipped.iloc[-1],
            "Symmetric share": f"{symmetric_share(model.network):.1%}" if model.settings.processor == "dnc" else "",
        }
        for model in {each.folder: each for model in models for each in model.lineage}.values()
    ]
    return markdown(pd.DataFrame(rows).replace("", None).dropna(axis=1, how="all").fillna(""))


def median_and_each(accuracies: pd.Series) -> str:
    each = ", ".join(f"{100 * accuracy:.1f}" for accuracy in accuracies)
    return f"{accuracies.median():.1%}" + f" ({each})" * (len(accuracies) > 1)


def medians(tests: Mapping[str, pd.DataFrame]) -> str:
    """A row for each test and a column for each budget: the median over seeds, then each seed's accuracy."""
    rows = [
        {"Test": name, "Graphs": " to ".join(map(str, sorted({table.episodes.min(), table.episodes.max()})))}
        | {f"p={budget}": median_and_each(seeds.accuracy) for budget, seeds in table.groupby("budget", sort=False)}
        | {"Best baseline": f"{table.accuracy[table.baseline.notna()].max():.1%}"}
        for name, table in tests.items()
    ]
    wide = pd.DataFrame(rows).fillna("")
    return markdown(wide[sorted(wide.columns, key=lambda name: name == "Best baseline")])


def cells_used(used: pd.DataFrame) -> str:
    """From `memory_use.cells_used`: the mean over seeds, with a column for each size."""
    wide = used.pivot_table("cells_used", ["kind", "trained_budget", "threshold"], "edges").round(1)
    names = ["Cells", "Trained with p", "Weight above"]
    return markdown(wide.rename(columns="n = {}".format).rename_axis(names).reset_index())


def failures(cases: Iterable[pd.DataFrame]) -> str:
    table = pd.concat(cases, ignore_index=True)
    columns = {
        "Profile": table.profile,
        "Model": list(map(_model_name, table.budget, table.seed)),
        "At 75 edges and steps": table.before.map("{:.0%}".format),
        "Beyond, from 2n steps": table.after.map("{:.0%}".format),
        "Failure case": table.fails.map({True: "yes", False: "no"}),
    }
    return f"{markdown(pd.DataFrame(columns))}\n\n**{table.fails.sum()} of {len(table)}** are failure cases."


def estimates(found: Mapping[str, Mapping[str, Estimate | None]], heading: str) -> str:
    rows = [
        {heading: name} | {column: percent(*each) if each else "not tested" for column, each in row.items()}
        for name, row in found.items()
    ]
    return markdown(pd.DataFrame(rows))


def temperatures(memories: pd.DataFrame) -> str:
    """Those that the search chose."""
    rows = memories[memories.searched.eq(True)].drop_duplicates(["trained_budget", "seed", "cells"])
    if rows.empty:
        return "No temperature was searched."
    models, cells = list(map(_model_name, rows.trained_budget, rows.seed)), rows.cells.map("{:,.0f} cells".format)
    wide = rows.assign(Model=models, cells=cells).pivot_table("temperature", "Model", "cells", sort=False)
    return markdown(wide.reset_index())
