"""Measured outcomes, kept so that figures share them. A key covers the weights, the graphs and every setting."""

import functools
import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .budget import LEARNED
from .paths import SHIPPED, build_folder, write_atomically
from .scoring import Scores
from .tasks import Problem

SHIPPED_FILE = SHIPPED / "measurements.csv"


def local_folder() -> Path:
    return build_folder() / "measurements"


def keys(weights: str, problems: Sequence[Problem], planning: np.ndarray, cells: int, temperature: float) -> list[str]:
    """One for each row of `planning`."""
    digest = hashlib.sha256(f"{weights} {cells} {float(temperature)}".encode())
    for problem in problems:
        parts = problem.edges, problem.query, problem.answer, problem.numbers
        digest.update(b"|".join(part.tobytes() for part in parts if part is not None))
    return [hashlib.sha256(digest.digest() + steps.tobytes()).hexdigest()[:20] for steps in planning]


@functools.cache
def shipped() -> dict[Any, dict[Any, Any]]:
    if not SHIPPED_FILE.exists():
        return {}
    return pd.read_csv(SHIPPED_FILE, dtype=str, keep_default_na=False).set_index("key").to_dict("index")


def _fresh_since() -> float:
    """With DNC_MEASURED_SINCE set to a Unix time, older measurements and the shipped ones are passed over."""
    return float(os.environ.get("DNC_MEASURED_SINCE") or 0)


def recall(key: str, planning: np.ndarray) -> Scores | None:
    """Each episode's outcome and planning steps, which are stored only if the model chose them."""
    path = local_folder() / f"{key}.json"
    if path.exists() and path.stat().st_mtime >= _fresh_since():
        record = json.loads(path.read_bytes())
    elif key in shipped() and not _fresh_since():
        record = shipped()[key]
    else:
        return None
    bits = np.frombuffer(bytes.fromhex(record["outcomes"]), np.uint8)
    steps = np.array(record["steps"].split(), np.int64) if record.get("steps") else planning
    credit = np.array(record.get("credit", "").split(), float).reshape(-1, 2)
    return Scores(np.unpackbits(bits, count=int(record["episodes"])).astype(bool), steps, credit)


def remember(key: str, scores: Scores, planning: np.ndarray, description: dict[str, Any]) -> None:
    outcomes, steps = scores.correct, " ".join(map(str, scores.steps[planning == LEARNED]))
    totals = {
        "episodes": len(outcomes),
        "correct": int(outcomes.sum()),
        "credit": " ".join(map(str, scores.credit.flat)),
    }
    record = {"key": key, **description, **totals, "steps": steps, "outcomes": np.packbits(outcomes).tobytes().hex()}
    write_atomically(local_folder() / f"{key}.json", json.dumps(record).encode())


def seconds_left() -> float | None:
    """To measure afresh all that is shipped, at this machine's pace so far. None if other models are in use."""
    done, theirs = {record["key"]: record["seconds"] for record in fresh()}, shipped()
    shared = done.keys() & theirs.keys()
    if 2 * len(shared) < len(done):
        return None
    pace = (1 + sum(done[key] for key in shared)) / (1 + sum(float(theirs[key]["seconds"]) for key in shared))
    return pace * sum(float(theirs[key]["seconds"]) for key in theirs.keys() - shared)


def fresh() -> list[dict[str, Any]]:
    paths = local_folder().glob("*.json")
    return [json.loads(path.read_bytes()) for path in paths if path.stat().st_mtime >= _fresh_since()]
