from contextlib import closing

import pytest
import submitit

import dnc_src as dnc
from dnc_src.config.registry import settings_for
from dnc_src.runs import jobs, store
from dnc_src.runs.worker import Worker


@pytest.mark.parametrize("workers", [1, 2])
def test_one_failed_run_does_not_lose_the_others(workers):
    broken = store.user_folder(settings_for("shortest_path", 1, 0, "smoke"))
    broken.mkdir(parents=True)
    (broken / store.CHECKPOINT).write_bytes(b"cut short")
    with pytest.raises(dnc.RunsFailedError, match=r"1 of 3 runs failed.*p=1, seed 0.*damaged"):
        dnc.train_grid("shortest_path", "0, 1, n", profile="smoke", workers=workers)
    assert [dnc.load("shortest_path", p, profile="smoke").settings.budget for p in (0, "n")] == ["0", "n"]


def test_a_worker_trains_one_run_after_another_and_says_when_it_was_killed():
    runs, updates = [settings_for("shortest_path", p, 0, "smoke") for p in (1, 2, 3)], []
    with closing(Worker(threads=1)) as worker:
        assert [worker.train(run, updates.append) for run in runs[:2]] == [None, None]
        worker.process.kill()
        worker.process.wait()
        assert worker.train(runs[2], updates.append) == "its process ended with status -9"
    assert updates and [bool(store.finished_folder(run)) for run in runs] == [True, True, False]


def test_cluster_jobs_on_submitits_local_executor(monkeypatch):
    class Local(submitit.LocalExecutor):
        def update_parameters(self, **options):
            assert (options["partition"], options["mem"]) == ("gpu", "8G")
            super().update_parameters(timeout_min=5)

    monkeypatch.setattr(submitit, "SlurmExecutor", Local)
    (model,) = dnc.train_grid("shortest_path", 2, profile="smoke", executor="slurm", slurm={"partition": "gpu"})
    assert model.log.event.iloc[-1] == "finished"


def test_a_preempted_job_is_queued_again_with_its_arguments(build):
    settings = settings_for("shortest_path", 1, 0, "smoke")
    jobs.ClusterJob().checkpoint(settings, build).result()
    assert store.finished_folder(settings)
