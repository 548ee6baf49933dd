"""How every command ends when it cannot go on."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InputError, RunsFailedError


@contextmanager
def without_traceback() -> Iterator[None]:
    """For failures that the user can mend, and for interrupts."""
    try:
        yield
    except (InputError, RunsFailedError, FloatingPointError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted; the same command goes on from what was saved")
