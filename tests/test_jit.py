import os
import subprocess
import sys
import textwrap

import pytest

from dnc_src import jit
from dnc_src.models.fused import kernels
from dnc_src.models.tied import kernels as tied_kernels
from dnc_src.tasks import tokens


def python(script, *arguments, **environment):
    command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
def test_an_empty_cache_file_is_compiled_again(kind, tmp_path):
    (tmp_path / "own.py").write_text("from dnc_src.jit import cached\n\n@cached\ndef twice(x):\n    return 2 * x\n")

    def run():
        script = "import sys; sys.path.append(sys.argv[1]); import own; print(own.twice(21))"
        return python(script, str(tmp_path), NUMBA_CACHE_DIR=str(tmp_path)).stdout

    assert run() == "42\n"
    (file,) = tmp_path.rglob(f"*.{kind}")
    file.write_bytes(b"")
    assert run() == "42\n"


def test_the_cache_is_keyed_by_the_cpu_and_by_imported_constants(monkeypatch):
    def version():
        return jit._version.__wrapped__(tied_kernels.__name__)

    versions = {version(), jit._version.__wrapped__(kernels.__name__)}
    monkeypatch.setattr(jit, "CPU_FEATURES", jit.CPU_FEATURES + ",+another")
    versions.add(version())
    monkeypatch.setattr(tied_kernels, "QUERY", tokens.QUERY + 1)  # as after an edit to tokens.py
    assert len(versions | {version()}) == 4


def test_ctrl_c_during_sampling_is_an_interrupt_and_no_crash():
    done = python(
        """
        import signal, numpy as np
        from dnc_src.tasks import get_task

        task = get_task("shortest_path")

        def sample():
            task.sample(task.lessons[0], 1, 32, np.random.default_rng(0), "uniform")

        sample()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
        interrupts = 0
        for attempt in range(200):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.001)
                for _ in range(10_000):
                    sample()
            except KeyboardInterrupt:
                interrupts += 1
        print("survived" if interrupts > 190 else interrupts)
        """
    )
    assert (done.returncode, done.stdout) == (0, "survived\n"), done.stderr
