"""Measured outcomes, kept so that figures share them.

A key covers the weights, the code's behaviour, the problems and every setting. Each run's records share a file.
"""

import csv
import functools
import gzip
import hashlib
import json
import os
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dnc_src.errors import InputError
from dnc_src.models.scoring import Scores
from dnc_src.paths import SHIPPED, build_folder, write_atomically
from dnc_src.tasks import Problem
from dnc_src.tasks.budget import LEARNED

SHIPPED_FILE = SHIPPED / "measurements.csv.gz"

Record = dict[str, Any]


def digest(problems: Sequence[Problem]) -> bytes:
    parts = (part for each in problems for part in (each.edges, each.query, each.answer, each.numbers))
    return hashlib.sha256(b"|".join(part.tobytes() for part in parts if part is not None)).digest()


def keys(model: str, problems: Sequence[Problem], planning: np.ndarray, cells: int, temperature: float) -> list[str]:
    """A key for each row of `planning`."""
    shared = f"{model} {cells} {float(temperature)}".encode() + digest(problems)
    return [hashlib.sha256(shared + steps.tobytes()).hexdigest()[:20] for steps in planning]


@functools.cache
def shipped() -> dict[str, Record]:
    try:
        with gzip.open(SHIPPED_FILE, "rt", encoding="utf-8", newline="") as file:
            return {row["key"]: row for row in csv.DictReader(file)}
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise InputError(f"{SHIPPED_FILE} is damaged; restore it with git, or install the package again") from None


def _fresh_since() -> float:
    """With DNC_MEASURED_SINCE set to a Unix time, older measurements and the shipped ones are passed over."""
    return float(os.environ.get("DNC_MEASURED_SINCE") or 0)


def _read(path: Path) -> dict[str, Record]:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:  # what a damaged file held is measured again
        return {}


def fresh() -> list[Record]:
    """All of the user's own records that count."""
    files, since = (build_folder() / "measurements").glob("*-seed*.json"), _fresh_since()
    return [record for path in files for record in _read(path).values() if record["time"] >= since]


class Cache:
    """One run's measurements: the user's own, and else the shipped ones."""

    def __init__(self, run: str) -> None:
        self.run, self.path = run, build_folder() / "measurements" / f"{run}.json"
        self.records, self.added = _read(self.path), dict[str, Record]()
        self.saved_at = time.monotonic()

    def recall(self, key: str, planning: np.ndarray) -> Scores | None:
        record, since = self.records.get(key), _fresh_since()
        if record is None or record["time"] < since:
            record = None if since else shipped().get(key)
        if record is None:
            return None
        bits = np.frombuffer(bytes.fromhex(record["outcomes"]), np.uint8)
        steps = np.array(record["steps"].split(), np.int64) if record["steps"] else planning
        credit = np.array(record["credit"].split(), float).reshape(-1, 2)
        return Scores(np.unpackbits(bits, count=len(planning)).astype(bool), steps, credit)

    def remember(self, key: str, scores: Scores, planning: np.ndarray, description: Record) -> None:
        """Planning steps are kept only if the model chose them."""
        self.records[key] = self.added[key] = description | {
            "key": key,
            "run": self.run,
            "time": time.time(),
            "episodes": len(planning),
            "correct": int(scores.correct.sum()),
            "credit": " ".join(map(str, scores.credit.flat)),
            "steps": " ".join(map(str, scores.steps[planning == LEARNED])),
            "outcomes": np.packbits(scores.correct).tobytes().hex(),
        }

    def save(self, unless_within: float = 0) -> None:
        """Write what was added, unless the last write was within so many seconds."""
        if self.added and time.monotonic() - self.saved_at >= unless_within:
            self.records = _read(self.path) | self.added  # another process may have measured this run meanwhile
            write_atomically(self.path, json.dumps(self.records).encode())
            self.added, self.saved_at = {}, time.monotonic()
