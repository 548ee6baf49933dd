"""Measurements and costs as the book's tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from dnc_src.runs.model import Model
from dnc_src.study import Study

from .claims import DECIDED, Claim
from .markdown import escaped, markdown, percent
from .statistics import Estimate, point

# Last-lesson accuracy in percent as each lesson ended: the paper's Tables 1 and 2.
PAPER_TABLES: dict[str, dict[str, tuple[float, ...]]] = {
    "shortest_path": {
        "10": (8.1, 19.3, 22.6, 30.7, 42.0, 50.3, 60.8, 66.6, 72.8, 76.0, 78.9, 79.3, 81.1, 90.4),
        "n": (0.0, 3.9, 5.9, 12.1, 33.8, 45.1, 52.7, 66.2, 73.3, 77.1, 79.7, 79.4, 81.3, 92.2),
        "n**2": (2.1, 10.4, 13.2, 27.8, 51.5, 53.9, 50.6, 67.7, 67.1, 68.0, 70.3, 71.6, 71.3, 72.2),
    },
    "mincut": {"10": (0.0, 1.8, 67.3, 69.8, 80.7), "n": (0.0, 1.9, 64.1, 66.5, 80.9)},
}


def accuracies(table: pd.DataFrame, by: str) -> str:
    """A column for each budget and baseline, and a row for each value of `by`; turned if that is narrower."""
    groups = table.groupby(table.baseline.fillna("p=" + table.trained_budget), sort=False)
    cells = {name: {key: percent(*point(rows)) for key, rows in own.groupby(by, sort=False)} for name, own in groups}
    wide = pd.DataFrame(cells).fillna("").rename_axis(index=by, columns="Model")
    return markdown((wide.T if len(wide) < wide.shape[1] else wide).reset_index())


def curriculum(study: Study) -> str:
    """Mean last-lesson accuracy in percent as each lesson ended, beside the paper's."""

    def span(values: Any) -> str:
        return "-".join(map(str, dict.fromkeys(values))) if isinstance(values, tuple) else str(values)

    lessons, paper = study.task.lessons, PAPER_TABLES.get(study.task.name, {})
    columns: dict[str, Any] = {"Lesson": range(1, len(lessons) + 1)}
    for name in lessons[0]._fields[:3]:
        columns[name.replace("_", " ").capitalize()] = [span(getattr(lesson, name)) for lesson in lessons]
    for budget, log in study.curriculum().groupby("trained_budget", sort=False):
        if budget in paper:
            columns[f"Paper, p={budget}"] = paper[str(budget)]
        columns[f"Ours, p={budget}"] = [
            f"{100 * rows.last_lesson_uniform.mean():.0f}" + "†" * bool((rows.event == "forced").mean() > 0.5)
            for _, rows in log.groupby("lesson")
        ]
    return markdown(pd.DataFrame(columns))


def costs(models: Iterable[Model], with_processors: bool = False) -> str:
    """A row for each kind of run, warm-up runs included, with the mean over its seeds."""
    kinds: dict[object, list[Model]] = {}
    for model in {each.folder: each for last in models for each in last.lineage}.values():
        kinds.setdefault(model.settings.any_seed, []).append(model)
    rows = []
    for first, *others in kinds.values():
        logs = [model.log.assign(forced=(model.log.event == "forced").sum()) for model in (first, *others)]
        end = pd.concat(log.tail(1) for log in logs).mean(numeric_only=True)
        rows.append(
            {"Model": f"{first.task.title}, p={first.budget}"}
            | ({"Processor": first.settings.processor} if with_processors else {})
            | {"Seeds": len(logs), "Labels": first.settings.architecture.labels, "Updates": f"{end['update']:,.0f}"}
            | {"Million sequence steps": f"{end.sequence_steps / 1e6:.1f}", "Minutes": f"{end.seconds / 60:.1f}"}
            | {"Trained on": "{device} x {threads}".format(**first.trained_on)}
            | {"Forced promotions": f"{end.forced:.2g}", "Skipped updates": f"{end.skipped:.0f}"}
        )
    return markdown(pd.DataFrame(rows))


def median_and_each(accuracies: pd.Series) -> str:
    each = ", ".join(f"{100 * accuracy:.1f}" for accuracy in accuracies)
    return f"{accuracies.median():.1%}" + f" ({each})" * (len(accuracies) > 1)


def medians(tests: Mapping[str, pd.DataFrame]) -> str:
    """A row for each test and a column for each budget: the median over seeds, then each seed's accuracy."""
    rows = [
        {
            "Test": name,
            "Graphs": " to ".join(map(str, sorted(set(table.episodes[table.baseline.isna()].agg(["min", "max"]))))),
        }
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


def clear_leads(found: Mapping[str, Mapping[str, Estimate | None]], sign: int = 1) -> str:
    """The rows that have a lead of this sign by the rules of evidence, or "none"."""
    wanted = DECIDED[sign < 0]
    rows = (
        name
        for name, row in found.items()
        if any(Claim("", "", "", "", each, above=0).verdict == wanted for each in row.values())
    )
    return escaped(", ".join(rows) or "none")


def estimates(found: Mapping[str, Mapping[str, Estimate | None]], heading: str, in_percent: bool = True) -> str:
    """Estimates by row and column. One that rests on a single seed has no interval."""

    def spelled(each: Estimate | None) -> str:
        if in_percent or each is None:
            return Claim("", "", "", "", each).measured
        return f"{each.value:z.2f}" + f" ({each.low:z.2f} to {each.high:z.2f})" * (each.seeds > 1)

    rows = [{heading: name} | {column: spelled(each) for column, each in row.items()} for name, row in found.items()]
    return markdown(pd.DataFrame(rows))
