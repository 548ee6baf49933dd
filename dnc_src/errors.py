"""The errors that users can mend, and the range checks that most often raise one."""

from numbers import Integral, Real


class InputError(ValueError):
    """Bad input. The message is one line that names the cause; the shell shows it without a traceback."""

    def _render_traceback_(self) -> list[str]:
        """So does Jupyter."""
        return [f"InputError: {self}"]


class RunsFailedError(RuntimeError):
    """Some runs of a grid failed. The others finished and are stored."""


def require_count(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def require_number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)
