import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import dnc_src as dnc
from dnc_src.__main__ import main
from dnc_src.findings.interventions import altered, freeze_memory_while_planning, zero_the_reads
from dnc_src.findings.memory_use import cells_used
from dnc_src.study import Study
from dnc_src.tasks.tokens import PLAN
from dnc_src.viewer import watch

NAMES = ["<script>", "$x_$", '"></div></script><b>', "Bank"]


@pytest.fixture
def answers():
    return [dnc.load("shortest_path", budget).solve(nx.path_graph(NAMES), NAMES[0], "Bank") for budget in (10, "n")]


def test_each_edge_lights_up_when_it_is_written(answers):
    trace = answers[0].trace
    assert trace.per_edge(trace.write_weights)[:3].argmax(1).tolist() == [0, 1, 2]


def test_buttons_and_keys_move_both_episodes_and_names_stay_text(answers, tmp_path, page):
    watch(*answers).save(tmp_path / "viewer.html")
    page.goto((tmp_path / "viewer.html").as_uri())
    assert page.locator("text").all_text_contents() == 2 * NAMES
    assert page.inner_text(".question") == "What is a shortest path from <script> to Bank?"
    assert page.locator(".status").all_inner_texts() == ["Planning, step 3 of 10", "Planning, step 3 of 3"]
    page.get_by_role("button", name="Back").click()
    page.keyboard.press("ArrowLeft")
    assert page.locator(".status").all_inner_texts() == ["Planning, step 1 of 10", "Planning, step 1 of 3"]
    page.get_by_role("slider").press("End")
    assert page.locator(".status").all_inner_texts() == ["Finished"] * 2
    assert not page.faults


def test_an_invented_edge_is_drawn_unlike_a_real_one(answers, tmp_path, page):
    wrong = replace(answers[0], edges=[tuple(NAMES[:2]), (NAMES[1], "Bank")], correct=False, ended=True)
    watch(wrong).save(tmp_path / "viewer.html")
    page.goto((tmp_path / "viewer.html").as_uri())
    page.get_by_role("slider").press("End")
    assert page.locator('.invented[opacity="1"]').count() == 1
    assert page.inner_text(".words").startswith("It answers <script> - $x_$ - Bank. That is wrong: a right answer is")


def test_answers_for_different_graphs_are_refused(answers):
    with pytest.raises(dnc.InputError, match="same graph"):
        watch(answers[0], dnc.load("shortest_path", 10).solve(nx.path_graph(3), 0, 2))


def test_an_answer_draws_itself_and_the_shell_plots_it(answers, tmp_path):
    assert answers[0]._repr_png_()[0].startswith(b"\x89PNG")
    nx.write_graphml(nx.path_graph(NAMES, nx.DiGraph), tmp_path / "graph.graphml")
    command = ["solve", str(tmp_path / "graph.graphml"), "--source", "$x_$", "--target", "Bank", "--undirected"]
    main([*command, "--plot", str(tmp_path / "answer.svg")])
    assert "<!-- $x_$ -->" in (tmp_path / "answer.svg").read_text()
    with pytest.raises(SystemExit, match="must end in"):
        main([*command, "--plot", str(tmp_path / "graph.graphml")])


def test_interventions_switch_off_what_they_name_in_a_copy():
    study = Study("shortest_path", "10", 0, "published")
    trace = altered(study, freeze_memory_while_planning).models[0].solve(nx.path_graph(5), 0, 4).trace
    assert trace.write_weights[trace.tokens[:, 2] == PLAN].max() == 0 < trace.write_weights[0].max()
    blind, seeing = (each.sizes([50], 20).accuracy[0] for each in (altered(study, zero_the_reads), study))
    assert blind < 0.3 < 0.7 < seeing


def test_cells_are_counted_during_planning_only():
    study = Study("shortest_path", "10", 0, "published")
    assert not cells_used(study, [0.1], [20], 3, budget=0).cells_used.any()
    read = cells_used(study, [0.01, 0.5], [20], 3).query("kind == 'read'").cells_used
    assert np.diff(read) < 0


def test_a_large_graph_is_drawn_around_the_answer(tmp_path):
    model = dnc.load("shortest_path", processor="equivariant")
    model.solve(nx.relabel_nodes(nx.path_graph(200), "n{}".format), "n100", "n103").save_plot(tmp_path / "a.svg")
    named = re.findall(r"<!-- (n\d+) -->", (tmp_path / "a.svg").read_text())
    assert sorted(named) == ["n100", "n101", "n102", "n103"]
