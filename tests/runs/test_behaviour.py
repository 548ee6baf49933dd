"""An edit to the code never finds a stale run or number, and reverting it brings the old ones back."""

import os
import shutil
import subprocess
import sys

import networkx as nx
import pytest
import torch

import dnc_src as dnc
from dnc_src.config.registry import PROCESSORS, book_subjects, grid, settings_for
from dnc_src.evaluation import accuracy
from dnc_src.models import episodes, memory, scoring
from dnc_src.models.dnc import DNC
from dnc_src.models.tied.per_label import PerLabel
from dnc_src.paths import CHECKOUT
from dnc_src.runs import behaviour
from dnc_src.runs.training import train_run
from dnc_src.study import Study
from dnc_src.tasks import BUILT_IN_TASKS, TASKS, shortest_path
from dnc_src.tasks.shortest_path import ShortestPath
from dnc_src.training import optimiser, trainer

pytestmark = pytest.mark.filterwarnings("ignore:the equations were edited")


def measured(model):
    return dnc.evaluate(model, 50, episodes=24, keep_outcomes=True).outcomes[0].tolist()


def scaled(owner, name, factor):
    """An edit that multiplies a function's result, or the first of its results."""
    function = getattr(owner, name)

    def edited(*arguments):
        result = function(*arguments)
        return (factor * result[0], *result[1:]) if isinstance(result, tuple) else factor * result

    return owner, name, edited


def every_kind_of_run():
    yield from (grid(task, None, 0, "published", processor)[0] for processor, task in book_subjects("published"))
    yield from (settings_for(task, 1, 0, "paper", "lstm", labels=256) for task in BUILT_IN_TASKS)
    for name in "dense_dnc", "equivariant", "bridge", "uniform_writing":
        yield from (
            settings_for("shortest_path", 1, 0, "quick", name, variant=each)
            for each in ("", *PROCESSORS[name].variants)
        )


def test_all_of_the_package_behaves_as_released():
    """If this fails after a deliberate change, the runs that it names need training again."""
    assert {part: digest for run in every_kind_of_run() for part, digest in behaviour.edited_parts(run).items()} == {}


def test_another_cpu_finds_the_shipped_runs_and_numbers():
    script = "import dnc_src as d; from dnc_src.evaluation.accuracy import _identity\n"
    script += "for each in 'dnc', 'equivariant': print(_identity(d.load('shortest_path', 10, processor=each)))"
    older = {"ATEN_CPU_CAPABILITY": "default", "MKL_CBWR": "COMPATIBLE", "PYTHONWARNINGS": "error::UserWarning"}
    printed = subprocess.run([sys.executable, "-c", script], env=os.environ | older, capture_output=True, text=True)
    here = [accuracy._identity(dnc.load("shortest_path", 10, processor=each)) for each in ("dnc", "equivariant")]
    assert printed.stdout.split() == here, printed.stderr


def only_the_reference_answer(task, problem, answer):
    return [list(edge) for edge in answer] == problem.answer.tolist()


def never_ending(model, state, longest):
    edges, ended = episodes.decode(model, state, longest)
    return edges, ended & False


@pytest.mark.parametrize(
    "edit",
    [
        (ShortestPath, "is_correct", only_the_reference_answer),
        (memory, "NORM_FLOOR", 50.0),
        (scoring, "decode", never_ending),
    ],
    ids=["checker", "constant", "decoding"],
)
def test_an_edit_gives_new_numbers_and_reverting_it_the_old_ones(edit, monkeypatch):
    model = dnc.load("shortest_path", 10)
    before = measured(model)
    with monkeypatch.context() as patch:
        patch.setattr(*edit)
        assert measured(model) != before
    monkeypatch.setattr(accuracy, "score", None)
    assert measured(model) == before


def test_a_study_notices_an_edit_between_two_measurements(monkeypatch):
    study = Study("shortest_path", "10", [0, 1])
    assert study.sizes([50], 8).query("baseline.isna()").accuracy.min() > 0
    monkeypatch.setattr(scoring, "decode", never_ending)
    assert study.sizes([50], 8).query("baseline.isna()").accuracy.max() == 0


EQUATIONS = "content_weights", "update_usage", "allocation_weights", "write", "update_links", "mix_read_weights"


@pytest.mark.parametrize("processor", ["dnc", "dense_dnc", "equivariant"])
@pytest.mark.parametrize("equation", EQUATIONS)
def test_a_small_edit_to_any_equation_is_noticed(equation, processor, monkeypatch):
    settings = settings_for("shortest_path", 1, 0, "smoke", processor)
    network, task = trainer.Trainer(settings).network, TASKS["shortest_path"]
    before = behaviour.measuring_digest(settings, task)
    monkeypatch.setattr(*scaled(memory, equation, 0.99))
    assert behaviour.stamped(settings) != settings
    assert behaviour.measuring_digest(settings, task) != before
    with torch.no_grad(), pytest.warns(UserWarning, match="plain path"):
        assert "Plain" in type(network.start(1)).__name__


def test_an_edit_that_matters_only_in_a_large_memory_is_noticed(monkeypatch):
    def sparse(*arguments, dense=memory.content_weights):
        weights = dense(*arguments)
        return weights * (weights >= weights.topk(min(8, weights.shape[-1])).values[..., -1:])

    monkeypatch.setattr(memory, "content_weights", sparse)
    settings = settings_for("shortest_path", 1, 0, "smoke")
    assert behaviour.stamped(settings) != settings
    assert "Plain" in type(trainer.Trainer(settings).network.start(1, [1])).__name__


def test_the_probes_tell_all_processors_apart():
    """Two that they confuse would hide an edit to what makes them differ."""
    digests = [digest for part, digest in behaviour.released().items() if part.startswith("processor")]
    digests.remove(behaviour.released()["processor bridge"])  # with no change made, it is a tied DNC without links
    assert len(set(digests)) == len(digests)


def test_an_edited_equation_takes_effect_in_a_loaded_model(monkeypatch):
    monkeypatch.setattr(*scaled(memory, "mix_read_weights", 0))
    with pytest.warns(UserWarning, match="trained before the edit to: memory, processor tied_dnc"):
        model = dnc.load("shortest_path", 10)
    assert not model.solve(nx.path_graph(4), 0, 3).trace.read_weights.any()


def test_an_edit_to_a_gradient_alone_is_noticed(monkeypatch):
    allocate = memory.allocation_weights
    monkeypatch.setattr(memory, "allocation_weights", lambda usage: allocate(usage.detach()))
    settings = settings_for("shortest_path", 1, 0, "smoke")
    assert behaviour.stamped(settings) != settings
    assert "Plain" in type(trainer.Trainer(settings).network.start(1, [1])).__name__


@pytest.mark.parametrize(
    ("processor", "edit"),
    [
        ("dnc", (PerLabel, "start_by_storing_edges", lambda *_: None)),
        ("dense_dnc", (DNC, "start_by_storing_edges", lambda *_: None)),
        ("dnc", scaled(episodes, "answer_losses", -1)),
        ("dnc", (optimiser, "MAX_GRADIENT_NORM", 1e-3)),
        ("dense_dnc", (optimiser, "_MOMENTUM", 0.5)),
        ("dnc", scaled(trainer.Trainer, "_rate_factor", 0.5)),
        (
            "dnc",
            (shortest_path, "_sample", lambda rng, *rest, draw=shortest_path._sample: draw(rng.spawn(1)[0], *rest)),
        ),
    ],
    ids=["start values", "dense start values", "loss", "clipping", "momentum", "schedule", "sampler"],
)
def test_an_edit_trains_a_new_model_and_keeps_the_old_one(processor, edit, monkeypatch):
    def train():
        return dnc.train("shortest_path", 1, profile="smoke", processor=processor)

    old = train()
    with monkeypatch.context() as patch:
        patch.setattr(*edit)
        new = train()
        assert dnc.load("shortest_path", 1, profile="smoke", processor=processor).folder == new.folder
    assert not all(map(torch.equal, old.network.parameters(), new.network.parameters()))
    assert train().folder == old.folder != new.folder


def test_other_processes_never_train_a_run_with_other_code(monkeypatch):
    released = settings_for("shortest_path", 1, 0, "smoke")
    monkeypatch.setattr(*scaled(trainer.Trainer, "_rate_factor", 0))
    with pytest.raises(dnc.InputError, match="code has changed"):
        train_run(released)
    for model in dnc.train_grid("shortest_path", "1, 2", profile="smoke", workers=2):
        assert model.network.gates.equal(trainer.Trainer(model.settings).network.gates.half().float())


def test_on_disk_a_comment_changes_nothing_and_an_equation_does(tmp_path):
    shutil.copytree(CHECKOUT / "dnc_src", tmp_path / "dnc_src")
    (tmp_path / "data").symlink_to(CHECKOUT / "data")
    (file,) = tmp_path.rglob("memory.py")
    script = "import dnc_src as d; print(d.evaluate(d.load('shortest_path', 10), 30, episodes=8).accuracy[0])"

    def after(old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
        done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
        return float(done.stdout), done.stderr

    right, notes = after("usage + write_weights - usage", "(write_weights  # reordered\n + usage) - usage")
    assert right > 0.5 and "Warning" not in notes
    right, notes = after("read_weights @ memory", "0 * read_weights @ memory")
    assert right == 0 and "plain path" in notes
