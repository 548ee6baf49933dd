"""A process that trains one run after another, since starting one takes a tenth as long as a run does."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from subprocess import PIPE

from dnc_src.config.settings import Settings
from dnc_src.paths import CHECKOUT
from dnc_src.training.cohort import Seat
from dnc_src.training.progress import Status

from .training import OtherCodeError, train_run

OTHER_CODE = "the code on disk behaves otherwise"


class Worker:
    """It is sent a run as a line of JSON. It answers with a line for each update, and an empty one at the end."""

    def __init__(self, threads: int, line: Connection | None = None) -> None:
        """With a line to a cohort, it can take only one run."""
        environment = os.environ | {
            "OMP_NUM_THREADS": str(threads),
            "DNC_DEVICE": "cpu",
            "PYTHONPATH": os.pathsep.join(filter(None, [str(CHECKOUT), os.environ.get("PYTHONPATH")])),
        }
        handles = [line.fileno()] if line else []
        command = [sys.executable, "-c", f"from {__name__} import work; work()", *map(str, handles)]
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            command, stdin=PIPE, stdout=PIPE, stderr=self.errors, text=True, env=environment, pass_fds=handles
        )
        if line:
            line.close()  # the cohort learns of the run's end when the last handle is gone

    def train(self, run: Settings, report: Callable[[Status], None]) -> str | None:
        """Why the run failed, if it did. The process has then ended."""
        with suppress(BrokenPipeError):  # it has ended already
            print(run.to_json(), file=self.process.stdin, flush=True)
        for status in self.process.stdout or ():
            if status.isspace():
                return None
            report(Status(*json.loads(status)))
        ending = self.process.wait()
        self.errors.seek(0)
        said = self.errors.read().strip().rpartition("\n")[2] if ending > 0 else ""  # a killed one gives no reason
        return said or f"its process ended with status {ending}"

    def close(self) -> None:
        with suppress(BrokenPipeError), self.process:  # which closes the pipes, and waits
            self.process.kill()
        self.errors.close()


def work() -> None:
    """If the supervisor is killed, the broken pipe ends this process too."""
    for text in sys.stdin:
        run = Settings.from_json(text)
        seat = Seat(Connection(int(sys.argv[1])), run.recipe.batch) if sys.argv[1:] else None
        try:
            train_run(run, lambda status: print(json.dumps(status), flush=True), seat)
        except OtherCodeError:
            sys.exit(OTHER_CODE)
        print(flush=True)
