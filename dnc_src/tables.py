"""Results as Markdown tables, which notebooks and the book both render."""

import re
from typing import Any

import pandas as pd

from .claims import PAPER_TABLE_1
from .study import Study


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
    """A column for each model and baseline, and a row for each value of `by`."""
    names = table.baseline.fillna(pd.Series(map(_model_name, table.trained_budget, table.seed), table.index))
    cells = table.assign(name=names, text=list(map(percent, table.accuracy, table.low, table.high)))
    wide = cells.pivot_table(index=by, columns="name", values="text", aggfunc="first", sort=False)
    return markdown(wide.reset_index())


def curriculum(study: Study) -> str:
    """Last-lesson accuracy in percent as each lesson ended, beside the paper's Table 1."""

    def span(low: int, high: int) -> str:
        return str(low) if low == high else f"{low}-{high}"

    lessons = study.task.lessons
    columns: dict[str, Any] = {"Lesson": range(1, len(lessons) + 1)}
    for title, name in ("Nodes", "nodes"), ("Degree", "degree"), ("Path", "path_length"):
        columns[title] = [span(*getattr(lesson, name)) for lesson in lessons]
    for budget, runs in study.curriculum().groupby("trained_budget", sort=False):
        if budget in PAPER_TABLE_1:
            columns[f"Paper, p={budget}"] = PAPER_TABLE_1[str(budget)]
        for seed, log in runs.groupby("seed"):
            marks = [" (forced)" * (event == "forced") for event in log.event]
            columns[_model_name(budget, seed)] = list(map("{:.1f}{}".format, 100 * log.last_lesson_uniform, marks))
    return markdown(pd.DataFrame(columns))


def costs(study: Study) -> str:
    rows = [
        {
            "Model": _model_name(model.settings.budget, model.settings.seed),
            "Updates": f"{model.log['update'].iloc[-1]:,}",
            "Sequence steps": f"{model.log.sequence_steps.iloc[-1]:,}",
            "Minutes": f"{model.log.seconds.iloc[-1] / 60:.0f}",
            "Trained on": "{device}, threads: {threads}".format(**model.trained_on),
            "Forced promotions": (model.log.event == "forced").sum(),
            "Skipped updates": model.log.skipped.iloc[-1],
        }
        for model in study.models
    ]
    return markdown(pd.DataFrame(rows))
