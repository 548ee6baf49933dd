"""Runs on disk: a folder each, named by its settings. Nothing is pickled.

`checkpoint.safetensors` exists while a run trains. `weights.safetensors` marks it finished, and is
written after `log.csv`. Both safetensors files carry the format version, the settings and a checksum.
"""

import errno
import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from torch import Tensor
lazy import filelock
lazy import pandas as pd

from dnc_src.config.settings import Settings
from dnc_src.errors import InputError
from dnc_src.paths import SHIPPED, build_folder, write_atomically

FORMAT = 1
WEIGHTS, CHECKPOINT, LOG = "weights.safetensors", "checkpoint.safetensors", "log.csv"
LEASE_SECONDS = 10.0


class Stored(NamedTuple):
    settings: Settings
    tensors: dict[str, Tensor]
    notes: dict[str, Any]  # a checkpoint's progress, or what finished weights were trained on


def user_folder(settings: Settings) -> Path:
    return build_folder() / "runs" / settings.name


def finished_folder(settings: Settings, shipped: bool = True) -> Path | None:
    """The user's own finished run, else the shipped one."""
    folders = [user_folder(settings), *([SHIPPED / "runs" / settings.name] if shipped else [])]
    return next((folder for folder in folders if (folder / WEIGHTS).exists()), None)


def checksum(tensors: dict[str, Tensor], *texts: str) -> str:
    digest = hashlib.sha256("".join(texts).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tuple(tensor.shape)}".encode() + tensor.detach().cpu().numpy().tobytes())
    return digest.hexdigest()


def save(path: Path, stored: Stored) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in stored.tensors.items()}
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise FloatingPointError(f"refusing to write non-finite values to {path}")
    settings, notes = stored.settings.to_json(), json.dumps(stored.notes)
    metadata = {
        "format": str(FORMAT),
        "settings": settings,
        "notes": notes,
        "checksum": checksum(tensors, settings, notes),
    }
    write_atomically(path, safetensors.torch.save(tensors, metadata))


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged ({cause}); restore it, or delete its folder to train the run again")


def read(path: Path, expected: Settings | None = None) -> Stored:
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise _damaged(path, error) from None
    if metadata.get("format") != str(FORMAT):
        raise InputError(f"{path} has run format {metadata.get('format')!r}, and this release reads format {FORMAT}")
    settings, notes = metadata.get("settings", ""), metadata.get("notes", "")
    if metadata.get("checksum") != checksum(tensors, settings, notes):
        raise _damaged(path, "its checksum does not match")
    if expected not in (None, Settings.from_json(settings)):
        raise _damaged(path, "it belongs to another run")
    return Stored(Settings.from_json(settings), tensors, json.loads(notes))


def read_log(folder: Path) -> pd.DataFrame:
    text = (folder / LOG).read_bytes()
    if not text.endswith(b"\n") or b",finished" not in text.splitlines()[-1]:
        raise _damaged(folder / LOG, "it is cut off")
    return pd.read_csv(io.BytesIO(text))


def user_runs(pattern: str = "*") -> dict[Path, Stored | InputError]:
    """The weights, or else the checkpoint, of each of the user's runs, or why that file cannot be read."""
    found: dict[Path, Stored | InputError] = {}
    for folder in sorted((build_folder() / "runs").glob(pattern)):
        if path := next((folder / name for name in (WEIGHTS, CHECKPOINT) if (folder / name).exists()), None):
            try:
                found[path] = read(path)
            except InputError as error:
                found[path] = error
    return found


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One trainer per run. If its holder is killed, the system drops the lock, or else its lease runs out."""
    folder.mkdir(parents=True, exist_ok=True)
    holding: Any
    try:
        try:
            holding = filelock.FileLock(folder / ".lock", fallback_to_soft=False).acquire(blocking=False)
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            holding = filelock.SoftFileLease(folder / ".lease", lease_duration=LEASE_SECONDS).acquire(2 * LEASE_SECONDS)
    except filelock.Timeout:
        raise InputError(f"another process is training {folder}; wait for it to end, or stop it") from None
    with holding:
        for left_by_a_kill in folder.glob(".*.partial"):
            left_by_a_kill.unlink()
        yield
