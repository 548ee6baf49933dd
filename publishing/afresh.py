"""Measuring everything again, as `make reproduce` does, and going on after an interrupt."""

import hashlib
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch

from dnc_src import InputError
from dnc_src.evaluation import measurements
from dnc_src.paths import CHECKOUT, build_folder, write_atomically

RESUMABLE_SECONDS = 6 * 3600


def _sources() -> str:
    files = [*sorted((CHECKOUT / "dnc_src").rglob("*.py")), CHECKOUT / "requirements.txt"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@contextmanager
def measuring_afresh(build: str = "") -> Iterator[None]:
    """Pass over earlier measurements, except those of a recent, interrupted attempt at this build with this code."""
    marker, since, sources = build_folder() / "measuring-since", time.time(), _sources() + build
    with suppress(FileNotFoundError, ValueError):
        began, code = json.loads(marker.read_bytes())
        if code == sources and 0 <= since - began < RESUMABLE_SECONDS:
            print(f"Going on from the attempt of {(since - began) / 60:.0f} minutes ago.", file=sys.stderr)
            since = began
    write_atomically(marker, json.dumps([since, sources]).encode())
    os.environ["DNC_MEASURED_SINCE"] = str(since)
    try:
        yield
    except InputError:  # the cause may be in the code, so its numbers are not to be trusted
        marker.unlink()
        raise
    marker.unlink()
    print(agreement(), file=sys.stderr)


def agreement() -> str:
    shipped = measurements.shipped()
    gaps = [
        abs(fresh["correct"] - int(shipped[fresh["key"]]["correct"])) / fresh["episodes"]
        for fresh in measurements.fresh()
        if fresh["key"] in shipped
    ]
    if not gaps:
        return "No fresh measurement has a shipped counterpart."
    return f"{gaps.count(0)} of {len(gaps)} fresh accuracies equal the shipped ones; largest gap {max(gaps):.1%}."


def seconds_left() -> float | None:
    """To measure all that is shipped, at this machine's pace so far. None if other models are in use."""
    done, theirs = {record["key"]: record["seconds"] for record in measurements.fresh()}, measurements.shipped()
    shared = done.keys() & theirs.keys()
    if 2 * len(shared) < len(done):
        return None
    pace = (1 + sum(done[key] for key in shared)) / (1 + sum(float(theirs[key]["seconds"]) for key in shared))
    return pace * sum(float(theirs[key]["seconds"]) for key in theirs.keys() - shared) / torch.get_num_threads()
